/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that the PipeWire loopback does in the real-time thread. It neither allocates nor locks. */
#pragma once

#include "live/live_filter.h"

#include <pipewire/pipewire.h>

constexpr gsize SE_QUEUE_CAPACITY = 65536; /* frames; a quantum of 8192 at 8 kHz is 49152 */

typedef struct {
  SeLiveFilter *filter;
  gsize frame_size;                     /* bytes */
  struct pw_stream *capture, *playback; /* Either may be null. */
  gsize queued_size;                    /* bytes */
  guint8 queue[SE_QUEUE_CAPACITY * SE_LIVE_MAX_CHANNELS * sizeof (gfloat)];
} SePipeWireCycle;

/* Queues the buffers of `capture`, and triggers `playback` in the same cycle. */
void se_pipewire_cycle_capture (SePipeWireCycle *self);

/* Fills one buffer of `playback` with filtered audio from the queue. */
void se_pipewire_cycle_play (SePipeWireCycle *self);
