/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every feature is a ratio, so none depends on the input's level. */
#include "learned/features.h"

#include "base/bins.h"

/* The auto- and cross-spectra of a bin: its power; its cross-spectrum with the same bin of the
 * previous frame; the power of the next higher bin; and its cross-spectrum with that bin. */
enum {
  POWER,
  TIME_CROSS_RE,
  TIME_CROSS_IM,
  NEXT_BIN_POWER,
  BIN_CROSS_RE,
  BIN_CROSS_IM,
  CROSS_SPECTRUM_COUNT
};

typedef struct {
  float *re, *im;
} ComplexArray;

struct SeFeatures {
  float features[SE_BAND_COUNT * SE_FEATURE_COUNT];
  float previous_power[SE_BAND_COUNT];
  float magnitude_sum[SE_BAND_COUNT]; /* of compressed magnitudes, exponentially weighted */
  float inverse_width[SE_BAND_COUNT]; /* 1 / the band's bin count, or 0 if the band is absent */
  float decay, weight_sum;            /* the running mean is magnitude_sum / weight_sum */
  int band_count, channel_count, bin_count;
  ComplexArray phase_advance;    /* of a tone at each bin's centre frequency, over one hop */
  ComplexArray *previous_frames; /* each channel's previous spectrum, times phase_advance */
};

static ComplexArray
allocate_complex_array (SeArena *arena, int count)
{
  float *re = se_arena_alloc_floats (arena, count);
  return (ComplexArray){re, se_arena_alloc_floats (arena, count)};
}

SeFeatures *
se_features_new (SeArena *arena, const SeParams *params, int band_count, int channel_count)
{
  SeFeatures *self = se_arena_alloc (arena, sizeof *self);
  self->band_count = band_count;
  self->channel_count = channel_count;
  self->bin_count = SE_BAND_EDGES[band_count];
  self->decay = (float)exp (-params->hop_seconds / SE_RUNNING_MEAN_SECONDS);
  for (int band = 0; band < band_count; band++)
    self->inverse_width[band] = 1 / (float)(SE_BAND_EDGES[band + 1] - SE_BAND_EDGES[band]);

  self->phase_advance = allocate_complex_array (arena, self->bin_count);
  for (int k = 0; k < self->bin_count; k++) {
    const double angle = 2 * SE_PI * (k * params->hop_size % params->fft_size) / params->fft_size;
    self->phase_advance.re[k] = (float)cos (angle);
    self->phase_advance.im[k] = (float)sin (angle);
  }
  self->previous_frames = se_arena_alloc (arena, channel_count * sizeof (ComplexArray));
  for (int c = 0; c < channel_count; c++)
    self->previous_frames[c] = allocate_complex_array (arena, self->bin_count);
  return self;
}

/* Sums the cross-spectra of the bins [first, end) over channels and vectors, but not over lanes. */
static inline void
sum_cross_spectra (const SeFeatures *self, const SeSpectrum *spectra, int first, int end, Vec *sums)
{
  for (int i = 0; i < CROSS_SPECTRUM_COUNT; i++)
    sums[i] = splat (0);
  for (int c = 0; c < self->channel_count; c++) {
    for (int k = first; k < end; k += SE_LANES) {
      const IntVec is_in_range = get_lane_indices () < end - k;
      const Vec zero = {};
      const Vec re = select_lanes (is_in_range, load (spectra[c].re + k), zero);
      const Vec im = select_lanes (is_in_range, load (spectra[c].im + k), zero);
      const Vec next_re = select_lanes (is_in_range, load (spectra[c].re + k + 1), zero);
      const Vec next_im = select_lanes (is_in_range, load (spectra[c].im + k + 1), zero);
      const Vec previous_re = load (self->previous_frames[c].re + k);
      const Vec previous_im = load (self->previous_frames[c].im + k);
      sums[POWER] += re * re + im * im;
      sums[TIME_CROSS_RE] += re * previous_re + im * previous_im;
      sums[TIME_CROSS_IM] += im * previous_re - re * previous_im;
      sums[NEXT_BIN_POWER] += next_re * next_re + next_im * next_im;
      sums[BIN_CROSS_RE] += re * next_re + im * next_im;
      sums[BIN_CROSS_IM] += im * next_re - re * next_im;
    }
  }
}

/* Writes the mean cross-spectra of the SE_LANES bands from `first_band`, one band per lane. */
static void
average_cross_spectra (const SeFeatures *self, const SeSpectrum *spectra, int first_band,
                       Vec *means)
{
  if (first_band < SE_SINGLE_BIN_BAND_COUNT) {
    sum_cross_spectra (self, spectra, first_band, first_band + SE_LANES, means);
    return;
  }
  Vec band_sums[CROSS_SPECTRUM_COUNT][SE_LANES];
  for (int lane = 0, band = first_band; lane < SE_LANES; lane++, band++) {
    Vec sums[CROSS_SPECTRUM_COUNT];
    const int end = band < self->band_count ? SE_BAND_EDGES[band + 1] : 0;
    sum_cross_spectra (self, spectra, SE_BAND_EDGES[band], end, sums);
    for (int i = 0; i < CROSS_SPECTRUM_COUNT; i++)
      band_sums[i][lane] = sums[i];
  }
  for (int i = 0; i < CROSS_SPECTRUM_COUNT; i++)
    means[i] = sum_lanes_of_vectors (band_sums[i]) * load (self->inverse_width + first_band);
}

