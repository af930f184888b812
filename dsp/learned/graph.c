/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each layer reads quantised inputs and writes floats. The step after it applies the activation and
 * quantises the result for the next layer. docs/learned.md has a table of the layers. */
#include "learned/graph.h"

#include "nn/activation.h"
#include "nn/conv.h"
#include "nn/lstm.h"
#include "nn/norm.h"

/* Value counts of one frame: the residual stream, and an encoder or decoder activation. */
constexpr int STREAM_SIZE = SE_SUBBAND_COUNT * SE_HIDDEN_SIZE;
constexpr int ENCODER_SIZE = SE_ENCODER_SUBBAND_COUNT * SE_ENCODER_HIDDEN_SIZE;
constexpr int PADDED_ENCODER_SIZE = ENCODER_SIZE + 2 * SE_ENCODER_HIDDEN_SIZE;
static_assert (SE_ENCODER_CONV2_PADDING == 1 && SE_ENCODER_DOWNSAMPLE_PADDING == 1 &&
                   SE_DECODER_CONV_PADDING == 1 && SE_OUTPUT_CONV_PADDING == 1,
               "PADDED_ENCODER_SIZE allows for one subband of padding at each end");

/* Row lengths of the layers whose input is a concatenation. */
constexpr int LSTM_INPUT_COUNT = SE_HIDDEN_SIZE + SE_LSTM_HIDDEN_SIZE;
constexpr int GLU_INPUT_COUNT = SE_HIDDEN_SIZE + SE_BOTTLENECK_SIZE;
constexpr int LOOKAHEAD_INPUT_COUNT = SE_NETWORK_MAX_LOOKAHEAD * SE_LOOKAHEAD_SIZE;

