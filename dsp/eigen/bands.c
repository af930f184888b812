/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "eigen/bands.h"

#include "eigen/solver.h"

constexpr int BAND_WIDTH_HZ = 8000;
constexpr double LOWEST_BAND_FILTER_SECONDS = 0.003; /* K = 48 taps at 16 kHz and above */
constexpr int UPPER_BAND_ORDER = 8;                  /* K = 16 taps */
constexpr double DIAGONAL_LOADING = 1e-9;

static void
init_band (SeEigenBand *band, SeArena *arena, int first_bin, int width, int order)
{
  band->first_bin = first_bin;
  band->width = width;
  band->order = order;
  band->cosines = se_arena_alloc (arena, sizeof (double) * (width + 1) * 2 * order);
  for (int j = 0; j <= width; j++)
    for (int lag = 0; lag < 2 * order; lag++)
      band->cosines[j * 2 * order + lag] = cos (SE_PI * lag * j / width);
}

SeEigenBands *
se_eigen_bands_new (SeArena *arena, const SeParams *params)
{
  SeEigenBands *self = se_arena_alloc (arena, sizeof *self);

  /* If the highest band would be under a quarter of `width`, it is merged with the one below. */
  const int last_bin = params->bin_count - 1, width = (int)round (BAND_WIDTH_HZ / params->bin_hz);
  self->band_count = (last_bin + width * 3 / 4) / width;
  self->bands = se_arena_alloc (arena, self->band_count * sizeof *self->bands);
  const double lowest_band_tap_count =
      LOWEST_BAND_FILTER_SECONDS * fmin (params->rate, 2 * BAND_WIDTH_HZ);
  for (int b = 0; b < self->band_count; b++)
    init_band (&self->bands[b], arena, b * width,
               b + 1 < self->band_count ? width : last_bin - b * width,
               b == 0 ? 4 * (int)round (lowest_band_tap_count / 8) : UPPER_BAND_ORDER);
  return self;
}

void
se_band_compute_covariance (const SeEigenBand *band, const float *power,
                            SeBlock blocks[SE_PARITY_COUNT])
{
  const int order = band->order, tap_count = 2 * order;
  double lags[SE_MAX_LAG_COUNT] = {};
  for (int j = 0; j <= band->width; j++) {
    const double quadrature_weight = (j == 0 || j == band->width ? 0.5 : 1) / band->width;
    const double weighted_power = quadrature_weight * power[band->first_bin + j];
    for (int lag = 0; lag < tap_count; lag++)
      lags[lag] += weighted_power * band->cosines[j * tap_count + lag];
  }
  lags[0] += DIAGONAL_LOADING * lags[0];

  memset (blocks, 0, SE_PARITY_COUNT * sizeof *blocks);
  for (int i = 0; i < order; i++) {
    for (int j = 0; j < order; j++) {
      const double toeplitz_term = lags[i > j ? i - j : j - i];
      /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): tap_count <= SE_MAX_LAG_COUNT */
      const double hankel_term = lags[tap_count - 1 - i - j];
      blocks[SE_EVEN].at[i][j] = toeplitz_term + hankel_term;
      blocks[SE_ODD].at[i][j] = toeplitz_term - hankel_term;
    }
  }
}

/* Equation (1) of Bhunjun, Brookes and Wen 2006. */
void
se_eigen_bands_decompose (SeEigenBands *self, const float *power)
{
  self->has_projected_noise = false;
  for (SeEigenBand *band = self->bands; band < self->bands + self->band_count; band++) {
    SeBlock covariance[SE_PARITY_COUNT];
    se_band_compute_covariance (band, power, covariance);
    for (int p = 0; p < SE_PARITY_COUNT; p++) {
      se_block_decompose (&covariance[p], band->order, band->eigenvalues[p],
                          &band->eigenvectors[p]);
      se_block_transpose (&band->eigenvectors_transposed[p], &band->eigenvectors[p], band->order);
    }
  }
}

SeTapWeights
se_band_compute_tap_weights (const SeEigenBand *band, double exponent)
{
  SeTapWeights weights = {};
  for (int i = 0; i < 2 * band->order; i++) {
    const double weight = pow (sin (SE_PI * (i + 0.5) / (2 * band->order)), 2) / band->order;
    weights.row[i] = pow (weight, exponent);
    weights.column[i] = pow (weight, 1 - exponent);
  }
  return weights;
}

void
se_band_compute_spectrum (const SeEigenBand *band, SeBlock blocks[SE_PARITY_COUNT],
                          const SeTapWeights *weights, float *spectrum)
{
  const int order = band->order, tap_count = 2 * order;
  for (int p = 0; p < SE_PARITY_COUNT; p++)
    se_block_rotate (&blocks[p], &band->eigenvectors_transposed[p], &band->eigenvectors[p], order);

  /* `lags` gets the weighted sums along the diagonals of the K by K matrix. That matrix is
   * centrosymmetric, so its first `order` rows determine the sums. */
  double lags[SE_MAX_LAG_COUNT] = {};
  for (int i = 0; i < order; i++) {
    for (int j = 0; j < order; j++) {
      const double weight = weights->row[i] * weights->column[j];
      const double even = blocks[SE_EVEN].at[i][j], odd = blocks[SE_ODD].at[i][j];
      lags[i > j ? i - j : j - i] += weight * (even + odd);
      lags[tap_count - 1 - i - j] += weight * (even - odd);
    }
  }

  for (int j = 0; j <= band->width; j++) {
    /* Independent partial sums, because the compiler may not reorder a sum to vectorise it. */
    double sums[8] = {};
    for (int lag = 0; lag < tap_count; lag += SE_ARRAY_LENGTH (sums))
      for (int i = 0; i < SE_ARRAY_LENGTH (sums); i++)
        sums[i] += lags[lag + i] * band->cosines[j * tap_count + lag + i];
    double sum = 0;
    for (int i = 0; i < SE_ARRAY_LENGTH (sums); i++)
      sum += sums[i];
    spectrum[band->first_bin + j] = sum > SE_POWER_FLOOR ? (float)sum : SE_POWER_FLOOR;
  }
}
