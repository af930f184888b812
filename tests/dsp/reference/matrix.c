/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "matrix.h"

#include <math.h>

Matrix
make_diagonal (int order, const double *entries)
{
  Matrix m = {order};
  for (int i = 0; i < order; i++)
    m.values[i][i] = entries[i];
  return m;
}

Matrix
transpose_matrix (const Matrix *m)
{
  Matrix result = {m->order};
  for (int i = 0; i < m->order; i++)
    for (int j = 0; j < m->order; j++)
      result.values[i][j] = m->values[j][i];
  return result;
}

Matrix
multiply_matrices (const Matrix *a, const Matrix *b)
{
  Matrix result = {a->order};
  for (int i = 0; i < a->order; i++)
    for (int k = 0; k < a->order; k++)
      for (int j = 0; j < a->order; j++)
        result.values[i][j] += a->values[i][k] * b->values[k][j];
  return result;
}

Matrix
transform_matrix (const Matrix *rotation, const Matrix *m)
{
  const Matrix left_product = multiply_matrices (rotation, m),
               transpose = transpose_matrix (rotation);
  return multiply_matrices (&left_product, &transpose);
}

static void
rotate_pair (double *x, double *y, double cosine, double sine)
{
  const double rotated_x = cosine * *x - sine * *y;
  *y = sine * *x + cosine * *y;
  *x = rotated_x;
}

/* One sweep of Jacobi's method. Returns false once the matrix is diagonal. */
static bool
run_jacobi_sweep (Matrix *m, Matrix *vectors)
{
  bool has_rotated = false;
  for (int p = 0; p < m->order; p++) {
    for (int q = p + 1; q < m->order; q++) {
      if (!(fabs (m->values[p][q]) > 1e-14 * sqrt (m->values[p][p] * m->values[q][q])))
        continue;
      const double angle = atan (2 * m->values[p][q] / (m->values[q][q] - m->values[p][p])) / 2;
      const double cosine = cos (angle), sine = sin (angle);
      for (int i = 0; i < m->order; i++) {
        rotate_pair (&m->values[i][p], &m->values[i][q], cosine, sine);
        rotate_pair (&vectors->values[i][p], &vectors->values[i][q], cosine, sine);
      }
      for (int i = 0; i < m->order; i++)
        rotate_pair (&m->values[p][i], &m->values[q][i], cosine, sine);
      m->values[p][q] = m->values[q][p] = 0;
      has_rotated = true;
    }
  }
  return has_rotated;
}

Matrix
compute_eigenvectors (Matrix m, double *eigenvalues)
{
  Matrix vectors = {m.order}, sorted = {m.order};
  for (int i = 0; i < m.order; i++)
    vectors.values[i][i] = 1;
  while (run_jacobi_sweep (&m, &vectors))
    continue;
  for (int j = 0; j < m.order; j++) {
    int rank = 0;
    for (int i = 0; i < m.order; i++)
      rank += m.values[i][i] < m.values[j][j] || (m.values[i][i] == m.values[j][j] && i < j);
    eigenvalues[rank] = m.values[j][j];
    for (int i = 0; i < m.order; i++)
      sorted.values[i][rank] = vectors.values[i][j];
  }
  return sorted;
}
