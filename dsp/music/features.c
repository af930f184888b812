/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "music/features.h"

/* This file is compiled once, and calls the FFT of the path that every CPU supports. */
#define SE_CPU baseline

#include "base/fft.h"
#include "simd/vmath.h"

constexpr float BIN_HZ = (float)SE_MUSIC_RATE / SE_MUSIC_FFT_SIZE;
/* The bands end at 156, 406, 1156 and 3250 Hz. */
static const int band_edges[SE_MUSIC_BAND_COUNT + 1] = {6, 20, 52, 148, 416};
constexpr int BIN_COUNT = 416;

/* Each bin has a floor of this fraction of the frame's power, so weak peaks are ignored. */
constexpr float RELATIVE_POWER_FLOOR = 1e-5f;
constexpr float MIN_POWER = 1e-18f;
/* A bin's salience is its natural log power above the mean of this many bins on each side, less
 * SALIENCE_THRESHOLD, which few bins of noise exceed. */
constexpr int ENVELOPE_RADIUS = 10;
constexpr float SALIENCE_THRESHOLD = 1.5f;
/* Added to sums of salience in denominators, so that ratios tend to 0 without peaks. */
constexpr float SALIENCE_BIAS = 4;
/* A peak is stable if its frequency changes by less than this fraction in one hop. */
constexpr float STABLE_DRIFT = 0.004f;

constexpr int HISTORY_FRAME_COUNT = 64;
static const int similarity_lags[] = {1, 2, 4, 8, 24}; /* frames */
constexpr int MIN_REPETITION_LAG = 8;
/* Smoothing factors per hop, with time constants of 2 and 6 s. */
constexpr float MEAN_SMOOTHING = 0.97f;
constexpr float MAXIMUM_DECAY = 0.99f;
/* Added to decaying values, so that they stay nonzero and never become subnormal. */
constexpr float EPSILON = 1e-6f;

/* The onset envelope has 4 values per hop and lasts 4 s. Its lags are from 0.2 to 1.3 s. */
constexpr int ONSETS_PER_HOP = 4;
constexpr int ONSET_COUNT = 256;
constexpr int MIN_BEAT_LAG = 12;
constexpr int MAX_BEAT_LAG = 80;

constexpr int PITCH_CLASS_COUNT = 12;

/* The weighted mean of unit vectors, whose length is 1 if all of their angles are equal. */
typedef struct {
  float x, y, weight;
} CircularMean;

struct SeMusicFeatures {
  SeFft *fft;
  float *window, *windowed, *re, *im, *log_power, *previous_log_power;
  float *saliences[HISTORY_FRAME_COUNT]; /* normalised; index 0 is the current frame */
  float *salience, *mean_salience, *max_salience;
  float *peak_positions, *previous_peak_positions; /* fractional bins, or 0 if not near a peak */
  float *onsets;
  float previous_block_power, previous_level, mean_power;
  float mean_chroma[PITCH_CLASS_COUNT];
  CircularMean mean_tuning;
};

void
se_music_init_thread_safety ()
{
  se_fft_init_thread_safety ();
}

SeMusicFeatures *
se_music_features_new (SeArena *arena)
{
  SeMusicFeatures *self = se_arena_alloc (arena, sizeof *self);
  self->fft = se_fft_new (arena, SE_MUSIC_FFT_SIZE);
  float **arrays[] = {&self->window,
                      &self->windowed,
                      &self->re,
                      &self->im,
                      &self->log_power,
                      &self->previous_log_power,
                      &self->salience,
                      &self->mean_salience,
                      &self->max_salience,
                      &self->peak_positions,
                      &self->previous_peak_positions,
                      &self->onsets};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    *arrays[i] = se_arena_alloc_floats (arena, SE_MUSIC_FFT_SIZE);
  for (int i = 0; i < HISTORY_FRAME_COUNT; i++)
    self->saliences[i] = se_arena_alloc_floats (arena, BIN_COUNT);
  for (int i = 0; i < SE_MUSIC_FFT_SIZE; i++)
    self->window[i] = (float)(0.5 - 0.5 * cos (2 * SE_PI * (i + 0.5) / SE_MUSIC_FFT_SIZE));
  return self;
}

