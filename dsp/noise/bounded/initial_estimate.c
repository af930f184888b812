/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The estimate is a minimum filter across the bins of one periodogram, scaled by SPEECH_ATTENUATION
 * if the frame is speech. Noise is therefore suppressed from the first frame, while speech that is
 * already in progress is preserved until the tracker has seen its pauses. */
#include "noise/bounded/initial_estimate.h"

/* In bins: half the harmonic spacing of a female voice. */
constexpr int MINIMUM_FILTER_HALF_WIDTH = 3;

/* In Gaussian noise the filtered minimum is 0.4 of the mean power, so this gives twice the mean. */
constexpr float MINIMUM_BIAS_FACTOR = 4.8f;

constexpr float SPEECH_ATTENUATION = 3e-4f; /* -35 dB, the dynamic range of speech */
/* Above this frequency a voiced frame contains only noise. */
constexpr int VOICED_BAND_END_HZ = 8200;
/* The cepstral peak of noise exceeds this in 0.2% of frames. */
constexpr float VOICING_THRESHOLD = 0.55f;
constexpr float VOICING_CONFIRMATION_THRESHOLD = 0.5f;

/* Natural logarithms of power ratios. Codecs and fade-ins start at a low level, so the estimate is
 * recomputed if the level rises by FADE_IN_THRESHOLD (20 dB) within
 * MAX_REINITIALIZATION_UPDATE_COUNT updates, or by FIRST_UPDATE_RISE_THRESHOLD in the first one. */
constexpr int MAX_REINITIALIZATION_UPDATE_COUNT = 8;
constexpr float FADE_IN_THRESHOLD = 4.6f;
constexpr float FIRST_UPDATE_RISE_THRESHOLD = 0.5f;

/* Low-pitched or creaky speech has no cepstral peak. It is detected instead by an early drop of
 * LEVEL_DROP_THRESHOLD (7 dB) in at least MIN_DROPPED_BAND_COUNT bands. */
constexpr float LEVEL_DROP_THRESHOLD = 1.6f;
constexpr int MIN_DROPPED_BAND_COUNT = 3;

void
se_initial_estimator_init (SeInitialEstimator *self, SeArena *arena, const SeParams *params)
{
  self->bin_count = params->bin_count;
  self->voiced_bin_count = se_hz_to_bin (params, VOICED_BAND_END_HZ);
  self->smoothed_power = se_arena_alloc_floats (arena, params->bin_count);
  self->cepstrum_fft = se_get_cepstrum_fft (arena);
}

void
se_compute_initial_estimate (SeInitialEstimator *self, const float *power, float *noise)
{
  self->started_in_speech =
      self->level_dropped ||
      se_compute_cepstral_peak (self->cepstrum_fft, power) > VOICING_THRESHOLD;
  self->energies = compute_log_band_energies (power);
  SE_FOR_VECTORS (k, self->bin_count)
    store (self->smoothed_power + k, smooth_across_bins (power + k, 1));
  mirror_bins (self->smoothed_power, self->bin_count);

  SE_FOR_VECTORS (k, self->bin_count) {
    Vec minimum = load (self->smoothed_power + k);
    for (int i = 1; i <= MINIMUM_FILTER_HALF_WIDTH; i++)
      minimum = vec_min (minimum, vec_min (load (self->smoothed_power + k - i),
                                           load (self->smoothed_power + k + i)));
    const IntVec is_speech_bin =
        get_lane_indices () + k < (self->started_in_speech ? self->voiced_bin_count : 0);
    minimum = select_lanes (is_speech_bin, SPEECH_ATTENUATION * minimum, minimum);
    store (noise + k, clamp_min (MINIMUM_BIAS_FACTOR * minimum, SE_POWER_FLOOR));
  }
}

bool
se_confirm_initial_speech (SeInitialEstimator *self, const float *power)
{
  return self->speech_is_confirmed =
             self->speech_is_confirmed ||
             se_compute_cepstral_peak (self->cepstrum_fft, power) > VOICING_CONFIRMATION_THRESHOLD;
}

bool
se_needs_reinitialization (SeInitialEstimator *self, const float *power, int update_count)
{
  if (update_count > MAX_REINITIALIZATION_UPDATE_COUNT)
    return false;
  const SeLogBandEnergies current_energies = compute_log_band_energies (power);
  if (!self->level_dropped && count_bands_above (&self->energies, &current_energies,
                                                 LEVEL_DROP_THRESHOLD) >= MIN_DROPPED_BAND_COUNT)
    return self->level_dropped = true;
  return compare_bands (&current_energies, &self->energies).mean >
         (update_count == 1 ? FIRST_UPDATE_RISE_THRESHOLD : FADE_IN_THRESHOLD);
}
