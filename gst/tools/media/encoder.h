/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encodes interleaved samples, with as much of the input's format as the codec allows. */
#pragma once

#include "source.h"

#include <libavcodec/vorbis_parser.h>
#include <libavutil/audio_fifo.h>

typedef struct {
  AVCodecContext *context;
  SeResampler resampler;
  AVAudioFifo *fifo;
  AVVorbisParseContext *vorbis_parser;
  gint64 frame_count; /* Samples per channel that the codec has received or skipped. */
  gint skip_count;    /* Input samples that are still to be dropped. */
  gboolean is_draining;
} SeEncoder;

/* Prints a warning for each change of the channel layout, which names `subject`. */
SeEncoder *se_encoder_new (const SeTrack *track, enum AVCodecID codec, const gchar *subject,
                           GError **error);
void se_encoder_free (SeEncoder *self);

/* Queues samples in the input formats of `resampler`. Null `samples` ends the stream. */
gboolean se_encoder_push (SeEncoder *self, gconstpointer samples, gint frame_count, GError **error);

/* Returns FALSE if no packet is ready, or with `error` set. Sample 0 has a PTS of 0. */
gboolean se_encoder_pull (SeEncoder *self, AVPacket *packet, GError **error);
