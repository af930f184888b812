/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "library/transition.h"

constexpr double FADE_SECONDS = 0.02;

void
se_transition_start (SeTransition *self, SpecEnhance *next, double priming_seconds)
{
  self->next = next;
  self->fade_position =
      -specenhance_get_latency (next) - (int)(priming_seconds * self->sample_rate);
}

void
se_transition_process (SeTransition *self, const float *input, float *output, int frame_count)
{
  float next_output[SE_TRANSITION_MAX_FRAMES * SE_TRANSITION_MAX_CHANNELS];
  if (self->next)
    specenhance_process (self->next, input, next_output, frame_count);
  specenhance_process (self->active, input, output, frame_count);
  if (!self->next)
    return;

  const size_t channel_count = self->channel_count;
  const int fade_length = (int)(FADE_SECONDS * self->sample_rate);
  for (int n = 0; n < frame_count; n++) {
    if (++self->fade_position <= 0)
      continue;
    const float x = (float)self->fade_position / (float)fade_length, weight = x * x * (3 - 2 * x);
    for (size_t i = n * channel_count; i < (n + 1) * channel_count; i++)
      output[i] = x < 1 ? output[i] + weight * (next_output[i] - output[i]) : next_output[i];
  }
  if (self->fade_position >= fade_length) {
    self->active = self->next;
    self->next = nullptr;
  }
}
