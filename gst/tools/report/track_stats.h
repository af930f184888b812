/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The speech segments, music and noise levels of one audio track. */
#pragma once

#include "audio/audio_path.h"

/* The histograms have one bin for each 0.1 dB below full scale. */
constexpr int SE_LEVEL_BIN_COUNT = 1201;

typedef struct {
  gdouble element_time;     /* The output time of the element's first sample. */
  SeTimeRange span;         /* The part of the output that the track covers. */
  GArray *segments, *music; /* Of SeTimeRange, in output time. */
  guint input_histogram[SE_LEVEL_BIN_COUNT], output_histogram[SE_LEVEL_BIN_COUNT]; /* In pauses. */
} SeTrackStats;

SeTrackStats *se_track_stats_new ();
void se_track_stats_free (SeTrackStats *self);

/* `time` is in seconds from the element's first sample. */
void se_track_stats_add_speech_event (SeTrackStats *self, gdouble time, gboolean is_start);
void se_track_stats_add_interval (SeTrackStats *self, const SeInterval *interval, gint rate);

/* Sets the end of the span, and clips `music`, an array of SeKeptSegment, to the span. The speech
 * segments are clipped to the span and exclude the music, which may contain singing. */
void se_track_stats_finish (SeTrackStats *self, gdouble end_time, const GArray *music);

/* Returns the times of the music, each in the syntax of --keep. */
gchar *se_track_stats_format_music (const SeTrackStats *self);

/* Returns the duration, the fraction of speech, and the noise levels before and after. */
gchar *se_track_stats_format_summary (const SeTrackStats *self);
