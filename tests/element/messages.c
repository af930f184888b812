/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bus messages, and the level meta. */
#include "fixture.h"

#define TO_SECONDS(time) ((double)(time) / GST_SECOND)

/* Returns 2.503 s of noise at -40 dBFS, with a vowel at -25 dBFS from 1.0 to 1.5 s. */
static Audio
make_vowel_in_noise ()
{
  return mix_audio (make_white_noise (RATE, 2.503, -40, 1), make_vowel (RATE, 0.5, -25), 1);
}

static GPtrArray *
collect_messages (const gchar *properties, Audio input, const gchar *name)
{
  g_autoptr (Fixture) fixture = fixture_new (properties);
  push_audio (fixture, input);
  drain_and_get_output (fixture);
  return take_structures (fixture, name);
}

static gboolean
is_speech (const GstStructure *structure)
{
  return g_value_get_boolean (gst_structure_get_value (structure, "speech"));
}

GST_START_TEST (nothing_is_posted_by_default)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_audio (fixture, make_vowel_in_noise ());
  drain_and_get_output (fixture);
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING, ""), 0);
}
GST_END_TEST

/* Seeks to 7 s, then returns the messages for 2.503 s of noise with speech from 1.0 to 1.5 s. */
static GPtrArray *
collect_messages_after_seek (const gchar *variant)
{
  g_autofree gchar *properties =
      g_strconcat ("post-messages=true speech-hold=0 ", variant, nullptr);
  g_autoptr (Fixture) fixture = fixture_new (properties);
  push_audio (fixture, make_white_noise (RATE, 0.3, -10, 2));
  flush_and_seek (fixture, 7 * GST_SECOND);
  g_ptr_array_unref (take_structures (fixture, "specenhance"));
  push_audio (fixture, mix_audio (make_white_noise (RATE, 2.503, -40, 1),
                                  slice_audio (load_speech (RATE), 1.3, 1.8), 1));
  drain_and_get_output (fixture);
  return take_structures (fixture, "specenhance");
}

/* With speech-hold=0, `speech` is the thresholded probability, whichever estimator computes it. */
GST_START_TEST (frame_messages_are_contiguous_after_a_seek)
{
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autoptr (GPtrArray) messages = collect_messages_after_seek (*variant);
    assert_contiguous_messages (messages, 7 * GST_SECOND, 2503 * GST_MSECOND);
    const GstClockTime hop_duration = get_time_field (messages->pdata[1], "duration");
    assert_near (messages->len, 2.503 / TO_SECONDS (hop_duration) + 1, 1);
    for (guint i = 0; i < messages->len; i++) {
      const double probability = get_double_field (messages->pdata[i], "speech-probability");
      ck_assert (probability >= 0 && probability <= 1);
      ck_assert_int_eq (is_speech (messages->pdata[i]), probability > 0.5);
    }
  }
}
GST_END_TEST

GST_START_TEST (a_speech_onset_is_reported_within_17_ms)
{
  for (const gchar *const *variant = statistical_variants; *variant; variant++) {
    g_autoptr (GPtrArray) messages = collect_messages_after_seek (*variant);
    guint onset = messages->len / 4;
    while (onset + 1 < messages->len &&
           get_double_field (messages->pdata[onset], "speech-probability") < 0.6)
      onset++;
    assert_near (TO_SECONDS (get_time_field (messages->pdata[onset], "running-time")), 1, 0.017);
  }
}
GST_END_TEST

