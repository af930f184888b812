/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects step changes in the noise, such as an upstream mute, fade, noise gate or automatic gain
 * control causes. Recursive averaging would take over a second to track one, and would classify the
 * noise as speech until then. */
#pragma once

#include "noise/bounded/pause_detector.h"

typedef struct {
  int bin_count;
  SeLogBandEnergies smoothed_energies; /* of the input */
  SeLogSpectralDifference mismatch;    /* `smoothed_energies` minus those of the estimate */
  bool input_matches_estimate;         /* `mismatch` is small in the low bands. */
  float total_level_change;            /* the sum of the rescalings since the last pause */
  SePauseDetector pause_detector;

  float *saved_noise; /* the estimate from before a drop in level */
  SeLogBandEnergies saved_energies;
  int updates_until_save, active_update_count;
  bool reaches_saved_noise; /* The last frame's bands reached `saved_energies`. */
} SeStepDetector;

void se_step_detector_init (SeStepDetector *detector, SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_step_detector_init);
void se_step_detector_reset (SeStepDetector *detector, const float *noise)
    SE_PER_CPU (se_step_detector_reset);

/* Processes one periodogram `power` every 16 ms, and may rescale or replace `noise`. Returns true
 * if it was replaced. `allow_rescaling` must be false while `noise` has the spectral shape of
 * speech. */
bool se_track_noise_steps (SeStepDetector *detector, const float *power, float *noise,
                           bool allow_rescaling) SE_PER_CPU (se_track_noise_steps);
