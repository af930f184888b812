/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Noise estimation by optimal smoothing and minimum statistics, in the notation of Martin 2001. */
#include <float.h>

#include "base/bins.h"
#include "base/interpolation.h"
#include "noise/tracker.h"

constexpr double WINDOW_SECONDS = 1.536;
constexpr int NOMINAL_SUBWINDOW_COUNT = 8;
constexpr int MIN_FRAMES_PER_SUBWINDOW = 4;
constexpr int MAX_SUBWINDOW_COUNT = 9; /* rounding the sub-window's length can add one */
constexpr float UNSET_MINIMUM = FLT_MAX / 1024;

typedef struct {
  float frame_count, bias_parameter; /* D and M(D) */
} SearchWindow;

typedef struct {
  double hop_seconds;
  float correction_smoothing, max_smoothing, min_smoothing, max_moment_smoothing;
  SearchWindow window, subwindow;
  int subwindow_count, ring_index, subwindow_position;
  float update_count;         /* updates since the last restart */
  float smoothing_correction; /* alpha_c */
  float *smoothed_power, *mean, *mean_square;
  float *inverse_dof; /* 1/Q_eq, the inverse of the equivalent degrees of freedom */
  /* The current sub-window's minimum, bias-corrected for the length of `window` and of
   * `subwindow`. */
  float *running_minimum, *subwindow_minimum;
  float *window_minimum;
  float
      *is_local_minimum; /* 1 where `running_minimum` is not at an end of the sub-window, else 0 */
  float *ring[MAX_SUBWINDOW_COUNT];
} MinimumStatisticsTracker;

static SearchWindow
make_search_window (int frame_count)
{
  static const float lengths[] = {1, 2, 5, 8, 10, 15, 20, 30, 40, 60, 80, 120, 140, 160, 220, 300};
  static const float bias_parameters[] = {0,   .26f,  .48f,  .58f, .61f, .668f, .705f, .762f,
                                          .8f, .841f, .865f, .89f, .9f,  .91f,  .93f,  .94f};
  return (SearchWindow){
      (float)frame_count,
      se_interpolate_linear (frame_count, lengths, bias_parameters, SE_ARRAY_LENGTH (lengths))};
}

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  MinimumStatisticsTracker *self = se_arena_alloc (arena, sizeof *self);
  const double window_seconds = se_get_noise_window (params, WINDOW_SECONDS);
  const int frame_count =
      (int)fmax (se_seconds_to_frames (params, window_seconds / NOMINAL_SUBWINDOW_COUNT),
                 MIN_FRAMES_PER_SUBWINDOW);
  self->subwindow_count =
      (int)fmin (se_seconds_to_frames (params, window_seconds / frame_count), MAX_SUBWINDOW_COUNT);
  self->subwindow = make_search_window (frame_count);
  self->window = make_search_window (frame_count * self->subwindow_count);
  self->hop_seconds = params->hop_seconds;
  self->correction_smoothing = se_rescale_smoothing_factor (params, 0.7, 0.016);
  self->max_smoothing = se_rescale_smoothing_factor (params, 0.96, 0.016);
  self->min_smoothing = se_rescale_smoothing_factor (params, 0.3, 0.016);
  self->max_moment_smoothing = se_rescale_smoothing_factor (params, 0.8, 0.016);

  float **arrays[] = {&self->smoothed_power,  &self->mean,
                      &self->mean_square,     &self->inverse_dof,
                      &self->running_minimum, &self->subwindow_minimum,
                      &self->window_minimum,  &self->is_local_minimum};
  for (int i = 0; i < SE_ARRAY_LENGTH (arrays); i++)
    *arrays[i] = se_arena_alloc_floats (arena, frame->bin_count);
  for (int i = 0; i < self->subwindow_count; i++)
    self->ring[i] = se_arena_alloc_floats (arena, frame->bin_count);
  return self;
}

static void
restart_tracking (void *state, const SeFrame *frame, SeNoiseEstimate *out, bool is_reliable)
{
  MinimumStatisticsTracker *self = state;
  const int bin_count = frame->bin_count;
  self->subwindow_position = (int)self->subwindow.frame_count;
  self->update_count = 0;
  self->smoothing_correction = 1;
  copy_bins (self->smoothed_power, frame->noise, bin_count);
  copy_bins (self->mean, frame->noise, bin_count);
  copy_bins (self->window_minimum, frame->noise, bin_count);
  SE_FOR_VECTORS (k, bin_count)
    store (self->mean_square + k, load (frame->noise + k) * load (frame->noise + k));
  fill_bins (self->running_minimum, UNSET_MINIMUM, bin_count);
  fill_bins (self->is_local_minimum, 0, bin_count);
  for (int i = 0; i < self->subwindow_count; i++) {
    fill_bins (self->ring[i], UNSET_MINIMUM, bin_count);
    if (is_reliable)
      copy_bins (self->ring[i], frame->noise, bin_count);
  }
}

