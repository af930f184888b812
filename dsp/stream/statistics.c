/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Levels and averages for the messages. */
#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "chain/config.h"
#include "enhancer.h"
#include "stream/profile.h"

constexpr double MIN_LEVEL_DB = -120.0;

typedef struct {
  double speech_probability, noise_power, speech_power;
} ChannelSums;

struct SeStatistics {
  SeArena arena;
  SeParams params;
  int channel_count;
  uint64_t lfe_mask;  /* channels excluded from the means; 0 if all channels are LFE */
  int enhanced_count; /* the number of other channels */
  double frame_count;
  double speech_probability; /* the sum of each frame's maximum over the channels */
  ChannelSums channel_sums[SE_MAX_CHANNELS];
  double spectrum_counts[SE_BINS_COUNT]; /* the number of spectra summed in each of `bins` */
  double *bins[SE_BINS_COUNT];
};

SeStatistics *
se_statistics_new (const SeConfig *config, const SeStreamInfo *stream)
{
  SeArena arena = {};
  SeStatistics *self = se_arena_alloc (&arena, sizeof *self);
  self->params = se_config_get_params (config, stream->rate);
  self->channel_count = stream->channel_count;
  self->enhanced_count = stream->channel_count - __builtin_popcountll (stream->lfe_mask);
  if (self->enhanced_count > 0)
    self->lfe_mask = stream->lfe_mask;
  else
    self->enhanced_count = stream->channel_count;
  for (int quantity = 0; quantity < SE_BINS_COUNT; quantity++)
    self->bins[quantity] = se_arena_alloc (&arena, self->params.bin_count * sizeof (double));
  self->arena = arena;
  return self;
}

void
se_statistics_free (SeStatistics *self)
{
  SeArena arena = self->arena;
  se_arena_clear (&arena);
}

void
se_statistics_clear (SeStatistics *self)
{
  self->frame_count = self->speech_probability = 0;
  memset (self->channel_sums, 0, self->channel_count * sizeof (ChannelSums));
  for (int quantity = 0; quantity < SE_BINS_COUNT; quantity++) {
    if (self->spectrum_counts[quantity] > 0)
      memset (self->bins[quantity], 0, self->params.bin_count * sizeof (double));
    self->spectrum_counts[quantity] = 0;
  }
}

void
se_statistics_add_report (SeStatistics *self, const SeFrameReport *report, unsigned quantity_mask)
{
  self->frame_count++;
  self->speech_probability += report->speech_probability;
  for (int c = 0; c < self->channel_count; c++) {
    if (self->lfe_mask >> c & 1)
      continue;
    const SeChannelReport *channel = &report->channels[c];
    self->channel_sums[c].speech_probability += channel->speech_probability;
    self->channel_sums[c].noise_power += channel->noise_power;
    self->channel_sums[c].speech_power += channel->speech_power;
    for (int quantity = 0; quantity < SE_BINS_COUNT; quantity++) {
      if (!(quantity_mask >> quantity & 1))
        continue;
      self->spectrum_counts[quantity]++;
      for (int k = 0; k < self->params.bin_count; k++)
        self->bins[quantity][k] += channel->bins[quantity][k];
    }
  }
}

double
se_power_to_db (double ratio)
{
  return fmax (10 * log10 (ratio), MIN_LEVEL_DB);
}

SeLevels
se_statistics_get_levels (const SeStatistics *self, int channel)
{
  ChannelSums sums = {.speech_probability = self->speech_probability};
  if (channel == SE_ALL_CHANNELS) {
    for (int c = 0; c < self->channel_count; c++) {
      sums.noise_power += self->channel_sums[c].noise_power / self->enhanced_count;
      sums.speech_power += self->channel_sums[c].speech_power / self->enhanced_count;
    }
  } else {
    sums = self->channel_sums[channel];
  }
  return (SeLevels){
      .speech_probability = sums.speech_probability / self->frame_count,
      .noise_level = se_power_to_db (sums.noise_power / self->frame_count),
      .snr = se_power_to_db (sums.speech_power / sums.noise_power),
  };
}

int
se_statistics_get_bin_count (const SeStatistics *self)
{
  return self->params.bin_count;
}

double
se_statistics_get_bin_width (const SeStatistics *self)
{
  return self->params.bin_hz;
}

double
se_statistics_get_bin_mean (const SeStatistics *self, SeBinQuantity quantity, int bin)
{
  const double mean = self->bins[quantity][bin] / self->spectrum_counts[quantity];
  if (quantity == SE_BINS_NOISE)
    return se_power_to_density_db (mean, self->params.rate);
  return quantity == SE_BINS_PRIOR_SNR ? se_power_to_db (mean) : mean;
}
