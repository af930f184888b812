/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "encoder.h"

#include "base/console.h"

constexpr int KBPS_FROM_LOSSLESS = 96; /* Per channel. */
constexpr int OPUS_RATE = 48000;
constexpr int MAX_SURROUND_CHANNELS = 8;
constexpr guint64 SIDE_PAIR = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT;
constexpr guint64 BACK_PAIR = AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;

typedef struct {
  enum AVCodecID id;
  const gchar *encoder;
  gint max_channel_count;
  gint min_kbps; /* Per channel, so that the second generation adds little loss. 0 is lossless. */
} Codec;

static const Codec codecs[] = {
    {AV_CODEC_ID_FLAC, "flac", 8},         {AV_CODEC_ID_ALAC, "alac", 8},
    {AV_CODEC_ID_AAC, "aac", 8, 48},       {AV_CODEC_ID_AC3, "ac3", 6, 64},
    {AV_CODEC_ID_EAC3, "eac3", 6, 64},     {AV_CODEC_ID_MP3, "libmp3lame", 2, 32},
    {AV_CODEC_ID_OPUS, "libopus", 64, 32}, {AV_CODEC_ID_VORBIS, "libvorbis", 64, 32},
};

/* Returns the one layout that the codec defines for the channel count of `format`. */
static guint64
get_standard_mask (enum AVCodecID id, const SeAudioFormat *format)
{
  static const guint64 masks[] = {AV_CH_LAYOUT_MONO,         AV_CH_LAYOUT_STEREO,
                                  AV_CH_LAYOUT_SURROUND,     AV_CH_LAYOUT_QUAD,
                                  AV_CH_LAYOUT_5POINT0_BACK, AV_CH_LAYOUT_5POINT1_BACK,
                                  AV_CH_LAYOUT_6POINT1,      AV_CH_LAYOUT_7POINT1};
  const gint count = format->channel_count;
  if (id == AV_CODEC_ID_OPUS || id == AV_CODEC_ID_VORBIS)
    return count <= MAX_SURROUND_CHANNELS ? masks[count - 1] : 0;
  if (id == AV_CODEC_ID_ALAC && count > 6)
    return count == 7 ? AV_CH_LAYOUT_6POINT1_BACK : AV_CH_LAYOUT_7POINT1_WIDE_BACK;
  if (id == AV_CODEC_ID_AAC || id == AV_CODEC_ID_ALAC)
    return count == 4 ? AV_CH_LAYOUT_4POINT0 : masks[count - 1];
  return format->mask;
}

static gboolean
choose_channels (const Codec *codec, const SeTrack *track, SeAudioFormat *format,
                 const gchar *subject, GError **error)
{
  const SeAudioFormat *input = &track->format;
  const gint count = input->channel_count;
  const gchar *name = avcodec_get_name (codec->id);
  const gboolean has_independent_channels = !input->mask || track->has_full_band_lfe;
  format->mask = count <= codec->max_channel_count ? get_standard_mask (codec->id, input) : 0;
  /* A lossy codec keeps only the lowest frequencies of the channel that its layout defines as LFE.
   */
  const gboolean has_false_lfe = codec->min_kbps && se_get_lfe_index (format) >= 0 &&
                                 se_get_lfe_index (format) != se_get_lfe_index (input);
  if (has_false_lfe && codec->id == AV_CODEC_ID_OPUS) {
    format->mask = 0;
  } else if (has_false_lfe || count > codec->max_channel_count) {
    if (!input->mask || (has_independent_channels && !codec->min_kbps))
      return se_set_error (
          error, "The %s codec cannot hold %d separate channels. Write WAV instead.", name, count);
    *format = (SeAudioFormat){format->rate, 2, AV_CH_LAYOUT_STEREO};
    se_print_warning (subject, "The %d channels are mixed to stereo for the %s codec.", count,
                      name);
    return TRUE;
  }
  const gboolean is_same_layout =
      input->mask == format->mask ||
      (count <= 6 && (input->mask ^ format->mask) == (SIDE_PAIR | BACK_PAIR));
  if (input->mask && !is_same_layout)
    se_print_warning (
        subject, "The %s codec changes the speaker positions. The channel order is kept.", name);
  const gboolean filters_lfe = codec->min_kbps && (codec->id != AV_CODEC_ID_OPUS || count % 2);
  if (track->has_full_band_lfe && filters_lfe && se_get_lfe_index (format) >= 0)
    se_print_warning (subject,
                      "The %s codec keeps only the bass of channel %d, which is labelled LFE.",
                      name, se_get_lfe_index (format) + 1);
  return TRUE;
}

/* Returns the lowest of `values` that is at least `minimum`, or else the highest. 0 ends them. */
static gint
choose_value_at_least (const int *values, gint minimum)
{
  gint best = values[0];
  for (; *values; values++)
    if (best < minimum ? *values > best : *values >= minimum && *values < best)
      best = *values;
  return best;
}

