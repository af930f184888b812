/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes of configuration while the element is streaming. */
#include "degradations.h"
#include "fixture.h"

/* Each configuration sets all five properties, so it does not depend on the previous one. */
#define CONFIG(snr, gain, noise, framing, lookahead)                                               \
  "snr-estimator=" snr " gain-estimator=" gain " noise-estimator=" noise " framing=" framing       \
  " lookahead=" lookahead

static const gchar *const configs[] = {
    CONFIG ("fused", "auto", "auto", "auto", "0"),
    CONFIG ("fused", "auto", "auto", "low-latency", "0"),
    CONFIG ("decision-directed", "lsa", "imcra", "standard", "0"),
    CONFIG ("recursive", "wiener", "spp", "economy", "16"),
    CONFIG ("auto", "auto", "auto", "auto", "0"),
    CONFIG ("auto", "auto", "auto", "low-latency", "0"),
    CONFIG ("auto", "auto", "auto", "auto", "3"),
};

/* The first STATISTICAL_COUNT configurations do not use the network. */
constexpr int STATISTICAL_COUNT = 4;

/* The loop index __i__ selects a change to a statistical configuration. Below
 * STATISTICAL_PAIR_COUNT, the old configuration is statistical too. */
constexpr int STATISTICAL_PAIR_COUNT = STATISTICAL_COUNT * STATISTICAL_COUNT;
#define OLD_CONFIG (configs[__i__ / STATISTICAL_COUNT])
#define NEW_CONFIG (configs[__i__ % STATISTICAL_COUNT])

static double
get_duration (Audio audio)
{
  return (double)audio.length / audio.rate;
}

/* Processes `input`, and changes the properties at `change_time` seconds. Sets `fade_start` to the
 * duration of the output before the change, where the cross-fade begins. */
static Audio
process_with_change (const gchar *old_properties, const gchar *new_properties, Audio input,
                     double change_time, double *fade_start)
{
  g_autoptr (Fixture) fixture =
      fixture_new_with_format (old_properties, GST_AUDIO_FORMAT_F32, input.rate, 1);
  push_audio (fixture, slice_audio (input, 0, change_time));
  *fade_start = get_duration (get_output (fixture));
  set_properties (fixture, new_properties);
  push_audio (fixture, slice_audio (input, change_time, get_duration (input)));
  return drain_and_get_output (fixture);
}

GST_START_TEST (changes_preserve_every_sample_and_timestamp)
{
  static const gchar *const passthrough_settings[] = {"reduction=0", "bypass=true"};
  static const GstAudioFormat formats[] = {GST_AUDIO_FORMAT_S16, GST_AUDIO_FORMAT_F64};
  g_autofree gchar *properties =
      g_strconcat ("post-messages=true ", passthrough_settings[__i__], nullptr);
  g_autoptr (Fixture) fixture = fixture_new_with_format (properties, formats[__i__], 44100, 2);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const gsize seconds = IS_SANITIZED ? 1 : 5;
  const gsize sample_count = seconds * 44100, size = sample_count * fixture->info.bpf;
  guint8 *bytes = allocate_temporary ((int)size, 1);
  for (gsize i = 0; i < size; i++)
    bytes[i] = (guint8)g_rand_int (random);

  /* Some changes are one sample apart, and some precede the first output. */
  for (gsize offset = 0, count; offset < sample_count; offset += count) {
    count = 1 + (gsize)(8000 * pow (g_rand_double (random), offset < 3000 ? 30 : 4));
    count = MIN (count, sample_count - offset);
    set_properties (fixture, configs[g_rand_int_range (random, 0, ARRAY_LENGTH (configs))]);
    set_properties (fixture,
                    g_rand_boolean (random) ? "link-channels=true" : "link-channels=false");
    push_samples (fixture, bytes + offset * fixture->info.bpf, count, 441);
  }
  drain_and_get_output (fixture);
  gsize output_size;
  gconstpointer output = get_output_data (fixture, &output_size);
  ck_assert (output_size == size && memcmp (output, bytes, size) == 0);
  assert_contiguous_output (fixture, 0, 0);
  g_autoptr (GPtrArray) messages = take_structures (fixture, "specenhance");
  assert_contiguous_messages (messages, 0, seconds * GST_SECOND);
}
GST_END_TEST

GST_START_TEST (a_change_preserves_the_bytes_of_a_partial_sample)
{
  const Audio input = make_white_noise (RATE, 0.5, -20, 1);
  g_autoptr (Fixture) fixture = fixture_new ("reduction=0");
  const gsize total_size = input.length * sizeof (float);
  for (gsize offset = 0; offset < total_size; offset += 641) {
    set_properties (fixture, configs[offset % ARRAY_LENGTH (configs)]);
    push_buffer (fixture, gst_buffer_new_memdup ((guint8 *)input.samples + offset,
                                                 MIN (641, total_size - offset)));
  }
  assert_identical (drain_and_get_output (fixture), input);
}
GST_END_TEST

