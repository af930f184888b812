/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "virtual_device.h"

#include "base/console.h"
#include "control.h"
#include "live_settings.h"
#include "meter.h"
#include "routing.h"

#include <unistd.h>

/* The delay before another attempt to use a device whose stream has failed. */
constexpr guint RETRY_INTERVAL_MS = 1000;

struct SeVirtualDevice {
  const SeRole *role;
  SeControl *control;
  GHashTable *settings;
  SeLiveFilter *filter;
  SeMeter meter;
  SeRouting routing;

  SeLoopback *loopback; /* null while detached */
  gchar *stream_id;     /* of the stream to the real device; null if it must be replaced */
  guint32 device_index; /* of the real device, or PA_INVALID_INDEX */
  guint32 failed_index; /* a device that is not used until `retry_source` expires */
  guint retry_source;
  gchar *last_report; /* the line that was last printed about the real device */
};

/* Changes nothing if it fails. */
static gboolean
apply_request (GVariant *request, gpointer data, GError **error)
{
  SeVirtualDevice *self = data;
  g_autoptr (GHashTable) settings = se_live_settings_merge (self->settings, request);
  g_auto (SeFilterOptions) options = {};
  if (!se_live_settings_get_filter_options (settings, &options, error) ||
      !se_live_filter_configure (self->filter, &options, error))
    return FALSE;
  g_clear_pointer (&self->settings, g_hash_table_unref);
  self->settings = g_steal_pointer (&settings);
  self->meter.speech_threshold = options.speech_threshold;
  self->meter.speech_hold_us = options.speech_hold_us;

  const gchar *device;
  if (g_variant_lookup (request, SE_DEVICE_KEY, "&s", &device) &&
      se_routing_set_device (&self->routing, device)) {
    g_clear_pointer (&self->stream_id, g_free);
    if (self->loopback)
      se_connection_notify_change (self->loopback->connection);
  }
  return TRUE;
}

SeVirtualDevice *
se_virtual_device_new (const SeRole *role, GVariant *request, GError **error)
{
  SeVirtualDevice *self = g_new (SeVirtualDevice, 1);
  *self = (SeVirtualDevice){
      .role = role, .filter = se_live_filter_new (role), .failed_index = PA_INVALID_INDEX};
  self->meter.filter = self->filter;
  self->control = se_control_listen (role, SE_REQUEST_TYPE, apply_request, self, error);
  if (self->control && apply_request (request, self, error))
    return self;
  se_virtual_device_free (self);
  return nullptr;
}

void
se_virtual_device_free (SeVirtualDevice *self)
{
  se_virtual_device_detach (self);
  g_clear_pointer (&self->control, se_control_free);
  g_clear_pointer (&self->settings, g_hash_table_unref);
  se_live_filter_free (self->filter);
  se_routing_clear (&self->routing);
  g_free (self);
}

gboolean
se_virtual_device_attach (SeVirtualDevice *self, SeConnection *connection, GError **error)
{
  const SeLoopback base = {.connection = connection, .role = self->role, .filter = self->filter};
  g_autofree gchar *fifo_path = se_get_runtime_path (self->role, ".fifo");
  self->loopback = connection->is_pipewire ? se_pipewire_loopback_new (&base, error)
                                           : se_pulseaudio_loopback_new (&base, fifo_path, error);
  self->device_index = self->failed_index = PA_INVALID_INDEX;
  self->routing.next_index = PA_INVALID_INDEX; /* A new server has new device indices. */
  return self->loopback != nullptr;
}

void
se_virtual_device_detach (SeVirtualDevice *self)
{
  se_meter_set_running (&self->meter, FALSE);
  g_clear_handle_id (&self->retry_source, g_source_remove);
  if (self->loopback)
    self->loopback->ops->free (self->loopback);
  self->loopback = nullptr;
  g_clear_pointer (&self->stream_id, g_free);
  g_clear_pointer (&self->last_report, g_free);
}

void
se_virtual_device_enable_meter (SeVirtualDevice *self)
{
  self->meter.is_enabled = isatty (STDERR_FILENO);
}

static gboolean
on_retry_timeout (gpointer data)
{
  SeVirtualDevice *self = data;
  self->retry_source = 0;
  self->failed_index = PA_INVALID_INDEX;
  se_connection_notify_change (self->loopback->connection);
  return G_SOURCE_REMOVE;
}

/* Handles a failure or a move of the stream, and clears `stream_id` if it must be replaced. */
static void
check_stream (SeVirtualDevice *self, const SeDeviceList *list)
{
  if (g_atomic_int_get (&self->loopback->has_stream_failed)) {
    self->failed_index = self->device_index;
    g_clear_handle_id (&self->retry_source, g_source_remove);
    self->retry_source = g_timeout_add (RETRY_INTERVAL_MS, on_retry_timeout, self);
    return;
  }
  if (list->stream_device_index == PA_INVALID_INDEX ||
      list->stream_device_index == self->device_index)
    return;
  /* If the previous device is gone, or the new one is the virtual device, the server moved it. */
  const SeDevice *device = se_device_list_find_index (list, list->stream_device_index);
  if (device && se_device_list_find_index (list, self->device_index))
    se_routing_record_move (&self->routing, list, device);
  /* A stream that was moved to the default would follow it, to any device, so it is replaced. */
  if (device && !g_strcmp0 (device->name, self->routing.moved_to))
    self->device_index = device->index;
  else
    g_clear_pointer (&self->stream_id, g_free);
}

static gchar *
format_report (const SeVirtualDevice *self, const SeDevice *device)
{
  const SeRole *role = self->role;
  if (device)
    return g_strdup_printf ("\"%s\" is on, %s %s.", role->description, role->preposition,
                            device->description);
  if (self->routing.pinned)
    return g_strdup_printf ("\"%s\" is silent until there is %s named %s. See %s.",
                            role->description, role->device_noun, self->routing.pinned,
                            role->list_options);
  return g_strdup_printf ("\"%s\" is silent until there is %s.", role->description,
                          role->device_noun);
}

static void
report_device (SeVirtualDevice *self, const SeDevice *device)
{
  gchar *report = format_report (self, device);
  if (g_strcmp0 (report, self->last_report) != 0)
    se_print_info ("%s%s", report,
                   device && !self->last_report ? " Choose it in your call. Ctrl+C ends it." : "");
  g_free (self->last_report);
  self->last_report = report;
}

gboolean
se_virtual_device_update (SeVirtualDevice *self)
{
  SeLoopback *loopback = self->loopback;
  const SeStreamIdentity stream = {self->stream_id, g_atomic_int_get (&loopback->linked_node_id)};
  g_autoptr (SeDeviceList) list = se_device_list_query (loopback->connection, self->role, stream);
  if (!se_connection_is_ready (loopback->connection) || !loopback->ops->update (loopback, list))
    return FALSE;
  se_meter_set_running (&self->meter, g_atomic_int_get (&loopback->has_clients));
  check_stream (self, list);

  const SeDevice *chosen = se_routing_choose (&self->routing, list),
                 *device = chosen && chosen->index != self->failed_index ? chosen : nullptr;
  const guint32 index = device ? device->index : PA_INVALID_INDEX;
  if (!self->stream_id || index != self->device_index) {
    g_free (self->stream_id);
    self->stream_id = g_uuid_string_random ();
    self->device_index = index;
    loopback->ops->connect_device (loopback, device, self->routing.pinned != nullptr,
                                   self->stream_id);
  }
  report_device (self, chosen);
  return TRUE;
}
