/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transfer of metas from input buffers to output buffers. */
#include "fixture.h"

GST_START_TEST (input_metas_follow_their_sample_or_are_dropped)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  g_autoptr (GstCaps) reference = gst_caps_new_empty_simple ("timestamp/x-ntp");
  const GstMetaInfo *custom_info =
      gst_meta_register_custom ("TestMeta", (const gchar *[]){nullptr}, nullptr, nullptr, nullptr);
  const Audio input = make_white_noise (RATE, 0.1, -20, 1);
  push_audio (fixture, input);
  GstBuffer *input_buffer = create_next_buffer (fixture, input.samples, 160);
  gst_buffer_add_reference_timestamp_meta (input_buffer, reference,
                                           50 * GST_SECOND + GST_BUFFER_PTS (input_buffer),
                                           GST_CLOCK_TIME_NONE);
  gst_buffer_add_custom_meta (input_buffer, "TestMeta");
  gst_buffer_add_audio_level_meta (input_buffer, 3, TRUE);
  gst_buffer_add_audio_clipping_meta (input_buffer, GST_FORMAT_DEFAULT, 1, 1);
  push_buffer (fixture, input_buffer);
  push_audio (fixture, input);
  drain_and_get_output (fixture);

  for (guint i = 0; i < fixture->buffers->len; i++) {
    GstBuffer *buffer = get_output_buffer (fixture, i);
    const gboolean has_first_sample =
        GST_BUFFER_OFFSET (buffer) <= 1600 && 1600 < GST_BUFFER_OFFSET_END (buffer);
    const GstReferenceTimestampMeta *meta =
        gst_buffer_get_reference_timestamp_meta (buffer, reference);
    ck_assert_uint_eq (meta ? meta->timestamp : 0,
                       has_first_sample ? 50 * GST_SECOND + GST_BUFFER_PTS (buffer) : 0);
    ck_assert_int_eq (gst_buffer_get_n_meta (buffer, custom_info->api), has_first_sample);
    ck_assert (!gst_buffer_get_audio_level_meta (buffer) &&
               !gst_buffer_get_audio_clipping_meta (buffer));
  }
}
GST_END_TEST

GST_START_TEST (a_reference_timestamp_is_clipped_with_its_buffer)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  g_autoptr (GstCaps) reference = gst_caps_new_empty_simple ("timestamp/x-ntp");
  push_segment (fixture, 50 * GST_MSECOND, 1);
  fixture->base_pts = 0;
  GstBuffer *buffer =
      create_next_buffer (fixture, make_white_noise (RATE, 1, -20, 1).samples, RATE);
  gst_buffer_add_reference_timestamp_meta (buffer, reference, GST_SECOND, GST_CLOCK_TIME_NONE);
  push_buffer (fixture, buffer);
  ck_assert_uint_eq (
      gst_buffer_get_reference_timestamp_meta (get_output_buffer (fixture, 0), reference)
          ->timestamp,
      1050 * GST_MSECOND);
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 28, 0)
GST_START_TEST (a_reference_timestamp_keeps_its_info)
{
  g_autoptr (Fixture) fixture = fixture_new ("");
  g_autoptr (GstCaps) reference = gst_caps_new_empty_simple ("timestamp/x-tai1958");
  GstBuffer *buffer =
      create_next_buffer (fixture, make_white_noise (RATE, 1, -20, 1).samples, RATE);
  gst_buffer_add_reference_timestamp_meta (buffer, reference, GST_SECOND, GST_CLOCK_TIME_NONE)
      ->info = gst_structure_new_empty ("precision");
  push_buffer (fixture, buffer);
  const GstStructure *info =
      gst_buffer_get_reference_timestamp_meta (get_output_buffer (fixture, 0), reference)->info;
  ck_assert (info && gst_structure_has_name (info, "precision"));
}
GST_END_TEST
#endif

void
add_tests (TCase *tests)
{
#if GST_CHECK_VERSION(1, 28, 0)
  tcase_add_test (tests, a_reference_timestamp_keeps_its_info);
#endif
  tcase_add_test (tests, input_metas_follow_their_sample_or_are_dropped);
  tcase_add_test (tests, a_reference_timestamp_is_clipped_with_its_buffer);
}
