/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "audio_path.h"

#include "base/console.h"

#include <math.h>

constexpr GstClockTimeDiff MESSAGE_INTERVAL = 64 * GST_MSECOND;
constexpr gint64 MAX_BLOCK_FRAME_COUNT = 8192;
/* In seconds. A track has ended within END_TOLERANCE of its scanned duration. After the last
 * packet, the tracks output their delayed audio in turn, DRAIN_STEP at a time. */
constexpr double END_TOLERANCE = 0.5;
constexpr double DRAIN_STEP = 0.25;
/* In seconds. A track that is further behind another than MAX_INTERLEAVING_SKEW is stalled. Only
 * MAX_COMPENSATED_SKEW is removed from a track's delay while its music is being detected, which
 * leaves a margin for the elements' latency and one block. */
constexpr double MAX_INTERLEAVING_SKEW = SE_MUSIC_OUTPUT_DELAY - SE_MUSIC_DELAY;
constexpr double MAX_COMPENSATED_SKEW = MAX_INTERLEAVING_SKEW / 2;

typedef struct {
  gint64 position;
  gdouble drift;
} DriftChange;

/* Returns the size of a frame as the decoder and the element have it. */
static gsize
get_frame_size (const SeAudioPath *self)
{
  return self->track->format.channel_count * (self->is_double ? sizeof (gdouble) : sizeof (gfloat));
}

/* Returns a reference to the samples of `buffer` as floats. */
static GstBuffer *
convert_to_floats (const SeAudioPath *self, GstBuffer *buffer)
{
  if (!self->is_double)
    return gst_buffer_ref (buffer);
  GstMapInfo map;
  gst_buffer_map (buffer, &map, GST_MAP_READ);
  const gsize sample_count = map.size / sizeof (gdouble);
  gfloat *floats = g_new (gfloat, sample_count);
  for (gsize i = 0; i < sample_count; i++)
    floats[i] = (gfloat)((const gdouble *)map.data)[i];
  gst_buffer_unmap (buffer, &map);
  return gst_buffer_new_wrapped (floats, sample_count * sizeof (gfloat));
}

static gint64
convert_to_frame_index (const SeAudioPath *self, gdouble time)
{
  return llround (CLAMP ((time - self->track->start_time) * self->track->format.rate, 0, 1e18));
}

static gdouble
get_decoded_time (const SeAudioPath *self)
{
  return self->track->start_time + (gdouble)self->decoded_position / self->track->format.rate;
}

/* Removes `count` floats from `adapter`, and returns their mean square. */
static gdouble
consume_power (GstAdapter *adapter, gsize count)
{
  const gfloat *samples = gst_adapter_map (adapter, count * sizeof (gfloat));
  gfloat sums[16] = {}; /* Independent sums, which the compiler can vectorise. */
  gdouble sum = 0;
  gsize i = 0;
  for (; i + G_N_ELEMENTS (sums) <= count; i += G_N_ELEMENTS (sums))
    for (gsize lane = 0; lane < G_N_ELEMENTS (sums); lane++)
      sums[lane] += samples[i + lane] * samples[i + lane];
  for (; i < count; i++)
    sum += samples[i] * samples[i];
  for (gsize lane = 0; lane < G_N_ELEMENTS (sums); lane++)
    sum += sums[lane];
  gst_adapter_flush (adapter, count * sizeof (gfloat));
  return sum / (gdouble)count;
}

static void
on_message (const GstStructure *message, gpointer data)
{
  SeAudioPath *self = data;
  const gint rate = self->track->format.rate;
  GstClockTime time = 0, duration = 0;
  gboolean is_speech = FALSE;
  gst_structure_get (message, "timestamp", G_TYPE_UINT64, &time, "duration", G_TYPE_UINT64,
                     &duration, "speech", G_TYPE_BOOLEAN, &is_speech, nullptr);
  if (gst_structure_has_name (message, "specenhance-speech")) {
    if (self->on_speech_event)
      self->on_speech_event (self, (gdouble)time / GST_SECOND, is_speech);
    return;
  }
  SeInterval interval = {(gint64)gst_util_uint64_scale_int_round (time, rate, GST_SECOND)};
  interval.frame_count =
      (gint64)gst_util_uint64_scale_int_round (time + duration, rate, GST_SECOND) -
      interval.position;
  gst_structure_get_double (message, "speech-probability", &interval.speech_probability);
  if (interval.frame_count > 0)
    g_array_append_val (self->intervals, interval);
}

