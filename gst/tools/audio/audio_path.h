/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The path of one audio track, in one pass over the source:
 *
 *   decoder -> element -> element -> delay -> mix -> range -> stages
 *      |          '-> music detector ---------^ ^
 *      '-> delay -------------------------------'
 *
 * Each stage gets the output together with the time-aligned input. */
#pragma once

#include "element_chain.h"
#include "kept_segments.h"
#include "media/stream_copy.h"

typedef struct {
  const gfloat *input; /* Interleaved. Null in the empty block that ends the track. */
  const gfloat *output;
  gint frame_count;
  gconstpointer exact_output; /* `output` as doubles if the path `is_double`, or else `output`. */
} SeBlock;

/* The span of one of the element's messages. Consecutive intervals tile the stream. */
typedef struct {
  gint64 position, frame_count; /* From the element's first sample. */
  gdouble speech_probability;
  gdouble input_power, output_power; /* Mean squares. */
  gboolean is_kept;
} SeInterval;

typedef struct SeAudioPath SeAudioPath;

struct SeAudioPath {
  /* The caller sets these. Times are on the source's timeline. */
  const SeTrack *track;
  SePassConfig pass_config;    /* It is owned and released by the path. */
  SeTimeRange range;           /* The part that the stages get. */
  gdouble pre_roll, post_roll; /* Seconds that the element gets before and after the range. */
  gboolean (*on_block) (SeAudioPath *self, const SeBlock *block, GError **error);
  /* Optional, as a pair. `time` is in seconds from the element's first sample. */
  void (*on_interval) (SeAudioPath *self, const SeInterval *interval);
  void (*on_speech_event) (SeAudioPath *self, gdouble time, gboolean is_start);
  gpointer user_data;
  gboolean is_double;        /* The decoder and the element use doubles instead of floats. */
  const GArray *kept_ranges; /* Optional. Of SeOptionRange, from the source's origin. */

  SeDecoder *decoder;
  SeElementChain chain;
  SeKeptSegments *kept;
  gdouble delay; /* Seconds by which the stages follow the decoder, beyond the element's latency. */
  GstAdapter *delayed_input, *unreported_input, *unreported_output;
  GArray *intervals;    /* Of SeInterval, until they are passed to on_interval. */
  guint analyzed_count; /* Those of `intervals` that the music detector has read. */
  GArray *drifts;       /* The changes of the decoder's drift that the stages have not reached. */
  gdouble drift;        /* The decoder's drift at the block that the stages get. */
  /* In frames from the start of the track. */
  gint64 element_start, element_end, range_start, range_end, decoded_position, output_position;
};

/* Reads `source` once, through all of `paths`. The element's warnings are printed with `subject`,
 * unless that is null. Progress of up to `work` is added to the progress bar. */
gboolean se_run_audio_paths (SeSource *source, GPtrArray *paths, const gchar *subject, gdouble work,
                             GError **error);

/* Releases what the path holds, but not the structure. */
void se_audio_path_clear (SeAudioPath *self);