GST_START_TEST (a_statistical_estimator_converges_within_100_ms)
{
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 0, 3), 10);
  const Audio old_output = process_audio (OLD_CONFIG, input),
              new_output = process_audio (NEW_CONFIG, input);
  double fade_start;
  const Audio output = process_with_change (OLD_CONFIG, NEW_CONFIG, input, 2.003, &fade_start);
  assert_identical (slice_audio (output, 0, fade_start), slice_audio (old_output, 0, fade_start));
  if (OLD_CONFIG == NEW_CONFIG)
    assert_identical (output, old_output);
  else
    assert_above (
        measure_snr_db (slice_audio (new_output, 2.1, 2.9), slice_audio (output, 2.1, 2.9)), 25);
}
GST_END_TEST

#if WITH_LEARNED
/* A new enhancer reprocesses up to 0.5 s of past input. After a change at 0.4 s, the network has
 * therefore processed the whole stream, and has the same state as one that ran from the start. */
GST_START_TEST (the_network_is_primed_with_the_past_input)
{
  const gchar *new_config = configs[STATISTICAL_COUNT + __i__];
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 1, 2), 10);
  const Audio expected = process_audio (new_config, input);
  for (int i = 0; i < ARRAY_LENGTH (configs); i++) {
    double fade_start;
    const Audio output = process_with_change (configs[i], new_config, input, 0.403, &fade_start);
    assert_identical (slice_audio (output, 0, fade_start),
                      slice_audio (process_audio (configs[i], input), 0, fade_start));
    assert_identical (slice_audio (output, 0.5, 1), slice_audio (expected, 0.5, 1));
  }
}
GST_END_TEST

GST_START_TEST (unset_reduction_follows_the_new_estimators_default)
{
  static const struct {
    const gchar *old_preset, *new_preset, *new_preset_with_reduction;
  } cases[] = {{"@preset=light", "@preset=call", "@preset=call reduction=40"},
               {"@preset=call", "@preset=light", "@preset=light reduction=20"}};
  const Audio input = make_white_noise (RATE, 2, -30, 1);
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    double fade_start;
    assert_identical (
        process_with_change (cases[i].old_preset, cases[i].new_preset, input, 1.5, &fade_start),
        process_with_change (cases[i].old_preset, cases[i].new_preset_with_reduction, input, 1.5,
                             &fade_start));
  }
}
GST_END_TEST
#endif

GST_START_TEST (residual_noise_does_not_exceed_that_of_either_configuration)
{
  const Audio input =
      normalize_level (filter_one_pole (make_white_noise (RATE, 3, -30, 1), 0.9), -30);
  const Audio old_output = process_audio (OLD_CONFIG, input),
              new_output = process_audio (NEW_CONFIG, input);
  double fade_start, max_excess_db = -100;
  const Audio output = process_with_change (OLD_CONFIG, NEW_CONFIG, input, 2.003, &fade_start);
  for (int i = 0; i < 40; i++) {
    const double start = fade_start + 0.02 * i, end = start + 0.05;
    const double max_level_db = fmax (measure_level_db (slice_audio (old_output, start, end)),
                                      measure_level_db (slice_audio (new_output, start, end)));
    max_excess_db =
        fmax (max_excess_db, measure_level_db (slice_audio (output, start, end)) - max_level_db);
  }
  /* The spp tracker's estimate has a high variance. IMCRA needs a second to converge from it. */
  assert_below (max_excess_db,
                strstr (OLD_CONFIG, "=spp") && strstr (NEW_CONFIG, "=imcra") ? 1.5 : 0.5);
}
GST_END_TEST

/* `reduction` changes between 0 and 30 dB with the configuration, so the level of the 203 Hz tone
 * changes. A click would appear above 1500 Hz. */
GST_START_TEST (a_change_causes_no_click)
{
  const Audio input =
      mix_audio (make_tone (RATE, 2, -10, 203), make_white_noise (RATE, 2, -90, 1), 0);
  for (int is_level_rising = 0; is_level_rising < 2; is_level_rising++) {
    g_autofree gchar *old_properties =
                         g_strdup_printf ("%s reduction=%d", OLD_CONFIG, is_level_rising ? 30 : 0),
                     *new_properties =
                         g_strdup_printf ("%s reduction=%d", NEW_CONFIG, is_level_rising ? 0 : 30);
    double fade_start;
    const Audio output =
        process_with_change (old_properties, new_properties, input, 1.503, &fade_start);
    assert_below (
        20 * log10 (measure_peak (slice_audio (filter_band_pass (output, 1500, 8000), 1, 1.9)) /
                    measure_peak (input)),
        -50);
  }
}
GST_END_TEST

