/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The defaults and capabilities of each estimator, as one table row per estimator. */
#pragma once

#include "types.h"

typedef enum {
  SE_WINDOW_HAMMING,    /* as in Cohen and Gannot 2008 */
  SE_WINDOW_SINE,       /* `fused` and `learned` were fitted with this window. */
  SE_WINDOW_ASYMMETRIC, /* for low latency: a long rise and a short fall (Mauler and Martin 2007) */
} SeWindow;

typedef struct {
  double default_reduction_db;
  double rumble_cutoff_hz; /* Bins below it have a gain floor of Gmin squared. */
  SeWindow window;         /* for analysis, unless the framing is SE_FRAMING_LOW_LATENCY */
  SeGainKind default_gain;
  SeFraming default_framing;
  bool forces_dc_to_floor;        /* The gain of bin 0 is always its floor. */
  bool supports_standard_framing; /* It works at 75% overlap. */
  bool uses_lookahead;
  bool uses_smoothing_settings; /* It reads `snr_smoothing` and `min_snr`. */
  bool uses_presence_weighting; /* by default, if neither `gain` nor `noise` is auto */
  bool uses_gain_feedback;      /* It reads its channel's gains, so channels cannot share it. */
  bool is_published;            /* Its output must not change between releases. */
  bool removes_hum;             /* by default */
  bool vad_requires_voicing;    /* The VAD threshold rises while no voiced frame is recent. */
} SeSnrTraits;

typedef struct {
  bool uses_prior_snr;
  bool uses_eigendomain;
} SeGainTraits;

typedef struct {
  bool uses_prior_snr;
  bool uses_eigendomain;
  bool uses_noise_window; /* It has a minimum search, whose length `noise_window` sets. */
} SeNoiseTraits;

/* `kind` must not be SE_SNR_AUTO. */
const SeSnrTraits *se_get_snr_traits (SeSnrKind kind);
const SeGainTraits *se_get_gain_traits (SeGainKind kind);
const SeNoiseTraits *se_get_noise_traits (SeNoiseKind kind);

/* Returns true if the gain rule or the tracker of `config` needs each frame's eigenbasis. */
bool se_uses_eigendomain (const SeConfig *config);
