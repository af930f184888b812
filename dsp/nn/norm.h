/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* RMS normalisation, without a learned scale. */
#pragma once

#include "nn/layer.h"

constexpr int RMS_NORM_MAX_ROW_COUNT = 64;
static_assert (RMS_NORM_MAX_ROW_COUNT % SE_LANES == 0, "the scales are stored as whole vectors");

/* Normalises each row of `column_count` floats in `values`, and quantises it into the first columns
 * of `inputs`, for the layer `next`. inputs.row_count is at most RMS_NORM_MAX_ROW_COUNT. */
SE_INLINE void
apply_rms_norm (Layer next, QuantizedMatrix inputs, const float *values, int column_count,
                float epsilon)
{
  Vec squares[RMS_NORM_MAX_ROW_COUNT];
  float scales[RMS_NORM_MAX_ROW_COUNT];
  for (int row = 0; row < inputs.row_count; row++) {
    Vec sum = {};
    SE_FOR_VECTORS (c, column_count)
      sum += load (values + row * column_count + c) * load (values + row * column_count + c);
    squares[row] = sum;
  }
  for (int row = inputs.row_count; row % SE_LANES != 0; row++)
    squares[row] = splat (0);
  SE_FOR_VECTORS (row, inputs.row_count)
    store (scales + row,
           1 / vec_sqrt (sum_lanes_of_vectors (squares + row) / (float)column_count + epsilon));

  SE_FOR_VECTORS (c, column_count) {
    const QuantParams params = get_quant_params (next, c);
    for (int row = 0; row < inputs.row_count; row++)
      quantize_vector (inputs.data + row * inputs.stride + c, params,
                       load (values + row * column_count + c) * scales[row]);
  }
}
