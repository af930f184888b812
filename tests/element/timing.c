/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Timestamps, offsets, flags and latency. */
#include "fixture.h"

GST_START_TEST (output_has_the_input_timestamps)
{
  const Audio input = make_white_noise (44100, 0.4, -20, 1);
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autoptr (Fixture) fixture =
        fixture_new_with_format (*variant, GST_AUDIO_FORMAT_F32, 44100, 1);
    fixture->base_pts = 5 * GST_SECOND + 7;
    GstBuffer *first = create_next_buffer (fixture, input.samples, 1);
    GST_BUFFER_FLAG_SET (first, GST_BUFFER_FLAG_DISCONT);
    push_buffer (fixture, first);
    push_samples (fixture, input.samples, input.length, RANDOM_SIZES);
    drain_and_get_output (fixture);
    assert_contiguous_output (fixture, fixture->base_pts, 0);
  }
}
GST_END_TEST

GST_START_TEST (timestamp_rounding_errors_do_not_accumulate)
{
  const Audio input = make_silence (44100, 10.001);
  g_autoptr (Fixture) fixture = fixture_new_with_format (FUSED, GST_AUDIO_FORMAT_F32, 44100, 1);
  const guint64 seconds = is_soak_test () ? 3600 : 600;
  while (fixture->position < seconds * 44100) {
    g_ptr_array_set_size (fixture->buffers, 0);
    push_buffer (fixture, create_next_buffer (fixture, input.samples, input.length));
  }
  drain_and_get_output (fixture);
  GstBuffer *last = get_output_buffer (fixture, 1);
  ck_assert_uint_eq (GST_BUFFER_OFFSET_END (last), fixture->position);
  ck_assert_uint_eq (GST_BUFFER_PTS (last) + GST_BUFFER_DURATION (last),
                     fixture->position * GST_SECOND / 44100);
}
GST_END_TEST

GST_START_TEST (missing_timestamps_count_from_the_segment_start)
{
  g_autoptr (Fixture) fixture = fixture_new ("post-messages=true");
  GstSegment byte_segment;
  gst_segment_init (&byte_segment, GST_FORMAT_BYTES);
  if (__i__)
    push_event (fixture, gst_event_new_segment (&byte_segment));
  else
    push_segment (fixture, 2 * GST_SECOND, 1);
  for (; fixture->position < 3000; fixture->position += 300)
    push_buffer (fixture, gst_buffer_new_memdup (make_white_noise (RATE, 1, -20, 1).samples,
                                                 300 * sizeof (float)));
  drain_and_get_output (fixture);
  assert_contiguous_output (fixture, fixture->base_pts, GST_BUFFER_OFFSET_NONE);
  g_autoptr (GPtrArray) messages = take_structures (fixture, "specenhance");
  ck_assert_uint_eq (get_time_field (messages->pdata[0], "running-time"),
                     __i__ ? GST_CLOCK_TIME_NONE : 0);
}
GST_END_TEST

/* Pushes 10 ms buffers. Each PTS is offset by `drift` times its position, plus a uniform random
 * error within +-`jitter`. */
static void
push_with_timestamp_errors (Fixture *fixture, Audio input, double drift, GstClockTime jitter)
{
  guint64 seed = 1;
  fixture->base_pts = GST_SECOND;
  for (int n = 0; n < input.length; n += RATE / 100) {
    GstBuffer *buffer = create_next_buffer (fixture, input.samples + n, RATE / 100);
    const double random_error = n > 0 ? (2 * sample_uniform (&seed) - 1) * (double)jitter : 0;
    GST_BUFFER_PTS (buffer) += (gint64)(drift * n / RATE * GST_SECOND + random_error);
    push_buffer (fixture, buffer);
  }
}

GST_START_TEST (jitter_changes_neither_audio_nor_timestamps)
{
  const Audio input = make_white_noise (RATE, 3, -20, 1);
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_with_timestamp_errors (fixture, input, 0, 10 * GST_MSECOND);
  assert_identical (drain_and_get_output (fixture), process_audio ("", input));
  assert_contiguous_output (fixture, GST_SECOND, 0);
}
GST_END_TEST

