/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Minima-controlled recursive averaging (Cohen and Berdugo 2002). */
#include "base/bins.h"
#include "noise/minimum.h"
#include "noise/tracker.h"

/* The smoothing factors alpha_s, alpha_p and alpha_d, for a hop of 8 ms. */
constexpr double POWER_SMOOTHING = 0.8;
constexpr double PRESENCE_SMOOTHING = 0.2;
constexpr double NOISE_SMOOTHING = 0.95;

/* delta, the threshold on smoothed power / minimum */
constexpr float SPEECH_RATIO_THRESHOLD = 5.0f;
constexpr double WINDOW_SECONDS = 1.0;

typedef struct {
  float power_smoothing, presence_smoothing, noise_smoothing;
  float *smoothed_power, *presence;
  SeRunningMinimum minimum;
} McraTracker;

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  McraTracker *self = se_arena_alloc (arena, sizeof *self);
  self->power_smoothing = se_rescale_smoothing_factor (params, POWER_SMOOTHING, 0.008);
  self->presence_smoothing = se_rescale_smoothing_factor (params, PRESENCE_SMOOTHING, 0.008);
  self->noise_smoothing = se_rescale_smoothing_factor (params, NOISE_SMOOTHING, 0.008);
  self->smoothed_power = se_arena_alloc_floats (arena, frame->bin_count);
  self->presence = se_arena_alloc_floats (arena, frame->bin_count);
  se_minimum_init (&self->minimum, arena, params, se_get_noise_window (params, WINDOW_SECONDS), 1);
  return self;
}

static void
restart_tracking (void *state, const SeFrame *frame, SeNoiseEstimate *out, bool is_reliable)
{
  McraTracker *self = state;
  copy_bins (self->smoothed_power, frame->noise, frame->bin_count);
  fill_bins (self->presence, 0, frame->bin_count);
  se_minimum_reset (&self->minimum, frame->noise);
}

static void
update_estimate (void *state, const SeFrame *frame, SeNoiseEstimate *out)
{
  McraTracker *self = state;
  const float *input_power = frame->spectrum->power;
  SE_FOR_VECTORS (k, frame->bin_count)
    update_minimum (&self->minimum, k,
                    update_average_in_place (self->smoothed_power + k,
                                             smooth_across_bins (input_power + k, 1),
                                             self->power_smoothing));
  se_minimum_advance_window (&self->minimum, self->smoothed_power);

  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec power = load (self->smoothed_power + k);
    const Vec speech_indicator =
        mask_to_float (power > SPEECH_RATIO_THRESHOLD * update_minimum (&self->minimum, k, power));
    const Vec presence =
        update_average_in_place (self->presence + k, speech_indicator, self->presence_smoothing);
    const Vec smoothing = 1 - (1 - self->noise_smoothing) * (1 - presence);
    store (out->noise + k,
           update_recursive_average (load (frame->noise + k), load (input_power + k), smoothing));
  }
}

const SeNoiseTracker se_mcra_tracker = {create_state, restart_tracking, update_estimate,
                                        .runs_after_snr = true, SE_DEFAULT_TRACKER_TIMING};
