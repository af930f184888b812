/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Improved minima-controlled recursive averaging (IMCRA). Equation numbers are those of Cohen and
 * Gannot 2008, section 44.7, and the constants are from its Table 44.4. */
#include "base/bins.h"
#include "base/speech_model.h"
#include "noise/minimum.h"
#include "noise/tracker.h"

constexpr double POWER_SMOOTHING = 0.9;    /* alpha_s, per 8 ms */
constexpr double NOISE_SMOOTHING = 0.85;   /* alpha_d, per 8 ms */
constexpr float BIAS_COMPENSATION = 1.47f; /* beta */
constexpr float ZETA_0 = 1.67f;
constexpr float GAMMA_0 = 4.6f;
constexpr float GAMMA_1 = 3.0f;
constexpr double WINDOW_SECONDS = 0.96;

typedef struct {
  float power_smoothing, noise_smoothing;
  float minimum_bias; /* B_min */
  /* The smoothed power S of (44.73), and of (44.85), which excludes speech. */
  float *first_pass, *second_pass;
  SeRunningMinimum first_pass_minimum, second_pass_minimum;
  float *speech_absent, *speech_absent_power; /* the indicator I of (44.79), and I |Y|^2 */
} ImcraTracker;

/* Returns B_min of (44.75). The published value, 1.66, holds for WINDOW_SECONDS. This extrapolation
 * keeps the estimate of white noise within 0.3 dB for windows of 0.2 s and 4 s. */
static float
compute_minimum_bias (double window_seconds)
{
  return (float)fmax (1.66 + 0.22 * log (window_seconds / WINDOW_SECONDS), 1.1);
}

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  ImcraTracker *self = se_arena_alloc (arena, sizeof *self);
  const double window_seconds = se_get_noise_window (params, WINDOW_SECONDS);
  self->power_smoothing = se_rescale_smoothing_factor (params, POWER_SMOOTHING, 0.008);
  self->noise_smoothing = se_rescale_smoothing_factor (params, NOISE_SMOOTHING, 0.008);
  self->minimum_bias = compute_minimum_bias (window_seconds);
  self->first_pass = se_arena_alloc_floats (arena, frame->bin_count);
  self->second_pass = se_arena_alloc_floats (arena, frame->bin_count);
  self->speech_absent = se_arena_alloc_floats (arena, frame->bin_count);
  self->speech_absent_power = se_arena_alloc_floats (arena, frame->bin_count);
  se_minimum_init (&self->first_pass_minimum, arena, params, window_seconds,
                   SE_MAX_SUBWINDOW_COUNT);
  se_minimum_init (&self->second_pass_minimum, arena, params, window_seconds,
                   SE_MAX_SUBWINDOW_COUNT);
  return self;
}

static void
restart_tracking (void *state, const SeFrame *frame, SeNoiseEstimate *out, bool is_reliable)
{
  ImcraTracker *self = state;
  copy_bins (self->first_pass, frame->noise, frame->bin_count);
  copy_bins (self->second_pass, frame->noise, frame->bin_count);
  se_minimum_reset (&self->first_pass_minimum, frame->noise);
  se_minimum_reset (&self->second_pass_minimum, frame->noise);
}

/* The first iteration, (44.72) to (44.79): sets `speech_absent` and `speech_absent_power`. */
static void
detect_speech_absence (ImcraTracker *self, const float *power, int bin_count)
{
  SE_FOR_VECTORS (k, bin_count) {
    const Vec first_pass = update_average_in_place (
        self->first_pass + k, smooth_across_bins (power + k, 1), self->power_smoothing);
    const Vec noise_floor =
        self->minimum_bias * update_minimum (&self->first_pass_minimum, k, first_pass);
    const Vec speech_absent = mask_to_float ((load (power + k) < GAMMA_0 * noise_floor) &
                                             (first_pass < ZETA_0 * noise_floor));
    store (self->speech_absent + k, speech_absent);
    store (self->speech_absent_power + k, speech_absent * load (power + k));
  }
  mirror_bins (self->speech_absent, bin_count);
  mirror_bins (self->speech_absent_power, bin_count);
}

/* The second iteration, (44.84) to (44.87): returns the a priori speech presence probability. */
static inline Vec
estimate_prior_presence (ImcraTracker *self, int k, Vec power)
{
  const Vec weight = smooth_across_bins (self->speech_absent + k, 1);
  const Vec mean =
      smooth_across_bins (self->speech_absent_power + k, 1) / clamp_min (weight, 0.25f);
  const Vec second_pass = update_average_in_place (
      self->second_pass + k, select_lanes (weight > 0, mean, load (self->second_pass + k)),
      self->power_smoothing);
  const Vec noise_floor =
      self->minimum_bias * update_minimum (&self->second_pass_minimum, k, second_pass);
  return select_lanes (load (self->first_pass + k) >= ZETA_0 * noise_floor, splat (1),
                       clamp ((power / noise_floor - 1) * (1 / (GAMMA_1 - 1)), 0, 1));
}

static void
update_estimate (void *state, const SeFrame *frame, SeNoiseEstimate *out)
{
  ImcraTracker *self = state;
  detect_speech_absence (self, frame->spectrum->power, frame->bin_count);

  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec power = load (frame->spectrum->power + k), xi = load (frame->prior_snr + k);
    const Vec inverse_ratio =
        (1 + xi) * vec_exp (-compute_wiener_gain (xi) * load (frame->posterior_snr + k));
    const Vec prior_presence = estimate_prior_presence (self, k, power);
    const Vec presence = compute_posterior_presence (prior_presence, inverse_ratio); /* (44.69) */
    const Vec smoothing = 1 - (1 - self->noise_smoothing) * (1 - presence);          /* (44.68) */
    store (out->noise + k,
           update_recursive_average (load (frame->noise + k), BIAS_COMPENSATION * power,
                                     smoothing)); /* (44.70) */
  }
  se_minimum_advance_window (&self->first_pass_minimum, self->first_pass);
  se_minimum_advance_window (&self->second_pass_minimum, self->second_pass);
}

const SeNoiseTracker se_imcra_tracker = {create_state, restart_tracking, update_estimate,
                                         .runs_after_snr = true, SE_DEFAULT_TRACKER_TIMING};
