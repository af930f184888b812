/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "timeline.h"

/* As in GstAudioBaseSink, a timestamp error under ALIGNMENT_THRESHOLD is jitter and is ignored. A
 * larger error that lasts for DISCONT_WAIT is drift, which moves the timestamp base and does not
 * affect the audio. An error over JUMP_THRESHOLD is an immediate discontinuity. */
constexpr GstClockTimeDiff ALIGNMENT_THRESHOLD = 40 * GST_MSECOND;
constexpr GstClockTimeDiff DISCONT_WAIT = GST_SECOND;
constexpr GstClockTimeDiff JUMP_THRESHOLD = 200 * GST_MSECOND;

/* Some sources and filters set DISCONT on every buffer, and draining at each would cause clicks.
 * From the MAX_CONSECUTIVE_DISCONTS-th buffer on, the flag alone causes no drain. The timestamp
 * base still moves if the error exceeds DISCONT_JITTER_THRESHOLD, because a packet may have been
 * lost. */
constexpr int MAX_CONSECUTIVE_DISCONTS = 4;
constexpr GstClockTimeDiff DISCONT_JITTER_THRESHOLD = 5 * GST_MSECOND;

#define FORWARDED_FLAGS (GST_BUFFER_FLAG_RESYNC | GST_BUFFER_FLAG_MARKER)

#define GET_SPLIT_POINT(self, index) (&g_array_index ((self)->split_points, SeSplitPoint, index))

void
se_timeline_init (SeTimeline *self)
{
  self->split_points = g_array_new (FALSE, FALSE, sizeof (SeSplitPoint));
  se_timeline_reset (self);
}

void
se_timeline_clear (SeTimeline *self)
{
  g_array_unref (self->split_points);
}

static SeTimestampBase
get_timestamp_base (const SeTimeline *self, gint64 position)
{
  for (guint i = self->split_points->len; i-- > 0;)
    if (GET_SPLIT_POINT (self, i)->position <= position)
      return GET_SPLIT_POINT (self, i)->base;
  return self->base;
}

static GstClockTime
compute_timestamp (const SeTimeline *self, SeTimestampBase base, gint64 position)
{
  return base.time + gst_util_uint64_scale_int (position - base.position, GST_SECOND, self->rate);
}

GstClockTime
se_timeline_get_start_time (const SeTimeline *self, gint64 position)
{
  return compute_timestamp (self, get_timestamp_base (self, position), position);
}

GstClockTime
se_timeline_get_end_time (const SeTimeline *self, gint64 position)
{
  return compute_timestamp (self, get_timestamp_base (self, position - 1), position);
}

gboolean
se_timeline_check_discontinuity (SeTimeline *self, GstBuffer *input, gint64 position,
                                 gboolean is_discont)
{
  self->consecutive_discont_count =
      is_discont ? MIN (self->consecutive_discont_count + 1, MAX_CONSECUTIVE_DISCONTS) : 0;
  if (!self->is_active)
    return FALSE;
  if (!GST_BUFFER_PTS_IS_VALID (input))
    return is_discont && self->consecutive_discont_count < MAX_CONSECUTIVE_DISCONTS;
  self->timestamp_error =
      GST_CLOCK_DIFF (se_timeline_get_start_time (self, position), GST_BUFFER_PTS (input));
  if (is_discont)
    return self->consecutive_discont_count < MAX_CONSECUTIVE_DISCONTS ||
           ABS (self->timestamp_error) > ALIGNMENT_THRESHOLD;
  return ABS (self->timestamp_error) > JUMP_THRESHOLD;
}

static void
add_split_point (SeTimeline *self, gint64 position, GstBufferFlags flags, SeTimestampBase base)
{
  const SeSplitPoint split_point = {position, flags, base};
  g_array_append_val (self->split_points, split_point);
}

