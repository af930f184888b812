/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reader.h"

#include "base/console.h"

#include <sys/mman.h>

constexpr int PCM_PACKET_SIZE = 1 << 14; /* In bytes. */
constexpr int DTS_SEARCH_SIZE = 1 << 15;
/* A program that writes WAV to a pipe declares a data size from this up to 2^32 - 1. */
constexpr gint64 MIN_PLACEHOLDER_SIZE = 0x7FFF0000;
/* A larger step in an MPEG stream's DTS is a restart of its clock. In AV_TIME_BASE units. */
constexpr gint64 MAX_FORWARD_STEP = 10 * AV_TIME_BASE;
constexpr gint64 MAX_BACKWARD_STEP = AV_TIME_BASE / 2;

/* Demuxers that open other files, and synthesisers, some of which never end. */
#define REJECTED_DEMUXERS "hls dash concat imf sdp vobsub sbg libgme libopenmpt libmodplug"

static int
deny_open (AVFormatContext *context, AVIOContext **io, const char *url, int flags,
           AVDictionary **options)
{
  return AVERROR (EPERM);
}

static gboolean
set_not_media_error (GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "The file is not audio or video.");
  return FALSE;
}

static gboolean
is_heif_image (int fd)
{
  return se_has_signature (fd, 4, "ftyphei") || se_has_signature (fd, 4, "ftypmif1") ||
         se_has_signature (fd, 4, "ftypavif");
}

static gboolean
open_demuxer (SeReader *self, int fd, const gchar *name, GError **error)
{
  const AVInputFormat *format = self->io->seekable ? nullptr : av_find_input_format ("wav");
  const int score =
      format ? AVPROBE_SCORE_MAX : av_probe_input_buffer2 (self->io, &format, name, nullptr, 0, 0);
  if (self->io->error < 0)
    return se_check_av_result (self->io->error, "The file cannot be read", error);
  if (score < 0 || se_has_word (REJECTED_DEMUXERS, format->name) || is_heif_image (fd))
    return set_not_media_error (error);

  self->context = avformat_alloc_context ();
  self->context->pb = self->io;
  self->context->io_open = deny_open;
  self->context->protocol_whitelist = av_strdup ("none");
  /* The ADTS demuxer returns whole frames. Its parser would hide the bytes skipped between them. */
  if (g_str_equal (format->name, "aac"))
    self->context->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
  AVDictionary *options = nullptr;
  self->has_wav_layout = format == av_find_input_format ("wav") && se_wav_inspect (fd, &self->wav);
  /* Newer versions of FFmpeg do not skip an ID3v2 tag before a WAV header. */
  if (self->has_wav_layout && LIBAVFORMAT_VERSION_MAJOR > 60)
    avio_seek (self->io, self->wav.file.start, SEEK_SET);
  av_dict_set_int (&options, "ignore_length", self->wav.has_stale_size, 0);
  const int result = avformat_open_input (&self->context, "", format, &options);
  av_dict_free (&options);
  /* A score this low comes from the extension or from a chance match. */
  if (result < 0 && score <= AVPROBE_SCORE_RETRY)
    return set_not_media_error (error);
  return se_check_av_result (result, "The header is damaged or incomplete", error);
}

/* The demuxer would delay a pipe by a fixed packet size, and decode trailing tags as samples. */
static void
prepare_direct_pcm (SeReader *self)
{
  AVCodecParameters *parameters = self->context->streams[0]->codecpar;
  const gint sample_size = av_get_exact_bits_per_sample (parameters->codec_id) / 8;
  const gint channel_count = parameters->ch_layout.nb_channels;
  if (sample_size == 0 || channel_count <= 0 || channel_count > 1024 ||
      parameters->sample_rate <= 0)
    return;
  parameters->block_align = sample_size * channel_count;
  if (self->has_wav_layout) {
    avio_seek (self->io, self->wav.samples.start, SEEK_SET);
    self->pcm_end = self->wav.samples.end;
  } else if (!self->io->seekable) {
    const gboolean is_placeholder =
        self->pipe_data_size == 0 || self->pipe_data_size >= MIN_PLACEHOLDER_SIZE;
    self->pcm_end = is_placeholder ? G_MAXINT64 : avio_tell (self->io) + self->pipe_data_size;
  }
  if (self->pcm_end && self->pcm_end < G_MAXINT64)
    self->declared_duration = (gdouble)(self->pcm_end - avio_tell (self->io)) /
                              parameters->block_align / parameters->sample_rate;
}

