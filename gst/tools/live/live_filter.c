/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `reduction` and `bypass` are set on the running enhancers. Any other change creates a new one in
 * the main thread, and the audio thread makes a transition to it. The main thread destroys the old
 * one at the next change. */
#include "live_filter.h"

#include "base/console.h"
#include "library/transition.h"

#include <math.h>
#include <stdatomic.h>

constexpr double PRIMING_SECONDS = 0.25;
constexpr gsize LEVEL_LENGTH = SE_LIVE_RATE / 10; /* frames */
constexpr double MIN_LEVEL_DB = -120.0;
static_assert (SE_LIVE_MAX_CHANNELS <= SE_TRANSITION_MAX_CHANNELS);

struct SeLiveFilter {
  const SeRole *role;
  gsize channel_count;

  /* Accessed only by the main thread. */
  GPtrArray *enhancers; /* It owns them. The oldest is first. */
  gchar *configuration; /* of the newest enhancer */

  /* Shared by both threads. */
  _Atomic (SpecEnhance *) pending;       /* the newest enhancer, until the audio thread takes it */
  _Atomic (SpecEnhance *) oldest_in_use; /* The audio thread never uses an older one again. */
  atomic_bool has_discontinuity;
  _Atomic gfloat input_power, output_power, speech_probability;

  /* Accessed only by the audio thread. */
  SeTransition transition;
  gsize discard_count; /* frames of output that belong to the audio before a discontinuity */
  struct {
    gsize frame_count;
    gdouble input_energy, output_energy;
    gfloat speech_probability;
  } sums;
};

void
se_filter_options_clear (SeFilterOptions *self)
{
  g_free (self->configuration);
}

SeLiveFilter *
se_live_filter_new (const SeRole *role)
{
  SeLiveFilter *self = g_new0 (SeLiveFilter, 1);
  self->role = role;
  self->channel_count = role->channel_count;
  self->enhancers = g_ptr_array_new_with_free_func ((GDestroyNotify)specenhance_destroy);
  self->transition = (SeTransition){SE_LIVE_RATE, role->channel_count};
  self->has_discontinuity = true;
  return self;
}

void
se_live_filter_free (SeLiveFilter *self)
{
  g_ptr_array_unref (self->enhancers);
  g_free (self->configuration);
  g_free (self);
}

/* Appends a new enhancer for `configuration` to `enhancers`. Returns it, or null on failure. */
static SpecEnhance *
add_enhancer (SeLiveFilter *self, const gchar *configuration, GError **error)
{
  const gchar *message = nullptr;
  SpecEnhance *enhancer =
      specenhance_create (SE_LIVE_RATE, (int)self->channel_count, configuration, &message);
  if (!enhancer) {
    se_set_error (error, "%s", message);
    return nullptr;
  }
  for (int i = 0; specenhance_get_warning (enhancer, i); i++)
    se_print_warning (self->role->description, "%s", specenhance_get_warning (enhancer, i));
  g_ptr_array_add (self->enhancers, enhancer);
  g_free (self->configuration);
  self->configuration = g_strdup (configuration);
  return enhancer;
}

gboolean
se_live_filter_configure (SeLiveFilter *self, const SeFilterOptions *options, GError **error)
{
  guint unused_count;
  if (g_ptr_array_find (self->enhancers, self->oldest_in_use, &unused_count))
    g_ptr_array_remove_range (self->enhancers, 0, unused_count);
  const gboolean is_new = g_strcmp0 (options->configuration, self->configuration) != 0;
  SpecEnhance *added = is_new ? add_enhancer (self, options->configuration, error) : nullptr;
  if (is_new && !added)
    return FALSE;
  for (guint i = 0; i < self->enhancers->len; i++) {
    specenhance_set_reduction (self->enhancers->pdata[i], options->reduction);
    specenhance_set_option (self->enhancers->pdata[i], "bypass",
                            options->is_bypassed ? "true" : "false", nullptr);
  }
  if (added)
    g_ptr_array_remove (self->enhancers, atomic_exchange (&self->pending, added));
  return TRUE;
}

static gdouble
convert_power_to_db (gdouble power)
{
  return fmax (10 * log10 (power), MIN_LEVEL_DB);
}

SeFilterLevels
se_live_filter_get_levels (SeLiveFilter *self)
{
  return (SeFilterLevels){convert_power_to_db (self->input_power),
                          convert_power_to_db (self->output_power), self->speech_probability};
}

void
se_live_filter_mark_discontinuity (SeLiveFilter *self)
{
  self->has_discontinuity = true;
}

static void
take_pending_changes (SeLiveFilter *self)
{
  SeTransition *transition = &self->transition;
  const bool has_discontinuity = atomic_exchange (&self->has_discontinuity, false);
  if (has_discontinuity || !transition->next) {
    SpecEnhance *pending = atomic_exchange (&self->pending, nullptr);
    if (pending)
      se_transition_start (transition, pending, PRIMING_SECONDS);
  }
  if (has_discontinuity) {
    if (transition->next)
      transition->active = g_steal_pointer (&transition->next);
    self->discard_count = specenhance_get_latency (transition->active);
  }
  self->oldest_in_use = transition->active;
}

static gdouble
compute_energy (const gfloat *samples, gsize sample_count)
{
  gfloat energy = 0;
  for (gsize i = 0; i < sample_count; i++)
    energy += samples[i] * samples[i];
  return energy;
}

static void
publish_levels (SeLiveFilter *self)
{
  const gdouble sample_count = (gdouble)(self->sums.frame_count * self->channel_count);
  self->input_power = (gfloat)(self->sums.input_energy / sample_count);
  self->output_power = (gfloat)(self->sums.output_energy / sample_count);
  self->speech_probability = self->sums.speech_probability;
  self->sums = (typeof (self->sums)){};
}

static void
process_block (SeLiveFilter *self, gfloat *samples, gsize frame_count)
{
  self->sums.input_energy += compute_energy (samples, frame_count * self->channel_count);
  se_transition_process (&self->transition, samples, samples, (int)frame_count);

  const gsize discarded_count = MIN (self->discard_count, frame_count);
  memset (samples, 0, discarded_count * self->channel_count * sizeof (gfloat));
  self->discard_count -= discarded_count;

  self->sums.output_energy += compute_energy (samples, frame_count * self->channel_count);
  self->sums.speech_probability = fmaxf (
      self->sums.speech_probability, specenhance_get_speech_probability (self->transition.active));
  self->sums.frame_count += frame_count;
  if (self->sums.frame_count >= LEVEL_LENGTH)
    publish_levels (self);
}

void
se_live_filter_process (SeLiveFilter *self, gfloat *samples, gsize frame_count)
{
  take_pending_changes (self);
  for (gsize start = 0; start < frame_count; start += SE_TRANSITION_MAX_FRAMES)
    process_block (self, samples + start * self->channel_count,
                   MIN (frame_count - start, SE_TRANSITION_MAX_FRAMES));
}
