/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The real FFT, on split spectra of size/2 + 1 bins. A build links one of two backends. */
#pragma once

#include "base/arena.h"
#include "simd/simd.h"

typedef struct SeFft SeFft;

/* Makes it safe to create and free transforms in any thread. */
void se_fft_init_thread_safety () SE_PER_CPU (se_fft_init_thread_safety);

/* `size` is a multiple of 4. All arrays come from the arena, and their padding may be written. */
SeFft *se_fft_new (SeArena *arena, int size) SE_PER_CPU (se_fft_new);
void se_fft_forward (SeFft *fft, const float *samples, float *re, float *im)
    SE_PER_CPU (se_fft_forward);

/* The result is not normalised: it is `size` times the signal. The first and last `im` must be 0.
 * `samples` may overlap `re` and `im`. */
void se_fft_inverse (SeFft *fft, const float *re, const float *im, float *samples)
    SE_PER_CPU (se_fft_inverse);
