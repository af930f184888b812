/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Minimum tracking and noise averaging in an eigenbasis that changes with every frame: equations
 * (2) to (10) of Bhunjun, Brookes and Wen 2006. */
#pragma once

#include "eigen/bands.h"

/* The matrices are expressed in `basis`, the eigenvectors of the last frame. */
typedef struct {
  SeBlock basis[SE_PARITY_COUNT];        /* as columns */
  SeBlock minimum[SE_PARITY_COUNT];      /* L, the minimum energy matrix */
  SeBlock next_minimum[SE_PARITY_COUNT]; /* L since the last window reset */
  SeBlock noise[SE_PARITY_COUNT];        /* Rw, the noise covariance */
} SeEigenTracking;

void se_eigen_tracking_reset (SeEigenTracking *tracking, const SeEigenBand *band,
                              const float *noise) SE_PER_CPU (se_eigen_tracking_reset);

/* Updates `tracking` from the current eigendecomposition of `band`, and sets
 * `band->projected_noise`. `smoothing` is alpha of (10). `reset_window` ends the window of the
 * minimum search. */
void se_eigen_tracking_update (SeEigenTracking *tracking, SeEigenBand *band, double smoothing,
                               bool reset_window) SE_PER_CPU (se_eigen_tracking_update);
