/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pipe_module.h"

#include "base/console.h"

#include <fcntl.h>
#include <sys/stat.h>

constexpr int UNLOAD_ATTEMPT_COUNT = 100;
constexpr gulong UNLOAD_INTERVAL_US = G_USEC_PER_SEC / 100;

pa_sample_spec
se_get_sample_spec (const SeRole *role)
{
  return (pa_sample_spec){PA_SAMPLE_FLOAT32NE, SE_LIVE_RATE, role->channel_count};
}

static const gchar *
get_device_type (const SeRole *role)
{
  return role->is_source ? "source" : "sink";
}

static void
on_source (pa_context *context, const pa_source_info *info, int is_end, gpointer module_index)
{
  if (!is_end)
    *(guint32 *)module_index = info->owner_module;
}

static void
on_sink (pa_context *context, const pa_sink_info *info, int is_end, gpointer module_index)
{
  if (!is_end)
    *(guint32 *)module_index = info->owner_module;
}

/* Returns FALSE if the server has no device of `role`. */
static gboolean
request_unload (SeConnection *connection, const SeRole *role)
{
  pa_context *context = connection->context;
  guint32 index = PA_INVALID_INDEX;
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (connection);
  se_connection_wait (
      connection,
      role->is_source
          ? pa_context_get_source_info_by_name (context, role->node_name, on_source, &index)
          : pa_context_get_sink_info_by_name (context, role->node_name, on_sink, &index));
  if (index != PA_INVALID_INDEX)
    se_connection_wait (connection, pa_context_unload_module (context, index, nullptr, nullptr));
  return index != PA_INVALID_INDEX;
}

/* The server acknowledges the request before it unloads the module. A module that was loaded in
 * between would get another device name, and the old one would delete its FIFO. */
void
se_pipe_module_unload (SeConnection *connection, const SeRole *role)
{
  for (int attempt = 0; attempt < UNLOAD_ATTEMPT_COUNT && request_unload (connection, role);
       attempt++)
    g_usleep (UNLOAD_INTERVAL_US);
}

static gchar *
format_arguments (const SeRole *role, const gchar *fifo_path)
{
  g_autoptr (GString) escaped_path = g_string_new (fifo_path);
  g_string_replace (escaped_path, "\\", "\\\\", 0);
  g_string_replace (escaped_path, "'", "\\'", 0);
  const gchar *type = get_device_type (role);
  return g_strdup_printf ("%s_name=%s %s_properties=\"device.description='%s'\" file='%s' "
                          "format=%s rate=%d channels=%d channel_map=%s",
                          type, role->node_name, type, role->description, escaped_path->str,
                          pa_sample_format_to_string (se_get_sample_spec (role).format),
                          SE_LIVE_RATE, role->channel_count,
                          role->channel_count == 1 ? "mono" : "stereo");
}

static void
on_module_loaded (pa_context *context, guint32 index, gpointer module_index)
{
  *(guint32 *)module_index = index;
}

static gboolean
load_module (SeConnection *connection, const SeRole *role, const gchar *fifo_path, GError **error)
{
  g_autofree gchar *name = g_strconcat ("module-pipe-", get_device_type (role), nullptr),
                   *arguments = format_arguments (role, fifo_path);
  guint32 index = PA_INVALID_INDEX;
  [[maybe_unused]] g_autoptr (SeConnectionLocker) locker = se_connection_lock (connection);
  se_connection_wait (connection, pa_context_load_module (connection->context, name, arguments,
                                                          on_module_loaded, &index));
  return index != PA_INVALID_INDEX || se_connection_set_error (connection, name, error);
}

int
se_pipe_module_load (SeConnection *connection, const SeRole *role, const gchar *fifo_path,
                     GError **error)
{
  /* A killed command leaves its module loaded, and a killed server leaves its FIFO. */
  se_pipe_module_unload (connection, role);
  unlink (fifo_path);
  if (!load_module (connection, role, fifo_path, error))
    return -1;
  const int fd = open (fifo_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) {
    se_set_errno_error (error, fifo_path);
    return -1;
  }
  fchmod (fd, 0600); /* The module sets mode 0666. */
  /* The sink keeps its FIFO full, so the capacity is part of the delay. */
  if (!role->is_source)
    fcntl (fd, F_SETPIPE_SZ, PIPE_BUF);
  return fd;
}
