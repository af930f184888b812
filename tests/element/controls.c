/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The `reduction`, `bypass` and `residual` properties, and the warnings about settings. */
#include <gst/controller/controller.h>

#include "degradations.h"
#include "fixture.h"

static double
measure_max_slope (Audio audio)
{
  return measure_peak (
      subtract_audio ((Audio){audio.samples + 1, audio.length - 1, audio.rate}, audio));
}

GST_START_TEST (bypass_is_bit_exact)
{
  static const GstAudioFormat formats[] = {GST_AUDIO_FORMAT_S16, GST_AUDIO_FORMAT_S32,
                                           GST_AUDIO_FORMAT_F32, GST_AUDIO_FORMAT_F64};
  guint8 bytes[16 * 3001];
  guint64 seed = 1;
  for (gsize i = 0; i < sizeof bytes; i++)
    bytes[i] = (guint8)(256 * sample_uniform (&seed));
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autofree gchar *properties = g_strconcat ("bypass=true ", *variant, nullptr);
    g_autoptr (Fixture) fixture = fixture_new_with_format (properties, formats[__i__], RATE, 2);
    push_samples (fixture, bytes, sizeof bytes / fixture->info.bpf, RANDOM_SIZES);
    drain_and_get_output (fixture);
    gsize size;
    gconstpointer output = get_output_data (fixture, &size);
    ck_assert (size == sizeof bytes && memcmp (output, bytes, size) == 0);
  }
}
GST_END_TEST

GST_START_TEST (switching_a_control_while_playing_causes_no_click)
{
  static const gchar *const switches[][3] = {
      {"bypass", "false", "true"}, {"reduction", "40", "0"}, {"residual", "false", "true"}};
  const Audio input = make_tone (RATE, 4, -10, 203);
  /* `fused` classifies a stationary tone as noise, so each of the switches changes the output. */
  g_autoptr (Fixture) fixture =
      fixture_new (__i__ >= ARRAY_LENGTH (switches) ? FUSED "framing=low-latency" : FUSED);
  const gchar *const *property = switches[__i__ % ARRAY_LENGTH (switches)];
  const GstClockTime latency = query_latency (fixture);
  for (int i = 0; i < 40; i++) {
    gst_util_set_object_arg (G_OBJECT (fixture->element), property[0], property[1 + i % 2]);
    push_audio (fixture, slice_audio (input, i * 0.1, (i + 1) * 0.1));
    ck_assert_uint_eq (query_latency (fixture), latency);
  }
  const Audio output = drain_and_get_output (fixture);
  ck_assert_int_eq (output.length, input.length);
  assert_above (measure_attenuation_db (input, output, 3.62, 3.66), 10);
  assert_below (measure_attenuation_db (input, output, 3.72, 3.76), 2);
  assert_below (measure_max_slope (slice_audio (output, 0.1, 3.9)),
                1.1 * measure_max_slope (input));
}
GST_END_TEST

GST_START_TEST (residual_plus_output_equals_input)
{
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 0, 2), 10);
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autofree gchar *properties = g_strconcat ("residual=true ", *variant, nullptr);
    const Audio sum =
        mix_audio (process_audio (properties, input), process_audio (*variant, input), 0);
    assert_below (measure_peak (subtract_audio (sum, input)), 1e-6);
  }
}
GST_END_TEST

/* Processes `input` from stream time 10 s, while a controller ramps `reduction` from 0 dB at 11 s
 * to 12 dB at 11.2 s. */
static Audio
process_with_reduction_ramp (const gchar *properties, Audio input, gsize samples_per_buffer)
{
  g_autoptr (Fixture) fixture = fixture_new (properties);
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  g_object_set (source, "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, 0);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 11 * GST_SECOND, 0);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (source), 11200 * GST_MSECOND,
                                      12);
  gst_object_add_control_binding (
      GST_OBJECT (fixture->element),
      gst_direct_control_binding_new_absolute (GST_OBJECT (fixture->element), "reduction", source));
  push_segment (fixture, 10 * GST_SECOND, 1);
  push_samples (fixture, input.samples, input.length, samples_per_buffer);
  return drain_and_get_output (fixture);
}

GST_START_TEST (controller_values_apply_at_their_stream_time)
{
  const Audio input = make_white_noise (RATE, 2, -30, 1),
              output = process_with_reduction_ramp (FUSED "lookahead=8", input, 100000);
  assert_near (measure_attenuation_db (input, output, 0.9, 0.98), 0, 0.01);
  assert_near (measure_attenuation_db (input, output, 1.09, 1.11), 6, 0.7);
  assert_near (measure_attenuation_db (input, output, 1.22, 1.3), 12, 0.3);
  assert_identical (process_with_reduction_ramp (FUSED "lookahead=8", input, RANDOM_SIZES), output);
  assert_identical (process_with_reduction_ramp ("lookahead=8", input, RANDOM_SIZES),
                    process_with_reduction_ramp ("lookahead=8", input, 100000));
}
GST_END_TEST

