/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The learned estimator: a network estimates the a priori SNR from the spectra alone, without the
 * noise estimate. */
#include "learned/features.h"
#include "learned/network.h"
#include "learned/weights.h"
#include "snr/snr.h"

typedef struct {
  int band_count;
  SeFeatures *features;
  const SeGraph *graph;
  SeNetwork *network;
  /* A ring buffer that delays the outputs by any look-ahead beyond graph->max_lookahead. */
  SeNetworkOutput *outputs;
  int output_count, oldest_index;
  /* Subtracted from the VAD logit. In a partly filled window any sound resembles a word's onset,
   * and so do fluctuations of the noise until the RNN states have adapted to it. */
  float startup_logit_bias, bias_decay;
} Learned;

static const SeGraph *const graphs[] = {
    [SE_FRAMING_ECONOMY] = &se_economy_graph,
    [SE_FRAMING_LOW_LATENCY] = &se_low_latency_graph,
};

static void *
create_estimator (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  const SeFraming framing = params->config.framing;
  const int lookahead = params->config.lookahead, max_lookahead = graphs[framing]->max_lookahead;
  const int network_lookahead = lookahead < max_lookahead ? lookahead : max_lookahead;

  Learned *self = se_arena_alloc (arena, sizeof *self);
  self->band_count = se_count_present_bands (params);
  self->features = se_features_new (arena, params, self->band_count, frame->channel_count);
  self->graph = graphs[framing];
  self->network = self->graph->create (arena, se_get_model_weights (framing), network_lookahead);
  self->output_count = lookahead - network_lookahead + 1;
  self->outputs = se_arena_alloc (arena, self->output_count * sizeof (SeNetworkOutput));
  self->startup_logit_bias = SE_STARTUP_LOGIT_BIAS;
  self->bias_decay = (float)exp (-params->hop_seconds / SE_STARTUP_BIAS_SECONDS);
  return self;
}

static void
push_spectra (void *state, const SeSpectrum *spectra)
{
  Learned *self = state;
  self->graph->process_frame (self->network, se_features_extract (self->features, spectra),
                              &self->outputs[self->oldest_index]);
  self->oldest_index = (self->oldest_index + 1) % self->output_count;
}

static void
estimate_snr (void *state, const SeFrame *frame, SeSnrEstimate *estimate)
{
  Learned *self = state;
  const SeNetworkOutput *output = &self->outputs[self->oldest_index];
  float band_snr[SE_BAND_COUNT];
  SE_FOR_VECTORS (band, SE_BAND_COUNT)
    store (band_snr + band,
           vec_exp (clamp (load (output->log_snr + band), -SE_LOG_SNR_LIMIT, SE_LOG_SNR_LIMIT)));
  se_expand_bands_to_bins (band_snr, self->band_count, estimate->snr, frame->bin_count);

  const float probability = output->speech_probability;
  const float bias =
      frame->spectrum->window_is_full ? self->startup_logit_bias : SE_STARTUP_LOGIT_BIAS;
  estimate->speech_probability = probability / (probability + (1 - probability) * expf (bias));
  self->startup_logit_bias *= self->bias_decay;
}

const SeSnrEstimator se_learned = {create_estimator, estimate_snr, push_spectra};
