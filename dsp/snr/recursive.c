/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The recursive estimator: causal (44.53), (44.55) and noncausal (44.61) to (44.64). Equation
 * numbers are those of Cohen and Gannot 2008. `future_power` is divided by the current noise
 * estimate, because a later estimate would depend on this frame's a priori SNR. */
#include "base/bins.h"
#include "base/speech_model.h"
#include "snr/snr.h"

constexpr double SMOOTHING = 0.9;       /* mu */
constexpr float FORWARD_WEIGHT = 0.9f;  /* mu' */
constexpr float OVERSUBTRACTION = 2.0f; /* beta_f */
constexpr int NONCAUSAL_MIN_SNR_DB = -25;
/* From the published floor of -25 dB, the causal estimate rises so slowly that weak speech is
 * lost. */
constexpr int CAUSAL_MIN_SNR_DB = -12;

typedef struct {
  const SeSpeechModel *model;
  float smoothing, forward_weight, min_snr;
  bool has_previous_frame;
} Recursive;

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  Recursive *self = se_arena_alloc (arena, sizeof *self);
  const bool is_causal = params->config.lookahead == 0;
  self->model = frame->speech_model;
  self->smoothing = se_get_snr_smoothing (params, SMOOTHING);
  self->forward_weight = is_causal ? 1 : FORWARD_WEIGHT;
  self->min_snr = se_get_min_snr (params, is_causal ? CAUSAL_MIN_SNR_DB : NONCAUSAL_MIN_SNR_DB);
  return self;
}

/* Returns the SNR of (44.64), from the look-ahead frames, for the vector of bins at `k`. */
static inline Vec
compute_backward_snr (const SeFrame *frame, int k)
{
  if (frame->future_count == 0)
    return splat (0);
  Vec sum = {};
  for (int n = 0; n < frame->future_count; n++)
    sum += load (frame->future_power[n] + k);
  const Vec mean = compute_snr (sum, (float)frame->future_count * load (frame->noise + k));
  return clamp_min (mean - OVERSUBTRACTION, 0);
}

static void
estimate_snr (void *state, const SeFrame *frame, SeSnrEstimate *out)
{
  const Recursive self = *(Recursive *)state;
  if (!self.has_previous_frame)
    fill_bins (out->snr, self.min_snr, frame->bin_count);
  ((Recursive *)state)->has_previous_frame = true;
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec adjacent_snr = update_recursive_average (
        load (frame->prior_snr + k), compute_backward_snr (frame, k), splat (self.forward_weight));
    const Vec propagated_snr = update_recursive_average (load (frame->speech_snr + k), adjacent_snr,
                                                         splat (self.smoothing));
    store (out->snr + k, clamp_min (propagated_snr, self.min_snr));
  }
  self.model->compute_second_moment (frame, out->snr);
}

const SeSnrEstimator se_recursive = {create_state, estimate_snr};
