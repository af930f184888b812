/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The limits and plain data types that all layers of the DSP share with its callers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* These are macros because the element's caps string stringifies them. */
#define SE_MIN_RATE 8000
#define SE_MAX_RATE 192000
#define SE_MAX_CHANNELS 64

constexpr int SE_MAX_LOOKAHEAD = 16; /* STFT frames */

/* A float sample of greater magnitude is invalid and is read as 0, as NaN is. The limit is 8 times
 * 32768, so that floats scaled like 16-bit integers are valid. */
constexpr float SE_MAX_SAMPLE_VALUE = 262144.0f;

/* Entry i of a noise profile is the one-sided power spectral density at i * SE_PROFILE_STEP_HZ, in
 * dB re full scale^2/Hz. */
constexpr double SE_PROFILE_STEP_HZ = 31.25;
constexpr int SE_PROFILE_MAX_ENTRIES = 3073;
constexpr double SE_PROFILE_MIN_DB = -250.0;
constexpr double SE_PROFILE_MAX_DB = 130.0;

/* A negative `snr_smoothing`, or a `min_snr` below SE_MIN_SNR_LOWER_LIMIT, selects the estimator's
 * default. */
constexpr double SE_SNR_SMOOTHING_UNSET = -1.0;
constexpr double SE_MIN_SNR_UNSET = -999.0;
constexpr double SE_MIN_SNR_LOWER_LIMIT = -100.0;

typedef enum { SE_FORMAT_S16, SE_FORMAT_S32, SE_FORMAT_F32, SE_FORMAT_F64 } SeSampleFormat;

/* The numeric values of the following enums are public, as the values of element properties. */
typedef enum {
  SE_GAIN_AUTO,
  SE_GAIN_LSA,
  SE_GAIN_STSA,
  SE_GAIN_WIENER,
  SE_GAIN_MMSE_GAMMA,
  SE_GAIN_MMSE_LAPLACE,
  SE_GAIN_SUBTRACTION,
  SE_GAIN_SUBSPACE,
} SeGainKind;

typedef enum {
  SE_SNR_AUTO,
  SE_SNR_DECISION_DIRECTED,
  SE_SNR_RECURSIVE,
  SE_SNR_LEARNED,
  SE_SNR_FUSED,
} SeSnrKind;

typedef enum {
  SE_NOISE_AUTO,
  SE_NOISE_IMCRA,
  SE_NOISE_MCRA,
  SE_NOISE_MINIMUM_STATISTICS,
  SE_NOISE_SPP,
  SE_NOISE_EIGEN,
} SeNoiseKind;

typedef enum {
  SE_FRAMING_AUTO,
  SE_FRAMING_STANDARD,
  SE_FRAMING_ECONOMY,
  SE_FRAMING_LOW_LATENCY,
} SeFraming;

typedef enum { SE_WEIGHTING_AUTO, SE_WEIGHTING_ON, SE_WEIGHTING_OFF } SeWeightingMode;

typedef enum { SE_HUM_AUTO, SE_HUM_ON, SE_HUM_OFF } SeHumMode;

/* Linked channels get the same gains. SE_LINK_AUTO links them if the stream `has_positions`. It
 * remains in a resolved configuration if the signal decides: see chain/link_detector.h. */
typedef enum { SE_LINK_FALSE, SE_LINK_TRUE, SE_LINK_AUTO } SeLinkMode;

/* The settings that are constant for an enhancer's lifetime. */
typedef struct {
  SeGainKind gain;
  SeSnrKind snr;
  SeNoiseKind noise;
  SeFraming framing;
  SeWeightingMode presence_weighting;
  int lookahead;       /* STFT frames */
  double noise_window; /* seconds; 0 selects the tracker's default */
  double snr_smoothing;
  double min_snr; /* dB */
  SeLinkMode link_channels;
  SeHumMode remove_hum;
  bool keep_dtmf;
  bool has_user_noise_estimate; /* The user has set a noise profile or frozen the estimate. */
} SeConfig;

#define SE_CONFIG_DEFAULT                                                                          \
  {.snr_smoothing = SE_SNR_SMOOTHING_UNSET,                                                        \
   .min_snr = SE_MIN_SNR_UNSET,                                                                    \
   .link_channels = SE_LINK_AUTO,                                                                  \
   .keep_dtmf = true}

typedef struct {
  SeSampleFormat format;
  int rate; /* Hz */
  int channel_count;
  bool has_positions; /* false if the channels have no speaker positions */
  uint64_t lfe_mask;  /* Bit c marks channel c as low-frequency effects (LFE), which is bypassed. */
} SeStreamInfo;

/* The settings that may change at every STFT frame. */
typedef struct {
  double reduction; /* the maximum attenuation, in dB */
  bool bypass;
  bool residual;
  bool freeze_noise;
  bool report_enabled;          /* Fill the SeFrameReport. */
  bool presence_report_enabled; /* Compute SE_BINS_PRESENCE even if the gain does not use it. */
} SeControls;

typedef enum {
  SE_BINS_PRESENCE,
  SE_BINS_NOISE,
  SE_BINS_PRIOR_SNR,
  SE_BINS_GAIN,
  SE_BINS_COUNT,
} SeBinQuantity;

/* One channel's statistics for one STFT frame. Powers are means over the bins. */
typedef struct {
  float speech_probability;
  float noise_power;
  float speech_power;
  const float *bins[SE_BINS_COUNT]; /* per-bin arrays, indexed by SeBinQuantity */
} SeChannelReport;

/* The statistics of one STFT frame. `start` and `length` give the hop at the frame's centre, in
 * samples per channel, clipped to the input. It is valid until the next frame is processed. */
typedef struct {
  int64_t start;
  int length;
  float speech_probability; /* the maximum over the channels */
  const SeChannelReport *channels;
} SeFrameReport;
