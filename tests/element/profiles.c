/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* noise-estimate, noise-profile and freeze-noise. */
#include "fixture.h"

/* Returns the entries of the array `property` as an Audio, so that the signal measures apply. */
static Audio
get_densities (Fixture *fixture, const gchar *property)
{
  g_auto (GValue) array = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (fixture->element), property, &array);
  const int entry_count = (int)gst_value_array_get_size (&array);
  const Audio output = {allocate_temporary (entry_count, sizeof (float)), entry_count, 1};
  for (int i = 0; i < entry_count; i++)
    output.samples[i] = (float)g_value_get_double (gst_value_array_get_value (&array, i));
  return output;
}

/* Returns minus the RMS of `profile`, which approximates the mean of its negative dB values. */
static double
approximate_mean_db (Audio profile)
{
  return -pow (10, measure_level_db (profile) / 20);
}

static gchar *
format_flat_profile (double density, int entry_count)
{
  GString *text = g_string_new ("noise-profile=<");
  for (int i = 0; i < entry_count; i++)
    g_string_append_printf (text, "%g%c", density, i + 1 < entry_count ? ',' : '>');
  return g_string_free (text, FALSE);
}

GST_START_TEST (the_estimate_is_a_density_at_any_rate_and_persists_after_eos)
{
  static const int rates[] = {8000, 44100, 192000}, entry_counts[] = {129, 706, 3073};
  g_autoptr (Fixture) fixture = fixture_new_with_format ("", GST_AUDIO_FORMAT_F32, rates[__i__], 1);
  guint notify_count = 0;
  g_signal_connect_swapped (fixture->element, "notify::noise-estimate",
                            G_CALLBACK (increment_counter), &notify_count);
  ck_assert_int_eq (get_densities (fixture, "noise-estimate").length, 0);
  push_audio (fixture, make_white_noise (rates[__i__], 2, -30, 1));
  drain_and_get_output (fixture);
  gst_element_set_state (fixture->element, GST_STATE_NULL);
  const Audio estimate = get_densities (fixture, "noise-estimate");
  ck_assert_int_eq (estimate.length, entry_counts[__i__]);
  assert_near (approximate_mean_db (estimate), -30 - 10 * log10 (rates[__i__] / 2.0), 1);
  ck_assert_uint_eq (notify_count, 1);
}
GST_END_TEST

GST_START_TEST (a_frozen_estimate_persists_across_seeks)
{
  g_autoptr (Fixture) fixture =
      fixture_new_with_format ("", GST_AUDIO_FORMAT_F32, __i__ ? 44100 : RATE, 1);
  push_audio (fixture, make_white_noise (fixture->info.rate, 1, -30, 1));
  g_object_set (fixture->element, "freeze-noise", TRUE, nullptr);
  const Audio frozen_estimate = get_densities (fixture, "noise-estimate");
  for (int i = 0; i < 3; i++) {
    push_audio (fixture, make_white_noise (fixture->info.rate, 2, -10, 2));
    assert_below (
        measure_peak (subtract_audio (get_densities (fixture, "noise-estimate"), frozen_estimate)),
        1e-3);
    flush_and_seek (fixture, 0);
  }
  g_object_set (fixture->element, "freeze-noise", FALSE, nullptr);
  push_audio (fixture, make_white_noise (fixture->info.rate, 2, -10, 2));
  assert_near (approximate_mean_db (get_densities (fixture, "noise-estimate")),
               approximate_mean_db (frozen_estimate) + 20, 1.5);
}
GST_END_TEST

GST_START_TEST (each_channel_keeps_its_own_frozen_estimate)
{
  const Audio input = make_white_noise (RATE, 2, -30, 1);
  for (int i = 0; i < input.length; i += 2)
    input.samples[i] *= 0.03f;
  g_autoptr (Fixture) fixture =
      fixture_new_with_format ("freeze-noise=true", GST_AUDIO_FORMAT_F32, RATE, 2);
  push_audio (fixture, input);
  const Audio first = get_output (fixture);
  flush_and_seek (fixture, 0);
  push_audio (fixture, input);
  assert_near (measure_attenuation_db (first, get_output (fixture), 1.2, 1.8), 0, 0.5);
}
GST_END_TEST

GST_START_TEST (freezing_with_no_estimate_waits_for_audio)
{
  g_autoptr (Fixture) fixture = fixture_new ("freeze-noise=true");
  push_audio (fixture, make_silence (RATE, 1));
  flush_and_seek (fixture, 0);
  push_audio (fixture, concatenate_audio (make_white_noise (RATE, 0.5, -30, 1),
                                          make_white_noise (RATE, 3, -10, 2)));
  assert_near (approximate_mean_db (get_densities (fixture, "noise-estimate")), -69, 1);
}
GST_END_TEST

GST_START_TEST (a_serialized_estimate_is_a_valid_profile_at_another_rate)
{
  g_autoptr (Fixture) source = fixture_new_with_format ("", GST_AUDIO_FORMAT_F32, 48000, 1);
  push_audio (source, make_white_noise (48000, 2, -30, 1));
  g_auto (GValue) estimate = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (source->element), "noise-estimate", &estimate);
  g_autofree gchar *text = gst_value_serialize (&estimate);
  g_autofree gchar *properties = g_strdup_printf ("freeze-noise=true noise-profile=\"%s\"", text);

  const Audio input = make_white_noise (RATE, 1, -30 - 10 * log10 (3), 2);
  assert_above (measure_attenuation_db (input, process_audio (properties, input), 0, 0.05), 17);
  assert_below (measure_attenuation_db (apply_gain_db (input, 20),
                                        process_audio (properties, apply_gain_db (input, 20)), 0,
                                        1),
                1);
}
GST_END_TEST

