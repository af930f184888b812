/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libav.h"

#include "console.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int IO_BUFFER_SIZE = 1 << 16;

typedef struct {
  int fd;
  gint64 position; /* -1 if `fd` is not seekable. */
} Descriptor;

static thread_local gchar logged_error[200];
static thread_local gboolean has_demuxer_error;

static void G_GNUC_PRINTF (3, 0) on_log (void *source, int level, const char *format, va_list list)
{
  if (level > AV_LOG_ERROR)
    return;
  g_vsnprintf (logged_error, sizeof logged_error, format, list);
  g_strchomp (g_strdelimit (logged_error, "\n\r\033", ' '));
  has_demuxer_error |= source && *(const AVClass **)source == avformat_get_class ();
}

void
se_libav_init ()
{
  av_log_set_callback (on_log);
}

gboolean
se_take_demuxer_error ()
{
  const gboolean had_error = has_demuxer_error;
  has_demuxer_error = FALSE;
  return had_error;
}

gboolean
se_check_av_result (int result, const gchar *action, GError **error)
{
  /* EINVAL and INVALIDDATA do not identify the cause, so logged_error is reported instead. */
  const gboolean is_generic = result == AVERROR (EINVAL) || result == AVERROR_INVALIDDATA;
  if (result < 0)
    se_set_error (error, "%s: %s.", action,
                  is_generic && *logged_error ? logged_error : av_err2str (result));
  *logged_error = 0;
  return result >= 0;
}

static int
read_descriptor (void *opaque, uint8_t *buffer, int size)
{
  Descriptor *self = opaque;
  const gssize count = self->position < 0 ? read (self->fd, buffer, size)
                                          : pread (self->fd, buffer, size, self->position);
  if (count > 0 && self->position >= 0)
    self->position += count;
  return count > 0 ? (int)count : count == 0 ? AVERROR_EOF : AVERROR (errno);
}

#if LIBAVFORMAT_VERSION_MAJOR < 61
typedef uint8_t *WriteBuffer;
#else
typedef const uint8_t *WriteBuffer;
#endif

static int
write_descriptor (void *opaque, WriteBuffer buffer, int size)
{
  Descriptor *self = opaque;
  for (gssize offset = 0, count; offset < size; offset += count) {
    count = self->position < 0 ? write (self->fd, buffer + offset, size - offset)
                               : pwrite (self->fd, buffer + offset, size - offset, self->position);
    if (count < 0)
      return AVERROR (errno);
    self->position += self->position < 0 ? 0 : count;
  }
  return size;
}

/* avio_seek converts SEEK_CUR to SEEK_SET, and uses AVSEEK_SIZE in place of SEEK_END. */
static int64_t
seek_descriptor (void *opaque, int64_t offset, int whence)
{
  Descriptor *self = opaque;
  struct stat status;
  if (whence == AVSEEK_SIZE)
    return fstat (self->fd, &status) == 0 ? status.st_size : AVERROR (errno);
  if (whence != SEEK_SET || offset < 0 || offset > G_MAXINT64 / 2)
    return AVERROR (EINVAL);
  return self->position = offset;
}

AVIOContext *
se_io_new (int fd, gboolean is_seekable, gboolean is_output)
{
  const Descriptor descriptor = {fd, is_seekable ? 0 : -1};
  return avio_alloc_context (av_malloc (IO_BUFFER_SIZE), IO_BUFFER_SIZE, is_output,
                             g_memdup2 (&descriptor, sizeof descriptor), read_descriptor,
                             write_descriptor, is_seekable ? seek_descriptor : nullptr);
}

void
se_io_free (AVIOContext *io)
{
  g_free (io->opaque);
  av_free (io->buffer);
  avio_context_free (&io);
}

GBytes *
se_io_free_to_bytes (AVIOContext *io)
{
  guint8 *data;
  const int size = avio_close_dyn_buf (io, &data);
  return g_bytes_new_with_free_func (data, MAX (size, 0), av_free, data);
}

void
se_io_write_bytes (AVIOContext *io, GBytes *bytes)
{
  avio_write (io, g_bytes_get_data (bytes, nullptr), (int)g_bytes_get_size (bytes));
}

SeAudioFormat
se_make_audio_format (gint rate, const AVChannelLayout *layout)
{
  const gint count = layout->nb_channels;
  const guint64 mask = layout->order == AV_CHANNEL_ORDER_NATIVE ? layout->u.mask : 0;
  return (SeAudioFormat){rate, count,
                         count == 1   ? AV_CH_LAYOUT_MONO
                         : count == 2 ? AV_CH_LAYOUT_STEREO
                                      : mask};
}

AVChannelLayout
se_get_channel_layout (const SeAudioFormat *format)
{
  return (AVChannelLayout){.order =
                               format->mask ? AV_CHANNEL_ORDER_NATIVE : AV_CHANNEL_ORDER_UNSPEC,
                           .nb_channels = format->channel_count,
                           .u.mask = format->mask};
}

