/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/traits.h"

/* The estimators of Cohen and Gannot 2008, which sets the DC bin to 0. A gain of Gmin squared
 * approximates that, and is still 1 at a reduction of 0 dB. */
#define PUBLISHED_SNR_TRAITS                                                                       \
  .window = SE_WINDOW_HAMMING, .default_gain = SE_GAIN_LSA,                                        \
  .default_framing = SE_FRAMING_STANDARD, .default_reduction_db = 20, .rumble_cutoff_hz = 1,       \
  .forces_dc_to_floor = true, .supports_standard_framing = true, .uses_smoothing_settings = true,  \
  .uses_presence_weighting = true, .uses_gain_feedback = true, .is_published = true

#define FITTED_SNR_TRAITS                                                                          \
  .window = SE_WINDOW_SINE, .default_gain = SE_GAIN_WIENER, .default_framing = SE_FRAMING_ECONOMY, \
  .rumble_cutoff_hz = 80

static const SeSnrTraits snr_traits[] = {
    [SE_SNR_DECISION_DIRECTED] = {PUBLISHED_SNR_TRAITS},
    [SE_SNR_RECURSIVE] = {PUBLISHED_SNR_TRAITS, .uses_lookahead = true},
    [SE_SNR_LEARNED] = {FITTED_SNR_TRAITS, .default_reduction_db = 40, .uses_lookahead = true,
                        .removes_hum = true},
    [SE_SNR_FUSED] = {FITTED_SNR_TRAITS, .default_reduction_db = 20,
                      .supports_standard_framing = true, .vad_requires_voicing = true},
};

static const SeGainTraits gain_traits[] = {
    [SE_GAIN_AUTO] = {.uses_prior_snr = true},
    [SE_GAIN_LSA] = {.uses_prior_snr = true},
    [SE_GAIN_STSA] = {.uses_prior_snr = true},
    [SE_GAIN_WIENER] = {.uses_prior_snr = true},
    [SE_GAIN_MMSE_GAMMA] = {.uses_prior_snr = true},
    [SE_GAIN_MMSE_LAPLACE] = {.uses_prior_snr = true},
    [SE_GAIN_SUBTRACTION] = {},
    [SE_GAIN_SUBSPACE] = {.uses_eigendomain = true},
};

static const SeNoiseTraits noise_traits[] = {
    [SE_NOISE_AUTO] = {.uses_noise_window = true},
    [SE_NOISE_IMCRA] = {.uses_noise_window = true, .uses_prior_snr = true},
    [SE_NOISE_MCRA] = {.uses_noise_window = true},
    [SE_NOISE_MINIMUM_STATISTICS] = {.uses_noise_window = true},
    [SE_NOISE_SPP] = {},
    [SE_NOISE_EIGEN] = {.uses_noise_window = true, .uses_eigendomain = true},
};

const SeSnrTraits *
se_get_snr_traits (SeSnrKind kind)
{
  return &snr_traits[kind];
}

const SeGainTraits *
se_get_gain_traits (SeGainKind kind)
{
  return &gain_traits[kind];
}

const SeNoiseTraits *
se_get_noise_traits (SeNoiseKind kind)
{
  return &noise_traits[kind];
}

bool
se_uses_eigendomain (const SeConfig *config)
{
  return noise_traits[config->noise].uses_eigendomain || gain_traits[config->gain].uses_eigendomain;
}
