/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition of SeEnhancer, which enhancer.c and reconfigure.c share. */
#pragma once

#include "enhancer.h"
#include "stream/dispatch.h"

/* The drained output of the previous enhancer for positions [start, end), to fade out. */
typedef struct {
  char *samples;
  int64_t start, end;
} SeCrossFade;

/* Positions are in samples per channel since the last drain. */
struct SeEnhancer {
  SeArena arena, engine_arena, input_arena;
  SeParams params;
  SeStreamInfo stream;
  const SeEngineOps *ops;
  SeEngine *engine;
  float *saved_noise[SE_MAX_CHANNELS]; /* holds the estimates during se_enhancer_reset */
  int64_t bytes_per_frame, bytes_per_hop;
  int overlap_factor; /* the number of frames that overlap in one output hop */
  int delay_hops;     /* the distance from the input hop being filled to the output hop */

  char *input_ring; /* unmodified input hops, which bypass also outputs */
  int64_t input_ring_size;
  int64_t priming_length; /* how many samples the ring keeps after they were output */

  int64_t input_byte_count;           /* including the padding of a drain */
  int64_t first_hop_index, hop_index; /* `hop_index` is the next hop to analyse. */
  int64_t output_position, report_position;
  int64_t drain_position;   /* the end of the input while draining, or else -1 */
  int bypassed_frame_count; /* consecutive, up to `overlap_factor` */
  bool next_hop_has_gap;    /* The hop at `hop_index` includes a gap or padding. */
  bool has_invalid_samples;
  SeControls controls; /* of the last frame */
  SeCrossFade fade;

  SeFrameReport report;
  SeChannelReport *channel_reports;
};

static inline int64_t
min_int64 (int64_t a, int64_t b)
{
  return a < b ? a : b;
}

static inline int64_t
max_int64 (int64_t a, int64_t b)
{
  return a > b ? a : b;
}

/* Replaces `input_ring` with an empty ring that holds the delay plus `priming_length`, or
 * `min_length` samples per channel if that is more. */
void se_enhancer_allocate_input_ring (SeEnhancer *enhancer, int64_t min_length);

void se_enhancer_set_channel_profile (SeEnhancer *enhancer, int channel, const double *profile,
                                      int entry_count);
