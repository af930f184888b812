/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input file or pipe, with what a first pass over it finds. Times are in seconds, on the
 * timeline of the input's timestamps. */
#pragma once

#include "decoder.h"

#include <sys/stat.h>

typedef enum {
  SE_AUDIO,
  SE_VIDEO,
  SE_SUBTITLES,
  SE_COVER,
  SE_ATTACHMENT,
  SE_UNSUPPORTED,
  SE_IGNORED
} SeTrackKind;

typedef struct {
  SeTrackKind kind;
  const AVStream *stream;
  gdouble start_time; /* Of the first sample or frame that is presented. */

  /* Video only. */
  gdouble min_time; /* The lowest PTS, which an edit list may hide. */

  /* Audio only. */
  SeAudioFormat format;
  gdouble duration;       /* 0 if it is unknown. */
  gint64 max_frame_count; /* The length without the encoder's padding, or G_MAXINT64. */
  gint bit_rate;
  gboolean has_full_band_lfe; /* The channel labelled LFE is in fact a microphone. */
} SeTrack;

typedef struct {
  gchar *name;
  struct stat status;
  int fd;
  gboolean is_pipe;
  SeReader *reader; /* Owns the streams and the tags. A pipe's audio is also read through it. */
  SeTrack *tracks;  /* One for each stream. */
  guint track_count;
  gdouble origin; /* The time that a player shows as 0. */
} SeSource;

/* Opens `path`, or standard input for "-". Fails unless there is audio that the element accepts.
 * The error is G_IO_ERROR_NOT_SUPPORTED if the file is not a recording, or has no audio track. */
SeSource *se_source_open (const gchar *path, GError **error);
void se_source_free (SeSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SeSource, se_source_free)

/* Decodes the audio tracks once, to fill in their properties. It may stop `time_limit` seconds
 * after the start. */
gboolean se_source_scan (SeSource *self, gdouble time_limit, GError **error);

/* Returns a new reader at the start of the file, or for a pipe the only one. */
SeReader *se_source_open_reader (SeSource *self, GError **error);
void se_source_close_reader (SeSource *self, SeReader *reader);

/* Returns the first track of this kind, or null. */
const SeTrack *se_source_find_track (const SeSource *self, SeTrackKind kind);
