/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ladspa/switcher.h"

constexpr double PRIMING_SECONDS = 0.3;

/* Hosts store a preset as its index in this array, so new presets must be appended. */
static const char *const preset_options[SE_SWITCHER_PRESET_COUNT] = {
    "", "preset=call", "preset=light", "preset=recording", "preset=textbook", "preset=voice",
};

bool
se_switcher_init (SeSwitcher *self, int sample_rate, int channel_count, const char **error)
{
  self->transition = (SeTransition){sample_rate, channel_count};
  for (int i = 0; i < SE_SWITCHER_PRESET_COUNT; i++) {
    self->enhancers[i] = specenhance_create (sample_rate, channel_count, preset_options[i], error);
    if (!self->enhancers[0])
      return false;
  }
  return true;
}

void
se_switcher_clear (SeSwitcher *self)
{
  for (int i = 0; i < SE_SWITCHER_PRESET_COUNT; i++)
    specenhance_destroy (self->enhancers[i]);
}

void
se_switcher_reset (SeSwitcher *self)
{
  self->transition.active = self->transition.next = nullptr;
}

static void
select_enhancer (SeTransition *transition, SpecEnhance *requested)
{
  /* A cross-fade that has started is completed first, so that the output has no step. */
  if (requested == transition->next || (transition->next && transition->fade_position > 0))
    return;
  transition->next = nullptr;
  if (requested == transition->active)
    return;
  specenhance_reset (requested);
  if (transition->active)
    se_transition_start (transition, requested, PRIMING_SECONDS);
  else
    transition->active = requested;
}

static void
apply_controls (SpecEnhance *enhancer, SeSwitcherControls controls)
{
  specenhance_set_reduction (enhancer, controls.reduction);
  specenhance_set_option (enhancer, "bypass", controls.bypass ? "true" : "false", nullptr);
}

void
se_switcher_set_controls (SeSwitcher *self, SeSwitcherControls controls)
{
  SpecEnhance *requested = self->enhancers[controls.preset_index];
  select_enhancer (&self->transition, requested ? requested : self->enhancers[0]);
  apply_controls (self->transition.active, controls);
  if (self->transition.next)
    apply_controls (self->transition.next, controls);
}
