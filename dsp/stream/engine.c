/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Processes one hop of all channels: deinterleaving, hum cancellation, STFT analysis, the chains,
 * STFT synthesis and interleaving.
 */
#include "base/bins.h"
#include "chain/chain.h"
#include "enhancer.h"
#include "stream/dispatch.h"
#include "stream/long_term_noise.h"
#include "stream/sample_converter.h"
#include "stream/stft.h"
#include "tones/dtmf_detector.h"
#include "tones/hum_canceller.h"

constexpr double LONG_TERM_NOISE_INTERVAL_SECONDS = 0.064;

typedef struct {
  SeStftChannel stft;
  SeFrame *frame; /* null for an LFE channel, as is `noise` */
  SeNoiseStage *noise;
  SeHumCanceller *hum; /* null if it is disabled or the channel is LFE, as is `dtmf` */
  SeDtmfDetector *dtmf;
} Channel;

struct SeEngine {
  const SeParams *params;
  SeSampleConverter converter;
  SeStft stft;
  int channel_count;
  Channel *channels;
  float *output[SE_MAX_CHANNELS];

  /* `channel_indices`, `queues` and `gains` have `enhanced_count` entries, one per channel that is
   * not LFE. `chain_count` is 1 if those channels share a chain, and `enhanced_count` otherwise. */
  int enhanced_count;
  int channel_indices[SE_MAX_CHANNELS];
  const SeSpectrum *queues[SE_MAX_CHANNELS];
  const SeGains *gains[SE_MAX_CHANNELS];
  int chain_count;
  SeChain *chains;
  SeLinkMode link_mode;

  SeLongTermNoise long_term_noise;
  int long_term_interval, frames_since_long_term_update;
  bool is_drained; /* No hop has been analysed since clear_audio. */

  float *ones, *zeros;
  float *scratch[2];
};

static Channel *
get_enhanced_channel (const SeEngine *self, int index)
{
  return &self->channels[self->channel_indices[index]];
}

static bool
create_chains (SeEngine *self, SeArena *arena, const char **error)
{
  const int group_size = self->link_mode == SE_LINK_FALSE
                             ? 1
                             : se_channel_link_get_group_size (self->params, self->enhanced_count);
  self->chains = se_arena_alloc (arena, self->channel_count * sizeof (SeChain));
  for (int first = 0; first < self->enhanced_count; first += group_size) {
    SeChain *chain = &self->chains[self->chain_count++];
    if (!se_chain_init (chain, arena, self->params, group_size, self->link_mode == SE_LINK_AUTO,
                        error))
      return false;
    for (int i = 0; i < group_size; i++) {
      Channel *channel = get_enhanced_channel (self, first + i);
      channel->frame = &chain->frames[i];
      channel->noise = &chain->stages[i].noise;
      self->gains[first + i] = &chain->stages[i].gain.gains;
    }
  }
  return true;
}

static SeEngine *
create_engine (SeArena *arena, const SeParams *params, const SeStreamInfo *stream,
               const char **error)
{
  SeEngine *self = se_arena_alloc (arena, sizeof *self);
  self->params = params;
  se_sample_converter_init (&self->converter, arena, stream, params->hop_size);
  se_stft_init (&self->stft, arena, params);
  se_long_term_noise_init (&self->long_term_noise, arena, params);
  self->long_term_interval = se_seconds_to_frames (params, LONG_TERM_NOISE_INTERVAL_SECONDS);
  self->scratch[0] = se_arena_alloc_floats (arena, params->bin_count);
  self->scratch[1] = se_arena_alloc_floats (arena, params->bin_count);
  self->zeros = se_arena_alloc_floats (arena, params->bin_count);
  self->ones = se_arena_alloc_floats (arena, params->bin_count);
  fill_bins (self->ones, 1, params->bin_count);

  self->channel_count = stream->channel_count;
  self->link_mode = se_config_resolve (&params->config, stream).link_channels;
  self->channels = se_arena_alloc (arena, self->channel_count * sizeof (Channel));
  for (int c = 0; c < self->channel_count; c++) {
    self->output[c] = se_arena_alloc_floats (arena, params->hop_size);
    se_stft_channel_init (&self->channels[c].stft, arena, params);
    if (stream->lfe_mask >> c & 1)
      continue;
    if (params->config.remove_hum == SE_HUM_ON)
      self->channels[c].hum = se_hum_canceller_new (arena, params);
    if (params->config.keep_dtmf)
      self->channels[c].dtmf = se_dtmf_detector_new (arena, params);
    self->channel_indices[self->enhanced_count] = c;
    self->queues[self->enhanced_count++] = self->channels[c].stft.queue;
  }
  return create_chains (self, arena, error) ? self : nullptr;
}

