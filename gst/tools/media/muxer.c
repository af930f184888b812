/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "muxer.h"

#include "base/console.h"
#include "tags.h"

#include <math.h>

/* Above this estimated size, a WAV header reserves space to become RF64. */
constexpr double MAX_PLAIN_WAV_SIZE = 3.5e9;
/* Before FFmpeg 6, the Matroska muxer writes CodecDelay only for Opus, and never adds it to the
 * timestamps. */
constexpr bool HAS_MATROSKA_CODEC_DELAY = LIBAVFORMAT_VERSION_MAJOR >= 60;

#define WRITE_FAILED "The output cannot be written"

gboolean
se_can_hold_tracks (const SeContainer *container, const SeSource *source)
{
  for (guint i = 0; i < source->track_count; i++) {
    const enum AVCodecID codec = source->tracks[i].stream->codecpar->codec_id;
    const gboolean is_attached =
        source->tracks[i].kind == SE_COVER || source->tracks[i].kind == SE_ATTACHMENT;
    if (is_attached && g_str_equal (container->muxer, "webm"))
      return FALSE;
    if (source->tracks[i].kind == SE_VIDEO && !se_can_hold_video (container, codec))
      return FALSE;
    if (source->tracks[i].kind == SE_AUDIO && se_is_lossless (codec) &&
        !se_is_lossless (
            se_choose_audio_codec (container, TRUE, source->tracks[i].stream->codecpar)))
      return FALSE;
  }
  return TRUE;
}

const SeContainer *
se_choose_container (const SeSource *source, const gchar *path)
{
  if (g_str_equal (path, "-"))
    return se_get_next_container (SE_WAV, nullptr);
  const SeContainer *named = se_find_container (path), *candidate = nullptr;
  const gchar *extension = se_get_extension (path),
              *source_extension = se_get_extension (source->name);
  const gboolean follows_source = !*extension || (!named && !*source_extension) ||
                                  g_ascii_strcasecmp (extension, source_extension) == 0;
  if (!follows_source ||
      (named && named->family == source->reader->family && se_can_hold_tracks (named, source)))
    return named;
  while ((candidate = se_get_next_container (source->reader->family, candidate)))
    if (se_can_hold_tracks (candidate, source))
      return candidate;
  return named;
}

static AVStream *
add_audio_stream (SeMuxer *self, const SeTrack *track, GError **error)
{
  const SeFamily family = self->container->family;
  const AVCodecParameters *input = track->stream->codecpar;
  if (self->audio_count > 0 && family != SE_OGG && family != SE_MP4 && family != SE_MATROSKA) {
    se_print_warning (self->source->name,
                      "%s holds only the first audio track, so track %d is left out.",
                      self->file->path, track->stream->index);
    return nullptr;
  }
  SeAudioOutput *audio = &self->audio[track->stream->index];
  const enum AVCodecID codec =
      se_choose_audio_codec (self->container, family == self->source->reader->family, input);
  audio->encoder = se_encoder_new (track, codec, self->source->name, error);
  if (!audio->encoder)
    return nullptr;
  self->audio_count++;
  audio->start_time = MAX (track->start_time, self->range.start);
  audio->last_dts = G_MININT32;
  audio->stream = avformat_new_stream (self->context, nullptr);
  audio->stream->time_base = audio->encoder->context->time_base;
  AVCodecParameters *output = audio->stream->codecpar;
  se_check_av_result (avcodec_parameters_from_context (output, audio->encoder->context),
                      WRITE_FAILED, error);
  /* A Matroska track without CodecDelay starts with its encoder's priming samples. The new priming
   * replaces them, so that the track does not grow with each generation. */
  if (family == SE_MATROSKA && codec != AV_CODEC_ID_OPUS && !input->initial_padding) {
    audio->encoder->skip_count = output->initial_padding;
    output->initial_padding = 0;
  }
  return audio->stream;
}

