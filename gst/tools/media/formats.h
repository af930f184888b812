/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The containers and codecs that the command writes. */
#pragma once

#include "base/libav.h"

/* Containers of one family have the same demuxer and the same metadata structures. */
typedef enum { SE_OTHER, SE_WAV, SE_FLAC, SE_MP3, SE_OGG, SE_MP4, SE_MATROSKA } SeFamily;

/* All lists are separated by spaces, and codecs have the names that avcodec_get_name returns. */
typedef struct {
  const gchar *extensions, *muxer;
  SeFamily family;
  const gchar *audio_codecs; /* The first is the default. "pcm" is any linear PCM. */
  const gchar *video_codecs; /* Null for none, or "*" for those that the muxer accepts. */
  const gchar *text_codec;   /* The subtitle encoder for text that cannot be copied, or null. */
} SeContainer;

/* Returns the suffix of the file name from its last dot, or an empty string. */
const gchar *se_get_extension (const gchar *path);

/* Returns the container for the extension of `path`, or null. */
const SeContainer *se_find_container (const gchar *path);

/* Returns the next container of `family` after `previous`, which is null at first. */
const SeContainer *se_get_next_container (SeFamily family, const SeContainer *previous);

SeFamily se_get_family (const AVFormatContext *context);
gboolean se_is_lossless (enum AVCodecID codec);
gboolean se_is_float (enum AVSampleFormat format);
gboolean se_is_linear_pcm (enum AVCodecID codec);
gboolean se_can_hold_video (const SeContainer *container, enum AVCodecID codec);
gboolean se_can_hold_audio (const SeContainer *container, enum AVCodecID codec);

/* Returns the bit depth that a lossless copy needs: 16 for a lossy codec, and 0 for floats. */
gint se_get_bit_depth (const AVCodecParameters *input);

/* Returns whether the samples of `input` have more significant bits than a float holds. */
gboolean se_needs_doubles (const AVCodecParameters *input);

/* Returns the input's codec if `is_same_family` and the container holds it, or else a default. */
enum AVCodecID se_choose_audio_codec (const SeContainer *container, gboolean is_same_family,
                                      const AVCodecParameters *input);
