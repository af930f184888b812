/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fixture.h"

#include <malloc.h>

GST_PLUGIN_STATIC_DECLARE (specenhance);

const gchar *const variants[] = {
#if WITH_LEARNED
    "lookahead=3",
#endif
#if WITH_LEARNED && !IS_SANITIZED
    "",
    "lookahead=16",
    "framing=low-latency",
    "framing=low-latency lookahead=1",
#endif
    "snr-estimator=fused",
    "snr-estimator=fused framing=low-latency",
    "framing=standard",
    "snr-estimator=recursive lookahead=16",
    "snr-estimator=recursive framing=low-latency lookahead=1",
    "gain-estimator=lsa snr-estimator=decision-directed noise-estimator=imcra",
    "gain-estimator=stsa snr-estimator=recursive noise-estimator=mcra",
    "gain-estimator=wiener snr-estimator=recursive noise-estimator=spp lookahead=2",
    "gain-estimator=mmse-gamma snr-estimator=recursive noise-estimator=imcra lookahead=3",
    "gain-estimator=mmse-laplace snr-estimator=decision-directed framing=economy",
    "gain-estimator=subtraction noise-estimator=minimum-statistics",
    "gain-estimator=subspace noise-estimator=eigen",
    nullptr,
};

constexpr int LEARNED_VARIANT_COUNT = WITH_LEARNED * (IS_SANITIZED ? 1 : 5);
const gchar *const *const statistical_variants = variants + LEARNED_VARIANT_COUNT;

gboolean
is_soak_test ()
{
  return g_getenv ("SPECENHANCE_SOAK") != nullptr;
}

GstClockTime
samples_to_time (gint64 sample_count, gint rate)
{
  return gst_util_uint64_scale_int (sample_count, GST_SECOND, rate);
}

/* Appends the buffer to `buffers`, and the buffer's or the event's letter to `event_log`. */
static GstPadProbeReturn
record_output (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Fixture *fixture = data;
  if (GST_IS_BUFFER (info->data)) {
    g_ptr_array_add (fixture->buffers, gst_buffer_ref (info->data));
    if (!g_str_has_suffix (fixture->event_log->str, "b"))
      g_string_append_c (fixture->event_log, 'b');
    return GST_PAD_PROBE_OK;
  }
  static const GstEventType types[] = {GST_EVENT_CAPS, GST_EVENT_SEGMENT,      GST_EVENT_GAP,
                                       GST_EVENT_EOS,  GST_EVENT_SEGMENT_DONE, GST_EVENT_TAG};
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (GST_EVENT_TYPE (info->data) == types[i])
      g_string_append_c (fixture->event_log, "CSGEDT"[i]);
  return GST_PAD_PROBE_OK;
}

Fixture *
fixture_new_without_caps (const gchar *properties)
{
  Fixture *fixture = g_new0 (Fixture, 1);
  g_autofree gchar *description = g_strconcat ("specenhance ", properties, nullptr);
  fixture->element = gst_object_ref_sink (
      gst_parse_launch_full (description, nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr));
  fixture->bus = gst_bus_new ();
  gst_element_set_bus (fixture->element, fixture->bus);
  fixture->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify)gst_mini_object_unref);
  fixture->event_log = g_string_new ("");
  fixture->harness = gst_harness_new_with_element (fixture->element, "sink", "src");
  gst_harness_set_drop_buffers (fixture->harness, TRUE);
  gst_pad_add_probe (fixture->harness->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, record_output,
                     fixture, nullptr);
  return fixture;
}

void
set_format (Fixture *fixture, GstAudioFormat format, gint rate, gint channel_count)
{
  if (fixture->position > 0)
    fixture->base_pts += samples_to_time ((gint64)fixture->position, fixture->info.rate);
  fixture->position = 0;
  gst_audio_info_set_format (&fixture->info, format, rate, channel_count, nullptr);
  g_autoptr (GstCaps) caps = gst_audio_info_to_caps (&fixture->info);
  gst_harness_push_event (fixture->harness, gst_event_new_caps (caps));
}