/* `hop` is the newest hop of the channel's `history`. */
static void
analyse_channel (SeEngine *self, Channel *channel, float *hop, bool has_gap)
{
  const SeParams *params = self->params;
  if (channel->hum)
    se_hum_canceller_subtract_hum (channel->hum, hop);
  se_stft_analyse (&self->stft, &channel->stft, has_gap);
  const SeSpectrum *newest = &channel->stft.queue[params->config.lookahead];
  if (channel->hum)
    se_hum_canceller_push_spectrum (channel->hum, newest);
  if (channel->dtmf)
    se_dtmf_detector_push_frame (channel->dtmf, newest, hop + params->hop_size - params->fft_size);
}

static bool
analyse_hop (SeEngine *self, const void *hop, bool has_gap)
{
  float *planes[SE_MAX_CHANNELS];
  for (int c = 0; c < self->channel_count; c++)
    planes[c] = se_stft_channel_advance (&self->channels[c].stft, self->params);
  const bool is_valid = se_sample_converter_deinterleave (&self->converter, hop, planes);
  for (int c = 0; c < self->channel_count; c++)
    analyse_channel (self, &self->channels[c], planes[c], has_gap);
  for (int i = 0; i < self->chain_count; i++)
    se_chain_push_spectra (&self->chains[i], self->queues + i);
  self->is_drained = false;
  return is_valid;
}

static void
fill_reports (SeEngine *self, SeChannelReport *reports)
{
  SeChannelReport *enhanced_reports[SE_MAX_CHANNELS];
  for (int c = 0; c < self->channel_count; c++)
    reports[c] = (SeChannelReport){.bins = {[SE_BINS_PRESENCE] = self->zeros,
                                            [SE_BINS_NOISE] = self->zeros,
                                            [SE_BINS_PRIOR_SNR] = self->zeros,
                                            [SE_BINS_GAIN] = self->ones}};
  for (int i = 0; i < self->enhanced_count; i++)
    enhanced_reports[i] = &reports[self->channel_indices[i]];
  for (int i = 0; i < self->chain_count; i++)
    se_chain_fill_reports (&self->chains[i], enhanced_reports + i);
}

/* `bypass` replaces the gains with 1, and `residual` with 1 minus the gain. */
static void
synthesise_channel (SeEngine *self, int channel, const SeControls *controls)
{
  const SeFrame *frame = self->channels[channel].frame;
  const float *real_part_gain = frame ? frame->real_part_gain : self->ones;
  const float *imag_part_gain = frame ? frame->imag_part_gain : self->ones;
  if (controls->bypass) {
    real_part_gain = imag_part_gain = self->ones;
  } else if (controls->residual) {
    SE_FOR_VECTORS (k, self->params->bin_count) {
      store (self->scratch[0] + k, 1 - load (real_part_gain + k));
      store (self->scratch[1] + k, 1 - load (imag_part_gain + k));
    }
    real_part_gain = self->scratch[0];
    imag_part_gain = self->scratch[1];
  }
  se_stft_synthesise (&self->stft, &self->channels[channel].stft, real_part_gain, imag_part_gain,
                      self->output[channel]);
  if (self->channels[channel].hum)
    se_hum_canceller_restore_hum (self->channels[channel].hum, controls, self->output[channel]);
}

/* Returns false if no channel has an estimate. */
static bool
average_current_noise (const SeEngine *self, float *power)
{
  bool has_estimate = false;
  fill_bins (power, 0, self->params->bin_count);
  for (int i = 0; i < self->enhanced_count; i++) {
    const SeFrame *frame = get_enhanced_channel (self, i)->frame;
    add_scaled_bins (power, frame->noise, 1 / (float)self->enhanced_count, self->params->bin_count);
    has_estimate |= frame->has_noise_estimate;
  }
  return has_estimate;
}

