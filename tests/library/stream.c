/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's latency, block sizes, draining and resetting. */
#define _POSIX_C_SOURCE 200809L
#include <dirent.h>
#include <string.h>

#include "fixture.h"

static int
find_peak_index (Audio audio)
{
  int peak_index = 0;
  for (int n = 0; n < audio.length; n++)
    if (fabsf (audio.samples[n]) > fabsf (audio.samples[peak_index]))
      peak_index = n;
  return peak_index;
}

static void
the_reported_latency_equals_the_delay_of_an_impulse ()
{
  static const int rates[] = {8000, 11025, 44100, 192000};
  static const char *const options[] = {"reduction=3", "reduction=3 preset=call",
                                        "reduction=3 preset=recording",
                                        "reduction=3 preset=textbook"};
  for (int r = 0; r < ARRAY_LENGTH (rates); r++) {
    for (int i = 0; i < ARRAY_LENGTH (options); i++) {
      set_check_context ("%d Hz, %s", rates[r], options[i]);
      const int impulse_index = 123;
      const Audio input = make_silence (rates[r], 0.12);
      input.samples[impulse_index] = 0.5f;
      SpecEnhance *enhancer = create_enhancer (rates[r], 1, options[i]);
      const int delay = find_peak_index (process_audio (enhancer, input)) - impulse_index;
      const int latency = specenhance_get_latency (enhancer);
      CHECK_NEAR (delay, latency, 0);
      specenhance_destroy (enhancer);
    }
  }
}

static void
the_default_options_remove_noise ()
{
  const Audio noise = make_white_noise (RATE, 1.5, -30, 1);
  CHECK_ABOVE (measure_attenuation_db (noise, process_with_options (nullptr, noise), 1, 1.5), 15);
}

static void
the_output_is_independent_of_block_sizes_and_of_processing_in_place ()
{
  static const int max_block_sizes[] = {1, 17, 300, 5000};
  const int channel_count = 3;
  const Audio input = make_noisy_speech (RATE, 1.5), expected = copy_audio (input);
  const int frame_count = input.length / channel_count;
  SpecEnhance *enhancer = create_enhancer (RATE, channel_count, "");
  specenhance_process (enhancer, input.samples, expected.samples, frame_count);

  uint64_t random_state = 1;
  for (int i = 0; i < ARRAY_LENGTH (max_block_sizes); i++) {
    set_check_context ("blocks of 0 to %d frames", max_block_sizes[i]);
    specenhance_reset (enhancer);
    specenhance_process (enhancer, nullptr, nullptr, 0);
    const Audio output = copy_audio (input);
    for (int position = 0, count; position < frame_count; position += count) {
      count = (int)fmin (sample_uniform (&random_state) * (max_block_sizes[i] + 1),
                         frame_count - position);
      float *block = output.samples + position * channel_count;
      specenhance_process (enhancer, block, block, count);
    }
    CHECK_BELOW (measure_max_difference (output, expected), 0);
  }
  specenhance_destroy (enhancer);
}

static void
a_drain_returns_the_delayed_end_of_a_stream_of_any_length ()
{
  static const int lengths[] = {0, 1, 255, 256, 257, 1023, 1024, 1279, 1280, 1281, 3000};
  SpecEnhance *enhancer = create_enhancer (RATE, 1, "reduction=0 lookahead=3");
  const int latency = specenhance_get_latency (enhancer);
  for (int i = 0; i < ARRAY_LENGTH (lengths); i++) {
    set_check_context ("%d frames", lengths[i]);
    Audio input = make_white_noise (RATE, 0.5, -20, i + 1);
    input.length = lengths[i] + latency;
    const Audio output = copy_audio (input);
    specenhance_process (enhancer, input.samples, output.samples, lengths[i]);
    specenhance_drain (enhancer, output.samples + lengths[i]);
    CHECK_BELOW (measure_max_difference (output, delay_audio (input, latency)), 1e-6);
  }
  specenhance_destroy (enhancer);
}

static void
the_speech_probability_is_high_only_in_speech ()
{
  SpecEnhance *enhancer = create_enhancer (RATE, 1, "preset=light");
  process_audio (enhancer, make_white_noise (RATE, 1.5, -50, 1));
  CHECK_BELOW (specenhance_get_speech_probability (enhancer), 0.1);
  process_audio (enhancer, make_vowel (RATE, 0.2, -20));
  CHECK_ABOVE (specenhance_get_speech_probability (enhancer), 0.9);
  specenhance_reset (enhancer);
  CHECK_BELOW (specenhance_get_speech_probability (enhancer), 0);
  specenhance_destroy (enhancer);
}

static void
invalid_samples_give_finite_output_and_a_warning ()
{
  const Audio input = make_white_noise (RATE, 0.2, -30, 1);
  input.samples[500] = NAN;
  input.samples[900] = INFINITY;
  SpecEnhance *enhancer = create_enhancer (RATE, 1, "");
  CHECK (!specenhance_get_warning (enhancer, 0));
  CHECK_BELOW (measure_peak (process_audio (enhancer, input)), 1);
  CHECK (strstr (specenhance_get_warning (enhancer, 0), "NaN") != nullptr);
  specenhance_destroy (enhancer);
}

static int
count_file_descriptors ()
{
  struct dirent **entries;
  const int entry_count = scandir ("/dev/fd", &entries, nullptr, nullptr);
  for (int i = 0; i < entry_count; i++)
    free (entries[i]);
  if (entry_count > 0)
    free (entries);
  return entry_count;
}

static void
a_thousand_streams_are_independent_and_open_no_file_descriptor ()
{
  const int stream_count = IS_SLOW_BUILD ? 10 : 1000, rate = 8000, block_size = 160;
  const Audio inputs[] = {make_white_noise (rate, 0.06, -30, 1), make_vowel (rate, 0.06, -20)};
  const Audio expected[] = {process_with_options ("", inputs[0]),
                            process_with_options ("", inputs[1])};
  const int descriptor_count = count_file_descriptors ();
  SpecEnhance **enhancers = allocate_temporary (stream_count, sizeof *enhancers);
  for (int i = 0; i < stream_count; i++)
    enhancers[i] = create_enhancer (rate, 1, "");

  double max_difference = 0;
  for (int position = 0; position < inputs[0].length; position += block_size) {
    for (int i = 0; i < stream_count; i++) {
      const Audio output =
          process_audio (enhancers[i], (Audio){inputs[i % 2].samples + position, block_size, rate});
      const Audio expected_block = {expected[i % 2].samples + position, block_size, rate};
      max_difference = max_or_nan (max_difference, measure_max_difference (output, expected_block));
    }
  }
  CHECK_BELOW (max_difference, 0);
  CHECK_ABOVE (descriptor_count, 3);
  CHECK (count_file_descriptors () == descriptor_count);
  for (int i = 0; i < stream_count; i++)
    specenhance_destroy (enhancers[i]);
}

void
run_stream_tests (const char *argument)
{
  RUN_TEST (the_reported_latency_equals_the_delay_of_an_impulse);
  RUN_TEST (the_default_options_remove_noise);
  RUN_TEST (the_output_is_independent_of_block_sizes_and_of_processing_in_place);
  RUN_TEST (a_drain_returns_the_delayed_end_of_a_stream_of_any_length);
  RUN_TEST (the_speech_probability_is_high_only_in_speech);
  RUN_TEST (invalid_samples_give_finite_output_and_a_warning);
  RUN_TEST (a_thousand_streams_are_independent_and_open_no_file_descriptor);
}
