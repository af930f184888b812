/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "chain/chain.h"

#include "base/bins.h"
#include "eigen/bands.h"

static void
init_channel (SeChannelStages *stages, SeFrame *frame, SeArena *arena, const SeParams *params)
{
  frame->bin_count = params->bin_count;
  frame->channel_count = 1;
  if (se_uses_eigendomain (&params->config))
    frame->eigen = se_eigen_bands_new (arena, params);
  se_noise_init (&stages->noise, arena, params, frame);
  se_gain_init (&stages->gain, arena, params, frame);
  se_presence_init (&stages->presence, arena, params, frame);
  se_reporter_init (&stages->reporter, arena, params);
}

static void
init_snr_stage (const SeChain *self, SeSnrStage *stage, SeArena *arena, SeFrame *frame)
{
  stage->estimate = (SeSnrEstimate){se_arena_alloc_floats (arena, self->params->bin_count),
                                    .speech_probability = -1};
  frame->prior_snr = stage->estimate.snr;
  stage->state = self->snr->create_state (arena, self->params, frame);
}

static const SeSnrEstimate *
get_snr_estimate (const SeChain *self, int channel)
{
  return self->is_linked ? &self->shared_snr.estimate : &self->stages[channel].snr.estimate;
}

bool
se_chain_init (SeChain *self, SeArena *arena, const SeParams *params, int channel_count,
               bool detects_link, const char **error)
{
  self->params = params;
  self->channel_count = channel_count;
  self->is_linked = channel_count > 1;
  self->snr = se_get_snr_estimator (params->config.snr);
  if (!self->snr) {
    *error = "snr-estimator=learned needs the \"learned\" feature, which this build leaves out.";
    return false;
  }
  self->frames = se_arena_alloc (arena, channel_count * sizeof *self->frames);
  self->stages = se_arena_alloc (arena, channel_count * sizeof *self->stages);
  if (self->is_linked) {
    se_channel_link_init (&self->link, arena, params, channel_count, self->snr->push_spectra);
    init_snr_stage (self, &self->shared_snr, arena, &self->link.frame);
  }
  for (int c = 0; c < channel_count; c++) {
    init_channel (&self->stages[c], &self->frames[c], arena, params);
    if (!self->is_linked || detects_link)
      init_snr_stage (self, &self->stages[c].snr, arena, &self->frames[c]);
    self->frames[c].prior_snr = get_snr_estimate (self, c)->snr;
  }
  if (detects_link) {
    self->link_detector = se_arena_alloc (arena, sizeof *self->link_detector);
    se_link_detector_init (self->link_detector, params);
  }
  return true;
}

static bool
needs_shared_snr (const SeChain *self)
{
  return self->is_linked || self->has_standby;
}

static bool
needs_channel_snr (const SeChain *self)
{
  return !self->is_linked || self->has_standby;
}

/* A changeover needs no cross-fade of its own, because the synthesis windows overlap. */
static void
apply_link_decision (SeChain *self)
{
  self->is_linked = self->link_detector->is_linked;
  self->has_standby = self->link_detector->needs_standby;
  for (int c = 0; c < self->channel_count; c++)
    self->frames[c].prior_snr = get_snr_estimate (self, c)->snr;
}

void
se_chain_push_spectra (SeChain *self, const SeSpectrum *const *queues)
{
  if (self->link_detector)
    apply_link_decision (self);
  SeSpectrum newest[SE_MAX_CHANNELS];
  for (int c = 0; c < self->channel_count; c++)
    newest[c] = queues[c][self->params->config.lookahead];
  if (needs_shared_snr (self))
    se_channel_link_update_weights (&self->link, self->frames, newest);
  if (!self->snr->push_spectra)
    return;
  if (needs_shared_snr (self))
    self->snr->push_spectra (self->shared_snr.state, self->link.normalized_spectra);
  for (int c = 0; needs_channel_snr (self) && c < self->channel_count; c++)
    self->snr->push_spectra (self->stages[c].snr.state, &newest[c]);
}

