/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The long-term (modal) noise spectrum of a stream, which is robust to fades, silences and speech
 * that leaks into the tracker's estimate. */
#pragma once

#include "base/arena.h"
#include "base/params.h"
#include "simd/simd.h"

constexpr int SE_NOISE_CLUSTER_COUNT = 6;

/* The mean of the noise estimates with about the same level. */
typedef struct {
  float estimate_count;
  float level; /* their mean log power */
  float *mean;
} SeNoiseCluster;

typedef struct {
  int bin_count, level_bin_count;
  SeNoiseCluster clusters[SE_NOISE_CLUSTER_COUNT];
} SeLongTermNoise;

void se_long_term_noise_init (SeLongTermNoise *long_term_noise, SeArena *arena,
                              const SeParams *params) SE_PER_CPU (se_long_term_noise_init);
void se_long_term_noise_reset (SeLongTermNoise *long_term_noise)
    SE_PER_CPU (se_long_term_noise_reset);

/* Adds the per-bin power `noise`. Calls must be evenly spaced in time, because `estimate_count`
 * measures a cluster's duration. */
void se_long_term_noise_add_estimate (SeLongTermNoise *long_term_noise, const float *noise)
    SE_PER_CPU (se_long_term_noise_add_estimate);

/* Returns null until an estimate has been added. */
const float *se_long_term_noise_get_spectrum (const SeLongTermNoise *long_term_noise)
    SE_PER_CPU (se_long_term_noise_get_spectrum);
