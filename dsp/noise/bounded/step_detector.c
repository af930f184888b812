/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The estimate changes immediately in three cases. It is replaced if a speech pause exceeds it, or
 * if the noise from before a drop returns. It is rescaled if the input has its spectral shape at a
 * different level. Levels are natural logarithms of power, and updates are 16 ms apart. */
#include "noise/bounded/step_detector.h"

constexpr float THRESHOLD_10_DB = 2.3f;
/* Over twice the standard deviation of a band in one frame. */
constexpr float THRESHOLD_4_DB = 1.0f;
constexpr float THRESHOLD_2_DB = 0.5f;
constexpr int MIN_RAISED_BAND_COUNT = 10;

constexpr float INPUT_SMOOTHING = 0.6f;
/* The log of a band's mean power minus the mean of its log power. */
constexpr float LOG_BIAS = 0.1f;

/* In stationary noise, `mismatch.variance` is near 0.07 and the standard deviation of
 * `mismatch.mean` is 0.07. */
constexpr float MAX_SAME_SHAPE_VARIANCE = 0.14f;
constexpr float MIN_LEVEL_STEP = 0.3f;
/* The bands up to 1.9 kHz, where codecs leave no spectral holes at any bit rate. */
constexpr int LOW_BAND_COUNT = 8;

/* Only updates in which the input matches the estimate count toward UPDATES_PER_SAVE. Otherwise
 * speech at the start of a stream would be saved as noise. */
constexpr float MAX_MATCH_VARIANCE = 0.3f;
constexpr int UPDATES_PER_SAVE = 16;
constexpr int SAVED_NOISE_TIMEOUT_UPDATE_COUNT = 188; /* 3 s */

void
se_step_detector_init (SeStepDetector *self, SeArena *arena, const SeParams *params)
{
  self->bin_count = params->bin_count;
  self->saved_noise = se_arena_alloc_floats (arena, params->bin_count);
  se_pause_detector_init (&self->pause_detector, arena, params);
}

void
se_step_detector_reset (SeStepDetector *self, const float *noise)
{
  self->smoothed_energies = compute_log_band_energies (noise);
  self->total_level_change = 0;
  fill_bins (self->saved_energies.bands, logf (SE_POWER_FLOOR), SE_ENERGY_BAND_COUNT);
  self->updates_until_save = UPDATES_PER_SAVE;
  se_pause_detector_reset (&self->pause_detector);
}

/* Returns true if this frame completes a pause that should replace the estimate: one that exceeds
 * `noise_energies` in MIN_RAISED_BAND_COUNT bands, or any pause once `total_level_change` is over
 * 10 dB, since the rescaled estimate may still have the spectral shape of dither. */
static bool
detect_replacement_pause (SeStepDetector *self, const float *power,
                          const SeLogBandEnergies *current_energies,
                          const SeLogBandEnergies *noise_energies)
{
  if (!se_detect_pause (&self->pause_detector, power, current_energies, 1))
    return false;
  const bool level_has_risen = self->total_level_change > THRESHOLD_10_DB;
  self->total_level_change = 0;
  return level_has_risen || count_bands_above (&self->pause_detector.mean_energies, noise_energies,
                                               THRESHOLD_2_DB) >= MIN_RAISED_BAND_COUNT;
}

/* Periodically copies `noise` to `saved_noise`, and returns the drop in level from `saved_noise` to
 * `noise`. After a drop, `saved_noise` is kept, since a mute may last for any time. It is
 * overwritten once SAVED_NOISE_TIMEOUT_UPDATE_COUNT updates have had signal over the estimate. */