/* Analysis probes 16-bit PCM for every other format, which costs 15 ms. Only DTS is found there in
 * practice, so PCM is analysed only if it has a DTS sync word. */
static gboolean
needs_analysis (const SeReader *self, int fd)
{
  guint8 samples[DTS_SEARCH_SIZE];
  if (!self->has_wav_layout || !se_is_linear_pcm (self->context->streams[0]->codecpar->codec_id))
    return self->io->seekable;
  return se_read_exact (fd, self->wav.samples.start, samples, sizeof samples) &&
         (memmem (samples, sizeof samples, "\xFF\x1F\x00\xE8", 4) ||
          memmem (samples, sizeof samples, "\xFE\x7F\x01\x80", 4));
}

static gboolean
analyze_streams (SeReader *self, int fd, GError **error)
{
  AVFormatContext *context = self->context;
  se_take_demuxer_error ();
  if (needs_analysis (self, fd) &&
      !se_check_av_result (avformat_find_stream_info (context, nullptr),
                           "The tracks cannot be identified", error))
    return FALSE;
  self->has_errors = se_take_demuxer_error ();
  self->is_truncated = self->wav.is_truncated;
  self->family = se_get_family (context);
  if (self->family == SE_WAV)
    prepare_direct_pcm (self);
  else if (self->family != SE_OGG && context->duration > 0 &&
           context->duration_estimation_method == AVFMT_DURATION_FROM_STREAM)
    self->declared_duration = (gdouble)context->duration / AV_TIME_BASE;
  /* AVI stores no PTS. Without reordering, GENPTS would make each frame late by one. */
  for (guint i = 0; i < context->nb_streams; i++)
    if (context->streams[i]->codecpar->video_delay > 0 && self->family == SE_OTHER)
      context->flags |= AVFMT_FLAG_GENPTS;
  if (context->iformat->flags & AVFMT_TS_DISCONT && self->family == SE_OTHER) {
    self->clocks = g_array_new (FALSE, TRUE, sizeof (SeStreamClock));
    g_array_set_size (self->clocks, context->nb_streams);
  }
  return TRUE;
}

/* The WAV demuxer reads 64 kB ahead to detect S/PDIF, which would delay a live pipe. So it gets a
 * copy of the header alone, and the pipe then takes over that copy's descriptor. */
