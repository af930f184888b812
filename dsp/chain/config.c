/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resolves a configuration's `auto` values, and lists the settings that it then ignores. */
#include "chain/config.h"

#include "enhancer.h"

#ifdef SE_WITH_LEARNED
constexpr bool HAS_NETWORK = true;
#else
constexpr bool HAS_NETWORK = false;
#endif

/* The network does not read the tracker's noise estimate, so SE_SNR_AUTO avoids it if any setting
 * controls that estimate. It is not run for a gain rule that would discard its output. */
static SeSnrKind
select_snr_estimator (const SeConfig *config)
{
  if (config->snr != SE_SNR_AUTO && config->snr != SE_SNR_LEARNED)
    return config->snr;
  if (!se_get_gain_traits (config->gain)->uses_prior_snr)
    return SE_SNR_FUSED;
  const bool has_noise_settings =
      config->has_user_noise_estimate || config->noise != SE_NOISE_AUTO || config->noise_window > 0;
  const bool prefers_network =
      HAS_NETWORK && !has_noise_settings && config->framing != SE_FRAMING_STANDARD;
  return config->snr == SE_SNR_LEARNED || prefers_network ? SE_SNR_LEARNED : SE_SNR_FUSED;
}

/* Only two channels are classified by their signal. A surround mix has its dialogue in one channel,
 * and so resembles separate microphones. */
static SeLinkMode
select_link_mode (const SeStreamInfo *stream, bool is_published)
{
  if (!stream->has_positions)
    return SE_LINK_FALSE;
  const int enhanced_count = stream->channel_count - __builtin_popcountll (stream->lfe_mask);
  return enhanced_count == 2 && !is_published ? SE_LINK_AUTO : SE_LINK_TRUE;
}

SeConfig
se_config_resolve (const SeConfig *config, const SeStreamInfo *stream)
{
  SeConfig resolved = *config;
  resolved.snr = select_snr_estimator (config);
  const SeSnrTraits *snr_traits = se_get_snr_traits (resolved.snr);

  if (config->framing == SE_FRAMING_AUTO)
    resolved.framing =
        se_uses_eigendomain (config) ? SE_FRAMING_ECONOMY : snr_traits->default_framing;
  else if (config->framing == SE_FRAMING_STANDARD && !snr_traits->supports_standard_framing)
    resolved.framing = snr_traits->default_framing;

  const bool has_named_estimators = config->gain != SE_GAIN_AUTO && config->noise != SE_NOISE_AUTO;
  if (!se_get_gain_traits (config->gain)->uses_prior_snr)
    resolved.presence_weighting = SE_WEIGHTING_OFF;
  else if (config->presence_weighting == SE_WEIGHTING_AUTO)
    resolved.presence_weighting = snr_traits->uses_presence_weighting && has_named_estimators
                                      ? SE_WEIGHTING_ON
                                      : SE_WEIGHTING_OFF;

  if (config->gain == SE_GAIN_AUTO)
    resolved.gain = snr_traits->default_gain;
  if (config->remove_hum == SE_HUM_AUTO)
    resolved.remove_hum = snr_traits->removes_hum ? SE_HUM_ON : SE_HUM_OFF;

  /* A gain rule that uses no a priori SNR is a published algorithm with any SNR estimator. */
  const bool is_published =
      snr_traits->is_published || !se_get_gain_traits (config->gain)->uses_prior_snr;
  resolved.keep_dtmf = config->keep_dtmf && !is_published;
  if (stream && config->link_channels == SE_LINK_AUTO)
    resolved.link_channels = select_link_mode (stream, is_published);
  return resolved;
}

double
se_config_get_default_reduction (const SeConfig *config)
{
  return se_get_snr_traits (select_snr_estimator (config))->default_reduction_db;
}

SeParams
se_config_get_params (const SeConfig *config, int rate)
{
  const SeConfig resolved = se_config_resolve (config, nullptr);
  return se_compute_params (&resolved, rate);
}

int
se_config_get_latency (const SeConfig *config, int rate)
{
  const SeParams params = se_config_get_params (config, rate);
  return params.synthesis_length + config->lookahead * params.hop_size;
}

int
se_config_get_warnings (const SeConfig *config, const char *warnings[SE_MAX_CONFIG_WARNINGS])
{
  const SeConfig resolved = se_config_resolve (config, nullptr);
  const SeSnrTraits *snr_traits = se_get_snr_traits (resolved.snr);
  const SeNoiseTraits *noise_traits = se_get_noise_traits (resolved.noise);
  const bool gain_uses_prior_snr = se_get_gain_traits (resolved.gain)->uses_prior_snr;
  const bool uses_lookahead = gain_uses_prior_snr && snr_traits->uses_lookahead;
  const bool uses_smoothing_settings =
      snr_traits->uses_smoothing_settings && (gain_uses_prior_snr || noise_traits->uses_prior_snr);
  const struct {
    bool is_ignored;
    const char *message;
  } rules[] = {
      {config->snr != SE_SNR_AUTO && config->snr != resolved.snr,
       "snr-estimator=learned is ignored: the subtraction and subspace gains use no a priori SNR."},
      {config->lookahead > 0 && !uses_lookahead,
       "lookahead is ignored, and only adds latency: it needs the learned or the recursive "
       "snr-estimator, and a gain other than subtraction or subspace. snr-estimator=auto selects "
       "fused with noise-estimator, noise-window, noise-profile, freeze-noise or "
       "framing=standard."},
      {config->framing != SE_FRAMING_AUTO && config->framing != resolved.framing,
       "framing is ignored: snr-estimator=learned works with economy and low-latency framing "
       "only."},
      {config->noise_window > 0 && !noise_traits->uses_noise_window,
       "noise-window is ignored: noise-estimator=spp has no minimum search."},
      {config->snr_smoothing >= 0 && !uses_smoothing_settings,
       "snr-smoothing is ignored: it needs snr-estimator=decision-directed or recursive, "
       "and a gain or a tracker that uses the a priori SNR."},
      {config->min_snr >= SE_MIN_SNR_LOWER_LIMIT && !uses_smoothing_settings,
       "min-snr is ignored: it needs snr-estimator=decision-directed or recursive, "
       "and a gain or a tracker that uses the a priori SNR."},
      {config->presence_weighting == SE_WEIGHTING_ON && !gain_uses_prior_snr,
       "presence-weighting is ignored: the subtraction and subspace gains do not support it."},
  };
  static_assert (sizeof rules / sizeof *rules <= SE_MAX_CONFIG_WARNINGS,
                 "SE_MAX_CONFIG_WARNINGS must cover every rule");

  int warning_count = 0;
  for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
    if (rules[i].is_ignored)
      warnings[warning_count++] = rules[i].message;
  return warning_count;
}