static gint64
choose_bit_rate (const Codec *codec, const SeTrack *track, const SeAudioFormat *format)
{
  static const int mpeg1_kbps[] = {32,  40,  48,  56,  64,  80,  96, 112,
                                   128, 160, 192, 224, 256, 320, 0};
  static const int mpeg2_kbps[] = {32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0};
  static const int ac3_kbps[] = {64, 96, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640, 0};
  const gint count = format->channel_count;
  const gint bit_rate = se_is_lossless (track->stream->codecpar->codec_id)
                            ? 1000 * KBPS_FROM_LOSSLESS * count
                            : MAX (track->bit_rate, 1000 * codec->min_kbps * count);
  switch (codec->id) {
  case AV_CODEC_ID_MP3: /* LAME allows at most 64 kb/s below 16 kHz. */
    return 1000L * choose_value_at_least (format->rate >= 32000 ? mpeg1_kbps : mpeg2_kbps,
                                          MIN (bit_rate / 1000, format->rate < 16000 ? 64 : 320));
  case AV_CODEC_ID_AC3:
    return 1000L * choose_value_at_least (ac3_kbps, bit_rate / 1000);
  case AV_CODEC_ID_AAC: /* The encoder falls up to 1/16 short, and allows 6 bits a sample. */
    return MIN (bit_rate + bit_rate / 16, 6 * format->rate * count);
  case AV_CODEC_ID_OPUS:
    return MIN (bit_rate, 256000 * count);
  default:
    return codec->min_kbps ? bit_rate : 0;
  }
}

/* Each encoder that is used accepts one sample format, or one for each of two bit depths. */
static enum AVSampleFormat
choose_sample_format (const Codec *codec, const SeTrack *track)
{
  const gint depth = se_get_bit_depth (track->stream->codecpar),
             pcm_depth = av_get_bits_per_sample (codec->id);
  const enum AVSampleFormat integer =
      depth > 0 && depth <= 16 ? AV_SAMPLE_FMT_S16 : AV_SAMPLE_FMT_S32;
  if (codec->min_kbps)
    return codec->id == AV_CODEC_ID_OPUS ? AV_SAMPLE_FMT_FLT : AV_SAMPLE_FMT_FLTP;
  if (codec->id == AV_CODEC_ID_FLAC || codec->id == AV_CODEC_ID_ALAC)
    return codec->id == AV_CODEC_ID_FLAC ? integer : av_get_planar_sample_fmt (integer);
  if (g_str_has_prefix (codec->encoder, "pcm_f"))
    return pcm_depth == 64 ? AV_SAMPLE_FMT_DBL : AV_SAMPLE_FMT_FLT;
  return codec->id == AV_CODEC_ID_PCM_U8 ? AV_SAMPLE_FMT_U8
         : pcm_depth <= 16               ? AV_SAMPLE_FMT_S16
                                         : AV_SAMPLE_FMT_S32;
}

/* A `bit_rate` of 0 selects the highest quality of a lossy codec. */
static int
open_codec (SeEncoder *self, const AVCodec *encoder, gint64 bit_rate)
{
  const SeAudioFormat *format = &self->resampler.output_format;
  avcodec_free_context (&self->context);
  AVCodecContext *context = self->context = avcodec_alloc_context3 (encoder);
  context->sample_rate = format->rate;
  context->time_base = (AVRational){1, format->rate};
  context->ch_layout = se_get_channel_layout (format);
  context->sample_fmt = self->resampler.output_sample_format;
  context->bit_rate = bit_rate;
  context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  /* Many FLAC decoders reject 32 bits. */
  if (av_get_packed_sample_fmt (context->sample_fmt) == AV_SAMPLE_FMT_S32 &&
      !se_is_linear_pcm (encoder->id))
    context->bits_per_raw_sample = 24;
  if (encoder->id == AV_CODEC_ID_VORBIS && !bit_rate) {
    context->flags |= AV_CODEC_FLAG_QSCALE;
    context->global_quality = 10 * FF_QP2LAMBDA;
  }
  if (encoder->id == AV_CODEC_ID_OPUS) {
    av_opt_set (context->priv_data, "vbr", "off", 0);
    /* Family 1 keeps only the bass of an LFE channel. -1 gives the same header without that filter,
     * but FFmpeg 5.1 then permutes the layouts with an odd channel count. */
    const gint family = !format->mask                                            ? 255
                        : format->channel_count % 2 && format->channel_count > 1 ? 1
                                                                                 : -1;
    av_opt_set_int (context->priv_data, "mapping_family", family, 0);
  }
  return avcodec_open2 (context, encoder, nullptr);
}

