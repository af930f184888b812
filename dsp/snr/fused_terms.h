/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The terms of the fused estimator's weighted sum. Each is a natural logarithm.
 * tests/tools/fitting/fused.py parses the enumerators and the knot frequencies from this file. */
#pragma once

typedef enum {
  CONSTANT,
  INSTANTANEOUS_SNR,     /* the bin's a posteriori SNR */
  RECURSIVE_SNR,         /* the decision-directed a priori SNR */
  CLIPPED_RECURSIVE_SNR, /* RECURSIVE_SNR, clipped so that low SNRs get a separate slope */
  SMOOTHED_SNR,          /* the a posteriori SNR, smoothed over 500 Hz */
  CLIPPED_SMOOTHED_SNR,  /* SMOOTHED_SNR, clipped in the same way */
  HARMONIC_CONTRAST,     /* positive where the other harmonics predict one in this bin */
  LONG_TERM_SNR,         /* the bin's mean speech power over 2 s, divided by the noise */
  MEAN_VOICE_BAND_GAIN,  /* the mean Wiener gain from 120 to 4000 Hz */
  VOICE_ACTIVITY,        /* a peak follower of that band's SNR above a threshold */
  HIGH_BAND_SNR,         /* from 4 to 8 kHz, to detect fricatives and other unvoiced sounds */
  TERM_COUNT,
} SeFusedTerm;

/* Each weight is interpolated linearly between these frequencies, and is constant outside them. */
constexpr int SE_FUSED_KNOT_COUNT = 7;
#define SE_FUSED_KNOTS_HZ 30, 60, 100, 200, 1000, 3000, 4000

typedef float SeFusedWeights[TERM_COUNT][SE_FUSED_KNOT_COUNT];
