/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The network's graph. Each file in models/ includes its generated header and then this one, so
 * every dimension is a compile-time constant. docs/learned.md has a table of the layers. */
#pragma once

#include "learned/block.h"
#include "nn/conv.h"

/* The number of values in one frame of an encoder or decoder activation. */
constexpr int ACTIVATION_SIZE = SE_ENCODER_SUBBAND_COUNT * ENCODER_SIZE;
constexpr int CAUSAL_BLOCK_COUNT = BLOCK_COUNT - LOOKAHEAD_BLOCK_COUNT;
ASSERT_WHOLE_VECTORS (ENCODER_SIZE);
ASSERT_WHOLE_VECTORS (SE_ENCODER_CONV1_PADDING *SE_FEATURE_COUNT);
static_assert (CORE_STRIDE == 1 || (LOOKAHEAD_BLOCK_COUNT == 0 && MAX_LOOKAHEAD < CORE_STRIDE),
               "with a strided core, the look-ahead only selects the frame on which it runs");

/* A frame in the look-ahead queue. `skip1` and `skip2` are the encoder's activations. */
typedef struct {
  alignas (64) float skip1[ACTIVATION_SIZE];
  float skip2[ACTIVATION_SIZE], stream[STREAM_SIZE];
  SeQuantized lookahead_features[SE_SUBBAND_COUNT * SE_LOOKAHEAD_SIZE];
  bool has_signal;
} PendingFrame;

struct SeNetwork {
  BlockState blocks[BLOCK_COUNT];
  /* The core's outputs, which are held until it runs again. */
  float decoder_activation[ACTIVATION_SIZE], decoder_convolution[ACTIVATION_SIZE];
  float speech_probability;
  float *held_terms[BLOCK_COUNT]; /* the last output of each block whose stride exceeds 1 */
  int block_phases[BLOCK_COUNT], core_phase;
  const Weights *weights;
  PendingFrame *queue; /* a ring buffer of lookahead + 1 frames */
  int lookahead, newest_index;
};

/* A convolution over the encoder's subbands, as compute_conv. */
SE_INLINE void
convolve_activation (Layer layer, int stride, const float *values, const float *addend,
                     float *outputs)
{
  static_assert (SE_ENCODER_CONV2_PADDING == 1 && SE_ENCODER_DOWNSAMPLE_PADDING == 1 &&
                 SE_DECODER_CONV_PADDING == 1 && SE_OUTPUT_CONV_PADDING == 1);
  alignas (64) SeQuantized inputs[ACTIVATION_SIZE + 2 * ENCODER_SIZE];
  compute_conv ((Conv){layer, SE_ENCODER_SUBBAND_COUNT, ENCODER_SIZE, stride}, values, inputs,
                addend, outputs);
}

static void
run_input_layer (const Weights *weights, const float *features, PendingFrame *frame)
{
  alignas (64)
      SeQuantized inputs[(SE_BAND_COUNT + 2 * SE_ENCODER_CONV1_PADDING) * SE_FEATURE_COUNT];
  const Conv conv = {LAYER (weights->encoder_conv1), SE_BAND_COUNT, SE_FEATURE_COUNT,
                     SE_ENCODER_CONV1_STRIDE};
  compute_conv (conv, features, inputs, weights->encoder_embedding, frame->skip1);
  apply_hard_swish (frame->skip1, ACTIVATION_SIZE);
}

/* Fills frame->skip2 and frame->stream from frame->skip1. */
static void
run_encoder (const Weights *weights, PendingFrame *frame)
{
  convolve_activation (LAYER (weights->encoder_conv2), SE_ENCODER_CONV2_STRIDE, frame->skip1,
                       nullptr, frame->skip2);
  SE_FOR_VECTORS (i, ACTIVATION_SIZE)
    store (frame->skip2 + i,
           load (frame->skip1 + i) + compute_hard_swish (load (frame->skip2 + i)));
  convolve_activation (LAYER (weights->encoder_downsample), SE_ENCODER_DOWNSAMPLE_STRIDE,
                       frame->skip2, weights->subband_embedding, frame->stream);
}