GST_START_TEST (noise_level_and_snr_describe_the_input)
{
  g_autoptr (GPtrArray) messages = collect_messages (
      FUSED "post-messages=true",
      concatenate_audio (make_vowel_in_noise (), make_silence (RATE, 0.2)), "specenhance");
  const GstStructure *in_noise = messages->pdata[55], *in_vowel = messages->pdata[80];
  assert_near (get_double_field (in_noise, "noise-level"), -40, 1);
  assert_below (get_double_field (in_noise, "snr"), -15);
  assert_near (get_double_field (in_vowel, "snr"), 15, 1.5);
  const GstStructure *in_silence = messages->pdata[messages->len - 2];
  ck_assert (get_double_field (in_silence, "speech-probability") == 0);
  ck_assert (get_double_field (in_silence, "snr") == -120);

  g_autoptr (GPtrArray) silence_messages =
      collect_messages ("post-messages=true", make_silence (RATE, 0.1), "specenhance");
  ck_assert (get_double_field (silence_messages->pdata[2], "noise-level") == -120);
}
GST_END_TEST

GST_START_TEST (output_level_measures_the_samples_of_its_message)
{
  static const gchar *const cases[] = {"",
                                       "framing=standard lookahead=2",
                                       "framing=low-latency",
                                       "interval=100000000",
                                       "residual=true",
                                       "bypass=true"};
  g_autofree gchar *properties = g_strconcat ("post-messages=true ", cases[__i__], nullptr);
  const Audio input = concatenate_audio (make_vowel_in_noise (), make_silence (RATE, 0.3)),
              output = process_audio (properties, input);
  g_autoptr (GPtrArray) messages = collect_messages (properties, input, "specenhance");
  assert_contiguous_messages (messages, 0, 2803 * GST_MSECOND);
  for (guint i = 0; i < messages->len; i++) {
    const double start = TO_SECONDS (get_time_field (messages->pdata[i], "timestamp"));
    const double end = start + TO_SECONDS (get_time_field (messages->pdata[i], "duration"));
    assert_near (get_double_field (messages->pdata[i], "output-level"),
                 fmax (measure_level_db (slice_audio (output, start, end)), -120), 1e-3);
  }
}
GST_END_TEST

GST_START_TEST (intervals_average_their_frames)
{
  g_autoptr (GPtrArray) frames =
      collect_messages ("post-messages=true", make_vowel_in_noise (), "specenhance");
  g_autoptr (GPtrArray) intervals = collect_messages ("post-messages=true interval=100000000",
                                                      make_vowel_in_noise (), "specenhance");
  assert_contiguous_messages (intervals, 0, 2503 * GST_MSECOND);
  assert_near (intervals->len, 25.5, 1);
  for (guint i = 0, frame_index = 0; i < intervals->len; i++) {
    const GstStructure *interval = intervals->pdata[i];
    const GstClockTime end =
        get_time_field (interval, "timestamp") + get_time_field (interval, "duration");
    double sum = 0;
    int frame_count = 0;
    gboolean has_speech = FALSE;
    for (; frame_index < frames->len &&
           get_time_field (frames->pdata[frame_index], "timestamp") < end;
         frame_index++, frame_count++) {
      sum += get_double_field (frames->pdata[frame_index], "speech-probability");
      has_speech |= is_speech (frames->pdata[frame_index]);
    }
    assert_near (get_double_field (interval, "speech-probability"), sum / frame_count, 1e-9);
    ck_assert_int_eq (is_speech (interval), has_speech);
  }
}
GST_END_TEST

static double
get_array_entry (const GstStructure *structure, const gchar *name, guint size, guint index)
{
  const GValue *array = gst_structure_get_value (structure, name);
  ck_assert_uint_eq (gst_value_array_get_size (array), size);
  return g_value_get_double (gst_value_array_get_value (array, index));
}

GST_START_TEST (details_are_per_bin)
{
  const Audio input =
      mix_audio (make_white_noise (RATE, 1.5, -40, 1), make_tone (RATE, 0.5, -30, 1000), 1);
  g_autoptr (GPtrArray) messages = collect_messages (
      FUSED "post-messages=true interval=100000000 message-details=presence+noise+prior-snr+gain",
      input, "specenhance");
  const GstStructure *message = messages->pdata[12];
  ck_assert (get_double_field (message, "bin-width") == 31.25);
  ck_assert (!gst_structure_has_field (message, "channel-snr"));
  assert_above (get_array_entry (message, "presence", 257, 32), 0.9);
  assert_below (get_array_entry (message, "presence", 257, 200), 0.1);
  assert_near (get_array_entry (message, "noise", 257, 200), -40 - 10 * log10 (RATE / 2.0), 3);
  assert_above (get_array_entry (message, "prior-snr", 257, 32), 12);
  assert_near (get_array_entry (message, "gain", 257, 32), 1, 0.05);
  assert_near (get_array_entry (message, "gain", 257, 200), 0.1, 0.03);
}
GST_END_TEST

