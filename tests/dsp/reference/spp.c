/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Noise estimation from the speech presence probability with fixed priors (Gerkmann and Hendriks
 * 2012). */
#include "reference.h"

typedef struct {
  StftParams stft;
  Bins mean_presence;
} Spp;

static void *
create_state (const StftParams *stft, double window)
{
  Spp *self = allocate_temporary (1, sizeof *self);
  self->stft = *stft;
  return self;
}

static void
initialize_state (void *state, const Bins *noise)
{
  Spp *self = state;
  for (int k = 0; k < self->stft.bin_count; k++)
    self->mean_presence.values[k] = 0.5;
}

static void
update_estimate (void *state, const Bins *power, const Bins *xi, Bins *noise)
{
  Spp *self = state;
  const double hop_ratio = self->stft.hop_seconds / 0.016, fixed_xi = db_to_power (15);
  for (int k = 0; k < self->stft.bin_count; k++) {
    const double gamma = power->values[k] / noise->values[k];
    double presence = 1 / (1 + (1 + fixed_xi) * exp (-gamma * fixed_xi / (1 + fixed_xi)));
    self->mean_presence.values[k] =
        smooth_value (pow (0.9, hop_ratio), self->mean_presence.values[k], presence);
    if (self->mean_presence.values[k] > 0.99)
      presence = fmin (presence, 0.99);
    const double expected = smooth_value (presence, noise->values[k], power->values[k]);
    noise->values[k] = smooth_value (pow (0.8, hop_ratio), noise->values[k], expected);
  }
}

const Tracker spp = {create_state, initialize_state, update_estimate,
                     .initialization_seconds = 0.064};