static float
update_saved_estimate (SeStepDetector *self, const float *noise,
                       const SeLogBandEnergies *noise_energies)
{
  const float level_drop = compare_bands (&self->saved_energies, noise_energies).mean;
  self->active_update_count += self->mismatch.mean > THRESHOLD_4_DB;
  const bool is_match =
      fabsf (self->mismatch.mean) < THRESHOLD_2_DB && self->mismatch.variance < MAX_MATCH_VARIANCE;
  self->updates_until_save -= is_match && self->updates_until_save > 0;
  if (level_drop < THRESHOLD_2_DB ? self->updates_until_save > 0
                                  : self->active_update_count < SAVED_NOISE_TIMEOUT_UPDATE_COUNT)
    return level_drop;
  copy_bins (self->saved_noise, noise, self->bin_count);
  self->saved_energies = *noise_energies;
  self->updates_until_save = UPDATES_PER_SAVE;
  self->active_update_count = 0;
  return 0;
}

/* Returns true if, in two consecutive updates, at most one band is more than 4 dB below
 * `saved_energies`, which can be detected during speech too. A `level_drop` under 10 dB may be a
 * short dropout or a dip in the noise, so then the frame must also match `saved_energies`. */
static bool
detect_saved_noise (SeStepDetector *self, const SeLogBandEnergies *current_energies,
                    float level_drop)
{
  const bool previous_reached_saved_noise = self->reaches_saved_noise;
  self->reaches_saved_noise =
      level_drop > THRESHOLD_2_DB &&
      count_bands_above (&self->saved_energies, current_energies, THRESHOLD_4_DB) <= 1 &&
      (level_drop > THRESHOLD_10_DB ||
       is_stationary (compare_bands (current_energies, &self->saved_energies), 1));
  return previous_reached_saved_noise && self->reaches_saved_noise;
}

/* Scales `noise` by exp(`mismatch.mean`) if only the input's level has changed. The limit on
 * `mismatch.variance` rejects speech, and the limit on `level_fluctuation` rejects clicks. */
static void
rescale_to_input_level (SeStepDetector *self, const SeLogBandEnergies *current_energies,
                        float *noise)
{
  const float level_step = fabsf (self->mismatch.mean),
              level_fluctuation =
                  fabsf (compare_bands (current_energies, &self->smoothed_energies).mean);
  if (self->mismatch.variance > MAX_SAME_SHAPE_VARIANCE || level_step < MIN_LEVEL_STEP ||
      level_fluctuation > fminf (level_step / 2, THRESHOLD_4_DB))
    return;
  self->total_level_change += self->mismatch.mean;
  const float factor = expf (self->mismatch.mean);
  SE_FOR_VECTORS (k, self->bin_count)
    store (noise + k, clamp_min (factor * load (noise + k), SE_POWER_FLOOR));
}

bool
se_track_noise_steps (SeStepDetector *self, const float *power, float *noise, bool allow_rescaling)
{
  const SeLogBandEnergies current_energies = compute_log_band_energies (power),
                          noise_energies = compute_log_band_energies (noise);
  smooth_band_energies (&self->smoothed_energies, &current_energies, INPUT_SMOOTHING);
  self->mismatch = compare_bands (&self->smoothed_energies, &noise_energies);
  self->mismatch.mean += LOG_BIAS;
  const SeLogSpectralDifference low_band_mismatch =
      compare_lowest_bands (&self->smoothed_energies, &noise_energies, LOW_BAND_COUNT);
  self->input_matches_estimate = fabsf (low_band_mismatch.mean + LOG_BIAS) < MIN_LEVEL_STEP &&
                                 low_band_mismatch.variance < MAX_SAME_SHAPE_VARIANCE;

  if (detect_replacement_pause (self, power, &current_energies, &noise_energies)) {
    se_pause_detector_get_noise (&self->pause_detector, noise);
  } else if (detect_saved_noise (self, &current_energies,
                                 update_saved_estimate (self, noise, &noise_energies))) {
    copy_bins (noise, self->saved_noise, self->bin_count);
  } else {
    if (allow_rescaling)
      rescale_to_input_level (self, &current_energies, noise);
    return false;
  }
  self->smoothed_energies = current_energies;
  return true;
}
