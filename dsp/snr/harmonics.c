/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Squaring a waveform creates components at the sums and differences of its frequencies. For voiced
 * speech those are its other harmonics. */
#include "snr/harmonics.h"

#include "base/bins.h"

constexpr int BIN_COUNT = SE_HARMONIC_BIN_COUNT + 1;
constexpr int FIRST_BIN = 4; /* Lower bins hold more rumble than speech, and are excluded. */
/* Relative to `spectrum[0]`; peaks below it contribute little to `contrast`. */
constexpr float RELATIVE_LOG_OFFSET = 0.025f;

/* The confidence falls from 1 at a mean ripple of 0.1 (smooth noise) to 0 at 0.4 (mains hum). */
constexpr float CONFIDENCE_INTERCEPT = 1.4f;
constexpr float CONFIDENCE_SLOPE = 3.5f;
/* A multiple of SE_PADDING, and below the Nyquist bin at every sample rate. */
constexpr int RIPPLE_BIN_COUNT = 112;

void
se_harmonics_init (SeHarmonics *self, SeArena *arena)
{
  se_even_fft_init (&self->fft, arena, SE_HARMONIC_BIN_COUNT);
  self->spectrum = se_arena_alloc_floats (arena, BIN_COUNT);
  self->smoothed_spectrum = se_arena_alloc_floats (arena, BIN_COUNT);
  self->contrast = se_arena_alloc_floats (arena, BIN_COUNT);
}

/* Returns a weight from 0 to 1 for the prediction. It is low if `noise` is itself harmonic, as
 * mains hum is, because the predicted harmonics would then be those of the noise. */
static Vec
compute_harmonic_confidence (const float *noise)
{
  Vec ripple = {};
  for (int k = FIRST_BIN; k < FIRST_BIN + RIPPLE_BIN_COUNT; k += SE_LANES) {
    const Vec power = load (noise + k), smoothed_power = smooth_across_bins (noise + k, 2);
    ripple += vec_abs (power - smoothed_power) / (power + smoothed_power);
  }
  return clamp (
      splat (CONFIDENCE_INTERCEPT - CONFIDENCE_SLOPE * sum_lanes (ripple) / RIPPLE_BIN_COUNT), 0,
      1);
}

const float *
se_harmonics_predict (SeHarmonics *self, const SeFrame *frame, const float *gain)
{
  SE_FOR_VECTORS (k, BIN_COUNT) {
    const Vec power = load (frame->posterior_snr + k) * load (frame->noise + k);
    store (self->spectrum + k,
           mask_bin_range (load (gain + k) * vec_sqrt (power), k, FIRST_BIN, BIN_COUNT));
  }
  /* `spectrum` is real and even, and so is its waveform, which replaces it in between. */
  se_even_fft_transform (&self->fft, self->spectrum);
  SE_FOR_VECTORS (n, BIN_COUNT)
    store (self->spectrum + n, load (self->spectrum + n) * load (self->spectrum + n));
  se_even_fft_transform (&self->fft, self->spectrum);

  const float offset = RELATIVE_LOG_OFFSET * self->spectrum[0];
  const Vec confidence = compute_harmonic_confidence (frame->noise);
  mirror_bins (self->spectrum, BIN_COUNT);
  SE_FOR_VECTORS (k, BIN_COUNT)
    store (self->smoothed_spectrum + k, smooth_across_bins (self->spectrum + k, 1));
  mirror_bins (self->smoothed_spectrum, BIN_COUNT);
  SE_FOR_VECTORS (k, SE_HARMONIC_BIN_COUNT)
    store (self->contrast + k,
           confidence *
               log_approx ((load (self->spectrum + k) + offset) /
                           (smooth_across_bins (self->smoothed_spectrum + k, 2) + offset)));
  return self->contrast;
}
