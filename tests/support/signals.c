/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "signals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

constexpr int SPEECH_RATE = 16000;
constexpr int WAV_HEADER_BYTES = 44;

static SeArena arena;

void *
allocate_temporary (int count, int size)
{
  return se_arena_alloc (&arena, (size_t)count * size + 1);
}

void
free_temporaries ()
{
  se_arena_clear (&arena);
}

double
sample_uniform (uint64_t *state)
{
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return ((double)(*state >> 11) + 0.5) * 0x1p-53;
}

static int
seconds_to_samples (int rate, double seconds)
{
  return (int)lround (seconds * rate);
}

static Audio
allocate_audio (int rate, int length)
{
  return (Audio){allocate_temporary (length, sizeof (float)), length, rate};
}

Audio
make_silence (int rate, double seconds)
{
  return allocate_audio (rate, seconds_to_samples (rate, seconds));
}

Audio
make_white_noise (int rate, double seconds, double level_db, uint64_t seed)
{
  const Audio output = make_silence (rate, seconds);
  const double deviation = pow (10, level_db / 20);
  for (int n = 0; n < output.length; n++) {
    const double radius = sqrt (-2 * log (sample_uniform (&seed)));
    output.samples[n] = (float)(deviation * radius * cos (2 * PI * sample_uniform (&seed)));
  }
  return output;
}

/* Sums one-pole low-pass filters that are two octaves and 6 dB apart, which gives a slope of
 * -3 dB per octave. */
Audio
make_pink_noise (int rate, double seconds, double level_db, uint64_t seed)
{
  const Audio source = make_white_noise (rate, seconds, 0, seed);
  Audio sum = make_silence (rate, seconds);
  for (int hz = 40; hz < 2 * rate; hz *= 4) {
    const double pole = exp (-2 * PI * hz / rate);
    sum = mix_audio (
        sum, apply_gain_db (filter_one_pole (source, pole), 10 * log10 (pow (1 - pole, 2) / hz)),
        0);
  }
  return normalize_level (sum, level_db);
}

Audio
make_tone (int rate, double seconds, double level_db, double hz)
{
  const Audio output = make_silence (rate, seconds);
  for (int n = 0; n < output.length; n++)
    output.samples[n] = (float)sin (2 * PI * hz * n / rate);
  return normalize_level (output, level_db);
}

Audio
make_vowel (int rate, double seconds, double level_db)
{
  const Audio output = make_silence (rate, seconds);
  for (int n = 0; n < output.length; n++) {
    const double t = (double)n / rate, cycles = 140 * t + 0.2 * sin (2 * PI * 4 * t);
    for (int harmonic = 1; harmonic <= 24; harmonic++)
      output.samples[n] += (float)(sin (2 * PI * harmonic * cycles + harmonic * harmonic) /
                                   (1 + pow ((harmonic - 4) / 3.0, 2)));
  }
  return normalize_level (output, level_db);
}

Audio
load_speech (int rate)
{
  Audio output = make_silence (SPEECH_RATE, 10);
  int16_t *samples = allocate_temporary (output.length, sizeof *samples);
  FILE *file = fopen (DATA_DIR "/speech.wav", "rb");
  if (!file || fseek (file, WAV_HEADER_BYTES, SEEK_SET) != 0 ||
      fread (samples, sizeof *samples, output.length, file) != (size_t)output.length ||
      fclose (file) != 0)
    abort ();
  for (int n = 0; n < output.length; n++)
    output.samples[n] = samples[n];
  output = normalize_level (output, -25);
  return rate == SPEECH_RATE ? output : resample_audio (output, rate);
}

Audio
slice_audio (Audio audio, double start, double end)
{
  const int start_index = seconds_to_samples (audio.rate, start);
  const int end_index = seconds_to_samples (audio.rate, end);
  if (start_index < 0 || end_index > audio.length)
    abort ();
  return (Audio){audio.samples + start_index, end_index - start_index, audio.rate};
}

