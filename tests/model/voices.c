/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random speech and other vocal sounds, which the network must preserve. */
#include <math.h>

#include "sounds.h"

static Audio
generate_excerpt (double seconds, double speed)
{
  const Audio speech = load_speech (RATE);
  const double source_seconds = seconds * speed + 0.01, min_level = measure_level_db (speech) - 4;
  Audio source;
  do {
    const double start = sample_uniform_range (0.2, get_duration (speech) - source_seconds);
    source = slice_audio (speech, start, start + source_seconds);
  } while (measure_level_db (slice_audio (source, 0, 0.032)) < min_level);

  Audio excerpt = resample_audio (source, (int)(RATE / speed));
  excerpt.rate = RATE;
  excerpt = filter_one_pole (slice_audio (excerpt, 0, seconds), sample_uniform_range (-0.5, 0.3));
  return normalize_level (apply_linear_fade (excerpt, seconds - 0.03, seconds, 1, 0),
                          SOUND_LEVEL_DB);
}

Audio
generate_speech (double seconds)
{
  return generate_excerpt (seconds, sample_log_uniform_range (0.85, 1.3));
}

Audio
generate_high_pitched_speech (double seconds)
{
  return generate_excerpt (seconds, sample_log_uniform_range (1.4, 1.8));
}

/* The impulse response has 60 reflections within 0.4 s. */
Audio
generate_reverberant_speech (double seconds)
{
  const Audio dry = generate_speech (seconds);
  const double decay_db_per_second = sample_uniform_range (70, 150);
  Audio wet = dry;
  for (int i = 0; i < 60; i++) {
    const double delay = sample_uniform_range (0.005, 0.4);
    wet = mix_audio (wet, apply_gain_db (dry, -8 - decay_db_per_second * delay), delay);
  }
  return normalize_level (wet, SOUND_LEVEL_DB);
}

static Audio
filter_vocoder_band (Audio audio, double hz)
{
  return filter_resonator (filter_resonator (filter_resonator (audio, hz, 400), hz, 400), hz, 400);
}

/* A channel vocoder with a noise carrier, which removes the pitch and the frequencies under 450 Hz.
 */
Audio
generate_whisper (double seconds)
{
  const Audio speech = filter_band_pass (generate_speech (seconds), 450, 7000);
  Audio whisper = make_silence (RATE, seconds);
  for (int hz = 575; hz < 7000; hz += 250) {
    const Audio envelope = filter_vocoder_band (speech, hz);
    const Audio carrier = filter_vocoder_band (generate_white_noise (seconds), hz);
    /* `gain` cancels the filter's gain in `envelope` and `carrier`, and adds 3 dB per octave. */
    const double gain = sqrt (hz) * pow (10, -measure_level_db (carrier) / 10);
    double smoothed[2] = {};
    for (int n = 0; n < whisper.length; n++) {
      smoothed[0] += 0.01 * (fabsf (envelope.samples[n]) - smoothed[0]);
      smoothed[1] += 0.01 * (smoothed[0] - smoothed[1]);
      whisper.samples[n] += (float)(gain * smoothed[1] * carrier.samples[n]);
    }
  }
  return normalize_level (filter_band_pass (whisper, 450, 7000), SOUND_LEVEL_DB);
}

/* The pitch at time t is hz * (1 + slope * t + depth * sin (2 pi modulation_hz t)). */
typedef struct {
  double hz, slope, depth, modulation_hz;
} PitchContour;

/* A source-filter model of one vowel, with pitch jitter and aspiration noise. */
static Audio
synthesize_vowel (double seconds, PitchContour pitch)
{
  static const double formant_sets[][4] = {{750, 1200, 2700, 3500},
                                           {570, 900, 2500, 3400},
                                           {550, 1800, 2550, 3500},
                                           {680, 1650, 2450, 3400}};
  static const double bandwidths[] = {130, 130, 180, 250};
  Audio vowel = make_white_noise (RATE, seconds, -32, generate_seed ());
  double cycles = 0, jitter = 0;
  for (int n = 0; n < vowel.length; n++) {
    const double t = (double)n / RATE;
    jitter += 0.002 * (sample_uniform_range (-0.5, 0.5) - jitter);
    const double hz = pitch.hz * (1 + jitter) *
                      (1 + pitch.slope * t + pitch.depth * sin (2 * PI * pitch.modulation_hz * t));
    cycles += hz / RATE;
    for (int harmonic = 1; harmonic * hz < 7000; harmonic++)
      vowel.samples[n] += (float)(sin (2 * PI * harmonic * cycles) / harmonic);
  }
  const double *formants = formant_sets[generate_seed () % ARRAY_LENGTH (formant_sets)];
  const double formant_scale = sample_uniform_range (0.92, 1.15);
  for (int i = 0; i < ARRAY_LENGTH (bandwidths); i++)
    vowel = filter_resonator (vowel, formants[i] * formant_scale, bandwidths[i]);
  return normalize_level (vowel, SOUND_LEVEL_DB);
}

Audio
generate_vowel (double seconds)
{
  PitchContour pitch = {
      .hz = sample_log_uniform_range (100, 240), .depth = 0.03, .modulation_hz = 4};
  pitch.slope = sample_uniform_range (-0.3, 0.2);
  return synthesize_vowel (seconds, pitch);
}

Audio
generate_sung_note (double seconds)
{
  PitchContour pitch = {.hz = sample_log_uniform_range (170, 440)};
  pitch.depth = sample_uniform_range (0.015, 0.04);
  pitch.modulation_hz = sample_uniform_range (4.5, 6.5);
  return synthesize_vowel (seconds, pitch);
}

/* A vowel at 450 to 800 Hz, whose pitch rises and falls once within `seconds`. */
Audio
generate_scream (double seconds)
{
  PitchContour pitch = {.hz = sample_log_uniform_range (450, 800), .modulation_hz = 0.5 / seconds};
  pitch.depth = sample_uniform_range (0.25, 0.55);
  return synthesize_vowel (seconds, pitch);
}

/* A train of decaying syllables, each with a falling pitch. */
Audio
generate_laughter (double seconds)
{
  PitchContour pitch = {.hz = sample_log_uniform_range (200, 380), .slope = -0.18, .depth = -0.06};
  pitch.modulation_hz = sample_uniform_range (4, 6);
  const Audio laughter = synthesize_vowel (seconds, pitch);
  for (int n = 0; n < laughter.length; n++) {
    const double t = (double)n / RATE;
    laughter.samples[n] *=
        (float)(fmax (-cos (2 * PI * pitch.modulation_hz * t), 0) * exp (-0.7 * t));
  }
  return normalize_level (laughter, SOUND_LEVEL_DB);
}
