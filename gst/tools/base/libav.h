/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Glue for FFmpeg 5.1 and later: errors, descriptor I/O, sample conversion and API differences. */
#pragma once

#include <glib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <libswresample/swresample.h>

typedef struct {
  gint rate, channel_count;
  guint64 mask; /* AV_CH_* bits, or 0 if the channels have no speaker positions. */
} SeAudioFormat;

/* Converts between two formats. Channels are mixed only if their counts differ. */
typedef struct {
  SwrContext *context;
  SeAudioFormat input_format, output_format;
  enum AVSampleFormat input_sample_format, output_sample_format;
  AVFrame *output; /* The result of se_resampler_convert. */
  gint capacity;
} SeResampler;

static inline void
se_free_packet (AVPacket *packet)
{
  av_packet_free (&packet);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (AVPacket, se_free_packet)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (AVFormatContext, avformat_free_context)

/* The codec's name, or its FourCC if FFmpeg does not know it. Valid until the end of the block. */
#define SE_CODEC_NAME(parameters)                                                                  \
  ((parameters)->codec_id ? avcodec_get_name ((parameters)->codec_id)                              \
                          : av_fourcc2str ((parameters)->codec_tag))

/* Redirects FFmpeg's log, so that its errors appear only inside this program's messages. */
void se_libav_init ();

/* Returns whether a demuxer has logged an error in this thread since the last call. */
gboolean se_take_demuxer_error ();

/* Returns `result >= 0`. Otherwise sets `error` to `action` and the cause of the AVERROR code. */
gboolean se_check_av_result (int result, const gchar *action, GError **error);

/* Returns a context with its own file position on `fd`, which it does not close. */
AVIOContext *se_io_new (int fd, gboolean is_seekable, gboolean is_output);
void se_io_free (AVIOContext *io);

/* Closes a context from avio_open_dyn_buf, and returns its contents. */
GBytes *se_io_free_to_bytes (AVIOContext *io);
void se_io_write_bytes (AVIOContext *io, GBytes *bytes);

SeAudioFormat se_make_audio_format (gint rate, const AVChannelLayout *layout);
AVChannelLayout se_get_channel_layout (const SeAudioFormat *format);

/* Returns the index of the LFE channel, or -1. */
gint se_get_lfe_index (const SeAudioFormat *format);

/* Converts `count` samples per channel into `self->output`. Null `planes` drains the resampler. */
gboolean se_resampler_convert (SeResampler *self, const guint8 **planes, gint count,
                               GError **error);
void se_resampler_clear (SeResampler *self);

/* Returns whether `word` is in the space-separated `list`. */
gboolean se_has_word (const gchar *list, const gchar *word);

/* Returns NaN for AV_NOPTS_VALUE. */
gdouble se_convert_to_seconds (gint64 timestamp, AVRational time_base);

/* Marks samples at the start and the end of `packet` as encoder delay and padding. */
void se_set_skip_samples (AVPacket *packet, gint start_count, gint end_count);

gboolean se_has_side_data (const AVStream *stream, enum AVPacketSideDataType type);
gboolean se_has_rotation (const AVStream *stream);

/* Copies the codec parameters and the side data. Returns an AVERROR code. */
int se_copy_stream_parameters (AVStream *output, const AVStream *input);

/* Returns the encoder's sample rates, terminated by 0, or null if it accepts any rate. */
const int *se_get_supported_rates (const AVCodec *codec);