Audio
copy_audio (Audio audio)
{
  const Audio output = allocate_audio (audio.rate, audio.length);
  memcpy (output.samples, audio.samples, audio.length * sizeof (float));
  return output;
}

void
fill_audio (Audio audio, float value)
{
  for (int n = 0; n < audio.length; n++)
    audio.samples[n] = value;
}

Audio
apply_gain_db (Audio audio, double gain_db)
{
  const Audio output = allocate_audio (audio.rate, audio.length);
  const double factor = pow (10, gain_db / 20);
  for (int n = 0; n < output.length; n++)
    output.samples[n] = (float)(factor * audio.samples[n]);
  return output;
}

Audio
normalize_level (Audio audio, double level_db)
{
  return apply_gain_db (audio, level_db - measure_level_db (audio));
}

Audio
concatenate_audio (Audio first, Audio second)
{
  const Audio output = allocate_audio (first.rate, first.length + second.length);
  memcpy (output.samples, first.samples, first.length * sizeof (float));
  memcpy (output.samples + first.length, second.samples, second.length * sizeof (float));
  return output;
}

Audio
mix_audio (Audio audio, Audio added, double start)
{
  const Audio output = copy_audio (audio);
  const int first = seconds_to_samples (audio.rate, start);
  for (int n = 0; n < added.length && first + n < output.length; n++)
    output.samples[first + n] += added.samples[n];
  return output;
}

Audio
subtract_audio (Audio audio, Audio subtracted)
{
  const Audio output = allocate_audio (audio.rate, audio.length);
  for (int n = 0; n < output.length; n++)
    output.samples[n] = audio.samples[n] - subtracted.samples[n];
  return output;
}

Audio
filter_one_pole (Audio audio, double pole)
{
  const Audio output = copy_audio (audio);
  for (int n = 1; n < output.length; n++)
    output.samples[n] += (float)(pole * output.samples[n - 1]);
  return output;
}

Audio
apply_gain_ramp_db (Audio audio, double start, double end, double start_db, double end_db)
{
  const Audio output = copy_audio (audio), interval = slice_audio (output, start, end);
  for (int n = 0; n < interval.length; n++)
    interval.samples[n] *=
        (float)pow (10, (start_db + (end_db - start_db) * n / interval.length) / 20);
  return output;
}

Audio
apply_linear_fade (Audio audio, double start, double end, double start_gain, double end_gain)
{
  const Audio output = copy_audio (audio), interval = slice_audio (output, start, end);
  for (int n = 0; n < interval.length; n++)
    interval.samples[n] *= (float)(start_gain + (end_gain - start_gain) * n / interval.length);
  return output;
}

Audio
quantize_to_16_bits (Audio audio)
{
  const Audio output = copy_audio (audio);
  uint64_t seed = 16;
  for (int n = 0; n < output.length; n++) {
    const double dither = sample_uniform (&seed);
    output.samples[n] =
        (float)(round (output.samples[n] * 0x1p15 + dither - sample_uniform (&seed)) * 0x1p-15);
  }
  return output;
}

/* A zero-phase windowed-sinc filter with a cutoff of `hz`. The output has the sample rate `rate`.
 */
static Audio
filter_low_pass (Audio audio, double hz, int rate)
{
  enum { ZERO_CROSSING_COUNT = 16, OVERSAMPLING = 1024 };
  float *kernel = allocate_temporary (ZERO_CROSSING_COUNT * OVERSAMPLING + 1, sizeof (float));
  for (int i = 0; i < ZERO_CROSSING_COUNT * OVERSAMPLING; i++) {
    const double x = PI * (i + 0.5) / OVERSAMPLING;
    kernel[i] = (float)(sin (x) / x * pow (cos (x / (2 * ZERO_CROSSING_COUNT)), 2));
  }
  const Audio output = allocate_audio (rate, (int)((int64_t)audio.length * rate / audio.rate));
  const double bandwidth = 2 * hz / audio.rate, half_length = ZERO_CROSSING_COUNT / bandwidth;
  for (int n = 0; n < output.length; n++) {
    const double centre = (double)n * audio.rate / rate;
    const int last = (int)fmin (centre + half_length, audio.length - 1);
    double sum = 0;
    for (int i = (int)fmax (ceil (centre - half_length), 0); i <= last; i++)
      sum += audio.samples[i] * kernel[(int)(fabs (i - centre) * bandwidth * OVERSAMPLING)];
    output.samples[n] = (float)(sum * bandwidth);
  }
  return output;
}

