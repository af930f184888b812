/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Recursive noise averaging weighted by the a posteriori speech presence probability (SPP), with a
 * fixed a priori SNR and equal priors (Gerkmann and Hendriks 2012). */
#include "base/bins.h"
#include "noise/tracker.h"

/* 15 dB, the a priori SNR assumed when speech is present */
constexpr float FIXED_PRIOR_SNR = 31.623f;
constexpr double PRESENCE_SMOOTHING = 0.9; /* per 16 ms */
constexpr double NOISE_SMOOTHING = 0.8;    /* per 16 ms */
/* Where `mean_presence` exceeds this, `presence` is capped at it so that the estimate still
 * adapts. */
constexpr float STAGNATION_THRESHOLD = 0.99f;

typedef struct {
  float presence_smoothing, noise_smoothing;
  float *mean_presence;
} SppTracker;

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  SppTracker *self = se_arena_alloc (arena, sizeof *self);
  self->presence_smoothing = se_rescale_smoothing_factor (params, PRESENCE_SMOOTHING, 0.016);
  self->noise_smoothing = se_rescale_smoothing_factor (params, NOISE_SMOOTHING, 0.016);
  self->mean_presence = se_arena_alloc_floats (arena, frame->bin_count);
  return self;
}

static void
restart_tracking (void *state, const SeFrame *frame, SeNoiseEstimate *out, bool is_reliable)
{
  SppTracker *self = state;
  fill_bins (self->mean_presence, 0.5f, frame->bin_count);
}

static void
update_estimate (void *state, const SeFrame *frame, SeNoiseEstimate *out)
{
  SppTracker *self = state;
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec power = load (frame->spectrum->power + k), noise = load (frame->noise + k);
    const Vec nu = power / noise * (FIXED_PRIOR_SNR / (1 + FIXED_PRIOR_SNR));
    Vec presence = 1 / (1 + (1 + FIXED_PRIOR_SNR) * vec_exp (-nu));
    const Vec mean_presence =
        update_average_in_place (self->mean_presence + k, presence, self->presence_smoothing);
    presence = select_lanes (mean_presence > STAGNATION_THRESHOLD,
                             clamp_max (presence, STAGNATION_THRESHOLD), presence);
    update_average_in_place (out->noise + k, update_recursive_average (noise, power, presence),
                             self->noise_smoothing);
  }
}

const SeNoiseTracker se_spp_tracker = {create_state, restart_tracking, update_estimate,
                                       .warm_up_seconds = 0.064, .update_period_seconds = 0.008};
