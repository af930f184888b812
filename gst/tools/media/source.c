/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "source.h"

#include "base/console.h"

#include <fcntl.h>
#include <math.h>

enum { MIN_RATE = 8000, MAX_RATE = 192000, MAX_CHANNEL_COUNT = 64 }; /* The element's limits. */

/* In seconds. */
constexpr double MAX_PADDING = 0.3; /* No encoder appends more than this. */
constexpr double LFE_SCAN_DURATION = 60;
constexpr double MAX_KEPT_START = 1; /* MP4 and Matroska keep a start time up to this. */
constexpr double MAX_UNCHECKED_SILENCE = 60;
constexpr double MAX_SILENCE = 24 * 3600;

/* Beyond this ratio of inserted silence to decoded audio, the time base is taken to be corrupt. */
constexpr double MAX_SILENCE_RATIO = 200;
/* An LFE channel is full-band above this RMS frequency, unless it is 20 dB below the others. */
constexpr double MAX_LFE_HZ = 300;
constexpr double MIN_LFE_ENERGY_RATIO = 0.01;
constexpr int VIDEO_SCAN_PACKET_COUNT = 32; /* Exceeds any codec's reordering depth. */

typedef struct {
  SeDecoder *decoder;
  gint shown_packet_count;
  /* Sums of squares: of the LFE channel, of its first difference, and of all channels' differences.
   */
  gdouble lfe_energy, lfe_difference_energy, difference_energy;
} TrackScan;

static SeTrackKind
classify_stream (const AVStream *stream, SeFamily family)
{
  const AVCodecParameters *parameters = stream->codecpar;
  switch (parameters->codec_type) {
  case AVMEDIA_TYPE_AUDIO:
    return avcodec_find_decoder (parameters->codec_id) ? SE_AUDIO : SE_UNSUPPORTED;
  case AVMEDIA_TYPE_VIDEO:
    if (!(stream->disposition & AV_DISPOSITION_ATTACHED_PIC))
      return SE_VIDEO;
    return stream->attached_pic.size && !(stream->disposition & AV_DISPOSITION_TIMED_THUMBNAILS)
               ? SE_COVER
               : SE_UNSUPPORTED;
  case AVMEDIA_TYPE_SUBTITLE:
    return SE_SUBTITLES;
  case AVMEDIA_TYPE_ATTACHMENT:
    return SE_ATTACHMENT;
  default:
    /* The muxers write timecode, chapter and Ogg Skeleton tracks themselves, or need none. */
    return parameters->codec_tag == MKTAG ('t', 'm', 'c', 'd') || family == SE_OGG ||
                   (family == SE_MP4 && stream->discard == AVDISCARD_ALL)
               ? SE_IGNORED
               : SE_UNSUPPORTED;
  }
}

const SeTrack *
se_source_find_track (const SeSource *self, SeTrackKind kind)
{
  for (guint i = 0; i < self->track_count; i++)
    if (self->tracks[i].kind == kind)
      return &self->tracks[i];
  return nullptr;
}

static gboolean
check_has_audio (const SeSource *self, GError **error)
{
  if (se_source_find_track (self, SE_AUDIO))
    return TRUE;
  for (guint i = 0; i < self->track_count; i++) {
    const AVCodecParameters *parameters = self->tracks[i].stream->codecpar;
    if (parameters->codec_type == AVMEDIA_TYPE_AUDIO)
      return avcodec_find_decoder (parameters->codec_id)
                 ? se_set_error (error, "The audio track has no samples that can be decoded.")
                 : se_set_error (error, "FFmpeg has no decoder for the %s audio track.",
                                 SE_CODEC_NAME (parameters));
  }
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "The file has no audio.");
  return FALSE;
}

