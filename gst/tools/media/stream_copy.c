/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stream_copy.h"

#include "base/console.h"

#include <math.h>

constexpr int MAX_SUBTITLE_SIZE = 1 << 16;
/* In seconds. A file's tracks are assumed to be interleaved within this. */
constexpr double MAX_INTERLEAVE_DELAY = 10;
/* Larger timestamps are invalid, and would overflow when they are rescaled. In seconds. */
constexpr double MAX_TIME = 1e10;

SeStreamCopy *
se_stream_copy_new (SeSource *source, SeTimeRange range)
{
  const SeStreamCopy self = {source, .tracks = g_new0 (SeCopiedTrack, source->track_count),
                             .range = range, .packet = av_packet_alloc (), .is_at_end = TRUE};
  return g_memdup2 (&self, sizeof self);
}

void
se_stream_copy_free (SeStreamCopy *self)
{
  for (guint i = 0; i < self->source->track_count; i++) {
    avcodec_free_context (&self->tracks[i].text_decoder);
    avcodec_free_context (&self->tracks[i].text_encoder);
  }
  se_source_close_reader (self->source, self->reader);
  av_packet_free (&self->packet);
  g_free (self->tracks);
  g_free (self);
}

/* Returns the PTS of the last keyframe at or before the range, or else of the first frame. */
static gdouble
find_keyframe_time (SeStreamCopy *self, const SeTrack *track, GError **error)
{
  gdouble keyframe_time = track->min_time;
  SeReader *reader =
      self->range.start > track->start_time ? se_source_open_reader (self->source, error) : nullptr;
  g_autoptr (AVPacket) packet = av_packet_alloc ();
  while (reader && se_reader_read (reader, packet, error)) {
    if (packet->stream_index != track->stream->index)
      continue;
    const gdouble time = se_convert_to_seconds (
        packet->pts == AV_NOPTS_VALUE ? packet->dts : packet->pts, track->stream->time_base);
    if (time > self->range.start)
      break;
    if (packet->flags & AV_PKT_FLAG_KEY && !isnan (time))
      keyframe_time = time;
  }
  se_source_close_reader (self->source, reader);
  return keyframe_time;
}

static int
open_text_codecs (SeCopiedTrack *copy, const AVStream *input, const gchar *text_codec)
{
  AVCodecContext *decoder = copy->text_decoder =
      avcodec_alloc_context3 (avcodec_find_decoder (input->codecpar->codec_id));
  AVCodecContext *encoder = copy->text_encoder =
      avcodec_alloc_context3 (avcodec_find_encoder_by_name (text_codec));
  decoder->pkt_timebase = encoder->time_base = input->time_base;
  int result = avcodec_parameters_to_context (decoder, input->codecpar);
  if (result >= 0)
    result = avcodec_open2 (decoder, decoder->codec, nullptr);
  if (result < 0)
    return result;
  encoder->subtitle_header_size = decoder->subtitle_header_size;
  encoder->subtitle_header =
      (guint8 *)av_strndup ((const char *)decoder->subtitle_header, decoder->subtitle_header_size);
  return avcodec_open2 (encoder, encoder->codec, nullptr);
}

AVStream *
se_stream_copy_add_track (SeStreamCopy *self, const SeTrack *track, AVFormatContext *muxer,
                          const gchar *text_codec, GError **error)
{
  const AVStream *input = track->stream;
  const enum AVCodecID id = input->codecpar->codec_id;
  const AVCodecDescriptor *descriptor = avcodec_descriptor_get (id);
  SeCopiedTrack *copy = &self->tracks[input->index];
  *copy = (SeCopiedTrack){
      .shown = {INFINITY, -INFINITY}, .min_hidden_time = INFINITY, .keyframe_time = -INFINITY};
  const gboolean needs_conversion =
      track->kind == SE_SUBTITLES && g_strcmp0 (text_codec, avcodec_get_name (id)) != 0 &&
      (avformat_query_codec (muxer->oformat, id, FF_COMPLIANCE_NORMAL) != 1 ||
       id == AV_CODEC_ID_MOV_TEXT);
  if (needs_conversion &&
      (!text_codec || !descriptor || !(descriptor->props & AV_CODEC_PROP_TEXT_SUB) ||
       open_text_codecs (copy, input, text_codec) < 0))
    return nullptr;

  AVStream *output = copy->output = avformat_new_stream (muxer, nullptr);
  const int result = needs_conversion
                         ? avcodec_parameters_from_context (output->codecpar, copy->text_encoder)
                         : se_copy_stream_parameters (output, input);
  /* The tag distinguishes variants such as hvc1 and hev1, but may be invalid in this container. */
  const struct AVCodecTag *const *tags = muxer->oformat->codec_tag;
  if (tags && av_codec_get_id (tags, output->codecpar->codec_tag) != id &&
      av_codec_get_tag (tags, id))
    output->codecpar->codec_tag = 0;
  output->time_base = input->time_base;
  output->avg_frame_rate = input->avg_frame_rate;
  output->sample_aspect_ratio = input->sample_aspect_ratio.num
                                    ? input->sample_aspect_ratio
                                    : input->codecpar->sample_aspect_ratio;
  output->codecpar->sample_aspect_ratio = output->sample_aspect_ratio;
  self->is_at_end = FALSE;
  if (se_check_av_result (result, "A track cannot be copied", error) && track->kind == SE_VIDEO)
    copy->keyframe_time = find_keyframe_time (self, track, error);
  return *error ? nullptr : output;
}

