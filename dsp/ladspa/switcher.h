/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes between presets on a real-time thread. LADSPA has no worker thread, so there is one
 * enhancer per preset from the start. */
#pragma once

#include "library/transition.h"

constexpr int SE_SWITCHER_PRESET_COUNT = 6;

typedef struct {
  int preset_index;
  double reduction; /* dB; negative for the preset's default */
  bool bypass;
} SeSwitcherControls;

typedef struct {
  SpecEnhance *enhancers[SE_SWITCHER_PRESET_COUNT]; /* null for a preset that the build lacks */
  SeTransition transition; /* Its `active` is null until the first frame of a stream. */
} SeSwitcher;

/* `switcher` must be zeroed. On failure, this sets `error` as specenhance_create does. */
bool se_switcher_init (SeSwitcher *switcher, int sample_rate, int channel_count,
                       const char **error);
void se_switcher_clear (SeSwitcher *switcher);

/* Starts a new stream, whose first preset applies without a cross-fade. */
void se_switcher_reset (SeSwitcher *switcher);

/* Call this before se_transition_process, at least once per stream. */
void se_switcher_set_controls (SeSwitcher *switcher, SeSwitcherControls controls);