GST_START_TEST (a_format_1_profile_loads_every_entry)
{
  g_autofree gchar *text = nullptr;
  ck_assert (g_file_get_contents (DATA_DIR "/format-1/profile.txt", &text, nullptr, nullptr));
  g_autofree gchar *properties =
      g_strdup_printf ("freeze-noise=true noise-profile=\"%s\"", g_strchomp (text));
  g_autoptr (Fixture) fixture = fixture_new (properties);
  const Audio input = make_white_noise (RATE, 0.5, -31, 1);
  push_audio (fixture, input);
  assert_above (measure_attenuation_db (input, drain_and_get_output (fixture), 0, 0.05), 17);

  g_auto (GStrv) entry_strings = g_strsplit (text, "(double)", -1);
  const Audio profile = get_densities (fixture, "noise-profile"),
              estimate = get_densities (fixture, "noise-estimate");
  ck_assert (g_strv_length (entry_strings) == 258 && profile.length == 257 &&
             estimate.length == 257);
  for (int i = 0; i < profile.length; i++) {
    assert_near (profile.samples[i], g_ascii_strtod (entry_strings[i + 1], nullptr), 1e-4);
    assert_near (estimate.samples[i], profile.samples[i], 1e-3);
  }
}
GST_END_TEST

GST_START_TEST (a_reset_restores_the_profile)
{
  g_autofree gchar *properties = format_flat_profile (-90, 257);
  g_autoptr (Fixture) fixture = fixture_new (properties);
  push_audio (fixture, make_white_noise (RATE, 3, -30, 1));
  assert_near (approximate_mean_db (get_densities (fixture, "noise-estimate")), -69, 1.5);
  flush_and_seek (fixture, 0);
  assert_near (approximate_mean_db (get_densities (fixture, "noise-estimate")), -90, 1e-3);
}
GST_END_TEST

GST_START_TEST (a_profile_set_while_playing_takes_effect)
{
  g_autoptr (Fixture) fixture = fixture_new ("freeze-noise=true");
  push_audio (fixture, make_white_noise (RATE, 1, -30, 1));
  g_autofree gchar *assignment = format_flat_profile (-100, 4000);
  gst_util_set_object_arg (G_OBJECT (fixture->element), "noise-profile", strchr (assignment, '<'));
  push_audio (fixture, make_white_noise (RATE, 0.1, -30, 1));
  assert_near (approximate_mean_db (get_densities (fixture, "noise-estimate")), -100, 1e-3);
}
GST_END_TEST

GST_START_TEST (an_invalid_profile_warns_and_keeps_the_previous_one)
{
  static const gchar *const profiles[] = {"<-80.0,loud>",  "<-80.0,500.0>", "<-999>",
                                          "<(double)nan>", "<<1,2>>",       "<true>"};
  g_autofree gchar *valid_profile = format_flat_profile (-90, 257);
  g_autoptr (Fixture) fixture = fixture_new (valid_profile);
  g_object_set (fixture->element, "freeze-noise", TRUE, nullptr);
  for (int i = 0; i < ARRAY_LENGTH (profiles); i++) {
    g_autofree gchar *text = g_strdup (profiles[i]); /* GStreamer 1.22 modifies the string. */
    gst_util_set_object_arg (G_OBJECT (fixture->element), "noise-profile", text);
    ck_assert_msg (
        count_messages (fixture, GST_MESSAGE_WARNING, "noise-profile is invalid: entry") == 1, "%s",
        profiles[i]);
    push_audio (fixture, make_white_noise (RATE, 0.1, -30, 1));
    ck_assert_int_eq (get_densities (fixture, "noise-profile").length, 257);
    assert_near (approximate_mean_db (get_densities (fixture, "noise-estimate")), -90, 1e-3);
  }
  g_autoptr (Fixture) from_description = fixture_new ("noise-profile=<500>");
  ck_assert_uint_eq (count_messages (from_description, GST_MESSAGE_WARNING, "entry 0 is 500"), 1);
}
GST_END_TEST

GST_START_TEST (silence_and_short_gaps_do_not_update_the_estimate)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_audio (fixture, make_silence (RATE, 1));
  ck_assert_int_eq (get_densities (fixture, "noise-estimate").length, 0);
  push_audio (fixture, make_white_noise (RATE, 1.001, -30, 1));
  const Audio before = get_densities (fixture, "noise-estimate");
  GstBuffer *gap = create_next_buffer (fixture, before.samples, 220);
  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  push_buffer (fixture, gap);
  push_audio (fixture, make_white_noise (RATE, 0.018, -30, 2));
  assert_identical (get_densities (fixture, "noise-estimate"), before);
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, the_estimate_is_a_density_at_any_rate_and_persists_after_eos, 0, 3);
  tcase_add_loop_test (tests, a_frozen_estimate_persists_across_seeks, 0, 2);
  tcase_add_test (tests, each_channel_keeps_its_own_frozen_estimate);
  tcase_add_test (tests, freezing_with_no_estimate_waits_for_audio);
  tcase_add_test (tests, a_serialized_estimate_is_a_valid_profile_at_another_rate);
  tcase_add_test (tests, a_format_1_profile_loads_every_entry);
  tcase_add_test (tests, a_reset_restores_the_profile);
  tcase_add_test (tests, a_profile_set_while_playing_takes_effect);
  tcase_add_test (tests, an_invalid_profile_warns_and_keeps_the_previous_one);
  tcase_add_test (tests, silence_and_short_gaps_do_not_update_the_estimate);
}
