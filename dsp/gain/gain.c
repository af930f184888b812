/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Equation numbers are those of Cohen and Gannot 2008. */
#include "gain/gain.h"

#include "base/bins.h"

static const SeGainRule *const rules[] = {
    [SE_GAIN_LSA] = &se_lsa_rule,
    [SE_GAIN_STSA] = &se_stsa_rule,
    [SE_GAIN_WIENER] = &se_wiener_rule,
    [SE_GAIN_MMSE_GAMMA] = &se_mmse_gamma_rule,
    [SE_GAIN_MMSE_LAPLACE] = &se_mmse_laplace_rule,
    [SE_GAIN_SUBTRACTION] = &se_subtraction_rule,
    [SE_GAIN_SUBSPACE] = &se_subspace_rule,
};

const SeGainRule *
se_get_gain_rule (SeGainKind kind)
{
  return rules[kind];
}

void
se_gain_init (SeGainStage *self, SeArena *arena, const SeParams *params, SeFrame *frame)
{
  const SeSnrTraits *snr_traits = se_get_snr_traits (params->config.snr);
  self->rule = se_get_gain_rule (params->config.gain);
  frame->speech_model = self->rule->model;
  self->state =
      self->rule->create_state ? self->rule->create_state (arena, params, frame) : nullptr;
  self->forced_bin_count = snr_traits->forces_dc_to_floor ? 1 : 0;
  self->rumble_bin_count = se_hz_to_bin (params, snr_traits->rumble_cutoff_hz);
  self->reduction = -1;
  self->gain_floor = se_arena_alloc_floats (arena, params->bin_count);
  SeGains *gains = &self->gains;
  frame->real_part_gain = gains->real_part = se_arena_alloc_floats (arena, params->bin_count);
  frame->imag_part_gain = gains->imag_part = self->rule->has_separate_part_gains
                                                 ? se_arena_alloc_floats (arena, params->bin_count)
                                                 : gains->real_part;
  frame->speech_snr = gains->speech_snr = se_arena_alloc_floats (arena, params->bin_count);
  gains->is_speech_snr_unused = !snr_traits->uses_gain_feedback;
}

static void
set_reduction (SeGainStage *self, double reduction, int bin_count)
{
  self->reduction = reduction;
  self->min_gain = (float)pow (10, -reduction / 20);
  fill_bins (self->gain_floor, self->min_gain, bin_count);
  for (int k = 0; k < self->rumble_bin_count; k++)
    self->gain_floor[k] *= self->min_gain;
}

static void
weight_by_presence (const SeGainStage *self, const SeFrame *frame, float *gain)
{
  const float min_gain = self->min_gain;
  if (self->rule->has_geometric_weighting) { /* gain^p min_gain^(1 - p), from (44.29) */
    SE_FOR_VECTORS (k, frame->bin_count) {
      const Vec log_excess = vec_log (load (gain + k) * (1 / min_gain));
      store (gain + k, min_gain * vec_exp (load (frame->presence + k) * log_excess));
    }
  } else { /* p gain + (1 - p) min_gain, from (44.22) */
    SE_FOR_VECTORS (k, frame->bin_count)
      store (gain + k, min_gain + load (frame->presence + k) * (load (gain + k) - min_gain));
  }
}

static void
finalize_part_gains (const SeGainStage *self, const SeFrame *frame, float *gain,
                     bool use_presence_weighting)
{
  if (use_presence_weighting)
    weight_by_presence (self, frame, gain);
  SE_FOR_VECTORS (k, frame->bin_count)
    store (gain + k, clamp_max (vec_max (load (gain + k), load (self->gain_floor + k)), 1));
  for (int k = 0; k < self->forced_bin_count; k++)
    gain[k] = self->gain_floor[k];
}

void
se_gain_apply (SeGainStage *self, const SeFrame *frame, double reduction,
               bool use_presence_weighting)
{
  if (reduction != self->reduction)
    set_reduction (self, reduction, frame->bin_count);
  finalize_part_gains (self, frame, self->gains.real_part, use_presence_weighting);
  if (self->rule->has_separate_part_gains)
    finalize_part_gains (self, frame, self->gains.imag_part, use_presence_weighting);
}