#define ASSERT_WHOLE_VECTORS(count)                                                                \
  static_assert ((count) % SE_NN_SIZE_MULTIPLE == 0, #count " must be a multiple of 16")
ASSERT_WHOLE_VECTORS (SE_HIDDEN_SIZE);
ASSERT_WHOLE_VECTORS (SE_ENCODER_HIDDEN_SIZE);
ASSERT_WHOLE_VECTORS (SE_LSTM_HIDDEN_SIZE);
ASSERT_WHOLE_VECTORS (SE_BOTTLENECK_SIZE);
ASSERT_WHOLE_VECTORS (SE_FULLBAND_SIZE);
ASSERT_WHOLE_VECTORS (SE_LOOKAHEAD_SIZE);

#define ASSERT_CAPACITY(array, count)                                                              \
  static_assert ((count) <= SE_ARRAY_LENGTH (array), #array " is smaller than " #count)

/* Each row of an LSTM's inputs ends with its hidden state. */
typedef struct {
  float cells[SE_SUBBAND_COUNT * SE_LSTM_HIDDEN_SIZE], fullband_cells[SE_FULLBAND_SIZE];
  SeQuantized inputs[SE_SUBBAND_COUNT * LSTM_INPUT_COUNT], fullband_inputs[2 * SE_FULLBAND_SIZE];
} BlockState;

/* A frame in the look-ahead queue, after the encoder and the causal blocks. */
typedef struct {
  alignas (64) float stream[STREAM_SIZE];
  SeQuantized lookahead_features[SE_SUBBAND_COUNT * SE_LOOKAHEAD_SIZE];
  /* The inputs of encoder_conv2 and encoder_downsample, kept for the decoder's skip connections. */
  SeQuantized skip1[PADDED_ENCODER_SIZE], skip2[PADDED_ENCODER_SIZE];
  bool has_signal;
} PendingFrame;

/* Allocated on the stack, so that all audio channels use the same cache lines. */
typedef struct {
  alignas (64) float outputs[2 * ENCODER_SIZE];
  float context[SE_FULLBAND_SIZE];
  SeQuantized inputs[SE_SUBBAND_COUNT * LOOKAHEAD_INPUT_COUNT];
  SeQuantized fullband_inputs[SE_SUBBAND_COUNT * SE_BOTTLENECK_SIZE];
} Scratch;

struct SeNetwork {
  BlockState blocks[SE_BLOCK_COUNT];
  const SeWeights *weights;
  PendingFrame *queue; /* a ring buffer of lookahead + 1 frames */
  int lookahead, newest_index;
};

SE_INLINE QuantizedMatrix
make_subband_matrix (SeQuantized *data, int stride)
{
  return (QuantizedMatrix){data, SE_SUBBAND_COUNT, stride};
}

SE_INLINE QuantizedMatrix
make_single_row (SeQuantized *data)
{
  return (QuantizedMatrix){data, 1, 0};
}

/* A convolution over the encoder's subbands. */
SE_INLINE Conv
make_conv (Layer layer, int stride)
{
  return (Conv){layer, SE_ENCODER_SUBBAND_COUNT, SE_ENCODER_HIDDEN_SIZE, stride};
}

/* Equals training's layer norm, because the exporter gives zero mean to every term of `stream`. */
static void
normalize_stream (Layer next, SeQuantized *inputs, int stride, const float *stream)
{
  static_assert (SE_SUBBAND_COUNT <= RMS_NORM_MAX_ROW_COUNT, "too many rows for apply_rms_norm");
  apply_rms_norm (next, make_subband_matrix (inputs, stride), stream, SE_HIDDEN_SIZE,
                  SE_NORM_EPSILON);
}

/* Reduces the normalised subbands in scratch->inputs to one vector, scratch->context. */
static void
compute_fullband_context (SeNetwork *self, int block_index, Scratch *scratch)
{
  const SeBlockWeights *weights = &self->weights->blocks[block_index];
  ASSERT_CAPACITY (scratch->outputs, SE_SUBBAND_COUNT * OUTPUT_COUNT (weights->bottleneck));
  ASSERT_CAPACITY (scratch->fullband_inputs, INPUT_COUNT (weights->fullband_in));
  ASSERT_CAPACITY (scratch->context, OUTPUT_COUNT (weights->fullband_in));
  const Layer fullband_in = LAYER (weights->fullband_in);
  const QuantizedMatrix row = make_single_row (scratch->fullband_inputs);
  compute_linear (LAYER (weights->bottleneck),
                  make_subband_matrix (scratch->inputs, GLU_INPUT_COUNT), nullptr,
                  scratch->outputs);
  SE_FOR_VECTORS (c, fullband_in.input_count)
    quantize_vector (row.data + c, get_quant_params (fullband_in, c),
                     compute_silu (load (scratch->outputs + c)));
  compute_linear (fullband_in, row, nullptr, scratch->context);
  apply_silu (scratch->context, SE_FULLBAND_SIZE);
  if (block_index == 0) /* The first block has no full-band LSTM. */
    return;

  ASSERT_CAPACITY (scratch->outputs, OUTPUT_COUNT (self->weights->fullband_lstms[0]));
  const Layer lstm = LAYER (self->weights->fullband_lstms[block_index - 1]);
  BlockState *state = &self->blocks[block_index];
  const QuantizedMatrix lstm_inputs = make_single_row (state->fullband_inputs);
  quantize_columns (lstm, lstm_inputs, 0, SE_FULLBAND_SIZE, scratch->context);
  run_lstm_step (lstm, lstm_inputs, state->fullband_cells, scratch->outputs, scratch->context);
}

/* Appends a projection of scratch->context to each normalised subband in scratch->inputs, and adds
 * the SwiGLU feed-forward of the result to `stream`. */
static void
apply_fullband_context (const SeBlockWeights *weights, float *stream, Scratch *scratch)
{
  ASSERT_CAPACITY (scratch->fullband_inputs, INPUT_COUNT (weights->fullband_out));
  ASSERT_CAPACITY (scratch->outputs, OUTPUT_COUNT (weights->fullband_out));
  ASSERT_CAPACITY (scratch->outputs, SE_SUBBAND_COUNT * OUTPUT_COUNT (weights->glu_in));
  ASSERT_CAPACITY (scratch->inputs, SE_SUBBAND_COUNT * INPUT_COUNT (weights->glu_out));
  const Layer fullband_out = LAYER (weights->fullband_out), glu_in = LAYER (weights->glu_in);
  const Layer glu_out = LAYER (weights->glu_out);
  const QuantizedMatrix row = make_single_row (scratch->fullband_inputs);
  const QuantizedMatrix subbands = make_subband_matrix (scratch->inputs, GLU_INPUT_COUNT);
  const QuantizedMatrix gated = make_subband_matrix (scratch->inputs, glu_out.input_count);
  quantize_columns (fullband_out, row, 0, SE_FULLBAND_SIZE, scratch->context);
  compute_linear (fullband_out, row, nullptr, scratch->outputs);
  quantize_columns (glu_in, subbands, SE_HIDDEN_SIZE, SE_BOTTLENECK_SIZE, scratch->outputs);
  compute_linear (glu_in, subbands, nullptr, scratch->outputs);
  apply_swiglu (glu_out, gated, scratch->outputs);
  compute_linear (glu_out, gated, stream, stream);
}

/* Two layers read another's inputs, and are exported with its quantisation parameters:
 * lstm_projection reads lstm's hidden state, and bottleneck reads the first columns of glu_in. */
static void
run_block (SeNetwork *self, int block_index, float *stream, Scratch *scratch)
{
  const SeBlockWeights *weights = &self->weights->blocks[block_index];
  ASSERT_CAPACITY (scratch->outputs, SE_SUBBAND_COUNT * OUTPUT_COUNT (weights->lstm));
  ASSERT_CAPACITY (scratch->inputs, SE_SUBBAND_COUNT * INPUT_COUNT (weights->glu_in));
  BlockState *state = &self->blocks[block_index];
  normalize_stream (LAYER (weights->lstm), state->inputs, LSTM_INPUT_COUNT, stream);
  run_lstm_step (LAYER (weights->lstm), make_subband_matrix (state->inputs, LSTM_INPUT_COUNT),
                 state->cells, scratch->outputs, nullptr);
  compute_linear (LAYER (weights->lstm_projection),
                  make_subband_matrix (state->inputs + SE_HIDDEN_SIZE, LSTM_INPUT_COUNT), stream,
                  stream);
  normalize_stream (LAYER (weights->glu_in), scratch->inputs, GLU_INPUT_COUNT, stream);
  compute_fullband_context (self, block_index, scratch);
  apply_fullband_context (weights, stream, scratch);
}

/* Downsamples the bands' `features` to frame->stream, and fills frame->skip1 and frame->skip2. */
[[gnu::nonnull]] static void
run_encoder (const SeWeights *weights, const float *features, PendingFrame *frame, Scratch *scratch)
{
  constexpr int ROW_SIZE = SE_ENCODER_CONV1_STRIDE * SE_FEATURE_COUNT;
  ASSERT_WHOLE_VECTORS (ROW_SIZE);
  static_assert (SE_INPUT_SIZE % ROW_SIZE == 0, "the features are quantised in rows of ROW_SIZE");
  ASSERT_CAPACITY (scratch->inputs, SE_INPUT_SIZE);
  ASSERT_CAPACITY (scratch->outputs, 2 * ENCODER_SIZE);
  const Conv conv1 = {LAYER (weights->encoder_conv1), SE_BAND_COUNT, SE_FEATURE_COUNT,
                      SE_ENCODER_CONV1_STRIDE};
  const Conv conv2 = make_conv (LAYER (weights->encoder_conv2), SE_ENCODER_CONV2_STRIDE);
  const Conv downsample =
      make_conv (LAYER (weights->encoder_downsample), SE_ENCODER_DOWNSAMPLE_STRIDE);
  float *hidden = scratch->outputs, *branch = hidden + ENCODER_SIZE;
  SeQuantized *skip1 = pad_conv_input (conv2, frame->skip1);
  SeQuantized *skip2 = pad_conv_input (downsample, frame->skip2);

  const QuantizedMatrix rows = {scratch->inputs, SE_INPUT_SIZE / ROW_SIZE, ROW_SIZE};
  quantize_columns (conv1.layer, rows, 0, ROW_SIZE, features);
  compute_conv (conv1, scratch->inputs, weights->encoder_embedding, hidden);
  SE_FOR_VECTORS (c, SE_ENCODER_HIDDEN_SIZE) {
    const QuantParams params = get_quant_params (conv2.layer, c);
    for (int i = c; i < ENCODER_SIZE; i += SE_ENCODER_HIDDEN_SIZE) {
      store (hidden + i, compute_silu (load (hidden + i)));
      quantize_vector (skip1 + i, params, load (hidden + i));
    }
  }
  compute_conv (conv2, frame->skip1, nullptr, branch);
  SE_FOR_VECTORS (c, SE_ENCODER_HIDDEN_SIZE) {
    const QuantParams params = get_quant_params (downsample.layer, c);
    for (int i = c; i < ENCODER_SIZE; i += SE_ENCODER_HIDDEN_SIZE)
      quantize_vector (skip2 + i, params, load (hidden + i) + compute_silu (load (branch + i)));
  }
  compute_conv (downsample, frame->skip2, weights->subband_embedding, frame->stream);
}

/* Upsamples frame->stream to a `log_snr` per band, adding the encoder's quantised activations. */
static void
run_decoder (const SeWeights *weights, const PendingFrame *frame, float *log_snr, Scratch *scratch)
{
  static_assert (SE_SUBBAND_COUNT * OUTPUT_COUNT (weights->decoder_upsample) == ENCODER_SIZE);
  static_assert (SE_ENCODER_SUBBAND_COUNT / SE_OUTPUT_CONV_STRIDE *
                     OUTPUT_COUNT (weights->output_conv) ==
                 SE_BAND_COUNT);
  ASSERT_CAPACITY (scratch->inputs, STREAM_SIZE);
  ASSERT_CAPACITY (scratch->inputs, PADDED_ENCODER_SIZE);
  ASSERT_CAPACITY (scratch->outputs, 2 * ENCODER_SIZE);
  const Layer upsample = LAYER (weights->decoder_upsample);
  const Conv conv = make_conv (LAYER (weights->decoder_conv), SE_DECODER_CONV_STRIDE);
  const Conv output_conv = make_conv (LAYER (weights->output_conv), SE_OUTPUT_CONV_STRIDE);
  float *hidden = scratch->outputs, *branch = hidden + ENCODER_SIZE;
  normalize_stream (upsample, scratch->inputs, SE_HIDDEN_SIZE, frame->stream);
  compute_linear (upsample, make_subband_matrix (scratch->inputs, SE_HIDDEN_SIZE), nullptr, hidden);

  SeQuantized *inputs = pad_conv_input (conv, scratch->inputs);
  SE_FOR_VECTORS (c, SE_ENCODER_HIDDEN_SIZE) {
    const QuantParams skip_params = get_quant_params (LAYER (weights->encoder_downsample), c);
    const QuantParams params = get_quant_params (conv.layer, c);
    for (int i = c; i < ENCODER_SIZE; i += SE_ENCODER_HIDDEN_SIZE) {
      const Vec skip = dequantize_vector (frame->skip2 + SE_ENCODER_HIDDEN_SIZE + i, skip_params);
      store (hidden + i, compute_silu (load (hidden + i) + skip));
      quantize_vector (inputs + i, params, load (hidden + i));
    }
  }
  compute_conv (conv, scratch->inputs, nullptr, branch);

  inputs = pad_conv_input (output_conv, scratch->inputs);
  SE_FOR_VECTORS (c, SE_ENCODER_HIDDEN_SIZE) {
    const QuantParams skip_params = get_quant_params (LAYER (weights->encoder_conv2), c);
    const QuantParams params = get_quant_params (output_conv.layer, c);
    for (int i = c; i < ENCODER_SIZE; i += SE_ENCODER_HIDDEN_SIZE) {
      const Vec skip = dequantize_vector (frame->skip1 + SE_ENCODER_HIDDEN_SIZE + i, skip_params);
      quantize_vector (inputs + i, params,
                       load (hidden + i) + compute_silu (load (branch + i) + skip));
    }
  }
  compute_conv (output_conv, scratch->inputs, nullptr, log_snr);
}

/* Fills frame->lookahead_features. They are quantised once, since lookahead_conv has the same
 * quantisation parameters at every lag. */
static void
compute_lookahead_features (const SeWeights *weights, PendingFrame *frame, Scratch *scratch)
{
  ASSERT_CAPACITY (scratch->inputs, STREAM_SIZE);
  ASSERT_CAPACITY (scratch->outputs, SE_SUBBAND_COUNT * SE_LOOKAHEAD_SIZE);
  const Layer projection = LAYER (weights->lookahead_projection);
  normalize_stream (projection, scratch->inputs, SE_HIDDEN_SIZE, frame->stream);
  compute_linear (projection, make_subband_matrix (scratch->inputs, SE_HIDDEN_SIZE), nullptr,
                  scratch->outputs);
  quantize_columns (LAYER (weights->lookahead_conv),
                    make_subband_matrix (frame->lookahead_features, SE_LOOKAHEAD_SIZE), 0,
                    SE_LOOKAHEAD_SIZE, scratch->outputs);
}

/* `index` is 0 for the oldest frame in the queue, and self->lookahead for the newest. */
static PendingFrame *
get_pending_frame (const SeNetwork *self, int index)
{
  return &self->queue[(self->newest_index + 1 + index) % (self->lookahead + 1)];
}

/* Adds the future frames' features, and an embedding of their count, to the oldest frame's
 * `stream`. It stops at the first silent frame, and so also at the end of the input. */
static void
apply_lookahead (const SeNetwork *self, float *stream, Scratch *scratch)
{
  ASSERT_CAPACITY (scratch->inputs, SE_SUBBAND_COUNT * INPUT_COUNT (self->weights->lookahead_conv));
  const Layer conv = LAYER (self->weights->lookahead_conv);
  const QuantizedMatrix inputs = make_subband_matrix (scratch->inputs, LOOKAHEAD_INPUT_COUNT);
  int future_count = 0;
  for (; future_count < self->lookahead; future_count++) {
    const PendingFrame *future = get_pending_frame (self, future_count + 1);
    if (!future->has_signal)
      break;
    for (int row = 0; row < SE_SUBBAND_COUNT; row++)
      memcpy (inputs.data + row * inputs.stride + future_count * SE_LOOKAHEAD_SIZE,
              future->lookahead_features + row * SE_LOOKAHEAD_SIZE, SE_LOOKAHEAD_SIZE);
  }
  if (future_count > 0) {
    const int used_count = future_count * SE_LOOKAHEAD_SIZE;
    clear_columns (conv, inputs, used_count, LOOKAHEAD_INPUT_COUNT - used_count);
    compute_linear (conv, inputs, stream, stream);
  }
  SE_FOR_VECTORS (c, SE_HIDDEN_SIZE) {
    const Vec embedding =
        load (self->weights->lookahead_embedding + future_count * SE_HIDDEN_SIZE + c);
    for (int i = c; i < STREAM_SIZE; i += SE_HIDDEN_SIZE)
      store (stream + i, load (stream + i) + embedding);
  }
}

static float
compute_speech_probability (const SeWeights *weights, const float *context)
{
  Vec products = {};
  SE_FOR_VECTORS (c, SE_FULLBAND_SIZE)
    products += load (weights->vad_weight + c) * load (context + c);
  return vec_sigmoid (splat (sum_lanes (products) + weights->vad_bias[0]))[0];
}

SeNetwork *
se_network_new (SeArena *arena, const SeWeights *weights, int lookahead)
{
  SeNetwork *self = se_arena_alloc (arena, sizeof *self);
  self->weights = weights;
  self->lookahead = lookahead;
  self->queue = se_arena_alloc (arena, (lookahead + 1) * sizeof (PendingFrame));
  for (int b = 0; b < SE_BLOCK_COUNT; b++) {
    BlockState *state = &self->blocks[b];
    clear_lstm_hidden_state (LAYER (weights->blocks[b].lstm),
                             make_subband_matrix (state->inputs, LSTM_INPUT_COUNT));
    if (b > 0)
      clear_lstm_hidden_state (LAYER (weights->fullband_lstms[b - 1]),
                               make_single_row (state->fullband_inputs));
  }
  return self;
}

void
se_network_process_frame (SeNetwork *self, const float *features, SeNetworkOutput *output)
{
  Scratch scratch;
  self->newest_index = (self->newest_index + 1) % (self->lookahead + 1);
  PendingFrame *newest = &self->queue[self->newest_index], *oldest = get_pending_frame (self, 0);

  newest->has_signal = features != nullptr;
  if (features) {
    run_encoder (self->weights, features, newest, &scratch);
    for (int b = 0; b < SE_CAUSAL_BLOCK_COUNT; b++)
      run_block (self, b, newest->stream, &scratch);
    if (self->lookahead > 0)
      compute_lookahead_features (self->weights, newest, &scratch);
  }
  if (oldest->has_signal) {
    apply_lookahead (self, oldest->stream, &scratch);
    for (int b = SE_CAUSAL_BLOCK_COUNT; b < SE_BLOCK_COUNT; b++)
      run_block (self, b, oldest->stream, &scratch);
    output->speech_probability = compute_speech_probability (self->weights, scratch.context);
    run_decoder (self->weights, oldest, output->log_snr, &scratch);
  }
}