static void
on_first_output (GstBuffer *buffer, gpointer data)
{
  const SeAudioPath *self = data;
  if (self->kept->detector)
    gst_adapter_push (self->kept->enhanced, convert_to_floats (self, buffer));
}

/* Takes `buffer`, which is null at the end of the track. */
static void
enhance_buffer (SeAudioPath *self, GstBuffer *buffer)
{
  se_element_chain_push (&self->chain, buffer);
  for (; self->analyzed_count < self->intervals->len; self->analyzed_count++) {
    const SeInterval *interval = &g_array_index (self->intervals, SeInterval, self->analyzed_count);
    se_kept_segments_analyze (self->kept, interval->frame_count, interval->speech_probability);
  }
}

/* Removes the intervals that the output has passed, and passes them to on_interval. */
static void
report_intervals (SeAudioPath *self)
{
  for (; self->analyzed_count > 0; self->analyzed_count--) {
    SeInterval *interval = &g_array_index (self->intervals, SeInterval, 0);
    if (self->element_start + interval->position + interval->frame_count > self->output_position)
      return;
    if (self->on_interval) {
      const gsize sample_count = interval->frame_count * self->track->format.channel_count;
      interval->input_power = consume_power (self->unreported_input, sample_count);
      interval->output_power = consume_power (self->unreported_output, sample_count);
      interval->is_kept =
          se_kept_segments_has_overlap (self->kept, interval->position, interval->frame_count);
      self->on_interval (self, interval);
    }
    g_array_remove_index (self->intervals, 0);
  }
}

/* Sets `drift` to the decoder's at the last sample before `output_position`. */
static void
update_drift (SeAudioPath *self)
{
  const DriftChange *changes = (const DriftChange *)self->drifts->data;
  guint count = 0;
  for (; count < self->drifts->len && changes[count].position < self->output_position; count++)
    self->drift = changes[count].drift;
  g_array_remove_range (self->drifts, 0, count);
}

/* Mixes the next `frame_count` frames, and passes them to on_block if they are in the range. */
static gboolean
emit_block (SeAudioPath *self, gint64 frame_count, GError **error)
{
  const gint64 position = self->output_position;
  const gsize size = frame_count * get_frame_size (self);
  g_autoptr (GstBuffer) exact_input = gst_adapter_take_buffer (self->delayed_input, size);
  g_autoptr (GstBuffer) exact_output =
      se_kept_segments_mix (self->kept, position - self->element_start, exact_input,
                            gst_adapter_take_buffer (self->chain.output, size));
  g_autoptr (GstBuffer) input = convert_to_floats (self, exact_input);
  g_autoptr (GstBuffer) output = convert_to_floats (self, exact_output);
  self->output_position += frame_count;
  update_drift (self);
  if (self->on_interval) {
    gst_adapter_push (self->unreported_input, gst_buffer_ref (input));
    gst_adapter_push (self->unreported_output, gst_buffer_ref (output));
  }
  if (position < self->range_start || position >= self->range_end)
    return TRUE;
  GstBuffer *buffers[] = {input, output, exact_output};
  GstMapInfo maps[G_N_ELEMENTS (buffers)];
  for (gsize i = 0; i < G_N_ELEMENTS (buffers); i++)
    gst_buffer_map (buffers[i], &maps[i], GST_MAP_READ);
  const SeBlock block = {(const gfloat *)maps[0].data, (const gfloat *)maps[1].data,
                         (gint)frame_count, maps[2].data};
  const gboolean is_ok = self->on_block (self, &block, error);
  for (gsize i = 0; i < G_N_ELEMENTS (buffers); i++)
    gst_buffer_unmap (buffers[i], &maps[i]);
  return is_ok;
}

/* Emits the output up to `delay` before `time`, but none that the music detector has yet to
 * classify. No block crosses an end of the range. */
static gboolean
emit_output (SeAudioPath *self, gdouble time, GError **error)
{
  if (self->kept->keeps_music && self->kept->detector)
    time = MIN (time, get_decoded_time (self) + MAX_COMPENSATED_SKEW);
  const gint64 limit = convert_to_frame_index (self, self->delay ? time - self->delay : INFINITY);
  for (;;) {
    const gint64 position = self->output_position,
                 boundary = position < self->range_start ? self->range_start
                            : position < self->range_end ? self->range_end
                                                         : G_MAXINT64,
                 available_count = (gint64)(gst_adapter_available_fast (self->chain.output) /
                                            get_frame_size (self)),
                 frame_count = MIN (available_count, boundary - position);
    if (frame_count == 0 || position >= limit)
      break;
    if (!emit_block (self, MIN (frame_count, MAX_BLOCK_FRAME_COUNT), error))
      return FALSE;
  }
  report_intervals (self);
  return TRUE;
}

