/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The symmetric eigensolver for an SeBlock. At these orders it is several times as fast as LAPACK's
 * dsyev, whose time goes into calls and scalar loops over a few elements. */
#pragma once

#include "eigen/block.h"

/* Writes the eigenvalues of `matrix` in ascending order, and its eigenvectors as rows. `matrix` is
 * symmetric and positive semi-definite, and 0 outside `order` rows and columns. */
void se_block_decompose (const SeBlock *matrix, int order, double *eigenvalues,
                         SeBlock *eigenvectors) SE_PER_CPU (se_block_decompose);
