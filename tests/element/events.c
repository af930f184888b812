/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The effect of each event and state change on the buffered audio and on the noise estimate. */
#include <stdio.h>

#include "fixture.h"

static Audio
make_noise (double seconds, uint64_t seed)
{
  return make_white_noise (RATE, seconds, -30, seed);
}

/* If the noise estimate was preserved, a tone at the start of the input is not attenuated. A new
 * element initializes its estimate from that tone, and attenuates it. */
static void
assert_noise_estimate_preserved (Fixture *fixture)
{
  g_ptr_array_set_size (fixture->buffers, 0);
  const Audio input = concatenate_audio (make_tone (RATE, 0.3, -15, 3000), make_noise (0.3, 9));
  push_audio (fixture, input);
  const Audio output = drain_and_get_output (fixture);
  assert_below (measure_attenuation_db (input, output, 0.1, 0.25), 1);
  assert_above (measure_attenuation_db (input, process_audio (FUSED, input), 0.1, 0.25), 1);
}

GST_START_TEST (eos_with_no_data_or_caps_is_forwarded)
{
  g_autoptr (Fixture) fixture = __i__ ? fixture_new ("") : fixture_new_without_caps ("");
  drain_and_get_output (fixture);
  ck_assert_str_eq (fixture->event_log->str, "E");
}
GST_END_TEST

static GstFlowReturn
chain_with_error (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  gst_buffer_unref (buffer);
  return GST_FLOW_ERROR;
}

GST_START_TEST (eos_is_forwarded_when_the_drain_push_fails)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_audio (fixture, make_noise (0.01, 1));
  gst_pad_set_chain_function (fixture->harness->sinkpad, chain_with_error);
  drain_and_get_output (fixture);
  ck_assert_str_eq (fixture->event_log->str, "bE");
}
GST_END_TEST

GST_START_TEST (discontinuity_events_drain_first_and_preserve_the_estimate)
{
  static const gchar *const expected_logs[] = {"bS", "bDS", "bG", "bC", "b"};
  g_autoptr (Fixture) fixture = fixture_new (FUSED);
  push_audio (fixture, make_noise (1, 1));
  if (__i__ == 1)
    push_event (fixture, gst_event_new_segment_done (GST_FORMAT_TIME, GST_SECOND));
  if (__i__ <= 1)
    push_segment (fixture, __i__ ? 0 : 3 * GST_SECOND, 1);
  if (__i__ == 2) {
    push_event (fixture, gst_event_new_gap (GST_SECOND, 50 * GST_MSECOND));
    fixture->base_pts = 50 * GST_MSECOND;
  }
  if (__i__ == 3)
    set_format (fixture, GST_AUDIO_FORMAT_S16, RATE, 1);
  if (__i__ == 4)
    push_event (fixture, gst_event_new_stream_group_done (1));
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): add_tests sets the loop's bounds */
  ck_assert_str_eq (fixture->event_log->str, expected_logs[__i__]);
  ck_assert_int_eq (get_output (fixture).length, RATE);
  set_format (fixture, GST_AUDIO_FORMAT_F32, RATE, 1);
  assert_noise_estimate_preserved (fixture);
}
GST_END_TEST

GST_START_TEST (other_events_do_not_affect_the_audio)
{
  const Audio input = make_noise (0.2, 1);
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_audio (fixture, slice_audio (input, 0, 0.1));
  static const GstEventType sticky_types[] = {GST_EVENT_STREAM_START, GST_EVENT_CAPS,
                                              GST_EVENT_SEGMENT};
  for (int i = 0; i < ARRAY_LENGTH (sticky_types); i++) {
    g_autoptr (GstEvent) event =
        gst_pad_get_sticky_event (fixture->harness->srcpad, sticky_types[i], 0);
    push_event (fixture, gst_event_copy (event));
  }
  push_event (fixture, gst_event_new_tag (gst_tag_list_new (GST_TAG_TITLE, "title", nullptr)));
  gst_harness_push_upstream_event (fixture->harness, gst_event_new_reconfigure ());
  gst_element_set_state (fixture->element, GST_STATE_PAUSED);
  gst_element_set_state (fixture->element, GST_STATE_PLAYING);
  push_audio (fixture, slice_audio (input, 0.1, 0.2));
  assert_identical (drain_and_get_output (fixture), process_audio ("", input));
}
GST_END_TEST