static AVStream *
add_video_stream (SeMuxer *self, const SeTrack *track, GError **error)
{
  const gchar *path = self->file->path;
  if (!se_can_hold_video (self->container, track->stream->codecpar->codec_id))
    se_set_error (error,
                  "%s cannot hold %s video, and video is never encoded again. Try a .mkv file.",
                  path, SE_CODEC_NAME (track->stream->codecpar));
  AVStream *stream =
      *error ? nullptr
             : se_stream_copy_add_track (self->copy, track, self->context, nullptr, error);
  if (stream && self->container->family == SE_MATROSKA)
    self->has_rotation_placeholder |= se_matroska_add_rotation_placeholder (stream);
  return stream;
}

/* A container for audio alone omits video and subtitles without a warning, as it was asked to. */
static void
add_track (SeMuxer *self, const SeTrack *track, GError **error)
{
  const SeContainer *container = self->container;
  const gboolean has_other_tracks =
      !self->is_audio_only &&
      (container->video_codecs || se_find_container (self->source->name) == container);
  AVStream *stream = nullptr;
  gboolean is_left_out = FALSE;
  if (track->kind == SE_AUDIO) {
    stream = add_audio_stream (self, track, error);
  } else if (track->kind == SE_VIDEO && has_other_tracks) {
    /* A video stream without packets has nothing to copy, and no frame size. */
    stream = isinf (track->min_time) && !track->stream->codecpar->width
                 ? nullptr
                 : add_video_stream (self, track, error);
    is_left_out = !stream;
  } else if (track->kind == SE_SUBTITLES && has_other_tracks) {
    stream =
        se_stream_copy_add_track (self->copy, track, self->context, container->text_codec, error);
    is_left_out = !stream;
  } else if (track->kind == SE_COVER && !self->is_audio_only) {
    is_left_out = !self->copies_metadata && container->family != SE_WAV &&
                  !se_add_attachment (self->context, container->family, track);
  } else if (track->kind == SE_ATTACHMENT && has_other_tracks) {
    is_left_out = !se_add_attachment (self->context, container->family, track);
  } else if (track->kind == SE_UNSUPPORTED) {
    is_left_out = has_other_tracks || track->stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
  }
  if (stream) {
    stream->id = stream->index + 1;
    se_copy_track_tags (stream, track, self->source, container->family);
  } else if (is_left_out && !*error) {
    se_print_warning (self->source->name, "The %s track is left out of %s.",
                      SE_CODEC_NAME (track->stream->codecpar), self->file->path);
  }
}

/* Only MP4 can hide packets before time 0. For other containers, the origin moves back to them. */
static void
choose_origin (SeMuxer *self)
{
  const gboolean is_single_track = self->audio_count == 1 && self->copy->is_at_end;
  self->origin = is_single_track ? INFINITY : MAX (self->source->origin, self->range.start);
  for (guint i = 0; i < self->source->track_count; i++) {
    const SeAudioOutput *audio = &self->audio[i];
    const AVCodecParameters *output = audio->stream ? audio->stream->codecpar : nullptr;
    const gboolean has_visible_priming = output && self->container->family == SE_MATROSKA &&
                                         !HAS_MATROSKA_CODEC_DELAY &&
                                         output->codec_id != AV_CODEC_ID_OPUS;
    if (output)
      self->origin = MIN (
          self->origin,
          audio->start_time -
              (has_visible_priming ? (gdouble)output->initial_padding / output->sample_rate : 0));
    if (self->copy->tracks[i].output && self->source->tracks[i].kind == SE_VIDEO &&
        self->container->family != SE_MP4)
      self->origin = MIN (self->origin, self->copy->tracks[i].keyframe_time);
  }
  self->copy->origin = self->origin;
}

