/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface of a noise tracker, which updates the estimate of the noise power per bin. */
#pragma once

#include "base/frame.h"

typedef struct {
  float *noise; /* power per bin; `frame->noise` points to the same array */
  /* `noise` is deliberately underestimated, because the input may be speech. */
  bool is_provisional;
  /* Earlier estimates were wrong, so state derived from them must be reset. */
  bool was_reinitialized;
} SeNoiseEstimate;

typedef struct {
  void *(*create_state) (SeArena *arena, const SeParams *params, const SeFrame *frame);
  /* Resets `state` to the estimate in `frame->noise`. `is_reliable` is true if that comes from a
   * profile or a detected pause, and false if it comes from the first frames of the stream. */
  void (*restart_tracking) (void *state, const SeFrame *frame, SeNoiseEstimate *out,
                            bool is_reliable);
  /* Updates `out` from a frame for which `window_is_full` is true. */
  void (*update_estimate) (void *state, const SeFrame *frame, SeNoiseEstimate *out);
  /* If true, `update_estimate` runs after the a priori SNR estimator and its result applies to the
   * next frame. If false, it runs before it and applies to the current frame. */
  bool runs_after_snr;
  /* For this long after a reset, the estimate is the mean of the input's periodograms. */
  double warm_up_seconds;
  /* The time between updates, rounded to whole hops. Frames closer than this overlap too much to
   * add information, and are skipped. */
  double update_period_seconds;
} SeNoiseTracker;

#define SE_DEFAULT_TRACKER_TIMING .warm_up_seconds = 0.096, .update_period_seconds = 0.008

extern const SeNoiseTracker se_bounded_tracker SE_PER_CPU (se_bounded_tracker);
extern const SeNoiseTracker se_imcra_tracker SE_PER_CPU (se_imcra_tracker);
extern const SeNoiseTracker se_mcra_tracker SE_PER_CPU (se_mcra_tracker);
extern const SeNoiseTracker
    se_minimum_statistics_tracker SE_PER_CPU (se_minimum_statistics_tracker);
extern const SeNoiseTracker se_spp_tracker SE_PER_CPU (se_spp_tracker);
extern const SeNoiseTracker se_eigen_tracker SE_PER_CPU (se_eigen_tracker);
