/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The speech presence probability of each bin: (44.6) of Cohen and Gannot 2008, with the a priori
 * probability of (44.32) to (44.37). */
#pragma once

#include "base/speech_model.h"

typedef struct {
  float smoothing;
  int speech_bin_count;
  float global_window[SE_PADDING]; /* half of a Hann window; index 0 is its centre */
  float *zeta, *probability;
  float previous_mean, peak;
} SePresence;

void se_presence_init (SePresence *presence, SeArena *arena, const SeParams *params, SeFrame *frame)
    SE_PER_CPU (se_presence_init);
void se_presence_estimate (SePresence *presence, const SeFrame *frame, const SeSpeechModel *model)
    SE_PER_CPU (se_presence_estimate);
