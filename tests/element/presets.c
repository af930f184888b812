/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Built-in presets, saved presets, and the stored file format. Each test runs in its own
 * process. */
#include <stdio.h>

#include "fixture.h"

#define PRESET(fixture) GST_PRESET ((fixture)->element)

static void
assert_same_settings (Fixture *fixture, const gchar *properties)
{
  g_autoptr (Fixture) reference = fixture_new_without_caps (properties);
  g_auto (GStrv) names = gst_preset_get_property_names (PRESET (fixture));
  for (gchar **name = names; *name; name++) {
    g_auto (GValue) actual = G_VALUE_INIT, expected = G_VALUE_INIT;
    g_object_get_property (G_OBJECT (fixture->element), *name, &actual);
    g_object_get_property (G_OBJECT (reference->element), *name, &expected);
    ck_assert_msg (gst_value_compare (&actual, &expected) == GST_VALUE_EQUAL,
                   "property %s differs from its value in \"%s\"", *name, properties);
  }
}

static void
assert_comment (Fixture *fixture, const gchar *preset, const gchar *substring)
{
  g_autofree gchar *comment = nullptr;
  ck_assert (gst_preset_get_meta (PRESET (fixture), preset, "comment", &comment));
  ck_assert_msg (comment && strstr (comment, substring), "the comment of preset %s lacks \"%s\"",
                 preset, substring);
}

GST_START_TEST (each_built_in_preset_sets_its_properties_and_reverts_the_previous_preset)
{
  static const gchar *const cases[][2] = {
      {"call", "framing=low-latency"},
      {"light", "snr-estimator=fused"},
      {"recording", "lookahead=3"},
      {"textbook", "gain-estimator=lsa snr-estimator=decision-directed noise-estimator=imcra "
                   "framing=standard noise-window=960000000 snr-smoothing=0.92 min-snr=-25 "
                   "presence-weighting=on link-channels=false reduction=20"},
      {"voice", "snr-estimator=learned"},
  };
  g_autoptr (Fixture) fixture = fixture_new_without_caps ("");
  g_auto (GStrv) names = gst_preset_get_preset_names (PRESET (fixture));
  for (int first = 0; first < ARRAY_LENGTH (cases); first++) {
    ck_assert (g_strv_contains ((const gchar *const *)names, cases[first][0]));
    assert_comment (fixture, cases[first][0], " ");
    for (int second = 0; second < ARRAY_LENGTH (cases); second++) {
      ck_assert (gst_preset_load_preset (PRESET (fixture), cases[first][0]));
      ck_assert (gst_preset_load_preset (PRESET (fixture), cases[second][0]));
      assert_same_settings (fixture, cases[second][1]);
    }
  }
  ck_assert (!gst_preset_load_preset (PRESET (fixture), "no such preset"));
}
GST_END_TEST

GST_START_TEST (a_built_in_preset_preserves_the_users_settings)
{
  g_autoptr (Fixture) fixture = fixture_new_without_caps ("lookahead=2 @preset=voice");
  assert_same_settings (fixture, "lookahead=2 snr-estimator=learned");
  set_properties (fixture, "@preset=textbook noise-estimator=spp reduction=12 @preset=call");
  assert_same_settings (fixture,
                        "lookahead=2 noise-estimator=spp reduction=12 framing=low-latency");
}
GST_END_TEST

GST_START_TEST (saving_overrides_a_built_in_preset_but_a_meta_does_not)
{
  g_autoptr (Fixture) fixture = fixture_new_without_caps ("");
  g_autoptr (Fixture) source = fixture_new_without_caps ("lookahead=5");
  ck_assert (gst_preset_set_meta (PRESET (fixture), "light", "comment", "For the laptop"));
  assert_comment (fixture, "light", "For the laptop");
  set_properties (fixture, "@preset=light");
  assert_same_settings (fixture, "snr-estimator=fused");

  ck_assert (gst_preset_save_preset (PRESET (source), "light"));
  set_properties (fixture, "@preset=light");
  ck_assert (gst_preset_delete_preset (PRESET (fixture), "light"));
  assert_same_settings (fixture, "lookahead=5");
}
GST_END_TEST

