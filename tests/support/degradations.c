/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "degradations.h"

#include <math.h>

Audio
make_rumble (int rate, double seconds, double level_db, uint64_t seed)
{
  return normalize_level (filter_one_pole (make_white_noise (rate, seconds, 0, seed), 0.98),
                          level_db);
}

Audio
add_harmonic_buzz (Audio audio, double level_db, double hz)
{
  const double seconds = (double)audio.length / audio.rate;
  for (int harmonic = 1; harmonic <= 20; harmonic++) {
    const double harmonic_db = level_db - 14 * log10 (harmonic);
    audio = mix_audio (audio, make_tone (audio.rate, seconds, harmonic_db, hz * harmonic), 0);
  }
  return audio;
}

Audio
make_hum (int rate, double seconds, double level_db, HumSpec spec)
{
  constexpr int TABLE_SIZE = 16384;
  float *sine = allocate_temporary (TABLE_SIZE, sizeof (float)),
        *period = allocate_temporary (TABLE_SIZE, sizeof (float));
  for (int n = 0; n < TABLE_SIZE; n++)
    sine[n] = (float)sin (2 * PI * n / TABLE_SIZE);
  uint64_t seed = 50;
  for (int i = 0; i < spec.harmonic_count; i++) {
    const int harmonic = spec.first_harmonic + i * spec.harmonic_step;
    const int phase = (int)(sample_uniform (&seed) * TABLE_SIZE);
    const float amplitude = 1 / sqrtf ((float)harmonic);
    for (int n = 0; n < TABLE_SIZE; n++)
      period[n] += amplitude * sine[(harmonic * n + phase) % TABLE_SIZE];
  }
  const Audio output = make_silence (rate, seconds);
  for (int n = 0; n < output.length; n++) {
    const double t = (double)n / rate;
    const double cycles = spec.hz * t + spec.drift_hz * (1 - cos (2 * PI * t / 10)) * 10 / (2 * PI);
    output.samples[n] = period[llround (cycles * TABLE_SIZE) % TABLE_SIZE];
  }
  return normalize_level (output, level_db);
}

Audio
mute_audio (Audio audio, double start, double end)
{
  return apply_linear_fade (audio, start, end, 0, 0);
}

Audio
apply_interval_gain_db (Audio audio, double start, double end, double gain_db)
{
  return apply_gain_ramp_db (audio, start, end, gain_db, gain_db);
}

Audio
filter_dc (Audio audio)
{
  return subtract_audio (audio, apply_gain_db (filter_one_pole (audio, 0.99), -40));
}

Audio
add_spectral_holes (Audio audio, uint64_t seed)
{
  const double frame_seconds = 0.026, seconds = (double)audio.length / audio.rate;
  for (int hz = 5000; hz < 8000; hz += 375) {
    const Audio removed = filter_band_pass (audio, hz, hz + 375);
    const double hole_probability = (hz - 4000) / 6000.0;
    for (int i = 0; (i + 2) * frame_seconds < seconds; i += 2)
      if (sample_uniform (&seed) > hole_probability)
        fill_audio (slice_audio (removed, i * frame_seconds, (i + 2) * frame_seconds), 0);
    audio = subtract_audio (audio, filter_band_pass (removed, hz, hz + 375));
  }
  return audio;
}