GST_START_TEST (an_unsupported_setting_is_ignored_with_one_warning)
{
  static const gchar *const cases[][2] = {
      {"snr-estimator=decision-directed", "lookahead=2"},
      {"noise-estimator=spp", "noise-window=500000000"},
      {"", "snr-smoothing=0.5"},
      {"", "min-snr=-10"},
      {"gain-estimator=subtraction snr-estimator=recursive noise-estimator=spp", "min-snr=0"},
      {"gain-estimator=subtraction", "presence-weighting=on"},
      {"gain-estimator=subtraction", "snr-estimator=learned"},
#if WITH_LEARNED
      {"snr-estimator=learned", "framing=standard"},
#endif
  };
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 0, 1), 10);
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    g_autofree gchar *properties = g_strjoin (" ", cases[i][1], cases[i][0], nullptr);
    g_autofree gchar *name = g_strndup (cases[i][1], strcspn (cases[i][1], "="));
    g_autoptr (Fixture) fixture = fixture_new (properties);
    flush_and_seek (fixture, 0);
    push_audio (fixture, input);
    assert_identical (drain_and_get_output (fixture), process_audio (cases[i][0], input));
    ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_WARNING, name), 1);
  }
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autoptr (Fixture) fixture = fixture_new (*variant);
    ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_WARNING, ""), 0);
  }
}
GST_END_TEST

GST_START_TEST (only_an_estimator_disabled_in_the_build_is_an_error)
{
  g_autoptr (Fixture) eigen = fixture_new ("noise-estimator=eigen"),
                      subspace = fixture_new ("gain-estimator=subspace");
  g_autoptr (Fixture) learned = fixture_new ("snr-estimator=learned");
  ck_assert_int_eq (count_messages (eigen, GST_MESSAGE_ERROR, ""), 0);
  ck_assert_int_eq (count_messages (subspace, GST_MESSAGE_ERROR, ""), 0);
  ck_assert_int_eq (count_messages (learned, GST_MESSAGE_ERROR, "\"learned\"") > 0, !WITH_LEARNED);
}
GST_END_TEST

GST_START_TEST (a_change_to_a_disabled_estimator_warns_and_continues)
{
  const Audio input = make_white_noise (RATE, 0.4, -30, 1);
  g_autoptr (Fixture) fixture = fixture_new ("snr-estimator=fused");
  push_audio (fixture, slice_audio (input, 0, 0.2));
  set_properties (fixture, "snr-estimator=learned");
  push_audio (fixture, slice_audio (input, 0.2, 0.4));
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_WARNING, "\"learned\""), !WITH_LEARNED);
  ck_assert_int_eq (measure_peak (subtract_audio (drain_and_get_output (fixture),
                                                  process_audio ("snr-estimator=fused", input))) ==
                        0,
                    !WITH_LEARNED);
}
GST_END_TEST

GST_START_TEST (unset_reduction_reads_as_the_estimators_default)
{
  g_autoptr (Fixture) fixture = fixture_new_without_caps ("snr-estimator=fused");
  guint notify_count = 0;
  g_signal_connect_swapped (fixture->element, "notify::reduction", G_CALLBACK (increment_counter),
                            &notify_count);
  assert_properties (fixture, "reduction=20");
  set_properties (fixture, "snr-estimator=learned");
  gdouble default_reduction;
  g_object_get (fixture->element, "reduction", &default_reduction, nullptr);
  assert_between (default_reduction, 30, 40);
  ck_assert_uint_eq (notify_count, 1);

  g_object_set (fixture->element, "reduction", default_reduction, nullptr);
  set_properties (fixture, "snr-estimator=fused");
  g_autofree gchar *expected = g_strdup_printf ("reduction=%g", default_reduction);
  assert_properties (fixture, expected);
  ck_assert_uint_eq (notify_count, 2);
}
GST_END_TEST

GST_START_TEST (auto_selects_fused_when_a_noise_setting_is_set)
{
  static const gchar *const cases[] = {"freeze-noise=true", "noise-profile=<-80.0,-80.0>",
                                       "noise-estimator=spp", "noise-window=500000000"};
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 0, 1), 10);
  g_autofree gchar *explicit_properties =
      g_strconcat ("snr-estimator=fused ", cases[__i__], nullptr);
  assert_identical (process_audio (cases[__i__], input),
                    process_audio (explicit_properties, input));
  g_autoptr (Fixture) fixture = fixture_new_without_caps (cases[__i__]);
  assert_properties (fixture, "reduction=20");
}
GST_END_TEST