static gboolean
on_decoded_samples (gconstpointer samples, gint frame_count, gpointer data, GError **error)
{
  SeAudioPath *self = data;
  const gint64 position = self->decoded_position;
  self->decoded_position += frame_count;
  const gint64 start = MAX (position, self->element_start),
               end = MIN (self->decoded_position, self->element_end);
  if (start >= end)
    return TRUE;
  samples = (const guint8 *)samples + (start - position) * get_frame_size (self);
  GstBuffer *buffer = gst_buffer_new_memdup (samples, (end - start) * get_frame_size (self));
  g_array_append_vals (self->drifts, &(DriftChange){start, self->decoder->drift}, 1);
  if (self->kept->detector)
    gst_adapter_push (self->kept->input, convert_to_floats (self, buffer));
  gst_adapter_push (self->delayed_input, gst_buffer_ref (buffer));
  enhance_buffer (self, buffer);
  return emit_output (self, get_decoded_time (self), error);
}

static void
start_kept_segments (SeAudioPath *self, const SeSource *source)
{
  const SeTrack *track = self->track;
  const gdouble offset =
      source->origin - track->start_time - (gdouble)self->element_start / track->format.rate;
  self->kept = se_kept_segments_new (&self->pass_config, &track->format, self->is_double);
  for (guint i = 0; self->kept_ranges && i < self->kept_ranges->len; i++) {
    const SeOptionRange *range = &g_array_index (self->kept_ranges, SeOptionRange, i);
    se_kept_segments_add_range (self->kept, range->start + offset, range->end + offset);
  }
  self->delay =
      self->kept->keeps_music ? SE_MUSIC_OUTPUT_DELAY : self->pass_config.priming_duration;
}

static gboolean
start_path (SeAudioPath *self, const SeSource *source, const SeReader *reader, GError **error)
{
  self->range_start = convert_to_frame_index (self, self->range.start);
  self->range_end = convert_to_frame_index (self, self->range.end);
  self->element_start = self->output_position =
      convert_to_frame_index (self, self->range.start - self->pre_roll);
  start_kept_segments (self, source);
  self->element_end =
      convert_to_frame_index (self, self->range.end + MAX (self->post_roll, self->delay));
  self->delayed_input = gst_adapter_new ();
  self->unreported_input = gst_adapter_new ();
  self->unreported_output = gst_adapter_new ();
  self->intervals = g_array_new (FALSE, FALSE, sizeof (SeInterval));
  self->drifts = g_array_new (FALSE, FALSE, sizeof (DriftChange));
  g_object_set (self->pass_config.elements[0], "post-messages", TRUE, "interval", MESSAGE_INTERVAL,
                "post-speech-events", TRUE, nullptr);
  self->chain = (SeElementChain){&self->pass_config, on_message, on_first_output, self};
  se_element_chain_start (&self->chain, self->track, self->is_double);
  self->decoder = se_decoder_new (reader, source->fd, self->track->stream->index,
                                  on_decoded_samples, self, error);
  if (!self->decoder)
    return FALSE;
  self->decoder->format = self->track->format;
  self->decoder->sample_format = self->is_double ? AV_SAMPLE_FMT_DBL : AV_SAMPLE_FMT_FLT;
  self->decoder->max_frame_count = self->track->max_frame_count;
  return TRUE;
}

static gboolean
drain_path (SeAudioPath *self, const gchar *subject, GError **error)
{
  if (self->decoded_position < self->element_end &&
      !se_decoder_push (self->decoder, nullptr, error))
    return FALSE;
  enhance_buffer (self, nullptr);
  se_kept_segments_finish (self->kept);
  const gssize missing_size = (gssize)gst_adapter_available (self->delayed_input) -
                              (gssize)gst_adapter_available (self->chain.output);
  return se_element_chain_check (&self->chain, subject, error) &&
         (!missing_size || se_set_error (error, "The element did not return the last %zd samples.",
                                         missing_size / (gssize)get_frame_size (self)));
}