static void
store_previous_frames (SeFeatures *self, const SeSpectrum *spectra)
{
  const ComplexArray advance = self->phase_advance;
  for (int c = 0; c < self->channel_count; c++) {
    const ComplexArray previous = self->previous_frames[c];
    SE_FOR_VECTORS (k, self->bin_count) {
      const Vec re = load (spectra[c].re + k), im = load (spectra[c].im + k);
      store (previous.re + k, re * load (advance.re + k) - im * load (advance.im + k));
      store (previous.im + k, re * load (advance.im + k) + im * load (advance.re + k));
    }
  }
}

/* Transposes one vector per feature into band-major order, by three perfect shuffles. */
static inline void
interleave_features (float *destination, const Vec *features)
{
  static_assert (SE_FEATURE_COUNT == 8, "three perfect shuffles transpose exactly 8 features");
  constexpr int HALF_SIZE = SE_FEATURE_COUNT / 2 * SE_LANES;
  float pass1[2 * HALF_SIZE], pass2[2 * HALF_SIZE];
  for (int f = 0; f < SE_FEATURE_COUNT / 2; f++)
    store_pairs (pass1 + 2 * f * SE_LANES, features[f], features[f + SE_FEATURE_COUNT / 2]);
  SE_FOR_VECTORS (i, HALF_SIZE)
    store_pairs (pass2 + 2 * i, load (pass1 + i), load (pass1 + HALF_SIZE + i));
  SE_FOR_VECTORS (i, HALF_SIZE)
    store_pairs (destination + 2 * i, load (pass2 + i), load (pass2 + HALF_SIZE + i));
}

/* Writes the features of the SE_LANES bands from `first_band`. `magnitude` is their compressed
 * magnitude, and `level` is its running mean averaged over the single-bin bands. */
static void
write_features (SeFeatures *self, int first_band, const Vec *cross_spectra, Vec magnitude,
                float level)
{
  const Vec power = cross_spectra[POWER];
  const Vec running_mean = load (self->magnitude_sum + first_band) / self->weight_sum;
  const Vec log_magnitude = vec_log (magnitude / level + SE_LOG_EPSILON);
  const Vec previous_power = load (self->previous_power + first_band);
  const Vec time_scale = 2 / (power + previous_power + SE_POWER_EPSILON);
  const Vec bin_scale = 2 / (power + cross_spectra[NEXT_BIN_POWER] + SE_POWER_EPSILON);
  Vec features[SE_FEATURE_COUNT] = {
      log_magnitude,
      2 * (log_magnitude - vec_log (running_mean / level + SE_LOG_EPSILON)),
      cross_spectra[TIME_CROSS_RE] * time_scale,
      cross_spectra[TIME_CROSS_IM] * time_scale,
      cross_spectra[BIN_CROSS_RE] * bin_scale,
      cross_spectra[BIN_CROSS_IM] * bin_scale,
      0.5f * (power - previous_power) * time_scale,
      splat (1), /* marks the band as present */
  };
  for (int f = 0; f < SE_FEATURE_COUNT; f++)
    features[f] = mask_bin_range (features[f], first_band, 0, self->band_count);
  interleave_features (self->features + first_band * SE_FEATURE_COUNT, features);
  store (self->previous_power + first_band, power);
}

static bool
is_every_channel_silent (const SeSpectrum *spectra, int channel_count)
{
  for (int c = 0; c < channel_count; c++)
    if (!spectra[c].is_silent)
      return false;
  return true;
}

const float *
se_features_extract (SeFeatures *self, const SeSpectrum *spectra)
{
  if (is_every_channel_silent (spectra, self->channel_count)) {
    fill_bins (self->previous_power, 0, SE_BAND_COUNT);
    for (int c = 0; c < self->channel_count; c++) {
      fill_bins (self->previous_frames[c].re, 0, self->bin_count);
      fill_bins (self->previous_frames[c].im, 0, self->bin_count);
    }
    return nullptr;
  }

  constexpr int VECTOR_COUNT = SE_BAND_COUNT / SE_LANES;
  Vec cross_spectra[VECTOR_COUNT][CROSS_SPECTRUM_COUNT], magnitudes[VECTOR_COUNT];
  SE_FOR_VECTORS (band, self->band_count)
    average_cross_spectra (self, spectra, band, cross_spectra[band / SE_LANES]);
  store_previous_frames (self, spectra);

  self->weight_sum = self->decay * self->weight_sum + 1;
  SE_FOR_VECTORS (band, self->band_count) {
    const Vec power = cross_spectra[band / SE_LANES][POWER];
    const Vec magnitude = vec_exp (SE_COMPRESSION_EXPONENT * vec_log (power + SE_POWER_EPSILON));
    magnitudes[band / SE_LANES] = magnitude;
    store (self->magnitude_sum + band, self->decay * load (self->magnitude_sum + band) + magnitude);
  }
  const float level =
      sum_bins (self->magnitude_sum, SE_LEVEL_FIRST_BAND, SE_SINGLE_BIN_BAND_COUNT) /
      (self->weight_sum * (SE_SINGLE_BIN_BAND_COUNT - SE_LEVEL_FIRST_BAND));
  SE_FOR_VECTORS (band, self->band_count)
    write_features (self, band, cross_spectra[band / SE_LANES], magnitudes[band / SE_LANES], level);
  return self->features;
}
