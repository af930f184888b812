/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Let E and O be the contributions of the even-indexed and odd-indexed values x to the DFT, and M
 * be `half_period`. The real inverse FFT of x[2j] + i (x[2j+1] - x[2j-1]), of size M, is E[n] +
 * 2 sin(pi n / M) O[n]. E is symmetric about M / 2 and O is antisymmetric, which separates them. */
#include "base/fft_even.h"

#include "simd/vmath.h"

void
se_even_fft_init (SeEvenFft *self, SeArena *arena, int half_period)
{
  self->half_period = half_period;
  self->fft = se_fft_new (arena, half_period);
  self->re = se_arena_alloc_floats (arena, half_period / 2 + 1);
  self->im = se_arena_alloc_floats (arena, half_period / 2 + 1);
  self->samples = se_arena_alloc_floats (arena, half_period);
  self->odd_part_scale = se_arena_alloc_floats (arena, half_period / 2);
  for (int i = 0; i < half_period / 2; i++)
    self->odd_part_scale[i] = (float)(0.25 / sin (SE_PI * (i + 1) / half_period));
}

void
se_even_fft_transform (const SeEvenFft *self, float *values)
{
  const int last = self->half_period;
  Vec odd_sum = {};
  SE_FOR_VECTORS (j, last / 2) {
    const VecPair pair = load_pairs (values + 2 * j);
    store (self->re + j, pair.even);
    store (self->im + j, pair.odd - load_pairs (values + 2 * j - 2).odd);
    odd_sum += pair.odd;
  }
  self->re[last / 2] = values[last];
  self->im[0] = 0;
  se_fft_inverse (self->fft, self->re, self->im, self->samples);

  /* The sine is 0 at n = 0, so O[0] is summed directly. */
  values[0] = self->samples[0] + 2 * sum_lanes (odd_sum);
  values[last] = self->samples[0] - 2 * sum_lanes (odd_sum);
  SE_FOR_VECTORS (i, last / 2) {
    const int mirror = last - i - SE_LANES;
    const Vec low = load (self->samples + i + 1),
              high = reverse_lanes (load (self->samples + mirror));
    const Vec even_part = 0.5f * (low + high),
              odd_part = load (self->odd_part_scale + i) * (low - high);
    store (values + i + 1, even_part + odd_part);
    store (values + mirror, reverse_lanes (even_part - odd_part));
  }
}
