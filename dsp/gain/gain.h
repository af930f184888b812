/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gain stage. It runs one gain rule, weights its gains by the speech presence probability, and
 * clamps them to the range that `reduction` allows. */
#pragma once

#include "gain/rule.h"

typedef struct {
  const SeGainRule *rule;
  void *state;
  SeGains gains;
  /* In the first `rumble_bin_count` bins, `gain_floor` is `min_gain` squared. In the first
   * `forced_bin_count` bins, the gain always equals `gain_floor`. */
  int rumble_bin_count, forced_bin_count;
  double reduction;
  float min_gain; /* Gmin, the linear gain that corresponds to `reduction` */
  float *gain_floor;
} SeGainStage;

const SeGainRule *se_get_gain_rule (SeGainKind kind) SE_PER_CPU (se_get_gain_rule);
void se_gain_init (SeGainStage *stage, SeArena *arena, const SeParams *params, SeFrame *frame)
    SE_PER_CPU (se_gain_init);

/* Converts the rule's `gains`, in place, to the gains that are applied to the spectrum. `reduction`
 * is the maximum attenuation in dB. */
void se_gain_apply (SeGainStage *stage, const SeFrame *frame, double reduction,
                    bool use_presence_weighting) SE_PER_CPU (se_gain_apply);
