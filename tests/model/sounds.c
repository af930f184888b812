/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sounds.h"

#include <math.h>

static uint64_t random_state;

void
seed_random_state (const char *text)
{
  for (random_state = 0; *text; text++)
    random_state = 31 * random_state + (uint64_t)*text;
}

double
sample_uniform_range (double min, double max)
{
  return min + (max - min) * sample_uniform (&random_state);
}

double
sample_log_uniform_range (double min, double max)
{
  return exp (sample_uniform_range (log (min), log (max)));
}

uint64_t
generate_seed ()
{
  return (uint64_t)sample_uniform_range (0, 0x1p32);
}

double
get_duration (Audio audio)
{
  return (double)audio.length / audio.rate;
}

Audio
filter_resonator (Audio audio, double hz, double bandwidth_hz)
{
  const Audio output = copy_audio (audio);
  const double radius = exp (-PI * bandwidth_hz / audio.rate);
  const double a1 = -2 * radius * cos (2 * PI * hz / audio.rate), a2 = radius * radius;
  double previous[2] = {};
  for (int n = 0; n < output.length; n++) {
    const double sample = (1 + a1 + a2) * audio.samples[n] - a1 * previous[0] - a2 * previous[1];
    previous[1] = previous[0];
    previous[0] = sample;
    output.samples[n] = (float)sample;
  }
  return output;
}

Audio
add_reverberation (Audio dry, double t60_seconds, double reverb_db)
{
  constexpr int ECHO_COUNT = 300;
  /* The power of the tail's envelope, averaged over `t60_seconds`, is 1 / ln (10^6) of its peak. */
  const double peak_gain = sqrt (pow (10, reverb_db / 10) * log (1e6) / ECHO_COUNT);
  const Audio wet = copy_audio (dry);
  for (int i = 0; i < ECHO_COUNT; i++) {
    const double fraction = (i + sample_uniform_range (0, 1)) / ECHO_COUNT;
    const int delay = (int)((0.003 + fraction * t60_seconds) * dry.rate);
    const float gain =
        (float)(peak_gain * pow (1e-3, fraction)) * (generate_seed () % 2 ? 1.0f : -1.0f);
    for (int n = delay; n < wet.length; n++)
      wet.samples[n] += gain * dry.samples[n - delay];
  }
  return wet;
}
