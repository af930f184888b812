/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mapping between FFT bins and the network's frequency bands, whose edges are SE_BAND_EDGES.
 * Bins are about SE_NOMINAL_BIN_HZ wide at every sample rate. */
#pragma once

#include "base/frame.h"
#include "learned/models/layout.h"

static_assert (SE_BAND_COUNT % SE_NN_SIZE_MULTIPLE == 0 &&
                   SE_SINGLE_BIN_BAND_COUNT % SE_NN_SIZE_MULTIPLE == 0,
               "SE_BAND_COUNT and SE_SINGLE_BIN_BAND_COUNT must be multiples of 16");

/* Returns the number of bands that lie wholly below the Nyquist frequency. */
int se_count_present_bands (const SeParams *params) SE_PER_CPU (se_count_present_bands);

/* Gives each bin its band's value. Bins above the first `band_count` bands take the last one's. */
void se_expand_bands_to_bins (const float *band_values, int band_count, float *bin_values,
                              int bin_count) SE_PER_CPU (se_expand_bands_to_bins);
