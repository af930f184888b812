/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects speech pauses without a noise estimate. A pause is an interval with stationary band
 * energies and no voicing: in speech, only a sustained vowel is stationary for as long. */
#pragma once

#include "base/frame.h"
#include "noise/bounded/band_energies.h"
#include "noise/bounded/cepstral_peak.h"

typedef struct {
  int bin_count, frames_per_pause;
  int stationary_frame_count;      /* frames since the band energies last changed */
  bool has_changed;                /* The input has been non-stationary since the last reset. */
  SeLogBandEnergies mean_energies; /* over the stationary frames, as is `mean_power` */
  float *mean_power;
  SeFft *cepstrum_fft;
} SePauseDetector;

void se_pause_detector_init (SePauseDetector *detector, SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_pause_detector_init);
void se_pause_detector_reset (SePauseDetector *detector) SE_PER_CPU (se_pause_detector_reset);

/* Processes a periodogram `power` and its band `energies`. Returns true if the frame completes a
 * pause. A `tolerance` of 1 suits stationary noise; higher values allow more variation. */
bool se_detect_pause (SePauseDetector *detector, const float *power,
                      const SeLogBandEnergies *energies, float tolerance)
    SE_PER_CPU (se_detect_pause);

/* Writes to `noise` the mean power of the pause just detected, smoothed across bins. */
void se_pause_detector_get_noise (SePauseDetector *detector, float *noise)
    SE_PER_CPU (se_pause_detector_get_noise);
