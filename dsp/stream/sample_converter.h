/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts one hop between interleaved samples in the stream's format and planar floats. */
#pragma once

#include "base/arena.h"
#include "enhancer.h"
#include "simd/simd.h"

typedef struct {
  SeStreamInfo stream;
  int hop_size;
  float *interleaved;
  void *formatted;
} SeSampleConverter;

void se_sample_converter_init (SeSampleConverter *converter, SeArena *arena,
                               const SeStreamInfo *stream, int hop_size)
    SE_PER_CPU (se_sample_converter_init);

/* Returns false if any sample was NaN or exceeded SE_MAX_SAMPLE_VALUE; those become 0. It also
 * writes to the padding of `planes`. */
bool se_sample_converter_deinterleave (SeSampleConverter *converter, const void *hop,
                                       float *const *planes)
    SE_PER_CPU (se_sample_converter_deinterleave);

/* Integer formats are rounded and saturated. The result is valid until the next call. */
const void *se_sample_converter_interleave (SeSampleConverter *converter, float *const *planes)
    SE_PER_CPU (se_sample_converter_interleave);
