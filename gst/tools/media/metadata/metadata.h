/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The container structures that libavformat drops or does not report. These functions read the
 * input through its descriptor, and write through the muxer's AVIOContext, which records errors. */
#pragma once

#include "base/libav.h"

typedef struct {
  gint64 start, end;
} SeByteRange;

/* bytes.c */

gint64 se_get_file_size (int fd);
gboolean se_read_exact (int fd, gint64 offset, gpointer buffer, gsize size);
gboolean se_has_signature (int fd, gint64 offset, const gchar *signature);
void se_copy_bytes (int fd, SeByteRange range, AVIOContext *output);

/* Returns the file without its leading ID3v2 tags and its trailing APE, Lyrics3 and ID3v1 tags. */
SeByteRange se_find_untagged_range (int fd);

/* wav.c */

typedef struct {
  SeByteRange file;        /* The result of se_find_untagged_range. */
  SeByteRange samples;     /* The true extent of the data chunk. */
  gint64 trailer_start;    /* The offset of the first chunk after the samples, or file.end. */
  gboolean is_truncated;   /* The header declares more samples than the file has. */
  gboolean has_stale_size; /* The header declares fewer. */
} SeWavLayout;

typedef struct {
  int input_fd;
  const SeWavLayout *input; /* The file whose chunks are copied, or null. */
  GBytes *format_chunks;    /* Chunks to write first, or null to copy the input's `fmt `. */
  GBytes *id3_tag;          /* The contents of an `id3 ` chunk, or null. */
  gboolean has_ds64_space;
  gint64 data_start;
} SeWavWriter;

gboolean se_wav_inspect (int fd, SeWavLayout *layout);

/* Consumes a pipe up to its first sample, and returns those bytes. Null if they are not WAV. */
GBytes *se_wav_read_pipe_header (int fd, guint32 *data_size);

gboolean se_wav_is_chunk_id (const guint8 *id);
void se_wav_write_header (SeWavWriter *self, AVIOContext *output);
gboolean se_wav_write_trailer (SeWavWriter *self, AVIOContext *output, gint64 sample_count,
                               GError **error);

/* xiph.c. The muxer reserves space for the input's metadata, which then overwrites that space. */

/* Returns the FLAC metadata blocks that do not describe the old encoding, or null. */
GBytes *se_flac_read_metadata (int fd);
/* `output` must be at the end of the header that the muxer wrote. */
void se_flac_write_metadata (GBytes *blocks, AVIOContext *output);

/* Returns the count and the entries of the first stream's Vorbis comment header, or null. */
GBytes *se_ogg_read_comments (int fd);
void se_ogg_write_comments (GBytes *comments, int output_fd, AVIOContext *output);
void se_ogg_inspect (int fd, gboolean *is_chained, gboolean *is_truncated);

/* matroska.c */

/* Makes a muxer that drops the rotation of `stream` write a placeholder for it. Returns whether one
 * was added. The muxer's `write_crc32` option must then be off. */
gboolean se_matroska_add_rotation_placeholder (AVStream *stream);
/* Call it after the trailer, which writes the Tracks element again. */
void se_matroska_replace_rotation_placeholders (int output_fd, AVIOContext *output);

/* mp4.c */

typedef struct {
  guint32 id, input_id;
  gboolean is_copied;
  gdouble start_time, end_time; /* The presented part, in seconds of the movie. */
  gint64 media_start;           /* Its start, in the track's timescale from the first DTS. */
} SeMp4Track;

/* Moves the moov box to the front, sets the edit lists of `tracks`, and copies the metadata and
 * video sample descriptions from the MP4 file `input_fd`, unless that is -1. */
gboolean se_mp4_rewrite_moov (int output_fd, AVIOContext *output, int input_fd, GArray *tracks,
                              GError **error);