Fixture *
fixture_new_with_format (const gchar *properties, GstAudioFormat format, gint rate,
                         gint channel_count)
{
  Fixture *fixture = fixture_new_without_caps (properties);
  set_format (fixture, format, rate, channel_count);
  push_segment (fixture, 0, 1);
  g_string_truncate (fixture->event_log, 0);
  return fixture;
}

Fixture *
fixture_new (const gchar *properties)
{
  return fixture_new_with_format (properties, GST_AUDIO_FORMAT_F32, RATE, 1);
}

void
fixture_free (Fixture *fixture)
{
  gst_harness_teardown (fixture->harness);
  gst_bus_set_flushing (fixture->bus, TRUE);
  gst_object_unref (fixture->element);
  gst_object_unref (fixture->bus);
  g_ptr_array_unref (fixture->buffers);
  g_string_free (fixture->event_log, TRUE);
  g_free (fixture);
}

void
set_properties (Fixture *fixture, const gchar *properties)
{
  g_auto (GStrv) tokens = g_strsplit_set (properties, " =", -1);
  g_object_freeze_notify (G_OBJECT (fixture->element));
  for (gchar **token = tokens; *token; token += 2) {
    if (g_str_equal (token[0], "@preset"))
      ck_assert (gst_preset_load_preset (GST_PRESET (fixture->element), token[1]));
    else
      gst_util_set_object_arg (G_OBJECT (fixture->element), token[0], token[1]);
  }
  g_object_thaw_notify (G_OBJECT (fixture->element));
}

void
assert_properties (Fixture *fixture, const gchar *properties)
{
  g_auto (GStrv) tokens = g_strsplit_set (properties, " =", -1);
  for (gchar **token = tokens; *token; token += 2) {
    g_auto (GValue) actual = G_VALUE_INIT, expected = G_VALUE_INIT;
    g_object_get_property (G_OBJECT (fixture->element), token[0], &actual);
    ck_assert (gst_value_deserialize (g_value_init (&expected, G_VALUE_TYPE (&actual)), token[1]));
    g_autofree gchar *text = gst_value_serialize (&actual);
    ck_assert_msg (gst_value_compare (&actual, &expected) == GST_VALUE_EQUAL,
                   "property %s is %s, expected %s", token[0], text, token[1]);
  }
}

void
increment_counter (gpointer call_count)
{
  *(guint *)call_count += 1;
}

void
push_event (Fixture *fixture, GstEvent *event)
{
  ck_assert (gst_harness_push_event (fixture->harness, event));
}

void
push_segment (Fixture *fixture, GstClockTime start, gdouble rate)
{
  GstSegment segment;
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.time = segment.position = fixture->base_pts = start;
  segment.rate = rate;
  segment.stop = rate < 0 ? start + 100 * GST_SECOND : GST_CLOCK_TIME_NONE;
  fixture->position = 0;
  gst_harness_push_event (fixture->harness, gst_event_new_segment (&segment));
}

void
flush_and_seek (Fixture *fixture, GstClockTime start)
{
  push_event (fixture, gst_event_new_flush_start ());
  push_event (fixture, gst_event_new_flush_stop (TRUE));
  push_segment (fixture, start, 1);
  g_ptr_array_set_size (fixture->buffers, 0);
}

GstBuffer *
create_next_buffer (Fixture *fixture, gconstpointer data, gsize sample_count)
{
  GstBuffer *buffer = sample_count > 0
                          ? gst_buffer_new_memdup (data, sample_count * fixture->info.bpf)
                          : gst_buffer_new ();
  GST_BUFFER_PTS (buffer) =
      fixture->base_pts + samples_to_time ((gint64)fixture->position, fixture->info.rate);
  GST_BUFFER_OFFSET (buffer) = fixture->position;
  fixture->position += sample_count;
  return buffer;
}

