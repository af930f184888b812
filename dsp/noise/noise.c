/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "noise/noise.h"

#include "base/bins.h"

static const SeNoiseTracker *const trackers[] = {
    [SE_NOISE_AUTO] = &se_bounded_tracker,
    [SE_NOISE_IMCRA] = &se_imcra_tracker,
    [SE_NOISE_MCRA] = &se_mcra_tracker,
    [SE_NOISE_MINIMUM_STATISTICS] = &se_minimum_statistics_tracker,
    [SE_NOISE_SPP] = &se_spp_tracker,
    [SE_NOISE_EIGEN] = &se_eigen_tracker,
};

constexpr double CONVERGENCE_SECONDS = 0.2; /* longer than any tracker's `warm_up_seconds` */

void
se_noise_init (SeNoiseStage *self, SeArena *arena, const SeParams *params, SeFrame *frame)
{
  frame->noise = self->estimate.noise = se_arena_alloc_floats (arena, params->bin_count);
  frame->posterior_snr = self->posterior_snr = se_arena_alloc_floats (arena, params->bin_count);
  fill_bins (self->estimate.noise, SE_POWER_FLOOR, params->bin_count);
  self->tracker = trackers[params->config.noise];
  self->stride = se_seconds_to_frames (params, self->tracker->update_period_seconds);
  SeParams strided_params = *params;
  strided_params.hop_seconds *= self->stride;
  self->tracker_state = self->tracker->create_state (arena, &strided_params, frame);
  self->state = SE_NOISE_STATE_WARMING_UP;
  self->warm_up_frame_count = se_seconds_to_frames (params, self->tracker->warm_up_seconds);
  self->convergence_frame_count = se_seconds_to_frames (params, CONVERGENCE_SECONDS);
  se_freeze_detector_init (&self->freeze_detector, arena, params);
  self->mean_power = se_arena_alloc_floats (arena, params->bin_count);
  self->profile = se_arena_alloc_floats (arena, params->bin_count);
}

/* Overwrites the first `profile_bin_count` bins of the estimate with `profile`. */
static void
apply_profile (const SeNoiseStage *self)
{
  SE_FOR_VECTORS (k, self->profile_bin_count)
    store (self->estimate.noise + k,
           select_lanes (get_lane_indices () + k < self->profile_bin_count,
                         clamp_min (load (self->profile + k), SE_POWER_FLOOR),
                         load (self->estimate.noise + k)));
}

/* Accepts the current estimate as converged, and restarts the tracker from it. */
static void
accept_estimate (SeNoiseStage *self, const SeFrame *frame)
{
  self->tracker->restart_tracking (self->tracker_state, frame, &self->estimate, true);
  self->state = SE_NOISE_STATE_CONVERGED;
}

void
se_noise_set_profile (SeNoiseStage *self, SeFrame *frame, const float *power, int bin_count)
{
  memcpy (self->profile, power, bin_count * sizeof (float));
  self->profile_bin_count = bin_count;
  self->full_frame_count = 0;
  frame->has_noise_estimate = bin_count > 0;
  apply_profile (self);
  if (bin_count == frame->bin_count)
    accept_estimate (self, frame);
  else
    self->state = bin_count > 0 ? SE_NOISE_STATE_PARTIAL_PROFILE : SE_NOISE_STATE_WARMING_UP;
}

/* Restarts the tracker from `mean_power`, the mean periodogram of the `full_frame_count` frames so
 * far, because from a single periodogram it takes seconds to converge. Until the first full window,
 * the periodogram of the latest partial window is used. */
static void
restart_from_mean_power (SeNoiseStage *self, const SeFrame *frame)
{
  if (!frame->spectrum->window_is_full && self->full_frame_count > 0)
    return;
  const float smoothing = self->full_frame_count > 0 ? 1 - 1.0f / (float)self->full_frame_count : 0;
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec power = smooth_across_bins (frame->spectrum->power + k, 1);
    store (self->estimate.noise + k,
           update_average_in_place (self->mean_power + k, power, smoothing));
  }
  apply_profile (self);
  self->tracker->restart_tracking (self->tracker_state, frame, &self->estimate,
                                   self->state == SE_NOISE_STATE_PARTIAL_PROFILE);
}

/* If `frame` completes a speech pause, makes the pause's mean power the converged estimate. */
static void
converge_on_pause (SeNoiseStage *self, const SeFrame *frame)
{
  const float *tracked_noise =
      self->state == SE_NOISE_STATE_PARTIAL_PROFILE ? nullptr : frame->noise;
  if (!se_detect_freeze_point (&self->freeze_detector, frame->spectrum->power, tracked_noise))
    return;
  se_pause_detector_get_noise (&self->freeze_detector.pause_detector, self->estimate.noise);
  apply_profile (self);
  accept_estimate (self, frame);
}

/* Makes the state transitions that depend on `full_frame_count`. */
static void
advance_state (SeNoiseStage *self, bool freeze)
{
  if (!freeze && self->full_frame_count >= self->convergence_frame_count)
    self->state = SE_NOISE_STATE_CONVERGED;
  else if (self->state == SE_NOISE_STATE_WARMING_UP &&
           self->full_frame_count >= self->warm_up_frame_count)
    self->state = SE_NOISE_STATE_CONVERGING;
}

void
se_noise_update_before_snr (SeNoiseStage *self, SeFrame *frame, bool freeze)
{
  const bool window_is_full = frame->spectrum->window_is_full;
  self->full_frame_count += window_is_full;
  frame->has_noise_estimate |= window_is_full;
  if (freeze && window_is_full && !se_noise_has_converged (self))
    converge_on_pause (self, frame);
  frame->noise_is_frozen =
      freeze && (se_noise_has_converged (self) || self->state == SE_NOISE_STATE_PARTIAL_PROFILE);
  self->estimate.was_reinitialized = false;

  switch (self->state) {
  case SE_NOISE_STATE_WARMING_UP:
  case SE_NOISE_STATE_PARTIAL_PROFILE:
    restart_from_mean_power (self, frame);
    self->stride_phase = 0;
    self->needs_update = false;
    break;
  case SE_NOISE_STATE_CONVERGING:
  case SE_NOISE_STATE_CONVERGED:
    self->stride_phase = (self->stride_phase + 1) % self->stride;
    self->needs_update = self->stride_phase == 0 && window_is_full && !frame->noise_is_frozen;
    break;
  }
  advance_state (self, freeze);
  if (self->needs_update && !self->tracker->runs_after_snr)
    self->tracker->update_estimate (self->tracker_state, frame, &self->estimate);

  frame->noise_is_provisional = self->estimate.is_provisional && !frame->noise_is_frozen;
  frame->noise_was_reinitialized = self->estimate.was_reinitialized;
  SE_FOR_VECTORS (k, frame->bin_count)
    store (self->posterior_snr + k,
           compute_snr (load (frame->spectrum->power + k), load (frame->noise + k)));
}

void
se_noise_update_after_snr (SeNoiseStage *self, const SeFrame *frame)
{
  if (self->needs_update && self->tracker->runs_after_snr)
    self->tracker->update_estimate (self->tracker_state, frame, &self->estimate);
}