/* `count` is a multiple of 2 * SE_PADDING. */
static float
compute_dot_product (const float *a, const float *b, int count)
{
  Vec even_sum = {}, odd_sum = {};
  for (int k = 0; k + 2 * SE_LANES <= count; k += 2 * SE_LANES) {
    even_sum += load (a + k) * load (b + k);
    odd_sum += load (a + k + SE_LANES) * load (b + k + SE_LANES);
  }
  return sum_lanes (even_sum + odd_sum);
}

static void
swap_arrays (float **a, float **b)
{
  float *first = *a;
  *a = *b;
  *b = first;
}

/* Fills `log_power` and `band_powers`, and returns the sum of `band_powers`. */
static float
compute_spectrum (SeMusicFeatures *self, const float *samples, float *band_powers)
{
  for (int i = 0; i < SE_MUSIC_FFT_SIZE; i++)
    self->windowed[i] = self->window[i] * samples[i];
  se_fft_forward (self->fft, self->windowed, self->re, self->im);
  swap_arrays (&self->log_power, &self->previous_log_power);
  float *power = self->re, total_power = 0;
  for (int k = 0; k < SE_MUSIC_FFT_SIZE / 2; k++)
    power[k] = self->re[k] * self->re[k] + self->im[k] * self->im[k];
  for (int band = 0; band < SE_MUSIC_BAND_COUNT; band++) {
    band_powers[band] = MIN_POWER;
    for (int k = band_edges[band]; k < band_edges[band + 1]; k++)
      band_powers[band] += power[k];
    total_power += band_powers[band];
  }
  SE_FOR_VECTORS (k, SE_MUSIC_FFT_SIZE / 2)
    store (self->log_power + k, vec_log (load (power + k) + RELATIVE_POWER_FLOOR * total_power));
  return total_power;
}

static void
compute_salience (SeMusicFeatures *self)
{
  /* The spectrum of a real signal is symmetric about bin 0, and the array has a margin. */
  for (int k = 1; k <= ENVELOPE_RADIUS; k++)
    self->log_power[-k] = self->log_power[k];
  for (int k = band_edges[0]; k < BIN_COUNT; k += SE_LANES) {
    Vec sum = {};
    for (int offset = -ENVELOPE_RADIUS; offset <= ENVELOPE_RADIUS; offset++)
      sum += load (self->log_power + k + offset);
    const Vec excess = load (self->log_power + k) - sum / (float)(2 * ENVELOPE_RADIUS + 1);
    store (self->salience + k, vec_max (excess - SALIENCE_THRESHOLD, (Vec){}));
  }
}

/* Appends three features for each band: its share of the power, its salience and its flux. */
static float *
append_band_features (const SeMusicFeatures *self, const float *band_powers, float total_power,
                      float *features)
{
  for (int band = 0; band < SE_MUSIC_BAND_COUNT; band++) {
    const float bin_count = (float)(band_edges[band + 1] - band_edges[band]);
    float salience = 0, flux = 0;
    for (int k = band_edges[band]; k < band_edges[band + 1]; k++) {
      const float change = fabsf (self->log_power[k] - self->previous_log_power[k]);
      salience += self->salience[k];
      flux += change < 4 ? change : 4;
    }
    *features++ = logf (band_powers[band] / total_power + 1e-3f);
    *features++ = sqrtf (salience / bin_count);
    *features++ = flux / bin_count;
  }
  return features;
}

/* Appends the cosine similarity of `salience` to that at each of similarity_lags, its highest
 * similarity to an earlier frame, and its similarity to `mean_salience`. */
