/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A layer with 8-bit weights, and the quantisation of its inputs. Every function in nn/ is inlined,
 * so that the sizes of each layer are compile-time constants. */
#pragma once

#include "nn/weights_file.h"
#include "simd/int8_dot.h"
#include "simd/vmath.h"

static_assert (SE_NN_SIZE_MULTIPLE % SE_LANES == 0 && SE_NN_SIZE_MULTIPLE % SE_DOT_INPUT_COUNT == 0,
               "a layer must be a whole number of vectors and of dot product steps");

#define SE_INLINE [[gnu::always_inline]] static inline

/* A view of an SE_NN_LAYER of any size. */
typedef struct {
  int input_count, output_count;
  const float *inverse_scale, *zero_point;
  const int8_t *weights;
  const int32_t *weight_sums;
  const float *output_scale, *bias;
} Layer;

/* `stored` is an SE_NN_LAYER. The two counts are constant expressions. */
#define INPUT_COUNT(stored) SE_ARRAY_LENGTH ((stored).inverse_scale)
#define OUTPUT_COUNT(stored) SE_ARRAY_LENGTH ((stored).bias)
#define LAYER(stored)                                                                              \
  ((Layer){INPUT_COUNT (stored), OUTPUT_COUNT (stored), (stored).inverse_scale,                    \
           (stored).zero_point, (const int8_t *)(stored).weights, (stored).weight_sums,            \
           (stored).output_scale, (stored).bias})

/* A matrix of quantised inputs. Rows overlap if `stride` is less than the layer's input count. */
typedef struct {
  SeQuantized *data;
  int row_count, stride;
} QuantizedMatrix;

/* The affine quantisation parameters of SE_LANES consecutive inputs. */
typedef struct {
  Vec inverse_scale, zero_point;
} QuantParams;

SE_INLINE QuantParams
get_quant_params (Layer layer, int first_input)
{
  return (QuantParams){load (layer.inverse_scale + first_input),
                       load (layer.zero_point + first_input)};
}

SE_INLINE void
quantize_vector (SeQuantized *destination, QuantParams params, Vec value)
{
  store_quantized (destination, value * params.inverse_scale + params.zero_point);
}

/* Quantises `values`, which has `column_count` floats per row, into the columns of `inputs` that
 * start at `first_column`. `column_count` is a multiple of SE_NN_SIZE_MULTIPLE. */
SE_INLINE void
quantize_columns (Layer layer, QuantizedMatrix inputs, int first_column, int column_count,
                  const float *values)
{
  SE_FOR_VECTORS (c, column_count) {
    const QuantParams params = get_quant_params (layer, first_column + c);
    for (int row = 0; row < inputs.row_count; row++)
      quantize_vector (inputs.data + row * inputs.stride + first_column + c, params,
                       load (values + row * column_count + c));
  }
}

/* Sets `column_count` columns of `inputs`, from `first_column`, to the quantised value of 0. */
SE_INLINE void
clear_columns (Layer layer, QuantizedMatrix inputs, int first_column, int column_count)
{
  SE_FOR_VECTORS (c, column_count) {
    for (int row = 0; row < inputs.row_count; row++)
      store_quantized (inputs.data + row * inputs.stride + first_column + c,
                       get_quant_params (layer, first_column + c).zero_point);
  }
}