/* Decides whether the metadata is copied byte for byte. Times in it would be wrong for a range. */
static void
prepare_metadata_copy (SeMuxer *self)
{
  const SeSource *source = self->source;
  const SeFamily family = self->container->family;
  if (family != source->reader->family || isfinite (self->range.end) || self->is_audio_only)
    return;
  guint stream_count = 0;
  for (guint i = 0; i < source->track_count; i++)
    stream_count += source->tracks[i].kind != SE_COVER;
  if (family == SE_FLAC)
    self->xiph_metadata = se_flac_read_metadata (source->fd);
  else if (family == SE_OGG && stream_count == 1)
    self->xiph_metadata = se_ogg_read_comments (source->fd);
  self->copies_metadata =
      self->xiph_metadata || family == SE_MP3 || family == SE_MP4 || source->reader->has_wav_layout;
}

static const SeAudioOutput *
get_first_audio_output (const SeMuxer *self)
{
  return &self->audio[se_source_find_track (self->source, SE_AUDIO)->stream->index];
}

static gboolean
write_wav_header (SeMuxer *self, GError **error)
{
  const SeTrack *track = se_source_find_track (self->source, SE_AUDIO);
  const AVCodecParameters *output = get_first_audio_output (self)->stream->codecpar;
  const gdouble size = track->duration * output->sample_rate * output->block_align;
  self->wav = (SeWavWriter){
      self->source->fd, self->copies_metadata ? &self->source->reader->wav : nullptr,
      .has_ds64_space = self->file->is_seekable && (size == 0 || size > MAX_PLAIN_WAV_SIZE)};
  const gboolean keeps_format =
      self->copies_metadata && output->codec_id == track->stream->codecpar->codec_id;
  if (!keeps_format &&
      !se_build_wav_chunks (&self->wav, output, self->source, !self->copies_metadata, error))
    return FALSE;
  se_wav_write_header (&self->wav, self->context->pb);
  return TRUE;
}

static int
write_header (SeMuxer *self)
{
  AVFormatContext *context = self->context;
  const SeFamily family = self->container->family;
  const gint64 reserved_size =
      self->xiph_metadata ? (gint64)g_bytes_get_size (self->xiph_metadata) : 0;
  AVDictionary *options = nullptr;
  av_dict_parse_string (
      &options,
      "strict=experimental:avoid_negative_ts=disabled:max_interleave_delta=1000000:"
      "allow_raw_vfw=1:use_editlist=1:use_stream_ids_as_track_ids=1",
      "=", ":", 0);
  /* With the first track's sample rate as its timescale, an MP4 edit is exact to the sample. */
  av_dict_set_int (&options, "movie_timescale",
                   get_first_audio_output (self)->stream->codecpar->sample_rate, 0);
  if (self->has_rotation_placeholder)
    av_dict_set_int (&options, "write_crc32", FALSE, 0);
  if (family == SE_FLAC && self->copies_metadata) {
    av_dict_set_int (&options, "metadata_header_padding", MAX (reserved_size, 1), 0);
  } else if (family == SE_OGG && self->copies_metadata) {
    g_autofree gchar *padding = g_strnfill (reserved_size, ' ');
    av_dict_free (&context->streams[0]->metadata);
    av_dict_set (&context->metadata, "padding", padding, 0);
  } else if (family == SE_MP3 && self->copies_metadata) {
    av_dict_set_int (&options, "id3v2_version", 0, 0);
    se_copy_bytes (self->source->fd,
                   (SeByteRange){0, se_find_untagged_range (self->source->fd).start}, context->pb);
  } else {
    se_copy_file_tags (context, self->source,
                       (SeTimeRange){self->range.start - self->source->origin,
                                     self->range.end - self->source->origin});
  }
  int result = avformat_write_header (context, &options);
  av_dict_free (&options);
  if (result >= 0 && family == SE_FLAC && self->copies_metadata)
    se_flac_write_metadata (self->xiph_metadata, context->pb);
  return result < 0 ? result : se_write_covers (context);
}

