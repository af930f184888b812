/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Minima-controlled recursive averaging (Cohen and Berdugo 2002). */
#include "reference.h"

typedef struct {
  StftParams stft;
  int window, frame_count;
  Bins smoothed, minimum, next_minimum, presence;
} Mcra;

static void *
create_state (const StftParams *stft, double window)
{
  Mcra *self = allocate_temporary (1, sizeof *self);
  self->stft = *stft;
  self->window = (int)lround ((window > 0 ? window : 1) / stft->hop_seconds);
  return self;
}

static void
initialize_state (void *state, const Bins *noise)
{
  Mcra *self = state;
  self->smoothed = self->minimum = self->next_minimum = *noise;
}

static void
update_estimate (void *state, const Bins *power, const Bins *xi, Bins *noise)
{
  Mcra *self = state;
  const double hop_ratio = self->stft.hop_seconds / 0.008;
  const Bins bin_smoothed = smooth_with_hann (&self->stft, power, 1);
  const bool is_window_end = ++self->frame_count % self->window == 0;
  for (int k = 0; k < self->stft.bin_count; k++) {
    const double s = self->smoothed.values[k] =
        smooth_value (pow (0.8, hop_ratio), self->smoothed.values[k], bin_smoothed.values[k]);
    self->minimum.values[k] = fmin (self->minimum.values[k], s);
    self->next_minimum.values[k] = fmin (self->next_minimum.values[k], s);
    if (is_window_end) {
      self->minimum.values[k] = self->next_minimum.values[k];
      self->next_minimum.values[k] = s;
    }
    self->presence.values[k] = smooth_value (pow (0.2, hop_ratio), self->presence.values[k],
                                             s > 5 * self->minimum.values[k]);
    const double alpha = smooth_value (pow (0.95, hop_ratio), 1, self->presence.values[k]);
    noise->values[k] = smooth_value (alpha, noise->values[k], power->values[k]);
  }
}

const Tracker mcra = {create_state, initialize_state, update_estimate,
                      .initialization_seconds = 0.096, .updates_after_gain = true};
