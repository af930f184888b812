/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A segment in which the input replaces the enhanced signal, with a cross-fade at each edge. */
#pragma once

#include <stddef.h>

/* In seconds. The fades lie outside the part from `start` to `end`, which may be INFINITY. */
typedef struct {
  double start, end;
  double fade_in_duration, fade_out_duration;
} SeKeptSegment;

/* Returns whether the segment or a fade overlaps `count` samples. Sample i is at the time
 * (`position` + i) / `rate`. */
bool se_kept_segment_has_overlap (const SeKeptSegment *self, long long position, int rate,
                                  size_t count);

/* Raises each of `count` `weights` to at least the segment's weight at that sample: 1 inside it,
 * and 0 beyond its fades. */
void se_kept_segment_add_weights (const SeKeptSegment *self, long long position, int rate,
                                  float *weights, size_t count);

/* Cross-fades `output` to `input` in place, by one of `count` `weights` per sample of all channels.
 * A weight of 1 copies `input` exactly, except invalid samples, which are 0. With `is_residual`,
 * the result is `input` minus that mix. The samples are doubles if `is_double`, or else floats. */
void se_mix_input (const void *input, void *output, bool is_double, int channel_count,
                   const float *weights, size_t count, bool is_residual);
