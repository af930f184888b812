/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LADSPA plugin's controls. test_hosts.py runs it in real hosts. */
#include "fixture.h"
#include "ladspa_host.h"

/* Processes `audio` in place, in blocks of `block_size` frames, and returns it. */
static Audio
run_mono (LadspaHost *host, Audio audio, int block_size)
{
  for (int offset = 0; offset < audio.length; offset += block_size)
    run_ladspa_host (host, &audio.samples, &audio.samples, offset,
                     (int)fmin (block_size, audio.length - offset));
  return audio;
}

static void
each_control_value_equals_the_library_option_after_activation ()
{
  static const struct {
    float reduction, bypass, preset;
    const char *options;
  } cases[] = {
      {-1, 0, 0, ""},
      {-1, 0, 1, "preset=call"},
      {-1, 0, 2, "preset=light"},
      {-1, 0, 3, "preset=recording"},
      {-1, 0, 4, "preset=textbook"},
      {-1, 0, 5, WITH_LEARNED ? "preset=voice" : ""},
      {12.5f, 0, 2, "preset=light reduction=12.5"},
      {-1, 1, 1, "preset=call bypass=true"},
      {1000, 0, 6, "reduction=60"},
      {NAN, NAN, NAN, ""},
  };
  const Audio input = make_noisy_speech (RATE, 0.4);
  LadspaHost host;
  open_ladspa_host (&host, RATE, 1);
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    set_check_context ("case %d", i);
    host.descriptor->activate (host.handle);
    host.reduction = cases[i].reduction;
    host.bypass = cases[i].bypass;
    host.preset = cases[i].preset;
    const Audio output = run_mono (&host, copy_audio (input), 1 + 111 * i);
    SpecEnhance *enhancer = create_enhancer (RATE, 1, cases[i].options);
    CHECK_BELOW (measure_max_difference (output, process_audio (enhancer, input)), 0);
    CHECK (host.latency == (float)specenhance_get_latency (enhancer));
    CHECK (host.speech_probability == specenhance_get_speech_probability (enhancer));
    specenhance_destroy (enhancer);
  }
  close_ladspa_host (&host);
}

static void
a_stereo_output_may_share_the_buffer_of_the_other_input ()
{
  const Audio left = make_white_noise (RATE, 0.2, -20, 1), right = make_vowel (RATE, 0.2, -20);
  const Audio first = copy_audio (left), second = copy_audio (right);
  LadspaHost host;
  open_ladspa_host (&host, RATE, 2);
  host.bypass = 1;
  run_ladspa_host (&host, (float *[]){first.samples, second.samples},
                   (float *[]){second.samples, first.samples}, 0, left.length);
  CHECK_BELOW (measure_max_difference (second, delay_audio (left, (int)host.latency)), 1e-6);
  CHECK_BELOW (measure_max_difference (first, delay_audio (right, (int)host.latency)), 1e-6);
  close_ladspa_host (&host);
}

static void
a_change_of_preset_has_no_click_and_ends_at_the_new_latency ()
{
  /* The first two changes are interrupted: while the preset adapts, and in its cross-fade. */
  static const struct {
    float preset;
    double seconds;
  } steps[] = {{0, 0.2}, {4, 0.1}, {3, 0.39}, {2, 0.4}, {1, 0.5}};
  const Audio input = make_tone (RATE, 1.59, -20, 190), output = copy_audio (input);
  LadspaHost host;
  open_ladspa_host (&host, RATE, 1);
  host.reduction = 0;
  double start = 0;
  for (int i = 0; i < ARRAY_LENGTH (steps); start += steps[i++].seconds) {
    host.preset = steps[i].preset;
    run_mono (&host, slice_audio (output, start, start + steps[i].seconds), 32);
  }
  CHECK_BELOW (measure_click_peak (slice_audio (output, 0.1, 1.58)) / measure_click_peak (input),
               1.5);
  CHECK_NEAR (host.latency, 0.008 * RATE, 0);
  CHECK_BELOW (
      measure_max_difference (slice_audio (output, 1.5, 1.58),
                              slice_audio (delay_audio (input, (int)host.latency), 1.5, 1.58)),
      1e-6);
  close_ladspa_host (&host);
}

static void
noise_stays_attenuated_during_a_change_of_preset ()
{
  const Audio input = make_white_noise (RATE, 2, -30, 1), output = copy_audio (input);
  LadspaHost host;
  open_ladspa_host (&host, RATE, 1);
  host.preset = 4;
  run_mono (&host, slice_audio (output, 0, 1), 160);
  host.preset = 2;
  run_mono (&host, slice_audio (output, 1, 2), 160);
  for (int i = 0; i < 20; i++)
    CHECK_RANGE (measure_attenuation_db (input, output, 1 + 0.05 * i, 1.05 + 0.05 * i), 12, 25);
  close_ladspa_host (&host);
}

static void
an_unsupported_rate_fails_to_instantiate ()
{
  LadspaHost host;
  open_ladspa_host (&host, 4000, 1);
  CHECK (!host.handle);
}

void
run_ladspa_tests (const char *argument)
{
  RUN_TEST (each_control_value_equals_the_library_option_after_activation);
  RUN_TEST (a_stereo_output_may_share_the_buffer_of_the_other_input);
  RUN_TEST (a_change_of_preset_has_no_click_and_ends_at_the_new_latency);
  RUN_TEST (noise_stays_attenuated_during_a_change_of_preset);
  RUN_TEST (an_unsupported_rate_fails_to_instantiate);
}
