/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The features of one signal that distinguish music from speech and noise: the stability, turnover
 * and tuning of its spectral peaks, its chroma, and the periodicity of its onsets. They are causal,
 * and do not depend on the signal's level. */
#pragma once

#include "base/arena.h"

constexpr int SE_MUSIC_RATE = 8000; /* Hz */
constexpr int SE_MUSIC_FFT_SIZE = 1024;
constexpr int SE_MUSIC_HOP_SIZE = SE_MUSIC_FFT_SIZE / 2;
constexpr double SE_MUSIC_HOP_SECONDS = (double)SE_MUSIC_HOP_SIZE / SE_MUSIC_RATE;
constexpr int SE_MUSIC_BAND_COUNT = 4;
constexpr int SE_MUSIC_SIGNAL_FEATURE_COUNT = 30;

typedef struct SeMusicFeatures SeMusicFeatures;

/* Makes it safe to create features in any thread. A program's FFT library may be a different copy
 * from the plugin's, so the plugin's initialisation does not suffice. */
void se_music_init_thread_safety ();

SeMusicFeatures *se_music_features_new (SeArena *arena);

/* Reads SE_MUSIC_FFT_SIZE `samples`, which advance by SE_MUSIC_HOP_SIZE from call to call. Writes
 * SE_MUSIC_SIGNAL_FEATURE_COUNT `features` and SE_MUSIC_BAND_COUNT positive `band_powers`. */
void se_music_features_extract (SeMusicFeatures *self, const float *samples, float *features,
                                float *band_powers);