static float *
append_similarities (SeMusicFeatures *self, float *features)
{
  float *current = self->saliences[HISTORY_FRAME_COUNT - 1], *mean = self->mean_salience;
  memmove (self->saliences + 1, self->saliences, (HISTORY_FRAME_COUNT - 1) * sizeof (float *));
  self->saliences[0] = current;
  const float scale =
      1 / sqrtf (compute_dot_product (self->salience, self->salience, BIN_COUNT) + SALIENCE_BIAS);
  for (int k = 0; k < BIN_COUNT; k++)
    current[k] = scale * self->salience[k];
  for (size_t i = 0; i < sizeof similarity_lags / sizeof *similarity_lags; i++)
    *features++ = compute_dot_product (current, self->saliences[similarity_lags[i]], BIN_COUNT);
  float repetition = 0;
  for (int lag = MIN_REPETITION_LAG; lag < HISTORY_FRAME_COUNT; lag++)
    repetition = fmaxf (repetition, compute_dot_product (current, self->saliences[lag], BIN_COUNT));
  *features++ = repetition;
  *features++ = compute_dot_product (current, mean, BIN_COUNT) /
                sqrtf (compute_dot_product (mean, mean, BIN_COUNT) + EPSILON);
  for (int k = 0; k < BIN_COUNT; k++)
    mean[k] = MEAN_SMOOTHING * mean[k] + current[k] + EPSILON;
  return features;
}

static void
add_angle (CircularMean *mean, float turns, float weight)
{
  mean->x += weight * cosf (2 * (float)SE_PI * turns);
  mean->y += weight * sinf (2 * (float)SE_PI * turns);
  mean->weight += weight;
}

static float
get_resultant_length (const CircularMean *mean)
{
  return hypotf (mean->x, mean->y) / (mean->weight + SALIENCE_BIAS);
}

/* Sums of the salience of a frame's peaks that continue from the previous frame. */
typedef struct {
  float total, stable, gliding, novel;
  float chroma[PITCH_CLASS_COUNT];
  float chroma_offset; /* the tuning in semitones, which centres each note in a pitch class */
  CircularMean tuning; /* The angle is the position between two semitones. */
} PeakSums;

static void
add_peak (SeMusicFeatures *self, PeakSums *sums, int k)
{
  const float *log_power = self->log_power + k, weight = self->salience[k];
  /* The vertex of the parabola through three bins. */
  const float position =
      (float)k + 0.5f * (log_power[1] - log_power[-1]) /
                     ((log_power[0] - log_power[-1]) + (log_power[0] - log_power[1]));
  for (int offset = -2; offset <= 2; offset++)
    self->peak_positions[k + offset] = position;
  sums->total += weight;
  const float previous_position = self->previous_peak_positions[k];
  if (previous_position == 0)
    return;
  const float drift = fabsf (position - previous_position) / (STABLE_DRIFT * position);
  const float stable_weight = weight / (1 + drift * drift);
  sums->stable += stable_weight;
  sums->gliding += weight - stable_weight;
  sums->novel += fmaxf (stable_weight - self->max_salience[k], 0);
  for (int offset = -1; offset <= 1; offset++)
    self->max_salience[k + offset] = fmaxf (self->max_salience[k + offset], stable_weight);
  const float semitones = PITCH_CLASS_COUNT * log2f (position * BIN_HZ / 13.75f); /* from an A */
  add_angle (&sums->tuning, semitones, stable_weight);
  sums->chroma[(int)(semitones - sums->chroma_offset + 0.5f) % PITCH_CLASS_COUNT] += stable_weight;
}

/* Appends the concentration of `mean_chroma` in few pitch classes, and on the circle of fifths. */
static float *
append_chroma_features (SeMusicFeatures *self, const float *chroma, float *features)
{
  CircularMean fifths = {};
  float square_sum = 0;
  for (int i = 0; i < PITCH_CLASS_COUNT; i++) {
    const float mean = self->mean_chroma[i] =
        MEAN_SMOOTHING * self->mean_chroma[i] + chroma[i] + EPSILON;
    add_angle (&fifths, (float)(7 * i % PITCH_CLASS_COUNT) / PITCH_CLASS_COUNT, mean);
    square_sum += mean * mean;
  }
  *features++ = sqrtf (square_sum) / (fifths.weight + SALIENCE_BIAS);
  *features++ = get_resultant_length (&fifths);
  return features;
}

