/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "connection.h"

#include "base/console.h"

void
se_connection_notify_change (SeConnection *self)
{
  g_atomic_int_set (&self->has_changed, TRUE);
  g_main_context_wakeup (nullptr);
}

gboolean
se_connection_take_change (SeConnection *self)
{
  return g_atomic_int_compare_and_exchange (&self->has_changed, TRUE, FALSE);
}

SeConnectionLocker *
se_connection_lock (SeConnection *self)
{
  pa_threaded_mainloop_lock (self->loop);
  return self->loop;
}

gboolean
se_connection_is_ready (SeConnection *self)
{
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (self);
  return pa_context_get_state (self->context) == PA_CONTEXT_READY;
}

gboolean
se_connection_set_error (const SeConnection *self, const gchar *subject, GError **error)
{
  return se_set_error (error, "%s: %s.", subject, pa_strerror (pa_context_errno (self->context)));
}

static void
on_operation_state (pa_operation *operation, gpointer loop)
{
  pa_threaded_mainloop_signal (loop, FALSE);
}

void
se_connection_wait (SeConnection *self, pa_operation *operation)
{
  if (!operation)
    return;
  pa_operation_set_state_callback (operation, on_operation_state, self->loop);
  while (pa_operation_get_state (operation) == PA_OPERATION_RUNNING)
    pa_threaded_mainloop_wait (self->loop);
  pa_operation_unref (operation);
}

static void
on_context_state (pa_context *context, gpointer data)
{
  SeConnection *self = data;
  pa_threaded_mainloop_signal (self->loop, FALSE);
  se_connection_notify_change (self);
}

static void
on_server_event (pa_context *context, pa_subscription_event_type_t type, guint32 index,
                 gpointer self)
{
  se_connection_notify_change (self);
}

static void
on_server_info (pa_context *context, const pa_server_info *info, gpointer data)
{
  SeConnection *self = data;
  self->is_pipewire = info && info->server_name && strstr (info->server_name, "PipeWire");
}

static gboolean
connect_context (SeConnection *self, pa_context_flags_t flags, GError **error)
{
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (self);
  pa_context_set_state_callback (self->context, on_context_state, self);
  pa_context_set_subscribe_callback (self->context, on_server_event, self);
  pa_context_connect (self->context, nullptr, flags, nullptr);
  for (pa_context_state_t state; (state = pa_context_get_state (self->context)) != PA_CONTEXT_READY;
       pa_threaded_mainloop_wait (self->loop))
    if (!PA_CONTEXT_IS_GOOD (state))
      return se_connection_set_error (self, "Cannot connect to PipeWire or PulseAudio", error);

  const pa_subscription_mask_t mask =
      PA_SUBSCRIPTION_MASK_SERVER | PA_SUBSCRIPTION_MASK_SOURCE | PA_SUBSCRIPTION_MASK_SINK |
      PA_SUBSCRIPTION_MASK_SOURCE_OUTPUT | PA_SUBSCRIPTION_MASK_SINK_INPUT;
  se_connection_wait (self, pa_context_subscribe (self->context, mask, nullptr, nullptr));
  se_connection_wait (self, pa_context_get_server_info (self->context, on_server_info, self));
  return TRUE;
}

SeConnection *
se_connection_open (pa_context_flags_t flags, GError **error)
{
  SeConnection *self = g_new0 (SeConnection, 1);
  self->loop = pa_threaded_mainloop_new ();
  self->context = pa_context_new (pa_threaded_mainloop_get_api (self->loop), "specenhance");
  pa_threaded_mainloop_start (self->loop);
  if (connect_context (self, flags, error))
    return self;
  se_connection_free (self);
  return nullptr;
}

void
se_connection_free (SeConnection *self)
{
  pa_threaded_mainloop_stop (self->loop);
  pa_context_disconnect (self->context);
  pa_context_unref (self->context);
  pa_threaded_mainloop_free (self->loop);
  g_free (self);
}
