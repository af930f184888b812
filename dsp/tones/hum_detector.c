/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A comb search finds the fundamental whose harmonics have the highest scores in the line spectrum.
 */
#include "tones/hum_detector.h"

#include "base/bins.h"
#include "tones/line_spectrum.h"

constexpr double MAINS_HZ[] = {50, 60};
constexpr double MAX_RELATIVE_DEVIATION = 0.0125;
/* The search is wider, so that the flank of a line outside that range is not detected as a peak. */
constexpr double SEARCHED_DEVIATION = 0.018;

/* Combs of several lengths are searched, because noise in the harmonics that a hum lacks would
 * lower its z-score. */
constexpr int MAX_HARMONIC_COUNT = 30;
constexpr int HARMONIC_COUNTS[] = {4, 12, MAX_HARMONIC_COUNT};
constexpr int COMB_COUNT = SE_ARRAY_LENGTH (HARMONIC_COUNTS);

/* In stored frames. Searches use FAST_SEARCH_INTERVAL during the first STARTUP_FRAME_COUNT, and
 * while a candidate has FAST_SEARCH_Z_SCORE. */
constexpr int MIN_FRAME_COUNT = 12;
constexpr int STARTUP_FRAME_COUNT = 96;
constexpr int FAST_SEARCH_INTERVAL = 6;
constexpr int SEARCH_INTERVAL = 32;
constexpr float FAST_SEARCH_Z_SCORE = 8;

constexpr float MIN_LINE_SCORE = 5; /* In noise, a cell's mean score is 1.3. */
constexpr double MAX_DRIFT_HZ = 2;  /* of a comb's last harmonic, between consecutive searches */
constexpr float MIN_Z_SCORE = 5.5f;

/* Hum under MIN_POWER_FRACTION of the mean power over LONG_TERM_SECONDS is not subtracted. Until
 * that mean is MIN_SPEECH_RATIO times the background, it is not the level of any speech. A comb
 * then needs MIN_DOMINANT_FRACTION of the background, or MIN_DOMINANT_Z_SCORE, to be accepted at
 * once. */
constexpr float MIN_POWER_FRACTION = 1.25e-3f;
constexpr float MIN_SHORT_COMB_FRACTION = 4e-3f; /* Its low frequencies are less audible. */
constexpr double LONG_TERM_SECONDS = 4;
constexpr float MIN_SPEECH_RATIO = 6;
constexpr float MIN_DOMINANT_FRACTION = 0.5f;
constexpr float MIN_DOMINANT_Z_SCORE = 22;

/* A note whose pitch is a multiple of the mains frequency also matches the comb. A comb is accepted
 * at once if the harmonics that no such note has reach MIN_FUNDAMENTAL_Z_SCORE, or if it reaches
 * MIN_BACKGROUND_Z_SCORE in the background, which is under MAX_BACKGROUND_FRACTION of the power.
 * Any other comb must persist for BACKGROUND_SECONDS or FOREGROUND_SECONDS. */
constexpr float MIN_FUNDAMENTAL_Z_SCORE = 9.5f;
constexpr float MAX_FUNDAMENTAL_SCORE = 12; /* in standard deviations */
constexpr float MIN_BACKGROUND_Z_SCORE = 14;
constexpr float MAX_BACKGROUND_FRACTION = 0.2f;
constexpr double BACKGROUND_SECONDS = 1.8;
constexpr double FOREGROUND_SECONDS = 10;

struct SeHumDetector {
  SeLineSpectrum *spectrum;
  const SeLines *lines;
  int stored_count, frames_since_search;

  double long_term_sum, long_term_weight; /* of `mean_power`, exponentially weighted */
  double candidate_hz;                    /* of the last search, or 0 */
  double candidate_seconds; /* since the first of the consecutive searches that found it */
  bool has_strong_candidate;
};

typedef struct {
  double hz;
  int harmonic_count;
  float z_score;
  float mean, deviation; /* of all scores in the comb's range, above the fundamental */
} Comb;

SeHumDetector *
se_hum_detector_new (SeArena *arena, const SeParams *params)
{
  SeHumDetector *self = se_arena_alloc (arena, sizeof *self);
  self->spectrum = se_line_spectrum_new (arena, params);
  self->lines = se_line_spectrum_get_lines (self->spectrum);
  return self;
}

void
se_hum_detector_clear (SeHumDetector *self)
{
  se_line_spectrum_clear (self->spectrum);
  self->stored_count = self->frames_since_search = 0;
}

