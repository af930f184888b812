/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Minimum statistics with optimal smoothing and bias compensation (Martin 2001). */
#include "reference.h"

constexpr int MAX_SUBWINDOW_COUNT = 12;

/* The minimum search in one bin. `minimum` and `sub_minimum` are the same minimum, compensated for
 * the bias of the whole window and of one sub-window respectively. */
typedef struct {
  double minimum, sub_minimum, window_minimum, ring[MAX_SUBWINDOW_COUNT];
  bool has_local_minimum;
} MinimumSearch;

typedef struct {
  StftParams stft;
  int subwindow_length, subwindow_count; /* Martin's V and U */
  int frame_count, position, ring_index;
  double correction;
  Bins smoothed, mean, mean_square;
  MinimumSearch searches[MAX_BIN_COUNT];
} Statistics;

static void *
create_state (const StftParams *stft, double window)
{
  Statistics *self = allocate_temporary (1, sizeof *self);
  const double window_length = (window > 0 ? window : 1.536) / stft->hop_seconds;
  self->stft = *stft;
  self->subwindow_length = (int)fmax (4, round (window_length / 8));
  self->subwindow_count = (int)fmax (1, round (window_length / self->subwindow_length));
  return self;
}

static void
initialize_state (void *state, const Bins *noise)
{
  Statistics *self = state;
  self->smoothed = self->mean = *noise;
  self->correction = 1;
  self->position = self->subwindow_length;
  for (int k = 0; k < self->stft.bin_count; k++) {
    self->mean_square.values[k] = noise->values[k] * noise->values[k];
    self->searches[k] = (MinimumSearch){INFINITY, INFINITY, noise->values[k]};
    for (int u = 0; u < self->subwindow_count; u++)
      self->searches[k].ring[u] = INFINITY;
  }
}

/* The ratio of the mean to the minimum of `frame_count` values with 1/q degrees of freedom each. */
static double
compute_bias (int frame_count, double q)
{
  static const double lengths[] = {1, 2, 5, 8, 10, 15, 20, 30, 40, 60, 80, 120, 140, 160, 220, 300};
  static const double table[] = {0,   0.26,  0.48,  0.58, 0.61, 0.668, 0.705, 0.762,
                                 0.8, 0.841, 0.865, 0.89, 0.9,  0.91,  0.93,  0.94};
  int i = 1;
  while (i < ARRAY_LENGTH (lengths) - 1 && lengths[i] < frame_count)
    i++;
  const double fraction = fmin ((frame_count - lengths[i - 1]) / (lengths[i] - lengths[i - 1]), 1);
  const double m = smooth_value (fraction, table[i], table[i - 1]);
  return 1 + 2 * (frame_count - 1) * (1 - m) / (1 / q - 2 * m);
}

/* Smooths the power, and returns the inverse of each bin's degrees of freedom. */
static Bins
smooth_power (Statistics *self, const Bins *power, const Bins *noise)
{
  const int bin_count = self->stft.bin_count;
  const double hop_seconds = self->stft.hop_seconds, hop_ratio = hop_seconds / 0.016;
  const double level = compute_bin_mean (&self->smoothed, 0, bin_count);
  const double correction_target =
      1 / (1 + pow (level / compute_bin_mean (power, 0, bin_count) - 1, 2));
  self->correction =
      smooth_value (pow (0.7, hop_ratio), self->correction, fmax (correction_target, 0.7));
  const double min_alpha =
      fmin (pow (0.3, hop_ratio),
            pow (level / compute_bin_mean (noise, 0, bin_count), -hop_seconds / 0.064));

  Bins q = {};
  self->frame_count++;
  for (int k = 0; k < self->stft.bin_count; k++) {
    const double excess = self->smoothed.values[k] / noise->values[k] - 1;
    const double alpha =
        fmax (pow (0.96, hop_ratio) * self->correction / (1 + excess * excess), min_alpha);
    const double s = self->smoothed.values[k] =
        smooth_value (alpha, self->smoothed.values[k], power->values[k]);
    const double beta = fmin (alpha * alpha, pow (0.8, hop_ratio));
    self->mean.values[k] = smooth_value (beta, self->mean.values[k], s);
    self->mean_square.values[k] = smooth_value (beta, self->mean_square.values[k], s * s);
    const double variance = self->mean_square.values[k] - pow (self->mean.values[k], 2);
    q.values[k] = clamp_value (variance / (2 * pow (noise->values[k], 2)),
                               1.0 / (14 * self->frame_count), 0.5);
  }
  return q;
}

static void
end_subwindow (const Statistics *self, MinimumSearch *search, bool is_decreasing, double max_rise)
{
  search->ring[self->ring_index] = search->minimum;
  search->window_minimum = INFINITY;
  for (int u = 0; u < self->subwindow_count; u++)
    search->window_minimum = fmin (search->window_minimum, search->ring[u]);
  if (search->has_local_minimum && !is_decreasing && search->window_minimum < search->sub_minimum &&
      search->sub_minimum < max_rise * search->window_minimum) {
    search->window_minimum = search->sub_minimum;
    for (int u = 0; u < self->subwindow_count; u++)
      search->ring[u] = search->sub_minimum;
  }
  search->has_local_minimum = false;
  search->minimum = INFINITY;
}

static void
update_estimate (void *state, const Bins *power, const Bins *xi, Bins *noise)
{
  Statistics *self = state;
  const Bins q = smooth_power (self, power, noise);
  const double mean_q = compute_bin_mean (&q, 0, self->stft.bin_count);
  const double slope = mean_q < 0.03 ? 8 : mean_q < 0.05 ? 4 : mean_q < 0.06 ? 2 : 1.2;
  const double max_rise = pow (slope, self->subwindow_length * self->stft.hop_seconds / 0.192);

  for (int k = 0; k < self->stft.bin_count; k++) {
    MinimumSearch *search = &self->searches[k];
    const double corrected = self->smoothed.values[k] * (1 + 2.12 * sqrt (mean_q));
    const double candidate =
        corrected * compute_bias (self->subwindow_count * self->subwindow_length, q.values[k]);
    const bool is_new_minimum = candidate < search->minimum;
    if (is_new_minimum) {
      search->minimum = candidate;
      search->sub_minimum = corrected * compute_bias (self->subwindow_length, q.values[k]);
    }
    if (self->position == self->subwindow_length) {
      end_subwindow (self, search, is_new_minimum, max_rise);
    } else if (self->position > 1) {
      search->has_local_minimum |= is_new_minimum;
      noise->values[k] = search->window_minimum =
          fmin (search->sub_minimum, search->window_minimum);
    }
  }
  if (self->position == self->subwindow_length)
    self->ring_index = (self->ring_index + 1) % self->subwindow_count;
  self->position = self->position % self->subwindow_length + 1;
}

const Tracker minimum_statistics = {create_state, initialize_state, update_estimate,
                                    .initialization_seconds = 0.096};
