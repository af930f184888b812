/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decision-directed estimator (44.41), with the floor of (44.60). Equation and table numbers
 * are those of Cohen and Gannot 2008. */
#include "snr/snr.h"

/* alpha. It averages over frames, not over a duration, so it is not rescaled for the hop size. */
constexpr double SMOOTHING = 0.92;
constexpr int MIN_SNR_DB = -25;

typedef struct {
  float smoothing, min_snr;
  bool has_previous_frame;
} DecisionDirected;

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  DecisionDirected *self = se_arena_alloc (arena, sizeof *self);
  self->smoothing = se_get_snr_smoothing (params, SMOOTHING);
  self->min_snr = se_get_min_snr (params, MIN_SNR_DB);
  return self;
}

static void
estimate_snr (void *state, const SeFrame *frame, SeSnrEstimate *out)
{
  const DecisionDirected self = *(DecisionDirected *)state;
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec instantaneous_snr = clamp_min (load (frame->posterior_snr + k) - 1, 0);
    /* The initial value, 1, is from Table 44.5. */
    const Vec previous_speech_snr =
        self.has_previous_frame ? load (frame->speech_snr + k) : splat (1);
    const Vec xi =
        update_recursive_average (previous_speech_snr, instantaneous_snr, splat (self.smoothing));
    store (out->snr + k, clamp_min (xi, self.min_snr));
  }
  ((DecisionDirected *)state)->has_previous_frame = true;
}

const SeSnrEstimator se_decision_directed = {create_state, estimate_snr};
