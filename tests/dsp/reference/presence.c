/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The prior probability of speech, (44.32) to (44.37), with the constants of Table 44.1. */
#include "reference.h"

#define ZETA_MIN db_to_power (-10)
#define ZETA_MAX db_to_power (-5)
#define PEAK_MIN db_to_power (0)
#define PEAK_MAX db_to_power (10)

/* (44.34) */
static double
compute_ramp (double zeta)
{
  return zeta <= ZETA_MIN ? 0 : fmin (log (zeta / ZETA_MIN) / log (ZETA_MAX / ZETA_MIN), 1);
}

/* Departure: the flow chart of Fig. 44.7 follows Cohen and Berdugo 2001. */
static double
update_frame_probability (Presence *presence, double zeta)
{
  const double previous = presence->frame_zeta;
  presence->frame_zeta = zeta;
  if (zeta <= ZETA_MIN)
    return 0;
  if (zeta <= previous)
    return compute_ramp (zeta / presence->peak_zeta); /* (44.36) */
  presence->peak_zeta = clamp_value (zeta, PEAK_MIN, PEAK_MAX);
  return 1;
}

/* (44.32), for the next frame. */
void
update_smoothed_snr (Presence *presence, const StftParams *stft, const Bins *xi)
{
  Bins *zeta = &presence->zeta;
  for (int k = 0; k < stft->bin_count; k++)
    zeta->values[k] =
        smooth_value (pow (0.7, stft->hop_seconds / 0.008), zeta->values[k], xi->values[k]);
}

Bins
compute_prior_presence (Presence *presence, const StftParams *stft)
{
  const Bins *zeta = &presence->zeta;
  const Bins local = smooth_with_hann (stft, zeta, 1), global = smooth_with_hann (stft, zeta, 15);

  /* Departure: (44.35) is a mean, over the bins up to 8 kHz. */
  const int last = (int)fmin (stft->bin_count - 1, 8000.0 * stft->fft_size / stft->rate);
  const double frame = update_frame_probability (presence, compute_bin_mean (zeta, 1, last + 1));

  Bins prior = {};
  for (int k = 0; k < stft->bin_count; k++)
    prior.values[k] =
        fmax (compute_ramp (local.values[k]) * compute_ramp (global.values[k]) * frame, 0.005);
  return prior;
}
