/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One Kalman filter tracks the fundamental's phase, frequency and drift, and one scalar Kalman
 * filter per harmonic tracks its complex amplitude. The measurement noise of each harmonic is
 * estimated from its innovation, so harmonics that speech masks have almost no weight. */
#include "tones/hum_tracker.h"

#include "base/bins.h"
#include "base/fft.h"

constexpr double MAX_HARMONIC_HZ = 8000;
constexpr double NYQUIST_MARGIN_HZ = 32;

/* Standard deviations of the initial state, and of the drift's change in one second. */
constexpr double INITIAL_FREQUENCY_HZ = 0.06;
constexpr double INITIAL_DRIFT_HZ_PER_SECOND = 0.03;
constexpr double DRIFT_CHANGE_HZ_PER_SECOND = 0.03;

/* The variance that an amplitude gains per second, as fractions of its power and its noise floor.
 * The second term lets a new harmonic appear. */
constexpr float AMPLITUDE_PROCESS_NOISE = 0.004f;
constexpr float FLOOR_PROCESS_NOISE = 0.02f;
constexpr double FLOOR_RISE_DB_PER_SECOND = 5;
constexpr float UNKNOWN_VARIANCE = 1e18f;

/* The variance per second of a relative change of all amplitudes, as from automatic gain control.
 */
constexpr float LEVEL_PROCESS_NOISE = 0.003f;

/* Ratios of an amplitude's power to its variance. A harmonic under SHRINKAGE_THRESHOLD is not
 * subtracted, and none is unless one exceeds SIGNIFICANCE_THRESHOLD. One under PHASE_THRESHOLD does
 * not correct the phase: it may be spurious, and its weight grows with its harmonic number. */
constexpr float PHASE_THRESHOLD = 8;
constexpr float SHRINKAGE_THRESHOLD = 1.5f;
constexpr float SIGNIFICANCE_THRESHOLD = 12;

/* The parameters of the CUSUM test in has_changed. */
constexpr float CHANGE_DRIFT = 0.02f;
constexpr float CHANGE_THRESHOLD = 1.5f;
constexpr float CHANGE_PRIOR_COUNT = 6; /* slows the test while few harmonics are unmasked */

enum { PHASE, FREQUENCY, DRIFT, STATE_SIZE };

typedef struct {
  Vec re, im;
} Complex;

/* Tables and scratch memory, which all channels share. */
typedef struct {
  SeFft *fft;
  float *window, *re, *im;
} Workspace;

struct SeHumTracker {
  SeHumEstimate estimate;
  double covariance[STATE_SIZE][STATE_SIZE];
  float level_variance;
  float change_score;
  bool is_unconfirmed; /* `change_score` has not returned to 0 since the last extrapolation. */
  bool has_noise_floor;

  int rate, window_length;
  double interval_seconds;
  float floor_rise;
  Workspace *workspace;

  /* Per harmonic. `measured_re` and `measured_im` are relative to `estimate.phase`. */
  float *amplitude_re, *amplitude_im, *variance, *noise_floor;
  float *measured_re, *measured_im, *noise, *scratch;
};

static void *
allocate_workspace (SeArena *arena)
{
  return se_arena_alloc (arena, sizeof (Workspace));
}

static void
init_workspace (Workspace *workspace, SeArena *arena, int length)
{
  workspace->fft = se_fft_new (arena, length);
  workspace->re = se_arena_alloc_floats (arena, length / 2 + 1);
  workspace->im = se_arena_alloc_floats (arena, length / 2 + 1);
  /* A Hann window, scaled so that a bin's value is the complex amplitude of a sinusoid. */
  workspace->window = se_arena_alloc_floats (arena, length);
  for (int n = 1; n <= length / 2; n++)
    workspace->window[n] = workspace->window[length - n] =
        2 * (1 - cosf ((float)(2 * SE_PI * n / length))) / (float)length;
}

SeHumTracker *
se_hum_tracker_new (SeArena *arena, int rate, int window_length, int interval)
{
  SeHumTracker *self = se_arena_alloc (arena, sizeof *self);
  self->rate = rate;
  self->window_length = window_length;
  self->interval_seconds = (double)interval / rate;
  self->floor_rise = (float)pow (10, FLOOR_RISE_DB_PER_SECOND * self->interval_seconds / 10);
  self->workspace = se_arena_get_shared (arena, allocate_workspace);
  if (!self->workspace->fft)
    init_workspace (self->workspace, arena, window_length);

  float **arrays[] = {&self->estimate.re,  &self->estimate.im, &self->amplitude_re,
                      &self->amplitude_im, &self->variance,    &self->noise_floor,
                      &self->measured_re,  &self->measured_im, &self->noise,
                      &self->scratch};
  for (int i = 0; i < SE_ARRAY_LENGTH (arrays); i++)
    *arrays[i] = se_arena_alloc_floats (arena, SE_HUM_MAX_HARMONIC_COUNT);
  return self;
}

