/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "messages.h"

#include "param_specs.h"
#include "speech_segments.h"

/* A GstBus queue is unbounded, so `specenhance` messages are skipped while those that have not been
 * freed occupy MEMORY_BUDGET_MIB. A message without arrays counts as MESSAGE_BASE_BYTES. */
constexpr int MEMORY_BUDGET_MIB = 256;
constexpr int MESSAGE_BASE_BYTES = 800;

/* One message's share of SeMessages.used_bytes. */
typedef struct {
  gint *used_bytes;
  gint size;
} BudgetEntry;

/* The samples that one message describes. They are output some time after they are reported. */
typedef struct {
  gint64 start, end; /* timeline positions */
  gdouble energy;    /* the sum over the output samples so far of their mean square over channels */
  GstStructure *structure; /* null until the interval is closed */
  gint value_count;        /* the total length of the arrays in `structure` */
} Interval;

struct SeMessages {
  GstBaseTransform *element;
  SeStreamInfo stream;
  gint *used_bytes; /* atomic; reference-counted, because messages may outlive the element */
  gboolean has_warned_of_budget;

  Interval interval; /* the open interval; empty if `start` equals `end` */
  SeStatistics *statistics;
  GstClockTime start_time, end_time; /* of `interval` */
  GstClockTime elapsed; /* the time since the last multiple of the `interval` setting */
  guint details;
  gboolean has_speech;       /* any frame of `interval` had voice activity */
  GArray *pending_intervals; /* closed intervals whose output is incomplete */

  SeSpeechSegmenter segmenter;
};

static const gchar *const bin_field_names[SE_BINS_COUNT] = {
    [SE_BINS_PRESENCE] = "presence",
    [SE_BINS_NOISE] = "noise",
    [SE_BINS_PRIOR_SNR] = "prior-snr",
    [SE_BINS_GAIN] = "gain",
};

static void
clear_interval (gpointer interval)
{
  gst_clear_structure (&((Interval *)interval)->structure);
}

SeMessages *
se_messages_new (GstBaseTransform *element)
{
  SeMessages *self = g_new0 (SeMessages, 1);
  self->element = element;
  self->used_bytes = g_atomic_rc_box_alloc0 (sizeof (gint));
  self->pending_intervals = g_array_new (FALSE, FALSE, sizeof (Interval));
  g_array_set_clear_func (self->pending_intervals, clear_interval);
  return self;
}

void
se_messages_free (SeMessages *self)
{
  g_atomic_rc_box_release (self->used_bytes);
  g_array_unref (self->pending_intervals);
  g_free (self);
}

static void
release_budget_entry (gpointer data, GstMiniObject *message)
{
  g_autofree BudgetEntry *entry = data;
  g_atomic_int_add (entry->used_bytes, -entry->size);
  g_atomic_rc_box_release (entry->used_bytes);
}

/* Adds the size of `message`, which has `value_count` array entries, to `used_bytes` until the
 * message is freed. */
static void
add_to_budget (SeMessages *self, GstMessage *message, gint value_count)
{
  BudgetEntry *entry = g_new (BudgetEntry, 1);
  entry->used_bytes = g_atomic_rc_box_acquire (self->used_bytes);
  entry->size = MESSAGE_BASE_BYTES + value_count * (gint)sizeof (GValue);
  g_atomic_int_add (self->used_bytes, entry->size);
  gst_mini_object_weak_ref (GST_MINI_OBJECT_CAST (message), release_budget_entry, entry);
}

void
se_messages_start (SeMessages *self, const SeConfig *config, const SeStreamInfo *stream)
{
  g_clear_pointer (&self->statistics, se_statistics_free);
  self->statistics = se_statistics_new (config, stream);
  self->stream = *stream;
}

static void
start_interval (SeMessages *self)
{
  self->interval = (Interval){};
  self->has_speech = FALSE;
  if (self->statistics)
    se_statistics_clear (self->statistics);
}

void
se_messages_discard (SeMessages *self)
{
  se_messages_end_speech (self);
  g_array_set_size (self->pending_intervals, 0);
  start_interval (self);
  self->elapsed = 0;
}