GST_START_TEST (details_are_per_channel)
{
  const Audio left = make_white_noise (RATE, 1.3, -20, 2), right = make_vowel_in_noise (),
              stereo = make_silence (RATE, 2.6);
  for (int i = 0; i < stereo.length; i++)
    stereo.samples[i] = (i % 2 ? right : left).samples[i / 2];
  g_autoptr (Fixture) fixture = fixture_new_with_format (
      FUSED "post-messages=true message-details=channels", GST_AUDIO_FORMAT_F32, RATE, 2);
  push_audio (fixture, stereo);
  g_autoptr (GPtrArray) messages = take_structures (fixture, "specenhance");
  const GstStructure *message = messages->pdata[75];
  assert_below (get_array_entry (message, "channel-speech-probability", 2, 0), 0.2);
  assert_above (get_double_field (message, "speech-probability"), 0.8);
  ck_assert (get_array_entry (message, "channel-speech-probability", 2, 1) ==
             get_double_field (message, "speech-probability"));
  assert_near (get_array_entry (message, "channel-noise-level", 2, 0), -20, 1);
  assert_near (get_array_entry (message, "channel-snr", 2, 1), 15, 1.5);
  assert_near (get_double_field (message, "noise-level"), -23, 1);
}
GST_END_TEST

/* Asserts that the `specenhance-speech` messages alternate between start and end, at the times in
 * `edges`, in seconds. */
static void
assert_speech_edges (const gchar *properties, Audio input, const double *edges, guint edge_count)
{
  g_autoptr (GPtrArray) events = collect_messages (properties, input, "specenhance-speech");
  ck_assert_uint_eq (events->len, edge_count);
  for (guint i = 0; i < edge_count; i++) {
    ck_assert_int_eq (is_speech (events->pdata[i]), i % 2 == 0);
    assert_near (TO_SECONDS (get_time_field (events->pdata[i], "stream-time")), edges[i], 0.035);
  }
}

GST_START_TEST (speech_events_merge_short_pauses_and_have_the_edge_timestamps)
{
  const Audio input = mix_audio (make_vowel_in_noise (), make_vowel (RATE, 0.2, -31), 1.65);
  assert_speech_edges (FUSED "post-speech-events=true", input, (double[]){1, 1.85}, 2);
  assert_speech_edges (FUSED "post-speech-events=true speech-hold=50000000", input,
                       (double[]){1, 1.5, 1.65, 1.85}, 4);
  assert_speech_edges (FUSED "post-speech-events=true", slice_audio (input, 0, 1.3),
                       (double[]){1, 1.3}, 2);
  assert_speech_edges (FUSED "post-speech-events=true speech-threshold=1", input, nullptr, 0);
}
GST_END_TEST

GST_START_TEST (clicks_are_not_speech_and_a_short_word_is)
{
  Audio input = mix_audio (make_white_noise (RATE, 4, -40, 1), make_vowel (RATE, 0.15, -25), 2.5);
  static const double clicks[] = {1, 1.2, 1.4, 1.6, 3.1, 3.3};
  for (int i = 0; i < ARRAY_LENGTH (clicks); i++)
    input = mix_audio (input, make_white_noise (RATE, 0.003, -15, i), clicks[i]);
  assert_speech_edges (FUSED "post-speech-events=true", input, (double[]){2.5, 2.65}, 2);
  assert_speech_edges (FUSED "post-speech-events=true speech-min-duration=0", input,
                       (double[]){1, 1.62, 2.5, 2.65, 3.1, 3.32}, 6);
  assert_speech_edges (FUSED "post-speech-events=true speech-min-duration=250000000", input,
                       nullptr, 0);
}
GST_END_TEST

