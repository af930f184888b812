/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeking and position queries in a complete pipeline, with its threads and state changes. */
#include "fixture.h"

constexpr GstClockTimeDiff BUS_TIMEOUT = 20 * GST_SECOND;

static void
wait_for_message (GstElement *pipeline, GstMessageType type)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), BUS_TIMEOUT, type | GST_MESSAGE_ERROR);
  ck_assert (message && GST_MESSAGE_TYPE (message) == type);
}

static void
count_bytes (GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer byte_count)
{
  g_atomic_int_add ((gint *)byte_count, (gint)gst_buffer_get_size (buffer));
}

/* Returns a prerolled pipeline that reads one second of raw audio from a file. Its sink adds the
 * size of each buffer to `byte_count`. */
static GstElement *
create_paused_pipeline (gint *byte_count)
{
  g_autofree gchar *path = g_build_filename (g_get_user_data_dir (), "second.raw", nullptr);
  ck_assert (g_file_set_contents (path, (gchar *)make_white_noise (RATE, 1, -30, 1).samples,
                                  RATE * sizeof (float), nullptr));
  GstElement *pipeline = gst_parse_launch (
      "filesrc name=source ! rawaudioparse pcm-format=f32le sample-rate=16000 num-channels=1 "
      "! specenhance name=enhancer lookahead=16 ! fakesink name=sink signal-handoffs=true",
      nullptr);
  gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "source::location", path, nullptr);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_signal_connect (sink, "handoff", G_CALLBACK (count_bytes), byte_count);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  wait_for_message (pipeline, GST_MESSAGE_ASYNC_DONE);
  return pipeline;
}

/* The 200 ms segment is shorter than the latency. The seek's `stop` is set in one iteration and
 * unset in the other. */
GST_START_TEST (a_segment_seek_near_the_end_prerolls_before_segment_done)
{
  gint byte_count = 0;
  g_autoptr (GstElement) pipeline = create_paused_pipeline (&byte_count);
  const gint64 stop = __i__ ? GST_SECOND : -1;
  ck_assert (gst_element_seek (pipeline, 1, GST_FORMAT_TIME,
                               GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT | GST_SEEK_FLAG_ACCURATE,
                               GST_SEEK_TYPE_SET, 800 * GST_MSECOND, GST_SEEK_TYPE_SET, stop));
  /* If SEGMENT_DONE preceded ASYNC_DONE, an application that seeks on it would deadlock. */
  g_autoptr (GstMessage) first_message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), BUS_TIMEOUT, GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_SEGMENT_DONE);
  ck_assert_str_eq (GST_MESSAGE_TYPE_NAME (first_message), "async-done");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  wait_for_message (pipeline, GST_MESSAGE_SEGMENT_DONE);
  ck_assert (gst_element_seek (pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_ACCURATE,
                               GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, stop));
  wait_for_message (pipeline, GST_MESSAGE_EOS);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  ck_assert_int_eq (byte_count, RATE * 6 / 5 * sizeof (float));
}
GST_END_TEST

GST_START_TEST (the_position_after_eos_equals_the_duration)
{
  gint byte_count = 0;
  g_autoptr (GstElement) pipeline = create_paused_pipeline (&byte_count);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  wait_for_message (pipeline, GST_MESSAGE_EOS);
  gint64 position = 0;
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), "enhancer");
  ck_assert (gst_element_query_position (element, GST_FORMAT_TIME, &position));
  gst_element_set_state (pipeline, GST_STATE_NULL);
  ck_assert_int_eq (position, GST_SECOND);
}
GST_END_TEST

void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, a_segment_seek_near_the_end_prerolls_before_segment_done, 0, 2);
  tcase_add_test (tests, the_position_after_eos_equals_the_duration);
}
