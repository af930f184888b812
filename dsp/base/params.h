/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A resolved configuration, its STFT geometry, and conversions from seconds and Hz. */
#pragma once

#include "base/traits.h"

typedef struct {
  SeConfig config; /* Only `noise` and `link_channels` can be auto here. */
  int rate;
  SeWindow window;      /* for analysis */
  int fft_size;         /* N, which is also the length of the analysis window */
  int hop_size;         /* M */
  int synthesis_length; /* of the synthesis window, which ends where the analysis window ends */
  int bin_count;        /* N/2 + 1 */
  double hop_seconds;
  double bin_hz;
} SeParams;

/* `resolved_config` comes from se_config_resolve. */
SeParams se_compute_params (const SeConfig *resolved_config, int rate);

/* Returns the first bin at or above `hz`, or `bin_count` if there is none. */
int se_hz_to_bin (const SeParams *params, double hz);

/* Returns the nearest whole number of hops, and at least 1. */
int se_seconds_to_frames (const SeParams *params, double seconds);

/* Converts the smoothing `factor` of a first-order recursion that steps every
 * `reference_hop_seconds` to the factor with the same time constant at `params->hop_seconds`. */
float se_rescale_smoothing_factor (const SeParams *params, double factor,
                                   double reference_hop_seconds);

/* Each returns the value in `params->config`, or the estimator's default if that is unset. */
double se_get_noise_window (const SeParams *params, double default_seconds);
float se_get_snr_smoothing (const SeParams *params, double default_factor);
float se_get_min_snr (const SeParams *params, double default_db); /* as a power ratio */
