/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FFTW's plans, shared by size for the life of the process. Any thread may execute one. */
#pragma once

#include <fftw3.h>

#include "base/arena.h"

typedef struct {
  fftwf_plan forward, inverse; /* out of place, on aligned arrays */
} SeFftwPlans;

void se_fftw_install_planner_lock ();

/* Returns the plans for complex transforms of `size`. Only the first call for a size can block on
 * the planner lock. `arena` only handles a failed allocation: the plans belong to the process. */
SeFftwPlans se_fftw_get_plans (const SeArena *arena, int size);
