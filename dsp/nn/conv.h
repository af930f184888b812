/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A one-dimensional convolution, computed as a linear layer on overlapping rows. */
#pragma once

#include "nn/linear.h"

/* The input has `length` positions of `channel_count` values, and is padded with
 * (kernel size - stride) / 2 positions of zeros at each end. The kernel size is
 * layer.input_count / channel_count. Every kernel position has the same quantisation parameters. */
typedef struct {
  Layer layer;
  int length, channel_count, stride;
} Conv;

/* Convolves `values` into conv.length / conv.stride rows of `outputs`, which may be `values`.
 * `inputs` is scratch space for the padded, quantised values, and `addend` is as in compute_linear.
 * The number of values in one stride, and in one end's padding, is a multiple of
 * SE_NN_SIZE_MULTIPLE. */
SE_INLINE void
compute_conv (Conv conv, const float *values, SeQuantized *inputs, const float *addend,
              float *outputs)
{
  const int row_count = conv.length / conv.stride, row_size = conv.stride * conv.channel_count;
  const int padding_size = (conv.layer.input_count - row_size) / 2;
  clear_columns (conv.layer, (QuantizedMatrix){inputs, 2, padding_size + row_count * row_size}, 0,
                 padding_size);
  quantize_columns (conv.layer, (QuantizedMatrix){inputs + padding_size, row_count, row_size}, 0,
                    row_size, values);
  compute_linear (conv.layer, (QuantizedMatrix){inputs, row_count, row_size}, addend, outputs);
}