void
push_buffer (Fixture *fixture, GstBuffer *buffer)
{
  const GstClockTime input_pts = GST_BUFFER_PTS (buffer);
  const guint first_index = fixture->buffers->len;
  const GstFlowReturn flow = gst_harness_push (fixture->harness, buffer);
  if (flow != GST_FLOW_OK)
    ck_abort_msg ("gst_harness_push returned %s", gst_flow_get_name (flow));
  if (fixture->buffers->len > first_index &&
      input_pts > GST_BUFFER_PTS (get_output_buffer (fixture, first_index)))
    fixture->max_delay = MAX (
        fixture->max_delay, input_pts - GST_BUFFER_PTS (get_output_buffer (fixture, first_index)));
}

void
push_samples (Fixture *fixture, gconstpointer data, gsize sample_count, gsize samples_per_buffer)
{
  guint64 seed = 1;
  for (gsize offset = 0; offset < sample_count;) {
    const gsize requested_count = samples_per_buffer == RANDOM_SIZES
                                      ? (gsize)(1500 * pow (sample_uniform (&seed), 3))
                                      : samples_per_buffer;
    const gsize count = MIN (requested_count, sample_count - offset);
    push_buffer (fixture, create_next_buffer (
                              fixture, (const guint8 *)data + offset * fixture->info.bpf, count));
    offset += count;
  }
}

void
push_audio (Fixture *fixture, Audio audio)
{
  push_samples (fixture, audio.samples, audio.length / fixture->info.channels,
                fixture->info.rate / 100);
}

GstBuffer *
get_output_buffer (Fixture *fixture, guint index)
{
  if (index >= fixture->buffers->len)
    ck_abort_msg ("output buffer index %u is out of range: there are %u", index,
                  fixture->buffers->len);
  return fixture->buffers->pdata[index];
}

gpointer
get_output_data (Fixture *fixture, gsize *size)
{
  *size = 0;
  for (guint i = 0; i < fixture->buffers->len; i++)
    *size += gst_buffer_get_size (get_output_buffer (fixture, i));
  guint8 *data = allocate_temporary ((int)*size, 1), *destination = data;
  for (guint i = 0; i < fixture->buffers->len; i++)
    destination += gst_buffer_extract (get_output_buffer (fixture, i), 0, destination, *size);
  return data;
}

Audio
get_output (Fixture *fixture)
{
  gsize size;
  float *samples = get_output_data (fixture, &size);
  return (Audio){samples, (int)(size / sizeof (float)), fixture->info.rate};
}

Audio
drain_and_get_output (Fixture *fixture)
{
  push_event (fixture, gst_event_new_eos ());
  return get_output (fixture);
}

Audio
process_audio (const gchar *properties, Audio input)
{
  g_autoptr (Fixture) fixture =
      fixture_new_with_format (properties, GST_AUDIO_FORMAT_F32, input.rate, 1);
  push_audio (fixture, input);
  return drain_and_get_output (fixture);
}

void
check_between (double value, double low, double high, const gchar *text, int line)
{
  ck_assert_msg (value >= low && value <= high, "line %d: %s = %g, not in [%g, %g]", line, text,
                 value, low, high);
}

void
assert_identical (Audio actual, Audio expected)
{
  ck_assert_int_eq (actual.length, expected.length);
  ck_assert (memcmp ((const void *)actual.samples, (const void *)expected.samples,
                     actual.length * sizeof (float)) == 0);
}

guint
count_disconts (Fixture *fixture)
{
  guint count = 0;
  for (guint i = 0; i < fixture->buffers->len; i++)
    count += GST_BUFFER_IS_DISCONT (get_output_buffer (fixture, i));
  return count;
}