/* Replaces the packet's data, and leaves it empty if there is no text. */
static void
convert_text (SeCopiedTrack *copy, AVPacket *packet)
{
  AVSubtitle subtitle = {};
  int has_subtitle = FALSE;
  g_autoptr (AVPacket) converted = av_packet_alloc ();
  if (avcodec_decode_subtitle2 (copy->text_decoder, &subtitle, &has_subtitle, packet) >= 0 &&
      subtitle.num_rects && av_new_packet (converted, MAX_SUBTITLE_SIZE) >= 0 &&
      av_packet_copy_props (converted, packet) >= 0) {
    const int size =
        avcodec_encode_subtitle (copy->text_encoder, converted->data, converted->size, &subtitle);
    av_shrink_packet (converted, MAX (size, 0));
    converted->stream_index = packet->stream_index;
  }
  avsubtitle_free (&subtitle);
  av_packet_unref (packet);
  av_packet_move_ref (packet, converted);
}

/* Supplies what the container does not store: the PTS in AVI, and in Matroska the DTS of the frames
 * that are decoded before the first one is shown. */
static void
complete_timestamps (const SeTrack *track, const SeCopiedTrack *copy, AVPacket *packet)
{
  const AVStream *stream = track->stream;
  const gint64 early_count = stream->codecpar->video_delay - copy->packet_count;
  if (packet->duration <= 0 && track->kind == SE_VIDEO && stream->avg_frame_rate.num > 0)
    packet->duration = av_rescale_q (1, av_inv_q (stream->avg_frame_rate), stream->time_base);
  packet->duration = CLAMP (packet->duration, 0, G_MAXINT32);
  if (packet->pts == AV_NOPTS_VALUE)
    packet->pts = packet->dts;
  if (packet->dts == AV_NOPTS_VALUE && early_count > 0 && fabs (track->min_time) < MAX_TIME)
    packet->dts = llround (track->min_time / av_q2d (stream->time_base)) -
                  early_count * MAX (packet->duration, 1);
}

/* Returns whether the range needs `packet`, and records which times are shown. */
static gboolean
select_packet (SeStreamCopy *self, const SeTrack *track, SeCopiedTrack *copy,
               const AVPacket *packet)
{
  const gdouble time = se_convert_to_seconds (packet->pts, track->stream->time_base),
                end = time + se_convert_to_seconds (packet->duration, track->stream->time_base);
  const gdouble decode_time =
      fmin (se_convert_to_seconds (packet->dts, track->stream->time_base), time);
  self->is_at_end = decode_time > self->range.end + MAX_INTERLEAVE_DELAY && track->kind == SE_VIDEO;
  if (fabs (time) > MAX_TIME || fabs (decode_time) > MAX_TIME) {
    self->reader->has_errors = TRUE;
    return FALSE;
  }
  self->end_time = fmax (self->end_time, end);
  if (track->kind == SE_SUBTITLES)
    return time < self->range.end && end >= MAX (self->range.start, self->origin);
  if (decode_time >= self->range.end || (copy->packet_count == 0 && time < copy->keyframe_time))
    return FALSE;
  if (!(packet->flags & AV_PKT_FLAG_DISCARD))
    copy->shown = (SeTimeRange){fmin (copy->shown.start, time), fmax (copy->shown.end, end)};
  else if (time > copy->shown.start)
    copy->min_hidden_time = MIN (copy->min_hidden_time, time);
  return TRUE;
}

