/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "streaming.h"

#include <string.h>

#include "properties.h"
#include "reconfigure.h"

/* An output buffer that is mapped for writing. */
typedef struct {
  GstBuffer *buffer; /* null if the input produces no output */
  GstMapInfo map;
  gint64 sample_count; /* written so far, per channel */
  gboolean is_voice_active;
  gboolean is_input_gap; /* the input buffer has GST_BUFFER_FLAG_GAP */
} OutputBuffer;

/* Returns the address of sample `index` in `output`, or null if it has no buffer. */
static guint8 *
get_sample_address (const GstSpecEnhance *self, const OutputBuffer *output, gint64 index)
{
  return output->buffer ? output->map.data + index * GST_AUDIO_FILTER_CAST (self)->info.bpf
                        : nullptr;
}

static GstBuffer *
allocate_mapped_buffer (GstAllocator *allocator, GstAllocationParams *params, gsize size,
                        GstMapInfo *map)
{
  GstBuffer *buffer = gst_buffer_new_allocate (allocator, size, params);
  if (buffer && !gst_buffer_map (buffer, map, GST_MAP_WRITE))
    gst_clear_buffer (&buffer);
  return buffer;
}

static void
allocate_output (GstSpecEnhance *self, OutputBuffer *output, gsize sample_count)
{
  output->buffer = nullptr;
  output->sample_count = 0;
  output->is_voice_active = output->is_input_gap = FALSE;
  if (sample_count == 0)
    return;
  const gsize size = sample_count * GST_AUDIO_FILTER_CAST (self)->info.bpf;
  g_autoptr (GstAllocator) allocator = nullptr;
  GstAllocationParams params;
  gst_base_transform_get_allocator (GST_BASE_TRANSFORM_CAST (self), &allocator, &params);
  output->buffer = allocate_mapped_buffer (allocator, &params, size, &output->map);
  if (!output->buffer) /* Fall back to the default allocator. */
    output->buffer = allocate_mapped_buffer (nullptr, nullptr, size, &output->map);
}

/* Updates the values that other threads read: `position` and `noise-estimate`. */
static void
update_position_and_estimate (GstSpecEnhance *self, GstBuffer *buffer)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM_CAST (self)->segment;
  const GstClockTime end = GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer);
  const GstClockTime position =
      segment->format == GST_FORMAT_TIME
          ? gst_segment_to_stream_time (segment, GST_FORMAT_TIME, MIN (end, segment->stop))
          : GST_CLOCK_TIME_NONE;
  GST_OBJECT_LOCK (self);
  self->position = position;
  GST_OBJECT_UNLOCK (self);
  se_properties_update_noise_estimate (self, self->enhancer);
}

/* Unmaps `output->buffer`, sets its timestamps, flags and metas, and returns it. */
static GstBuffer *
finalize_output (GstSpecEnhance *self, OutputBuffer *output)
{
  GstBuffer *buffer = output->buffer;
  const gboolean needs_level = output->is_input_gap || self->active_settings.audio_level_meta;
  const gdouble mean_square =
      needs_level ? se_compute_mean_square (&self->stream, output->map.data, output->sample_count)
                  : 1;
  gst_buffer_unmap (buffer, &output->map);

  const gint64 start = self->timeline.output_position;
  se_timeline_timestamp_output (&self->timeline, buffer, output->sample_count);
  se_metas_attach_to_output (&self->metas, buffer, start, self->timeline.output_position,
                             self->stream.rate);
  if (self->active_settings.audio_level_meta)
    se_metas_add_level (buffer, mean_square, output->is_voice_active);
  if (output->is_input_gap && mean_square == 0)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_GAP);
  update_position_and_estimate (self, buffer);
  return buffer;
}

/* Pushes `output` as one buffer per split point. Each part is a copy, because a shared sub-region
 * of the memory would not have the alignment that downstream requires. */
static GstFlowReturn
split_and_push_output (GstSpecEnhance *self, OutputBuffer *output)
{
  GstFlowReturn flow = GST_FLOW_OK;
  OutputBuffer part;
  for (gint64 index = 0; index < output->sample_count; index += part.sample_count) {
    const gint64 sample_count =
        se_timeline_get_unsplit_count (&self->timeline, output->sample_count - index);
    allocate_output (self, &part, sample_count);
    g_assert (part.buffer);
    memcpy (part.map.data, get_sample_address (self, output, index), part.map.size);
    part.sample_count = sample_count;
    part.is_voice_active = output->is_voice_active;
    part.is_input_gap = output->is_input_gap;
    g_autoptr (GstBuffer) buffer = finalize_output (self, &part);
    if (flow == GST_FLOW_OK)
      flow = gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), g_steal_pointer (&buffer));
  }
  gst_buffer_unmap (output->buffer, &output->map);
  gst_buffer_unref (output->buffer);
  return flow;
}

static GstFlowReturn
push_output (GstSpecEnhance *self, OutputBuffer *output)
{
  if (!output->buffer)
    return GST_FLOW_OK;
  self->is_prerolled = TRUE;
  if (se_timeline_get_unsplit_count (&self->timeline, output->sample_count) < output->sample_count)
    return split_and_push_output (self, output);
  return gst_pad_push (GST_BASE_TRANSFORM_SRC_PAD (self), finalize_output (self, output));
}

/* Pushes a zero-length GAP event if a segment seek has produced no output yet. If the segment is
 * shorter than the latency, the source would otherwise post SEGMENT_DONE before the sink prerolls.
 * The application's next seek, which takes the state lock and waits for the streaming thread, would
 * then deadlock. */
