/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This departs from Cohen and Gannot 2008 as printed: (44.35) is a mean, as the text says, taken up
 * to 8 kHz, and the frame logic of Fig. 44.7 is that of Cohen and Berdugo 2001. */
#include "chain/presence.h"

#include "base/bins.h"

/* Table 44.1. */
constexpr double ZETA_SMOOTHING = 0.7; /* per 8 ms */
constexpr float ZETA_MIN = 0.1f;       /* -10 dB */
constexpr float ZETA_MAX = 0.316228f;  /* -5 dB */
constexpr float PEAK_MIN = 1.0f;
constexpr float PEAK_MAX = 10.0f;
constexpr float PRIOR_MIN = 0.005f;
constexpr int GLOBAL_HALF_WIDTH = 15; /* bins, which are about 31 Hz at every rate */

constexpr int SPEECH_BAND_END_HZ = 8001;

static_assert (GLOBAL_HALF_WIDTH < SE_PADDING, "the window stays within the mirrored margins");

void
se_presence_init (SePresence *self, SeArena *arena, const SeParams *params, SeFrame *frame)
{
  self->smoothing = se_rescale_smoothing_factor (params, ZETA_SMOOTHING, 0.008);
  self->speech_bin_count = se_hz_to_bin (params, SPEECH_BAND_END_HZ);
  self->zeta = se_arena_alloc_floats (arena, params->bin_count);
  frame->presence = self->probability = se_arena_alloc_floats (arena, params->bin_count);
  self->peak = PEAK_MIN;
  const int period = 2 * (GLOBAL_HALF_WIDTH + 1);
  for (int i = 0; i <= GLOBAL_HALF_WIDTH; i++)
    self->global_window[i] = (float)((1 + cos (2 * SE_PI * i / period)) / period);
}

/* (44.34) */
static inline Vec
map_zeta_to_probability (Vec zeta)
{
  const Vec ratio = clamp (zeta, ZETA_MIN, ZETA_MAX) * (1 / ZETA_MIN);
  return clamp (vec_log (ratio) * (1 / logf (ZETA_MAX / ZETA_MIN)), 0, 1);
}

/* (44.35), (44.36) */
static float
compute_frame_presence (SePresence *self)
{
  const float mean =
      sum_bins (self->zeta, 1, self->speech_bin_count) / (float)(self->speech_bin_count - 1);
  const bool is_rising = mean > self->previous_mean;
  self->previous_mean = mean;
  if (mean <= ZETA_MIN)
    return 0;
  if (is_rising) {
    self->peak = fminf (fmaxf (mean, PEAK_MIN), PEAK_MAX);
    return 1;
  }
  return map_zeta_to_probability (splat (mean / self->peak))[0];
}

static inline Vec
compute_global_average (const SePresence *self, const float *zeta)
{
  Vec sum = self->global_window[0] * load (zeta);
  for (int i = 1; i <= GLOBAL_HALF_WIDTH; i++)
    sum += self->global_window[i] * (load (zeta - i) + load (zeta + i));
  return sum;
}

void
se_presence_estimate (SePresence *self, const SeFrame *frame, const SeSpeechModel *model)
{
  const float frame_presence = compute_frame_presence (self);
  model->compute_log_likelihood_ratio (frame, self->probability);

  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec local = map_zeta_to_probability (smooth_across_bins (self->zeta + k, 1));
    const Vec global = map_zeta_to_probability (compute_global_average (self, self->zeta + k));
    const Vec prior = clamp_min (local * global * frame_presence, PRIOR_MIN); /* (44.37) */
    store (self->probability + k,
           compute_posterior_presence (prior, vec_exp (-load (self->probability + k))));
  }

  /* (44.32) averages the previous frame's xi, so `zeta` is updated here for the next frame. */
  SE_FOR_VECTORS (k, frame->bin_count)
    update_average_in_place (self->zeta + k, load (frame->prior_snr + k), self->smoothing);
  mirror_bins (self->zeta, frame->bin_count);
}