/* Moves `packet` to the output's timeline, where each DTS must exceed the previous one. */
static void
retime_packet (const SeStreamCopy *self, const SeTrack *track, SeCopiedTrack *copy,
               AVPacket *packet)
{
  const gint64 origin = llround (self->origin / av_q2d (copy->output->time_base));
  const gint64 min_dts = copy->packet_count        ? copy->last_dts + (track->kind == SE_VIDEO)
                         : track->kind == SE_VIDEO ? G_MININT64
                                                   : 0;
  av_packet_rescale_ts (packet, track->stream->time_base, copy->output->time_base);
  const gint64 pts = packet->pts == AV_NOPTS_VALUE ? copy->last_dts : packet->pts - origin;
  const gint64 dts = packet->dts != AV_NOPTS_VALUE ? packet->dts - origin
                     : copy->packet_count          ? min_dts
                                                   : pts;
  packet->dts = copy->last_dts = MAX (MIN (dts, pts), min_dts);
  packet->pts = MAX (pts, packet->dts);
  if (copy->packet_count++ == 0)
    copy->first_dts = packet->dts;
  packet->stream_index = copy->output->index;
  packet->flags &= ~AV_PKT_FLAG_DISCARD;
}

static void
read_selected_packet (SeStreamCopy *self, GError **error)
{
  AVPacket *packet = self->packet;
  if (!self->reader) {
    self->reader = se_source_open_reader (self->source, error);
    for (guint i = 0; self->reader && i < self->source->track_count; i++)
      if (!self->tracks[i].output)
        se_reader_discard_stream (self->reader, i);
  }
  self->is_at_end = !self->reader || !se_reader_read (self->reader, packet, error);
  const guint index = packet->stream_index;
  if (self->is_at_end || index >= self->source->track_count || !self->tracks[index].output) {
    av_packet_unref (packet);
    return;
  }
  self->tracks[index].read_count += packet->size > 0;
  complete_timestamps (&self->source->tracks[index], &self->tracks[index], packet);
  if (!select_packet (self, &self->source->tracks[index], &self->tracks[index], packet))
    av_packet_unref (packet);
  else if (self->tracks[index].text_encoder)
    convert_text (&self->tracks[index], packet);
}

/* Returns whether `packet` replaces the stream's decoder configuration, such as an H.264 SPS. The
 * muxers would keep the first configuration, with which the later frames cannot be decoded. */
static gboolean
has_new_extradata (const AVPacket *packet, const AVCodecParameters *parameters)
{
  gsize size;
  const guint8 *extradata = av_packet_get_side_data (packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
  return extradata && parameters->extradata_size > 0 &&
         (size != (gsize)parameters->extradata_size ||
          memcmp (extradata, parameters->extradata, size) != 0);
}

gboolean
se_stream_copy_pull (SeStreamCopy *self, gdouble time, AVPacket *packet, GError **error)
{
  while (!self->packet->size && !self->is_at_end)
    read_selected_packet (self, error);
  if (!self->packet->size)
    return FALSE;
  const SeTrack *track = &self->source->tracks[self->packet->stream_index];
  SeCopiedTrack *copy = &self->tracks[self->packet->stream_index];
  /* A subtitle that is stored early must not hold back the video behind it. */
  if (se_convert_to_seconds (self->packet->dts, track->stream->time_base) > time &&
      (track->kind == SE_VIDEO || !se_source_find_track (self->source, SE_VIDEO)))
    return FALSE;
  if (se_convert_to_seconds (self->packet->pts, track->stream->time_base) > copy->min_hidden_time &&
      !(self->packet->flags & AV_PKT_FLAG_DISCARD))
    return se_set_error (
        error, "The video's edit list has several cuts, which cannot be copied without encoding.");
  if (track->kind == SE_VIDEO && has_new_extradata (self->packet, track->stream->codecpar))
    return se_set_error (
        error,
        "The video's codec parameters change at %.2f s, which cannot be copied without encoding.",
        se_convert_to_seconds (self->packet->pts, track->stream->time_base) - self->source->origin);
  av_packet_unref (packet);
  av_packet_move_ref (packet, self->packet);
  retime_packet (self, track, copy, packet);
  return TRUE;
}