void
assert_contiguous_output (Fixture *fixture, GstClockTime base_pts, guint64 first_offset)
{
  gint64 position = 0;
  for (guint i = 0; i < fixture->buffers->len; i++) {
    GstBuffer *buffer = get_output_buffer (fixture, i);
    const gboolean has_offsets = first_offset != GST_BUFFER_OFFSET_NONE;
    ck_assert_uint_eq (GST_BUFFER_PTS (buffer),
                       base_pts + samples_to_time (position, fixture->info.rate));
    ck_assert_uint_eq (GST_BUFFER_OFFSET (buffer),
                       has_offsets ? first_offset + position : first_offset);
    position += (gint64)gst_buffer_get_size (buffer) / fixture->info.bpf;
    ck_assert_uint_eq (GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer),
                       base_pts + samples_to_time (position, fixture->info.rate));
    ck_assert_uint_eq (GST_BUFFER_OFFSET_END (buffer),
                       has_offsets ? first_offset + position : first_offset);
  }
  ck_assert_uint_eq (position, fixture->position);
  ck_assert_uint_eq (count_disconts (fixture), 1);
}

void
assert_contiguous_messages (GPtrArray *messages, GstClockTime base_pts, GstClockTime length)
{
  GstClockTime elapsed = 0;
  for (guint i = 0; i < messages->len; i++) {
    ck_assert_uint_eq (get_time_field (messages->pdata[i], "timestamp"), base_pts + elapsed);
    ck_assert_uint_eq (get_time_field (messages->pdata[i], "stream-time"), base_pts + elapsed);
    ck_assert_uint_eq (get_time_field (messages->pdata[i], "running-time"), elapsed);
    elapsed += get_time_field (messages->pdata[i], "duration");
  }
  ck_assert_uint_eq (elapsed, length);
}

double
get_heap_size ()
{
  const struct mallinfo2 heap = mallinfo2 ();
  return (double)(heap.uordblks + heap.hblkhd);
}

GstClockTime
query_latency (Fixture *fixture)
{
  return gst_harness_query_latency (fixture->harness);
}

GPtrArray *
take_structures (Fixture *fixture, const gchar *name)
{
  GPtrArray *structures = g_ptr_array_new_with_free_func ((GDestroyNotify)gst_structure_free);
  for (GstMessage *message; (message = gst_bus_pop (fixture->bus)); gst_message_unref (message))
    if (gst_message_has_name (message, name))
      g_ptr_array_add (structures, gst_structure_copy (gst_message_get_structure (message)));
  return structures;
}

guint
count_messages (Fixture *fixture, GstMessageType type, const gchar *substring)
{
  guint count = 0;
  for (GstMessage *message; (message = gst_bus_pop_filtered (fixture->bus, type));
       gst_message_unref (message)) {
    g_autoptr (GError) error = nullptr;
    if (*substring)
      gst_structure_get (gst_message_get_structure (message), "gerror", G_TYPE_ERROR, &error,
                         nullptr);
    count += !error || strstr (error->message, substring);
  }
  return count;
}

gdouble
get_double_field (const GstStructure *structure, const gchar *name)
{
  return g_value_get_double (gst_structure_get_value (structure, name));
}

GstClockTime
get_time_field (const GstStructure *structure, const gchar *name)
{
  return g_value_get_uint64 (gst_structure_get_value (structure, name));
}

int
main (int argc, char **argv)
{
  /* Presets and other files go to the program's directory, not the user's data directory. */
  g_autofree gchar *directory = g_path_get_dirname (argv[0]);
  g_setenv ("XDG_DATA_HOME", directory, TRUE);
  gst_check_init (&argc, &argv);
  GST_PLUGIN_STATIC_REGISTER (specenhance);
  Suite *suite = suite_create ("specenhance");
  TCase *tests = tcase_create ("element");
  tcase_set_timeout (tests, 0); /* meson enforces the timeout */
  tcase_add_checked_fixture (tests, nullptr, free_temporaries);
  suite_add_tcase (suite, tests);
  add_tests (tests);
  return gst_check_run_suite (suite, "specenhance", argv[0]);
}