GST_START_TEST (remove_hum_can_be_enabled_while_playing)
{
  const Audio hum = make_hum (RATE, 4, -40, (HumSpec){60, 0, 1, 1, 66});
  const Audio input = mix_audio (hum, load_speech (RATE), 0);
  g_autoptr (Fixture) fixture = fixture_new (FUSED);
  push_audio (fixture, slice_audio (input, 0, 1));
  set_properties (fixture, "remove-hum=on");
  push_audio (fixture, slice_audio (input, 1, 4));
  const Audio output = drain_and_get_output (fixture);
  const Audio uncancelled = process_audio (FUSED "remove-hum=off", input);
  assert_identical (slice_audio (output, 0, 0.9), slice_audio (uncancelled, 0, 0.9));
  const Audio speech = slice_audio (load_speech (RATE), 2.5, 4);
  assert_above (measure_snr_db (speech, slice_audio (output, 2.5, 4)),
                measure_snr_db (speech, slice_audio (uncancelled, 2.5, 4)) + 3);
}
GST_END_TEST

GST_START_TEST (link_channels_accepts_boolean_values)
{
  static const gchar *const texts[][8] = {{"false", "FALSE", "False", "no", "f", "0"},
                                          {"true", "TRUE", "True", "Yes", "T", "1"},
                                          {"auto", "2"}};
  for (gint value = 0; value < ARRAY_LENGTH (texts); value++) {
    for (const gchar *const *text = texts[value]; *text; text++) {
      g_autofree gchar *properties =
          g_strdup_printf ("link-channels=%d link-channels=%s", !value, *text);
      g_autoptr (Fixture) fixture = fixture_new_without_caps (properties);
      gint link_mode;
      g_object_get (fixture->element, "link-channels", &link_mode, nullptr);
      ck_assert_msg (link_mode == value, "%s", *text);
    }
  }
  ck_assert (!gst_parse_launch_full ("specenhance link-channels=maybe", nullptr,
                                     GST_PARSE_FLAG_FATAL_ERRORS, nullptr));

  g_autoptr (Fixture) fixture = fixture_new_without_caps ("");
  g_object_set (fixture->element, "link-channels", TRUE, nullptr);
  assert_properties (fixture, "link-channels=true");
  g_auto (GValue) boolean = G_VALUE_INIT;
  g_object_set_property (G_OBJECT (fixture->element), "link-channels",
                         g_value_init (&boolean, G_TYPE_BOOLEAN));
  assert_properties (fixture, "link-channels=false");
}
GST_END_TEST

static GstBusSyncReply
access_properties_from_handler (GstBus *bus, GstMessage *message, gpointer call_count)
{
  g_auto (GValue) estimate = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (message->src), "noise-estimate", &estimate);
  g_object_set (message->src, "reduction", 9.0, nullptr);
  *(guint *)call_count += 1;
  return GST_BUS_PASS;
}

GST_START_TEST (a_sync_handler_can_access_properties)
{
  guint call_count = 0;
  g_autoptr (Fixture) fixture = fixture_new_without_caps (FUSED "post-messages=true min-snr=0");
  gst_bus_set_sync_handler (fixture->bus, access_properties_from_handler, &call_count, nullptr);
  set_format (fixture, GST_AUDIO_FORMAT_F32, RATE, 1);
  push_segment (fixture, 0, 1);
  const Audio input = make_white_noise (RATE, 1, -30, 1);
  push_samples (fixture, input.samples, input.length, input.length);
  assert_near (measure_attenuation_db (input, drain_and_get_output (fixture), 0.5, 1), 9, 0.5);
  ck_assert_uint_gt (call_count, 60);
  gst_bus_set_sync_handler (fixture->bus, nullptr, nullptr, nullptr);
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, bypass_is_bit_exact, 0, 4);
  tcase_add_loop_test (tests, switching_a_control_while_playing_causes_no_click, 0, 6);
  tcase_add_test (tests, residual_plus_output_equals_input);
  tcase_add_test (tests, controller_values_apply_at_their_stream_time);
  tcase_add_test (tests, an_unsupported_setting_is_ignored_with_one_warning);
  tcase_add_test (tests, only_an_estimator_disabled_in_the_build_is_an_error);
  tcase_add_test (tests, a_change_to_a_disabled_estimator_warns_and_continues);
  tcase_add_test (tests, unset_reduction_reads_as_the_estimators_default);
  tcase_add_loop_test (tests, auto_selects_fused_when_a_noise_setting_is_set, 0, 4);
  tcase_add_test (tests, remove_hum_can_be_enabled_while_playing);
  tcase_add_test (tests, link_channels_accepts_boolean_values);
  tcase_add_test (tests, a_sync_handler_can_access_properties);
}
