/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "decoder.h"

#include "base/console.h"

#include <math.h>

/* All in seconds. */
constexpr double TIMESTAMP_TOLERANCE = 0.0012; /* Matroska rounds timestamps to 1 ms. */
constexpr double JITTER_WINDOW = 0.2;          /* A longer timestamp error is not jitter. */
constexpr double MIN_GAP = 0.008;              /* Below any codec's typical packet duration. */
constexpr double MIN_REPORTED_GAP = 0.04;
constexpr double MAX_GAP = 6 * 3600;
constexpr double MAX_DRIFT_STEP = 0.5; /* A larger step back is a restart of the timestamps. */
constexpr double MIN_FORMAT_DURATION = 0.25; /* A shorter change of format comes from damage. */

constexpr int MAX_QUEUED_FRAMES = 100;
constexpr int AMR_FRAMES_PER_SECOND = 50;
constexpr int MAX_AMR_COMFORT_NOISE_SIZE = 7; /* In bytes. */
constexpr int SILENCE_BLOCK_FRAMES = 4096;

SeDecoder *
se_decoder_new (const SeReader *reader, int fd, guint stream_index, SeSampleFunc on_samples,
                gpointer user_data, GError **error)
{
  const AVStream *stream = reader->context->streams[stream_index];
  const AVCodecParameters *parameters = stream->codecpar;
  const gboolean is_raw = se_has_word ("mp3 aac ac3 eac3", reader->context->iformat->name);
  SeDecoder *self = g_new (SeDecoder, 1);
  *self = (SeDecoder){.sample_format = AV_SAMPLE_FMT_FLT,
                      .max_frame_count = G_MAXINT64,
                      .on_samples = on_samples,
                      .user_data = user_data,
                      .raw_fd = is_raw ? fd : -1,
                      .raw_end_offset = is_raw ? se_find_untagged_range (fd).end : 0};
  /* FFmpeg 5.1 applies Matroska's CodecDelay to the timestamps, but skips no samples for it. */
  if (reader->family == SE_MATROSKA && parameters->codec_id != AV_CODEC_ID_OPUS)
    self->codec_delay = parameters->initial_padding;
  self->context = avcodec_alloc_context3 (avcodec_find_decoder (parameters->codec_id));
  int result = avcodec_parameters_to_context (self->context, parameters);
  self->context->pkt_timebase = stream->time_base;
  if (parameters->codec_id == AV_CODEC_ID_FLAC)
    self->context->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
  if (result >= 0)
    result = avcodec_open2 (self->context, self->context->codec, nullptr);
  if (!se_check_av_result (result, "The audio decoder cannot be opened", error))
    g_clear_pointer (&self, se_decoder_free);
  return self;
}

void
se_decoder_free (SeDecoder *self)
{
  for (AVFrame *frame; (frame = g_queue_pop_head (&self->frames));)
    av_frame_free (&frame);
  se_resampler_clear (&self->resampler);
  avcodec_free_context (&self->context);
  g_free (self);
}

static gboolean
emit_samples (SeDecoder *self, gconstpointer samples, gint64 count, GError **error)
{
  count = MIN (count, self->max_frame_count - self->frame_count);
  self->frame_count += count;
  return count == 0 || self->on_samples (samples, (gint)count, self->user_data, error);
}

/* A null `frame` drains and closes the resampler. */
static gboolean
convert_frame (SeDecoder *self, const AVFrame *frame, GError **error)
{
  SeResampler *resampler = &self->resampler;
  if (!frame && !resampler->context)
    return TRUE;
  if (!se_resampler_convert (resampler, frame ? (const guint8 **)frame->extended_data : nullptr,
                             frame ? frame->nb_samples : 0, error) ||
      !emit_samples (self, resampler->output->data[0], resampler->output->nb_samples, error))
    return FALSE;
  if (!frame)
    se_resampler_clear (resampler);
  return TRUE;
}