gboolean
se_muxer_start (SeMuxer *self, GError **error)
{
  self->audio = g_new0 (SeAudioOutput, self->source->track_count);
  self->copy = se_stream_copy_new (self->source, self->range);
  self->audio_packet = av_packet_alloc ();
  self->copied_packet = av_packet_alloc ();
  if (!se_check_av_result (
          avformat_alloc_output_context2 (&self->context, nullptr, self->container->muxer, nullptr),
          WRITE_FAILED, error))
    return FALSE;
  self->context->pb = se_io_new (self->file->fd, self->file->is_seekable, TRUE);
  self->context->flush_packets = !self->file->is_seekable;
  prepare_metadata_copy (self);
  /* Covers and attachments come last, because Matroska and MP3 number their tracks from 0. */
  for (guint i = 0; i < 2 * self->source->track_count && !*error; i++) {
    const SeTrack *track = &self->source->tracks[i % self->source->track_count];
    if ((track->kind == SE_COVER || track->kind == SE_ATTACHMENT) ==
        (i >= self->source->track_count))
      add_track (self, track, error);
  }
  if (*error)
    return FALSE;
  choose_origin (self);
  if ((self->container->family == SE_WAV && !write_wav_header (self, error)) ||
      !se_check_av_result (write_header (self), "The output cannot hold the tracks", error))
    return FALSE;
  /* The first audio may follow SE_MUSIC_OUTPUT_DELAY later, so the header is not held for it. */
  avio_flush (self->context->pb);
  return TRUE;
}

/* Copied packets are already in order with one audio track. Only several need a queue. */
static gboolean
write_packet (SeMuxer *self, AVPacket *packet, GError **error)
{
  const gboolean needs_queue =
      self->audio_count > 1 && (!self->copy->is_at_end || !self->copy->reader);
  int result = needs_queue ? 0 : av_interleaved_write_frame (self->context, nullptr);
  if (result >= 0)
    result = (needs_queue ? av_interleaved_write_frame : av_write_frame) (self->context, packet);
  return se_check_av_result (result, WRITE_FAILED, error);
}

static gboolean
copy_packets_until (SeMuxer *self, gdouble time, GError **error)
{
  while (se_stream_copy_pull (self->copy, time, self->copied_packet, error) &&
         write_packet (self, self->copied_packet, error))
    ;
  return !*error;
}

static gboolean
write_audio_packet (SeMuxer *self, SeAudioOutput *audio, AVPacket *packet, GError **error)
{
  const AVCodecContext *codec = audio->encoder->context;
  const gboolean is_matroska = self->container->family == SE_MATROSKA;
  /* Drift is kept only where there is video to stay in sync with. */
  const gdouble start_time =
      audio->start_time +
      (self->copy->reader && self->container->family != SE_OGG ? audio->drift : 0);
  if (!copy_packets_until (self, start_time + (gdouble)packet->pts / codec->sample_rate, error))
    return FALSE;
  packet->pts += llround ((start_time - self->origin) * codec->sample_rate);
  if (is_matroska && !HAS_MATROSKA_CODEC_DELAY && codec->codec_id == AV_CODEC_ID_OPUS)
    packet->pts += codec->initial_padding;
  av_packet_rescale_ts (packet, codec->time_base, audio->stream->time_base);
  /* The first Vorbis packet has a negative PTS, but decodes to no samples. */
  if (is_matroska && codec->codec_id == AV_CODEC_ID_VORBIS)
    packet->pts = MAX (packet->pts, 0);
  packet->dts = packet->pts = audio->last_dts = MAX (packet->pts, audio->last_dts + !is_matroska);
  packet->stream_index = audio->stream->index;
  return write_packet (self, packet, error);
}

gboolean
se_muxer_write_audio (SeMuxer *self, guint index, gconstpointer samples, gint frame_count,
                      GError **error)
{
  SeAudioOutput *audio = &self->audio[index];
  if (!audio->encoder)
    return TRUE;
  audio->input_frame_count += frame_count;
  if (se_encoder_push (audio->encoder, samples, frame_count, error))
    while (se_encoder_pull (audio->encoder, self->audio_packet, error) &&
           write_audio_packet (self, audio, self->audio_packet, error))
      ;
  return !*error;
}