static gboolean
open_source (SeSource *self, GError **error)
{
  const gboolean is_stdin = g_str_equal (self->name, "-");
  self->fd = is_stdin ? dup (STDIN_FILENO) : open (self->name, O_RDONLY | O_CLOEXEC);
  if (self->fd < 0 || fstat (self->fd, &self->status) != 0)
    return se_set_errno_error (error, nullptr);
  self->is_pipe = is_stdin || !S_ISREG (self->status.st_mode);
  if (!self->is_pipe && self->status.st_size == 0) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, "The file is empty.");
    return FALSE;
  }
  self->reader = se_reader_open (self->fd, !self->is_pipe, self->name, error);
  if (!self->reader)
    return FALSE;
  gboolean is_chained = FALSE;
  if (self->reader->family == SE_OGG)
    se_ogg_inspect (self->fd, &is_chained, &self->reader->is_truncated);
  if (is_chained)
    return se_set_error (error, "The file is a chain of several streams. Split it first.");

  self->track_count = self->reader->context->nb_streams;
  self->tracks = g_new (SeTrack, self->track_count);
  for (guint i = 0; i < self->track_count; i++) {
    const AVStream *stream = self->reader->context->streams[i];
    self->tracks[i] = (SeTrack){classify_stream (stream, self->reader->family),
                                stream,
                                INFINITY,
                                INFINITY,
                                .duration = self->reader->declared_duration,
                                .max_frame_count = G_MAXINT64};
  }
  return check_has_audio (self, error);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
SeSource *
se_source_open (const gchar *path, GError **error)
{
  g_autoptr (SeSource) self = g_new0 (SeSource, 1);
  self->name = g_strdup (path);
  return open_source (self, error) ? g_steal_pointer (&self) : nullptr;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void
se_source_free (SeSource *self)
{
  g_clear_pointer (&self->reader, se_reader_free);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->tracks);
  g_free (self->name);
  g_free (self);
}

SeReader *
se_source_open_reader (SeSource *self, GError **error)
{
  SeReader *reader =
      self->is_pipe ? self->reader : se_reader_open (self->fd, TRUE, self->name, error);
  if (reader && reader->context->nb_streams < self->track_count) {
    se_set_error (error, "The file changed while it was being read.");
    g_clear_pointer (&reader, se_reader_free);
  }
  return reader;
}

void
se_source_close_reader (SeSource *self, SeReader *reader)
{
  if (!reader || reader == self->reader)
    return;
  self->reader->is_truncated |= reader->is_truncated;
  self->reader->has_errors |= reader->has_errors;
  se_reader_free (reader);
}

static gboolean
on_scanned_samples (gconstpointer data, gint frame_count, gpointer user_data, GError **error)
{
  const gfloat *samples = data;
  TrackScan *scan = user_data;
  const SeDecoder *decoder = scan->decoder;
  const gint channel_count = decoder->format.channel_count,
             lfe_index = se_get_lfe_index (&decoder->format);
  if (decoder->silence_duration > MAX_SILENCE)
    return se_set_error (error, "The audio timestamps are invalid: their gaps last over a day.");
  for (gint i = channel_count;
       lfe_index >= 0 && decoder->duration < LFE_SCAN_DURATION && i < frame_count * channel_count;
       i++) {
    const gdouble difference = samples[i] - samples[i - channel_count];
    scan->difference_energy += difference * difference;
    if (i % channel_count == lfe_index) {
      scan->lfe_energy += samples[i] * samples[i];
      scan->lfe_difference_energy += difference * difference;
    }
  }
  return TRUE;
}

/* WAV and FLAC files have one format and no timestamps, so their first packets are sufficient. */
static gboolean
is_scan_complete (const SeSource *self, const TrackScan *scan, gdouble time_limit)
{
  const SeDecoder *decoder = scan->decoder;
  if (self->reader->pcm_end || self->reader->family == SE_FLAC)
    time_limit = se_get_lfe_index (&decoder->format) >= 0 ? LFE_SCAN_DURATION : 0;
  return decoder->duration > time_limit;
}

