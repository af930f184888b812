/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Noise estimates are clustered by level, and the cluster with the highest score is the result. The
 * estimate passes through several levels during a fade or a word, so those clusters stay small. */
#include "stream/long_term_noise.h"

#include "base/bins.h"

constexpr int LEVEL_BAND_END_HZ = 4000;
constexpr float CLUSTER_RADIUS = 0.7f; /* in natural log of power: 3 dB */

/* A cluster's score is its size, doubled for each 10 dB of level, so that a long dithered silence
 * does not outscore the real noise. */
constexpr float LEVEL_EXPONENT = 0.3f;

void
se_long_term_noise_init (SeLongTermNoise *self, SeArena *arena, const SeParams *params)
{
  self->bin_count = params->bin_count;
  self->level_bin_count = se_hz_to_bin (params, LEVEL_BAND_END_HZ);
  for (int i = 0; i < SE_NOISE_CLUSTER_COUNT; i++)
    self->clusters[i].mean = se_arena_alloc_floats (arena, params->bin_count);
}

void
se_long_term_noise_reset (SeLongTermNoise *self)
{
  for (int i = 0; i < SE_NOISE_CLUSTER_COUNT; i++)
    self->clusters[i].estimate_count = 0;
}

static float
compute_score (const SeNoiseCluster *cluster)
{
  return cluster->estimate_count * expf (LEVEL_EXPONENT * cluster->level);
}

/* Returns the nearest cluster within CLUSTER_RADIUS of `level`. If there is none, it empties and
 * returns the cluster with the lowest score. */
static SeNoiseCluster *
find_cluster (SeLongTermNoise *self, float level)
{
  SeNoiseCluster *nearest = nullptr;
  float distance = CLUSTER_RADIUS;
  for (SeNoiseCluster *cluster = self->clusters; cluster < self->clusters + SE_NOISE_CLUSTER_COUNT;
       cluster++) {
    if (cluster->estimate_count > 0 && fabsf (cluster->level - level) < distance) {
      distance = fabsf (cluster->level - level);
      nearest = cluster;
    }
  }
  if (nearest)
    return nearest;

  SeNoiseCluster *lowest_scoring = self->clusters;
  for (int i = 1; i < SE_NOISE_CLUSTER_COUNT; i++)
    if (compute_score (&self->clusters[i]) < compute_score (lowest_scoring))
      lowest_scoring = &self->clusters[i];
  lowest_scoring->estimate_count = 0;
  return lowest_scoring;
}

void
se_long_term_noise_add_estimate (SeLongTermNoise *self, const float *noise)
{
  Vec log_sum = {};
  SE_FOR_VECTORS (k, self->level_bin_count)
    log_sum += mask_bin_range (log_approx (load (noise + k)), k, 0, self->level_bin_count);
  const float level = sum_lanes (log_sum) / (float)self->level_bin_count;

  SeNoiseCluster *cluster = find_cluster (self, level);
  const float smoothing_factor = 1 - 1 / ++cluster->estimate_count;
  cluster->level = smoothing_factor * cluster->level + (1 - smoothing_factor) * level;
  SE_FOR_VECTORS (k, self->bin_count)
    update_average_in_place (cluster->mean + k, load (noise + k), smoothing_factor);
}

const float *
se_long_term_noise_get_spectrum (const SeLongTermNoise *self)
{
  const SeNoiseCluster *best = self->clusters;
  for (int i = 1; i < SE_NOISE_CLUSTER_COUNT; i++)
    if (compute_score (&self->clusters[i]) > compute_score (best))
      best = &self->clusters[i];
  return best->estimate_count > 0 ? best->mean : nullptr;
}