static gboolean
open_encoder (SeEncoder *self, const Codec *codec, const SeTrack *track, const gchar *subject,
              GError **error)
{
  const AVCodec *encoder = avcodec_find_encoder_by_name (codec->encoder);
  if (!encoder)
    return se_set_error (error, "This build of FFmpeg lacks the %s encoder.", codec->encoder);
  SeAudioFormat format = track->format;
  const int *rates = se_get_supported_rates (encoder);
  if (rates)
    format.rate =
        codec->id == AV_CODEC_ID_OPUS ? OPUS_RATE : choose_value_at_least (rates, format.rate);
  if (!choose_channels (codec, track, &format, subject, error))
    return FALSE;
  self->resampler = (SeResampler){nullptr, track->format, format, AV_SAMPLE_FMT_FLT,
                                  choose_sample_format (codec, track)};
  int result = open_codec (self, encoder, choose_bit_rate (codec, track, &format));
  /* libvorbis accepts only a range of bit rates, which depends on the sample rate. */
  if (result < 0 && codec->id == AV_CODEC_ID_VORBIS)
    result = open_codec (self, encoder, 0);
  if (result >= 0 && codec->id == AV_CODEC_ID_VORBIS)
    self->vorbis_parser =
        av_vorbis_parse_init (self->context->extradata, self->context->extradata_size);
  self->fifo = av_audio_fifo_alloc (self->context->sample_fmt, format.channel_count, 1);
  return se_check_av_result (result, "The audio encoder cannot be opened", error);
}

SeEncoder *
se_encoder_new (const SeTrack *track, enum AVCodecID id, const gchar *subject, GError **error)
{
  Codec codec = {id, avcodec_get_name (id), G_MAXINT};
  for (gsize i = 0; i < G_N_ELEMENTS (codecs); i++)
    if (codecs[i].id == id)
      codec = codecs[i];
  SeEncoder *self = g_new0 (SeEncoder, 1);
  if (!open_encoder (self, &codec, track, subject, error))
    g_clear_pointer (&self, se_encoder_free);
  return self;
}

void
se_encoder_free (SeEncoder *self)
{
  avcodec_free_context (&self->context);
  se_resampler_clear (&self->resampler);
  av_audio_fifo_free (self->fifo);
  av_vorbis_parse_free (&self->vorbis_parser);
  g_free (self);
}

gboolean
se_encoder_push (SeEncoder *self, gconstpointer samples, gint frame_count, GError **error)
{
  self->is_draining = !samples;
  if (!se_resampler_convert (&self->resampler, samples ? (const guint8 **)&samples : nullptr,
                             frame_count, error))
    return FALSE;
  const AVFrame *converted = self->resampler.output;
  const int result =
      av_audio_fifo_write (self->fifo, (void **)converted->extended_data, converted->nb_samples);
  const gint skipped_count = MIN (self->skip_count, av_audio_fifo_size (self->fifo));
  av_audio_fifo_drain (self->fifo, skipped_count);
  self->skip_count -= skipped_count;
  self->frame_count += skipped_count;
  return se_check_av_result (result, "Encoding failed", error);
}

/* Returns AVERROR (EAGAIN) if the FIFO holds less than a frame. PCM has no frame size. */
static int
send_frame (SeEncoder *self)
{
  const gint available_count = av_audio_fifo_size (self->fifo),
             frame_size = self->context->frame_size;
  if (available_count < MAX (frame_size, 1) && !self->is_draining)
    return AVERROR (EAGAIN);
  if (available_count == 0)
    return avcodec_send_frame (self->context, nullptr);
  AVFrame *frame = av_frame_alloc ();
  frame->format = self->context->sample_fmt;
  frame->ch_layout = self->context->ch_layout;
  frame->nb_samples = frame_size ? MIN (frame_size, available_count) : available_count;
  frame->pts = self->frame_count;
  self->frame_count += frame->nb_samples;
  int result = av_frame_get_buffer (frame, 0);
  if (result >= 0)
    result = av_audio_fifo_read (self->fifo, (void **)frame->extended_data, frame->nb_samples);
  if (result >= 0)
    result = avcodec_send_frame (self->context, frame);
  av_frame_free (&frame);
  return result;
}

gboolean
se_encoder_pull (SeEncoder *self, AVPacket *packet, GError **error)
{
  int result;
  while ((result = avcodec_receive_packet (self->context, packet)) == AVERROR (EAGAIN) &&
         (result = send_frame (self)) >= 0)
    ;
  if (result == AVERROR (EAGAIN) || result == AVERROR_EOF ||
      !se_check_av_result (result, "Encoding failed", error))
    return FALSE;
  /* Matroska needs the last packet's padding as side data, which only Opus and MP3 attach. */
  const gint decoded_count =
      self->vorbis_parser ? av_vorbis_parse_frame (self->vorbis_parser, packet->data, packet->size)
                          : self->context->frame_size;
  if (self->is_draining && !se_is_lossless (self->context->codec_id) &&
      packet->pts + decoded_count > self->frame_count &&
      !av_packet_get_side_data (packet, AV_PKT_DATA_SKIP_SAMPLES, nullptr))
    se_set_skip_samples (
        packet, 0, (gint)MIN (packet->pts + decoded_count - self->frame_count, decoded_count));
  return TRUE;
}
