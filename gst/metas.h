/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves each input buffer's metas to the output buffer that contains its first sample. */
#pragma once

#include <gst/audio/audio.h>

typedef struct {
  GQueue pending_buffers; /* empty buffers with the metas; each offset is a sample position */
} SeMetas;

/* Queues the metas of `input`, whose first sample is at `position`. `clipped_duration` is the time
 * that segment clipping removed from the start of `input`. */
void se_metas_queue_input (SeMetas *metas, GstBuffer *input, gint64 position,
                           GstClockTime clipped_duration);

/* Attaches to `output` the queued metas whose positions are in [`start`, `end`). */
void se_metas_attach_to_output (SeMetas *metas, GstBuffer *output, gint64 start, gint64 end,
                                gint rate);
void se_metas_discard (SeMetas *metas);

void se_metas_add_level (GstBuffer *output, gdouble mean_square, gboolean is_voice_active);