static gboolean
open_pipe (SeReader *self, int fd, GError **error)
{
  g_autoptr (GBytes) header = se_wav_read_pipe_header (fd, &self->pipe_data_size);
  if (!header)
    return se_set_error (error, "A pipe must carry WAV.");
  if (pwrite (self->pipe_fd, g_bytes_get_data (header, nullptr), g_bytes_get_size (header), 0) < 0)
    return se_set_errno_error (error, nullptr);
  if (!open_demuxer (self, -1, nullptr, error))
    return FALSE;
  self->io->eof_reached = FALSE;
  return dup2 (fd, self->pipe_fd) >= 0 || se_set_errno_error (error, nullptr);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
SeReader *
se_reader_open (int fd, gboolean is_seekable, const gchar *name, GError **error)
{
  g_autoptr (SeReader) self = g_new0 (SeReader, 1);
  self->pipe_fd = is_seekable ? -1 : memfd_create ("header", MFD_CLOEXEC);
  self->io = se_io_new (is_seekable ? fd : self->pipe_fd, is_seekable, FALSE);
  const gboolean is_open =
      is_seekable ? open_demuxer (self, fd, name, error) : open_pipe (self, fd, error);
  return is_open && self->context && analyze_streams (self, fd, error) ? g_steal_pointer (&self)
                                                                       : nullptr;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void
se_reader_free (SeReader *self)
{
  avformat_close_input (&self->context);
  se_io_free (self->io);
  if (self->pipe_fd >= 0)
    close (self->pipe_fd);
  g_clear_pointer (&self->clocks, g_array_unref);
  g_free (self);
}

void
se_reader_discard_stream (SeReader *self, guint index)
{
  /* Every reader of a file must see the same packets to compute the same clock offsets. */
  if (!self->clocks && index < self->context->nb_streams)
    self->context->streams[index]->discard = AVDISCARD_ALL;
}

/* Reads the whole sample frames that are available, and blocks only to complete the last one. */
static int
read_pcm_packet (SeReader *self, AVPacket *packet)
{
  const gint frame_size = self->context->streams[0]->codecpar->block_align;
  const int max_size =
      (int)MIN (self->pcm_end - avio_tell (self->io), PCM_PACKET_SIZE) / frame_size * frame_size;
  guint8 next_id[4];
  if (max_size <= 0 && !self->io->seekable) {
    /* A pipe cannot be inspected in advance, so a stale size is only reported. */
    avio_skip (self->io, (self->pcm_end - avio_tell (self->io)) + self->pcm_end % 2);
    self->has_errors |= avio_read (self->io, next_id, 4) == 4 && !se_wav_is_chunk_id (next_id);
  }
  int size = max_size <= 0 ? AVERROR_EOF : av_new_packet (packet, max_size);
  if (size >= 0)
    size = avio_read_partial (self->io, packet->data, max_size);
  if (size > 0 && size % frame_size) {
    const int rest_size = avio_read (self->io, packet->data + size, frame_size - size % frame_size);
    size += MAX (rest_size, 0);
  }
  if (size < frame_size) {
    self->is_truncated |= max_size > 0 && self->pcm_end < G_MAXINT64;
    return AVERROR_EOF;
  }
  av_shrink_packet (packet, size - size % frame_size);
  return 0;
}

/* Continues the timeline after a clock restart, with one offset for all streams to keep sync. */
static void
remove_clock_restart (SeReader *self, AVPacket *packet)
{
  const AVStream *stream = self->context->streams[packet->stream_index];
  const enum AVMediaType type = stream->codecpar->codec_type;
  SeStreamClock *clock = &g_array_index (self->clocks, SeStreamClock, packet->stream_index);
  if (packet->dts == AV_NOPTS_VALUE)
    return;
  const gint64 dts = av_rescale_q (packet->dts, stream->time_base, AV_TIME_BASE_Q);
  const gint64 step = dts + clock->offset - clock->next_dts;
  if (type != AVMEDIA_TYPE_AUDIO && type != AVMEDIA_TYPE_VIDEO) {
    clock->offset = self->latest_offset;
  } else {
    if (clock->next_dts && (step < -MAX_BACKWARD_STEP || step > MAX_FORWARD_STEP)) {
      const gboolean is_known_restart =
          ABS (dts + self->latest_offset - self->end_time) < 4 * MAX_BACKWARD_STEP;
      if (!is_known_restart || (step < 0 && clock->offset == self->latest_offset))
        self->latest_offset = self->end_time + MAX_BACKWARD_STEP / 2 - dts;
      clock->offset = self->latest_offset;
    }
    clock->next_dts =
        dts + clock->offset + av_rescale_q (packet->duration, stream->time_base, AV_TIME_BASE_Q);
    self->end_time = MAX (self->end_time, clock->next_dts);
  }
  const gint64 offset = av_rescale_q (clock->offset, AV_TIME_BASE_Q, stream->time_base);
  packet->dts += offset;
  packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : offset;
}

/* Some demuxers fail on invalid data, and resynchronise on the next call. Retries while the file
 * position advances. */
static int
read_demuxed_packet (SeReader *self, AVPacket *packet)
{
  for (;;) {
    const gint64 position = avio_tell (self->io);
    const int result = av_read_frame (self->context, packet);
    if (result != AVERROR_INVALIDDATA || avio_feof (self->io) || avio_tell (self->io) <= position)
      return result;
    self->has_errors = TRUE;
  }
}

gboolean
se_reader_read (SeReader *self, AVPacket *packet, GError **error)
{
  av_packet_unref (packet);
  se_take_demuxer_error ();
  const int result =
      self->pcm_end ? read_pcm_packet (self, packet) : read_demuxed_packet (self, packet);
  self->has_errors |= se_take_demuxer_error ();
  self->is_truncated |= result < 0 && !avio_feof (self->io) && result != AVERROR_EOF;
  if (result == AVERROR (ENOMEM) || self->io->error < 0)
    return se_check_av_result (self->io->error < 0 ? self->io->error : result,
                               "The file cannot be read", error);
  if (result < 0)
    return FALSE;
  /* The flag marks a packet that the end of the file cuts short, or lost MPEG-TS packets. */
  if (packet->flags & AV_PKT_FLAG_CORRUPT &&
      (self->family == SE_MP4 || self->family == SE_MATROSKA))
    self->is_truncated = TRUE;
  else if (packet->flags & AV_PKT_FLAG_CORRUPT && (self->clocks || !avio_feof (self->io)))
    self->has_errors = TRUE;
  if (self->clocks && (guint)packet->stream_index < self->clocks->len)
    remove_clock_restart (self, packet);
  return TRUE;
}
