/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Equation numbers are those of Bhunjun, Brookes and Wen 2006. docs/eigendomain.md lists the parts
 * that are reconstructed. */
#include "eigen/tracking.h"

/* The log10 of eigenvalue / minimum at which the speech probability reaches 1. */
constexpr double SPEECH_LOG10_RATIO = 1.3;
constexpr double NEIGHBOUR_RATIO_THRESHOLD = 1.3; /* in (8) */
constexpr int NEIGHBOUR_RADIUS = 3;

void
se_eigen_tracking_reset (SeEigenTracking *self, const SeEigenBand *band, const float *noise)
{
  se_band_compute_covariance (band, noise, self->noise);
  memset (self->basis, 0, sizeof self->basis);
  for (int p = 0; p < SE_PARITY_COUNT; p++) {
    self->minimum[p] = self->next_minimum[p] = self->noise[p];
    for (int i = 0; i < band->order; i++)
      self->basis[p].at[i][i] = 1;
  }
}

/* (2) and (3): scales `minimum` so that its diagonal does not exceed `eigenvalues`. The denominator
 * must be the diagonal after rotation, or the result is not a minimum. */
static void
update_minimum (SeBlock *minimum, const double *eigenvalues, int order)
{
  double scales[SE_MAX_ORDER];
  for (int i = 0; i < order; i++)
    scales[i] = sqrt (eigenvalues[i] / fmax (minimum->at[i][i], eigenvalues[i]));
  se_block_scale (minimum, scales, order);
}

static void
rotate_to_current_basis (SeEigenTracking *self, const SeEigenBand *band, int p)
{
  const int order = band->order;
  SeBlock rotation, transposed;
  se_block_multiply (&rotation, &band->eigenvectors[p], &self->basis[p], order);
  se_block_transpose (&transposed, &rotation, order);
  self->basis[p] = band->eigenvectors_transposed[p];
  se_block_rotate (&self->minimum[p], &rotation, &transposed, order);
  se_block_rotate (&self->next_minimum[p], &rotation, &transposed, order);
  se_block_rotate (&self->noise[p], &rotation, &transposed, order);
}

/* (5) to (9). Neighbours are adjacent in eigenvalue rank, so the sorted eigenvalues of the two
 * blocks are merged first. */
static void
compute_speech_probabilities (const SeEigenTracking *self, const SeEigenBand *band,
                              double probabilities[SE_PARITY_COUNT][SE_MAX_ORDER])
{
  const int order = band->order, eigenvalue_count = 2 * order;
  double ratios[SE_MAX_LAG_COUNT];
  double *results[SE_MAX_LAG_COUNT];
  int next_index[SE_PARITY_COUNT] = {};
  for (int rank = 0; rank < eigenvalue_count; rank++) {
    const bool is_odd =
        next_index[SE_EVEN] == order ||
        (next_index[SE_ODD] < order && band->eigenvalues[SE_ODD][next_index[SE_ODD]] <
                                           band->eigenvalues[SE_EVEN][next_index[SE_EVEN]]);
    const int p = is_odd ? SE_ODD : SE_EVEN, i = next_index[p]++;
    ratios[rank] = band->eigenvalues[p][i] / fmax (self->minimum[p].at[i][i], SE_POWER_FLOOR);
    results[rank] = &probabilities[p][i];
  }

  for (int rank = 0; rank < eigenvalue_count; rank++) {
    double above_threshold_count = 0, neighbour_count = 0;
    for (int neighbour = rank - NEIGHBOUR_RADIUS; neighbour <= rank + NEIGHBOUR_RADIUS;
         neighbour++) {
      if (neighbour >= 0 && neighbour < eigenvalue_count) {
        above_threshold_count += ratios[neighbour] > NEIGHBOUR_RATIO_THRESHOLD;
        neighbour_count++;
      }
    }
    const double prior_absence_odds = exp2 (2 - 4 * above_threshold_count / neighbour_count);
    const double equal_prior_probability =
        fmin (fmax (log10 (ratios[rank]) / SPEECH_LOG10_RATIO, 0), 1);
    *results[rank] = equal_prior_probability /
                     (equal_prior_probability + prior_absence_odds * (1 - equal_prior_probability));
  }
}

/* (10), as a congruence transform plus a non-negative diagonal, which keeps `noise` positive
 * semi-definite. */
static void
update_noise_covariance (SeBlock *noise, const double *eigenvalues, const double *probabilities,
                         double smoothing, int order)
{
  double scales[SE_MAX_ORDER];
  for (int i = 0; i < order; i++)
    scales[i] = sqrt (1 - (1 - smoothing) * (1 - probabilities[i]));
  se_block_scale (noise, scales, order);
  for (int i = 0; i < order; i++)
    noise->at[i][i] += (1 - smoothing) * (1 - probabilities[i]) * eigenvalues[i];
}

void
se_eigen_tracking_update (SeEigenTracking *self, SeEigenBand *band, double smoothing,
                          bool reset_window)
{
  const int order = band->order;
  for (int p = 0; p < SE_PARITY_COUNT; p++) {
    rotate_to_current_basis (self, band, p);
    update_minimum (&self->minimum[p], band->eigenvalues[p], order);
    update_minimum (&self->next_minimum[p], band->eigenvalues[p], order);
    /* `minimum` can only decrease, so without the reset it would never track rising noise. */
    if (reset_window) {
      self->minimum[p] = self->next_minimum[p];
      se_block_set_diagonal (&self->next_minimum[p], band->eigenvalues[p], order);
    }
  }

  double probabilities[SE_PARITY_COUNT][SE_MAX_ORDER] = {};
  compute_speech_probabilities (self, band, probabilities);
  for (int p = 0; p < SE_PARITY_COUNT; p++) {
    update_noise_covariance (&self->noise[p], band->eigenvalues[p], probabilities[p], smoothing,
                             order);
    for (int i = 0; i < order; i++)
      band->projected_noise[p][i] = self->noise[p].at[i][i];
  }
}
