/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loopback for PulseAudio: a stream to the real device, and the FIFO of a pipe module. The
 * filter runs in libpulse's thread, which is not real-time, because libpulse allocates and locks.
 */
#include "loopback.h"

#include "pipe_module.h"
#include "thread_priority.h"

#include <unistd.h>

constexpr pa_usec_t CAPTURE_PERIOD_US = 10 * PA_USEC_PER_MSEC;
constexpr pa_usec_t PLAYBACK_PERIOD_US = 5 * PA_USEC_PER_MSEC;
constexpr pa_usec_t PLAYBACK_BUFFER_US = 26 * PA_USEC_PER_MSEC;
constexpr pa_usec_t TIMER_PERIOD_US = 10 * PA_USEC_PER_MSEC;
/* The silence that follows a sink's last client, to flush the filter and the playback buffer. */
constexpr pa_usec_t TAIL_US = 400 * PA_USEC_PER_MSEC;

/* A write of up to PIPE_BUF bytes is atomic, so the FIFO never holds a partial frame. */
typedef gfloat Block[PIPE_BUF / sizeof (gfloat)];

/* Protected by the connection's lock. */
typedef struct {
  SeLoopback base;
  pa_mainloop_api *api;
  pa_sample_spec sample_spec;
  int fifo_fd;
  pa_io_event *fifo_event; /* only for a sink */
  pa_stream *stream;       /* null without a real device */
  pa_time_event *timer;    /* paces the FIFO while there are clients and no `stream` */
  pa_usec_t timer_deadline;
  gsize tail_size; /* the bytes of silence still to play */
} Loopback;

static void
release_operation (pa_operation *operation)
{
  if (operation)
    pa_operation_unref (operation);
}

static gboolean
is_stream_ready (const Loopback *self)
{
  return self->stream && pa_stream_get_state (self->stream) == PA_STREAM_READY;
}

/* If the virtual device becomes the default, the server moves `stream` to it. No audio may pass
 * until the main thread has replaced the stream, because it would be fed back. */
static gboolean
is_stream_usable (const Loopback *self)
{
  return is_stream_ready (self) &&
         g_strcmp0 (pa_stream_get_device_name (self->stream), self->base.role->node_name) != 0;
}

static void
filter_block (Loopback *self, Block block, gsize size)
{
  se_live_filter_process (self->base.filter, block,
                          size / se_role_get_frame_size (self->base.role));
}

/* If the FIFO is full, the server is not reading, and the block is dropped. */
static void
write_fifo (const Loopback *self, const Block block, gsize size)
{
  [[maybe_unused]] const gssize written_size = write (self->fifo_fd, block, size);
}

/* Returns the number of bytes read, which is 0 if the FIFO is empty. */
static gsize
read_fifo (const Loopback *self, Block block, gsize size)
{
  const gssize read_size = read (self->fifo_fd, block, size);
  return MAX (read_size, 0);
}

static void
on_capture_data (pa_stream *stream, size_t readable_size, gpointer data)
{
  Loopback *self = data;
  gconstpointer samples; /* Null indicates a hole in the stream. */
  for (gsize size; pa_stream_peek (stream, &samples, &size) == 0 && size > 0;
       pa_stream_drop (stream))
    for (gsize offset = 0;
         samples && self->base.has_clients && is_stream_usable (self) && offset < size;
         offset += sizeof (Block)) {
      Block block;
      const gsize block_size = MIN (size - offset, sizeof block);
      memcpy (block, (const guint8 *)samples + offset, block_size);
      filter_block (self, block, block_size);
      write_fifo (self, block, block_size);
    }
}

/* Corks `stream` while there is no audio to pass, which lets the server suspend the real device. */
static void
update_cork (Loopback *self)
{
  const gboolean is_idle = !self->base.has_clients && self->tail_size == 0;
  if (!is_stream_ready (self) || pa_stream_is_corked (self->stream) == is_idle)
    return;
  release_operation (pa_stream_cork (self->stream, is_idle, nullptr, nullptr));
  if (is_idle)
    se_live_filter_mark_discontinuity (self->base.filter);
}

