/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How `auto` is resolved, and which settings get a warning that they are ignored. */
#include <string.h>

#include "groups.h"
#include "run.h"

static const SeSnrKind default_snr = WITH_LEARNED ? SE_SNR_LEARNED : SE_SNR_FUSED;

static SeSnrKind
resolve_snr (SeConfig config)
{
  return se_config_resolve (&config, nullptr).snr;
}

/* Whether `config` gives exactly one warning, and that one starts with `property_name`. */
static bool
has_warning_for (SeConfig config, const char *property_name)
{
  const char *warnings[SE_MAX_CONFIG_WARNINGS];
  config.snr_smoothing = SE_SNR_SMOOTHING_UNSET;
  config.min_snr = SE_MIN_SNR_UNSET;
  const int warning_count = se_config_get_warnings (&config, warnings);
  return warning_count == 1 && strncmp (warnings[0], property_name, strlen (property_name)) == 0;
}

static void
auto_selects_the_network_at_any_latency ()
{
  CHECK (resolve_snr ((SeConfig){}) == default_snr);
  CHECK (resolve_snr ((SeConfig){.lookahead = 3}) == default_snr);
  CHECK (resolve_snr ((SeConfig){.lookahead = SE_MAX_LOOKAHEAD}) == default_snr);
  CHECK (resolve_snr ((SeConfig){.framing = SE_FRAMING_LOW_LATENCY}) == default_snr);
  CHECK (resolve_snr ((SeConfig){.gain = SE_GAIN_MMSE_GAMMA}) == default_snr);
  CHECK (se_config_get_latency (&(SeConfig){}, 16000) == 512);
  CHECK (se_config_get_latency (&(SeConfig){.lookahead = 3}, 16000) == 512 + 3 * 256);
  CHECK (se_config_get_latency (&(SeConfig){.framing = SE_FRAMING_LOW_LATENCY}, 16000) == 128);
}

static void
auto_selects_fused_for_settings_that_the_network_ignores ()
{
  static const SeConfig configs[] = {
      {.has_user_noise_estimate = true}, {.noise = SE_NOISE_SPP},       {.noise_window = 2},
      {.framing = SE_FRAMING_STANDARD},  {.gain = SE_GAIN_SUBTRACTION}, {.gain = SE_GAIN_SUBSPACE},
  };
  for (int i = 0; i < ARRAY_LENGTH (configs); i++) {
    CHECK (resolve_snr (configs[i]) == SE_SNR_FUSED);
    CHECK (se_config_get_default_reduction (&configs[i]) == 20);
  }
  CHECK (resolve_snr ((SeConfig){.snr = SE_SNR_LEARNED, .has_user_noise_estimate = true}) ==
         SE_SNR_LEARNED);
  CHECK_RANGE (se_config_get_default_reduction (&(SeConfig){.snr = SE_SNR_LEARNED}), 30, 40);
}

static void
warnings_name_the_ignored_property ()
{
  const SeConfig standard = {.snr = SE_SNR_LEARNED, .framing = SE_FRAMING_STANDARD};
  CHECK (se_config_resolve (&standard, nullptr).framing == SE_FRAMING_ECONOMY);
  CHECK (has_warning_for (standard, "framing"));
  CHECK (
      has_warning_for ((SeConfig){.lookahead = 3, .has_user_noise_estimate = true}, "lookahead"));
  CHECK (!has_warning_for ((SeConfig){.lookahead = 3, .snr = SE_SNR_LEARNED}, "lookahead"));
  CHECK (has_warning_for ((SeConfig){.snr = SE_SNR_LEARNED, .gain = SE_GAIN_SUBSPACE},
                          "snr-estimator"));
  CHECK (!has_warning_for ((SeConfig){.gain = SE_GAIN_SUBSPACE}, "snr-estimator"));
}

static void
published_algorithms_get_no_automatic_processing ()
{
  const SeStreamInfo stereo = {.channel_count = 2, .has_positions = true};
  const Run runs[] = {make_textbook_run (),
                      make_run (SE_GAIN_AUTO, SE_SNR_RECURSIVE, SE_NOISE_AUTO),
                      make_run (SE_GAIN_SUBTRACTION, SE_SNR_AUTO, SE_NOISE_AUTO)};
  for (int i = 0; i < ARRAY_LENGTH (runs); i++) {
    const SeConfig resolved = se_config_resolve (&runs[i].config, &stereo);
    CHECK (resolved.remove_hum == SE_HUM_OFF);
    CHECK (!resolved.keep_dtmf);
    CHECK (resolved.link_channels == SE_LINK_TRUE);
  }
}

static void
auto_removes_hum_only_with_the_network ()
{
  CHECK (se_config_resolve (&(SeConfig){.snr = SE_SNR_LEARNED}, nullptr).remove_hum == SE_HUM_ON);
  CHECK (se_config_resolve (&(SeConfig){.snr = SE_SNR_FUSED}, nullptr).remove_hum == SE_HUM_OFF);
}

static void
auto_detects_the_link_only_for_two_enhanced_channels ()
{
  const SeConfig config = SE_CONFIG_DEFAULT;
  SeStreamInfo stream = {.channel_count = 3, .has_positions = true};
  CHECK (se_config_resolve (&config, &stream).link_channels == SE_LINK_TRUE);
  stream.lfe_mask = 1 << 2;
  CHECK (se_config_resolve (&config, &stream).link_channels == SE_LINK_AUTO);
}

void
run_config_tests (const char *)
{
  RUN_TEST (auto_selects_the_network_at_any_latency);
  RUN_TEST (auto_selects_fused_for_settings_that_the_network_ignores);
  RUN_TEST (warnings_name_the_ignored_property);
  RUN_TEST (published_algorithms_get_no_automatic_processing);
  RUN_TEST (auto_removes_hum_only_with_the_network);
  RUN_TEST (auto_detects_the_link_only_for_two_enhanced_channels);
}
