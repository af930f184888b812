/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "settings.h"

#include <math.h>
#include <string.h>

const SeSettings se_default_settings = {
    .config = SE_CONFIG_DEFAULT,
    .reduction = SE_REDUCTION_UNSET,
    .speech_threshold = 0.5,
    .speech_hold = 300'000'000,
    .speech_min_duration = 100'000'000,
};

double
se_settings_get_reduction (const SeSettings *settings, const SeConfig *config)
{
  return settings->reduction == SE_REDUCTION_UNSET ? se_config_get_default_reduction (config)
                                                   : settings->reduction;
}

#define AUTO_DESCRIPTION "The best measured choice, given the other settings"

static const SeEnumValue gain_estimator_values[] = {
    {SE_GAIN_AUTO, AUTO_DESCRIPTION, "auto"},
    {SE_GAIN_LSA, "Log-spectral amplitude (OM-LSA)", "lsa"},
    {SE_GAIN_STSA, "MMSE short-time spectral amplitude", "stsa"},
    {SE_GAIN_WIENER, "MMSE, Gaussian speech model", "wiener"},
    {SE_GAIN_MMSE_GAMMA, "MMSE, gamma speech model", "mmse-gamma"},
    {SE_GAIN_MMSE_LAPLACE, "MMSE, Laplacian speech model", "mmse-laplace"},
    {SE_GAIN_SUBTRACTION, "Spectral subtraction", "subtraction"},
    {SE_GAIN_SUBSPACE, "Signal subspace", "subspace"},
    {},
};

static const SeEnumValue snr_estimator_values[] = {
    {SE_SNR_AUTO, AUTO_DESCRIPTION, "auto"},
    {SE_SNR_DECISION_DIRECTED, "Decision-directed", "decision-directed"},
    {SE_SNR_RECURSIVE, "Recursive: causal, or noncausal with look-ahead", "recursive"},
    {SE_SNR_LEARNED, "A small neural network", "learned"},
    {SE_SNR_FUSED, "Several statistical estimates fused, at low CPU cost", "fused"},
    {},
};

static const SeEnumValue noise_estimator_values[] = {
    {SE_NOISE_AUTO, AUTO_DESCRIPTION, "auto"},
    {SE_NOISE_IMCRA, "Improved minima-controlled recursive averaging", "imcra"},
    {SE_NOISE_MCRA, "Minima-controlled recursive averaging", "mcra"},
    {SE_NOISE_MINIMUM_STATISTICS, "Minimum statistics", "minimum-statistics"},
    {SE_NOISE_SPP, "Averaging by speech presence probability", "spp"},
    {SE_NOISE_EIGEN, "Minimum tracking in the eigendomain", "eigen"},
    {},
};

static const SeEnumValue framing_values[] = {
    {SE_FRAMING_AUTO, AUTO_DESCRIPTION, "auto"},
    {SE_FRAMING_STANDARD, "32 ms of latency, a frame every 8 ms", "standard"},
    {SE_FRAMING_ECONOMY, "32 ms of latency, a frame every 16 ms", "economy"},
    {SE_FRAMING_LOW_LATENCY, "8 ms of latency, a frame every 4 ms", "low-latency"},
    {},
};

static const SeEnumValue presence_weighting_values[] = {
    {SE_WEIGHTING_AUTO, "On for a published algorithm, with all three estimators set", "auto"},
    {SE_WEIGHTING_ON, "Weight the gain by the probability of speech", "on"},
    {SE_WEIGHTING_OFF, "Assume that speech is present", "off"},
    {},
};

static const SeEnumValue link_channels_values[] = {
    {SE_LINK_FALSE, "Independent gains for each channel", "false"},
    {SE_LINK_TRUE, "The same gains for all channels", "true"},
    {SE_LINK_AUTO, "The same gains, except for separate microphones", "auto"},
    {},
};

static const SeEnumValue remove_hum_values[] = {
    {SE_HUM_AUTO, "On with the learned SNR estimator", "auto"},
    {SE_HUM_ON, "Subtract hum where it is detected", "on"},
    {SE_HUM_OFF, "Leave hum to the gains", "off"},
    {},
};

