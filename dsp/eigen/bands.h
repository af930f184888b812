/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The eigendecomposition of each frame's covariance matrix, shared by the eigendomain tracker and
 * the subspace gain. Each 8 kHz band of the spectrum is treated as a separate signal, with a K by K
 * covariance matrix. */
#pragma once

#include "base/frame.h"
#include "eigen/block.h"

constexpr int SE_MAX_LAG_COUNT = 2 * SE_MAX_ORDER;

typedef struct {
  int first_bin, width; /* The band is bins `first_bin` to `first_bin + width`, inclusive. */
  int order;            /* K/2, the order of each block */
  double *cosines;      /* cos(pi lag j / width), indexed by [j * K + lag] */

  double eigenvalues[SE_PARITY_COUNT][SE_MAX_ORDER];
  SeBlock eigenvectors[SE_PARITY_COUNT];            /* as rows */
  SeBlock eigenvectors_transposed[SE_PARITY_COUNT]; /* as columns */
  /* The noise power along each eigenvector. */
  double projected_noise[SE_PARITY_COUNT][SE_MAX_ORDER];
} SeEigenBand;

struct SeEigenBands {
  int band_count;
  SeEigenBand *bands;
  bool has_projected_noise; /* The tracker has set each band's `projected_noise` for this frame. */
};

/* The weight of each of the K rows and columns in se_band_compute_spectrum. */
typedef struct {
  double row[SE_MAX_LAG_COUNT], column[SE_MAX_LAG_COUNT];
} SeTapWeights;

SeEigenBands *se_eigen_bands_new (SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_eigen_bands_new);
/* Sets the eigenvalues and eigenvectors of every band from the periodogram `power`. */
void se_eigen_bands_decompose (SeEigenBands *bands, const float *power)
    SE_PER_CPU (se_eigen_bands_decompose);

/* Sets `blocks` to the Toeplitz covariance matrix of the band's part of the spectrum `power`, with
 * diagonal loading. */
void se_band_compute_covariance (const SeEigenBand *band, const float *power,
                                 SeBlock blocks[SE_PARITY_COUNT])
    SE_PER_CPU (se_band_compute_covariance);

/* For a sine-squared window w with a sum of 1, returns w^`exponent` as the row weights and w^(1 -
 * `exponent`) as the column weights. */
SeTapWeights se_band_compute_tap_weights (const SeEigenBand *band, double exponent)
    SE_PER_CPU (se_band_compute_tap_weights);

/* Converts `blocks`, a matrix in the band's eigenbasis, to a spectrum, which it writes to the
 * band's bins of `spectrum`. `blocks` is overwritten. */
void se_band_compute_spectrum (const SeEigenBand *band, SeBlock blocks[SE_PARITY_COUNT],
                               const SeTapWeights *weights, float *spectrum)
    SE_PER_CPU (se_band_compute_spectrum);