enum { FLUSH, NEW_STREAM, NEW_RATE, RESTART, RESET_TYPE_COUNT };

GST_START_TEST (a_reset_clears_all_state)
{
  const Audio first_input = make_white_noise (RATE, 0.5, -10, 1),
              second_input = add_white_noise (slice_audio (load_speech (RATE), 0, 1), 10);
  for (const gchar *const *variant = variants; *variant; variant++) {
    g_autoptr (Fixture) fixture = fixture_new_with_format (*variant, GST_AUDIO_FORMAT_F32,
                                                           __i__ == NEW_RATE ? 8000 : RATE, 1);
    push_audio (fixture, first_input);
    if (__i__ == FLUSH)
      flush_and_seek (fixture, 0);
    if (__i__ == RESTART) {
      gst_element_set_state (fixture->element, GST_STATE_READY);
      gst_element_set_state (fixture->element, GST_STATE_PLAYING);
    }
    if (__i__ == NEW_STREAM || __i__ == RESTART)
      push_event (fixture, gst_event_new_stream_start ("second"));
    set_format (fixture, GST_AUDIO_FORMAT_F32, RATE, 1);
    push_segment (fixture, 0, 1);
    if (__i__ == NEW_STREAM || __i__ == NEW_RATE)
      ck_assert_int_eq (get_output (fixture).length, first_input.length);

    g_ptr_array_set_size (fixture->buffers, 0);
    push_audio (fixture, second_input);
    assert_identical (drain_and_get_output (fixture), process_audio (*variant, second_input));
  }
}
GST_END_TEST

GST_START_TEST (gap_buffers_are_zeros_that_freeze_the_estimate)
{
  const Audio input = make_noise (3, 1);
  const gboolean is_fused = __i__;
  g_autoptr (Fixture) fixture = fixture_new (is_fused ? FUSED : "");
  for (int n = 0; n < input.length; n += 160) {
    GstBuffer *buffer = create_next_buffer (fixture, input.samples + n, 160);
    if (n >= RATE && n < 2 * RATE)
      GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_GAP);
    push_buffer (fixture, buffer);
  }
  const Audio output = drain_and_get_output (fixture);
  ck_assert (measure_peak (slice_audio (output, 1.04, 1.96)) == 0);
  if (is_fused)
    assert_above (measure_attenuation_db (input, output, 2, 2.1), 17);

  int gap_sample_count = 0;
  for (guint i = 0; i < fixture->buffers->len; i++) {
    GstBuffer *buffer = get_output_buffer (fixture, i);
    const Audio samples = {output.samples + GST_BUFFER_OFFSET (buffer),
                           (int)gst_buffer_get_size (buffer) / 4, RATE};
    if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP)) {
      ck_assert (measure_peak (samples) == 0);
      gap_sample_count += samples.length;
    }
  }
  ck_assert_int_gt (gap_sample_count, RATE * 9 / 10);
}
GST_END_TEST

static gpointer
push_one_second (gpointer data)
{
  Fixture *fixture = data;
  return GINT_TO_POINTER (gst_harness_push (
      fixture->harness, create_next_buffer (fixture, make_noise (1, 1).samples, RATE)));
}

static GstPadProbeReturn
notify_blocked (GstPad *pad, GstPadProbeInfo *info, gpointer queue)
{
  g_async_queue_push (queue, pad);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (flush_start_unblocks_a_push)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  g_autoptr (GAsyncQueue) blocked = g_async_queue_new ();
  gst_pad_add_probe (fixture->harness->sinkpad,
                     GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, notify_blocked, blocked,
                     nullptr);
  GThread *thread = g_thread_new ("push", push_one_second, fixture);
  g_async_queue_pop (blocked);
  push_event (fixture, gst_event_new_flush_start ());
  ck_assert_int_eq (GPOINTER_TO_INT (g_thread_join (thread)), GST_FLOW_FLUSHING);
}
GST_END_TEST

GST_START_TEST (fast_playback_is_processed_as_usual)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_segment (fixture, 0, 2);
  push_audio (fixture, make_noise (0.5, 1));
  assert_identical (drain_and_get_output (fixture), process_audio ("", make_noise (0.5, 1)));
}
GST_END_TEST

