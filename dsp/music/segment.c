/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "music/segment.h"

#include "simd/vmath.h"
#include "types.h"

/* Returns a raised-cosine weight for a time `distance` outside a segment. */
static float
get_fade_weight (double distance, double fade_duration)
{
  if (distance <= 0)
    return 1;
  return distance >= fade_duration ? 0
                                   : (float)(0.5 + 0.5 * cos (SE_PI * distance / fade_duration));
}

bool
se_kept_segment_has_overlap (const SeKeptSegment *self, long long position, int rate, size_t count)
{
  return (double)position < (self->end + self->fade_out_duration) * rate &&
         (double)position + (double)count > (self->start - self->fade_in_duration) * rate;
}

void
se_kept_segment_add_weights (const SeKeptSegment *self, long long position, int rate,
                             float *weights, size_t count)
{
  if (!se_kept_segment_has_overlap (self, position, rate, count))
    return;
  for (size_t i = 0; i < count; i++) {
    const double time = ((double)position + (double)i) / rate;
    weights[i] =
        fmaxf (weights[i], get_fade_weight (self->start - time, self->fade_in_duration) *
                               get_fade_weight (time - self->end, self->fade_out_duration));
  }
}

static double
read_sample (const void *samples, bool is_double, size_t index)
{
  const double sample =
      is_double ? ((const double *)samples)[index] : ((const float *)samples)[index];
  return fabs (sample) <= SE_MAX_SAMPLE_VALUE ? sample : 0;
}

void
se_mix_input (const void *input, void *output, bool is_double, int channel_count,
              const float *weights, size_t count, bool is_residual)
{
  for (size_t i = 0; i < count; i++) {
    const double output_weight = 1.0 - weights[i];
    for (size_t k = i * channel_count; k < (i + 1) * channel_count; k++) {
      const double dry = read_sample (input, is_double, k);
      const double removed = output_weight * (dry - read_sample (output, is_double, k));
      const double sample = is_residual ? removed : dry - removed;
      if (is_double)
        ((double *)output)[k] = sample;
      else
        ((float *)output)[k] = (float)sample;
    }
  }
}