static void
scan_video_packet (SeSource *self, TrackScan *scan, const AVPacket *packet)
{
  SeTrack *track = &self->tracks[packet->stream_index];
  const gdouble time = se_convert_to_seconds (
      packet->pts == AV_NOPTS_VALUE ? packet->dts : packet->pts, track->stream->time_base);
  if (isnan (time) || scan->shown_packet_count >= VIDEO_SCAN_PACKET_COUNT)
    return;
  track->min_time = MIN (track->min_time, time);
  if (packet->flags & AV_PKT_FLAG_DISCARD)
    return;
  track->start_time = MIN (track->start_time, time);
  if (++scan->shown_packet_count == VIDEO_SCAN_PACKET_COUNT)
    se_reader_discard_stream (self->reader, packet->stream_index);
}

/* Returns the duration that an MP4 file declares for `track`, by Apple's gapless tag or else by
 * the edit list. FFmpeg 5.1 decodes the padding after it. */
static gdouble
get_mp4_duration (const SeSource *self, const SeTrack *track)
{
  const AVDictionaryEntry *tag =
      av_dict_get (self->reader->context->metadata, "iTunSMPB", nullptr, 0);
  g_auto (GStrv) fields = g_strsplit (tag ? tag->value + strspn (tag->value, " ") : "", " ", 5);
  const gint64 length = g_strv_length (fields) >= 4 && !se_source_find_track (self, SE_VIDEO)
                            ? g_ascii_strtoll (fields[3], nullptr, 16)
                            : 0;
  return (gdouble)(length > 0 ? length : track->stream->duration) *
         av_q2d (track->stream->time_base);
}

static gboolean
store_audio_scan (const SeSource *self, SeTrack *track, const TrackScan *scan, gboolean is_at_end,
                  GError **error)
{
  const SeDecoder *decoder = scan->decoder;
  const AVCodecParameters *parameters = track->stream->codecpar;
  const gdouble decoded_duration = decoder->duration - decoder->silence_duration;
  if (decoder->decoded_count == 0) {
    track->kind = SE_UNSUPPORTED;
    return TRUE;
  }
  if (decoder->silence_duration > MAX (MAX_UNCHECKED_SILENCE, MAX_SILENCE_RATIO * decoded_duration))
    return se_set_error (
        error, "The audio timestamps are invalid: %.0f s of gaps separate %.2f s of audio.",
        decoder->silence_duration, decoded_duration);
  track->start_time = decoder->start_time;
  track->format = decoder->widest_format.rate ? decoder->widest_format : decoder->format;
  track->bit_rate = (gint)MIN (8 * (gdouble)decoder->packet_bytes / decoded_duration, 1e8);
  /* The declared rate is exact for CBR codecs. Vorbis declares its setting, which pauses lower. */
  const gdouble ratio = (gdouble)parameters->bit_rate / track->bit_rate;
  if (ratio > 0.95 && ratio < (parameters->codec_id == AV_CODEC_ID_VORBIS ? 8 : 1.05))
    track->bit_rate = (gint)parameters->bit_rate;
  /* For a sine, the ratio of these energies is the square of its frequency in radians per sample.
   */
  track->has_full_band_lfe =
      se_is_lossless (parameters->codec_id) &&
      scan->lfe_difference_energy >
          scan->lfe_energy * pow (2 * G_PI * MAX_LFE_HZ / decoder->format.rate, 2) &&
      scan->lfe_difference_energy >
          MIN_LFE_ENERGY_RATIO * scan->difference_energy / decoder->format.channel_count;
  if (!is_at_end)
    return TRUE;
  track->duration = decoder->duration;
  const gdouble padding = self->reader->family == SE_MP4
                              ? decoder->duration + decoder->drift - get_mp4_duration (self, track)
                              : 0;
  if (padding > 0 && padding < MIN (MAX_PADDING, decoder->duration) &&
      !se_is_lossless (parameters->codec_id))
    track->max_frame_count = llround ((decoder->duration - padding) * track->format.rate);
  return TRUE;
}