/* The total drift is 120 ms, as from a clock error of 100 ppm over 20 minutes. */
GST_START_TEST (drift_changes_the_timestamps_but_not_the_audio)
{
  const double duration = is_soak_test () ? 120 : 40;
  const Audio input = make_white_noise (RATE, duration, -20, 1);
  const double drift = (__i__ ? 0.12 : -0.12) / duration;
  g_autoptr (Fixture) fixture = fixture_new (FUSED);
  push_with_timestamp_errors (fixture, input, drift, 0);
  assert_identical (drain_and_get_output (fixture), process_audio (FUSED, input));
  GstBuffer *last = get_output_buffer (fixture, fixture->buffers->len - 1);
  assert_near ((double)(GST_BUFFER_PTS (last) + GST_BUFFER_DURATION (last)) / GST_SECOND,
               1 + duration * (1 + drift), 0.045);
  ck_assert_uint_eq (count_disconts (fixture), 1);
}
GST_END_TEST

GST_START_TEST (a_discont_or_a_timestamp_jump_drains)
{
  const Audio noise = make_white_noise (RATE, 0.1, -10, 1), silence = make_silence (RATE, 0.1);
  g_autoptr (Fixture) fixture = fixture_new ("lookahead=2");
  push_audio (fixture, noise);
  const guint drained_index = fixture->buffers->len;
  fixture->base_pts = __i__ ? 5 * GST_SECOND : 20 * GST_MSECOND;
  GstBuffer *buffer = create_next_buffer (fixture, silence.samples, silence.length);
  if (!__i__)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  push_buffer (fixture, buffer);

  const Audio output = drain_and_get_output (fixture);
  ck_assert_int_eq (output.length, noise.length + silence.length);
  ck_assert (measure_peak (slice_audio (output, 0.1, 0.2)) == 0);
  ck_assert_uint_eq (GST_BUFFER_PTS (get_output_buffer (fixture, drained_index + 1)),
                     fixture->base_pts + 100 * GST_MSECOND);
  ck_assert (GST_BUFFER_IS_DISCONT (get_output_buffer (fixture, drained_index + 1)));
  ck_assert_uint_eq (count_disconts (fixture), 2);
}
GST_END_TEST

static void
push_with_flags (Fixture *fixture, Audio input, GstBufferFlags flags)
{
  GstBuffer *buffer = create_next_buffer (fixture, input.samples, input.length);
  GST_BUFFER_FLAG_SET (buffer, flags);
  push_buffer (fixture, buffer);
}

static GstBuffer *
find_buffer_at_offset (Fixture *fixture, guint64 offset)
{
  guint i = 0;
  while (GST_BUFFER_OFFSET (get_output_buffer (fixture, i)) != offset)
    i++;
  return get_output_buffer (fixture, i);
}

GST_START_TEST (consecutive_disconts_are_ignored_from_the_fourth)
{
  static const double jitters[] = {0, GST_MSECOND, 10 * GST_MSECOND};
  const Audio input = add_white_noise (slice_audio (load_speech (RATE), 0, 3), 10);
  g_autoptr (Fixture) fixture = fixture_new (FUSED);
  guint64 seed = 1;
  for (int i = 0; i < 300; i++) {
    fixture->base_pts = GST_SECOND + (gint64)((2 * sample_uniform (&seed) - 1) * jitters[__i__]);
    push_with_flags (fixture, slice_audio (input, i * 0.01, (i + 1) * 0.01),
                     GST_BUFFER_FLAG_DISCONT);
  }
  const Audio output = drain_and_get_output (fixture);
  ck_assert_int_eq (output.length, input.length);
  assert_above (measure_snr_db (process_audio (FUSED, input), output), 20);
  if (jitters[__i__] <= GST_MSECOND)
    ck_assert_uint_eq (count_disconts (fixture), 3);
}
GST_END_TEST

