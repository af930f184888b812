/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "eigen/block.h"

typedef double DoubleVec __attribute__ ((vector_size (sizeof (Vec))));

constexpr int DOUBLE_LANE_COUNT = sizeof (DoubleVec) / sizeof (double);
/* A tile has up to 8 vectors of sums, enough to hide the latency of a multiply-add. */
constexpr int TILE_COLUMN_COUNT = 8;
constexpr int TILE_VECTOR_COUNT = TILE_COLUMN_COUNT / DOUBLE_LANE_COUNT;
constexpr int TILE_ROW_COUNT = TILE_VECTOR_COUNT > 2 ? 2 : 4;

static_assert (SE_MAX_ORDER % TILE_COLUMN_COUNT == 0,
               "SE_MAX_ORDER must be a multiple of TILE_COLUMN_COUNT");

/* Sets the tile of `out` at `row` and `column` to that of the product of `a` and `b`. */
static inline void
multiply_tile (SeBlock *out, const SeBlock *a, const SeBlock *b, int order, int row, int column)
{
  DoubleVec sums[TILE_ROW_COUNT][TILE_VECTOR_COUNT] = {};
  for (int i = 0; i < order; i++)
    for (int r = 0; r < TILE_ROW_COUNT; r++)
      for (int v = 0; v < TILE_VECTOR_COUNT; v++)
        sums[r][v] += a->at[row + r][i] * ((const DoubleVec *)&b->at[i][column])[v];
  for (int r = 0; r < TILE_ROW_COUNT; r++)
    for (int v = 0; v < TILE_VECTOR_COUNT; v++)
      ((DoubleVec *)&out->at[row + r][column])[v] = sums[r][v];
}

void
se_block_multiply (SeBlock *out, const SeBlock *a, const SeBlock *b, int order)
{
  for (int row = 0; row < order; row += TILE_ROW_COUNT)
    for (int column = 0; column < order; column += TILE_COLUMN_COUNT)
      multiply_tile (out, a, b, order, row, column);
}

void
se_block_transpose (SeBlock *out, const SeBlock *block, int order)
{
  memset (out->at, 0, order * sizeof *out->at);
  for (int i = 0; i < order; i++)
    for (int j = 0; j < order; j++)
      out->at[i][j] = block->at[j][i];
}

void
se_block_set_diagonal (SeBlock *out, const double *values, int order)
{
  memset (out->at, 0, order * sizeof *out->at);
  for (int i = 0; i < order; i++)
    out->at[i][i] = values[i];
}

void
se_block_rotate (SeBlock *block, const SeBlock *rotation, const SeBlock *transposed, int order)
{
  SeBlock product;
  se_block_multiply (&product, rotation, block, order);
  /* Only the tiles that reach the lower triangle are computed, and the rest is its mirror image. */
  for (int row = 0; row < order; row += TILE_ROW_COUNT)
    for (int column = 0; column <= row; column += TILE_COLUMN_COUNT)
      multiply_tile (block, &product, transposed, order, row, column);
  for (int i = 0; i < order; i++)
    for (int j = 0; j < i; j++)
      block->at[j][i] = block->at[i][j];
}

void
se_block_scale (SeBlock *restrict block, const double *restrict scales, int order)
{
  for (int i = 0; i < order; i++)
    for (int j = 0; j < order; j++)
      block->at[i][j] *= scales[i] * scales[j];
}