GST_START_TEST (repeated_clicks_do_not_keep_a_segment_open)
{
  Audio input = make_vowel_in_noise ();
  for (int i = 0; i < 5; i++)
    input = mix_audio (input, make_white_noise (RATE, 0.003, -15, i), 1.7 + 0.17 * i);
  assert_speech_edges (FUSED "post-speech-events=true", input, (double[]){1, 1.72}, 2);
}
GST_END_TEST

GST_START_TEST (reporting_never_changes_the_audio)
{
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autofree gchar *properties = g_strconcat (
        "post-messages=true message-details=presence post-speech-events=true speech-threshold=0.9 "
        "speech-hold=0 audio-level-meta=true ",
        *variant, nullptr);
    assert_identical (process_audio (properties, make_vowel_in_noise ()),
                      process_audio (*variant, make_vowel_in_noise ()));
  }
}
GST_END_TEST

GST_START_TEST (level_metas_describe_the_output)
{
  g_autoptr (Fixture) fixture = fixture_new (FUSED "audio-level-meta=true");
  push_audio (fixture, concatenate_audio (make_vowel_in_noise (), make_silence (RATE, 0.2)));
  const Audio output = drain_and_get_output (fixture);
  for (guint i = 0; i < fixture->buffers->len; i++) {
    GstBuffer *buffer = get_output_buffer (fixture, i);
    const GstAudioLevelMeta *meta = gst_buffer_get_audio_level_meta (buffer);
    const double start = TO_SECONDS (GST_BUFFER_PTS (buffer));
    const double level_db = measure_level_db (
        slice_audio (output, start, start + TO_SECONDS (GST_BUFFER_DURATION (buffer))));
    assert_near (meta->level, fmin (-level_db, 127), 0.51);
    if (start < 0.95 || start > 1.9)
      ck_assert (!meta->voice_activity);
    if (start > 0.99 && start < 1.75)
      ck_assert (meta->voice_activity);
  }
}
GST_END_TEST

GST_START_TEST (a_backward_timestamp_jump_ends_speech)
{
  g_autoptr (Fixture) fixture = fixture_new (FUSED "post-speech-events=true");
  fixture->base_pts = 10 * GST_SECOND;
  push_audio (fixture, slice_audio (make_vowel_in_noise (), 0, 1.3));
  fixture->base_pts = 0;
  push_audio (fixture, make_silence (RATE, 1));
  g_autoptr (GPtrArray) events = take_structures (fixture, "specenhance-speech");
  ck_assert_uint_eq (events->len, 2);
  assert_near (TO_SECONDS (get_time_field (events->pdata[1], "timestamp")), 11.3, 0.001);
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_test (tests, nothing_is_posted_by_default);
  tcase_add_test (tests, frame_messages_are_contiguous_after_a_seek);
  tcase_add_test (tests, a_speech_onset_is_reported_within_17_ms);
  tcase_add_test (tests, noise_level_and_snr_describe_the_input);
  tcase_add_loop_test (tests, output_level_measures_the_samples_of_its_message, 0, 6);
  tcase_add_test (tests, intervals_average_their_frames);
  tcase_add_test (tests, details_are_per_bin);
  tcase_add_test (tests, details_are_per_channel);
  tcase_add_test (tests, speech_events_merge_short_pauses_and_have_the_edge_timestamps);
  tcase_add_test (tests, clicks_are_not_speech_and_a_short_word_is);
  tcase_add_test (tests, repeated_clicks_do_not_keep_a_segment_open);
  tcase_add_test (tests, reporting_never_changes_the_audio);
  tcase_add_test (tests, level_metas_describe_the_output);
  tcase_add_test (tests, a_backward_timestamp_jump_ends_speech);
}