/* Fills the playback buffer from the FIFO, or with the tail. */
static void
fill_playback_buffer (Loopback *self)
{
  gsize writable_size;
  while ((writable_size = is_stream_usable (self) ? pa_stream_writable_size (self->stream) : 0)) {
    Block block = {};
    const gsize max_size = MIN (writable_size, sizeof block);
    gsize size = read_fifo (self, block, max_size);
    if (size == 0) {
      size = MIN (max_size, self->tail_size);
      self->tail_size -= size;
    }
    if (size == 0)
      break;
    filter_block (self, block, size);
    if (pa_stream_write (self->stream, block, size, nullptr, 0, PA_SEEK_RELATIVE) < 0)
      break;
  }
  self->api->io_enable (self->fifo_event, writable_size ? PA_IO_EVENT_INPUT : PA_IO_EVENT_NULL);
  update_cork (self);
}

static void
on_playback_request (pa_stream *stream, size_t size, gpointer self)
{
  fill_playback_buffer (self);
}

static void
on_fifo_readable (pa_mainloop_api *api, pa_io_event *event, int fd, pa_io_event_flags_t flags,
                  gpointer self)
{
  fill_playback_buffer (self);
}

static void
on_timer (pa_mainloop_api *api, pa_time_event *event, const struct timeval *time, gpointer data)
{
  Loopback *self = data;
  Block block = {};
  const gsize period_size = pa_usec_to_bytes (TIMER_PERIOD_US, &self->sample_spec);
  gsize size = period_size;
  if (self->base.role->is_source)
    write_fifo (self, block, size);
  else
    size = read_fifo (self, block, size);
  /* A short read advances the deadline in proportion, but by at least 1 ms. */
  self->timer_deadline += MAX (TIMER_PERIOD_US * size / period_size, PA_USEC_PER_MSEC);
  pa_context_rttime_restart (self->base.connection->context, event, self->timer_deadline);
}

/* Starts or stops the flow of audio, after a change of `has_clients` or `stream`. */
static void
update_flow (Loopback *self)
{
  self->timer_deadline =
      self->base.has_clients && !self->stream ? pa_rtclock_now () : PA_USEC_INVALID;
  pa_context_rttime_restart (self->base.connection->context, self->timer, self->timer_deadline);
  if (self->base.role->is_source)
    update_cork (self);
  else
    fill_playback_buffer (self);
}

static void
on_stream_state (pa_stream *stream, gpointer data)
{
  Loopback *self = data;
  if (is_stream_ready (self)) {
    update_flow (self);
  } else if (!PA_STREAM_IS_GOOD (pa_stream_get_state (stream))) {
    g_atomic_int_set (&self->base.has_stream_failed, TRUE);
    se_connection_notify_change (self->base.connection);
  }
}

/* A stream that is still being created cannot be disconnected, so this waits for its creation. */
static void
disconnect_stream (Loopback *self)
{
  SeConnection *connection = self->base.connection;
  if (!self->stream)
    return;
  if (pa_stream_get_state (self->stream) == PA_STREAM_CREATING)
    se_connection_wait (connection, pa_context_stat (connection->context, nullptr, nullptr));
  pa_stream_set_state_callback (self->stream, nullptr, nullptr);
  pa_stream_set_read_callback (self->stream, nullptr, nullptr);
  pa_stream_set_write_callback (self->stream, nullptr, nullptr);
  pa_stream_disconnect (self->stream);
  g_clear_pointer (&self->stream, pa_stream_unref);
}

