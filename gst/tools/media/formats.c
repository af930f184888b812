/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats.h"

#include <float.h>

#define MATROSKA_CODECS "flac opus vorbis pcm aac ac3 eac3 mp3 alac"

/* Within a family, the order is the order of preference for a file with an unknown extension. */
static const SeContainer containers[] = {
    /* metadata/wav.c writes the header, and the "data" muxer writes the packets unchanged. */
    {".wav .wave .bwf .rf64", "data", SE_WAV, "pcm pcm_alaw pcm_mulaw"},
    {".flac", "flac", SE_FLAC, "flac"},
    {".mp3", "mp3", SE_MP3, "mp3"},
    {".ogv", "ogg", SE_OGG, "vorbis opus flac", "theora vp8"},
    {".ogg .oga", "ogg", SE_OGG, "vorbis opus flac"},
    {".opus", "ogg", SE_OGG, "opus"},
    {".mp4 .m4v", "mp4", SE_MP4, "aac alac ac3 eac3 opus flac mp3", "*", "mov_text"},
    {".mov", "mov", SE_MP4, "aac alac ac3 eac3 mp3 pcm", "*", "mov_text"},
    {".m4a .m4b", "ipod", SE_MP4, "aac alac"},
    {".3gp .3g2", "3gp", SE_MP4, "aac", "*", "mov_text"},
    {".mkv", "matroska", SE_MATROSKA, MATROSKA_CODECS, "*", "subrip"},
    {".mka", "matroska", SE_MATROSKA, MATROSKA_CODECS},
    {".webm", "webm", SE_MATROSKA, "opus vorbis", "vp8 vp9 av1", "webvtt"},
};

const gchar *
se_get_extension (const gchar *path)
{
  const gchar *slash = strrchr (path, '/'), *name = slash ? slash + 1 : path;
  const gchar *dot = strrchr (name, '.');
  return dot && dot != name ? dot : path + strlen (path);
}

const SeContainer *
se_find_container (const gchar *path)
{
  g_autofree gchar *extension = g_ascii_strdown (se_get_extension (path), -1);
  for (gsize i = 0; i < G_N_ELEMENTS (containers); i++)
    if (se_has_word (containers[i].extensions, extension))
      return &containers[i];
  return nullptr;
}

const SeContainer *
se_get_next_container (SeFamily family, const SeContainer *previous)
{
  for (gsize i = previous ? previous - containers + 1 : 0; i < G_N_ELEMENTS (containers); i++)
    if (containers[i].family == family)
      return &containers[i];
  return nullptr;
}

SeFamily
se_get_family (const AVFormatContext *context)
{
  static const gchar *const demuxers[] = {[SE_WAV] = "wav", [SE_FLAC] = "flac",
                                          [SE_MP3] = "mp3", [SE_OGG] = "ogg",
                                          [SE_MP4] = "mov", [SE_MATROSKA] = "matroska"};
  for (SeFamily family = SE_WAV; family <= SE_MATROSKA; family++)
    if (context->iformat == av_find_input_format (demuxers[family]))
      /* The mp3 demuxer also reads MPEG layers 1 and 2. */
      return family != SE_MP3 || context->streams[0]->codecpar->codec_id == AV_CODEC_ID_MP3
                 ? family
                 : SE_OTHER;
  return SE_OTHER;
}

gboolean
se_is_lossless (enum AVCodecID codec)
{
  const AVCodecDescriptor *descriptor = avcodec_descriptor_get (codec);
  return descriptor && descriptor->props & AV_CODEC_PROP_LOSSLESS;
}

gboolean
se_is_float (enum AVSampleFormat format)
{
  format = av_get_packed_sample_fmt (format);
  return format == AV_SAMPLE_FMT_FLT || format == AV_SAMPLE_FMT_DBL;
}

gboolean
se_is_linear_pcm (enum AVCodecID codec)
{
  return se_has_word ("pcm_u8 pcm_s16le pcm_s16be pcm_s24le pcm_s24be pcm_s32le pcm_s32be "
                      "pcm_f32le pcm_f32be pcm_f64le pcm_f64be",
                      avcodec_get_name (codec));
}

gboolean
se_can_hold_video (const SeContainer *container, enum AVCodecID codec)
{
  if (!container->video_codecs || *container->video_codecs != '*')
    return container->video_codecs &&
           se_has_word (container->video_codecs, avcodec_get_name (codec));
  const AVOutputFormat *muxer = av_guess_format (container->muxer, nullptr, nullptr);
  /* Matroska stores any codec that has an AVI tag. */
  return avformat_query_codec (muxer, codec, FF_COMPLIANCE_UNOFFICIAL) == 1;
}

gboolean
se_can_hold_audio (const SeContainer *container, enum AVCodecID codec)
{
  return se_has_word (container->audio_codecs,
                      se_is_linear_pcm (codec) ? "pcm" : avcodec_get_name (codec));
}

gint
se_get_bit_depth (const AVCodecParameters *input)
{
  const gint coded_depth = av_get_exact_bits_per_sample (input->codec_id);
  if (!se_is_lossless (input->codec_id))
    return 16;
  if (se_is_float (input->format))
    return 0;
  return input->bits_per_raw_sample ? input->bits_per_raw_sample
         : coded_depth              ? coded_depth
                                    : 8 * av_get_bytes_per_sample (input->format);
}

gboolean
se_needs_doubles (const AVCodecParameters *input)
{
  return se_get_bit_depth (input) > FLT_MANT_DIG ||
         av_get_packed_sample_fmt (input->format) == AV_SAMPLE_FMT_DBL;
}

enum AVCodecID
se_choose_audio_codec (const SeContainer *container, gboolean is_same_family,
                       const AVCodecParameters *input)
{
  const gboolean is_rifx =
      container->family == SE_WAV && g_str_has_suffix (avcodec_get_name (input->codec_id), "be");
  if (is_same_family && !is_rifx && se_can_hold_audio (container, input->codec_id))
    return input->codec_id;
  /* FFmpeg 5.1 cannot write PCM into MP4, and ALAC loses nothing of it. */
  if (is_same_family && se_is_lossless (input->codec_id) &&
      se_can_hold_audio (container, AV_CODEC_ID_ALAC) && container->family == SE_MP4)
    return AV_CODEC_ID_ALAC;
  g_autofree gchar *name =
      g_strndup (container->audio_codecs, strcspn (container->audio_codecs, " "));
  if (!g_str_equal (name, "pcm"))
    return avcodec_descriptor_get_by_name (name)->id;
  const gint depth = se_get_bit_depth (input);
  if (depth == 0)
    return av_get_bytes_per_sample (input->format) == 8 ? AV_CODEC_ID_PCM_F64LE
                                                        : AV_CODEC_ID_PCM_F32LE;
  return depth <= 8    ? AV_CODEC_ID_PCM_U8
         : depth <= 16 ? AV_CODEC_ID_PCM_S16LE
         : depth <= 24 ? AV_CODEC_ID_PCM_S24LE
                       : AV_CODEC_ID_PCM_S32LE;
}
