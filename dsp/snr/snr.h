/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface of an a priori SNR estimator. */
#pragma once

#include "base/frame.h"

typedef struct {
  float *snr; /* Per bin, positive and finite. `frame->prior_snr` points to the same array. */
  float speech_probability; /* Negative, unless the estimator has a voice activity output. */
} SeSnrEstimate;

typedef struct {
  void *(*create_state) (SeArena *arena, const SeParams *params, const SeFrame *frame);
  /* Estimates the a priori SNR of `frame`, the oldest in the look-ahead queue. It is not called for
   * frames of digital silence. */
  void (*estimate_snr) (void *state, const SeFrame *frame, SeSnrEstimate *out);
  /* Optional. It is called for every frame, including silent ones, when the frame enters the queue,
   * `lookahead` frames before `estimate_snr`. `channels` holds `frame->channel_count` spectra,
   * which are valid only during the call. */
  void (*push_spectra) (void *state, const SeSpectrum *channels);
} SeSnrEstimator;

extern const SeSnrEstimator se_fused SE_PER_CPU (se_fused);
extern const SeSnrEstimator se_decision_directed SE_PER_CPU (se_decision_directed);
extern const SeSnrEstimator se_recursive SE_PER_CPU (se_recursive);
extern const SeSnrEstimator se_learned SE_PER_CPU (se_learned);

/* Returns null if the build excludes the estimator `kind`. */
const SeSnrEstimator *se_get_snr_estimator (SeSnrKind kind) SE_PER_CPU (se_get_snr_estimator);
