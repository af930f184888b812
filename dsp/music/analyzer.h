/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts the enhancer's input and output to one SeMusicFrame per SE_MUSIC_HOP_SECONDS. */
#pragma once

#include "music/features.h"

/* The features of the input, then those of the enhanced signal, then the enhancer's gain in each
 * band and its speech probability. */
constexpr int SE_MUSIC_FEATURE_COUNT = 2 * SE_MUSIC_SIGNAL_FEATURE_COUNT + SE_MUSIC_BAND_COUNT + 1;

/* Variances over one hop of the mean of the channels. `removed` is `input` minus `enhanced`. */
typedef struct {
  float input, enhanced, removed;
} SeMusicPowers;

/* Frame t describes the hop that starts at t * SE_MUSIC_HOP_SECONDS. */
typedef struct {
  SeMusicPowers powers;
  float features[SE_MUSIC_FEATURE_COUNT];
} SeMusicFrame;

typedef void SeMusicFrameFunc (const SeMusicFrame *frame, void *user_data);
typedef struct SeMusicAnalyzer SeMusicAnalyzer;

SeMusicAnalyzer *se_music_analyzer_new (SeArena *arena, int rate, int channel_count,
                                        SeMusicFrameFunc *on_frame, void *user_data);

/* Reads `sample_count` interleaved samples per channel, over which the enhancer's mean probability
 * of speech is `speech_probability`. Calls `on_frame` for each frame that they complete. */
void se_music_analyzer_add_samples (SeMusicAnalyzer *self, const float *input,
                                    const float *enhanced, int sample_count,
                                    float speech_probability);