/* Returns `setting` with a frozen noise estimate of `density_db` at every frequency. A density far
 * below the input makes all gains 1, and one far above it makes them the floor of -20 dB. */
static gchar *
format_frozen_properties (const gchar *setting, int density_db)
{
  GString *text = g_string_new (setting);
  g_string_append_printf (text, " reduction=20 freeze-noise=true noise-profile=<%d", density_db);
  for (int i = 1; 31.25 * i <= 0.5 * RATE; i++)
    g_string_append_printf (text, ",%d", density_db);
  return g_string_free (g_string_append_c (text, '>'), FALSE);
}

/* The gains are constant, so only the changed property determines whether the signal is attenuated.
 * The input has no tone above 1500 Hz, so a click would appear above 3000 Hz. */
GST_START_TEST (remove_hum_and_keep_dtmf_change_without_a_shift_or_a_click)
{
  const struct {
    const gchar *settings[2]; /* indexed by whether the setting attenuates `signal` */
    int density_db;
    Audio signal;
  } cases[] = {
      {{"remove-hum=off", "remove-hum=on"},
       -150,
       make_hum (RATE, 3, -20, (HumSpec){50, 0, 1, 1, 20})},
      {{"keep-dtmf=true", "keep-dtmf=false"},
       0,
       mix_audio (make_tone (RATE, 3, -23, 770), make_tone (RATE, 3, -23, 1336), 0)},
  };
  const int case_index = __i__ / 2, ends_attenuated = __i__ % 2;
  const Audio input = add_white_noise (cases[case_index].signal, 60);
  const gchar *const *settings = cases[case_index].settings;
  g_autofree gchar *old_properties =
      format_frozen_properties (settings[!ends_attenuated], cases[case_index].density_db);
  double fade_start;
  const Audio output =
      process_with_change (old_properties, settings[ends_attenuated], input, 1.503, &fade_start);
  ck_assert_int_eq (output.length, input.length);

  const double intervals[2][2] = {{1, fade_start}, {1.55, 2.9}};
  const double *attenuated = intervals[ends_attenuated], *passed = intervals[!ends_attenuated];
  assert_near (measure_attenuation_db (input, output, attenuated[0], attenuated[1]), 20, 1);
  assert_above (measure_snr_db (slice_audio (input, passed[0], passed[1]),
                                slice_audio (output, passed[0], passed[1])),
                30);
  assert_below (
      20 * log10 (measure_peak (slice_audio (filter_band_pass (output, 3000, 8000), 1, 2.9)) /
                  measure_peak (input)),
      -50);
}
GST_END_TEST

GST_START_TEST (a_new_latency_is_posted_once_and_equals_the_maximum_delay)
{
  static const struct {
    const gchar *properties;
    guint milliseconds, message_count;
  } steps[] = {{"lookahead=3", 80, 1},
               {"lookahead=0 framing=low-latency", 8, 1},
               {"snr-estimator=recursive", 8, 0},
               {"framing=standard lookahead=2", 48, 1}};
  const Audio input = make_white_noise (RATE, 0.2, -30, 1);
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_audio (fixture, input);
  gst_bus_set_flushing (fixture->bus, TRUE);
  gst_bus_set_flushing (fixture->bus, FALSE);
  for (int i = 0; i < ARRAY_LENGTH (steps); i++) {
    set_properties (fixture, steps[i].properties);
    push_samples (fixture, input.samples, 1, 1);
    ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_LATENCY, ""), steps[i].message_count);
    ck_assert_uint_eq (query_latency (fixture), steps[i].milliseconds * GST_MSECOND);
    fixture->max_delay = 0;
    push_samples (fixture, input.samples, input.length, 1);
    ck_assert_uint_eq (fixture->max_delay + samples_to_time (1, RATE), query_latency (fixture));
  }
}
GST_END_TEST

static void
push_short_noise (Fixture *fixture)
{
  push_audio (fixture, make_white_noise (RATE, 0.05, -30, 1));
}

/* Each notification pushes audio, to simulate a streaming thread that runs between two changes. */
GST_START_TEST (properties_that_are_set_together_cause_one_change)
{
  g_autoptr (Fixture) fixture = fixture_new ("@preset=recording");
  push_short_noise (fixture);
  count_messages (fixture, GST_MESSAGE_LATENCY, "");
  g_signal_connect_swapped (fixture->element, "notify", G_CALLBACK (push_short_noise), fixture);
  ck_assert (gst_preset_load_preset (GST_PRESET (fixture->element), "call"));
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_LATENCY, ""), 1);
  ck_assert_uint_eq (query_latency (fixture), 8 * GST_MSECOND);

  g_object_freeze_notify (G_OBJECT (fixture->element));
  set_properties (fixture, "framing=economy");
  push_short_noise (fixture);
  set_properties (fixture, "lookahead=1");
  g_object_thaw_notify (G_OBJECT (fixture->element));
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_LATENCY, ""), 1);
  ck_assert_uint_eq (query_latency (fixture), 48 * GST_MSECOND);
}
GST_END_TEST