bool
se_hum_detector_push_spectrum (SeHumDetector *self, const SeSpectrum *spectrum)
{
  if (!se_line_spectrum_push_frame (self->spectrum, spectrum))
    return false;
  self->stored_count += self->stored_count < STARTUP_FRAME_COUNT;
  self->frames_since_search += self->frames_since_search < SEARCH_INTERVAL;
  const bool needs_fast_search =
      self->stored_count < STARTUP_FRAME_COUNT || self->has_strong_candidate;
  return self->stored_count >= MIN_FRAME_COUNT &&
         self->frames_since_search >= (needs_fast_search ? FAST_SEARCH_INTERVAL : SEARCH_INTERVAL);
}

static int
hz_to_cell (const SeHumDetector *self, double hz)
{
  return (int)lround (hz / self->lines->cell_hz);
}

/* Returns a comb of `harmonic_count` harmonics of `hz`, with `mean` and `deviation` set. */
static Comb
make_comb (const SeHumDetector *self, double hz, int harmonic_count)
{
  const int first = hz_to_cell (self, 1.5 * hz),
            end = hz_to_cell (self, hz * (harmonic_count + 0.5));
  Vec sum = {}, square_sum = {};
  SE_FOR_VECTORS (cell, end) {
    const Vec score = mask_bin_range (load (self->lines->scores + cell), cell, first, end);
    sum += score;
    square_sum += score * score;
  }
  const float mean = sum_lanes (sum) / (float)(end - first);
  const float variance = sum_lanes (square_sum) / (float)(end - first) - mean * mean;
  return (Comb){hz, harmonic_count, .mean = mean, .deviation = sqrtf (fmaxf (variance, 1))};
}

/* Standardizes the sum of `count` scores. Music has many other spectral lines, which raise
 * `comb->deviation`, so the false alarm rate depends little on the signal. */
static float
compute_z_score (const Comb *comb, float score_sum, int count)
{
  return (score_sum - (float)count * comb->mean) / (comb->deviation * sqrtf ((float)count));
}

/* Returns the comb with the highest z-score near `nominal_hz`. Its z-score is 0 if it deviates by
 * more than MAX_RELATIVE_DEVIATION. */
static Comb
find_best_comb (const SeHumDetector *self, double nominal_hz)
{
  constexpr int FRACTION_BITS = 5; /* The last harmonic moves by under one cell per step. */
  const double step_hz = self->lines->cell_hz / (1 << FRACTION_BITS);
  const int first_step = (int)(nominal_hz * (1 - SEARCHED_DEVIATION) / step_hz),
            last_step = (int)(nominal_hz * (1 + SEARCHED_DEVIATION) / step_hz);
  float max_sums[COMB_COUNT] = {};
  int best_steps[COMB_COUNT] = {};
  for (int step = first_step; step <= last_step; step++) {
    float sum = 0;
    for (int i = 0, h = 1; i < COMB_COUNT; i++) {
      for (; h <= HARMONIC_COUNTS[i]; h++)
        sum += self->lines->scores[(h * step + (1 << FRACTION_BITS) / 2) >> FRACTION_BITS];
      best_steps[i] = sum > max_sums[i] ? step : best_steps[i];
      max_sums[i] = sum > max_sums[i] ? sum : max_sums[i];
    }
  }
  Comb best = {};
  for (int i = 0; i < COMB_COUNT; i++) {
    Comb comb = make_comb (self, nominal_hz, HARMONIC_COUNTS[i]);
    comb.hz = best_steps[i] * step_hz;
    comb.z_score = compute_z_score (&comb, max_sums[i], comb.harmonic_count);
    if (comb.z_score > best.z_score)
      best = comb;
  }
  return fabs (best.hz / nominal_hz - 1) < MAX_RELATIVE_DEVIATION ? best : (Comb){};
}

/* Writes the score of harmonic h to `scores[h]`, and returns the sum of their powers. */
static float
measure_harmonics (const SeHumDetector *self, const Comb *comb, float *scores)
{
  float power = 0;
  for (int h = 1; h <= comb->harmonic_count; h++) {
    const int cell = hz_to_cell (self, h * comb->hz);
    scores[h] =
        se_line_spectrum_is_alias (self->spectrum, cell) ? comb->mean : self->lines->scores[cell];
    if (scores[h] > MIN_LINE_SCORE)
      power += se_line_spectrum_get_power (self->spectrum, cell);
  }
  return power;
}

/* Returns the lowest z-score that remains after the harmonics of any one note are excluded. */
static float
compute_fundamental_z_score (const Comb *comb, const float *scores)
{
  /* The fundamental alone may be an engine or a bass note, so its score is limited. */
  const float fundamental_excess = fmaxf (scores[1] - MAX_FUNDAMENTAL_SCORE * comb->deviation, 0);
  float min_z_score = INFINITY;
  for (int pitch = 2; pitch <= comb->harmonic_count; pitch++) {
    float sum = -fundamental_excess;
    for (int h = 1; h <= comb->harmonic_count; h++)
      sum += h % pitch ? scores[h] : 0;
    const int count = comb->harmonic_count - comb->harmonic_count / pitch;
    min_z_score = fminf (min_z_score, compute_z_score (comb, sum, count));
  }
  return min_z_score;
}