GST_START_TEST (packet_loss_among_consecutive_disconts_shifts_the_timestamps)
{
  const Audio packet = make_white_noise (RATE, 0.01, -20, 1);
  g_autoptr (Fixture) fixture = fixture_new ("");
  for (int i = 0; i < 20; i++) {
    fixture->base_pts = i < 10 ? 0 : 10 * GST_MSECOND;
    push_with_flags (fixture, packet, GST_BUFFER_FLAG_DISCONT);
  }
  drain_and_get_output (fixture);
  ck_assert_uint_eq (GST_BUFFER_PTS (find_buffer_at_offset (fixture, 1600)), 110 * GST_MSECOND);
  ck_assert (GST_BUFFER_IS_DISCONT (find_buffer_at_offset (fixture, 1600)));
}
GST_END_TEST

GST_START_TEST (resync_and_marker_stay_on_their_samples)
{
  const Audio input = make_white_noise (RATE, 0.5, -20, 1);
  const GstClockTimeDiff jump = __i__ ? 60 * GST_MSECOND : -60 * GST_MSECOND;
  g_autoptr (Fixture) fixture = fixture_new ("post-messages=true");
  push_with_flags (fixture, slice_audio (input, 0, 0.1), GST_BUFFER_FLAG_MARKER);
  push_with_flags (fixture, slice_audio (input, 0.1, 0.101), GST_BUFFER_FLAG_MARKER);
  fixture->base_pts += jump;
  push_with_flags (fixture, slice_audio (input, 0.101, 0.495), GST_BUFFER_FLAG_RESYNC);
  push_with_flags (fixture, slice_audio (input, 0.495, 0.5), GST_BUFFER_FLAG_MARKER);
  assert_identical (drain_and_get_output (fixture), process_audio ("", input));

  guint marker_count = 0, resync_count = 0;
  for (guint i = 0; i < fixture->buffers->len; i++) {
    GstBuffer *buffer = get_output_buffer (fixture, i);
    const gint64 offset = (gint64)GST_BUFFER_OFFSET (buffer);
    ck_assert_uint_eq (GST_BUFFER_PTS (buffer),
                       samples_to_time (offset, RATE) + (offset < 1616 ? 0 : jump));
    marker_count += GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_MARKER);
    resync_count += GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_RESYNC);
  }
  ck_assert (marker_count == 3 && resync_count == 1 && count_disconts (fixture) == 1);
  ck_assert (GST_BUFFER_FLAG_IS_SET (find_buffer_at_offset (fixture, 0), GST_BUFFER_FLAG_MARKER));
  ck_assert (
      GST_BUFFER_FLAG_IS_SET (find_buffer_at_offset (fixture, 1600), GST_BUFFER_FLAG_MARKER));
  ck_assert (
      GST_BUFFER_FLAG_IS_SET (find_buffer_at_offset (fixture, 1616), GST_BUFFER_FLAG_RESYNC));
  ck_assert (
      GST_BUFFER_FLAG_IS_SET (find_buffer_at_offset (fixture, 7920), GST_BUFFER_FLAG_MARKER));

  g_autoptr (GPtrArray) messages = take_structures (fixture, "specenhance");
  const GstStructure *last = messages->pdata[messages->len - 1];
  ck_assert_uint_eq (get_time_field (last, "timestamp") + get_time_field (last, "duration"),
                     500 * GST_MSECOND + jump);
}
GST_END_TEST

GST_START_TEST (input_is_clipped_to_the_segment)
{
  const Audio input = make_white_noise (RATE, 0.2, -20, 1);
  g_autoptr (Fixture) fixture = fixture_new ("reduction=0");
  push_segment (fixture, 25 * GST_MSECOND, 1);
  fixture->base_pts = 0;
  push_audio (fixture, input);
  assert_identical (drain_and_get_output (fixture), slice_audio (input, 0.025, 0.2));
  ck_assert_uint_eq (GST_BUFFER_PTS (get_output_buffer (fixture, 0)), 25 * GST_MSECOND);
}
GST_END_TEST

