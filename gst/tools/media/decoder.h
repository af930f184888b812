/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes one audio track to interleaved samples of one format, without gaps: where packets are
 * missing or invalid, it inserts silence so that later samples keep their time. */
#pragma once

#include "reader.h"

typedef gboolean (*SeSampleFunc) (gconstpointer samples, gint frame_count, gpointer user_data,
                                  GError **error);

typedef struct {
  gdouble time, duration; /* In seconds from the track's first sample. */
  gboolean is_damage;     /* Packets were present, but could not be decoded. */
} SeGap;

constexpr int SE_MAX_LISTED_GAPS = 5;

typedef struct {
  /* The caller may set these before the first packet. */
  SeAudioFormat format; /* Of the output. With a rate of 0, that of the first frame is used. */
  enum AVSampleFormat sample_format; /* AV_SAMPLE_FMT_FLT by default, or AV_SAMPLE_FMT_DBL. */
  gint64 max_frame_count;

  /* The results. Times are in seconds, and start_time is on the input's timeline. */
  gdouble start_time, duration, silence_duration;
  /* The offset of the timestamps from the sample count, from steps too small to fill. */
  gdouble drift;
  gint64 frame_count, packet_bytes;
  SeAudioFormat widest_format; /* The highest rate and channel count of the input. */
  SeGap gaps[SE_MAX_LISTED_GAPS];
  gint gap_count; /* May exceed SE_MAX_LISTED_GAPS. */

  SeSampleFunc on_samples;
  gpointer user_data;
  AVCodecContext *context;
  SeResampler resampler;
  gdouble format_duration; /* How long the resampler's input format has lasted. */
  gint codec_delay;        /* Samples that the first packet must be told to skip. */

  GQueue frames; /* Decoded frames that wait for later timestamps. */
  gdouble queued_duration, timestamp_offset, damage_end_time;
  gint64 decoded_count;   /* Of AVFrames that have left the queue. */
  gboolean has_timestamp; /* start_time has been derived from a timestamp. */
  gboolean has_damage;    /* A packet since the last decoded frame was invalid. */

  /* A raw stream has no timestamps, so the duration of damage is estimated from its size. */
  int raw_fd; /* -1 for other formats. */
  gint64 valid_packet_count, valid_end_offset, read_end_offset, raw_end_offset;
} SeDecoder;

SeDecoder *se_decoder_new (const SeReader *reader, int fd, guint stream_index,
                           SeSampleFunc on_samples, gpointer user_data, GError **error);
void se_decoder_free (SeDecoder *self);

/* Decodes `packet`, and calls on_samples for what is ready. Null drains the decoder. */
gboolean se_decoder_push (SeDecoder *self, AVPacket *packet, GError **error);
