/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Noise tracking in the eigendomain, on full matrices. Equation numbers (1) to (10) are those of
 * docs/eigendomain.md. */
#include "matrix.h"
#include "reference.h"

constexpr int MAX_BAND_COUNT = 3;

/* The band covers bins first_bin to first_bin + width. The minima are in the previous frame's
 * basis. */
typedef struct {
  int first_bin, width, order;
  Matrix basis, minimum, next_minimum, noise;
} Band;

typedef struct {
  StftParams stft;
  int window, frame_count, band_count;
  Band bands[MAX_BAND_COUNT];
} Eigen;

static void *
create_state (const StftParams *stft, double window)
{
  Eigen *self = allocate_temporary (1, sizeof *self);
  self->stft = *stft;
  self->window = (int)lround ((window > 0 ? window : 0.8) / stft->hop_seconds);
  self->band_count = (int)ceil (stft->rate / 16000.0);
  const int width = (stft->bin_count - 1) / self->band_count;
  for (int b = 0; b < self->band_count; b++)
    self->bands[b] = (Band){b * width, width, b > 0 ? 16 : stft->rate == 8000 ? 24 : 48};
  return self;
}

/* (1), from the band's periodogram. */
static Matrix
compute_covariance (const Band *band, const Bins *power)
{
  double lags[MAX_ORDER] = {};
  for (int i = 0; i < band->order; i++)
    for (int j = 0; j <= band->width; j++)
      lags[i] += (j == 0 || j == band->width ? 0.5 : 1) * power->values[band->first_bin + j] *
                 cos (PI * i * j / band->width) / band->width;
  lags[0] += POWER_FLOOR + 1e-9 * lags[0];
  Matrix m = {band->order};
  for (int i = 0; i < band->order; i++)
    for (int j = 0; j < band->order; j++)
      m.values[i][j] = lags[abs (i - j)];
  return m;
}

/* Sets each bin of `noise` to the quadratic form of band->noise with a sine-windowed sinusoid at
 * the bin's frequency. */
static void
write_spectrum (const Band *band, Bins *noise)
{
  double lags[MAX_ORDER] = {};
  for (int i = 0; i < band->order; i++)
    for (int j = 0; j < band->order; j++)
      lags[abs (i - j)] += band->noise.values[i][j] * sin (PI * (i + 0.5) / band->order) *
                           sin (PI * (j + 0.5) / band->order) / (band->order / 2.0);
  for (int j = 0; j <= band->width; j++) {
    noise->values[band->first_bin + j] = 0;
    for (int i = 0; i < band->order; i++)
      noise->values[band->first_bin + j] += lags[i] * cos (PI * i * j / band->width);
  }
}

static void
initialize_state (void *state, const Bins *noise)
{
  Eigen *self = state;
  for (Band *band = self->bands; band < self->bands + self->band_count; band++) {
    double lambda[MAX_ORDER];
    band->noise = compute_covariance (band, noise);
    band->basis = compute_eigenvectors (band->noise, lambda);
    band->minimum = band->next_minimum = make_diagonal (band->order, lambda);
  }
}

/* (2), (3) */
static Matrix
update_minimum (const Matrix *minimum, const Matrix *rotation, const double *lambda)
{
  const Matrix rotated = transform_matrix (rotation, minimum);
  double factors[MAX_ORDER];
  for (int k = 0; k < rotated.order; k++)
    factors[k] = fmin (sqrt (lambda[k] / rotated.values[k][k]), 1);
  const Matrix scale = make_diagonal (rotated.order, factors);
  return transform_matrix (&scale, &rotated);
}

/* (5) to (9) */
static double
compute_presence (const Band *band, const double *lambda, int k)
{
  double neighbour_count = 0, over_threshold_count = 0;
  for (int i = k - 3; i <= k + 3; i++) {
    if (i >= 0 && i < band->order) {
      neighbour_count++;
      over_threshold_count += lambda[i] / band->minimum.values[i][i] > 1.3;
    }
  }
  const double kappa = pow (4, 1 - 2 * over_threshold_count / neighbour_count);
  const double u = clamp_value (log10 (lambda[k] / band->minimum.values[k][k]) / 1.3, 0, 1);
  return u / (u + kappa * (1 - u));
}

static void
update_band (Band *band, const Bins *power, double alpha, bool is_window_end)
{
  double lambda[MAX_ORDER], weights[MAX_ORDER];
  const Matrix basis = compute_eigenvectors (compute_covariance (band, power), lambda);
  const Matrix inverse_basis = transpose_matrix (&basis),
               rotation = multiply_matrices (&inverse_basis, &band->basis);
  band->basis = basis;
  band->minimum = update_minimum (&band->minimum, &rotation, lambda);
  band->next_minimum = update_minimum (&band->next_minimum, &rotation, lambda);
  if (is_window_end) {
    band->minimum = band->next_minimum;
    band->next_minimum = make_diagonal (band->order, lambda);
  }

  /* (10) */
  for (int k = 0; k < band->order; k++)
    weights[k] = sqrt (smooth_value (alpha, 1, compute_presence (band, lambda, k)));
  const Matrix past = transform_matrix (&inverse_basis, &band->noise),
               scale = make_diagonal (band->order, weights);
  Matrix next = transform_matrix (&scale, &past);
  for (int k = 0; k < band->order; k++)
    next.values[k][k] += (1 - weights[k] * weights[k]) * lambda[k];
  band->noise = transform_matrix (&basis, &next);
}

static void
update_estimate (void *state, const Bins *power, const Bins *xi, Bins *noise)
{
  Eigen *self = state;
  const bool is_window_end = ++self->frame_count % self->window == 0;
  for (Band *band = self->bands; band < self->bands + self->band_count; band++) {
    update_band (band, power, pow (0.8, self->stft.hop_seconds / 0.016), is_window_end);
    write_spectrum (band, noise);
  }
}

const Tracker eigen = {create_state, initialize_state, update_estimate,
                       .initialization_seconds = 0.096};
