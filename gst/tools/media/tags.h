/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tags, chapters and cover art, as far as libavformat represents them. */
#pragma once

#include "stream_copy.h"

/* Copies the file's tags, and the chapters that overlap `range`, which is relative to the origin.
 */
void se_copy_file_tags (AVFormatContext *output, const SeSource *source, SeTimeRange range);
void se_copy_track_tags (AVStream *output, const SeTrack *track, const SeSource *source,
                         SeFamily family);

/* Adds a cover or an attachment. Returns FALSE if a container of `family` cannot hold it. */
gboolean se_add_attachment (AVFormatContext *output, SeFamily family, const SeTrack *track);

/* Writes the packets of the covers. Call it after the header. Returns an AVERROR code. */
int se_write_covers (AVFormatContext *output);

/* Sets the `format_chunks` of `writer` for `audio`. With `has_tags`, it adds the tags of `source`:
 * as a LIST chunk if that can hold them all, and otherwise as an ID3v2 tag. */
gboolean se_build_wav_chunks (SeWavWriter *writer, const AVCodecParameters *audio,
                              const SeSource *source, gboolean has_tags, GError **error);
