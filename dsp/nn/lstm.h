/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An LSTM, stored as one linear layer. Each input row is the step's input followed by the previous
 * hidden state. Each output row is the input, forget, candidate and output gates. */
#pragma once

#include "nn/linear.h"

/* Bounds the cell state. With a forget gate of 1 it could otherwise grow for hours, and take as
 * long to decay. */
constexpr int LSTM_CELL_LIMIT = 256;

/* Sets the hidden state in each row of `inputs` to 0. */
SE_INLINE void
clear_lstm_hidden_state (Layer layer, QuantizedMatrix inputs)
{
  const int hidden_size = layer.output_count / 4;
  clear_columns (layer, inputs, layer.input_count - hidden_size, hidden_size);
}

/* Advances each row's `cells` and hidden state by one step. The hidden size is a multiple of
 * SE_NN_SIZE_MULTIPLE. `gates` is scratch space for layer.output_count floats per row. The new
 * hidden states are also added to `residual`, unquantised, unless it is null. */
SE_INLINE void
run_lstm_step (Layer layer, QuantizedMatrix inputs, float *cells, float *gates, float *residual)
{
  const int hidden_size = layer.output_count / 4, hidden_offset = layer.input_count - hidden_size;
  compute_linear (layer, inputs, nullptr, gates);
  for (int row = 0; row < inputs.row_count; row++) {
    SE_FOR_VECTORS (c, hidden_size) {
      const float *gate = gates + row * layer.output_count + c;
      float *cell = cells + row * hidden_size + c;
      const Vec next = sigmoid_approx (load (gate + hidden_size)) * load (cell) +
                       sigmoid_approx (load (gate)) * tanh_approx (load (gate + 2 * hidden_size));
      store (cell, clamp (next, -LSTM_CELL_LIMIT, LSTM_CELL_LIMIT));
    }
  }
  SE_FOR_VECTORS (c, hidden_size) {
    const QuantParams params = get_quant_params (layer, hidden_offset + c);
    for (int row = 0; row < inputs.row_count; row++) {
      const int index = row * hidden_size + c;
      const Vec hidden =
          sigmoid_approx (load (gates + row * layer.output_count + 3 * hidden_size + c)) *
          tanh_approx (load (cells + index));
      quantize_vector (inputs.data + row * inputs.stride + hidden_offset + c, params, hidden);
      if (residual)
        store (residual + index, load (residual + index) + hidden);
    }
  }
}
