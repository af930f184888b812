/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A coarse spectral envelope: the log energy in 16 bands of equal width from 125 to 3600 Hz. The
 * bin indices are the same at every sample rate, and codecs leave few spectral holes in this
 * range. */
#pragma once

#include "base/bins.h"

constexpr int SE_ENERGY_BAND_COUNT = 16;
constexpr int SE_ENERGY_FIRST_BIN = 4;
constexpr int SE_BINS_PER_ENERGY_BAND = 7;
constexpr int SE_ENERGY_END_BIN =
    SE_ENERGY_FIRST_BIN + SE_ENERGY_BAND_COUNT * SE_BINS_PER_ENERGY_BAND;

/* Natural logarithms of power. In Gaussian noise each has a frame-to-frame variance of 0.22. */
typedef struct {
  float bands[SE_ENERGY_BAND_COUNT];
} SeLogBandEnergies;

/* Statistics, over the bands, of the difference between two SeLogBandEnergies. */
typedef struct {
  float mean;     /* the difference in level */
  float variance; /* the difference in shape: small if only the level differs */
} SeLogSpectralDifference;

static inline SeLogBandEnergies
compute_log_band_energies (const float *power)
{
  SeLogBandEnergies energies;
  SE_FOR_VECTORS (b, SE_ENERGY_BAND_COUNT) {
    Vec partial_sums[SE_LANES];
#pragma GCC unroll 16
    for (int lane = 0; lane < SE_LANES; lane++) {
      const float *band = power + SE_ENERGY_FIRST_BIN + (b + lane) * SE_BINS_PER_ENERGY_BAND;
      partial_sums[lane] = splat (0);
      SE_FOR_VECTORS (i, SE_BINS_PER_ENERGY_BAND)
        partial_sums[lane] += mask_bin_range (load (band + i), i, 0, SE_BINS_PER_ENERGY_BAND);
    }
    store (energies.bands + b, vec_log (sum_lanes_of_vectors (partial_sums)));
  }
  return energies;
}

static inline void
smooth_band_energies (SeLogBandEnergies *state, const SeLogBandEnergies *current_energies,
                      float smoothing)
{
  SE_FOR_VECTORS (b, SE_ENERGY_BAND_COUNT)
    update_average_in_place (state->bands + b, load (current_energies->bands + b), smoothing);
}

/* Returns the statistics of `energies` minus `reference` over the lowest `band_count` bands. */
static inline SeLogSpectralDifference
compare_lowest_bands (const SeLogBandEnergies *energies, const SeLogBandEnergies *reference,
                      int band_count)
{
  Vec sum = {}, sum_of_squares = {};
  SE_FOR_VECTORS (b, band_count) {
    const Vec difference =
        mask_bin_range (load (energies->bands + b) - load (reference->bands + b), b, 0, band_count);
    sum += difference;
    sum_of_squares += difference * difference;
  }
  const float mean = sum_lanes (sum) / (float)band_count;
  return (SeLogSpectralDifference){mean,
                                   sum_lanes (sum_of_squares) / (float)band_count - mean * mean};
}

static inline SeLogSpectralDifference
compare_bands (const SeLogBandEnergies *energies, const SeLogBandEnergies *reference)
{
  return compare_lowest_bands (energies, reference, SE_ENERGY_BAND_COUNT);
}

/* Tests the `difference` between one frame and a mean of frames. At a `tolerance` of 1, it is true
 * for 99% of frames of Gaussian noise. */
static inline bool
is_stationary (SeLogSpectralDifference difference, float tolerance)
{
  return difference.variance <= tolerance * 0.55f && fabsf (difference.mean) <= tolerance * 0.7f;
}

/* Returns the number of bands in which `energies` exceeds `reference` by more than `margin`. */
static inline int
count_bands_above (const SeLogBandEnergies *energies, const SeLogBandEnergies *reference,
                   float margin)
{
  Vec band_count = {};
  SE_FOR_VECTORS (b, SE_ENERGY_BAND_COUNT)
    band_count += mask_to_float (load (energies->bands + b) - load (reference->bands + b) > margin);
  return (int)sum_lanes (band_count);
}
