/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Both directions take the nearest neighbour, so repeated round trips do not blur a profile. */
#include "stream/profile.h"

#include <math.h>

static double
get_entries_per_bin (const SeNoiseSnapshot *snapshot)
{
  return snapshot->rate / 2.0 / (snapshot->bin_count - 1) / SE_PROFILE_STEP_HZ;
}

static int
get_entry_count (int rate)
{
  return (int)(rate / 2.0 / SE_PROFILE_STEP_HZ) + 1;
}

double
se_power_to_density_db (double power, int rate)
{
  return fmin (fmax (10 * log10 (power * 2 / rate), SE_PROFILE_MIN_DB), SE_PROFILE_MAX_DB);
}

int
se_snapshot_to_profile (const SeNoiseSnapshot *snapshot, double profile[SE_PROFILE_MAX_ENTRIES])
{
  if (snapshot->bin_count == 0)
    return 0;
  const int entry_count = get_entry_count (snapshot->rate);
  for (int i = 0; i < entry_count; i++) {
    const float power = snapshot->power[lround (i / get_entries_per_bin (snapshot))];
    profile[i] = se_power_to_density_db (power, snapshot->rate);
  }
  return entry_count;
}

int
se_snapshot_from_profile (SeNoiseSnapshot *snapshot, const double *profile, int entry_count)
{
  const int last_index = get_entry_count (snapshot->rate) - 1;
  for (int k = 0; k < snapshot->bin_count; k++) {
    const int i = (int)fmin (round (k * get_entries_per_bin (snapshot)), last_index);
    if (i >= entry_count)
      return k;
    snapshot->power[k] = (float)(pow (10, profile[i] / 10) * snapshot->rate / 2);
  }
  return snapshot->bin_count;
}