/* For PCM, only the decoder determines the sample format, on which the bit depth depends. */
static SeDecoder *
open_scan_decoder (SeSource *self, guint index, TrackScan *scan, GError **error)
{
  SeDecoder *decoder =
      se_decoder_new (self->reader, self->fd, index, on_scanned_samples, scan, error);
  AVCodecParameters *parameters = self->tracks[index].stream->codecpar;
  if (decoder && parameters->format == AV_SAMPLE_FMT_NONE)
    parameters->format = decoder->context->sample_fmt;
  return decoder;
}

static gboolean
scan_packets (SeSource *self, TrackScan *scans, gdouble time_limit, GError **error)
{
  for (guint i = 0; i < self->track_count; i++) {
    if (self->tracks[i].kind == SE_AUDIO)
      scans[i].decoder = open_scan_decoder (self, i, &scans[i], error);
    if (*error)
      return FALSE;
  }
  g_autoptr (AVPacket) packet = av_packet_alloc ();
  gboolean is_complete = FALSE;
  while (!is_complete && se_reader_read (self->reader, packet, error)) {
    TrackScan *scan =
        (guint)packet->stream_index < self->track_count ? &scans[packet->stream_index] : nullptr;
    if (scan && self->tracks[packet->stream_index].kind == SE_VIDEO)
      scan_video_packet (self, scan, packet);
    else if (scan && scan->decoder)
      is_complete = !se_decoder_push (scan->decoder, packet, error) ||
                    is_scan_complete (self, scan, time_limit);
  }
  for (guint i = 0; i < self->track_count && !*error; i++)
    if (scans[i].decoder && se_decoder_push (scans[i].decoder, nullptr, error))
      store_audio_scan (self, &self->tracks[i], &scans[i], !is_complete, error);
  return !*error;
}

static gboolean
check_format (const SeAudioFormat *format, GError **error)
{
  if (format->rate < MIN_RATE || format->rate > MAX_RATE)
    return se_set_error (error, "The sample rate is %d Hz, and the limits are %d to %d.",
                         format->rate, MIN_RATE, MAX_RATE);
  return (format->channel_count > 0 && format->channel_count <= MAX_CHANNEL_COUNT) ||
         se_set_error (error, "The channel count is %d, and the limits are 1 to %d.",
                       format->channel_count, MAX_CHANNEL_COUNT);
}

gboolean
se_source_scan (SeSource *self, gdouble time_limit, GError **error)
{
  if (self->is_pipe) {
    AVCodecParameters *parameters = self->tracks[0].stream->codecpar;
    self->tracks[0].start_time = 0;
    self->tracks[0].format = se_make_audio_format (parameters->sample_rate, &parameters->ch_layout);
    SeDecoder *decoder = open_scan_decoder (self, 0, nullptr, error);
    g_clear_pointer (&decoder, se_decoder_free);
  } else {
    g_autofree TrackScan *scans = g_new0 (TrackScan, self->track_count);
    scan_packets (self, scans, time_limit, error);
    for (guint i = 0; i < self->track_count; i++)
      g_clear_pointer (&scans[i].decoder, se_decoder_free);
  }
  if (*error || !check_has_audio (self, error))
    return FALSE;
  self->origin = INFINITY;
  for (guint i = 0; i < self->track_count; i++) {
    const SeTrack *track = &self->tracks[i];
    if (track->kind == SE_AUDIO && !check_format (&track->format, error))
      return FALSE;
    if (track->kind == SE_AUDIO || track->kind == SE_VIDEO)
      self->origin = MIN (self->origin, track->start_time);
  }
  const gboolean has_zero_origin =
      se_source_find_track (self, SE_VIDEO) &&
      (self->reader->family == SE_MP4 || self->reader->family == SE_MATROSKA);
  if (has_zero_origin && self->origin > 0 && self->origin < MAX_KEPT_START)
    self->origin = 0;
  return TRUE;
}
