/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Householder reduction to tridiagonal form, and then the implicit QL iteration with Wilkinson's
 * shift. Every update of a matrix is an operation on whole rows, which the compiler vectorises. */
#include "eigen/solver.h"

#include <float.h>

constexpr int MAX_ITERATION_COUNT = 30; /* per eigenvalue; the mean is about 2 */

/* The input matrix equals basis' T basis, where T is this tridiagonal matrix. */
typedef struct {
  double *diagonal;
  double off_diagonal[SE_MAX_ORDER]; /* Element i is in row i and column i + 1. */
  double tolerance;                  /* An off-diagonal element up to this size counts as 0. */
  SeBlock *basis;
} Tridiagonal;

static inline void
add_scaled_row (double *restrict sum, const double *restrict row, double scale)
{
  for (int j = 0; j < SE_MAX_ORDER; j++)
    sum[j] += scale * row[j];
}

/* Applies the reflection I - v v' to both sides of `matrix` and to the rows of `basis`. `v` has a
 * squared norm of 2, and is 0 from index `length`. Only the first `length` rows are updated. */
static void
apply_reflection (SeBlock *restrict matrix, SeBlock *restrict basis, const double *restrict v,
                  int length)
{
  double product[SE_MAX_ORDER] = {}, basis_product[SE_MAX_ORDER] = {}, quadratic_form = 0;
  for (int i = 0; i < length; i++) {
    add_scaled_row (product, matrix->at[i], v[i]);
    add_scaled_row (basis_product, basis->at[i], v[i]);
  }
  for (int i = 0; i < length; i++)
    quadratic_form += v[i] * product[i];
  add_scaled_row (product, v, -quadratic_form / 2);
  for (int i = 0; i < length; i++) {
    add_scaled_row (matrix->at[i], product, -v[i]);
    add_scaled_row (matrix->at[i], v, -product[i]);
    add_scaled_row (basis->at[i], basis_product, -v[i]);
  }
}

static void
reduce_to_tridiagonal (Tridiagonal *self, const SeBlock *input, int order)
{
  SeBlock matrix = *input;
  memset (self->basis, 0, sizeof *self->basis);
  for (int i = 0; i < order; i++)
    self->basis->at[i][i] = 1;

  for (int row = order - 1; row > 0; row--) {
    double v[SE_MAX_ORDER] = {}, squared_norm = 0;
    for (int j = 0; j < row; j++)
      /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): order <= SE_MAX_ORDER */
      squared_norm += matrix.at[row][j] * matrix.at[row][j];
    const double last = matrix.at[row][row - 1], signed_norm = copysign (sqrt (squared_norm), last);
    if (fabs (signed_norm) <= self->tolerance)
      continue;
    const double scale = 1 / sqrt (squared_norm + last * signed_norm);
    for (int j = 0; j < row; j++)
      v[j] = scale * matrix.at[row][j];
    v[row - 1] += scale * signed_norm;
    apply_reflection (&matrix, self->basis, v, row);
    self->off_diagonal[row - 1] = -signed_norm;
  }
  for (int i = 0; i < order; i++)
    self->diagonal[i] = matrix.at[i][i];
}

static inline void
rotate_rows (double *restrict upper, double *restrict lower, double cosine, double sine)
{
  for (int j = 0; j < SE_MAX_ORDER; j++) {
    const double a = upper[j], b = lower[j];
    upper[j] = cosine * a - sine * b;
    lower[j] = sine * a + cosine * b;
  }
}

/* One QL step on rows `first` to `last`, between which no off-diagonal element is 0. */
static void
run_ql_step (Tridiagonal *self, int first, int last)
{
  double *d = self->diagonal, *e = self->off_diagonal;
  const double ratio = (d[first + 1] - d[first]) / (2 * e[first]);
  const double shift = d[first] - e[first] / (ratio + copysign (sqrt (ratio * ratio + 1), ratio));
  double pivot = d[last] - shift, sine = 1, cosine = 1, correction = 0;
  int i = last - 1;
  for (; i >= first; i--) {
    const double bulge = sine * e[i], coupling = cosine * e[i];
    const double norm = e[i + 1] = sqrt (bulge * bulge + pivot * pivot);
    if (norm == 0) /* an underflow, which splits the matrix at this row */
      break;
    const double inverse_norm = 1 / norm, lower_diagonal = d[i + 1] - correction;
    sine = bulge * inverse_norm;
    cosine = pivot * inverse_norm;
    const double rotated = (d[i] - lower_diagonal) * sine + 2 * coupling * cosine;
    correction = sine * rotated;
    d[i + 1] = lower_diagonal + correction;
    pivot = cosine * rotated - coupling;
    rotate_rows (self->basis->at[i], self->basis->at[i + 1], cosine, sine);
  }
  d[i + 1] -= correction;
  e[i + 1] = pivot;
  e[last] = 0;
}

/* Iterates until row `first` is diagonal. With Wilkinson's shift that always converges, so
 * MAX_ITERATION_COUNT only bounds the time. */
static void
isolate_eigenvalue (Tridiagonal *self, int first)
{
  for (int iteration = 0; iteration < MAX_ITERATION_COUNT; iteration++) {
    int last = first;
    while (fabs (self->off_diagonal[last]) > self->tolerance) /* The final element is 0. */
      last++;
    if (last == first)
      return;
    run_ql_step (self, first, last);
  }
}

static void
sort_eigenpairs (double *eigenvalues, SeBlock *eigenvectors, int order)
{
  for (int i = 0; i < order; i++) {
    int smallest = i;
    for (int j = i + 1; j < order; j++)
      smallest = eigenvalues[j] < eigenvalues[smallest] ? j : smallest;
    if (smallest == i)
      continue;
    const double eigenvalue = eigenvalues[i];
    eigenvalues[i] = eigenvalues[smallest];
    eigenvalues[smallest] = eigenvalue;
    /* A quarter turn swaps the rows, and negates one, which is still an eigenvector. */
    rotate_rows (eigenvectors->at[i], eigenvectors->at[smallest], 0, 1);
  }
}

void
se_block_decompose (const SeBlock *matrix, int order, double *eigenvalues, SeBlock *eigenvectors)
{
  Tridiagonal tridiagonal = {.diagonal = eigenvalues, .basis = eigenvectors};
  for (int i = 0; i < order; i++)
    tridiagonal.tolerance += DBL_EPSILON * matrix->at[i][i] / order;
  reduce_to_tridiagonal (&tridiagonal, matrix, order);
  for (int i = 0; i < order; i++)
    isolate_eigenvalue (&tridiagonal, i);
  sort_eigenpairs (eigenvalues, eigenvectors, order);
}