/* A chord that starts after `freeze-noise` is set is not attenuated. The estimate comes from the
 * default configuration, which `freeze-noise` replaces with `fused`. */
GST_START_TEST (freezing_preserves_the_estimate_and_passes_later_tones)
{
  const Audio chord = mix_audio (make_tone (RATE, 4, -20, 523), make_tone (RATE, 4, -20, 3136), 0);
  const Audio input = mix_audio (make_white_noise (RATE, 6, -40, 1), chord, 1.5);
  double fade_start;
  const Audio output = process_with_change ("", "freeze-noise=true", input, 1.2, &fade_start);
  assert_near (measure_attenuation_db (input, output, 1.3, 1.45), 20, 1);
  assert_below (measure_attenuation_db (input, output, 1.6, 5.4), 0.5);
}
GST_END_TEST

/* The tone starts before the past input that the new enhancer reprocesses. It is passed only if the
 * noise estimate from before the tone was transferred. */
GST_START_TEST (the_noise_estimate_is_transferred)
{
  const Audio input =
      mix_audio (make_white_noise (RATE, 2.5, -40, 1), make_tone (RATE, 1.5, -20, 3000), 1);
  double fade_start;
  const Audio output = process_with_change ("noise-estimator=imcra noise-window=4000000000",
                                            "snr-estimator=recursive", input, 1.8, &fade_start);
  assert_below (measure_attenuation_db (input, output, 1.7, 2.2), 1);
}
GST_END_TEST

GST_START_TEST (a_change_and_a_flush_equal_a_new_element)
{
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 0, 1), 10);
  g_autoptr (Fixture) fixture = fixture_new (configs[ARRAY_LENGTH (configs) - 1 - __i__]);
  push_audio (fixture, make_white_noise (RATE, 0.5, -10, 1));
  set_properties (fixture, configs[__i__]);
  push_audio (fixture, make_white_noise (RATE, 0.01 * (__i__ % 2), -10, 1));
  flush_and_seek (fixture, 0);
  push_audio (fixture, input);
  assert_identical (drain_and_get_output (fixture), process_audio (configs[__i__], input));
}
GST_END_TEST

GST_START_TEST (a_setting_that_becomes_unsupported_warns_once)
{
  g_autoptr (Fixture) fixture = fixture_new ("snr-estimator=recursive min-snr=-10");
  static const gchar *const steps[] = {"snr-estimator=fused", "noise-estimator=spp"};
  for (int i = 0; i < ARRAY_LENGTH (steps); i++) {
    set_properties (fixture, steps[i]);
    push_short_noise (fixture);
    ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_WARNING, "min-snr"), i == 0);
  }
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, changes_preserve_every_sample_and_timestamp, 0, 2);
  tcase_add_test (tests, a_change_preserves_the_bytes_of_a_partial_sample);
  tcase_add_loop_test (tests, a_statistical_estimator_converges_within_100_ms, 0,
                       IS_SANITIZED ? STATISTICAL_PAIR_COUNT
                                    : ARRAY_LENGTH (configs) * STATISTICAL_COUNT);
#if WITH_LEARNED
  tcase_add_loop_test (tests, the_network_is_primed_with_the_past_input, 0,
                       IS_SANITIZED ? 1 : ARRAY_LENGTH (configs) - STATISTICAL_COUNT);
  tcase_add_test (tests, unset_reduction_follows_the_new_estimators_default);
#endif
  tcase_add_loop_test (tests, residual_noise_does_not_exceed_that_of_either_configuration, 0,
                       STATISTICAL_PAIR_COUNT);
  tcase_add_loop_test (tests, a_change_causes_no_click, 0, STATISTICAL_PAIR_COUNT);
  tcase_add_loop_test (tests, remove_hum_and_keep_dtmf_change_without_a_shift_or_a_click, 0, 4);
  tcase_add_test (tests, a_new_latency_is_posted_once_and_equals_the_maximum_delay);
  tcase_add_test (tests, properties_that_are_set_together_cause_one_change);
  tcase_add_test (tests, freezing_preserves_the_estimate_and_passes_later_tones);
  tcase_add_test (tests, the_noise_estimate_is_transferred);
  tcase_add_loop_test (tests, a_change_and_a_flush_equal_a_new_element, 0, ARRAY_LENGTH (configs));
  tcase_add_test (tests, a_setting_that_becomes_unsupported_warns_once);
}