/* Saved presets store these flags by `description`, so the descriptions must not change. */
static const SeEnumValue message_details_values[] = {
    {SE_DETAIL_CHANNELS, "Probability and levels per channel", "channels"},
    {SE_DETAIL_BINS (SE_BINS_PRESENCE), "Speech presence per bin", "presence"},
    {SE_DETAIL_BINS (SE_BINS_NOISE), "Noise density per bin", "noise"},
    {SE_DETAIL_BINS (SE_BINS_PRIOR_SNR), "A priori SNR per bin", "prior-snr"},
    {SE_DETAIL_BINS (SE_BINS_GAIN), "Gain per bin", "gain"},
    {},
};

#define FIELD(value_type, name) .type = SE_VALUE_##value_type, .offset = offsetof (SeSettings, name)

/* clang-format off */
const SeSettingSpec se_setting_specs[SE_SETTING_COUNT] = {
    [SE_SETTING_REDUCTION] = {"reduction", "Reduction",
        "Maximum attenuation of noise in dB (the default depends on the estimator)",
        FIELD (DOUBLE, reduction), .min = 0, .max = 60, .is_controllable = true},
    [SE_SETTING_GAIN_ESTIMATOR] = {"gain-estimator", "Gain estimator",
        "The fidelity criterion and speech model",
        FIELD (ENUM, config.gain), .values = gain_estimator_values},
    [SE_SETTING_SNR_ESTIMATOR] = {"snr-estimator", "SNR estimator",
        "The a priori SNR estimator",
        FIELD (ENUM, config.snr), .values = snr_estimator_values},
    [SE_SETTING_NOISE_ESTIMATOR] = {"noise-estimator", "Noise estimator",
        "The noise tracker",
        FIELD (ENUM, config.noise), .values = noise_estimator_values},
    [SE_SETTING_LOOKAHEAD] = {"lookahead", "Look-ahead",
        "Number of future STFT frames to use; each adds one hop of latency",
        FIELD (INTEGER, config.lookahead), .min = 0, .max = SE_MAX_LOOKAHEAD},
    [SE_SETTING_FRAMING] = {"framing", "Framing",
        "The STFT latency and hop size",
        FIELD (ENUM, config.framing), .values = framing_values},
    [SE_SETTING_NOISE_WINDOW] = {"noise-window", "Noise window",
        "Length of the minimum search in nanoseconds (0 = the tracker's default)",
        FIELD (SECONDS, config.noise_window), .min = 0, .max = 60 * SE_NANOSECONDS_PER_SECOND},
    [SE_SETTING_SNR_SMOOTHING] = {"snr-smoothing", "SNR smoothing",
        "Smoothing factor, alpha or mu, of the SNR estimator (negative = the estimator's default)",
        FIELD (DOUBLE, config.snr_smoothing), .min = SE_SNR_SMOOTHING_UNSET, .max = 1},
    [SE_SETTING_MIN_SNR] = {"min-snr", "Minimum SNR",
        "Floor of the a priori SNR in dB (below -100 = the estimator's default)",
        FIELD (DOUBLE, config.min_snr), .min = SE_MIN_SNR_UNSET, .max = 30},
    [SE_SETTING_PRESENCE_WEIGHTING] = {"presence-weighting", "Presence weighting",
        "Whether the speech presence probability weights the gain",
        FIELD (ENUM, config.presence_weighting), .values = presence_weighting_values},
    [SE_SETTING_LINK_CHANNELS] = {"link-channels", "Link channels",
        "Apply the same gains to all channels, which preserves the stereo image",
        FIELD (ENUM, config.link_channels), .values = link_channels_values},
    [SE_SETTING_REMOVE_HUM] = {"remove-hum", "Remove hum",
        "Whether to subtract the harmonics of 50 or 60 Hz mains hum",
        FIELD (ENUM, config.remove_hum), .values = remove_hum_values},
    [SE_SETTING_KEEP_DTMF] = {"keep-dtmf", "Keep DTMF",
        "Do not attenuate telephone keypad tones (the published algorithms ignore this)",
        FIELD (BOOLEAN, config.keep_dtmf)},
    [SE_SETTING_BYPASS] = {"bypass", "Bypass",
        "Output the input unchanged, with the same latency",
        FIELD (BOOLEAN, bypass), .is_controllable = true},
    [SE_SETTING_RESIDUAL] = {"residual", "Residual",
        "Output the removed signal: the input minus the enhanced audio",
        FIELD (BOOLEAN, residual)},
    [SE_SETTING_FREEZE_NOISE] = {"freeze-noise", "Freeze noise",
        "Stop updating the noise estimate",
        FIELD (BOOLEAN, freeze_noise)},
    [SE_SETTING_NOISE_ESTIMATE] = {"noise-estimate", "Noise estimate",
        "The noise density every 31.25 Hz, in dB re full scale squared per Hz",
        .type = SE_VALUE_ARRAY, .is_read_only = true},
    [SE_SETTING_NOISE_PROFILE] = {"noise-profile", "Noise profile",
        "The initial noise estimate, in the format of noise-estimate",
        .type = SE_VALUE_ARRAY},
    [SE_SETTING_POST_MESSAGES] = {"post-messages", "Post messages",
        "Post a 'specenhance' message for each STFT frame or interval",
        FIELD (BOOLEAN, post_messages)},
    [SE_SETTING_INTERVAL] = {"interval", "Interval",
        "Time between messages in nanoseconds (0 = every STFT frame)",
        FIELD (NANOSECONDS, interval), .min = 0, .max = INFINITY},
    [SE_SETTING_MESSAGE_DETAILS] = {"message-details", "Message details",
        "Arrays to add to each message",
        FIELD (FLAGS, message_details), .values = message_details_values},
    [SE_SETTING_POST_SPEECH_EVENTS] = {"post-speech-events", "Post speech events",
        "Post a 'specenhance-speech' message when speech starts and ends",
        FIELD (BOOLEAN, post_speech_events)},
    [SE_SETTING_SPEECH_THRESHOLD] = {"speech-threshold", "Speech threshold",
        "The speech probability above which a frame is classified as speech",
        FIELD (DOUBLE, speech_threshold), .min = 0, .max = 1},
    [SE_SETTING_SPEECH_HOLD] = {"speech-hold", "Speech hold",
        "VAD hangover: the longest pause that is classified as speech, in nanoseconds",
        FIELD (NANOSECONDS, speech_hold), .min = 0, .max = INFINITY},
    [SE_SETTING_SPEECH_MIN_DURATION] = {"speech-min-duration", "Speech minimum duration",
        "Minimum duration of voice activity that starts a speech event, in nanoseconds",
        FIELD (NANOSECONDS, speech_min_duration), .min = 0, .max = INFINITY},
    [SE_SETTING_AUDIO_LEVEL_META] = {"audio-level-meta", "Audio level meta",
        "Add GstAudioLevelMeta, with the voice activity flag, to each buffer",
        FIELD (BOOLEAN, audio_level_meta)},
};

