/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frozen estimate is never corrected, so the pause must also have a constant level and must not
 * exceed `tracked_noise` by more than a margin. Non-stationary noise such as babble would never
 * qualify, so `tolerance` rises with time from 1 to MAX_TOLERANCE. */
#include "noise/freeze.h"

constexpr double UPDATE_PERIOD_SECONDS = 0.016;
constexpr double RELAXATION_SECONDS = 2.0; /* the time in which `tolerance` rises by 1 */
constexpr int MAX_TOLERANCE = 4;

/* Natural logarithms of power ratios: the last frame's level relative to the pause's mean, and each
 * band of the pause relative to the tracker's estimate. */
constexpr float MAX_LEVEL_DRIFT = 0.25f;
constexpr float MAX_EXCESS_OVER_TRACKER = 1.0f;

void
se_freeze_detector_init (SeFreezeDetector *self, SeArena *arena, const SeParams *params)
{
  SeParams strided_params = *params;
  self->stride = se_seconds_to_frames (params, UPDATE_PERIOD_SECONDS);
  strided_params.hop_seconds *= self->stride;
  self->tolerance = 1;
  self->tolerance_increment = (float)(strided_params.hop_seconds / RELAXATION_SECONDS);
  se_pause_detector_init (&self->pause_detector, arena, &strided_params);
}

bool
se_detect_freeze_point (SeFreezeDetector *self, const float *power, const float *tracked_noise)
{
  self->stride_phase = (self->stride_phase + 1) % self->stride;
  if (self->stride_phase > 0)
    return false;
  const SeLogBandEnergies current_energies = compute_log_band_energies (power);
  self->tolerance = fminf (self->tolerance + self->tolerance_increment, MAX_TOLERANCE);
  if (!se_detect_pause (&self->pause_detector, power, &current_energies, self->tolerance) ||
      fabsf (compare_bands (&current_energies, &self->pause_detector.mean_energies).mean) >
          self->tolerance * MAX_LEVEL_DRIFT)
    return false;
  if (!tracked_noise)
    return true;
  const SeLogBandEnergies tracked_energies = compute_log_band_energies (tracked_noise);
  return count_bands_above (&self->pause_detector.mean_energies, &tracked_energies,
                            MAX_EXCESS_OVER_TRACKER) == 0;
}
