/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detector starts the tracker, and the tracker's estimate is synthesised as one period in a
 * wavetable. The tracker analyses the unmodified input, so there is no feedback loop. */
#include "tones/hum_canceller.h"

#include "base/bins.h"
#include "base/fft.h"
#include "tones/hum_detector.h"
#include "tones/hum_tracker.h"

constexpr double UPDATE_INTERVAL_SECONDS = 0.032;
constexpr double CROSS_FADE_SECONDS = 0.003; /* between wavetables; shorter than any hop */
constexpr double TIMEOUT_SECONDS = 3;        /* without a measurement of significant hum */
constexpr double MIN_FUNDAMENTAL_HZ = 48;    /* Tracking stops outside these limits. */
constexpr double MAX_FUNDAMENTAL_HZ = 62;
constexpr double CONVERGENCE_SECONDS = 0.5; /* The detector cannot restart the tracker sooner. */

/* Linear interpolation in a wavetable of this size has an error under -20 dB at the last harmonic,
 * and under -36 dB at the 66th. */
constexpr int TABLE_ORDER = 10;
constexpr int TABLE_SIZE = 1 << TABLE_ORDER;

/* Subtraction stops once the input's power has been under MIN_INPUT_FRACTION of the
 * estimate's for ABSENCE_SECONDS. The tracker then extrapolates, in case that is a mute. */
constexpr float MIN_INPUT_FRACTION = 0.1f;
constexpr double ABSENCE_SECONDS = 0.012;

struct SeHumCanceller {
  SeHumDetector *detector;
  SeHumTracker *tracker;
  const SeHumEstimate *estimate;
  int rate, hop_size, window_length, fade_length;
  int update_interval, absence_hop_limit, delay_hop_count; /* in hops */

  /* Rings of `ring_length` samples: the unmodified input, and what was subtracted from it. */
  float *input, *subtracted;
  int ring_length, ring_offset; /* `ring_offset` is that of the newest hop. */
  int unrestored_hop_count;     /* until the last hop with hum has been output */

  bool is_tracking, has_table;
  int hops_until_update, absent_hop_count;
  int valid_length;  /* samples since the last silence or gap, counted up to `window_length` */
  float mute_energy; /* While it is positive, a hop with less energy counts as silence. */
  double idle_seconds;
  double reduction;
  float min_gain, output_gain; /* `output_gain` is negative if the previous hop had no hum. */

  SeFft *table_fft;
  float *table, *table_re, *table_im;
  uint32_t phase, phase_step; /* 2^32 is one period. */
  float *window_samples, *fade_samples;
};

SeHumCanceller *
se_hum_canceller_new (SeArena *arena, const SeParams *params)
{
  SeHumCanceller *self = se_arena_alloc (arena, sizeof *self);
  const int hop_size = self->hop_size = params->hop_size;
  self->rate = params->rate;
  self->window_length = 2 * params->fft_size; /* separates harmonics by over 3 bins */
  self->fade_length = (int)(CROSS_FADE_SECONDS * params->rate);
  self->update_interval = se_seconds_to_frames (params, UPDATE_INTERVAL_SECONDS);
  self->absence_hop_limit = se_seconds_to_frames (params, ABSENCE_SECONDS);
  self->delay_hop_count = params->synthesis_length / hop_size + params->config.lookahead;
  self->ring_length =
      hop_size * (int)fmax (ceil ((double)self->window_length / hop_size), self->delay_hop_count);
  self->input = se_arena_alloc_floats (arena, self->ring_length);
  self->subtracted = se_arena_alloc_floats (arena, self->ring_length);
  self->window_samples = se_arena_alloc_floats (arena, self->window_length);
  self->fade_samples = se_arena_alloc_floats (arena, self->fade_length);
  self->table_fft = se_fft_new (arena, TABLE_SIZE);
  self->table = se_arena_alloc_floats (arena, TABLE_SIZE + 1);
  self->table_re = se_arena_alloc_floats (arena, TABLE_SIZE / 2 + 1);
  self->table_im = se_arena_alloc_floats (arena, TABLE_SIZE / 2 + 1);
  self->reduction = self->output_gain = -1;

  self->detector = se_hum_detector_new (arena, params);
  self->tracker = se_hum_tracker_new (arena, params->rate, self->window_length,
                                      self->update_interval * hop_size);
  self->estimate = se_hum_tracker_get_estimate (self->tracker);
  return self;
}

void
se_hum_canceller_clear (SeHumCanceller *self)
{
  se_hum_detector_clear (self->detector);
  if (self->is_tracking)
    se_hum_tracker_restart (self->tracker, self->estimate->frequency / (2 * SE_PI));
  fill_bins (self->subtracted, 0, self->ring_length);
  self->unrestored_hop_count = self->valid_length = 0;
  self->has_table = false;
}

