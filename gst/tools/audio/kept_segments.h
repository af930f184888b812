/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of one track that are not cleaned: the ranges of --keep, and foreground music. Times
 * are in seconds from the element's first sample, and positions are in frames from it. */
#pragma once

#include "base/libav.h"
#include "music/detector.h"
#include "pass_config.h"

#include <gst/base/gstadapter.h>

/* Seconds by which the output is delayed while music is kept. The excess over the detector's delay
 * allows for the interleaving of several tracks. */
constexpr double SE_MUSIC_OUTPUT_DELAY = SE_MUSIC_DELAY + 2;

typedef struct {
  SeAudioFormat format;
  gboolean is_double;
  const SePassConfig *pass_config;
  GArray *ranges, *music;       /* Of SeKeptSegment. */
  gboolean keeps_music;         /* If not, `music` is only reported. */
  SeMusicDetector *detector;    /* Null without `detects_music`, and after the end. */
  GstAdapter *input, *enhanced; /* Floats that `detector` has not read. */
} SeKeptSegments;

SeKeptSegments *se_kept_segments_new (const SePassConfig *pass_config, const SeAudioFormat *format,
                                      gboolean is_double);
void se_kept_segments_free (SeKeptSegments *self);

void se_kept_segments_add_range (SeKeptSegments *self, gdouble start, gdouble end);

/* Passes the next `frame_count` frames of `input` and `enhanced` to the detector. */
void se_kept_segments_analyze (SeKeptSegments *self, gint64 frame_count,
                               gdouble speech_probability);

/* Ends the detection, which completes `music`. It may be called again. */
void se_kept_segments_finish (SeKeptSegments *self);

/* Returns whether a segment that is kept, or its fade, overlaps `frame_count` frames. */
gboolean se_kept_segments_has_overlap (const SeKeptSegments *self, gint64 position,
                                       gint64 frame_count);

/* Takes `output`, and returns it mixed with `input` as the pass configuration and the segments
 * require. Both start at `position`. */
GstBuffer *se_kept_segments_mix (SeKeptSegments *self, gint64 position, GstBuffer *input,
                                 GstBuffer *output);