/* Updates `smoothed_power`, its moments and `inverse_dof`. Returns the mean of `inverse_dof`. */
static float
smooth_periodogram (MinimumStatisticsTracker *self, const SeFrame *frame)
{
  const int bin_count = frame->bin_count;
  const float total_power = sum_bins (self->smoothed_power, 0, bin_count);
  const float error = total_power / sum_bins (frame->spectrum->power, 0, bin_count) - 1;
  self->smoothing_correction +=
      (1 - self->correction_smoothing) *
      (fmaxf (1 / (1 + error * error), 0.7f) - self->smoothing_correction);
  const float snr = total_power / sum_bins (frame->noise, 0, bin_count);
  const float min_alpha =
      fminf (self->min_smoothing, powf (snr, (float)(-self->hop_seconds / 0.064)));
  const float max_alpha = self->max_smoothing * self->smoothing_correction;
  const float min_inverse_dof = 1 / (14 * ++self->update_count);

  SE_FOR_VECTORS (k, bin_count) {
    const Vec noise = load (frame->noise + k),
              excess = compute_snr (load (self->smoothed_power + k), noise) - 1;
    const Vec alpha = clamp_min (max_alpha / (1 + excess * excess), min_alpha);
    const Vec power = update_recursive_average (load (self->smoothed_power + k),
                                                load (frame->spectrum->power + k), alpha);
    const Vec beta = clamp_max (alpha * alpha, self->max_moment_smoothing);
    const Vec mean = update_recursive_average (load (self->mean + k), power, beta);
    const Vec mean_square =
        update_recursive_average (load (self->mean_square + k), power * power, beta);
    const Vec normalized_variance = (mean_square - mean * mean) / (2 * noise * noise + FLT_MIN);
    store (self->smoothed_power + k, power);
    store (self->mean + k, mean);
    store (self->mean_square + k, mean_square);
    store (self->inverse_dof + k, clamp (normalized_variance, min_inverse_dof, 0.5f));
  }
  return sum_bins (self->inverse_dof, 0, bin_count) / (float)bin_count;
}

/* Returns B_min, the ratio of the mean power to its minimum over `window`. */
static inline Vec
compute_minimum_bias (SearchWindow window, Vec inverse_dof)
{
  return 1 + 2 * (window.frame_count - 1) * (1 - window.bias_parameter) * inverse_dof /
                 (1 - 2 * window.bias_parameter * inverse_dof);
}

/* Updates the minima of the vector of bins at `k`. Returns a mask of those with a new minimum. */
static inline IntVec
update_subwindow_minimum (MinimumStatisticsTracker *self, int k, float bias_correction)
{
  const Vec power = bias_correction * load (self->smoothed_power + k);
  const Vec inverse_dof = load (self->inverse_dof + k);
  const Vec candidate = power * compute_minimum_bias (self->window, inverse_dof);
  const IntVec is_new_minimum = candidate < load (self->running_minimum + k);
  store (self->running_minimum + k, vec_min (candidate, load (self->running_minimum + k)));
  store (self->subwindow_minimum + k,
         select_lanes (is_new_minimum, power * compute_minimum_bias (self->subwindow, inverse_dof),
                       load (self->subwindow_minimum + k)));
  return is_new_minimum;
}

/* Stores `running_minimum` in `ring` and recomputes `window_minimum`. A local minimum less than
 * `max_rise` times `window_minimum` replaces it, so that rising noise is tracked sooner. */
static void
finish_subwindow (MinimumStatisticsTracker *self, int bin_count, float bias_correction,
                  float mean_inverse_dof)
{
  const float max_slope = mean_inverse_dof < 0.03f   ? 8
                          : mean_inverse_dof < 0.05f ? 4
                          : mean_inverse_dof < 0.06f ? 2
                                                     : 1.2f;
  const float max_rise =
      powf (max_slope, (float)(self->subwindow.frame_count * self->hop_seconds / 0.192));
  SE_FOR_VECTORS (k, bin_count) {
    const IntVec is_new_minimum = update_subwindow_minimum (self, k, bias_correction);
    store (self->ring[self->ring_index] + k, load (self->running_minimum + k));
    Vec window_minimum = load (self->ring[0] + k);
    for (int i = 1; i < self->subwindow_count; i++)
      window_minimum = vec_min (window_minimum, load (self->ring[i] + k));

    const Vec local_minimum = load (self->subwindow_minimum + k);
    const IntVec noise_has_risen = (load (self->is_local_minimum + k) > 0) & ~is_new_minimum &
                                   (window_minimum < local_minimum) &
                                   (local_minimum < max_rise * window_minimum);
    for (int i = 0; i < self->subwindow_count; i++)
      store (self->ring[i] + k,
             select_lanes (noise_has_risen, local_minimum, load (self->ring[i] + k)));
    store (self->window_minimum + k, select_lanes (noise_has_risen, local_minimum, window_minimum));
    store (self->is_local_minimum + k, splat (0));
    store (self->running_minimum + k, splat (UNSET_MINIMUM));
  }
  self->ring_index = (self->ring_index + 1) % self->subwindow_count;
  self->subwindow_position = 0;
}

static void
update_estimate (void *state, const SeFrame *frame, SeNoiseEstimate *out)
{
  MinimumStatisticsTracker *self = state;
  const float mean_inverse_dof = smooth_periodogram (self, frame);
  const float bias_correction = 1 + 2.12f * sqrtf (mean_inverse_dof);

  if (self->subwindow_position == (int)self->subwindow.frame_count) {
    finish_subwindow (self, frame->bin_count, bias_correction, mean_inverse_dof);
  } else if (self->subwindow_position == 1) {
    SE_FOR_VECTORS (k, frame->bin_count)
      update_subwindow_minimum (self, k, bias_correction);
  } else {
    SE_FOR_VECTORS (k, frame->bin_count) {
      store (self->is_local_minimum + k,
             select_lanes (update_subwindow_minimum (self, k, bias_correction), splat (1),
                           load (self->is_local_minimum + k)));
      const Vec window_minimum =
          vec_min (load (self->subwindow_minimum + k), load (self->window_minimum + k));
      store (self->window_minimum + k, window_minimum);
      store (out->noise + k, window_minimum);
    }
  }
  self->subwindow_position++;
}

const SeNoiseTracker se_minimum_statistics_tracker = {create_state, restart_tracking,
                                                      update_estimate, SE_DEFAULT_TRACKER_TIMING};
