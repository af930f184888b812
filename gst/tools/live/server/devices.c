/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "devices.h"

typedef struct {
  SeDeviceList *list;
  const SeRole *role;
  SeStreamIdentity stream;
} Query;

/* PulseAudio does not publish a device's priority. For it, this returns the term that
 * pa_device_init_priority adds for the bus, which ranks external devices above built-in ones. */
static gint64
get_priority (const pa_proplist *properties)
{
  const gchar *priority = pa_proplist_gets (properties, "priority.session"),
              *bus = pa_proplist_gets (properties, PA_PROP_DEVICE_BUS);
  if (priority)
    return g_ascii_strtoll (priority, nullptr, 10);
  return !g_strcmp0 (bus, "bluetooth") ? 50 : !g_strcmp0 (bus, "usb") ? 40 : bus ? 30 : 0;
}

/* Copies the strings of `device`, which libpulse owns. */
static void
add_device (const Query *query, SeDevice device, const pa_proplist *properties, gboolean is_running)
{
  const gchar *own_name = query->role->node_name;
  if (!g_strcmp0 (device.name, own_name)) {
    query->list->has_virtual_device = TRUE;
    query->list->is_virtual_device_running = is_running;
  } else if (g_strcmp0 (pa_proplist_gets (properties, PA_PROP_DEVICE_MASTER_DEVICE), own_name)) {
    device.name = g_strdup (device.name);
    device.description = g_strdup (device.description ? device.description : device.name);
    device.serial = g_strdup (pa_proplist_gets (properties, "object.serial"));
    device.priority = get_priority (properties);
    g_array_append_val (query->list->devices, device);
    const gchar *node_id = pa_proplist_gets (properties, "object.id");
    if (node_id && g_ascii_strtoull (node_id, nullptr, 10) == query->stream.linked_node_id)
      query->list->stream_device_index = device.index;
  }
}

/* pa_source_info and pa_sink_info are distinct types with these fields in common. */
#define GET_DEVICE_FIELDS(info)                                                                    \
  .index = (info)->index, .name = (gchar *)(info)->name,                                           \
  .description = (gchar *)(info)->description,                                                     \
  .is_unavailable = (info)->active_port && (info)->active_port->available == PA_PORT_AVAILABLE_NO

static void
on_source (pa_context *context, const pa_source_info *info, int is_end, gpointer query)
{
  if (!is_end)
    add_device (query,
                (SeDevice){GET_DEVICE_FIELDS (info),
                           .is_monitor = info->monitor_of_sink != PA_INVALID_INDEX},
                info->proplist, info->state == PA_SOURCE_RUNNING);
}

static void
on_sink (pa_context *context, const pa_sink_info *info, int is_end, gpointer query)
{
  if (!is_end)
    add_device (query, (SeDevice){GET_DEVICE_FIELDS (info)}, info->proplist,
                info->state == PA_SINK_RUNNING);
}

static void
match_stream (const Query *query, const pa_proplist *properties, guint32 device_index)
{
  if (!g_strcmp0 (pa_proplist_gets (properties, SE_STREAM_ID_KEY), query->stream.stream_id))
    query->list->stream_device_index = device_index;
}

static void
on_source_output (pa_context *context, const pa_source_output_info *info, int is_end,
                  gpointer query)
{
  if (!is_end)
    match_stream (query, info->proplist, info->source);
}

static void
on_sink_input (pa_context *context, const pa_sink_input_info *info, int is_end, gpointer query)
{
  if (!is_end)
    match_stream (query, info->proplist, info->sink);
}

static void
on_server_info (pa_context *context, const pa_server_info *info, gpointer data)
{
  const Query *query = data;
  if (info)
    query->list->default_name =
        g_strdup (query->role->is_source ? info->default_source_name : info->default_sink_name);
}

static void
clear_device (gpointer data)
{
  const SeDevice *device = data;
  g_free (device->name);
  g_free (device->description);
  g_free (device->serial);
}

SeDeviceList *
se_device_list_query (SeConnection *connection, const SeRole *role, SeStreamIdentity stream)
{
  SeDeviceList *self = g_new (SeDeviceList, 1);
  *self = (SeDeviceList){.devices = g_array_new (FALSE, FALSE, sizeof (SeDevice)),
                         .stream_device_index = PA_INVALID_INDEX};
  g_array_set_clear_func (self->devices, clear_device);

  /* The streams are queried first. If the server has moved the stream because its device was
   * removed or the default changed, the later queries then show that cause too. */
  Query query = {self, role, stream};
  pa_context *context = connection->context;
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (connection);
  if (stream.stream_id && !connection->is_pipewire)
    se_connection_wait (
        connection, role->is_source
                        ? pa_context_get_source_output_info_list (context, on_source_output, &query)
                        : pa_context_get_sink_input_info_list (context, on_sink_input, &query));
  se_connection_wait (connection, pa_context_get_server_info (context, on_server_info, &query));
  se_connection_wait (connection, role->is_source
                                      ? pa_context_get_source_info_list (context, on_source, &query)
                                      : pa_context_get_sink_info_list (context, on_sink, &query));
  return self;
}

void
se_device_list_free (SeDeviceList *self)
{
  g_array_unref (self->devices);
  g_free (self->default_name);
  g_free (self);
}

const SeDevice *
se_device_list_find (const SeDeviceList *self, const gchar *text)
{
  const SeDevice *description_match = nullptr;
  for (guint i = 0; text && i < self->devices->len; i++) {
    const SeDevice *device = &g_array_index (self->devices, SeDevice, i);
    if (g_str_equal (device->name, text))
      return device;
    if (!description_match && g_str_equal (device->description, text))
      description_match = device;
  }
  return description_match;
}

const SeDevice *
se_device_list_find_index (const SeDeviceList *self, guint32 index)
{
  for (guint i = 0; i < self->devices->len; i++)
    if (g_array_index (self->devices, SeDevice, i).index == index)
      return &g_array_index (self->devices, SeDevice, i);
  return nullptr;
}
