/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tags.h"

#include <math.h>

/* Tags that describe the old container or the old encoding. */
static const gchar *const stale_file_tags[] = {"encoder",           "major_brand", "minor_version",
                                               "compatible_brands", "iTunSMPB",    "duration"};
#define RIFF_INFO_TAGS "artist comment copyright date genre language title album track encoded_by"

constexpr int FRONT_COVER = 3; /* The picture type in ID3v2 and FLAC. */

static void
copy_chapter (AVFormatContext *output, const AVChapter *input, SeTimeRange range)
{
  const gdouble tick = av_q2d (input->time_base);
  const gdouble start = MAX ((gdouble)input->start * tick, range.start);
  const gdouble end = MIN ((gdouble)MAX (input->start, input->end) * tick, range.end);
  AVChapter *chapter = end >= start && tick > 0 ? av_mallocz (sizeof *chapter) : nullptr;
  if (!chapter)
    return;
  *chapter = (AVChapter){input->id, input->time_base, llround ((start - range.start) / tick),
                         llround ((end - range.start) / tick)};
  av_dict_copy (&chapter->metadata, input->metadata, 0);
  av_dynarray_add (&output->chapters, (int *)&output->nb_chapters, chapter);
}

void
se_copy_file_tags (AVFormatContext *output, const SeSource *source, SeTimeRange range)
{
  const AVFormatContext *input = source->reader->context;
  av_dict_copy (&output->metadata, input->metadata, 0);
  /* Ogg has tags only in its streams. */
  if (source->reader->family == SE_OGG)
    av_dict_copy (&output->metadata, se_source_find_track (source, SE_AUDIO)->stream->metadata,
                  AV_DICT_DONT_OVERWRITE);
  for (gsize i = 0; i < G_N_ELEMENTS (stale_file_tags); i++)
    av_dict_set (&output->metadata, stale_file_tags[i], nullptr, 0);
  for (guint i = 0; i < input->nb_chapters; i++)
    copy_chapter (output, input->chapters[i], (SeTimeRange){MAX (range.start, 0), range.end});
}

void
se_copy_track_tags (AVStream *output, const SeTrack *track, const SeSource *source, SeFamily family)
{
  const AVDictionary *tags = track->stream->metadata;
  output->disposition = track->stream->disposition;
  if (family == source->reader->family) {
    av_dict_copy (&output->metadata, tags, 0);
    return;
  }
  /* In Ogg, a stream's title would replace the file's. */
  for (const AVDictionaryEntry *tag = nullptr;
       (tag = av_dict_get (tags, "", tag, AV_DICT_IGNORE_SUFFIX));)
    if (family != SE_OGG && se_has_word ("language title timecode alpha_mode", tag->key) &&
        source->reader->family != SE_OGG)
      av_dict_set (&output->metadata, tag->key, tag->value, 0);
}

/* Returns a FLAC picture block in Base64, which is how a Vorbis comment holds a cover. */
static gchar *
encode_ogg_picture (const AVStream *cover, const gchar *mime_type)
{
  AVIOContext *block;
  if (avio_open_dyn_buf (&block) < 0)
    return nullptr;
  avio_wb32 (block, FRONT_COVER);
  avio_wb32 (block, strlen (mime_type));
  avio_write (block, (const guint8 *)mime_type, (int)strlen (mime_type));
  /* The description's length, the size, the colour depth, the palette size and the data's length.
   */
  const gint fields[] = {0, cover->codecpar->width,  cover->codecpar->height, 0,
                         0, cover->attached_pic.size};
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    avio_wb32 (block, fields[i]);
  avio_write (block, cover->attached_pic.data, cover->attached_pic.size);
  g_autoptr (GBytes) bytes = se_io_free_to_bytes (block);
  return g_base64_encode (g_bytes_get_data (bytes, nullptr), g_bytes_get_size (bytes));
}