void
se_messages_stop (SeMessages *self)
{
  g_clear_pointer (&self->statistics, se_statistics_free);
  self->segmenter.is_start_reported = false;
  self->has_warned_of_budget = FALSE;
  se_messages_discard (self);
}

static GstStructure *
create_structure (const SeMessages *self, const gchar *name, GstClockTime start, GstClockTime end,
                  gboolean is_speech)
{
  const GstSegment *segment = &self->element->segment;
  GstClockTime stream_time = GST_CLOCK_TIME_NONE, running_time = GST_CLOCK_TIME_NONE;
  if (segment->format == GST_FORMAT_TIME) {
    const GstClockTime clamped_start = CLAMP (start, segment->start, segment->stop);
    stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, clamped_start);
    running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, clamped_start);
  }
  return gst_structure_new (name, "timestamp", G_TYPE_UINT64, start, "stream-time", G_TYPE_UINT64,
                            stream_time, "running-time", G_TYPE_UINT64, running_time, "duration",
                            G_TYPE_UINT64, end - MIN (start, end), "speech", G_TYPE_BOOLEAN,
                            is_speech, nullptr);
}

static void
add_channel_arrays (const SeMessages *self, GstStructure *structure)
{
  GValue probabilities = G_VALUE_INIT, noise_levels = G_VALUE_INIT, snrs = G_VALUE_INIT;
  gst_value_array_init (&probabilities, self->stream.channel_count);
  gst_value_array_init (&noise_levels, self->stream.channel_count);
  gst_value_array_init (&snrs, self->stream.channel_count);
  for (gint c = 0; c < self->stream.channel_count; c++) {
    const SeLevels levels = se_statistics_get_levels (self->statistics, c);
    se_value_array_append_double (&probabilities, levels.speech_probability);
    se_value_array_append_double (&noise_levels, levels.noise_level);
    se_value_array_append_double (&snrs, levels.snr);
  }
  gst_structure_take_value (structure, "channel-speech-probability", &probabilities);
  gst_structure_take_value (structure, "channel-noise-level", &noise_levels);
  gst_structure_take_value (structure, "channel-snr", &snrs);
}

static void
add_bin_array (const SeMessages *self, GstStructure *structure, SeBinQuantity quantity)
{
  const gint bin_count = se_statistics_get_bin_count (self->statistics);
  GValue array = G_VALUE_INIT;
  gst_value_array_init (&array, bin_count);
  for (gint k = 0; k < bin_count; k++)
    se_value_array_append_double (&array,
                                  se_statistics_get_bin_mean (self->statistics, quantity, k));
  gst_structure_take_value (structure, bin_field_names[quantity], &array);
}

static void
create_interval_structure (SeMessages *self)
{
  const SeLevels levels = se_statistics_get_levels (self->statistics, SE_ALL_CHANNELS);
  GstStructure *structure = self->interval.structure =
      create_structure (self, "specenhance", self->start_time, self->end_time, self->has_speech);
  gst_structure_set (structure, "speech-probability", G_TYPE_DOUBLE, levels.speech_probability,
                     "noise-level", G_TYPE_DOUBLE, levels.noise_level, "snr", G_TYPE_DOUBLE,
                     levels.snr, nullptr);
  if (self->details)
    gst_structure_set (structure, "bin-width", G_TYPE_DOUBLE,
                       se_statistics_get_bin_width (self->statistics), nullptr);
  if (self->details & SE_DETAIL_CHANNELS) {
    add_channel_arrays (self, structure);
    self->interval.value_count += 3 * self->stream.channel_count;
  }
  for (SeBinQuantity quantity = 0; quantity < SE_BINS_COUNT; quantity++) {
    if (self->details & SE_DETAIL_BINS (quantity)) {
      add_bin_array (self, structure, quantity);
      self->interval.value_count += se_statistics_get_bin_count (self->statistics);
    }
  }
}

static void
close_interval (SeMessages *self)
{
  if (self->interval.start == self->interval.end)
    return;
  if (g_atomic_int_get (self->used_bytes) < MEMORY_BUDGET_MIB << 20) {
    create_interval_structure (self);
    g_array_append_val (self->pending_intervals, self->interval);
  } else if (!self->has_warned_of_budget) {
    self->has_warned_of_budget = TRUE;
    GST_ELEMENT_WARNING (self->element, RESOURCE, NO_SPACE_LEFT,
                         ("%d MiB of specenhance messages are unread, so new ones are skipped. "
                          "Read the bus, or set post-messages=false.",
                          MEMORY_BUDGET_MIB),
                         (nullptr));
  }
  start_interval (self);
}

