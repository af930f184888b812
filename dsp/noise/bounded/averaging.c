/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The default noise tracker: recursive averaging weighted by the speech absence probability,
 * clamped between two bounds. The lower bound, from a running minimum, tracks a rise in the noise
 * within WINDOW_SECONDS. The upper bound, from `smoothed_power`, tracks a steep fall immediately.
 * Rates and counts are per update, which is every 16 ms. */
#include "base/bins.h"
#include "noise/bounded/initial_estimate.h"
#include "noise/bounded/step_detector.h"
#include "noise/minimum.h"
#include "noise/tracker.h"

constexpr double UPDATE_PERIOD_SECONDS = 0.016;
/* As in IMCRA; speech rarely occupies one bin for longer. */
constexpr double WINDOW_SECONDS = 0.96;
constexpr int SUBWINDOW_COUNT = 6;
constexpr float POWER_SMOOTHING = 0.2f;

constexpr float ADAPTATION_RATE = 0.05f; /* a time constant of 0.3 s */
/* The SNR at which `speech_odds` is 1: 5 dB, which noise alone exceeds in 1% of updates. */
constexpr float SPEECH_THRESHOLD_SNR = 3.2f;
/* Compensates for the noise peaks that the speech weighting excludes from the average. */
constexpr float BIAS_COMPENSATION = 1.06f;
/* Times the running minimum, this is well below stationary noise, so the lower bound acts only when
 * the estimate lags. */
constexpr float LOWER_BOUND_FACTOR = 1.3f;
/* 9 dB: in noise alone, `smoothed_power` is this far below its mean in 0.1% of updates. */
constexpr float UPPER_BOUND_FACTOR = 8.0f;

/* A low-bit-rate codec switches bands above 3 kHz on and off, leaving spectral holes. From
 * HOLE_FIRST_BIN up, the estimate NEIGHBOUR_OFFSET bins (500 Hz) lower predicts a band's power
 * while it is on, and a bin under HOLE_THRESHOLD times its estimate is weighted by HOLE_WEIGHT. At
 * very low bit rates the holes start at 2 kHz, but there the estimate must be able to fall between
 * formants, so NOISE_ONLY_HOLE_FIRST_BIN applies only while `is_noise_only`. */
constexpr int HOLE_FIRST_BIN = 96;
constexpr int NOISE_ONLY_HOLE_FIRST_BIN = 64;
constexpr int NEIGHBOUR_OFFSET = 16;
constexpr float HOLE_THRESHOLD = 0.1f;
constexpr float HOLE_WEIGHT = 0.1f;
/* At a duty cycle of 50%, a band's power while on is twice its mean. */
constexpr float DUTY_CYCLE_FACTOR = 2.0f;

/* After a restart the running minimum may still be speech, so the lower bound ramps up from 0. */
constexpr int LOWER_BOUND_RAMP_UPDATE_COUNT = 40;
/* 320 ms, about one syllable: how long a stream that starts in speech is assumed to stay in it. */
constexpr int INITIAL_SPEECH_UPDATE_COUNT = 20;
constexpr int MAX_UPDATE_COUNT = 4096;

static_assert (
    HOLE_FIRST_BIN % SE_PADDING == 0 && NOISE_ONLY_HOLE_FIRST_BIN % SE_PADDING == 0 &&
        NEIGHBOUR_OFFSET % SE_PADDING == 0,
    "bin offsets must be multiples of SE_PADDING, so that results do not depend on SE_LANES");

typedef struct {
  float update_count; /* since the last restart, saturating at MAX_UPDATE_COUNT */
  float *smoothed_power;
  SeRunningMinimum minimum;
  SeInitialEstimator initial_estimator;
  SeStepDetector step_detector;
} BoundedTracker;

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  BoundedTracker *self = se_arena_alloc (arena, sizeof *self);
  self->smoothed_power = se_arena_alloc_floats (arena, frame->bin_count);
  se_minimum_init (&self->minimum, arena, params, se_get_noise_window (params, WINDOW_SECONDS),
                   SUBWINDOW_COUNT);
  se_initial_estimator_init (&self->initial_estimator, arena, params);
  se_step_detector_init (&self->step_detector, arena, params);
  return self;
}