gboolean
se_add_attachment (AVFormatContext *output, SeFamily family, const SeTrack *track)
{
  const AVStream *input = track->stream;
  const enum AVCodecID id = input->codecpar->codec_id;
  const gboolean is_cover = track->kind == SE_COVER;
  const gboolean is_common_image =
      is_cover && input->codecpar->width > 0 &&
      (id == AV_CODEC_ID_PNG || id == AV_CODEC_ID_MJPEG || id == AV_CODEC_ID_BMP);
  if (family == SE_OGG && is_common_image &&
      !av_dict_get (output->metadata, "METADATA_BLOCK_PICTURE", nullptr, 0)) {
    g_autofree gchar *text = encode_ogg_picture (input, avcodec_descriptor_get (id)->mime_types[0]);
    return av_dict_set (&output->metadata, "METADATA_BLOCK_PICTURE", text, 0) >= 0;
  }
  const gboolean is_matroska = g_str_equal (output->oformat->name, "matroska");
  if (!is_matroska &&
      !(is_common_image && se_has_word ("mp3 flac mp4 ipod", output->oformat->name)))
    return FALSE;
  AVStream *stream = avformat_new_stream (output, nullptr);
  stream->id = stream->index + 1;
  av_dict_copy (&stream->metadata, input->metadata, 0);
  if (avcodec_parameters_copy (stream->codecpar, input->codecpar) < 0)
    return FALSE;
  stream->codecpar->codec_tag = 0;
  if (is_cover && is_matroska) {
    g_autofree gchar *name =
        g_strconcat ("cover.", id == AV_CODEC_ID_MJPEG ? "jpg" : avcodec_get_name (id), nullptr);
    av_dict_set (&stream->metadata, "filename", name, AV_DICT_DONT_OVERWRITE);
    av_free (stream->codecpar->extradata);
    stream->codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    stream->codecpar->extradata = av_memdup (input->attached_pic.data, input->attached_pic.size);
    stream->codecpar->extradata_size = input->attached_pic.size;
  } else if (is_cover) {
    stream->disposition = AV_DISPOSITION_ATTACHED_PIC;
    return av_packet_ref (&stream->attached_pic, &input->attached_pic) >= 0;
  }
  return TRUE;
}

int
se_write_covers (AVFormatContext *output)
{
  int result = 0;
  for (guint i = 0; i < output->nb_streams && result >= 0; i++) {
    AVPacket *picture = &output->streams[i]->attached_pic;
    picture->stream_index = (int)i;
    picture->pts = picture->dts = 0;
    result = picture->size ? av_write_frame (output, picture) : 0;
  }
  return result;
}

/* Returns what the muxer `name` writes before the audio, with the tags of `source` unless null. */
static GBytes *
build_header (const gchar *name, const AVCodecParameters *audio, const SeSource *source,
              GError **error)
{
  g_autoptr (AVFormatContext) context = nullptr;
  int result = avformat_alloc_output_context2 (&context, nullptr, name, nullptr);
  if (result >= 0)
    result = avcodec_parameters_copy (avformat_new_stream (context, nullptr)->codecpar, audio);
  if (result >= 0)
    result = avio_open_dyn_buf (&context->pb);
  if (result < 0) {
    se_check_av_result (result, "The WAV header cannot be built", error);
    return nullptr;
  }
  context->flags |= AVFMT_FLAG_BITEXACT;
  if (source)
    se_copy_file_tags (context, source, (SeTimeRange){0, INFINITY});
  if (g_str_equal (name, "mp3")) {
    context->streams[0]->codecpar->codec_id = AV_CODEC_ID_MP3;
    av_opt_set_int (context->priv_data, "write_xing", FALSE, 0);
    for (guint i = 0; source && i < source->track_count; i++)
      if (source->tracks[i].kind == SE_COVER)
        se_add_attachment (context, SE_MP3, &source->tracks[i]);
  }
  result = avformat_write_header (context, nullptr);
  if (result >= 0)
    result = se_write_covers (context);
  g_autoptr (GBytes) header = se_io_free_to_bytes (context->pb);
  return se_check_av_result (result, "The WAV header cannot be built", error)
             ? g_steal_pointer (&header)
             : nullptr;
}

static gboolean
needs_id3_tag (const SeSource *source)
{
  g_autoptr (AVFormatContext) context = avformat_alloc_context ();
  se_copy_file_tags (context, source, (SeTimeRange){0, INFINITY});
  for (const AVDictionaryEntry *tag = nullptr;
       (tag = av_dict_get (context->metadata, "", tag, AV_DICT_IGNORE_SUFFIX));) {
    g_autofree gchar *name = g_ascii_strdown (tag->key, -1);
    if (!se_has_word (RIFF_INFO_TAGS, name))
      return TRUE;
  }
  return context->nb_chapters || se_source_find_track (source, SE_COVER);
}

gboolean
se_build_wav_chunks (SeWavWriter *writer, const AVCodecParameters *audio, const SeSource *source,
                     gboolean has_tags, GError **error)
{
  /* FFmpeg ignores the ID3v2 tag of a WAV file that has a LIST chunk, so only one is written. */
  if (has_tags && needs_id3_tag (source))
    writer->id3_tag = build_header ("mp3", audio, source, error);
  if (*error)
    return FALSE;
  g_autoptr (GBytes) header =
      build_header ("wav", audio, has_tags && !writer->id3_tag ? source : nullptr, error);
  /* Omits the 12 bytes of the RIFF header and the 8 of the data chunk's. */
  if (header)
    writer->format_chunks = g_bytes_new_from_bytes (header, 12, g_bytes_get_size (header) - 20);
  return header != nullptr;
}