static gboolean
finish_mp4 (SeMuxer *self, GError **error)
{
  g_autoptr (GArray) tracks = g_array_new (FALSE, FALSE, sizeof (SeMp4Track));
  for (guint i = 0; i < self->source->track_count; i++) {
    const SeAudioOutput *audio = &self->audio[i];
    const SeCopiedTrack *copy = &self->copy->tracks[i];
    SeMp4Track track = {.input_id = self->source->tracks[i].stream->id};
    if (audio->encoder) {
      const AVCodecContext *codec = audio->encoder->context;
      track.id = audio->stream->id;
      track.start_time = audio->start_time - self->origin;
      track.end_time = track.start_time +
                       (gdouble)audio->encoder->frame_count / codec->sample_rate +
                       (self->copy->reader ? audio->drift : 0);
      track.media_start =
          av_rescale_q (codec->initial_padding, codec->time_base, audio->stream->time_base);
    } else if (copy->output && copy->shown.start < copy->shown.end) {
      track.id = copy->output->id;
      track.is_copied = TRUE;
      track.start_time = MAX (copy->shown.start - self->origin, 0);
      track.end_time = MIN (copy->shown.end, self->range.end) - self->origin;
      track.media_start =
          MAX (llround (track.start_time / av_q2d (copy->output->time_base)) - copy->first_dts, 0);
    }
    g_array_append_val (tracks, track);
  }
  return se_mp4_rewrite_moov (self->file->fd, self->context->pb,
                              self->copies_metadata ? self->source->fd : -1, tracks, error);
}

gboolean
se_muxer_finish (SeMuxer *self, GError **error)
{
  AVIOContext *io = self->context->pb;
  const SeFamily family = self->container->family;
  const int fd = self->source->fd;
  if (!copy_packets_until (self, INFINITY, error) ||
      !se_check_av_result (av_write_trailer (self->context), WRITE_FAILED, error))
    return FALSE;
  if (family == SE_WAV) {
    se_wav_write_trailer (&self->wav, io, get_first_audio_output (self)->encoder->frame_count,
                          error);
  } else if (family == SE_MP4) {
    finish_mp4 (self, error);
  } else if (family == SE_OGG && self->copies_metadata) {
    se_ogg_write_comments (self->xiph_metadata, self->file->fd, io);
  } else if (self->has_rotation_placeholder) {
    se_matroska_replace_rotation_placeholders (self->file->fd, io);
  }
  if ((family == SE_MP3 || family == SE_WAV) && self->copies_metadata && io->seekable) {
    avio_flush (io);
    avio_seek (io, se_get_file_size (self->file->fd), SEEK_SET);
    se_copy_bytes (fd,
                   (SeByteRange){family == SE_WAV ? self->wav.input->file.end
                                                  : se_find_untagged_range (fd).end,
                                 se_get_file_size (fd)},
                   io);
  }
  avio_flush (io);
  return !*error && se_check_av_result (io->error, WRITE_FAILED, error);
}

void
se_muxer_clear (SeMuxer *self)
{
  for (guint i = 0; self->audio && i < self->source->track_count; i++)
    g_clear_pointer (&self->audio[i].encoder, se_encoder_free);
  AVIOContext *io = self->context ? self->context->pb : nullptr;
  avformat_free_context (self->context);
  g_clear_pointer (&io, se_io_free);
  g_clear_pointer (&self->copy, se_stream_copy_free);
  av_packet_free (&self->audio_packet);
  av_packet_free (&self->copied_packet);
  g_bytes_unref (self->xiph_metadata);
  g_bytes_unref (self->wav.format_chunks);
  g_bytes_unref (self->wav.id3_tag);
  g_free (self->audio);
}
