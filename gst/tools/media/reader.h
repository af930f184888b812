/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A demuxer on a file descriptor. It cannot open any other file or URL. */
#pragma once

#include "formats.h"
#include "metadata/metadata.h"

typedef struct {
  gint64 offset, next_dts; /* In AV_TIME_BASE units. */
} SeStreamClock;

typedef struct {
  AVFormatContext *context;
  AVIOContext *io;
  SeFamily family;
  gdouble declared_duration; /* The header's end time in seconds, or 0 if it has none. */
  gboolean is_truncated; /* The readable data ends before the declared end or the end of file. */
  gboolean has_errors;   /* The demuxer has reported invalid data. */

  /* PCM in WAV is read without the demuxer, up to `pcm_end`. That is 0 for anything else. */
  gboolean has_wav_layout;
  SeWavLayout wav;
  gint64 pcm_end;
  int pipe_fd; /* The descriptor that `io` reads for a pipe, or -1. */
  guint32 pipe_data_size;

  /* For MPEG streams, whose clock may restart. */
  GArray *clocks;
  gint64 latest_offset, end_time;
} SeReader;

/* `name` is only a hint for probing. A descriptor that is not seekable must carry WAV. The error is
 * G_IO_ERROR_NOT_SUPPORTED if the data is not a recording. */
SeReader *se_reader_open (int fd, gboolean is_seekable, const gchar *name, GError **error);
void se_reader_free (SeReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SeReader, se_reader_free)

/* Lets the demuxer skip a stream's data. Its packets may still be returned. */
void se_reader_discard_stream (SeReader *self, guint index);

/* Replaces `packet` with the next one. Returns FALSE at the end, or with `error` set. */
gboolean se_reader_read (SeReader *self, AVPacket *packet, GError **error);