gint
se_get_lfe_index (const SeAudioFormat *format)
{
  const guint64 lfe = AV_CH_LOW_FREQUENCY;
  return format->mask & lfe ? av_popcount64 (format->mask & (lfe - 1)) : -1;
}

static int
open_resampler (SeResampler *self)
{
  AVChannelLayout output_layout = se_get_channel_layout (&self->output_format);
  AVChannelLayout input_layout = se_get_channel_layout (&self->input_format);
  if (input_layout.nb_channels == output_layout.nb_channels)
    input_layout = output_layout;
  const int result = swr_alloc_set_opts2 (
      &self->context, &output_layout, self->output_sample_format, self->output_format.rate,
      &input_layout, self->input_sample_format, self->input_format.rate, 0, nullptr);
  if (result < 0)
    return result;
  /* Scales the downmix matrix so that it cannot clip, which is off by default for floats. */
  av_opt_set_double (self->context, "rematrix_maxval", 1, 0);
  av_opt_set_int (self->context, "filter_size", 64, 0);
  return swr_init (self->context);
}

gboolean
se_resampler_convert (SeResampler *self, const guint8 **planes, gint count, GError **error)
{
  int result = self->context ? 0 : open_resampler (self);
  const gint needed_capacity = result < 0 ? 0 : swr_get_out_samples (self->context, count) + 1;
  if (needed_capacity > self->capacity) {
    av_frame_free (&self->output);
    self->output = av_frame_alloc ();
    self->output->format = self->output_sample_format;
    self->output->ch_layout = se_get_channel_layout (&self->output_format);
    self->output->nb_samples = self->capacity = needed_capacity;
    result = av_frame_get_buffer (self->output, 0);
  }
  if (result >= 0)
    result = self->output->nb_samples =
        swr_convert (self->context, self->output->extended_data, self->capacity, planes, count);
  return se_check_av_result (result, "Sample conversion failed", error);
}

void
se_resampler_clear (SeResampler *self)
{
  swr_free (&self->context);
  av_frame_free (&self->output);
  self->capacity = 0;
}

gboolean
se_has_word (const gchar *list, const gchar *word)
{
  g_auto (GStrv) words = g_strsplit (list, " ", -1);
  return g_strv_contains ((const gchar *const *)words, word);
}

gdouble
se_convert_to_seconds (gint64 timestamp, AVRational time_base)
{
  return timestamp == AV_NOPTS_VALUE ? NAN : (gdouble)timestamp * av_q2d (time_base);
}

void
se_set_skip_samples (AVPacket *packet, gint start_count, gint end_count)
{
  guint8 *fields = av_packet_new_side_data (packet, AV_PKT_DATA_SKIP_SAMPLES, 10);
  if (fields) {
    AV_WL32 (fields, start_count);
    AV_WL32 (fields + 4, end_count);
  }
}

/* FFmpeg 6.1 moved a stream's side data into its codec parameters. */
#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(60, 31, 100)
#define SIDE_DATA(stream) ((stream)->side_data)
#define SIDE_DATA_COUNT(stream) ((stream)->nb_side_data)
#define IS_SIDE_DATA_IN_STREAM 1
#else
#define SIDE_DATA(stream) ((stream)->codecpar->coded_side_data)
#define SIDE_DATA_COUNT(stream) ((stream)->codecpar->nb_coded_side_data)
#endif

static const guint8 *
find_side_data (const AVStream *stream, enum AVPacketSideDataType type)
{
  for (gint i = 0; i < SIDE_DATA_COUNT (stream); i++)
    if (SIDE_DATA (stream)[i].type == type)
      return SIDE_DATA (stream)[i].data;
  return nullptr;
}

gboolean
se_has_side_data (const AVStream *stream, enum AVPacketSideDataType type)
{
  return find_side_data (stream, type) != nullptr;
}

gboolean
se_has_rotation (const AVStream *stream)
{
  const gint32 *matrix = (const gint32 *)find_side_data (stream, AV_PKT_DATA_DISPLAYMATRIX);
  return matrix && (matrix[0] <= 0 || matrix[1] || matrix[3] || matrix[4] <= 0);
}

int
se_copy_stream_parameters (AVStream *output, const AVStream *input)
{
#ifdef IS_SIDE_DATA_IN_STREAM
  for (gint i = 0; i < input->nb_side_data; i++) {
    const AVPacketSideData *entry = &input->side_data[i];
    guint8 *copy = av_stream_new_side_data (output, entry->type, entry->size);
    if (!copy)
      return AVERROR (ENOMEM);
    memcpy (copy, entry->data, entry->size);
  }
#endif
  return avcodec_parameters_copy (output->codecpar, input->codecpar);
}

const int *
se_get_supported_rates (const AVCodec *codec)
{
#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(61, 13, 100)
  return codec->supported_samplerates;
#else
  const void *rates = nullptr;
  avcodec_get_supported_config (nullptr, codec, AV_CODEC_CONFIG_SAMPLE_RATE, 0, &rates, nullptr);
  return rates;
#endif
}