static void
attach_spectra (SeFrame *frame, const SeSpectrum *queue, int lookahead)
{
  frame->spectrum = queue;
  frame->future_count = 0;
  for (int n = 1; n <= lookahead && !queue[n].is_silent; n++)
    frame->future_power[frame->future_count++] = queue[n].power;
}

static void
run_stages_before_snr (SeChannelStages *stages, SeFrame *frame, const SeControls *controls)
{
  if (frame->eigen)
    se_eigen_bands_decompose (frame->eigen, frame->spectrum->power);
  se_noise_update_before_snr (&stages->noise, frame, controls->freeze_noise);
}

static void
estimate_snr (SeChain *self)
{
  if (needs_shared_snr (self)) {
    se_channel_link_combine_frames (&self->link, self->frames);
    self->snr->estimate_snr (self->shared_snr.state, &self->link.frame, &self->shared_snr.estimate);
  }
  for (int c = 0; needs_channel_snr (self) && c < self->channel_count; c++) {
    SeSnrStage *stage = &self->stages[c].snr;
    if (!self->frames[c].spectrum->is_silent)
      self->snr->estimate_snr (stage->state, &self->frames[c], &stage->estimate);
  }
}

static void
run_stages_after_snr (SeChannelStages *stages, const SeFrame *frame, const SeControls *controls,
                      bool is_presence_weighted)
{
  stages->gain.rule->compute_gains (stages->gain.state, frame, &stages->gain.gains);
  if (is_presence_weighted || controls->presence_report_enabled)
    se_presence_estimate (&stages->presence, frame, stages->gain.rule->model);
  se_gain_apply (&stages->gain, frame, controls->reduction, is_presence_weighted);
  se_noise_update_after_snr (&stages->noise, frame);
}

static void
set_silent_frame_gains (SeChannelStages *stages, const SeFrame *frame, const SeControls *controls)
{
  fill_bins (stages->presence.probability, 0, frame->bin_count);
  fill_bins (stages->gain.gains.real_part, 0, frame->bin_count);
  fill_bins (stages->gain.gains.imag_part, 0, frame->bin_count);
  se_gain_apply (&stages->gain, frame, controls->reduction, false);
}

/* Table 44.5 of Cohen and Gannot 2008, with selectable estimators. A silent frame does not update
 * any estimator. */
void
se_chain_compute_gains (SeChain *self, const SeSpectrum *const *queues, const SeControls *controls)
{
  const SeConfig *config = &self->params->config;
  bool has_signal = false;
  for (int c = 0; c < self->channel_count; c++) {
    attach_spectra (&self->frames[c], queues[c], config->lookahead);
    if (!queues[c]->is_silent)
      run_stages_before_snr (&self->stages[c], &self->frames[c], controls);
    has_signal |= !queues[c]->is_silent;
  }
  if (has_signal)
    estimate_snr (self);
  if (has_signal && self->link_detector)
    se_link_detector_update (self->link_detector, self->frames);
  for (int c = 0; c < self->channel_count; c++) {
    if (queues[c]->is_silent)
      set_silent_frame_gains (&self->stages[c], &self->frames[c], controls);
    else
      run_stages_after_snr (&self->stages[c], &self->frames[c], controls,
                            config->presence_weighting == SE_WEIGHTING_ON);
  }
}

/* If the SNR estimator has a `speech_probability`, each channel's report gets that value. In a
 * linked chain, it is scaled by the channel's VAD probability over `max_probability`. */
void
se_chain_fill_reports (SeChain *self, SeChannelReport *const *reports)
{
  float max_probability = 0;
  for (int c = 0; c < self->channel_count; c++) {
    se_reporter_fill_report (&self->stages[c].reporter, &self->frames[c], self->is_linked,
                             reports[c]);
    max_probability = fmaxf (max_probability, reports[c]->speech_probability);
  }
  for (int c = 0; c < self->channel_count; c++) {
    const float estimator_probability = get_snr_estimate (self, c)->speech_probability;
    if (estimator_probability >= 0 && !self->frames[c].spectrum->is_silent)
      reports[c]->speech_probability =
          self->is_linked && max_probability > 0
              ? estimator_probability * (reports[c]->speech_probability / max_probability)
              : estimator_probability;
  }
}
