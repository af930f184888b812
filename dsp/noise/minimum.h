/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running minimum per bin, over a window divided into sub-windows: equation (44.74) of Cohen and
 * Gannot 2008. */
#pragma once

#include "base/frame.h"

constexpr int SE_MAX_SUBWINDOW_COUNT = 8;

typedef struct {
  int bin_count;
  int subwindow_count, frames_per_subwindow;
  int ring_index, frame_index;
  float *current;   /* the minimum over the current sub-window */
  float *completed; /* the minimum over the completed sub-windows, which `ring` holds */
  float *ring[SE_MAX_SUBWINDOW_COUNT];
} SeRunningMinimum;

/* The minimum covers `window_seconds` plus the current sub-window. */
void se_minimum_init (SeRunningMinimum *minimum, SeArena *arena, const SeParams *params,
                      double window_seconds, int max_subwindow_count) SE_PER_CPU (se_minimum_init);
void se_minimum_reset (SeRunningMinimum *minimum, const float *values)
    SE_PER_CPU (se_minimum_reset);

/* Advances by one frame. If that completes a sub-window, the next is initialised to `values`. */
void se_minimum_advance_window (SeRunningMinimum *minimum, const float *values)
    SE_PER_CPU (se_minimum_advance_window);

/* Includes `value` in the minimum of the vector of bins at `k`, and returns that minimum. */
static inline Vec
update_minimum (const SeRunningMinimum *minimum, int k, Vec value)
{
  const Vec current = vec_min (load (minimum->current + k), value);
  store (minimum->current + k, current);
  return vec_min (current, load (minimum->completed + k));
}
