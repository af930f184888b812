/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small square matrices. A symmetric Toeplitz matrix of order K splits into two blocks of order
 * K/2, for its even and its odd eigenvectors, and so does everything derived from it. */
#pragma once

#include "simd/simd.h"

constexpr int SE_MAX_ORDER = 24;

/* Double precision, because a pure tone gives a condition number above 1e6. */
typedef struct {
  alignas (64) double at[SE_MAX_ORDER][SE_MAX_ORDER];
} SeBlock;

enum { SE_EVEN, SE_ODD, SE_PARITY_COUNT };

/* In all of these, `order` must be a multiple of 4, and `out` must not alias an input. */
void se_block_multiply (SeBlock *out, const SeBlock *a, const SeBlock *b, int order)
    SE_PER_CPU (se_block_multiply);
void se_block_transpose (SeBlock *out, const SeBlock *block, int order)
    SE_PER_CPU (se_block_transpose);
void se_block_set_diagonal (SeBlock *out, const double *values, int order)
    SE_PER_CPU (se_block_set_diagonal);

/* Replaces `block` B with R B R', where R is `rotation` and R' is `transposed`. B must be
 * symmetric, and the result is exactly symmetric. */
void se_block_rotate (SeBlock *block, const SeBlock *rotation, const SeBlock *transposed, int order)
    SE_PER_CPU (se_block_rotate);

/* Replaces `block` B with diag(`scales`) B diag(`scales`). */
void se_block_scale (SeBlock *block, const double *scales, int order) SE_PER_CPU (se_block_scale);