GST_START_TEST (the_latency_equals_the_measured_maximum_delay)
{
  static const int rates[] = {8000, 16000, 44100, 48000};
  for (const gchar *const *variant = variants; *variant; variant++) {
    for (int i = 0; i < ARRAY_LENGTH (rates); i++) {
      g_autoptr (Fixture) fixture =
          fixture_new_with_format (*variant, GST_AUDIO_FORMAT_F32, rates[i], 1);
      const Audio input = make_white_noise (rates[i], 0.33, -20, 1);
      push_samples (fixture, input.samples, input.length, 1);
      ck_assert_uint_ge (query_latency (fixture), fixture->max_delay);
      ck_assert_uint_le (query_latency (fixture),
                         fixture->max_delay + samples_to_time (1, rates[i]) + 3);
    }
  }
}
GST_END_TEST

GST_START_TEST (the_latency_is_a_frame_plus_the_look_ahead)
{
  static const struct {
    const gchar *properties;
    guint milliseconds;
  } cases[] = {
      {"", 32},
      {"lookahead=3", 32 + 3 * 16},
      {"framing=standard lookahead=5", 32 + 5 * 8},
      {"snr-estimator=recursive lookahead=3", 32 + 3 * 8},
      {"snr-estimator=decision-directed lookahead=1", 32 + 8},
      {"framing=low-latency", 8},
      {"framing=low-latency lookahead=2", 8 + 2 * 4},
  };
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    g_autoptr (Fixture) fixture = fixture_new_without_caps (cases[i].properties);
    ck_assert_uint_eq (query_latency (fixture), cases[i].milliseconds * GST_MSECOND);
    set_format (fixture, GST_AUDIO_FORMAT_S16, RATE, 1);
    gst_harness_set_upstream_latency (fixture->harness, 7 * GST_MSECOND);
    ck_assert_uint_eq (query_latency (fixture), (cases[i].milliseconds + 7) * GST_MSECOND);
  }
}
GST_END_TEST

GST_START_TEST (a_latency_change_posts_a_message)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_LATENCY, ""), 1);
  set_format (fixture, GST_AUDIO_FORMAT_F32, 48000, 1);
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_LATENCY, ""), 0);
  set_format (fixture, GST_AUDIO_FORMAT_F32, 44100, 1);
  ck_assert_uint_eq (count_messages (fixture, GST_MESSAGE_LATENCY, ""), 1);
}
GST_END_TEST

GST_START_TEST (drift_causes_no_drain_with_half_the_timestamps_missing)
{
  const Audio input = make_white_noise (RATE, 12, -20, 1);
  g_autoptr (Fixture) fixture = fixture_new (FUSED);
  for (int n = 0; n < input.length; n += 160) {
    GstBuffer *buffer = create_next_buffer (fixture, input.samples + n, 160);
    GST_BUFFER_PTS (buffer) = n % 320 ? GST_CLOCK_TIME_NONE : GST_BUFFER_PTS (buffer) / 40 * 41;
    push_buffer (fixture, buffer);
  }
  assert_identical (drain_and_get_output (fixture), process_audio (FUSED, input));
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_test (tests, output_has_the_input_timestamps);
  tcase_add_test (tests, timestamp_rounding_errors_do_not_accumulate);
  tcase_add_loop_test (tests, missing_timestamps_count_from_the_segment_start, 0, 2);
  tcase_add_test (tests, jitter_changes_neither_audio_nor_timestamps);
  tcase_add_loop_test (tests, drift_changes_the_timestamps_but_not_the_audio, 0, 2);
  tcase_add_loop_test (tests, a_discont_or_a_timestamp_jump_drains, 0, 2);
  tcase_add_loop_test (tests, consecutive_disconts_are_ignored_from_the_fourth, 0, 3);
  tcase_add_test (tests, packet_loss_among_consecutive_disconts_shifts_the_timestamps);
  tcase_add_loop_test (tests, resync_and_marker_stay_on_their_samples, 0, 2);
  tcase_add_test (tests, input_is_clipped_to_the_segment);
  tcase_add_test (tests, the_latency_equals_the_measured_maximum_delay);
  tcase_add_test (tests, the_latency_is_a_frame_plus_the_look_ahead);
  tcase_add_test (tests, a_latency_change_posts_a_message);
  tcase_add_test (tests, drift_causes_no_drain_with_half_the_timestamps_missing);
}
