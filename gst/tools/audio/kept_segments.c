/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kept_segments.h"

constexpr double RANGE_FADE_DURATION = 0.02; /* In seconds. */
/* Music is kept only if the delayed input and output fit in this many bytes. */
constexpr double MAX_DELAY_SIZE = 256 << 20;

static gsize
get_frame_size (const SeKeptSegments *self)
{
  return self->format.channel_count * (self->is_double ? sizeof (gdouble) : sizeof (gfloat));
}

static void
on_music_segment (const SeKeptSegment *segment, void *user_data)
{
  GArray *music = ((SeKeptSegments *)user_data)->music;
  if (music->len && g_array_index (music, SeKeptSegment, music->len - 1).start == segment->start)
    g_array_remove_index (music, music->len - 1);
  g_array_append_vals (music, segment, 1);
}

SeKeptSegments *
se_kept_segments_new (const SePassConfig *pass_config, const SeAudioFormat *format,
                      gboolean is_double)
{
  SeKeptSegments *self = g_new (SeKeptSegments, 1);
  *self = (SeKeptSegments){*format,
                           is_double,
                           pass_config,
                           g_array_new (FALSE, FALSE, sizeof (SeKeptSegment)),
                           g_array_new (FALSE, FALSE, sizeof (SeKeptSegment)),
                           .input = gst_adapter_new (),
                           .enhanced = gst_adapter_new ()};
  if (pass_config->detects_music) {
    const gdouble size = 2 * SE_MUSIC_OUTPUT_DELAY * format->rate * (gdouble)get_frame_size (self);
    self->keeps_music = !pass_config->is_streaming && size <= MAX_DELAY_SIZE;
    self->detector = se_music_detector_new (format->rate, format->channel_count, se_music_weights,
                                            on_music_segment, self);
  }
  return self;
}

void
se_kept_segments_free (SeKeptSegments *self)
{
  g_clear_pointer (&self->detector, se_music_detector_free);
  g_array_unref (self->ranges);
  g_array_unref (self->music);
  g_object_unref (self->input);
  g_object_unref (self->enhanced);
  g_free (self);
}

void
se_kept_segments_add_range (SeKeptSegments *self, gdouble start, gdouble end)
{
  const SeKeptSegment segment = {start, end, RANGE_FADE_DURATION, RANGE_FADE_DURATION};
  g_array_append_val (self->ranges, segment);
}

void
se_kept_segments_analyze (SeKeptSegments *self, gint64 frame_count, gdouble speech_probability)
{
  const gsize frame_size = self->format.channel_count * sizeof (gfloat),
              size = MIN (frame_count * frame_size, gst_adapter_available (self->enhanced));
  if (!self->detector || size == 0)
    return;
  se_music_detector_add_samples (self->detector, gst_adapter_map (self->input, size),
                                 gst_adapter_map (self->enhanced, size), (gint)(size / frame_size),
                                 (gfloat)speech_probability);
  gst_adapter_flush (self->input, size);
  gst_adapter_flush (self->enhanced, size);
}

void
se_kept_segments_finish (SeKeptSegments *self)
{
  if (self->detector)
    se_music_detector_finish (self->detector);
  g_clear_pointer (&self->detector, se_music_detector_free);
}

/* Returns the segments that are kept, by `index` from 0, and then null. */
static const SeKeptSegment *
get_segment (const SeKeptSegments *self, guint index)
{
  if (index < self->ranges->len)
    return &g_array_index (self->ranges, SeKeptSegment, index);
  index = index - self->ranges->len;
  return self->keeps_music && index < self->music->len
             ? &g_array_index (self->music, SeKeptSegment, index)
             : nullptr;
}

gboolean
se_kept_segments_has_overlap (const SeKeptSegments *self, gint64 position, gint64 frame_count)
{
  const SeKeptSegment *segment;
  for (guint i = 0; (segment = get_segment (self, i)); i++)
    if (se_kept_segment_has_overlap (segment, position, self->format.rate, frame_count))
      return TRUE;
  return FALSE;
}

GstBuffer *
se_kept_segments_mix (SeKeptSegments *self, gint64 position, GstBuffer *input, GstBuffer *output)
{
  const SePassConfig *pass_config = self->pass_config;
  const gsize frame_count = gst_buffer_get_size (output) / get_frame_size (self);
  if (pass_config->input_weight == 0 && !pass_config->is_residual &&
      !se_kept_segments_has_overlap (self, position, (gint64)frame_count))
    return output;
  gfloat *weights = g_new (gfloat, frame_count);
  for (gsize i = 0; i < frame_count; i++)
    weights[i] = pass_config->input_weight;
  const SeKeptSegment *segment;
  for (guint i = 0; (segment = get_segment (self, i)); i++)
    se_kept_segment_add_weights (segment, position, self->format.rate, weights, frame_count);

  GstMapInfo input_map, output_map;
  output = gst_buffer_make_writable (output);
  gst_buffer_map (input, &input_map, GST_MAP_READ);
  gst_buffer_map (output, &output_map, GST_MAP_READWRITE);
  se_mix_input (input_map.data, output_map.data, self->is_double, self->format.channel_count,
                weights, frame_count, pass_config->is_residual);
  gst_buffer_unmap (input, &input_map);
  gst_buffer_unmap (output, &output_map);
  g_free (weights);
  return output;
}
