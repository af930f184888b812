/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies video and subtitle packets. It has a reader of its own, which the muxer advances in step
 * with the audio, so memory does not depend on how the input is interleaved. */
#pragma once

#include "source.h"

typedef struct {
  gdouble start, end; /* Seconds. */
} SeTimeRange;

typedef struct {
  AVStream *output; /* Null if the track is not copied. */
  AVCodecContext *text_decoder, *text_encoder;
  gint64 read_count, packet_count; /* Packets that were read, and those that were passed on. */
  gint64 first_dts, last_dts;      /* In the output's time base. */
  /* On the input's timeline. */
  gdouble keyframe_time;   /* Packets before the keyframe with this PTS are not copied. */
  SeTimeRange shown;       /* The times of the frames that are presented. */
  gdouble min_hidden_time; /* The lowest PTS after shown.start that an edit list hides. */
} SeCopiedTrack;

typedef struct {
  SeSource *source;
  SeReader *reader;
  SeCopiedTrack *tracks; /* One for each track of the source. */
  SeTimeRange range;
  gdouble origin;   /* The input time that becomes 0. */
  gdouble end_time; /* The latest end of any packet that was read. */
  AVPacket *packet; /* The next packet, if it has data. */
  gboolean is_at_end;
} SeStreamCopy;

SeStreamCopy *se_stream_copy_new (SeSource *source, SeTimeRange range);
void se_stream_copy_free (SeStreamCopy *self);

/* Adds a stream for `track` to `muxer`. Subtitles are converted to `text_codec` if that is not null
 * and they cannot be copied. Returns null if `muxer` cannot hold them, or with `error` set. */
AVStream *se_stream_copy_add_track (SeStreamCopy *self, const SeTrack *track,
                                    AVFormatContext *muxer, const gchar *text_codec,
                                    GError **error);

/* Moves the next packet into `packet`, with the output's stream index and timestamps, if its DTS
 * is at most the input time `time`. Returns FALSE otherwise, or with `error` set. */
gboolean se_stream_copy_pull (SeStreamCopy *self, gdouble time, AVPacket *packet, GError **error);
