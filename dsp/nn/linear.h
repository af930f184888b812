/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The linear layer: an 8-bit matrix product with exact integer sums and float outputs. */
#pragma once

#include "nn/layer.h"

/* Fully unrolled, so that the accumulators stay in registers. Clang needs the constant bound. */
static_assert (SE_DOT_SUM_COUNT <= 24, "FOR_SUMS unrolls at most 24 iterations");
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares s. */
#define FOR_SUMS(s, count)                                                                         \
  _Pragma ("GCC unroll 24") for (int s = 0; (s) < SE_DOT_SUM_COUNT; (s)++) if ((s) < (count))
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef SE_DOT_HAS_ROW_PAIRS
/* accumulate_tile for an even inputs.row_count. */
SE_INLINE void
accumulate_tile_by_row_pairs (Layer layer, QuantizedMatrix inputs, int first_output,
                              int column_count, IntVec *sums)
{
#define FOR_EVEN_ROWS(s)                                                                           \
  FOR_SUMS (s, inputs.row_count * column_count)                                                    \
    if ((s) / column_count % 2 == 0)
  FOR_EVEN_ROWS (s)
    transpose_row_pair (&sums[s], &sums[s + column_count]);
#pragma GCC unroll 1
  for (int i = 0; i < layer.input_count; i += SE_DOT_INPUT_COUNT) {
    const int8_t *weights = layer.weights + i * layer.output_count + 4 * first_output;
    FOR_EVEN_ROWS (s)
      accumulate_row_pair (&sums[s], &sums[s + column_count],
                           inputs.data + s / column_count * inputs.stride + i, inputs.stride,
                           weights + s % column_count * 4 * SE_LANES, 4 * layer.output_count);
  }
  FOR_EVEN_ROWS (s)
    transpose_row_pair (&sums[s], &sums[s + column_count]);
}
#endif

/* Adds the tile's products to `sums`, which has `column_count` vectors for each row of `inputs`. */
SE_INLINE void
accumulate_tile (Layer layer, QuantizedMatrix inputs, int first_output, int column_count,
                 IntVec *sums)
{
#ifdef SE_DOT_HAS_ROW_PAIRS
  if (inputs.row_count % 2 == 0) {
    accumulate_tile_by_row_pairs (layer, inputs, first_output, column_count, sums);
    return;
  }
#endif
#pragma GCC unroll 1
  for (int i = 0; i < layer.input_count; i += SE_DOT_INPUT_COUNT) {
    const int8_t *weights = layer.weights + i * layer.output_count + 4 * first_output;
    FOR_SUMS (s, inputs.row_count * column_count)
      sums[s] = accumulate_dot (sums[s], inputs.data + s / column_count * inputs.stride + i,
                                weights + s % column_count * 4 * SE_LANES, 4 * layer.output_count);
  }
}

/* Computes `column_count` vectors of outputs, from `first_output`, for each row of `inputs`. */
SE_INLINE void
compute_tile (Layer layer, QuantizedMatrix inputs, int first_output, int column_count,
              const float *addend, float *outputs)
{
  IntVec sums[SE_DOT_SUM_COUNT];
  FOR_SUMS (s, inputs.row_count * column_count) {
    memcpy (&sums[s], layer.weight_sums + first_output + s % column_count * SE_LANES, sizeof *sums);
    sums[s] *= SE_DOT_INPUT_OFFSET;
  }
  accumulate_tile (layer, inputs, first_output, column_count, sums);
  FOR_SUMS (s, inputs.row_count * column_count) {
    const int output = first_output + s % column_count * SE_LANES;
    const int offset = s / column_count * layer.output_count + output;
    const Vec value = __builtin_convertvector (sums[s], Vec) * load (layer.output_scale + output) +
                      load (layer.bias + output);
    store (outputs + offset, addend ? value + load (addend + offset) : value);
  }
}

/* Returns the largest divisor of `count` that is at most `limit` and SE_DOT_SUM_COUNT. */
SE_INLINE int
find_largest_divisor (int count, int limit)
{
  int divisor = 1;
  FOR_SUMS (s, limit)
    divisor = count % (s + 1) == 0 ? s + 1 : divisor;
  return divisor;
}

/* Writes a row of `outputs` for each row of `inputs`, plus `addend`, which may be `outputs` or
 * null. The tile height divides inputs.row_count, so a prime row count is slow. */
SE_INLINE void
compute_linear (Layer layer, QuantizedMatrix inputs, const float *addend, float *outputs)
{
  const int column_count =
      find_largest_divisor (layer.output_count / SE_LANES,
                            inputs.row_count == 1 ? SE_DOT_SUM_COUNT : SE_DOT_COLUMN_COUNT);
  const int tile_height = find_largest_divisor (inputs.row_count, SE_DOT_SUM_COUNT / column_count);
#pragma GCC unroll 1
  for (int first = 0; first < layer.output_count; first += column_count * SE_LANES) {
#pragma GCC unroll 1
    for (int row = 0; row < inputs.row_count; row += tile_height) {
      const QuantizedMatrix tile = {inputs.data + row * inputs.stride, tile_height, inputs.stride};
      compute_tile (layer, tile, first, column_count,
                    addend ? addend + row * layer.output_count : nullptr,
                    outputs + row * layer.output_count);
    }
  }
}