const SePreset se_built_in_presets[] = {
    {"call", "Conversation and monitoring, with 8 ms of latency",
        (const SeAssignment[]){{"framing", "low-latency"}, {}}},
    {"light", "Many channels or a slow CPU, without the neural network",
        (const SeAssignment[]){{"snr-estimator", "fused"}, {}}},
    {"recording", "Files, where latency does not matter",
        (const SeAssignment[]){{"lookahead", "3"}, {}}},
    {"textbook", "The published OM-LSA with IMCRA, which stays the same between releases",
        (const SeAssignment[]){
            {"gain-estimator", "lsa"},
            {"snr-estimator", "decision-directed"},
            {"noise-estimator", "imcra"},
            {"framing", "standard"},
            {"noise-window", "960000000"},
            {"snr-smoothing", "0.92"},
            {"min-snr", "-25"},
            {"presence-weighting", "on"},
            {"link-channels", "false"},
            {"reduction", "20"},
            {}}},
    {"voice", "The neural network, regardless of the other settings",
        (const SeAssignment[]){{"snr-estimator", "learned"}, {}}},
    {},
};
/* clang-format on */

const SePreset *
se_find_built_in_preset (const char *name)
{
  for (const SePreset *preset = se_built_in_presets; preset->name; preset++)
    if (strcmp (name, preset->name) == 0)
      return preset;
  return nullptr;
}
