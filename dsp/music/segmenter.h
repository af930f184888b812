/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the segments of foreground music from each frame's probabilities and powers. */
#pragma once

#include "music/classifier.h"
#include "music/segment.h"

constexpr int SE_MUSIC_HISTORY_SIZE = 1024; /* frames */

typedef struct {
  SeMusicPowers powers;
  SeMusicProbabilities probabilities;
} SeClassifiedFrame;

/* Called when a segment starts, with an `end` of INFINITY, and again when its end is known. */
typedef void SeKeptSegmentFunc (const SeKeptSegment *segment, void *user_data);

typedef struct {
  /* The caller sets these, and zeroes the rest. */
  SeKeptSegmentFunc *on_segment;
  void *user_data;
  int lookahead_frame_count;

  SeClassifiedFrame frames[SE_MUSIC_HISTORY_SIZE]; /* a ring buffer */
  long frame_count;
  long next_index; /* the first frame that has not been examined */
  long last_end;   /* the end of the last segment, as a frame index */
  float speech_power;
  float music_excess; /* the smoothed removed power, less a fraction of the enhanced power */
  bool is_in_segment;
  SeKeptSegment segment;
} SeMusicSegmenter;

/* No edge of a segment is reported later than `lookahead_frame_count` plus this many frames. */
constexpr int SE_MUSIC_MAX_LEAD_IN_FRAME_COUNT = 20;

/* Null `frame` ends the stream. */
void se_music_segmenter_add_frame (SeMusicSegmenter *self, const SeClassifiedFrame *frame);