/* Appends the fractions of the peaks that are stable, gliding and novel, their agreement with one
 * equal-tempered scale in this frame and over time, and the chroma features. */
static float *
append_peak_features (SeMusicFeatures *self, float *features)
{
  swap_arrays (&self->peak_positions, &self->previous_peak_positions);
  for (int k = 0; k < BIN_COUNT + SE_PADDING; k++) {
    self->peak_positions[k] = 0;
    self->max_salience[k] = MAXIMUM_DECAY * self->max_salience[k] + EPSILON;
  }
  CircularMean *mean = &self->mean_tuning;
  PeakSums sums = {.chroma_offset = atan2f (mean->y, mean->x) / (2 * (float)SE_PI)};
  for (int k = band_edges[0]; k < BIN_COUNT; k++)
    if (self->salience[k] > 0 && self->log_power[k] > self->log_power[k - 1] &&
        self->log_power[k] >= self->log_power[k + 1])
      add_peak (self, &sums, k);
  *mean = (CircularMean){MEAN_SMOOTHING * mean->x + sums.tuning.x + EPSILON,
                         MEAN_SMOOTHING * mean->y + sums.tuning.y + EPSILON,
                         MEAN_SMOOTHING * mean->weight + sums.tuning.weight + EPSILON};
  *features++ = sums.stable / (sums.total + SALIENCE_BIAS);
  *features++ = sums.gliding / (sums.total + SALIENCE_BIAS);
  *features++ = sqrtf (sums.novel / (sums.total + SALIENCE_BIAS));
  *features++ = get_resultant_length (&sums.tuning);
  *features++ = get_resultant_length (mean);
  return append_chroma_features (self, sums.chroma, features);
}

/* Appends the largest onset in the frame's central hop, and the highest normalised autocorrelation
 * of the onset envelope. The envelope is the change in log power of the first difference. */
static float *
append_onset_features (SeMusicFeatures *self, const float *samples, float *features)
{
  constexpr int BLOCK_SIZE = SE_MUSIC_HOP_SIZE / ONSETS_PER_HOP;
  float *onsets = self->onsets, max_onset = 0, max_correlation = 0;
  memmove (onsets + ONSETS_PER_HOP, onsets, (ONSET_COUNT + MAX_BEAT_LAG) * sizeof (float));
  for (int block = 0; block < ONSETS_PER_HOP; block++) {
    const float *first = samples + SE_MUSIC_HOP_SIZE / 2 + block * BLOCK_SIZE;
    float power = MIN_POWER;
    for (int i = 0; i < BLOCK_SIZE; i++)
      power += (first[i] - first[i - 1]) * (first[i] - first[i - 1]);
    const float onset = (power - self->previous_block_power) / (power + self->previous_block_power);
    onsets[ONSETS_PER_HOP - 1 - block] = onset;
    max_onset = fmaxf (max_onset, onset);
    self->previous_block_power = power;
  }
  for (int lag = MIN_BEAT_LAG; lag <= MAX_BEAT_LAG; lag++)
    max_correlation =
        fmaxf (max_correlation, compute_dot_product (onsets, onsets + lag, ONSET_COUNT));
  *features++ = max_onset;
  *features++ = max_correlation / (compute_dot_product (onsets, onsets, ONSET_COUNT) + 1);
  return features;
}

void
se_music_features_extract (SeMusicFeatures *self, const float *samples, float *features,
                           float *band_powers)
{
  const float power = compute_spectrum (self, samples, band_powers);
  compute_salience (self);
  features = append_band_features (self, band_powers, power, features);
  features = append_similarities (self, features);
  features = append_peak_features (self, features);
  features = append_onset_features (self, samples, features);

  /* The level relative to the recent mean, and its change. */
  self->mean_power =
      self->mean_power == 0 ? power : power + MEAN_SMOOTHING * (self->mean_power - power);
  const float level = logf (power / self->mean_power + 1e-3f);
  *features++ = level;
  *features = level - self->previous_level;
  self->previous_level = level;
}
