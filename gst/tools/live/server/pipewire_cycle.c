/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pipewire_cycle.h"

/* If the graph's rate is not SE_LIVE_RATE, the two streams are resampled, and their frame counts in
 * one cycle differ slightly. The queue between them starts with QUEUE_MARGIN frames of silence, and
 * starts again if it runs empty or keeps more than MAX_QUEUE_BACKLOG frames after a cycle. */
constexpr gsize QUEUE_MARGIN = 32;
constexpr gsize MAX_QUEUE_BACKLOG = 256;

static void
restart_queue (SePipeWireCycle *self)
{
  self->queued_size = QUEUE_MARGIN * self->frame_size;
  memset (self->queue, 0, self->queued_size);
}

void
se_pipewire_cycle_capture (SePipeWireCycle *self)
{
  for (struct pw_buffer *buffer;
       self->capture && (buffer = pw_stream_dequeue_buffer (self->capture));
       pw_stream_queue_buffer (self->capture, buffer)) {
    const struct spa_data *block = buffer->buffer->datas;
    if (!block->data)
      continue;
    if (self->queued_size > MAX_QUEUE_BACKLOG * self->frame_size)
      restart_queue (self);
    const gsize offset = MIN (block->chunk->offset, block->maxsize),
                size = MIN (MIN (block->chunk->size, block->maxsize - offset),
                            sizeof self->queue - self->queued_size);
    memcpy (self->queue + self->queued_size, (const guint8 *)block->data + offset, size);
    self->queued_size += size;
  }
  if (self->playback)
    pw_stream_trigger_process (self->playback);
}

/* Moves `size` bytes from the queue to `output`, with leading zeros if the queue has fewer. */
static void
read_queue (SePipeWireCycle *self, guint8 *output, gsize size)
{
  const gsize read_size = MIN (size, self->queued_size);
  memset (output, 0, size - read_size);
  memcpy (output + size - read_size, self->queue, read_size);
  self->queued_size -= read_size;
  memmove (self->queue, self->queue + read_size, self->queued_size);
  if (read_size < size)
    restart_queue (self);
}

void
se_pipewire_cycle_play (SePipeWireCycle *self)
{
  struct pw_buffer *buffer = self->playback ? pw_stream_dequeue_buffer (self->playback) : nullptr;
  if (!buffer)
    return;
  const struct spa_data *block = buffer->buffer->datas;
  const gsize frame_size = self->frame_size,
              frame_count = block->data ? MIN (buffer->requested, block->maxsize / frame_size) : 0;
  if (frame_count) {
    read_queue (self, block->data, frame_count * frame_size);
    se_live_filter_process (self->filter, block->data, frame_count);
  }
  *block->chunk =
      (struct spa_chunk){.size = frame_count * frame_size, .stride = (gint32)frame_size};
  pw_stream_queue_buffer (self->playback, buffer);
}
