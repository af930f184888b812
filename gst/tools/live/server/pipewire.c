/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loopback for PipeWire: a capture and a playback stream that run in one cycle of its real-time
 * thread. One of them is the virtual device, and the other is linked to the real one. */
#include "loopback.h"

#include "base/console.h"
#include "pipewire_cycle.h"

#include <spa/param/audio/format-utils.h>
#include <spa/utils/string.h>

/* The longest quantum to request, in frames. With 512, cycles were missed under CPU load. */
constexpr int QUANTUM = 1024;

typedef struct {
  SeLoopback base;
  struct pw_thread_loop *loop;
  struct pw_context *context;
  struct pw_core *core;
  struct pw_stream *virtual_stream, *device_stream;
  struct pw_registry *registry;
  struct spa_hook virtual_listener, device_listener, registry_listener;
  GHashTable *client_link_ids; /* the set of links from clients to `virtual_stream` */
  gint is_disconnected;        /* atomic */
  SePipeWireCycle cycle;
} Loopback;

static void
on_capture_process (gpointer data)
{
  se_pipewire_cycle_capture (&((Loopback *)data)->cycle);
}

static void
on_playback_process (gpointer data)
{
  se_pipewire_cycle_play (&((Loopback *)data)->cycle);
}

static gboolean
has_client_links (const Loopback *self)
{
  return g_hash_table_size (self->client_link_ids) > 0;
}

static void
update_has_clients (Loopback *self)
{
  g_atomic_int_set (&self->base.has_clients,
                    has_client_links (self) && self->virtual_stream &&
                        pw_stream_get_state (self->virtual_stream, nullptr) ==
                            PW_STREAM_STATE_STREAMING);
  se_connection_notify_change (self->base.connection);
}

/* A passive link alone would still run both streams while another program uses the real device. */
static void
apply_client_links (Loopback *self)
{
  if (self->device_stream)
    pw_stream_set_active (self->device_stream, has_client_links (self));
  update_has_clients (self);
}

static gboolean
is_stream_node (struct pw_stream *stream, guint32 node_id)
{
  return stream && pw_stream_get_node_id (stream) == node_id;
}

static void
on_object_added (gpointer data, guint32 id, guint32 permissions, const gchar *type, guint32 version,
                 const struct spa_dict *properties)
{
  Loopback *self = data;
  guint32 output_node, input_node;
  if (!properties || !g_str_equal (type, PW_TYPE_INTERFACE_Link) ||
      !spa_atou32 (spa_dict_lookup (properties, PW_KEY_LINK_OUTPUT_NODE), &output_node, 10) ||
      !spa_atou32 (spa_dict_lookup (properties, PW_KEY_LINK_INPUT_NODE), &input_node, 10))
    return;
  /* `device_end` is the end of the link that is nearer to the real device. */
  const guint32 device_end = self->base.role->is_source ? output_node : input_node,
                client_end = self->base.role->is_source ? input_node : output_node;
  if (is_stream_node (self->virtual_stream, device_end)) {
    g_hash_table_add (self->client_link_ids, GUINT_TO_POINTER (id));
    apply_client_links (self);
  } else if (is_stream_node (self->device_stream, client_end)) {
    g_atomic_int_set (&self->base.linked_node_id, device_end);
    se_connection_notify_change (self->base.connection);
  }
}

static void
on_object_removed (gpointer data, guint32 id)
{
  Loopback *self = data;
  if (g_hash_table_remove (self->client_link_ids, GUINT_TO_POINTER (id)))
    apply_client_links (self);
}

static void
on_virtual_state (gpointer data, enum pw_stream_state old_state, enum pw_stream_state state,
                  const gchar *message)
{
  Loopback *self = data;
  if (state == PW_STREAM_STATE_UNCONNECTED)
    g_atomic_int_set (&self->is_disconnected, TRUE);
  if (old_state == PW_STREAM_STATE_STREAMING)
    se_live_filter_mark_discontinuity (self->base.filter);
  update_has_clients (self);
}

static void
on_device_state (gpointer data, enum pw_stream_state old_state, enum pw_stream_state state,
                 const gchar *message)
{
  Loopback *self = data;
  if (state == PW_STREAM_STATE_ERROR || state == PW_STREAM_STATE_UNCONNECTED) {
    g_atomic_int_set (&self->base.has_stream_failed, TRUE);
    se_connection_notify_change (self->base.connection);
  }
}