static void
copy_settings_via_preset (Fixture *source, Fixture *destination)
{
  ck_assert (gst_preset_save_preset (PRESET (source), "mine"));
  ck_assert (gst_preset_load_preset (PRESET (destination), "mine"));
  ck_assert (gst_preset_delete_preset (PRESET (source), "mine"));
}

GST_START_TEST (a_saved_preset_excludes_the_name_and_the_noise_profile)
{
  g_autoptr (Fixture) source =
      fixture_new_without_caps ("name=first reduction=7 lookahead=2 noise-profile=<-80.0>");
  g_autoptr (Fixture) destination =
      fixture_new_without_caps ("name=second link-channels=true @preset=recording");
  copy_settings_via_preset (source, destination);
  assert_same_settings (destination, "reduction=7 lookahead=2");
  g_auto (GValue) profile = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (destination->element), "noise-profile", &profile);
  ck_assert_uint_eq (gst_value_array_get_size (&profile), 0);
  ck_assert_str_eq (GST_OBJECT_NAME (destination->element), "second");
}
GST_END_TEST

GST_START_TEST (a_saved_preset_records_whether_reduction_was_set)
{
  static const gchar *const saved[] = {"snr-estimator=fused", "snr-estimator=fused reduction=20"},
                            *const expected[] = {"snr-estimator=learned",
                                                 "snr-estimator=learned reduction=20"};
  g_autoptr (Fixture) source = fixture_new_without_caps (saved[__i__]),
                      destination = fixture_new_without_caps ("reduction=7");
  copy_settings_via_preset (source, destination);
  assert_properties (destination, "reduction=20");
  set_properties (destination, "snr-estimator=learned");
  assert_same_settings (destination, expected[__i__]);
}
GST_END_TEST

GST_START_TEST (format_1_presets_load_every_setting)
{
  g_autofree gchar *directory =
      g_build_filename (g_get_user_data_dir (), "gstreamer-1.0", "presets", nullptr);
  g_autofree gchar *path = g_build_filename (directory, "GstSpecEnhance.prs", nullptr),
                   *text = nullptr;
  ck_assert (
      g_file_get_contents (DATA_DIR "/format-1/GstSpecEnhance.prs", &text, nullptr, nullptr));
  ck_assert (g_mkdir_with_parents (directory, 0755) == 0 &&
             g_file_set_contents (path, text, -1, nullptr));
  g_autoptr (Fixture) fixture = fixture_new_without_caps ("");
  ck_assert (gst_preset_load_preset (PRESET (fixture), "all changed"));
  assert_same_settings (
      fixture,
      "reduction=12.5 gain-estimator=stsa snr-estimator=recursive noise-estimator=mcra "
      "lookahead=2 framing=economy noise-window=750000000 snr-smoothing=0.85 min-snr=-18 "
      "presence-weighting=off link-channels=true bypass=true residual=true freeze-noise=true "
      "post-messages=true interval=50000000 "
      "message-details=channels+presence+noise+prior-snr+gain post-speech-events=true "
      "speech-threshold=0.7 speech-hold=450000000 audio-level-meta=true");
  assert_comment (fixture, "all changed", "Nothing is at its default");

  set_properties (fixture, "@preset=untouched");
  assert_same_settings (fixture, "reduction=20 link-channels=false");
  set_properties (fixture, "@preset=call");
  assert_properties (fixture, "framing=low-latency");
  assert_comment (fixture, "call", "For the headset");
  ck_assert (remove (path) == 0);
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_test (tests, each_built_in_preset_sets_its_properties_and_reverts_the_previous_preset);
  tcase_add_test (tests, a_built_in_preset_preserves_the_users_settings);
  tcase_add_test (tests, saving_overrides_a_built_in_preset_but_a_meta_does_not);
  tcase_add_test (tests, a_saved_preset_excludes_the_name_and_the_noise_profile);
  tcase_add_loop_test (tests, a_saved_preset_records_whether_reduction_was_set, 0, 2);
  tcase_add_test (tests, format_1_presets_load_every_setting);
}
