/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The eigendomain noise tracker. It runs eigen/tracking.c on each band, and converts the noise
 * covariance to a power spectrum. */
#include "eigen/tracking.h"
#include "noise/tracker.h"

constexpr double NOISE_SMOOTHING = 0.8; /* alpha, per 16 ms */
constexpr double WINDOW_SECONDS = 0.8;

typedef struct {
  SeEigenTracking tracking;
  SeTapWeights weights;
} BandState;

typedef struct {
  double noise_smoothing;
  int frames_per_window, frame_index;
  BandState *bands;
} EigenTracker;

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  EigenTracker *self = se_arena_alloc (arena, sizeof *self);
  self->noise_smoothing = se_rescale_smoothing_factor (params, NOISE_SMOOTHING, 0.016);
  self->frames_per_window =
      se_seconds_to_frames (params, se_get_noise_window (params, WINDOW_SECONDS));
  self->bands = se_arena_alloc (arena, frame->eigen->band_count * sizeof (BandState));
  /* An exponent of 0.5 weights rows and columns equally, so the spectrum is a quadratic form of the
   * covariance and is never negative. */
  for (int b = 0; b < frame->eigen->band_count; b++)
    self->bands[b].weights = se_band_compute_tap_weights (&frame->eigen->bands[b], 0.5);
  return self;
}

static void
restart_tracking (void *state, const SeFrame *frame, SeNoiseEstimate *out, bool is_reliable)
{
  EigenTracker *self = state;
  self->frame_index = 0;
  for (int b = 0; b < frame->eigen->band_count; b++)
    se_eigen_tracking_reset (&self->bands[b].tracking, &frame->eigen->bands[b], frame->noise);
}

static void
update_estimate (void *state, const SeFrame *frame, SeNoiseEstimate *out)
{
  EigenTracker *self = state;
  self->frame_index = (self->frame_index + 1) % self->frames_per_window;
  for (int b = 0; b < frame->eigen->band_count; b++) {
    SeEigenTracking *tracking = &self->bands[b].tracking;
    se_eigen_tracking_update (tracking, &frame->eigen->bands[b], self->noise_smoothing,
                              self->frame_index == 0);
    SeBlock noise[SE_PARITY_COUNT] = {tracking->noise[SE_EVEN], tracking->noise[SE_ODD]};
    se_band_compute_spectrum (&frame->eigen->bands[b], noise, &self->bands[b].weights, out->noise);
  }
  frame->eigen->has_projected_noise = true;
}

const SeNoiseTracker se_eigen_tracker = {create_state, restart_tracking, update_estimate,
                                         SE_DEFAULT_TRACKER_TIMING};
