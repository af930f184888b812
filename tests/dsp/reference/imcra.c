/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Improved minima-controlled recursive averaging, (44.67) to (44.89), with Table 44.4. */
#include "reference.h"

constexpr int SUBWINDOW_COUNT = 8;
constexpr double BETA = 1.47;
constexpr double B_MIN = 1.66;
constexpr double ZETA_0 = 1.67;
constexpr double GAMMA_0 = 4.6;
constexpr double GAMMA_1 = 3.0;

/* The smoothed power of one bin, and its minimum over the sub-windows in `ring`. */
typedef struct {
  double smoothed, minimum, sub_minimum, ring[SUBWINDOW_COUNT];
} MinimumSearch;

typedef struct {
  StftParams stft;
  int subwindow_length, frame_count;
  MinimumSearch rough[MAX_BIN_COUNT], refined[MAX_BIN_COUNT];
  Bins average;
} Imcra;

static void *
create_state (const StftParams *stft, double window)
{
  Imcra *self = allocate_temporary (1, sizeof *self);
  self->stft = *stft;
  self->subwindow_length = (int)lround (0.12 / stft->hop_seconds);
  return self;
}

static void
initialize_state (void *state, const Bins *noise)
{
  Imcra *self = state;
  for (int k = 0; k < self->stft.bin_count; k++) {
    const double level = noise->values[k];
    MinimumSearch search = {level, level, level};
    for (int u = 0; u < SUBWINDOW_COUNT; u++)
      search.ring[u] = level;
    self->rough[k] = self->refined[k] = search;
    self->average.values[k] = level / BETA;
  }
}

/* (44.73), (44.74) */
static void
update_search (MinimumSearch *search, double power, double hop_seconds)
{
  search->smoothed = smooth_value (pow (0.9, hop_seconds / 0.008), search->smoothed, power);
  search->minimum = fmin (search->minimum, search->smoothed);
  search->sub_minimum = fmin (search->sub_minimum, search->smoothed);
}

static void
end_subwindow (MinimumSearch *search, int ring_index)
{
  search->ring[ring_index] = search->sub_minimum;
  search->minimum = INFINITY;
  for (int u = 0; u < SUBWINDOW_COUNT; u++)
    search->minimum = fmin (search->minimum, search->ring[u]);
  search->sub_minimum = search->smoothed;
}

static void
update_estimate (void *state, const Bins *power, const Bins *xi, Bins *noise)
{
  Imcra *self = state;
  const StftParams *stft = &self->stft;

  const Bins smoothed = smooth_with_hann (stft, power, 1); /* (44.72) */
  Bins absent = {}, absent_power = {};
  for (int k = 0; k < stft->bin_count; k++) {
    MinimumSearch *rough = &self->rough[k];
    update_search (rough, smoothed.values[k], stft->hop_seconds);
    absent.values[k] = power->values[k] < GAMMA_0 * B_MIN * rough->minimum && /* (44.79) */
                       rough->smoothed < ZETA_0 * B_MIN * rough->minimum;
    absent_power.values[k] = absent.values[k] * power->values[k];
  }

  const Bins weight = smooth_with_hann (stft, &absent, 1);
  const Bins sum = smooth_with_hann (stft, &absent_power, 1);
  for (int k = 0; k < stft->bin_count; k++) {
    MinimumSearch *refined = &self->refined[k];
    update_search (refined,
                   weight.values[k] > 0 ? sum.values[k] / weight.values[k]
                                        : refined->smoothed, /* (44.84) */
                   stft->hop_seconds);
    const double gamma_min = power->values[k] / (B_MIN * refined->minimum); /* (44.86) */
    const double zeta = self->rough[k].smoothed / (B_MIN * refined->minimum);
    const double prior = zeta >= ZETA_0 ? 1 : clamp_value ((gamma_min - 1) / (GAMMA_1 - 1), 0, 1);

    const double nu = xi->values[k] / (1 + xi->values[k]) * power->values[k] / noise->values[k];
    const double presence = compute_posterior (prior, nu - log (1 + xi->values[k])); /* (44.69) */
    const double alpha =
        smooth_value (pow (0.85, stft->hop_seconds / 0.008), 1, presence); /* (44.68) */
    self->average.values[k] =
        smooth_value (alpha, self->average.values[k], power->values[k]); /* (44.67) */
    noise->values[k] = BETA * self->average.values[k];                   /* (44.70) */
  }

  if (++self->frame_count % self->subwindow_length == 0) {
    for (int k = 0; k < stft->bin_count; k++) {
      end_subwindow (&self->rough[k], self->frame_count / self->subwindow_length % SUBWINDOW_COUNT);
      end_subwindow (&self->refined[k],
                     self->frame_count / self->subwindow_length % SUBWINDOW_COUNT);
    }
  }
}

const Tracker imcra = {create_state, initialize_state, update_estimate,
                       .initialization_seconds = 0.096, .updates_after_gain = true};
