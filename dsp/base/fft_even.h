/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The DFT of a real, even sequence, which is the type I discrete cosine transform. It takes about
 * 0.6 of the time of a real FFT of the whole sequence. */
#pragma once

#include "base/fft.h"

typedef struct {
  int half_period;
  SeFft *fft;
  float *re, *im, *samples;
  float *odd_part_scale; /* 1 / (4 sin(pi n / half_period)), from n = 1 */
} SeEvenFft;

/* `half_period` is a multiple of 2 * SE_PADDING. */
void se_even_fft_init (SeEvenFft *fft, SeArena *arena, int half_period)
    SE_PER_CPU (se_even_fft_init);

/* `values` is an arena array with elements 0 to `half_period` of the sequence, and is replaced with
 * the same elements of its DFT. Two transforms multiply it by 2 * `half_period`. */
void se_even_fft_transform (const SeEvenFft *fft, float *values) SE_PER_CPU (se_even_fft_transform);