static gdouble
get_frame_duration (const AVFrame *frame)
{
  return (gdouble)frame->nb_samples / frame->sample_rate;
}

static gboolean
emit_frame (SeDecoder *self, const AVFrame *frame, GError **error)
{
  SeResampler *resampler = &self->resampler;
  const SeAudioFormat format = se_make_audio_format (frame->sample_rate, &frame->ch_layout);
  if (memcmp (&format, &resampler->input_format, sizeof format) != 0 ||
      frame->format != resampler->input_sample_format) {
    if (!convert_frame (self, nullptr, error))
      return FALSE;
    *resampler = (SeResampler){nullptr, format, self->format, frame->format, self->sample_format};
    self->format_duration = 0;
  }
  self->format_duration += get_frame_duration (frame);
  self->duration += get_frame_duration (frame);
  if (self->format_duration >= MIN_FORMAT_DURATION) {
    const gint rate = MAX (self->widest_format.rate, format.rate);
    if (format.channel_count > self->widest_format.channel_count)
      self->widest_format = format;
    self->widest_format.rate = rate;
  }
  self->decoded_count++;
  return convert_frame (self, frame, error);
}

static void
record_gap (SeDecoder *self, gdouble duration, gboolean is_damage)
{
  const guint index = self->gap_count++;
  if (index < G_N_ELEMENTS (self->gaps))
    self->gaps[index] = (SeGap){self->duration, duration, is_damage};
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
static gboolean
emit_silence (SeDecoder *self, gdouble duration, gboolean is_damage, GError **error)
{
  if (is_damage || duration >= MIN_REPORTED_GAP)
    record_gap (self, duration, is_damage);
  self->duration += duration;
  self->silence_duration += duration;
  if (!convert_frame (self, nullptr, error))
    return FALSE;
  g_autofree gdouble *zeros = g_new0 (gdouble, SILENCE_BLOCK_FRAMES * self->format.channel_count);
  for (gint64 count = llround (duration * self->format.rate); count > 0;
       count -= SILENCE_BLOCK_FRAMES)
    if (!emit_samples (self, zeros, MIN (count, SILENCE_BLOCK_FRAMES), error))
      return FALSE;
  return TRUE;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* Returns the timestamp error that all queued frames share: the one nearest to 0. It is NaN if the
 * first frame's error is significant, and more frames are needed to tell it from jitter. */
static gdouble
measure_timestamp_step (const SeDecoder *self, gboolean is_draining)
{
  gdouble step = NAN, expected_time = self->start_time + self->duration + self->timestamp_offset;
  for (const GList *link = self->frames.head; link; link = link->next) {
    const gdouble error =
        se_convert_to_seconds (((AVFrame *)link->data)->pts, self->context->pkt_timebase) -
        expected_time;
    if (fabs (error) < TIMESTAMP_TOLERANCE || error * step < 0 || (isnan (error) && isnan (step)))
      return 0;
    if (isnan (step) || fabs (error) < fabs (step))
      step = error;
    expected_time += get_frame_duration (link->data);
  }
  if (self->queued_duration >= JITTER_WINDOW || self->frames.length >= MAX_QUEUED_FRAMES)
    return step;
  return !is_draining ? NAN : fabs (step) >= MIN_REPORTED_GAP ? step : 0;
}

/* Accounts for a timestamp `step` before `frame`, by silence or by a change of `drift`. */
static gboolean
apply_timestamp_step (SeDecoder *self, const AVFrame *frame, gdouble step, GError **error)
{
  /* The number of frames lost to damage, plus 1. It is 0 without damage. */
  const gint damage = GPOINTER_TO_INT (frame->opaque);
  const gdouble frame_duration = get_frame_duration (frame), gap = step + MIN (self->drift, 0);
  if (self->raw_fd >= 0)
    return !damage || emit_silence (self, (damage - 1) * frame_duration, TRUE, error);
  /* A fragmented MP4 file delays a track by lengthening its first packet. */
  if (self->decoded_count == 1 && !damage && step > 0 && step < JITTER_WINDOW) {
    self->start_time += step;
    return TRUE;
  }
  if (gap >= CLAMP (frame_duration / 2, MIN_GAP, MIN_REPORTED_GAP) && gap <= MAX_GAP) {
    self->timestamp_offset += step - gap;
    self->drift += step - gap;
    return emit_silence (self, gap, damage > 0, error);
  }
  self->timestamp_offset += step;
  if (fabs (step) < MAX_DRIFT_STEP)
    self->drift += step;
  if (damage || fabs (step) >= MAX_DRIFT_STEP)
    record_gap (self, 0, TRUE);
  return TRUE;
}

static gboolean
emit_queued_frames (SeDecoder *self, gboolean is_draining, GError **error)
{
  gboolean is_ok = TRUE;
  for (gdouble step; is_ok && self->frames.length &&
                     !isnan (step = measure_timestamp_step (self, is_draining));) {
    AVFrame *frame = g_queue_pop_head (&self->frames);
    self->queued_duration -= get_frame_duration (frame);
    is_ok = apply_timestamp_step (self, frame, step, error) && emit_frame (self, frame, error);
    av_frame_free (&frame);
  }
  return is_ok;
}

/* Returns how many packets of the mean size fit between the last valid packet and `offset`, or 0
 * if those bytes are the tags between two concatenated files. */
static gint
count_lost_packets (const SeDecoder *self, gint64 offset)
{
  const gint64 start = self->valid_end_offset;
  if (self->packet_bytes == 0 || offset <= start)
    return 0;
  gchar bytes[4096];
  const gsize size = MIN (offset - start, (gint64)sizeof bytes);
  if (se_read_exact (self->raw_fd, start, bytes, size) &&
      (memcmp (bytes, "TAG", MIN (size, 3)) == 0 || memmem (bytes, size, "APETAGEX", 8) ||
       memmem (bytes, size, "ID3\3", 4) || memmem (bytes, size, "ID3\4", 4) ||
       memmem (bytes, size, "ID3\2", 4)))
    return 0;
  return (gint)MIN (av_rescale (offset - start, self->valid_packet_count, self->packet_bytes),
                    1 << 20);
}

/* Updates the packet statistics, and returns the value for the decoded frame's `opaque` field. */
static gint
count_valid_packet (SeDecoder *self, const AVPacket *packet)
{
  gint zero_count = 0, damage = self->has_damage;
  if (self->raw_fd >= 0) {
    /* The MP3 parser puts invalid bytes at the start of the next packet. */
    while (zero_count < packet->size && packet->data[zero_count] == 0)
      zero_count++;
    const gint lost_count = count_lost_packets (self, packet->pos + zero_count);
    damage = lost_count ? lost_count + 1 : 0;
    self->valid_end_offset = packet->pos + packet->size;
  }
  self->valid_packet_count++;
  self->packet_bytes += packet->size - zero_count;
  self->has_damage = FALSE;
  return damage;
}

static void
queue_frame (SeDecoder *self, AVFrame *frame)
{
  if (self->raw_fd >= 0)
    frame->pts = AV_NOPTS_VALUE;
  if (!self->has_timestamp && frame->pts != AV_NOPTS_VALUE) {
    self->start_time = se_convert_to_seconds (frame->pts, self->context->pkt_timebase) -
                       self->duration - self->queued_duration;
    self->has_timestamp = TRUE;
  }
  if (!self->format.rate)
    self->format = se_make_audio_format (frame->sample_rate, &frame->ch_layout);
  self->queued_duration += get_frame_duration (frame);
  g_queue_push_tail (&self->frames, frame);
}

/* FFmpeg's AMR decoders reject the comfort noise frames of a pause, which become silence. */
static gboolean
queue_comfort_noise (SeDecoder *self, const AVPacket *packet)
{
  const AVCodecContext *context = self->context;
  const gboolean is_amr =
      context->codec_id == AV_CODEC_ID_AMR_NB || context->codec_id == AV_CODEC_ID_AMR_WB;
  if (!is_amr || packet->size > MAX_AMR_COMFORT_NOISE_SIZE)
    return FALSE;
  AVFrame *frame = av_frame_alloc ();
  frame->format = AV_SAMPLE_FMT_FLT;
  frame->ch_layout = (AVChannelLayout)AV_CHANNEL_LAYOUT_MONO;
  frame->sample_rate = context->sample_rate;
  frame->nb_samples = context->sample_rate / AMR_FRAMES_PER_SECOND;
  frame->pts = packet->pts;
  if (av_frame_get_buffer (frame, 0) < 0) {
    av_frame_free (&frame);
    return FALSE;
  }
  memset (frame->data[0], 0, frame->linesize[0]);
  queue_frame (self, frame);
  return TRUE;
}

static void
record_invalid_packet (SeDecoder *self, const AVPacket *packet)
{
  /* The reader reports a packet that is flagged as corrupt, and a later frame reveals any gap. */
  if (packet->flags & (AV_PKT_FLAG_DISCARD | AV_PKT_FLAG_CORRUPT) || self->raw_fd >= 0)
    return;
  self->has_damage = TRUE;
  if (!self->has_timestamp && !self->format_duration && packet->pts != AV_NOPTS_VALUE) {
    self->start_time = se_convert_to_seconds (packet->pts, self->context->pkt_timebase);
    self->has_timestamp = TRUE;
  }
  self->damage_end_time = se_convert_to_seconds (packet->pts, self->context->pkt_timebase) +
                          se_convert_to_seconds (packet->duration, self->context->pkt_timebase);
}

/* Fills the damage at the end of the track, which no later frame reveals. */
static gboolean
drain_decoder (SeDecoder *self, GError **error)
{
  if (!emit_queued_frames (self, TRUE, error) || !convert_frame (self, nullptr, error))
    return FALSE;
  if (self->raw_fd >= 0 &&
      count_lost_packets (self, MIN (self->read_end_offset, self->raw_end_offset)) > 2)
    record_gap (self, 0, TRUE);
  const gdouble gap =
      self->damage_end_time - (self->start_time + self->duration + self->timestamp_offset);
  return !self->has_damage || !self->decoded_count ||
         emit_silence (self, gap > 0 && gap <= MAX_GAP ? gap : 0, TRUE, error);
}

gboolean
se_decoder_push (SeDecoder *self, AVPacket *packet, GError **error)
{
  if (packet && packet->size == 0)
    return TRUE;
  if (packet && self->codec_delay > 0 &&
      !av_packet_get_side_data (packet, AV_PKT_DATA_SKIP_SAMPLES, nullptr))
    se_set_skip_samples (packet, self->codec_delay, 0);
  self->codec_delay = 0;
  self->read_end_offset = packet ? packet->pos + packet->size : self->read_end_offset;

  int result = avcodec_send_packet (self->context, packet);
  for (gboolean is_first = TRUE; result >= 0; is_first = FALSE) {
    AVFrame *frame = av_frame_alloc ();
    result = avcodec_receive_frame (self->context, frame);
    if (result >= 0 && frame->nb_samples > 0 && frame->sample_rate > 0) {
      frame->opaque = GINT_TO_POINTER (packet && is_first ? count_valid_packet (self, packet) : 0);
      queue_frame (self, frame);
    } else {
      av_frame_free (&frame);
    }
  }
  if (result == AVERROR (ENOMEM))
    return se_check_av_result (result, "Decoding failed", error);
  if (packet && result != AVERROR (EAGAIN) && !queue_comfort_noise (self, packet))
    record_invalid_packet (self, packet);
  return packet ? emit_queued_frames (self, FALSE, error) : drain_decoder (self, error);
}