/* Emits the remaining output of all `paths` in order of time, so that it is interleaved. */
static void
finish_paths (GPtrArray *paths, GError **error)
{
  while (!*error) {
    SeAudioPath *earliest = nullptr;
    gdouble time = INFINITY;
    for (guint i = 0; i < paths->len; i++) {
      SeAudioPath *path = paths->pdata[i];
      const gdouble output_time =
          path->track->start_time + (gdouble)path->output_position / path->track->format.rate;
      if (gst_adapter_available (path->delayed_input) && output_time < time) {
        earliest = path;
        time = output_time;
      }
    }
    if (!earliest)
      break;
    emit_output (earliest, time + earliest->delay + DRAIN_STEP, error);
  }
  for (guint i = 0; i < paths->len && !*error; i++) {
    SeAudioPath *path = paths->pdata[i];
    report_intervals (path);
    path->drift = path->decoder->drift;
    path->on_block (path, &(SeBlock){}, error);
  }
}

/* Collects the output of the chain's thread, because the track has a gap or has ended. If it has
 * ended, this also ends its music detection. A `duration` of 0 is unknown. */
static void
handle_stalled_track (SeAudioPath *self)
{
  se_element_chain_join_thread (&self->chain);
  const SeTrack *track = self->track;
  if (track->duration > 0 &&
      get_decoded_time (self) + END_TOLERANCE >= track->start_time + track->duration)
    se_kept_segments_finish (self->kept);
}

/* The output of all `paths` follows the one that decodes `packet`, so that it is interleaved. */
static void
decode_packet (SeAudioPath *self, AVPacket *packet, GPtrArray *paths, const gchar *subject,
               GError **error)
{
  if (se_decoder_push (self->decoder, packet, error))
    se_element_chain_check (&self->chain, subject, error);
  const gdouble time = get_decoded_time (self);
  for (guint i = 0; i < paths->len && !*error; i++) {
    SeAudioPath *path = paths->pdata[i];
    if (time - get_decoded_time (path) > MAX_INTERLEAVING_SKEW)
      handle_stalled_track (path);
    emit_output (path, time, error);
  }
}

static void
read_packets (SeReader *reader, GPtrArray *paths, const gchar *subject, gdouble work,
              GError **error)
{
  g_autoptr (AVPacket) packet = av_packet_alloc ();
  const gdouble work_per_byte = work / (gdouble)MAX (avio_size (reader->io), 1);
  gdouble done_work = 0;
  for (gboolean needs_more = TRUE;
       needs_more && !*error && se_reader_read (reader, packet, error);) {
    needs_more = FALSE;
    for (guint i = 0; i < paths->len && !*error; i++) {
      SeAudioPath *path = paths->pdata[i];
      if (packet->stream_index == path->track->stream->index)
        decode_packet (path, packet, paths, subject, error);
      needs_more |= path->decoded_position < path->element_end;
    }
    const gdouble step =
        CLAMP ((gdouble)avio_tell (reader->io) * work_per_byte, done_work, work) - done_work;
    se_progress_add (step);
    done_work += step;
  }
  se_progress_add (work - done_work);
}

gboolean
se_run_audio_paths (SeSource *source, GPtrArray *paths, const gchar *subject, gdouble work,
                    GError **error)
{
  SeReader *reader = se_source_open_reader (source, error);
  for (guint i = 0; reader && i < source->track_count; i++)
    if (source->tracks[i].kind != SE_AUDIO)
      se_reader_discard_stream (reader, i);
  for (guint i = 0; i < paths->len && !*error; i++)
    start_path (paths->pdata[i], source, reader, error);
  if (reader && !*error)
    read_packets (reader, paths, subject, work, error);
  for (guint i = 0; i < paths->len && !*error; i++)
    drain_path (paths->pdata[i], subject, error);
  finish_paths (paths, error);
  se_source_close_reader (source, reader);
  return !*error;
}

void
se_audio_path_clear (SeAudioPath *self)
{
  se_element_chain_clear (&self->chain);
  se_pass_config_clear (&self->pass_config);
  g_clear_pointer (&self->kept, se_kept_segments_free);
  g_clear_pointer (&self->decoder, se_decoder_free);
  g_clear_pointer (&self->intervals, g_array_unref);
  g_clear_pointer (&self->drifts, g_array_unref);
  g_clear_object (&self->delayed_input);
  g_clear_object (&self->unreported_input);
  g_clear_object (&self->unreported_output);
}
