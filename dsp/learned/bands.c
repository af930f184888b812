/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "learned/bands.h"

#include "base/bins.h"

int
se_count_present_bands (const SeParams *params)
{
  const double nyquist_bin = fmin (params->rate / 2.0 / SE_NOMINAL_BIN_HZ, params->bin_count - 1);
  int band_count = SE_BAND_COUNT;
  while (band_count > 0 && SE_BAND_EDGES[band_count] > nyquist_bin)
    band_count--;
  return band_count;
}

/* fill_bins writes whole vectors, so it overruns into the next band, which is filled afterwards. */
void
se_expand_bands_to_bins (const float *band_values, int band_count, float *bin_values, int bin_count)
{
  copy_bins (bin_values, band_values, SE_SINGLE_BIN_BAND_COUNT);
  for (int band = SE_SINGLE_BIN_BAND_COUNT; band < band_count; band++) {
    const int first = SE_BAND_EDGES[band];
    const int end = band + 1 < band_count ? SE_BAND_EDGES[band + 1] : se_pad_count (bin_count);
    fill_bins (bin_values + first, band_values[band], end - first);
  }
}