const SeHumEstimate *
se_hum_tracker_get_estimate (const SeHumTracker *self)
{
  return &self->estimate;
}

void
se_hum_tracker_restart (SeHumTracker *self, double hz)
{
  SeHumEstimate *estimate = &self->estimate;
  const double max_hz = fmin (MAX_HARMONIC_HZ, self->rate / 2.0 - NYQUIST_MARGIN_HZ);
  estimate->harmonic_count = (int)fmin (max_hz / hz, SE_HUM_MAX_HARMONIC_COUNT);
  estimate->frequency = 2 * SE_PI * hz;
  estimate->drift = 0;
  estimate->has_hum = false;
  memset (self->covariance, 0, sizeof self->covariance);
  self->covariance[FREQUENCY][FREQUENCY] = pow (2 * SE_PI * INITIAL_FREQUENCY_HZ, 2);
  self->covariance[DRIFT][DRIFT] = pow (2 * SE_PI * INITIAL_DRIFT_HZ_PER_SECOND, 2);
  self->change_score = self->level_variance = 0;
  self->has_noise_floor = self->is_unconfirmed = false;

  float *const arrays[] = {estimate->re,       estimate->im,      self->amplitude_re,
                           self->amplitude_im, self->measured_re, self->measured_im};
  for (int i = 0; i < SE_ARRAY_LENGTH (arrays); i++)
    fill_bins (arrays[i], 0, SE_HUM_MAX_HARMONIC_COUNT);
  fill_bins (self->variance, UNKNOWN_VARIANCE, SE_HUM_MAX_HARMONIC_COUNT);
}

static inline Complex
load_complex (const float *re, const float *im, int index)
{
  return (Complex){load (re + index), load (im + index)};
}