static float
compute_speech_probability (const Weights *weights, const float *context)
{
  Vec products = {};
  SE_FOR_VECTORS (c, FULLBAND_SIZE)
    products += load (weights->vad_weight + c) * load (context + c);
  return vec_sigmoid (splat (sum_lanes (products) + weights->vad_bias[0]))[0];
}

/* Adds the outputs of the blocks [first, end) to `stream`. Between its runs, a block with a stride
 * above 1 adds its last output again. The last block updates self->speech_probability. */
static void
run_blocks (SeNetwork *self, int first, int end, float *stream, Scratch *scratch)
{
  for (int b = first; b < end; b++) {
    float *held_term = self->held_terms[b];
    if (self->block_phases[b] > 0) {
      SE_FOR_VECTORS (i, STREAM_SIZE)
        store (stream + i, load (stream + i) + load (held_term + i));
    } else {
      if (held_term)
        memcpy (held_term, stream, STREAM_SIZE * sizeof *stream);
      run_block (&self->weights->blocks[b], &self->blocks[b], stream, scratch);
      if (b == BLOCK_COUNT - 1)
        self->speech_probability = compute_speech_probability (self->weights, scratch->context);
      SE_FOR_VECTORS (i, held_term ? STREAM_SIZE : 0)
        store (held_term + i, load (stream + i) - load (held_term + i));
    }
    self->block_phases[b] = (self->block_phases[b] + 1) % BLOCK_STRIDES[b];
  }
}

/* `index` is 0 for the oldest frame in the queue, and self->lookahead for the newest. */
static PendingFrame *
get_pending_frame (const SeNetwork *self, int index)
{
  return &self->queue[(self->newest_index + 1 + index) % (self->lookahead + 1)];
}

#if LOOKAHEAD_BLOCK_COUNT > 0
ASSERT_WHOLE_VECTORS (SE_LOOKAHEAD_SIZE);

/* Fills frame->lookahead_features. They are quantised once, since lookahead_conv has the same
 * quantisation parameters at every lag. */
static void
compute_lookahead_features (const Weights *weights, PendingFrame *frame, Scratch *scratch)
{
  ASSERT_CAPACITY (scratch->outputs, SE_SUBBAND_COUNT * SE_LOOKAHEAD_SIZE);
  const Layer projection = LAYER (weights->lookahead_projection);
  normalize_stream (projection, scratch->inputs, HIDDEN_SIZE, frame->stream);
  compute_linear (projection, make_subband_matrix (scratch->inputs, HIDDEN_SIZE), nullptr,
                  scratch->outputs);
  quantize_columns (LAYER (weights->lookahead_conv),
                    make_subband_matrix (frame->lookahead_features, SE_LOOKAHEAD_SIZE), 0,
                    SE_LOOKAHEAD_SIZE, scratch->outputs);
}

/* Adds the future frames' features, and an embedding of self->lookahead, to the oldest frame's
 * `stream`. A silent frame has features of 0, as does one beyond self->lookahead. */
static void
apply_lookahead (const SeNetwork *self, float *stream, Scratch *scratch)
{
  ASSERT_CAPACITY (scratch->inputs, SE_SUBBAND_COUNT * INPUT_COUNT (self->weights->lookahead_conv));
  const Layer conv = LAYER (self->weights->lookahead_conv);
  const QuantizedMatrix inputs = make_subband_matrix (scratch->inputs, conv.input_count);
  clear_columns (conv, inputs, 0, conv.input_count);
  for (int lag = 1; lag <= self->lookahead; lag++) {
    const PendingFrame *future = get_pending_frame (self, lag);
    for (int row = 0; future->has_signal && row < SE_SUBBAND_COUNT; row++)
      memcpy (inputs.data + row * inputs.stride + (lag - 1) * SE_LOOKAHEAD_SIZE,
              future->lookahead_features + row * SE_LOOKAHEAD_SIZE, SE_LOOKAHEAD_SIZE);
  }
  compute_linear (conv, inputs, stream, stream);
  const float *embedding = self->weights->lookahead_embedding + (self->lookahead - 1) * HIDDEN_SIZE;
  SE_FOR_VECTORS (i, STREAM_SIZE)
    store (stream + i, load (stream + i) + load (embedding + i % HIDDEN_SIZE));
}
#endif

