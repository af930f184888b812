/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes one output file: the encoded audio, and everything else of the source that it can hold. */
#pragma once

#include "base/atomic_file.h"
#include "encoder.h"
#include "stream_copy.h"

typedef struct {
  SeEncoder *encoder; /* Null if the track is not written as audio. */
  AVStream *stream;
  gdouble start_time;       /* Of the first sample, on the input's timeline. */
  gint64 input_frame_count; /* At the rate of the source's track. */
  gdouble drift;            /* See SeDecoder. The caller updates it. */
  gint64 last_dts;
} SeAudioOutput;

typedef struct {
  SeSource *source;
  SeAtomicFile *file;
  const SeContainer *container;
  SeTimeRange range;      /* The part to write, on the input's timeline. */
  gboolean is_audio_only; /* Omits video, subtitles and attachments without a warning. */

  AVFormatContext *context;
  SeAudioOutput *audio; /* One for each track of the source. */
  guint audio_count;
  SeStreamCopy *copy;
  gdouble origin; /* The input time that becomes 0. */
  AVPacket *audio_packet, *copied_packet;
  gboolean has_rotation_placeholder; /* See metadata/matroska.c. */

  /* Metadata that is copied byte for byte from a source of the same family. */
  gboolean copies_metadata;
  GBytes *xiph_metadata;
  SeWavWriter wav;
} SeMuxer;

/* Returns whether `container` holds the source's video and attachments, and its lossless audio
 * without loss. */
gboolean se_can_hold_tracks (const SeContainer *container, const SeSource *source);

/* Returns the container for `path`. Its extension decides, unless that is the source's own or is
 * absent: then the source's format does. Returns null if no container matches. */
const SeContainer *se_choose_container (const SeSource *source, const gchar *path);

/* Opens the encoders and writes the header. The caller has set the first five fields. */
gboolean se_muxer_start (SeMuxer *self, GError **error);

/* Encodes and writes samples of the source's track `index`. Null `samples` ends the track. */
gboolean se_muxer_write_audio (SeMuxer *self, guint index, gconstpointer samples, gint frame_count,
                               GError **error);

/* Copies the remaining packets and completes the file, without committing it. */
gboolean se_muxer_finish (SeMuxer *self, GError **error);

void se_muxer_clear (SeMuxer *self);
