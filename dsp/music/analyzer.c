/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "music/analyzer.h"

#include "simd/vmath.h"
#include "types.h"

enum { INPUT, ENHANCED, SIGNAL_COUNT };

/* The anti-aliasing filter is a fourth-order Butterworth low-pass, as two biquads. */
constexpr double CUTOFF_HZ = 3500;
constexpr int BIQUAD_COUNT = 2;
/* A constant that is added to the filter's input, so that its state never becomes subnormal. */
constexpr double DC_OFFSET = 1e-12;
/* This fraction of the input is mixed into the enhanced signal. It masks the residual noise, so
 * the features depend little on `reduction` and on the network's weights. */
constexpr float INPUT_LEAKAGE = 0.1f;

/* Both signals, so that one instruction filters them. */
typedef double SamplePair __attribute__ ((vector_size (SIGNAL_COUNT * sizeof (double))));

typedef struct {
  double b0, a1, a2; /* The numerator is b0 (1, 2, 1). */
  SamplePair state[2];
} Biquad;

struct SeMusicAnalyzer {
  int rate, channel_count;
  SeMusicFrameFunc *on_frame;
  void *user_data;
  SeMusicFeatures *features[SIGNAL_COUNT];

  Biquad biquads[BIQUAD_COUNT];
  SamplePair previous_sample;
  int phase; /* the time since the last decimated sample, in 1 / (rate * SE_MUSIC_RATE) s */
  float samples[SIGNAL_COUNT][SE_MUSIC_FFT_SIZE], probabilities[SE_MUSIC_FFT_SIZE];
  int sample_count;
};

SeMusicAnalyzer *
se_music_analyzer_new (SeArena *arena, int rate, int channel_count, SeMusicFrameFunc *on_frame,
                       void *user_data)
{
  SeMusicAnalyzer *self = se_arena_alloc (arena, sizeof *self);
  *self = (SeMusicAnalyzer){rate, channel_count, on_frame, user_data,
                            .sample_count = SE_MUSIC_HOP_SIZE / 2};
  for (int signal = 0; signal < SIGNAL_COUNT; signal++)
    self->features[signal] = se_music_features_new (arena);
  const double warped = tan (SE_PI * CUTOFF_HZ / rate), square = warped * warped;
  for (int i = 0; i < BIQUAD_COUNT; i++) {
    const double damping = 2 * warped * cos (SE_PI * (2 * i + 1) / (4 * BIQUAD_COUNT));
    const double a0 = 1 + damping + square;
    self->biquads[i] = (Biquad){square / a0, 2 * (square - 1) / a0, (1 - damping + square) / a0};
  }
  return self;
}

/* Returns the variance of `a` - `b_gain` * `b` over the frame's central hop. */
static float
measure_hop_power (const float *a, const float *b, float b_gain)
{
  double sum = 0, square_sum = 0;
  for (int i = SE_MUSIC_HOP_SIZE / 2; i < 3 * SE_MUSIC_HOP_SIZE / 2; i++) {
    const double sample = a[i] - b_gain * b[i];
    sum += sample;
    square_sum += sample * sample;
  }
  return (float)(fmax (square_sum - sum * sum / SE_MUSIC_HOP_SIZE, 0) / SE_MUSIC_HOP_SIZE);
}

static void
analyze_frame (SeMusicAnalyzer *self)
{
  const float *input = self->samples[INPUT], *enhanced = self->samples[ENHANCED];
  SeMusicFrame frame = {{measure_hop_power (input, input, 0),
                         measure_hop_power (enhanced, enhanced, 0),
                         measure_hop_power (input, enhanced, 1)}};
  float masked[SE_MUSIC_FFT_SIZE], band_powers[SIGNAL_COUNT][SE_MUSIC_BAND_COUNT];
  for (int i = 0; i < SE_MUSIC_FFT_SIZE; i++)
    masked[i] = enhanced[i] + INPUT_LEAKAGE * (input[i] - enhanced[i]);
  float *features = frame.features;
  for (int signal = 0; signal < SIGNAL_COUNT; signal++, features += SE_MUSIC_SIGNAL_FEATURE_COUNT)
    se_music_features_extract (self->features[signal], signal == INPUT ? input : masked, features,
                               band_powers[signal]);
  for (int band = 0; band < SE_MUSIC_BAND_COUNT; band++)
    *features++ = sqrtf (fminf (band_powers[ENHANCED][band] / band_powers[INPUT][band], 1));
  for (int i = SE_MUSIC_HOP_SIZE / 2; i < 3 * SE_MUSIC_HOP_SIZE / 2; i++)
    *features += self->probabilities[i] / SE_MUSIC_HOP_SIZE;
  self->on_frame (&frame, self->user_data);
}

static void
append_decimated_sample (SeMusicAnalyzer *self, SamplePair sample, float speech_probability)
{
  for (int signal = 0; signal < SIGNAL_COUNT; signal++)
    self->samples[signal][self->sample_count] = (float)sample[signal];
  self->probabilities[self->sample_count++] = speech_probability;
  if (self->sample_count < SE_MUSIC_FFT_SIZE)
    return;
  analyze_frame (self);
  float *arrays[] = {self->samples[INPUT], self->samples[ENHANCED], self->probabilities};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    memcpy (arrays[i], arrays[i] + SE_MUSIC_HOP_SIZE, SE_MUSIC_HOP_SIZE * sizeof (float));
  self->sample_count = SE_MUSIC_HOP_SIZE;
}

static SamplePair
apply_biquad (Biquad *self, SamplePair input)
{
  const SamplePair scaled = self->b0 * input, output = scaled + self->state[0];
  self->state[0] = 2 * scaled + self->state[1] - self->a1 * output;
  self->state[1] = scaled - self->a2 * output;
  return output;
}

void
se_music_analyzer_add_samples (SeMusicAnalyzer *self, const float *input, const float *enhanced,
                               int sample_count, float speech_probability)
{
  const double channel_weight = 1.0 / self->channel_count;
  for (int i = 0; i < sample_count; i++) {
    SamplePair sample = {};
    for (int c = 0; c < self->channel_count; c++, input++, enhanced++)
      sample += (SamplePair){fabsf (*input) <= SE_MAX_SAMPLE_VALUE ? *input : 0, *enhanced};
    sample = channel_weight * sample + DC_OFFSET;
    for (int stage = 0; stage < BIQUAD_COUNT; stage++)
      sample = apply_biquad (&self->biquads[stage], sample);
    self->phase += SE_MUSIC_RATE;
    if (self->phase >= self->rate) {
      self->phase -= self->rate;
      const double fraction = (double)self->phase / SE_MUSIC_RATE;
      append_decimated_sample (self, sample + fraction * (self->previous_sample - sample),
                               speech_probability);
    }
    self->previous_sample = sample;
  }
}
