/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A temporal convolutional network that gives each frame's probabilities of music and of speech.
 * tests/tools/fitting/music.py has the same network, and fits its weights. */
#pragma once

#include "music/analyzer.h"

constexpr int SE_MUSIC_HIDDEN_SIZE = 20;
/* Each residual block is a convolution with three taps. Block i has a dilation of 2^i frames. */
constexpr int SE_MUSIC_BLOCK_COUNT = 5;
constexpr int SE_MUSIC_TAP_COUNT = 3;
constexpr int SE_MUSIC_LOOKAHEAD_FRAME_COUNT = (1 << SE_MUSIC_BLOCK_COUNT) - 1;

/* The layers in order. Each has a bias for every output, and then a row of weights for every
 * input. */
constexpr int SE_MUSIC_WEIGHT_COUNT =
    (1 + SE_MUSIC_FEATURE_COUNT) * SE_MUSIC_HIDDEN_SIZE +
    SE_MUSIC_BLOCK_COUNT * (1 + SE_MUSIC_TAP_COUNT * SE_MUSIC_HIDDEN_SIZE) * SE_MUSIC_HIDDEN_SIZE +
    (1 + SE_MUSIC_HIDDEN_SIZE) * 2;
extern const float se_music_weights[SE_MUSIC_WEIGHT_COUNT];

/* Music behind speech has both probabilities high. A song is music, and a voice that sings without
 * accompaniment is speech. */
typedef struct {
  float music, speech;
} SeMusicProbabilities;

constexpr int SE_MUSIC_RING_SIZE = 2 << SE_MUSIC_BLOCK_COUNT;

typedef struct {
  const float *weights;
  long frame_count, step_count; /* `step_count` also counts the calls without features. */
  /* Ring buffers with the input of each block, and of the output layer. */
  float activations[SE_MUSIC_BLOCK_COUNT + 1][SE_MUSIC_RING_SIZE][SE_MUSIC_HIDDEN_SIZE];
} SeMusicClassifier;

/* `self` starts zeroed, except for `weights`. Each call yields the `probabilities` of the frame
 * SE_MUSIC_LOOKAHEAD_FRAME_COUNT calls earlier, or returns false if there is no such frame. After
 * the last frame, `features` is null. */
bool se_music_classifier_step (SeMusicClassifier *self, const float *features,
                               SeMusicProbabilities *probabilities);
