/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Analysis (44.1), the look-ahead queue and synthesis (44.90 to 44.94). Equation numbers are those
 * of Cohen and Gannot 2008. */
#pragma once

#include "base/fft.h"
#include "base/frame.h"

/* Windows, transforms and scratch space, which the channels share. */
typedef struct {
  const SeParams *params;
  SeFft *fft;
  float *analysis_window, *synthesis_window;
  float *samples; /* also holds the spectrum that the inverse transform reads */
} SeStft;

/* One channel's buffered audio. */
typedef struct {
  float *history; /* input samples, from the start of the oldest queued frame to the newest hop */
  int history_length;
  float *removed; /* the overlap-add buffer of the signal that the gains remove */
  SeSpectrum queue[SE_MAX_LOOKAHEAD + 1]; /* the oldest first */
  int non_silent_length, silent_length;   /* consecutive samples, counted up to `fft_size` */
} SeStftChannel;

void se_stft_init (SeStft *stft, SeArena *arena, const SeParams *params) SE_PER_CPU (se_stft_init);
void se_stft_channel_init (SeStftChannel *channel, SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_stft_channel_init);
void se_stft_channel_clear (SeStftChannel *channel, const SeParams *params)
    SE_PER_CPU (se_stft_channel_clear);

/* Shifts `history` by one hop, and returns the address at which to write the new hop. */
float *se_stft_channel_advance (SeStftChannel *channel, const SeParams *params)
    SE_PER_CPU (se_stft_channel_advance);

/* Queues the spectrum of the newest frame. */
void se_stft_analyse (SeStft *stft, SeStftChannel *channel, bool has_gap)
    SE_PER_CPU (se_stft_analyse);

/* Applies gains to the oldest frame, and writes the hop that it completes. */
void se_stft_synthesise (SeStft *stft, SeStftChannel *channel, const float *real_part_gain,
                         const float *imag_part_gain, float *out) SE_PER_CPU (se_stft_synthesise);
