/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The initial noise estimate, computed from a stream's first frame, which may contain speech. */
#pragma once

#include "base/frame.h"
#include "noise/bounded/band_energies.h"
#include "noise/bounded/cepstral_peak.h"

typedef struct {
  int bin_count, voiced_bin_count;
  SeFft *cepstrum_fft;
  float *smoothed_power;
  SeLogBandEnergies energies; /* of the frame that the estimate was computed from */
  bool level_dropped;         /* Band energies fell below `energies`, which indicates speech. */
  bool started_in_speech;     /* That frame was classified as speech. */
  bool speech_is_confirmed;   /* A later frame was voiced. */
} SeInitialEstimator;

void se_initial_estimator_init (SeInitialEstimator *estimator, SeArena *arena,
                                const SeParams *params) SE_PER_CPU (se_initial_estimator_init);
void se_compute_initial_estimate (SeInitialEstimator *estimator, const float *power, float *noise)
    SE_PER_CPU (se_compute_initial_estimate);

/* Tests `power` for voicing. Returns true if it, or the `power` of an earlier call, is voiced. */
bool se_confirm_initial_speech (SeInitialEstimator *estimator, const float *power)
    SE_PER_CPU (se_confirm_initial_speech);

/* Returns true if `power`, the periodogram `update_count` updates of 16 ms after the initial
 * estimate, shows that the estimate must be recomputed. */
bool se_needs_reinitialization (SeInitialEstimator *estimator, const float *power, int update_count)
    SE_PER_CPU (se_needs_reinitialization);
