/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Operations across the bins of a padded array. */
#pragma once

#include "base/arena.h"
#include "simd/vmath.h"

static inline void
copy_bins (float *destination, const float *source, int bin_count)
{
  SE_FOR_VECTORS (k, bin_count)
    store (destination + k, load (source + k));
}

static inline void
fill_bins (float *destination, float value, int bin_count)
{
  SE_FOR_VECTORS (k, bin_count)
    store (destination + k, splat (value));
}

static inline void
add_scaled_bins (float *sum, const float *values, float weight, int bin_count)
{
  SE_FOR_VECTORS (k, bin_count)
    store (sum + k, load (sum + k) + weight * load (values + k));
}

/* Reflects `values` about its first and last bins, into margins of SE_PADDING floats. */
static inline void
mirror_bins (float *values, int bin_count)
{
  SE_FOR_VECTORS (i, SE_PADDING) {
    store (values - i - SE_LANES, reverse_lanes (load (values + 1 + i)));
    store (values + bin_count + i, reverse_lanes (load (values + bin_count - 1 - i - SE_LANES)));
  }
}

/* Applies the window (1/4, 1/2, 1/4) to bins `stride` apart. The array must be mirrored. */
static inline Vec
smooth_across_bins (const float *values, int stride)
{
  return 0.25f * (load (values - stride) + load (values + stride)) + 0.5f * load (values);
}

/* Returns `value`, the vector at bin `k`, with 0 in the lanes outside bins [first, end). */
static inline Vec
mask_bin_range (Vec value, int k, int first, int end)
{
  const IntVec bin = get_lane_indices () + k;
  return (Vec)((IntVec)value & (bin >= first) & (bin < end));
}

/* Only the first and the last vector are masked. `first` is at most `end`. */
static inline float
sum_bins (const float *values, int first, int end)
{
  int k = first / SE_LANES * SE_LANES;
  Vec sum = mask_bin_range (load (values + k), k, first, end);
  for (k += SE_LANES; k + SE_LANES <= end; k += SE_LANES)
    sum += load (values + k);
  if (k < end)
    sum += mask_bin_range (load (values + k), k, first, end);
  return sum_lanes (sum);
}
