/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fixture.h"

#include <stdio.h>
#include <string.h>

SpecEnhance *
create_enhancer (int sample_rate, int channel_count, const char *options)
{
  const char *error;
  SpecEnhance *enhancer = specenhance_create (sample_rate, channel_count, options, &error);
  if (!enhancer) {
    printf ("Bail out! %s: %s\n", options, error);
    exit (EXIT_FAILURE);
  }
  return enhancer;
}

Audio
process_audio (SpecEnhance *enhancer, Audio input)
{
  const Audio output = copy_audio (input);
  fill_audio (output, NAN);
  specenhance_process (enhancer, input.samples, output.samples, input.length);
  return output;
}

Audio
process_with_options (const char *options, Audio input)
{
  SpecEnhance *enhancer = create_enhancer (input.rate, 1, options);
  const Audio output = process_audio (enhancer, input);
  specenhance_destroy (enhancer);
  return output;
}

Audio
make_noisy_speech (int sample_rate, double seconds)
{
  return add_white_noise (slice_audio (load_speech (sample_rate), 0, seconds), 10);
}

Audio
delay_audio (Audio audio, int frame_count)
{
  const Audio delayed = copy_audio (audio);
  fill_audio (delayed, 0);
  if (frame_count < audio.length)
    memcpy (delayed.samples + frame_count, audio.samples,
            (audio.length - frame_count) * sizeof (float));
  return delayed;
}

double
measure_max_difference (Audio a, Audio b)
{
  return measure_peak (subtract_audio (a, b));
}

double
measure_click_peak (Audio audio)
{
  double peak = 0;
  for (int n = 2; n < audio.length; n++)
    peak = max_or_nan (peak,
                       fabsf (audio.samples[n] - 2 * audio.samples[n - 1] + audio.samples[n - 2]));
  return peak;
}