Audio
resample_audio (Audio audio, int rate)
{
  return filter_low_pass (audio, fmin (rate, audio.rate) / 2, rate);
}

Audio
filter_band_pass (Audio audio, double low_hz, double high_hz)
{
  return subtract_audio (filter_low_pass (audio, high_hz, audio.rate),
                         filter_low_pass (audio, low_hz, audio.rate));
}

Audio
add_white_noise (Audio clean, double snr_db)
{
  return mix_audio (clean,
                    make_white_noise (clean.rate, (double)clean.length / clean.rate,
                                      measure_level_db (clean) - snr_db, 1),
                    0);
}

static double
compute_dot_product (const float *a, const float *b, int count)
{
  double sum = 0;
  for (int n = 0; n < count; n++)
    sum += (double)a[n] * b[n];
  return sum;
}

double
measure_level_db (Audio audio)
{
  return 10 *
         log10 (compute_dot_product (audio.samples, audio.samples, audio.length) / audio.length);
}

double
measure_peak (Audio audio)
{
  float peak = 0;
  for (int n = 0; n < audio.length && !isnan (peak); n++)
    if (!(fabsf (audio.samples[n]) <= peak))
      peak = fabsf (audio.samples[n]);
  return peak;
}

double
measure_attenuation_db (Audio input, Audio output, double start, double end)
{
  return measure_level_db (slice_audio (input, start, end)) -
         measure_level_db (slice_audio (output, start, end));
}

double
measure_snr_db (Audio clean, Audio processed)
{
  return measure_level_db (clean) - measure_level_db (subtract_audio (clean, processed));
}

double
measure_segmental_snr_db (Audio clean, Audio processed)
{
  const Audio error = subtract_audio (clean, processed);
  const int size = seconds_to_samples (clean.rate, 0.032);
  double sum = 0;
  int frame_count = 0;
  for (int n = 0; n + size <= clean.length; n += size / 4, frame_count++) {
    const double ratio =
        (compute_dot_product (clean.samples + n, clean.samples + n, size) + 1e-20) /
        (compute_dot_product (error.samples + n, error.samples + n, size) + 1e-20);
    sum += fmin (fmax (10 * log10 (ratio), -10), 35);
  }
  return sum / frame_count;
}

double
measure_component_loss_db (Audio component, Audio output)
{
  return -20 * log10 (compute_dot_product (component.samples, output.samples, component.length) /
                      compute_dot_product (component.samples, component.samples, component.length));
}

double
measure_spectral_kurtosis (Audio audio)
{
  const int size = seconds_to_samples (audio.rate, 0.032);
  float *cosine = allocate_temporary (size, sizeof (float)),
        *sine = allocate_temporary (size, sizeof (float));
  double sum = 0;
  int frequency_count = 0;
  for (int hz = 200; hz < 3600; hz += 100, frequency_count++) {
    for (int n = 0; n < size; n++) {
      const double window = pow (sin (PI * n / size), 2), phase = 2 * PI * hz * n / audio.rate;
      cosine[n] = (float)(window * cos (phase));
      sine[n] = (float)(window * sin (phase));
    }
    double power_sum = 0, square_sum = 0;
    int frame_count = 0;
    for (int n = 0; n + size <= audio.length; n += size / 2, frame_count++) {
      const double power = pow (compute_dot_product (audio.samples + n, cosine, size), 2) +
                           pow (compute_dot_product (audio.samples + n, sine, size), 2);
      power_sum += power;
      square_sum += power * power;
    }
    sum += frame_count * square_sum / (2 * power_sum * power_sum);
  }
  return sum / frequency_count;
}
