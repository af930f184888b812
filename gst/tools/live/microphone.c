/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "microphone.h"

#include "base/console.h"
#include "control.h"
#include "live_settings.h"
#include "virtual_device.h"

constexpr guint RECONNECT_INTERVAL_MS = 500;

static gint is_running, is_stop_requested;

typedef struct {
  GPtrArray *devices;       /* of SeVirtualDevice */
  SeConnection *connection; /* null while disconnected */
  guint reconnect_source;
} Service;

gboolean
se_microphone_stop ()
{
  g_atomic_int_set (&is_stop_requested, TRUE);
  g_main_context_wakeup (nullptr);
  return g_atomic_int_get (&is_running);
}

gboolean
se_microphone_list_devices (const SeOptions *options, GError **error)
{
  g_autoptr (SeConnection) connection = se_connection_open (PA_CONTEXT_NOFLAGS, error);
  if (!connection)
    return FALSE;
  const SeRole *role = options->speakers ? &se_speakers_role : &se_microphone_role;
  g_autoptr (SeDeviceList) list = se_device_list_query (connection, role, (SeStreamIdentity){});
  for (guint i = 0; i < list->devices->len; i++) {
    const SeDevice *device = &g_array_index (list->devices, SeDevice, i);
    se_print_info ("%s\t%s", device->name, device->description);
  }
  return list->devices->len > 0 ||
         se_set_error (error, "The sound server does not have %s.", role->device_noun);
}

static void
disconnect_server (Service *self)
{
  for (guint i = 0; i < self->devices->len; i++)
    se_virtual_device_detach (self->devices->pdata[i]);
  g_clear_pointer (&self->connection, se_connection_free);
}

static gboolean
connect_server (Service *self, pa_context_flags_t flags, GError **error)
{
  self->connection = se_connection_open (flags, error);
  for (guint i = 0; self->connection && i < self->devices->len; i++)
    if (!se_virtual_device_attach (self->devices->pdata[i], self->connection, error))
      disconnect_server (self);
  return self->connection != nullptr;
}

static gboolean
on_reconnect_timeout (gpointer data)
{
  Service *self = data;
  if (!connect_server (self, PA_CONTEXT_NOAUTOSPAWN, nullptr))
    return G_SOURCE_CONTINUE;
  self->reconnect_source = 0;
  return G_SOURCE_REMOVE;
}

static void
update_devices (Service *self)
{
  for (guint i = 0; i < self->devices->len; i++)
    if (!se_virtual_device_update (self->devices->pdata[i])) {
      se_print_error ("The sound server has disconnected, or removed the device. Reconnecting.");
      disconnect_server (self);
      self->reconnect_source = g_timeout_add (RECONNECT_INTERVAL_MS, on_reconnect_timeout, self);
      return;
    }
}

static gboolean
run_service (GPtrArray *devices, GError **error)
{
  Service self = {devices};
  g_atomic_int_set (&is_running, TRUE);
  se_virtual_device_enable_meter (devices->pdata[0]);
  if (!connect_server (&self, PA_CONTEXT_NOFLAGS, error))
    return FALSE;
  while (!g_atomic_int_get (&is_stop_requested)) {
    if (self.connection && se_connection_take_change (self.connection))
      update_devices (&self);
    g_main_context_iteration (nullptr, TRUE);
  }
  g_clear_handle_id (&self.reconnect_source, g_source_remove);
  disconnect_server (&self);
  return TRUE;
}

/* Adds the device of `role` to `devices`. If another process offers it, this sends `request` to
 * that process instead, or stores the reason in `busy_error` if `request` is empty. */
static gboolean
add_or_change_device (GPtrArray *devices, const SeRole *role, GVariant *request,
                      GError **busy_error, GError **error)
{
  SeVirtualDevice *device = se_virtual_device_new (role, request, error);
  if (device) {
    g_ptr_array_add (devices, device);
    return TRUE;
  }
  if (!g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_BUSY))
    return FALSE;
  if (g_variant_n_children (request) == 0) {
    g_clear_error (busy_error);
    *busy_error = g_steal_pointer (error);
    return TRUE;
  }
  g_clear_error (error);
  if (!se_control_send (role, request, error))
    return FALSE;
  se_print_info ("Changed the settings of the running \"%s\".", role->description);
  return TRUE;
}

gboolean
se_microphone_run (const SeOptions *options, const GValue *noise_profile, GError **error)
{
  g_autoptr (GPtrArray) devices =
      g_ptr_array_new_with_free_func ((GDestroyNotify)se_virtual_device_free);
  g_autoptr (GError) busy_error = nullptr;
  /* With both devices, --device and --noise-from describe the microphone. */
  g_autoptr (GVariant) request = se_request_new (options, options->device, noise_profile),
                       shared_request = se_request_new (options, nullptr, nullptr);
  if (options->microphone &&
      !add_or_change_device (devices, &se_microphone_role, request, &busy_error, error))
    return FALSE;
  if (options->speakers &&
      !add_or_change_device (devices, &se_speakers_role,
                             options->microphone ? shared_request : request, &busy_error, error))
    return FALSE;
  if (devices->len > 0)
    return run_service (devices, error);
  /* It is an error only if there was nothing to start and nothing to change. */
  if (g_variant_n_children (request) == 0)
    g_propagate_error (error, g_steal_pointer (&busy_error));
  return !*error;
}