/* Takes ownership of `properties`. The caller holds the lock of `loop`. */
static struct pw_stream *
connect_stream (Loopback *self, gboolean is_virtual, struct pw_properties *properties,
                enum pw_stream_flags flags)
{
  static const struct pw_stream_events events[2][2] = {
      /* The indices are is_virtual and is_capture. */
      {{PW_VERSION_STREAM_EVENTS, .state_changed = on_device_state, .process = on_playback_process},
       {PW_VERSION_STREAM_EVENTS, .state_changed = on_device_state, .process = on_capture_process}},
      {{PW_VERSION_STREAM_EVENTS, .state_changed = on_virtual_state,
        .process = on_playback_process},
       {PW_VERSION_STREAM_EVENTS, .state_changed = on_virtual_state,
        .process = on_capture_process}},
  };
  const SeRole *role = self->base.role;
  const gboolean is_capture = is_virtual != role->is_source;
  /* A shared link group stops the session manager from linking the two streams to each other. */
  pw_properties_set (properties, PW_KEY_NODE_GROUP, role->node_name);
  pw_properties_set (properties, PW_KEY_NODE_LINK_GROUP, role->node_name);
  pw_properties_set (properties, PW_KEY_NODE_DESCRIPTION, role->description);
  pw_properties_set (properties, PW_KEY_MEDIA_TYPE, "Audio");
  pw_properties_setf (properties, PW_KEY_NODE_LATENCY, "%d/%d", QUANTUM, SE_LIVE_RATE);
  struct pw_stream *stream = pw_stream_new (self->core, role->description, properties);
  pw_stream_add_listener (stream, is_virtual ? &self->virtual_listener : &self->device_listener,
                          &events[is_virtual][is_capture], self);

  guint8 pod_buffer[256];
  struct spa_pod_builder builder = SPA_POD_BUILDER_INIT (pod_buffer, sizeof pod_buffer);
  struct spa_audio_info_raw audio_info = {
      .format = SPA_AUDIO_FORMAT_F32,
      .rate = SE_LIVE_RATE,
      .channels = role->channel_count,
      .position = {role->channel_count == 1 ? SPA_AUDIO_CHANNEL_MONO : SPA_AUDIO_CHANNEL_FL,
                   SPA_AUDIO_CHANNEL_FR}};
  const struct spa_pod *format =
      spa_format_audio_raw_build (&builder, SPA_PARAM_EnumFormat, &audio_info);
  flags |= PW_STREAM_FLAG_MAP_BUFFERS | PW_STREAM_FLAG_RT_PROCESS |
           (is_capture ? 0 : PW_STREAM_FLAG_TRIGGER);
  if (pw_stream_connect (stream, is_capture ? PW_DIRECTION_INPUT : PW_DIRECTION_OUTPUT, PW_ID_ANY,
                         flags, &format, 1) < 0)
    events[is_virtual][is_capture].state_changed (self, PW_STREAM_STATE_CONNECTING,
                                                  PW_STREAM_STATE_UNCONNECTED, nullptr);
  return stream;
}

static int
copy_stream_pointers (struct spa_loop *loop, bool is_async, guint32 sequence,
                      gconstpointer argument, gsize size, gpointer data)
{
  Loopback *self = data;
  self->cycle.capture = self->base.role->is_source ? self->device_stream : self->virtual_stream;
  self->cycle.playback = self->base.role->is_source ? self->virtual_stream : self->device_stream;
  return 0;
}

/* Updates the streams of `cycle` between two cycles of the real-time thread. */
static void
publish_streams (Loopback *self)
{
  pw_data_loop_invoke (pw_context_get_data_loop (self->context), copy_stream_pointers, 0, nullptr,
                       0, true, self);
}

/* `field` is the address of `virtual_stream` or `device_stream`. */
static void
destroy_stream (Loopback *self, struct pw_stream **field)
{
  struct pw_stream *stream = g_steal_pointer (field);
  if (stream) {
    publish_streams (self);
    pw_stream_destroy (stream);
  }
}

/* Without a `device`, the stream stays unlinked. It then captures silence, which keeps the virtual
 * source's cycles running. */
