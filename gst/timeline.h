/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Computes output timestamps from a timestamp base and a sample count, so that rounding errors do
 * not accumulate. A position is a number of samples per channel since the last drain or reset. */
#pragma once

#include <gst/gst.h>

/* The timestamp of the sample at `position`. */
typedef struct {
  gint64 position;
  GstClockTime time;
} SeTimestampBase;

/* A position where an output buffer must start, because it has flags or a new timestamp base. */
typedef struct {
  gint64 position;
  GstBufferFlags flags;
  SeTimestampBase base; /* applies from `position` on */
} SeSplitPoint;

typedef struct {
  gint rate;
  gboolean is_active;   /* input has arrived since the last drain or reset */
  SeTimestampBase base; /* applies before the first split point */
  GArray *split_points; /* of SeSplitPoint, in the buffered audio */
  guint64 first_offset;
  gint64 output_position;

  GstClockTimeDiff timestamp_error; /* the last valid input PTS minus its expected value */
  GstClockTime drift_start_time;
  guint consecutive_discont_count;
  GstClockTime resume_time; /* the end time of this segment's last drain or GAP event, if any */
} SeTimeline;

void se_timeline_init (SeTimeline *timeline);
void se_timeline_clear (SeTimeline *timeline);

/* Updates `timestamp_error` and `consecutive_discont_count` for `input`, which would start at
 * `position`. Returns TRUE if the element must drain before it processes `input`. */
gboolean se_timeline_check_discontinuity (SeTimeline *timeline, GstBuffer *input, gint64 position,
                                          gboolean is_discont);

/* Records the timestamp and flags of `input`, and activates the timeline if it is inactive. Call
 * se_timeline_check_discontinuity on `input` first. */
void se_timeline_add_input (SeTimeline *timeline, GstBuffer *input, gint64 position,
                            const GstSegment *segment);

/* These return the start time of the sample at `position` and the end time of the sample at
 * `position` - 1. The two differ where the timestamp base changes. */
GstClockTime se_timeline_get_start_time (const SeTimeline *timeline, gint64 position);
GstClockTime se_timeline_get_end_time (const SeTimeline *timeline, gint64 position);

/* Returns the number of samples from `output_position` to the next split point, at most
 * `sample_count`. */
gint64 se_timeline_get_unsplit_count (const SeTimeline *timeline, gint64 sample_count);

/* Sets the PTS, duration, offsets and flags of `output`, and advances `output_position`. */
void se_timeline_timestamp_output (SeTimeline *timeline, GstBuffer *output, gint64 sample_count);

/* Deactivates the timeline after a drain, and saves the end time in `resume_time`. */
void se_timeline_finish (SeTimeline *timeline);

/* Deactivates the timeline, and clears `resume_time`. */
void se_timeline_reset (SeTimeline *timeline);