/* While an estimate is frozen, `long_term_noise` stays empty, so get_mean_noise returns the frozen
 * estimate. */
static void
update_long_term_noise (SeEngine *self)
{
  bool has_full_window = false, is_frozen = false;
  for (int i = 0; i < self->enhanced_count; i++) {
    has_full_window |= self->queues[i]->window_is_full;
    is_frozen |= get_enhanced_channel (self, i)->frame->noise_is_frozen;
  }
  if (is_frozen) {
    se_long_term_noise_reset (&self->long_term_noise);
  } else if (has_full_window && ++self->frames_since_long_term_update == self->long_term_interval) {
    self->frames_since_long_term_update = 0;
    average_current_noise (self, self->scratch[0]);
    se_long_term_noise_add_estimate (&self->long_term_noise, self->scratch[0]);
  }
}

static void
keep_dtmf_tones (const SeEngine *self)
{
  for (int i = 0; self->params->config.keep_dtmf && i < self->enhanced_count; i++) {
    const SeDtmfDetector *detector = get_enhanced_channel (self, i)->dtmf;
    se_dtmf_detector_keep_tones (detector, self->gains[i]->real_part);
    se_dtmf_detector_keep_tones (detector, self->gains[i]->imag_part);
  }
}

static bool
is_linked (const SeEngine *self)
{
  return self->link_mode == SE_LINK_AUTO ? self->chains->is_linked
                                         : self->link_mode == SE_LINK_TRUE;
}

static const void *
enhance_frame (SeEngine *self, const SeControls *controls, SeChannelReport *reports)
{
  for (int i = 0; i < self->chain_count; i++)
    se_chain_compute_gains (&self->chains[i], self->queues + i, controls);
  keep_dtmf_tones (self);
  if (is_linked (self) && self->enhanced_count > 1)
    se_channel_link_apply_max_gains (self->gains, self->enhanced_count, self->params->bin_count);
  update_long_term_noise (self);
  if (controls->report_enabled)
    fill_reports (self, reports);
  for (int c = 0; c < self->channel_count; c++)
    synthesise_channel (self, c, controls);
  return se_sample_converter_interleave (&self->converter, self->output);
}

static void
clear_audio (SeEngine *self)
{
  for (int c = 0; c < self->channel_count; c++) {
    se_stft_channel_clear (&self->channels[c].stft, self->params);
    if (self->channels[c].hum)
      se_hum_canceller_clear (self->channels[c].hum);
  }
  self->is_drained = true;
}

static void
set_noise (SeEngine *self, int channel_index, const float *power, int bin_count)
{
  const Channel *channel = &self->channels[channel_index];
  if (channel->noise)
    se_noise_set_profile (channel->noise, channel->frame, power, bin_count);
  se_long_term_noise_reset (&self->long_term_noise);
}

static bool
get_noise (const SeEngine *self, int channel_index, float *power)
{
  const Channel *channel = &self->channels[channel_index];
  if (!channel->noise)
    return false;
  copy_bins (power, channel->frame->noise, self->params->bin_count);
  return se_noise_has_converged (channel->noise);
}

static bool
get_mean_noise (const SeEngine *self, float *power)
{
  const float *long_term =
      self->is_drained ? se_long_term_noise_get_spectrum (&self->long_term_noise) : nullptr;
  if (!long_term)
    return average_current_noise (self, power);
  copy_bins (power, long_term, self->params->bin_count);
  return true;
}

extern const SeEngineOps se_engine_ops SE_PER_CPU (se_engine_ops);
const SeEngineOps se_engine_ops = {
    .name = SE_STRINGIFY (SE_CPU),
    .init_thread_safety = se_fft_init_thread_safety,
    .create = create_engine,
    .analyse_hop = analyse_hop,
    .enhance_frame = enhance_frame,
    .clear_audio = clear_audio,
    .set_noise = set_noise,
    .get_noise = get_noise,
    .get_mean_noise = get_mean_noise,
};
