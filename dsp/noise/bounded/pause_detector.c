/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "noise/bounded/pause_detector.h"

/* Longer than most consonants, and shorter than the pause between phrases. */
constexpr double PAUSE_SECONDS = 0.176;

/* Twice the cepstral peak of noise averaged over PAUSE_SECONDS. */
constexpr float VOICING_THRESHOLD = 0.2f;
/* The spectral distance between a frame of Gaussian noise and its mean is 0.14. */
constexpr float MAX_HUM_DISTANCE = 0.1f;

void
se_pause_detector_init (SePauseDetector *self, SeArena *arena, const SeParams *params)
{
  self->bin_count = params->bin_count;
  self->frames_per_pause = se_seconds_to_frames (params, PAUSE_SECONDS);
  self->mean_power = se_arena_alloc_floats (arena, params->bin_count);
  self->cepstrum_fft = se_get_cepstrum_fft (arena);
}

void
se_pause_detector_reset (SePauseDetector *self)
{
  self->stationary_frame_count = 0;
  self->has_changed = false;
}

/* Returns the normalised L1 distance, from 0 to 1, between the magnitudes of two power spectra. */
static float
compute_spectral_distance (const float *first_power, const float *second_power)
{
  Vec difference_sum = {}, magnitude_sum = {};
  SE_FOR_VECTORS (k, SE_ENERGY_END_BIN) {
    const Vec first_magnitude = vec_sqrt (smooth_across_bins (first_power + k, 1)),
              second_magnitude = vec_sqrt (smooth_across_bins (second_power + k, 1));
    difference_sum += mask_bin_range (vec_abs (second_magnitude - first_magnitude), k,
                                      SE_ENERGY_FIRST_BIN, SE_ENERGY_END_BIN);
    magnitude_sum += mask_bin_range (second_magnitude + first_magnitude, k, SE_ENERGY_FIRST_BIN,
                                     SE_ENERGY_END_BIN);
  }
  return sum_lanes (difference_sum) / sum_lanes (magnitude_sum);
}

/* Mains hum also has a cepstral peak. It differs from speech in that it has been stationary since
 * the reset, and `latest_power` is within MAX_HUM_DISTANCE of `mean_power`. */
static bool
is_voiced_speech (SePauseDetector *self, const float *latest_power)
{
  return se_compute_cepstral_peak (self->cepstrum_fft, self->mean_power) > VOICING_THRESHOLD &&
         (self->has_changed ||
          compute_spectral_distance (self->mean_power, latest_power) > MAX_HUM_DISTANCE);
}

bool
se_detect_pause (SePauseDetector *self, const float *power, const SeLogBandEnergies *energies,
                 float tolerance)
{
  if (self->stationary_frame_count > 0 &&
      !is_stationary (compare_bands (energies, &self->mean_energies), tolerance)) {
    self->stationary_frame_count = 0;
    self->has_changed = true;
  }
  self->stationary_frame_count = self->stationary_frame_count % self->frames_per_pause + 1;
  const float smoothing = 1 - 1 / (float)self->stationary_frame_count;
  smooth_band_energies (&self->mean_energies, energies, smoothing);
  SE_FOR_VECTORS (k, self->bin_count)
    update_average_in_place (self->mean_power + k, load (power + k), smoothing);
  return self->stationary_frame_count == self->frames_per_pause && !is_voiced_speech (self, power);
}

void
se_pause_detector_get_noise (SePauseDetector *self, float *noise)
{
  mirror_bins (self->mean_power, self->bin_count);
  SE_FOR_VECTORS (k, self->bin_count)
    store (noise + k, smooth_across_bins (self->mean_power + k, 1));
}