/* Returns the weighted least-squares fit of the fundamental to the interpolated peaks of `comb`. */
static double
refine_frequency (const SeHumDetector *self, const Comb *comb, const float *scores)
{
  double weighted_sum = comb->hz, weight_sum = 1;
  for (int h = 1; h <= comb->harmonic_count; h++) {
    const int cell = hz_to_cell (self, h * comb->hz);
    const float *peak = self->lines->scores + cell;
    const float curvature = 2 * peak[0] - peak[-1] - peak[1], slope = (peak[1] - peak[-1]) / 2;
    if (scores[h] < MIN_LINE_SCORE || curvature <= fabsf (slope))
      continue;
    const double weight = (double)scores[h] * h * h;
    weighted_sum += weight * ((float)cell + slope / curvature) * self->lines->cell_hz / h;
    weight_sum += weight;
  }
  return weighted_sum / weight_sum;
}

/* A sung note is only partly coherent over a second, so this counts all the steady power around the
 * lines of `comb`. */
static bool
is_in_foreground (const SeHumDetector *self, const Comb *comb, const float *scores)
{
  float power = 0;
  for (int h = 1; h <= comb->harmonic_count; h++)
    if (scores[h] > MIN_LINE_SCORE)
      power += se_line_spectrum_get_background (self->spectrum, hz_to_cell (self, h * comb->hz));
  return power > MAX_BACKGROUND_FRACTION * self->lines->mean_power;
}

/* Returns how long `comb` must have persisted. `power` is that of its harmonics. */
static double
get_required_seconds (const SeHumDetector *self, const Comb *comb, const float *scores, float power)
{
  const double long_term_power = self->long_term_sum / self->long_term_weight;
  const bool is_short = comb->harmonic_count == HARMONIC_COUNTS[0];
  if (power < (is_short ? MIN_SHORT_COMB_FRACTION : MIN_POWER_FRACTION) * long_term_power)
    return INFINITY;
  const float background_power = self->lines->background_power;
  const bool is_prominent = long_term_power > MIN_SPEECH_RATIO * background_power ||
                            power > MIN_DOMINANT_FRACTION * background_power ||
                            comb->z_score >= MIN_DOMINANT_Z_SCORE;
  if (compute_fundamental_z_score (comb, scores) >= MIN_FUNDAMENTAL_Z_SCORE)
    return is_prominent ? 0 : BACKGROUND_SECONDS;
  if (is_in_foreground (self, comb, scores))
    return FOREGROUND_SECONDS;
  return is_prominent && !is_short && comb->z_score >= MIN_BACKGROUND_Z_SCORE ? 0
                                                                              : BACKGROUND_SECONDS;
}

/* Returns the best comb for any mains frequency. */
static Comb
find_mains_comb (const SeHumDetector *self)
{
  Comb best = {};
  for (int i = 0; i < SE_ARRAY_LENGTH (MAINS_HZ); i++) {
    const Comb comb = find_best_comb (self, MAINS_HZ[i]);
    if (comb.z_score > best.z_score)
      best = comb;
  }
  return best;
}

double
se_hum_detector_search (SeHumDetector *self)
{
  const double elapsed_seconds = self->frames_since_search * self->lines->frame_seconds;
  const double previous_hz = self->candidate_hz;
  self->candidate_hz = self->frames_since_search = 0;
  self->has_strong_candidate = false;
  se_line_spectrum_analyse (self->spectrum);
  const Comb best = find_mains_comb (self);
  const double decay = 1 - elapsed_seconds / LONG_TERM_SECONDS;
  self->long_term_sum = decay * self->long_term_sum + elapsed_seconds * self->lines->mean_power;
  self->long_term_weight = decay * self->long_term_weight + elapsed_seconds;
  if (best.z_score < MIN_Z_SCORE)
    return 0;

  float scores[MAX_HARMONIC_COUNT + 1] = {};
  const float power = measure_harmonics (self, &best, scores);
  const double hz = refine_frequency (self, &best, scores);
  const double required_seconds = get_required_seconds (self, &best, scores, power);
  self->candidate_seconds = fabs (hz - previous_hz) * best.harmonic_count < MAX_DRIFT_HZ
                                ? self->candidate_seconds + elapsed_seconds
                                : 0;
  if (self->candidate_seconds >= required_seconds)
    return hz;
  self->candidate_hz = isinf (required_seconds) ? 0 : hz;
  self->has_strong_candidate = self->candidate_hz > 0 && best.z_score >= FAST_SEARCH_Z_SCORE;
  return 0;
}
