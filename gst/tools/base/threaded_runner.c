/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "threaded_runner.h"

constexpr guint MAX_PENDING_COUNT = 8;

static void
process_buffer (gpointer buffer, gpointer data)
{
  const SeThreadedRunner *self = data;
  se_element_runner_push (self->runner, buffer);
  const gsize size = gst_adapter_available (self->runner->output);
  g_async_queue_push (self->results, size ? gst_adapter_take_buffer (self->runner->output, size)
                                          : gst_buffer_new ());
}

SeThreadedRunner *
se_threaded_runner_new (SeElementRunner *runner)
{
  SeThreadedRunner *self = g_new (SeThreadedRunner, 1);
  *self = (SeThreadedRunner){runner, g_thread_pool_new (process_buffer, self, 1, TRUE, nullptr),
                             g_async_queue_new (), .output = gst_adapter_new ()};
  return self;
}

/* Appends results to `output`, and waits for them while over `max_pending_count` are pending. */
static void
collect_results (SeThreadedRunner *self, guint max_pending_count)
{
  for (;; self->pending_count--) {
    GstBuffer *result = self->pending_count > max_pending_count
                            ? g_async_queue_pop (self->results)
                            : g_async_queue_try_pop (self->results);
    if (!result)
      return;
    gst_adapter_push (self->output, result);
  }
}

void
se_threaded_runner_free (SeThreadedRunner *self)
{
  collect_results (self, 0);
  g_thread_pool_free (self->pool, FALSE, TRUE);
  const gsize size = gst_adapter_available (self->output);
  if (size)
    gst_adapter_push (self->runner->output, gst_adapter_take_buffer (self->output, size));
  g_async_queue_unref (self->results);
  g_object_unref (self->output);
  g_free (self);
}

void
se_threaded_runner_push (SeThreadedRunner *self, GstBuffer *buffer)
{
  g_thread_pool_push (self->pool, buffer, nullptr);
  self->pending_count++;
  collect_results (self, MAX_PENDING_COUNT);
}