GST_START_TEST (reverse_playback_is_passed_through)
{
  const Audio input = make_noise (0.3, 1);
  g_autoptr (Fixture) fixture = fixture_new ("");
  push_segment (fixture, 0, -1);
  for (int i = 0; i < 3; i++) {
    fixture->position = (2 - i) * 1600;
    push_buffer (fixture, create_next_buffer (fixture, input.samples + i * 1600, 1600));
    ck_assert_uint_eq (GST_BUFFER_PTS (get_output_buffer (fixture, i)),
                       (2 - i) * 100 * GST_MSECOND);
  }
  assert_identical (drain_and_get_output (fixture), input);
}
GST_END_TEST

GST_START_TEST (qos_goes_upstream_and_drops_nothing)
{
  const Audio input = make_noise (0.5, 1);
  g_autoptr (Fixture) fixture = fixture_new ("qos=true");
  push_audio (fixture, slice_audio (input, 0, 0.2));
  const guint event_count = gst_harness_upstream_events_received (fixture->harness);
  gst_harness_push_upstream_event (
      fixture->harness,
      gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1.5, 80 * GST_MSECOND, 180 * GST_MSECOND));
  ck_assert_uint_eq (gst_harness_upstream_events_received (fixture->harness), event_count + 1);
  push_audio (fixture, slice_audio (input, 0.2, 0.5));
  assert_identical (drain_and_get_output (fixture), process_audio ("", input));
  assert_contiguous_output (fixture, 0, 0);
}
GST_END_TEST

GST_START_TEST (the_log_reports_estimators_drains_resets_and_latency)
{
  g_autofree gchar *path = g_build_filename (g_get_user_data_dir (), "log.txt", nullptr),
                   *log = nullptr;
  ck_assert (freopen (path, "w", stderr));
  gst_debug_set_threshold_from_string ("specenhance:5", TRUE);
  Fixture *fixture = fixture_new ("freeze-noise=true");
  flush_and_seek (fixture, 0);
  set_properties (fixture, "framing=low-latency");
  push_audio (fixture, make_noise (0.005, 1));
  drain_and_get_output (fixture);
  fixture_free (fixture);
  ck_assert (g_file_get_contents (path, &log, nullptr, nullptr));
  static const gchar *const lines[] = {"snr-estimator=fused", "resetting: flush-stop",
                                       "latency is now 0:00:00.008", "draining 80 samples: eos"};
  for (int i = 0; i < ARRAY_LENGTH (lines); i++)
    ck_assert_msg (strstr (log, lines[i]), "\"%s\" is missing from the log:\n%s", lines[i], log);
}
GST_END_TEST

GST_START_TEST (pull_mode_is_not_offered)
{
  g_autoptr (GstElement) bin = gst_object_ref_sink (gst_parse_bin_from_description (
      "audiotestsrc can-activate-pull=true ! specenhance", TRUE, nullptr));
  g_autoptr (GstPad) pad = gst_element_get_static_pad (bin, "src");
  g_autoptr (GstQuery) query = gst_query_new_scheduling ();
  ck_assert (gst_pad_query (pad, query));
  ck_assert (gst_query_has_scheduling_mode (query, GST_PAD_MODE_PUSH));
  ck_assert (!gst_query_has_scheduling_mode (query, GST_PAD_MODE_PULL));
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, eos_with_no_data_or_caps_is_forwarded, 0, 2);
  tcase_add_test (tests, eos_is_forwarded_when_the_drain_push_fails);
  tcase_add_loop_test (tests, discontinuity_events_drain_first_and_preserve_the_estimate, 0, 5);
  tcase_add_test (tests, other_events_do_not_affect_the_audio);
  tcase_add_loop_test (tests, a_reset_clears_all_state, 0, RESET_TYPE_COUNT);
  tcase_add_loop_test (tests, gap_buffers_are_zeros_that_freeze_the_estimate, 0, 2);
  tcase_add_test (tests, flush_start_unblocks_a_push);
  tcase_add_test (tests, fast_playback_is_processed_as_usual);
  tcase_add_test (tests, reverse_playback_is_passed_through);
  tcase_add_test (tests, qos_goes_upstream_and_drops_nothing);
  tcase_add_test (tests, the_log_reports_estimators_drains_resets_and_latency);
  tcase_add_test (tests, pull_mode_is_not_offered);
}