static void
preroll_with_gap (GstSpecEnhance *self)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM_CAST (self)->segment;
  if (self->is_prerolled || !(segment->flags & GST_SEGMENT_FLAG_SEGMENT) ||
      segment->format != GST_FORMAT_TIME)
    return;
  self->is_prerolled = TRUE;
  GST_DEBUG_OBJECT (self, "prerolling with a gap");
  gst_pad_push_event (GST_BASE_TRANSFORM_SRC_PAD (self),
                      gst_event_new_gap (se_timeline_get_start_time (&self->timeline, 0), 0));
}

/* Synchronizes controlled properties to the stream time of the samples that the next STFT frame
 * processes, which is earlier than that of the newest input. */
static void
sync_controllers (GstSpecEnhance *self)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM_CAST (self)->segment;
  if (segment->format != GST_FORMAT_TIME)
    return;
  const GstClockTime time = se_timeline_get_start_time (
      &self->timeline, se_enhancer_get_processing_position (self->enhancer));
  const GstClockTime stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time);
  if (GST_CLOCK_TIME_IS_VALID (stream_time))
    gst_object_sync_values (GST_OBJECT_CAST (self), stream_time);
}

static void
warn_of_invalid_samples (GstSpecEnhance *self)
{
  if (self->has_warned_of_invalid_samples || !se_enhancer_has_invalid_samples (self->enhancer))
    return;
  self->has_warned_of_invalid_samples = TRUE;
  GST_ELEMENT_WARNING (self, STREAM, FORMAT, ("%s", se_invalid_samples_message), (nullptr));
}

static void
process_stft_frame (GstSpecEnhance *self, OutputBuffer *output)
{
  if (gst_object_has_active_control_bindings (GST_OBJECT_CAST (self)))
    sync_controllers (self);
  if (se_properties_has_new_settings (self))
    se_element_apply_settings (self);

  guint8 *destination = get_sample_address (self, output, output->sample_count);
  const gint sample_count =
      se_enhancer_process_frame (self->enhancer, &self->controls, destination);
  const SeFrameReport *report = se_enhancer_get_report (self->enhancer);
  if (report)
    se_messages_add_report (
        self->messages, &self->active_settings, report,
        se_timeline_get_start_time (&self->timeline, report->start),
        se_timeline_get_end_time (&self->timeline, report->start + report->length));
  if (destination)
    se_messages_add_output (self->messages, destination,
                            self->timeline.output_position + output->sample_count, sample_count);
  output->sample_count += sample_count;
  output->is_voice_active |= se_messages_is_voice_active (self->messages);
  warn_of_invalid_samples (self);
}

GstFlowReturn
se_streaming_drain (GstSpecEnhance *self, const gchar *reason)
{
  if (!self->timeline.is_active)
    return GST_FLOW_OK;
  const gint64 buffered_count =
      se_enhancer_get_input_position (self->enhancer) - self->timeline.output_position;
  GST_DEBUG_OBJECT (self, "draining %" G_GINT64_FORMAT " samples: %s", buffered_count, reason);
  OutputBuffer output;
  allocate_output (self, &output, buffered_count);
  se_enhancer_drain (self->enhancer);
  while (se_enhancer_is_frame_ready (self->enhancer))
    process_stft_frame (self, &output);
  se_messages_drain (self->messages);

  const GstFlowReturn flow = push_output (self, &output);
  se_metas_discard (&self->metas);
  se_timeline_finish (&self->timeline);
  return flow;
}

static void
process_input (GstSpecEnhance *self, const GstMapInfo *input, gboolean is_gap, OutputBuffer *output)
{
  allocate_output (self, output, se_enhancer_get_output_size (self->enhancer, input->size));
  output->is_input_gap = is_gap;
  for (gsize offset = 0; offset < input->size;) {
    offset += se_enhancer_write (self->enhancer, is_gap ? nullptr : input->data + offset,
                                 input->size - offset);
    while (se_enhancer_is_frame_ready (self->enhancer))
      process_stft_frame (self, output);
  }
}

GstFlowReturn
se_streaming_process (GstSpecEnhance *self, GstBuffer *input)
{
  GstMapInfo map;
  if (!gst_buffer_map (input, &map, GST_MAP_READ)) {
    GST_ELEMENT_ERROR (self, RESOURCE, READ, ("Failed to map an input buffer for reading."),
                       (nullptr));
    return GST_FLOW_ERROR;
  }
  GstFlowReturn flow = GST_FLOW_OK;
  const gboolean is_discont = self->has_pending_discont;
  self->has_pending_discont = FALSE;
  gint64 position = se_enhancer_get_input_position (self->enhancer);
  if (se_timeline_check_discontinuity (&self->timeline, input, position, is_discont)) {
    flow = se_streaming_drain (self, is_discont ? "DISCONT" : "timestamp jump");
    position = 0;
  }

  if (flow == GST_FLOW_OK && map.size > 0) {
    if (se_properties_has_new_config (self))
      se_element_reconfigure (self);
    se_timeline_add_input (&self->timeline, input, position,
                           &GST_BASE_TRANSFORM_CAST (self)->segment);
    se_metas_queue_input (&self->metas, input, position,
                          GST_BUFFER_PTS (input) - self->unclipped_pts);
    OutputBuffer output;
    process_input (self, &map, GST_BUFFER_FLAG_IS_SET (input, GST_BUFFER_FLAG_GAP), &output);
    flow = push_output (self, &output);
    preroll_with_gap (self);
  }
  gst_buffer_unmap (input, &map);
  return flow;
}