void
se_hum_canceller_push_spectrum (SeHumCanceller *self, const SeSpectrum *spectrum)
{
  if (!spectrum->window_is_full)
    self->valid_length = self->window_length / 2 - self->hop_size;
  if (!se_hum_detector_push_spectrum (self->detector, spectrum) ||
      (self->is_tracking && self->idle_seconds < CONVERGENCE_SECONDS))
    return;
  const double hz = se_hum_detector_search (self->detector);
  if (hz == 0)
    return;
  se_hum_tracker_restart (self->tracker, hz);
  self->is_tracking = true;
  self->mute_energy = 0;
  self->idle_seconds = self->hops_until_update = 0;
}

/* Writes the next `count` samples of the wavetable, without advancing `phase`. */
static void
read_table (const SeHumCanceller *self, float *restrict samples, int count)
{
  if (!self->has_table) {
    memset (samples, 0, count * sizeof (float));
    return;
  }
  constexpr int FRACTION_BITS = 32 - TABLE_ORDER;
  const float *restrict table = self->table;
  uint32_t phase = self->phase;
  const uint32_t phase_step = self->phase_step;
  for (int n = 0; n < count; n++, phase += phase_step) {
    const int index = (int)(phase >> FRACTION_BITS);
    const float fraction = (float)(int)(phase % (1u << FRACTION_BITS)) / (1 << FRACTION_BITS);
    samples[n] = table[index] + fraction * (table[index + 1] - table[index]);
  }
}

static uint32_t
radians_to_phase (double radians)
{
  return (uint32_t)llround (radians * (0x1p32 / (2 * SE_PI)));
}

/* Synthesises `estimate`, for the `update_interval` hops that start with the newest. */
static void
write_table (SeHumCanceller *self)
{
  const SeHumEstimate *estimate = self->estimate;
  SE_FOR_VECTORS (i, SE_HUM_MAX_HARMONIC_COUNT) {
    store (self->table_re + 1 + i, 0.5f * load (estimate->re + i));
    store (self->table_im + 1 + i, 0.5f * load (estimate->im + i));
  }
  se_fft_inverse (self->table_fft, self->table_re, self->table_im, self->table);
  self->table[TABLE_SIZE] = self->table[0];

  const double start = (self->window_length / 2.0 - self->hop_size) / self->rate;
  const double middle = start + self->update_interval * self->hop_size / 2.0 / self->rate;
  self->phase = radians_to_phase (estimate->phase +
                                  (estimate->frequency + estimate->drift * start / 2) * start);
  self->phase_step =
      radians_to_phase ((estimate->frequency + estimate->drift * middle) / self->rate);
}

/* Copies the last `window_length` input samples to `window_samples`, and returns that array. */
static float *
copy_window (SeHumCanceller *self)
{
  const int end = self->ring_offset + self->hop_size;
  const int new_count = end < self->window_length ? end : self->window_length,
            old_count = self->window_length - new_count;
  memcpy (self->window_samples, self->input + self->ring_length - old_count,
          old_count * sizeof (float));
  memcpy (self->window_samples + old_count, self->input + end - new_count,
          new_count * sizeof (float));
  return self->window_samples;
}

static void
update_estimate (SeHumCanceller *self)
{
  const bool is_window_valid = self->valid_length >= self->window_length;
  se_hum_tracker_update (self->tracker, is_window_valid ? copy_window (self) : nullptr);
  const double interval_seconds = (double)self->update_interval * self->hop_size / self->rate;
  self->idle_seconds = self->estimate->has_hum ? 0 : self->idle_seconds + interval_seconds;
  const double hz = self->estimate->frequency / (2 * SE_PI);
  self->is_tracking =
      self->idle_seconds < TIMEOUT_SECONDS && hz > MIN_FUNDAMENTAL_HZ && hz < MAX_FUNDAMENTAL_HZ;
  self->has_table = self->is_tracking && self->estimate->has_hum;
  if (self->has_table)
    write_table (self);
}

/* Writes the estimated hum of the newest hop to `hum`. Returns false if it is all zeros. */
static bool
synthesise_hop (SeHumCanceller *self, float *hum)
{
  const bool had_table = self->has_table, needs_update = --self->hops_until_update <= 0;
  if (needs_update) {
    self->hops_until_update = self->update_interval;
    read_table (self, self->fade_samples, self->fade_length);
    update_estimate (self);
  }
  read_table (self, hum, self->hop_size);
  self->phase += (uint32_t)self->hop_size * self->phase_step;
  const float fade_step = 1 / (float)self->fade_length;
  for (int n = 0; needs_update && n < self->fade_length; n++)
    hum[n] = self->fade_samples[n] + (float)n * fade_step * (hum[n] - self->fade_samples[n]);
  return had_table || self->has_table;
}