/* Computes the core's outputs from frame->stream. */
static void
run_decoder (SeNetwork *self, const PendingFrame *frame, Scratch *scratch)
{
  const Weights *weights = self->weights;
  static_assert (SE_SUBBAND_COUNT * OUTPUT_COUNT (weights->decoder_upsample) == ACTIVATION_SIZE);
  const Layer upsample = LAYER (weights->decoder_upsample);
  float *hidden = self->decoder_activation;
  normalize_stream (upsample, scratch->inputs, HIDDEN_SIZE, frame->stream);
  compute_linear (upsample, make_subband_matrix (scratch->inputs, HIDDEN_SIZE), frame->skip2,
                  hidden);
  apply_hard_swish (hidden, ACTIVATION_SIZE);
  convolve_activation (LAYER (weights->decoder_conv), SE_DECODER_CONV_STRIDE, hidden, nullptr,
                       self->decoder_convolution);
}

/* Combines frame->skip1, which it overwrites, with the core's outputs into a `log_snr` per band. */
static void
run_head (const SeNetwork *self, PendingFrame *frame, float *log_snr)
{
  const Weights *weights = self->weights;
  static_assert (SE_ENCODER_SUBBAND_COUNT / SE_OUTPUT_CONV_STRIDE *
                     OUTPUT_COUNT (weights->output_conv) ==
                 SE_BAND_COUNT);
  float *hidden = frame->skip1;
  SE_FOR_VECTORS (i, ACTIVATION_SIZE)
    store (hidden + i,
           load (self->decoder_activation + i) +
               compute_hard_swish (load (hidden + i) + load (self->decoder_convolution + i)));
#if HEAD_LAYER_COUNT > 0
  for (int index = 0; index < HEAD_LAYER_COUNT; index++) {
    alignas (64) float branch[ACTIVATION_SIZE];
    convolve_activation (LAYER (weights->head[index]), 1, hidden, nullptr, branch);
    SE_FOR_VECTORS (i, ACTIVATION_SIZE)
      store (hidden + i, load (hidden + i) + compute_hard_swish (load (branch + i)));
  }
#endif
  convolve_activation (LAYER (weights->output_conv), SE_OUTPUT_CONV_STRIDE, hidden, nullptr,
                       log_snr);
}

static SeNetwork *
create_network (SeArena *arena, const void *weights, int lookahead)
{
  SeNetwork *self = se_arena_alloc (arena, sizeof *self);
  self->weights = weights;
  self->lookahead = lookahead;
  self->queue = se_arena_alloc (arena, (lookahead + 1) * sizeof (PendingFrame));
  for (int b = 0; b < BLOCK_COUNT; b++) {
    init_block_state (&self->weights->blocks[b], &self->blocks[b]);
    if (BLOCK_STRIDES[b] > 1)
      self->held_terms[b] = se_arena_alloc_floats (arena, STREAM_SIZE);
  }
  return self;
}

static void
process_frame (SeNetwork *self, const float *features, SeNetworkOutput *output)
{
  Scratch scratch;
  self->newest_index = (self->newest_index + 1) % (self->lookahead + 1);
  PendingFrame *newest = &self->queue[self->newest_index], *oldest = get_pending_frame (self, 0);

  newest->has_signal = features != nullptr;
  if (features) {
    run_input_layer (self->weights, features, newest);
    if (self->core_phase == self->lookahead % CORE_STRIDE) {
      run_encoder (self->weights, newest);
      run_blocks (self, 0, CAUSAL_BLOCK_COUNT, newest->stream, &scratch);
#if LOOKAHEAD_BLOCK_COUNT > 0
      if (self->lookahead > 0)
        compute_lookahead_features (self->weights, newest, &scratch);
#else
      run_decoder (self, newest, &scratch);
#endif
    }
    self->core_phase = (self->core_phase + 1) % CORE_STRIDE;
  }
  if (!oldest->has_signal)
    return;
#if LOOKAHEAD_BLOCK_COUNT > 0
  if (self->lookahead > 0)
    apply_lookahead (self, oldest->stream, &scratch);
  run_blocks (self, CAUSAL_BLOCK_COUNT, BLOCK_COUNT, oldest->stream, &scratch);
  run_decoder (self, oldest, &scratch);
#endif
  run_head (self, oldest, output->log_snr);
  output->speech_probability = self->speech_probability;
}
