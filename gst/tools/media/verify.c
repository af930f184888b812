/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verify.h"

#include "base/console.h"

#include <math.h>

/* Packet durations include the encoder's delay and padding, and Matroska rounds them. */
constexpr int MAX_PADDING_SAMPLES = 4096;
constexpr double DURATION_TOLERANCE = 0.03;

#define MISMATCH "The output failed verification: "

typedef struct {
  gint64 packet_count;
  gdouble start_time, end_time;
} StreamTotals;

static gboolean
measure_streams (SeReader *reader, StreamTotals *totals, guint count, GError **error)
{
  if (reader->pcm_end) {
    totals[0].end_time = reader->declared_duration;
    return TRUE;
  }
  g_autoptr (AVPacket) packet = av_packet_alloc ();
  while (se_reader_read (reader, packet, error)) {
    if ((guint)packet->stream_index >= count || packet->size == 0)
      continue;
    StreamTotals *stream = &totals[packet->stream_index];
    const AVStream *input = reader->context->streams[packet->stream_index];
    const gdouble tick = av_q2d (input->time_base);
    const gdouble time =
        packet->pts == AV_NOPTS_VALUE ? stream->end_time : (gdouble)packet->pts * tick;
    stream->start_time = stream->packet_count++ ? MIN (stream->start_time, time) : time;
    stream->end_time = MAX (stream->end_time, time + (gdouble)packet->duration * tick);
  }
  return !*error;
}

static gboolean
verify_audio (const SeMuxer *muxer, guint index, const AVStream *output, const StreamTotals *totals,
              GError **error)
{
  const SeAudioOutput *audio = &muxer->audio[index];
  const gint channel_count = output->codecpar->ch_layout.nb_channels;
  const gint expected_channel_count = audio->encoder->resampler.output_format.channel_count;
  const gdouble duration = totals->end_time - totals->start_time;
  const gdouble expected_duration =
      (gdouble)audio->input_frame_count / muxer->source->tracks[index].format.rate;
  const gdouble tolerance = DURATION_TOLERANCE + fabs (audio->drift) +
                            (gdouble)MAX_PADDING_SAMPLES / audio->encoder->context->sample_rate;
  if (fabs (duration - expected_duration) > tolerance)
    return se_set_error (error, MISMATCH "track %u lasts %.3f s, and %.3f s in the input.", index,
                         duration, expected_duration);
  return channel_count == expected_channel_count ||
         se_set_error (error, MISMATCH "track %u has %d channels instead of %d.", index,
                       channel_count, expected_channel_count);
}

/* Without a range, every packet that was read must have been written. */
static gint64
get_expected_packet_count (const SeMuxer *muxer, guint index)
{
  const SeCopiedTrack *copy = &muxer->copy->tracks[index];
  return isfinite (muxer->range.end) ? copy->packet_count : copy->read_count;
}

static gboolean
verify_video (const SeMuxer *muxer, guint index, const AVStream *output, const StreamTotals *totals,
              GError **error)
{
  static const enum AVPacketSideDataType descriptions[] = {
      AV_PKT_DATA_SPHERICAL, AV_PKT_DATA_STEREO3D, AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
      AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_DOVI_CONF};
  const AVStream *input = muxer->source->tracks[index].stream;
  const gint64 expected_count = get_expected_packet_count (muxer, index);
  if (totals->packet_count != expected_count)
    return se_set_error (
        error, MISMATCH "track %u has %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " video packets.",
        index, totals->packet_count, expected_count);
  if (se_has_rotation (input) && !se_has_rotation (output))
    return se_set_error (error, MISMATCH "track %u has lost its rotation.", index);
  for (gsize i = 0; i < G_N_ELEMENTS (descriptions); i++)
    if (se_has_side_data (input, descriptions[i]) && !se_has_side_data (output, descriptions[i]))
      se_print_warning (muxer->source->name, "The video's \"%s\" is left out of %s.",
                        av_packet_side_data_name (descriptions[i]), muxer->file->path);
  if (av_dict_get (input->metadata, "alpha_mode", nullptr, 0) &&
      muxer->container->family != SE_MATROSKA)
    se_print_warning (muxer->source->name, "The video's alpha channel is left out of %s.",
                      muxer->file->path);
  return TRUE;
}

/* Returns the stream of `context` that was written as `written`, or null. */
static const AVStream *
find_stream (const AVFormatContext *context, SeFamily family, const AVStream *written)
{
  gint index = 0;
  for (guint i = 0; i < context->nb_streams; i++) {
    const AVStream *stream = context->streams[i];
    /* MP4 omits empty tracks, and demuxers may list covers first. */
    if (!(stream->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
        (family == SE_MP4 ? stream->id == written->id : index++ == written->index))
      return stream;
  }
  return nullptr;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
gboolean
se_verify_output (const SeMuxer *muxer, GError **error)
{
  if (!muxer->file->temporary_path)
    return TRUE;
  g_autoptr (GError) open_error = nullptr;
  g_autoptr (SeReader) reader =
      se_reader_open (muxer->file->fd, TRUE, muxer->file->path, &open_error);
  if (!reader)
    return se_set_error (error, MISMATCH "%s", open_error->message);
  const guint count = reader->context->nb_streams;
  g_autofree StreamTotals *totals = g_new0 (StreamTotals, count);
  measure_streams (reader, totals, count, error);
  for (guint i = 0; i < muxer->source->track_count && !*error; i++) {
    const gboolean is_video =
        muxer->source->tracks[i].kind == SE_VIDEO && get_expected_packet_count (muxer, i) > 0;
    const AVStream *written = is_video                            ? muxer->copy->tracks[i].output
                              : muxer->audio[i].input_frame_count ? muxer->audio[i].stream
                                                                  : nullptr;
    const AVStream *output =
        written ? find_stream (reader->context, muxer->container->family, written) : nullptr;
    if (written && (!output || (guint)output->index >= count))
      se_set_error (error, MISMATCH "track %u is missing.", i);
    else if (written)
      (is_video ? verify_video : verify_audio) (muxer, i, output, &totals[output->index], error);
  }
  return !*error;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
