/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random noises, which the network must remove. */
#include <math.h>

#include "degradations.h"
#include "sounds.h"

Audio
generate_white_noise (double seconds)
{
  return make_white_noise (RATE, seconds, SOUND_LEVEL_DB, generate_seed ());
}

/* White, pink or low-pass noise. */
Audio
generate_stationary_noise (double seconds)
{
  const uint64_t colour = generate_seed () % 3;
  if (colour == 0)
    return make_pink_noise (RATE, seconds, SOUND_LEVEL_DB, generate_seed ());
  const double pole = colour == 1 ? 0 : sample_uniform_range (0.5, 0.95);
  return normalize_level (filter_one_pole (generate_white_noise (seconds), pole), SOUND_LEVEL_DB);
}

Audio
generate_rumble (double seconds)
{
  return make_rumble (RATE, seconds, SOUND_LEVEL_DB, generate_seed ());
}

/* Multiplies `audio` in place by exp(-t / `time_constant`), where t is in seconds. */
static Audio
apply_exponential_decay (Audio audio, double time_constant)
{
  for (int n = 0; n < audio.length; n++)
    audio.samples[n] *= (float)exp (-n / (time_constant * audio.rate));
  return audio;
}

/* Each key makes one click when it is pressed, and a weaker one when it is released. */
Audio
generate_typing (double seconds)
{
  const double period = sample_uniform_range (0.11, 0.22);
  Audio typing = make_silence (RATE, seconds);
  for (int key = 0; key * period < seconds; key++) {
    const double gain_db = sample_uniform_range (0, 10),
                 start = key * period + sample_uniform_range (0, 0.08);
    const Audio burst = apply_exponential_decay (generate_white_noise (0.08), 0.006);
    const Audio click =
        apply_gain_db (filter_resonator (burst, sample_uniform_range (1500, 4000), 900), gain_db);
    typing = mix_audio (mix_audio (typing, click, start), apply_gain_db (click, -8), start + 0.07);
  }
  return normalize_level (typing, SOUND_LEVEL_DB);
}

/* Impacts, each a noise burst with one ringing mode. */
Audio
generate_clatter (double seconds)
{
  const double period = sample_uniform_range (0.12, 0.3),
               time_constant = sample_log_uniform_range (0.006, 0.02);
  Audio clatter = make_silence (RATE, seconds);
  for (int i = 0; i * period < seconds; i++) {
    const Audio mode = make_tone (RATE, 0.1, SOUND_LEVEL_DB - 2, sample_uniform_range (1500, 5500));
    const Audio impact =
        apply_exponential_decay (mix_audio (generate_white_noise (0.1), mode, 0), time_constant);
    clatter = mix_audio (clatter, impact, i * period + sample_uniform_range (0, 0.06));
  }
  return normalize_level (clatter, SOUND_LEVEL_DB);
}

/* Low-pass noise with gusts. */
Audio
generate_wind (double seconds)
{
  const double pole = sample_uniform_range (0.94, 0.985), phase = sample_uniform_range (0, 2 * PI);
  const double slow_hz = sample_uniform_range (0.3, 0.9), fast_hz = sample_uniform_range (1.5, 3);
  const Audio wind = filter_one_pole (filter_one_pole (generate_white_noise (seconds), pole), 0.8);
  for (int n = 0; n < wind.length; n++) {
    const double angle = 2 * PI * n / RATE;
    wind.samples[n] *= (float)exp (sin (slow_hz * angle + phase) + 0.6 * sin (fast_hz * angle));
  }
  return normalize_level (wind, SOUND_LEVEL_DB);
}

/* Hum at 50 or 60 Hz, whose even harmonics are 8 dB weaker than the odd ones. */
Audio
generate_mains_hum (double seconds)
{
  const double hz = generate_seed () % 2 ? 50 : 60, slope_db = sample_uniform_range (0.5, 2);
  Audio hum = make_silence (RATE, seconds);
  for (int harmonic = 1; harmonic <= 15; harmonic++) {
    const double level_db =
        -slope_db * harmonic - (harmonic % 2 ? 0 : 8) + sample_uniform_range (-3, 3);
    hum = mix_audio (hum, make_tone (RATE, seconds, level_db, hz * harmonic), 0);
  }
  return normalize_level (hum, SOUND_LEVEL_DB);
}