static inline Complex
multiply_complex (Complex a, Complex b)
{
  return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline Complex
subtract_complex (Complex a, Complex b)
{
  return (Complex){a.re - b.re, a.im - b.im};
}

static inline Vec
compute_power (Complex value)
{
  return value.re * value.re + value.im * value.im;
}

static void
predict_phase (SeHumTracker *self)
{
  SeHumEstimate *estimate = &self->estimate;
  const double t = self->interval_seconds;
  estimate->phase =
      fmod (estimate->phase + (estimate->frequency + estimate->drift * t / 2) * t, 2 * SE_PI);
  estimate->frequency += estimate->drift * t;

  /* Each pass multiplies `covariance` by the transition matrix and transposes it. */
  for (int pass = 0; pass < 2; pass++) {
    double source[STATE_SIZE][STATE_SIZE];
    memcpy (source, self->covariance, sizeof source);
    for (int j = 0; j < STATE_SIZE; j++) {
      self->covariance[j][PHASE] =
          source[PHASE][j] + (source[FREQUENCY][j] + source[DRIFT][j] * t / 2) * t;
      self->covariance[j][FREQUENCY] = source[FREQUENCY][j] + source[DRIFT][j] * t;
      self->covariance[j][DRIFT] = source[DRIFT][j];
    }
  }
  self->covariance[DRIFT][DRIFT] += pow (2 * SE_PI * DRIFT_CHANGE_HZ_PER_SECOND, 2) * t;
}

/* Multiplies the measurement of each harmonic h by exp (-i h `angle`). */
static void
rotate_measurements (SeHumTracker *self, double angle)
{
  const float cosine = (float)cos (angle), sine = (float)-sin (angle);
  Complex rotation = {splat (cosine), splat (sine)};
  for (int lane = 1; lane < SE_LANES; lane++) {
    rotation.re[lane] = rotation.re[lane - 1] * cosine - rotation.im[lane - 1] * sine;
    rotation.im[lane] = rotation.re[lane - 1] * sine + rotation.im[lane - 1] * cosine;
  }
  const Complex step = {splat (rotation.re[SE_LANES - 1]), splat (rotation.im[SE_LANES - 1])};
  SE_FOR_VECTORS (i, self->estimate.harmonic_count) {
    const Complex rotated =
        multiply_complex (load_complex (self->measured_re, self->measured_im, i), rotation);
    store (self->measured_re + i, rotated.re);
    store (self->measured_im + i, rotated.im);
    rotation = multiply_complex (rotation, step);
  }
}

/* Interpolates linearly between the two bins around each harmonic. Their alternating signs move the
 * phase reference to the window's centre. */
static void
measure_harmonics (SeHumTracker *self, float *samples)
{
  /* Midway between two bins the Hann window's response is 8 / (3 pi). A parabola through that point
   * matches the response of the interpolation within 1%. */
  constexpr float SCALLOPING = (float)(4 * (1 - 8 / (3 * SE_PI)));
  SE_FOR_VECTORS (n, self->window_length)
    store (samples + n, load (samples + n) * load (self->workspace->window + n));
  float *re = self->workspace->re, *im = self->workspace->im;
  se_fft_forward (self->workspace->fft, samples, re, im);

  const float spacing =
      (float)(self->estimate.frequency / (2 * SE_PI) * self->window_length / self->rate);
  const int last_bin = self->window_length / 2 - 1;
  for (int i = 0; i < self->estimate.harmonic_count; i++) {
    const float position = spacing * (float)(i + 1);
    const int k = (int)position;
    if (k > last_bin)
      break;
    const float upper = position - (float)k, lower = 1 - upper;
    const float scale = (float)(1 - k % 2 * 2) / (1 - SCALLOPING * upper * lower);
    self->measured_re[i] = scale * (lower * re[k] - upper * re[k + 1]);
    self->measured_im[i] = scale * (lower * im[k] - upper * im[k + 1]);
  }
  rotate_measurements (self, self->estimate.phase);
}

/* Returns true once the estimate no longer matches the input, because the hum has stopped or an
 * edit has shifted its phase. The Kalman filters would treat either as speech. A harmonic counts
 * only if its own and its neighbours' magnitudes are near 0 or near their estimates, which they are
 * not under speech. */
static bool
has_changed (SeHumTracker *self)
{
  const SeHumEstimate *estimate = &self->estimate;
  SE_FOR_VECTORS (i, estimate->harmonic_count) {
    const Vec power = compute_power (load_complex (self->measured_re, self->measured_im, i));
    const Vec difference =
        vec_sqrt (power) - vec_sqrt (compute_power (load_complex (estimate->re, estimate->im, i)));
    store (self->scratch + i, vec_min (power, difference * difference));
  }
  mirror_bins (self->scratch, estimate->harmonic_count);

  Vec vote_sum = {}, unmasked_count = {};
  SE_FOR_VECTORS (i, estimate->harmonic_count) {
    const Complex expected = load_complex (estimate->re, estimate->im, i);
    const Vec power = compute_power (expected);
    const Vec error = compute_power (
        subtract_complex (load_complex (self->measured_re, self->measured_im, i), expected));
    const IntVec is_unmasked = 8 * smooth_across_bins (self->scratch + i, 1) < power;
    vote_sum += mask_to_float (is_unmasked) * (2 * mask_to_float (2 * error > power) - 1);
    unmasked_count += mask_to_float (is_unmasked);
  }
  const float vote = sum_lanes (vote_sum) / (sum_lanes (unmasked_count) + CHANGE_PRIOR_COUNT);
  self->change_score = fmaxf (self->change_score + vote - CHANGE_DRIFT, 0);
  self->is_unconfirmed &= self->change_score > 0;
  return self->change_score > CHANGE_THRESHOLD;
}

/* The noise is taken as the innovation or, if that is less, as the whole measurement. An amplitude
 * that is too large is then corrected quickly. */
static void
estimate_noise (SeHumTracker *self)
{
  const int count = self->estimate.harmonic_count;
  SE_FOR_VECTORS (i, count) {
    const Complex measured = load_complex (self->measured_re, self->measured_im, i);
    const Complex innovation =
        subtract_complex (measured, load_complex (self->amplitude_re, self->amplitude_im, i));
    store (self->scratch + i, vec_min (compute_power (innovation), compute_power (measured)));
  }
  mirror_bins (self->scratch, count);
  SE_FOR_VECTORS (i, count) {
    const Vec noise = smooth_across_bins (self->scratch + i, 1) + SE_POWER_FLOOR;
    const Vec previous = self->has_noise_floor ? load (self->noise_floor + i) : noise;
    const Vec noise_floor = vec_min (vec_sqrt (previous * noise), self->floor_rise * previous);
    store (self->noise_floor + i, noise_floor);
    store (self->noise + i, 2 * noise + noise_floor);
  }
  self->has_noise_floor = true;
}

/* A phase error of x at the fundamental rotates harmonic h by h x. The weighted least-squares
 * estimate of x is `gradient` / `information`. */
static void
correct_phase (SeHumTracker *self)
{
  SeHumEstimate *estimate = &self->estimate;
  const float phase_variance = (float)self->covariance[PHASE][PHASE];
  Vec gradient = {}, information = {};
  SE_FOR_VECTORS (i, estimate->harmonic_count) {
    const Vec h = __builtin_convertvector (get_lane_indices () + i + 1, Vec);
    const Complex expected = load_complex (estimate->re, estimate->im, i),
                  measured = load_complex (self->measured_re, self->measured_im, i);
    const Vec sensitivity = h * h * compute_power (expected);
    const Vec variance = load (self->variance + i);
    /* The last term discounts harmonics whose phase error may be too large to linearize. */
    const Vec weight = 2 * mask_to_float (compute_power (expected) > PHASE_THRESHOLD * variance) /
                       (load (self->noise + i) + variance + phase_variance * sensitivity);
    gradient += weight * h * (measured.im * expected.re - measured.re * expected.im);
    information += weight * sensitivity;
  }
  const double total_information = sum_lanes (information);
  const double scale = 1 / (1 + total_information * phase_variance);
  const double step = scale * sum_lanes (gradient);
  double column[STATE_SIZE];
  memcpy (column, self->covariance[PHASE], sizeof column);
  estimate->phase += column[PHASE] * step;
  estimate->frequency += column[FREQUENCY] * step;
  estimate->drift += column[DRIFT] * step;
  for (int i = 0; i < STATE_SIZE; i++)
    for (int j = 0; j < STATE_SIZE; j++)
      self->covariance[i][j] -= column[i] * column[j] * total_information * scale;
  rotate_measurements (self, column[PHASE] * step);
}

/* Scales all amplitudes by the weighted least-squares estimate of their common change. */
static void
correct_level (SeHumTracker *self)
{
  const SeHumEstimate *estimate = &self->estimate;
  Vec gradient = {}, information = {};
  SE_FOR_VECTORS (i, estimate->harmonic_count) {
    const Complex expected = load_complex (estimate->re, estimate->im, i);
    const Complex innovation =
        subtract_complex (load_complex (self->measured_re, self->measured_im, i),
                          load_complex (self->amplitude_re, self->amplitude_im, i));
    const Vec weight = 2 / (load (self->noise + i) + load (self->variance + i));
    gradient += weight * (innovation.re * expected.re + innovation.im * expected.im);
    information += weight * compute_power (expected);
  }
  const float prior_variance =
      self->level_variance + LEVEL_PROCESS_NOISE * (float)self->interval_seconds;
  self->level_variance = prior_variance / (1 + prior_variance * sum_lanes (information));
  const float step = self->level_variance * sum_lanes (gradient);
  add_scaled_bins (self->amplitude_re, estimate->re, step, estimate->harmonic_count);
  add_scaled_bins (self->amplitude_im, estimate->im, step, estimate->harmonic_count);
}

/* Updates the amplitudes, and writes them to `estimate`, shrunk towards 0 by their uncertainty. */
static void
correct_amplitudes (SeHumTracker *self)
{
  SeHumEstimate *estimate = &self->estimate;
  const float seconds = (float)self->interval_seconds;
  Vec significant_count = {};
  SE_FOR_VECTORS (i, estimate->harmonic_count) {
    Complex amplitude = load_complex (self->amplitude_re, self->amplitude_im, i);
    const Complex innovation =
        subtract_complex (load_complex (self->measured_re, self->measured_im, i), amplitude);
    const Vec prior_variance =
        load (self->variance + i) + seconds * (AMPLITUDE_PROCESS_NOISE * compute_power (amplitude) +
                                               FLOOR_PROCESS_NOISE * load (self->noise_floor + i));
    const Vec noise = load (self->noise + i), gain = prior_variance / (prior_variance + noise);
    amplitude = (Complex){amplitude.re + gain * innovation.re, amplitude.im + gain * innovation.im};
    const Vec variance = clamp_min (gain * noise, SE_POWER_FLOOR);
    store (self->amplitude_re + i, amplitude.re);
    store (self->amplitude_im + i, amplitude.im);
    store (self->variance + i, variance);

    const Vec ratio = compute_snr (compute_power (amplitude), variance);
    const Vec shrinkage =
        clamp_min (1 - SHRINKAGE_THRESHOLD * SHRINKAGE_THRESHOLD / (ratio * ratio), 0);
    store (estimate->re + i, shrinkage * amplitude.re);
    store (estimate->im + i, shrinkage * amplitude.im);
    significant_count += mask_to_float (ratio > SIGNIFICANCE_THRESHOLD);
  }
  estimate->has_hum = sum_lanes (significant_count) > 0 && !self->is_unconfirmed;
}

void
se_hum_tracker_update (SeHumTracker *self, float *samples)
{
  predict_phase (self);
  if (!samples) {
    /* The input that follows may have no hum, or hum with another phase. */
    self->is_unconfirmed |= self->estimate.has_hum;
    self->change_score = CHANGE_THRESHOLD / 3;
    self->estimate.has_hum = false;
    return;
  }
  measure_harmonics (self, samples);
  const double hz = self->estimate.frequency / (2 * SE_PI);
  if (has_changed (self)) {
    se_hum_tracker_restart (self, hz);
    return;
  }
  estimate_noise (self);
  correct_phase (self);
  correct_level (self);
  correct_amplitudes (self);
}