static void
start_timeline (SeTimeline *self, GstBuffer *input, const GstSegment *segment)
{
  GstClockTime time = GST_BUFFER_PTS (input);
  if (!GST_CLOCK_TIME_IS_VALID (time))
    time = self->resume_time;
  if (!GST_CLOCK_TIME_IS_VALID (time))
    time = segment->format == GST_FORMAT_TIME ? segment->start : 0;
  self->base = (SeTimestampBase){0, time};
  add_split_point (self, 0, (GST_BUFFER_FLAGS (input) & FORWARDED_FLAGS) | GST_BUFFER_FLAG_DISCONT,
                   self->base);

  /* In a GST_FORMAT_BYTES segment, buffer offsets are in bytes, so they are not propagated. */
  const gboolean has_sample_offsets = segment->format != GST_FORMAT_BYTES;
  self->first_offset = has_sample_offsets ? GST_BUFFER_OFFSET (input) : GST_BUFFER_OFFSET_NONE;
  self->drift_start_time = GST_CLOCK_TIME_NONE;
  self->output_position = 0;
  self->is_active = TRUE;
}

static gboolean
has_drifted (SeTimeline *self, GstClockTime time)
{
  if (ABS (self->timestamp_error) < ALIGNMENT_THRESHOLD) {
    self->drift_start_time = GST_CLOCK_TIME_NONE;
    return FALSE;
  }
  if (!GST_CLOCK_TIME_IS_VALID (self->drift_start_time))
    self->drift_start_time = time;
  return ABS (GST_CLOCK_DIFF (self->drift_start_time, time)) >= DISCONT_WAIT;
}

void
se_timeline_add_input (SeTimeline *self, GstBuffer *input, gint64 position,
                       const GstSegment *segment)
{
  if (!self->is_active) {
    start_timeline (self, input, segment);
    return;
  }
  const GstClockTime time = GST_BUFFER_PTS (input);
  const gboolean has_timestamp = GST_CLOCK_TIME_IS_VALID (time);
  GstBufferFlags flags = GST_BUFFER_FLAGS (input) & FORWARDED_FLAGS;
  if (has_timestamp && self->consecutive_discont_count > 0 &&
      ABS (self->timestamp_error) > DISCONT_JITTER_THRESHOLD)
    flags |= GST_BUFFER_FLAG_DISCONT;

  if (has_timestamp &&
      (flags & (GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC) || has_drifted (self, time))) {
    add_split_point (self, position, flags, (SeTimestampBase){position, time});
    self->drift_start_time = GST_CLOCK_TIME_NONE;
  } else if (flags) {
    add_split_point (self, position, flags, get_timestamp_base (self, position));
  }
}

gint64
se_timeline_get_unsplit_count (const SeTimeline *self, gint64 sample_count)
{
  for (guint i = 0; i < self->split_points->len; i++)
    if (GET_SPLIT_POINT (self, i)->position > self->output_position)
      return MIN (GET_SPLIT_POINT (self, i)->position - self->output_position, sample_count);
  return sample_count;
}

void
se_timeline_timestamp_output (SeTimeline *self, GstBuffer *output, gint64 sample_count)
{
  while (self->split_points->len > 0 &&
         GET_SPLIT_POINT (self, 0)->position == self->output_position) {
    GST_BUFFER_FLAG_SET (output, GET_SPLIT_POINT (self, 0)->flags);
    self->base = GET_SPLIT_POINT (self, 0)->base;
    g_array_remove_index (self->split_points, 0);
  }
  const gint64 end = self->output_position + sample_count;
  GST_BUFFER_PTS (output) = compute_timestamp (self, self->base, self->output_position);
  GST_BUFFER_DURATION (output) =
      compute_timestamp (self, self->base, end) - GST_BUFFER_PTS (output);
  if (self->first_offset != GST_BUFFER_OFFSET_NONE) {
    GST_BUFFER_OFFSET (output) = self->first_offset + self->output_position;
    GST_BUFFER_OFFSET_END (output) = self->first_offset + end;
  }
  self->output_position = end;
}

void
se_timeline_finish (SeTimeline *self)
{
  self->resume_time = se_timeline_get_start_time (self, self->output_position);
  g_array_set_size (self->split_points, 0);
  self->is_active = FALSE;
}

void
se_timeline_reset (SeTimeline *self)
{
  self->resume_time = GST_CLOCK_TIME_NONE;
  self->consecutive_discont_count = 0;
  g_array_set_size (self->split_points, 0);
  self->is_active = FALSE;
}
