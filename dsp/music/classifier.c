/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "music/classifier.h"

#include <math.h>
#include <string.h>

constexpr int HIDDEN_SIZE = SE_MUSIC_HIDDEN_SIZE;

/* Returns the end of the layer's `weights`. */
static inline const float *
compute_linear (const float *restrict weights, const float *restrict input, int input_count,
                float *restrict output, int output_count)
{
  memcpy (output, weights, output_count * sizeof (float));
  for (int i = 0; i < input_count; i++)
    for (int j = 0; j < output_count; j++)
      output[j] += input[i] * weights[(i + 1) * output_count + j];
  return weights + (input_count + 1) * output_count;
}

static float *
get_activations (SeMusicClassifier *self, int layer, long frame_index)
{
  return self->activations[layer][(frame_index + SE_MUSIC_RING_SIZE) % SE_MUSIC_RING_SIZE];
}

static bool
has_frame (const SeMusicClassifier *self, long frame_index)
{
  return frame_index >= 0 && frame_index < self->frame_count;
}

/* Stores `residual` plus the ReLU of `values`. A frame outside the stream is zero padding. */
static void
store_activations (SeMusicClassifier *self, int layer, long frame_index, const float *residual,
                   const float *values)
{
  float *activations = get_activations (self, layer, frame_index);
  for (int j = 0; j < HIDDEN_SIZE; j++)
    activations[j] =
        has_frame (self, frame_index) ? residual[j] + (values[j] > 0 ? values[j] : 0) : 0;
}

bool
se_music_classifier_step (SeMusicClassifier *self, const float *features,
                          SeMusicProbabilities *probabilities)
{
  static const float zeros[SE_MUSIC_FEATURE_COUNT];
  long frame_index = self->step_count++;
  self->frame_count += features != nullptr;
  float values[HIDDEN_SIZE], taps[SE_MUSIC_TAP_COUNT * HIDDEN_SIZE], logits[2];
  const float *weights = compute_linear (self->weights, features ? features : zeros,
                                         SE_MUSIC_FEATURE_COUNT, values, HIDDEN_SIZE);
  store_activations (self, 0, frame_index, zeros, values);
  for (int block = 0; block < SE_MUSIC_BLOCK_COUNT; block++) {
    const long dilation = 1L << block;
    frame_index -= dilation;
    for (int tap = 0; tap < SE_MUSIC_TAP_COUNT; tap++)
      memcpy (taps + tap * HIDDEN_SIZE,
              get_activations (self, block, frame_index + (tap - 1) * dilation), sizeof values);
    weights = compute_linear (weights, taps, SE_MUSIC_TAP_COUNT * HIDDEN_SIZE, values, HIDDEN_SIZE);
    store_activations (self, block + 1, frame_index, taps + HIDDEN_SIZE, values);
  }
  compute_linear (weights, get_activations (self, SE_MUSIC_BLOCK_COUNT, frame_index), HIDDEN_SIZE,
                  logits, 2);
  *probabilities = (SeMusicProbabilities){1 / (1 + expf (-logits[0])), 1 / (1 + expf (-logits[1]))};
  return has_frame (self, frame_index);
}