static void
restart_tracking (void *state, const SeFrame *frame, SeNoiseEstimate *out, bool is_reliable)
{
  BoundedTracker *self = state;
  self->update_count = is_reliable ? MAX_UPDATE_COUNT : 1;
  copy_bins (self->smoothed_power, out->noise, frame->bin_count);
  se_minimum_reset (&self->minimum, out->noise);
  se_step_detector_reset (&self->step_detector, out->noise);
  if (!is_reliable)
    se_compute_initial_estimate (&self->initial_estimator, frame->spectrum->power, out->noise);
  out->is_provisional = !is_reliable && self->initial_estimator.started_in_speech &&
                        !self->initial_estimator.speech_is_confirmed;
}

static void
update_bounded_average (BoundedTracker *self, const float *input_power, float *estimate,
                        int bin_count)
{
  const float lower_bound_factor =
      LOWER_BOUND_FACTOR * fminf (self->update_count / LOWER_BOUND_RAMP_UPDATE_COUNT, 1);
  const float rate = ADAPTATION_RATE + (1 - ADAPTATION_RATE) / self->update_count;
  const bool is_noise_only = self->step_detector.input_matches_estimate;
  const int hole_first_bin = is_noise_only ? NOISE_ONLY_HOLE_FIRST_BIN : HOLE_FIRST_BIN;

  /* `k` descends, so `neighbour` is the previous update's value and iterations are independent. */
  for (int k = (bin_count - 1) / SE_LANES * SE_LANES; k >= 0; k -= SE_LANES) {
    const Vec noise = load (estimate + k), periodogram = smooth_across_bins (input_power + k, 1);
    const Vec power =
        update_average_in_place (self->smoothed_power + k, periodogram, POWER_SMOOTHING);
    Vec expected_noise = noise, upper_bound = UPPER_BOUND_FACTOR * power, weight = splat (rate);
    if (k >= hole_first_bin) {
      const Vec neighbour = load (estimate + k - NEIGHBOUR_OFFSET);
      expected_noise = is_noise_only ? DUTY_CYCLE_FACTOR * vec_max (noise, neighbour) : noise;
      upper_bound = vec_max (upper_bound, neighbour);
      weight = select_lanes (periodogram < HOLE_THRESHOLD * noise, HOLE_WEIGHT * weight, weight);
    }
    const Vec inverse_threshold = 1 / (SPEECH_THRESHOLD_SNR * expected_noise);
    const Vec excess =
        clamp_max (periodogram * inverse_threshold * (power * inverse_threshold), 1e6f);
    const Vec speech_odds = excess * excess * excess;
    const Vec mean = update_recursive_average (BIAS_COMPENSATION * load (input_power + k), noise,
                                               weight / (1 + speech_odds));
    const Vec lower_bound = lower_bound_factor * update_minimum (&self->minimum, k, power);
    store (estimate + k, vec_min (vec_max (mean, lower_bound), upper_bound));
  }
  se_minimum_advance_window (&self->minimum, self->smoothed_power);
}

static void
update_estimate (void *state, const SeFrame *frame, SeNoiseEstimate *out)
{
  BoundedTracker *self = state;
  const float *input_power = frame->spectrum->power;
  if (se_needs_reinitialization (&self->initial_estimator, input_power, (int)self->update_count)) {
    SE_FOR_VECTORS (k, frame->bin_count)
      store (out->noise + k, smooth_across_bins (input_power + k, 1));
    restart_tracking (self, frame, out, false);
    out->was_reinitialized = true;
    return;
  }
  const bool is_in_initial_speech =
      self->update_count < INITIAL_SPEECH_UPDATE_COUNT && self->initial_estimator.started_in_speech;
  out->is_provisional =
      is_in_initial_speech && !se_confirm_initial_speech (&self->initial_estimator, input_power);
  out->was_reinitialized =
      se_track_noise_steps (&self->step_detector, input_power, out->noise, !is_in_initial_speech);
  self->update_count = fminf (self->update_count + 1, MAX_UPDATE_COUNT);
  update_bounded_average (self, input_power, out->noise, frame->bin_count);
}

const SeNoiseTracker se_bounded_tracker = {create_state, restart_tracking, update_estimate,
                                           .update_period_seconds = UPDATE_PERIOD_SECONDS};
