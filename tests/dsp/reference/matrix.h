/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small square matrices, which are passed and returned by value. */
#pragma once

constexpr int MAX_ORDER = 48;

typedef struct {
  int order;
  double values[MAX_ORDER][MAX_ORDER];
} Matrix;

Matrix make_diagonal (int order, const double *entries);
Matrix transpose_matrix (const Matrix *m);
Matrix multiply_matrices (const Matrix *a, const Matrix *b);
Matrix transform_matrix (const Matrix *rotation,
                         const Matrix *m); /* Q M Q', where Q is `rotation` */

/* Returns the eigenvectors of the symmetric matrix `m` as columns, in ascending order of
 * eigenvalue. */
Matrix compute_eigenvectors (Matrix m, double *eigenvalues);
