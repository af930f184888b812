/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One channel's STFT frame, which the stages of the chain read and write. Arrays are per bin and
 * come from the arena. Equation numbers are those of Cohen and Gannot 2008. */
#pragma once

#include "base/arena.h"
#include "base/params.h"
#include "simd/vmath.h"

/* Powers are scaled so that white noise of variance v has mean v. SE_POWER_FLOOR is far below any
 * recording, so results do not depend on the input level, and its square is a normal float. */
constexpr float SE_POWER_FLOOR = 1e-18f;
constexpr float SE_MAX_SNR = 1e12f;

typedef struct {
  float *re, *im;      /* Y (44.1) */
  float *power;        /* |Y|^2, mirrored into its margins */
  bool window_is_full; /* No hop in the window is digital silence, a gap or padding. */
  bool is_silent;      /* Every hop in the window is digital silence. */
} SeSpectrum;

static inline SeSpectrum
se_spectrum_new (SeArena *arena, int bin_count)
{
  return (SeSpectrum){.re = se_arena_alloc_floats (arena, bin_count),
                      .im = se_arena_alloc_floats (arena, bin_count),
                      .power = se_arena_alloc_floats (arena, bin_count)};
}

typedef struct SeEigenBands SeEigenBands;
typedef struct SeSpeechModel SeSpeechModel;

/* Each stage owns the arrays that it writes, and the other stages read them through these pointers.
 * Until a stage has run on this frame, its fields hold the previous frame's values. */
typedef struct {
  /* Written by chain/chain.c. */
  int bin_count;
  int channel_count; /* the number of linked channels that this frame combines, or 1 */
  const SeSpectrum *spectrum;
  const float *future_power[SE_MAX_LOOKAHEAD]; /* of the next `future_count` frames */
  int future_count;
  SeEigenBands *eigen; /* null unless se_uses_eigendomain; those estimators also write to it */

  /* Written by noise/noise.c and its tracker, or by chain/channel_link.c for linked channels. */
  const float *noise;
  const float *posterior_snr; /* gamma (44.30) */
  bool has_noise_estimate, noise_is_frozen;
  bool noise_is_provisional, noise_was_reinitialized; /* See noise/tracker.h. */

  /* Written by the a priori SNR estimator. */
  const float *prior_snr; /* xi (44.20) */

  /* Written by the gain rule, as in SeGains. se_gain_apply then weights and limits the gains. */
  const SeSpeechModel *speech_model;
  const float *real_part_gain, *imag_part_gain, *speech_snr;

  /* Written by chain/presence.c, if the gain or a report uses it. */
  const float *presence; /* p (44.6) */
} SeFrame;

/* Returns W of (44.30). */
static inline Vec
compute_wiener_gain (Vec prior_snr)
{
  return prior_snr / (1 + prior_snr);
}

/* Returns power / noise, clamped to +-120 dB, the range over which the gain rules are tested. */
static inline Vec
compute_snr (Vec power, Vec noise)
{
  return clamp (power / noise, 1 / SE_MAX_SNR, SE_MAX_SNR);
}
