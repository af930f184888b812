/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A snapshot of the server's sources, or of its sinks. */
#pragma once

#include "connection.h"
#include "live/role.h"

/* The property that identifies a loopback's stream to the real device among the server's streams.
 */
#define SE_STREAM_ID_KEY "specenhance.stream-id"

/* Identifies the device that a loopback's stream is connected to. pipewire-pulse sends no event
 * when a native stream is moved, so that loopback watches the stream's links itself. */
typedef struct {
  const gchar *stream_id; /* for PulseAudio: the value of SE_STREAM_ID_KEY, or null */
  guint32 linked_node_id; /* for PipeWire: the object.id of the device, or 0 */
} SeStreamIdentity;

typedef struct {
  guint32 index; /* A device that is plugged in again gets a new index. */
  gchar *name, *description;
  gchar *serial; /* PipeWire's object.serial, or null */
  gint64 priority;
  gboolean is_monitor;     /* a source that carries the output of a sink */
  gboolean is_unavailable; /* The jack of its active port is unplugged. */
} SeDevice;

typedef struct {
  GArray *devices; /* of SeDevice, without the role's virtual device and filters on it */
  gchar *default_name;
  guint32 stream_device_index; /* the device of the queried stream, or PA_INVALID_INDEX */
  gboolean has_virtual_device, is_virtual_device_running;
} SeDeviceList;

SeDeviceList *se_device_list_query (SeConnection *connection, const SeRole *role,
                                    SeStreamIdentity stream);
void se_device_list_free (SeDeviceList *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SeDeviceList, se_device_list_free)

/* Returns the device whose name, or else whose description, is `text`. Null matches none. */
const SeDevice *se_device_list_find (const SeDeviceList *self, const gchar *text);
const SeDevice *se_device_list_find_index (const SeDeviceList *self, guint32 index);