/* Returns the energy of `samples` about the first of them, which excludes any DC offset. */
static float
compute_ac_energy (const float *samples, int count)
{
  Vec sum = {};
  SE_FOR_VECTORS (n, count) {
    const Vec deviation = mask_bin_range (load (samples + n) - samples[0], n, 0, count);
    sum += deviation * deviation;
  }
  return sum_lanes (sum);
}

/* Zeroes `hum` where the newest `input` hop cannot contain it: in the whole hop if that is too
 * weak, and in every run of zeros, so that a mute is exact from its first sample. */
static void
gate_hum (SeHumCanceller *self, const float *restrict input, float *restrict hum)
{
  const int count = self->hop_size;
  const float threshold = MIN_INPUT_FRACTION * compute_ac_energy (hum, count);
  const bool is_absent = compute_ac_energy (input, count) < threshold;
  self->absent_hop_count =
      is_absent ? self->absent_hop_count + (self->absent_hop_count < self->absence_hop_limit) : 0;
  if (self->absent_hop_count == self->absence_hop_limit) {
    memset (hum, 0, count * sizeof (float));
    self->valid_length = 0;
    self->mute_energy = threshold;
  }

  hum[0] = input[0] == 0 && input[1] == 0 ? 0 : hum[0];
  for (int n = 1; n < count - 1; n++)
    hum[n] = ((input[n] == 0) & ((input[n - 1] == 0) | (input[n + 1] == 0))) ? 0 : hum[n];
  hum[count - 1] = input[count - 1] == 0 && input[count - 2] == 0 ? 0 : hum[count - 1];
}

static void
update_valid_length (SeHumCanceller *self, const float *hop)
{
  if (self->is_tracking && self->mute_energy > 0 &&
      compute_ac_energy (hop, self->hop_size) < self->mute_energy)
    self->valid_length = 0;
  else if (self->valid_length < self->window_length)
    self->valid_length += self->hop_size;
  else
    self->mute_energy = 0;
}

void
se_hum_canceller_subtract_hum (SeHumCanceller *self, float *hop)
{
  const int count = self->hop_size;
  self->ring_offset = (self->ring_offset + count) % self->ring_length;
  memcpy (self->input + self->ring_offset, hop, count * sizeof (float));
  update_valid_length (self, hop);

  float *hum = self->subtracted + self->ring_offset;
  if (self->is_tracking && synthesise_hop (self, hum)) {
    gate_hum (self, hop, hum);
    for (int n = 0; n < count; n++)
      hop[n] -= hum[n];
    /* A whole ring, so that `subtracted` is all zeros when the count expires. */
    self->unrestored_hop_count = self->ring_length / count + 1;
  } else if (self->unrestored_hop_count > 0) {
    self->unrestored_hop_count--;
    memset (hum, 0, count * sizeof (float));
  }
}

/* The hum has the gain floor in speech and in pauses alike, so its level does not follow the voice.
 */
static float
get_hum_gain (SeHumCanceller *self, const SeControls *controls)
{
  if (controls->reduction != self->reduction) {
    self->reduction = controls->reduction;
    self->min_gain = (float)pow (10, -controls->reduction / 20);
  }
  if (controls->bypass)
    return 1;
  return controls->residual ? 1 - self->min_gain : self->min_gain;
}

/* The result is `hop` + gain * `hum`. It is computed as a difference from `input`, so that it
 * equals `input` exactly if all gains are 1. */
void
se_hum_canceller_restore_hum (SeHumCanceller *self, const SeControls *controls, float *restrict hop)
{
  if (self->unrestored_hop_count == 0) {
    self->output_gain = -1;
    return;
  }
  const int count = self->hop_size;
  const int offset = (self->ring_offset + self->ring_length - (self->delay_hop_count - 1) * count) %
                     self->ring_length;
  const float *restrict input = self->input + offset, *restrict hum = self->subtracted + offset;
  const float gain = get_hum_gain (self, controls);
  const float start_gain = self->output_gain < 0 ? gain : self->output_gain;
  const float gain_step = (gain - start_gain) / (float)count;
  for (int n = 0; n < count; n++) {
    const float removed_hum = (1 - start_gain - gain_step * (float)n) * hum[n];
    hop[n] = hum[n] == 0 ? hop[n] : input[n] - (input[n] - hum[n] - hop[n] + removed_hum);
  }
  self->output_gain = gain;
}
