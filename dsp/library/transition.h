/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replaces one enhancer with another on a real-time thread. Both run until the new one is primed,
 * and then the output cross-fades to it. These functions are not exported. */
#pragma once

#include "specenhance.h"

constexpr int SE_TRANSITION_MAX_CHANNELS = 2;
constexpr int SE_TRANSITION_MAX_FRAMES = 256;

/* The caller owns the enhancers, and may assign `active` and clear `next` between calls. */
typedef struct {
  int sample_rate, channel_count;
  SpecEnhance *active;
  SpecEnhance *next; /* null unless a transition is in progress */
  int fade_position; /* in frames; negative while `next` is being primed */
} SeTransition;

/* The cross-fade to `next` starts after `priming_seconds` plus its latency. */
void se_transition_start (SeTransition *transition, SpecEnhance *next, double priming_seconds);

/* Processes up to SE_TRANSITION_MAX_FRAMES interleaved frames. `output` may equal `input`. At the
 * end of the cross-fade, `next` becomes `active`. */
void se_transition_process (SeTransition *transition, const float *input, float *output,
                            int frame_count);
