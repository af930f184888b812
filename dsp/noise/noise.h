/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The noise estimation stage. It runs one tracker, and adds warm-up, noise profiles and freezing.
 */
#pragma once

#include "noise/freeze.h"
#include "noise/tracker.h"

/* The state is SE_NOISE_STATE_WARMING_UP after initialisation, and se_noise_set_profile selects one
 * by the number of bins in the profile. While `freeze` is set, only a detected speech pause leads
 * to SE_NOISE_STATE_CONVERGED; otherwise `convergence_frame_count` frames do. */
typedef enum {
  /* The estimate is `mean_power`, for the first `warm_up_frame_count` frames. */
  SE_NOISE_STATE_WARMING_UP,
  /* The tracker runs, even if `freeze` is set. */
  SE_NOISE_STATE_CONVERGING,
  /* The estimate is `profile` in the bins that it covers, and `mean_power` in the others. */
  SE_NOISE_STATE_PARTIAL_PROFILE,
  /* The tracker runs unless `freeze` is set. */
  SE_NOISE_STATE_CONVERGED,
} SeNoiseState;

typedef struct {
  const SeNoiseTracker *tracker;
  void *tracker_state;
  SeNoiseEstimate estimate;
  float *posterior_snr;

  SeNoiseState state;
  int64_t full_frame_count; /* frames with `window_is_full` since the start or the last profile */
  int warm_up_frame_count, convergence_frame_count;
  float *mean_power;
  float *profile;
  int profile_bin_count;
  SeFreezeDetector freeze_detector;

  int stride, stride_phase; /* The tracker gets one frame in `stride`, when `stride_phase` is 0. */
  bool needs_update;        /* The tracker gets the current frame. */
} SeNoiseStage;

void se_noise_init (SeNoiseStage *stage, SeArena *arena, const SeParams *params, SeFrame *frame)
    SE_PER_CPU (se_noise_init);

/* Restarts from `power`, the noise power of the first `bin_count` bins. Other bins warm up again.
 */
void se_noise_set_profile (SeNoiseStage *stage, SeFrame *frame, const float *power, int bin_count)
    SE_PER_CPU (se_noise_set_profile);

/* Sets `noise`, `posterior_snr` and the noise flags of `frame`. `freeze` is `freeze-noise`. */
void se_noise_update_before_snr (SeNoiseStage *stage, SeFrame *frame, bool freeze)
    SE_PER_CPU (se_noise_update_before_snr);

/* Runs a tracker that has `runs_after_snr` set, which updates `frame->noise` for the next frame. */
void se_noise_update_after_snr (SeNoiseStage *stage, const SeFrame *frame)
    SE_PER_CPU (se_noise_update_after_snr);

/* Returns true if the estimate is accurate enough to freeze, or to initialise another enhancer. */
static inline bool
se_noise_has_converged (const SeNoiseStage *stage)
{
  return stage->state == SE_NOISE_STATE_CONVERGED;
}
