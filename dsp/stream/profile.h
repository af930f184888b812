/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversions between per-bin noise power and the rate-independent profile of types.h. */
#pragma once

#include "enhancer.h"

double se_power_to_density_db (double power, int rate);

/* Fills the bins that `profile` covers, and returns their number. `snapshot->rate` and
 * `snapshot->bin_count` must be set. */
int se_snapshot_from_profile (SeNoiseSnapshot *snapshot, const double *profile, int entry_count);
