/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Harmonic regeneration (Plapous, Marro and Scalart 2006), from the magnitude spectrum alone. */
#pragma once

#include "base/fft_even.h"
#include "base/frame.h"

constexpr int SE_HARMONIC_BIN_COUNT = 128; /* to 4 kHz */

typedef struct {
  SeEvenFft fft;
  float *spectrum, *smoothed_spectrum, *contrast;
} SeHarmonics;

void se_harmonics_init (SeHarmonics *harmonics, SeArena *arena) SE_PER_CPU (se_harmonics_init);

/* Returns a log ratio per bin: positive where the strong harmonics predict another, negative
 * between harmonics, and near 0 in an unvoiced frame. `gain` is a preliminary speech gain per
 * bin. */
const float *se_harmonics_predict (SeHarmonics *harmonics, const SeFrame *frame, const float *gain)
    SE_PER_CPU (se_harmonics_predict);