/* A harmonic buzz whose fundamental, 100 to 180 Hz, is in the range of a speaking voice. */
Audio
generate_buzz (double seconds)
{
  const Audio noise = generate_white_noise (seconds);
  return normalize_level (
      add_harmonic_buzz (noise, SOUND_LEVEL_DB + 15, sample_uniform_range (100, 180)),
      SOUND_LEVEL_DB);
}

Audio
generate_pure_tone (double seconds)
{
  return make_tone (RATE, seconds, SOUND_LEVEL_DB, sample_log_uniform_range (1000, 6000));
}

/* Notes of a major chord, each with inharmonic partials that decay faster as they get higher. */
Audio
generate_piano (double seconds)
{
  static const int semitones[] = {0, 4, 7, 12, 16, 19};
  const double root_hz = sample_log_uniform_range (98, 196),
               period = sample_uniform_range (0.3, 0.5);
  Audio piano = make_silence (RATE, seconds);
  for (int note = 0; note * period < seconds; note++) {
    const double note_hz =
        root_hz * exp2 (semitones[generate_seed () % ARRAY_LENGTH (semitones)] / 12.0);
    const double remaining_seconds = seconds - note * period;
    for (int k = 1; k <= 12; k++) {
      const double hz = note_hz * k * sqrt (1 + 3e-4 * k * k);
      const Audio partial = make_tone (RATE, remaining_seconds + 0.01, -3.0 * k, hz);
      piano = mix_audio (piano, apply_exponential_decay (partial, 0.6 / sqrt (k)), note * period);
    }
  }
  return normalize_level (piano, SOUND_LEVEL_DB);
}

/* A GSM phone's interference: a pulse in one of the eight slots of each 60/13 ms frame, except
 * every 26th frame. The first 0.4 s has two short bursts of four frames. */
Audio
generate_radio_bursts (double seconds)
{
  constexpr double FRAME_SECONDS = 0.06 / 13;
  const Audio pulses = make_silence (RATE, seconds);
  for (int n = 0; n < pulses.length; n++) {
    const double position = n / (FRAME_SECONDS * RATE);
    const int frame = (int)position;
    const bool is_active = frame < 87 ? frame % 51 < 4 : frame % 26 != 25;
    pulses.samples[n] = is_active && position - frame < 0.125 ? 1.0f : 0.0f;
  }
  const double low_hz = sample_log_uniform_range (100, 600);
  return normalize_level (filter_band_pass (pulses, low_hz, 7000), SOUND_LEVEL_DB);
}

/* Repeated frequency sweeps between 1.2 and 7 kHz, each with a sine-squared envelope. */
Audio
generate_birdsong (double seconds)
{
  const double period = sample_uniform_range (0.12, 0.35), duty = sample_uniform_range (0.4, 0.8);
  const double start_hz = sample_uniform_range (2000, 4500),
               ratio = sample_uniform_range (0.6, 1.5);
  const Audio song = make_silence (RATE, seconds);
  double phase = 0;
  for (int n = 0; n < song.length; n++) {
    const double progress = fmin (fmod (n / (period * RATE), 1) / duty, 1);
    phase += 2 * PI * start_hz * pow (ratio, progress) / RATE;
    song.samples[n] = (float)(pow (sin (PI * progress), 2) * sin (phase));
  }
  return normalize_level (song, SOUND_LEVEL_DB);
}

/* Typing, clatter or wind, over stationary noise that is 15 dB weaker. */
Audio
generate_nonstationary_noise (double seconds)
{
  static SoundGenerator *const generators[] = {generate_typing, generate_clatter, generate_wind};
  const Audio background = apply_gain_db (generate_stationary_noise (seconds), -15);
  SoundGenerator *generate_foreground = generators[generate_seed () % ARRAY_LENGTH (generators)];
  return normalize_level (mix_audio (background, generate_foreground (seconds), 0), SOUND_LEVEL_DB);
}