static void
connect_device (SeLoopback *base, const SeDevice *device, gboolean is_pinned,
                const gchar *stream_id)
{
  Loopback *self = (Loopback *)base;
  /* A passive link does not keep the device running. With node.dont-fallback, WirePlumber 0.5 links
   * the stream to no other device, but it also ignores a move to the default. */
  struct pw_properties *properties = pw_properties_new (
      SE_STREAM_ID_KEY, stream_id, PW_KEY_NODE_PASSIVE, "true", "node.dont-fallback",
      is_pinned ? "true" : "false", "state.restore-target", "false", nullptr);
  pw_properties_setf (properties, PW_KEY_NODE_NAME, "%s_%s", base->role->node_name,
                      base->role->is_source ? "input" : "output");
  enum pw_stream_flags flags = PW_STREAM_FLAG_NONE;
  if (device) {
    pw_properties_set (properties, PW_KEY_TARGET_OBJECT, device->serial);
    pw_properties_set (properties, PW_KEY_STREAM_CAPTURE_SINK,
                       device->is_monitor ? "true" : nullptr);
    flags = PW_STREAM_FLAG_AUTOCONNECT | (is_pinned ? PW_STREAM_FLAG_DONT_RECONNECT : 0);
  }

  pw_thread_loop_lock (self->loop);
  destroy_stream (self, &self->device_stream);
  g_atomic_int_set (&base->has_stream_failed, FALSE);
  g_atomic_int_set (&base->linked_node_id, 0);
  self->device_stream = connect_stream (
      self, FALSE, properties, flags | (has_client_links (self) ? 0 : PW_STREAM_FLAG_INACTIVE));
  publish_streams (self);
  pw_thread_loop_unlock (self->loop);
}

static gboolean
update_loopback (SeLoopback *base, const SeDeviceList *list)
{
  return !g_atomic_int_get (&((Loopback *)base)->is_disconnected);
}

static void
free_loopback (SeLoopback *base)
{
  Loopback *self = (Loopback *)base;
  pw_thread_loop_lock (self->loop);
  destroy_stream (self, &self->device_stream);
  destroy_stream (self, &self->virtual_stream);
  if (self->registry) {
    spa_hook_remove (&self->registry_listener);
    pw_proxy_destroy ((struct pw_proxy *)self->registry);
  }
  pw_thread_loop_unlock (self->loop);
  pw_thread_loop_stop (self->loop);
  g_clear_pointer (&self->context, pw_context_destroy);
  pw_thread_loop_destroy (self->loop);
  g_hash_table_unref (self->client_link_ids);
  g_free (self);
}

/* Returns the client configuration file that requests real-time priority. It depends on the version
 * of the library that is loaded, which may be newer than the headers. */
static const gchar *
get_configuration_name ()
{
  return strverscmp (pw_get_library_version (), "1.3.81") >= 0 ? "client.conf" : "client-rt.conf";
}

SeLoopback *
se_pipewire_loopback_new (const SeLoopback *base, GError **error)
{
  static const SeLoopbackOps ops = {connect_device, update_loopback, free_loopback};
  pw_init (nullptr, nullptr);
  Loopback *self = g_new0 (Loopback, 1);
  self->base = *base;
  self->base.ops = &ops;
  self->cycle.filter = base->filter;
  self->cycle.frame_size = se_role_get_frame_size (base->role);
  self->client_link_ids = g_hash_table_new (nullptr, nullptr);
  self->loop = pw_thread_loop_new ("pipewire", nullptr);
  self->context = pw_context_new (
      pw_thread_loop_get_loop (self->loop),
      pw_properties_new (PW_KEY_CONFIG_NAME, get_configuration_name (), nullptr), 0);
  self->core = self->context ? pw_context_connect (self->context, nullptr, 0) : nullptr;
  if (!self->core) {
    se_set_errno_error (error, "Cannot connect to PipeWire");
    free_loopback (&self->base);
    return nullptr;
  }
  static const struct pw_registry_events registry_events = {
      PW_VERSION_REGISTRY_EVENTS, .global = on_object_added, .global_remove = on_object_removed};
  self->registry = pw_core_get_registry (self->core, PW_VERSION_REGISTRY, 0);
  pw_registry_add_listener (self->registry, &self->registry_listener, &registry_events, self);
  self->virtual_stream = connect_stream (
      self, TRUE,
      pw_properties_new (PW_KEY_MEDIA_CLASS, base->role->is_source ? "Audio/Source" : "Audio/Sink",
                         PW_KEY_NODE_NAME, base->role->node_name, PW_KEY_NODE_VIRTUAL, "true",
                         nullptr),
      PW_STREAM_FLAG_NONE);
  pw_thread_loop_start (self->loop);
  return &self->base;
}