static GstMessage *
create_message (const SeMessages *self, GstStructure *structure)
{
  return gst_message_new_element (GST_OBJECT_CAST (self->element), structure);
}

static void
post_complete_intervals (SeMessages *self, gint64 output_position)
{
  while (self->pending_intervals->len > 0 &&
         g_array_index (self->pending_intervals, Interval, 0).end <= output_position) {
    Interval *interval = &g_array_index (self->pending_intervals, Interval, 0);
    gst_structure_set (
        interval->structure, "output-level", G_TYPE_DOUBLE,
        se_power_to_db (interval->energy / (gdouble)(interval->end - interval->start)), nullptr);
    GstMessage *message = create_message (self, g_steal_pointer (&interval->structure));
    add_to_budget (self, message, interval->value_count);
    g_array_remove_index (self->pending_intervals, 0);
    gst_element_post_message (GST_ELEMENT_CAST (self->element), message);
  }
}

static void
accumulate_output_energy (Interval *interval, const SeStreamInfo *stream, const guint8 *data,
                          gint64 position, gint sample_count)
{
  const gint64 overlap_start = MAX (interval->start, position),
               overlap_end = MIN (interval->end, position + sample_count);
  if (overlap_start < overlap_end)
    interval->energy +=
        (gdouble)(overlap_end - overlap_start) *
        se_compute_mean_square (stream,
                                data + (overlap_start - position) * se_get_bytes_per_frame (stream),
                                overlap_end - overlap_start);
}

void
se_messages_add_output (SeMessages *self, gconstpointer data, gint64 position, gint sample_count)
{
  for (guint i = 0; i < self->pending_intervals->len; i++)
    accumulate_output_energy (&g_array_index (self->pending_intervals, Interval, i), &self->stream,
                              data, position, sample_count);
  accumulate_output_energy (&self->interval, &self->stream, data, position, sample_count);
  post_complete_intervals (self, position + sample_count);
}

void
se_messages_drain (SeMessages *self)
{
  close_interval (self);
  post_complete_intervals (self, G_MAXINT64);
  self->elapsed = 0;
}

static void
post_speech_message (void *messages, bool is_speech, uint64_t time)
{
  const SeMessages *self = messages;
  GstStructure *structure = create_structure (self, "specenhance-speech", time, time, is_speech);
  gst_element_post_message (GST_ELEMENT_CAST (self->element), create_message (self, structure));
}

void
se_messages_end_speech (SeMessages *self)
{
  se_segmenter_finish (&self->segmenter, (SeSpeechCallback){post_speech_message, self});
}

void
se_messages_apply_settings (SeMessages *self, const SeSettings *settings)
{
  if (!settings->post_messages) {
    close_interval (self);
    self->elapsed = 0;
  }
  if (!settings->post_speech_events && self->segmenter.is_start_reported)
    se_messages_end_speech (self);
}

gboolean
se_messages_is_voice_active (const SeMessages *self)
{
  return self->segmenter.is_voice_active;
}

void
se_messages_add_report (SeMessages *self, const SeSettings *settings, const SeFrameReport *report,
                        GstClockTime start, GstClockTime end)
{
  se_segmenter_add_frame (&self->segmenter, settings, report->speech_probability, start, end,
                          (SeSpeechCallback){post_speech_message, self});
  if (!settings->post_messages)
    return;
  if (settings->message_details != self->details)
    close_interval (self);
  if (self->interval.start == self->interval.end) {
    self->interval.start = report->start;
    self->start_time = start;
  }
  self->interval.end = report->start + report->length;
  self->end_time = end;
  self->details = settings->message_details;
  self->has_speech |= self->segmenter.is_voice_active;
  se_statistics_add_report (self->statistics, report, self->details / SE_DETAIL_BINS (0));

  self->elapsed += end - MIN (start, end);
  if (self->elapsed >= settings->interval) {
    self->elapsed = settings->interval > 0 ? self->elapsed % settings->interval : 0;
    close_interval (self);
  }
}