/* Returns FALSE on failure. */
static gboolean
connect_stream (Loopback *self, const SeDevice *device, gboolean is_pinned, const gchar *stream_id)
{
  const pa_sample_spec *spec = &self->sample_spec;
  pa_proplist *properties = pa_proplist_new ();
  pa_proplist_sets (properties, SE_STREAM_ID_KEY, stream_id);
  self->stream = pa_stream_new_with_proplist (
      self->base.connection->context, self->base.role->description, spec, nullptr, properties);
  pa_proplist_free (properties);
  if (!self->stream)
    return FALSE;
  pa_stream_set_state_callback (self->stream, on_stream_state, self);
  pa_stream_set_read_callback (self->stream, on_capture_data, self);
  pa_stream_set_write_callback (self->stream, on_playback_request, self);

  const pa_buffer_attr attributes = {.maxlength = -1,
                                     .tlength = pa_usec_to_bytes (PLAYBACK_BUFFER_US, spec),
                                     .prebuf = -1,
                                     .minreq = pa_usec_to_bytes (PLAYBACK_PERIOD_US, spec),
                                     .fragsize = pa_usec_to_bytes (CAPTURE_PERIOD_US, spec)};
  /* With these flags, the real device's own latency becomes `fragsize` or `minreq`. */
  const pa_stream_flags_t flags =
      (self->base.role->is_source ? PA_STREAM_ADJUST_LATENCY : PA_STREAM_EARLY_REQUESTS) |
      PA_STREAM_START_CORKED | (is_pinned ? PA_STREAM_DONT_MOVE : 0);
  return (self->base.role->is_source
              ? pa_stream_connect_record (self->stream, device->name, &attributes, flags)
              : pa_stream_connect_playback (self->stream, device->name, &attributes, flags, nullptr,
                                            nullptr)) == 0;
}

static void
connect_device (SeLoopback *base, const SeDevice *device, gboolean is_pinned,
                const gchar *stream_id)
{
  Loopback *self = (Loopback *)base;
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (base->connection);
  disconnect_stream (self);
  g_atomic_int_set (&base->has_stream_failed, FALSE);
  if (device && !connect_stream (self, device, is_pinned, stream_id))
    g_atomic_int_set (&base->has_stream_failed, TRUE);
  update_flow (self);
}

static gboolean
update_loopback (SeLoopback *base, const SeDeviceList *list)
{
  Loopback *self = (Loopback *)base;
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (base->connection);
  if (list->is_virtual_device_running != base->has_clients) {
    base->has_clients = list->is_virtual_device_running;
    /* The source reads its FIFO only while it has clients. The next one must not get old audio. */
    for (Block block; base->role->is_source && read_fifo (self, block, sizeof block);)
      ;
    if (!base->role->is_source)
      self->tail_size = base->has_clients ? 0 : pa_usec_to_bytes (TAIL_US, &self->sample_spec);
    update_flow (self);
  }
  return list->has_virtual_device;
}

static void
free_loopback (SeLoopback *base)
{
  Loopback *self = (Loopback *)base;
  {
    [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (base->connection);
    disconnect_stream (self);
    g_clear_pointer (&self->timer, self->api->time_free);
    g_clear_pointer (&self->fifo_event, self->api->io_free);
  }
  se_pipe_module_unload (base->connection, base->role);
  if (self->fifo_fd >= 0)
    close (self->fifo_fd);
  g_free (self);
}

static void
on_loop_thread (pa_mainloop_api *api, gpointer data)
{
  se_raise_thread_priority ();
}

SeLoopback *
se_pulseaudio_loopback_new (const SeLoopback *base, const gchar *fifo_path, GError **error)
{
  static const SeLoopbackOps ops = {connect_device, update_loopback, free_loopback};
  SeConnection *connection = base->connection;
  Loopback *self = g_new (Loopback, 1);
  *self = (Loopback){.base = *base,
                     .api = pa_threaded_mainloop_get_api (connection->loop),
                     .sample_spec = se_get_sample_spec (base->role),
                     .fifo_fd = se_pipe_module_load (connection, base->role, fifo_path, error)};
  self->base.ops = &ops;
  if (self->fifo_fd < 0) {
    free_loopback (&self->base);
    return nullptr;
  }
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (connection);
  pa_mainloop_api_once (self->api, on_loop_thread, nullptr);
  self->timer = pa_context_rttime_new (connection->context, PA_USEC_INVALID, on_timer, self);
  if (!base->role->is_source)
    self->fifo_event =
        self->api->io_new (self->api, self->fifo_fd, PA_IO_EVENT_NULL, on_fifo_readable, self);
  return &self->base;
}
