/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "noise/minimum.h"

#include "base/bins.h"

void
se_minimum_init (SeRunningMinimum *self, SeArena *arena, const SeParams *params,
                 double window_seconds, int max_subwindow_count)
{
  self->bin_count = params->bin_count;
  self->frames_per_subwindow = se_seconds_to_frames (params, window_seconds / max_subwindow_count);
  const int rounded_count =
      se_seconds_to_frames (params, window_seconds / self->frames_per_subwindow);
  self->subwindow_count = rounded_count < max_subwindow_count ? rounded_count : max_subwindow_count;
  self->current = se_arena_alloc_floats (arena, self->bin_count);
  self->completed = se_arena_alloc_floats (arena, self->bin_count);
  for (int i = 0; i < self->subwindow_count; i++)
    self->ring[i] = se_arena_alloc_floats (arena, self->bin_count);
}

void
se_minimum_reset (SeRunningMinimum *self, const float *values)
{
  self->ring_index = self->frame_index = 0;
  copy_bins (self->current, values, self->bin_count);
  copy_bins (self->completed, values, self->bin_count);
  for (int i = 0; i < self->subwindow_count; i++)
    copy_bins (self->ring[i], values, self->bin_count);
}

void
se_minimum_advance_window (SeRunningMinimum *self, const float *values)
{
  if (++self->frame_index < self->frames_per_subwindow)
    return;
  self->frame_index = 0;
  copy_bins (self->ring[self->ring_index], self->current, self->bin_count);
  copy_bins (self->current, values, self->bin_count);
  self->ring_index = (self->ring_index + 1) % self->subwindow_count;

  SE_FOR_VECTORS (k, self->bin_count) {
    Vec minimum = load (self->ring[0] + k);
    for (int i = 1; i < self->subwindow_count; i++)
      minimum = vec_min (minimum, load (self->ring[i] + k));
    store (self->completed + k, minimum);
  }
}
