/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A loopback creates the virtual device, and passes audio through a filter between that device and
 * a real one. There is one implementation for each sound server. All functions are for the main
 * thread. */
#pragma once

#include "devices.h"
#include "live/live_filter.h"

typedef struct SeLoopback SeLoopback;

typedef struct {
  /* Replaces the stream to the real device. If `device` is null, the virtual device runs without
   * one: a source is silent, and a sink discards its input. If `is_pinned`, the stream cannot be
   * moved, and it fails when `device` is removed. */
  void (*connect_device) (SeLoopback *self, const SeDevice *device, gboolean is_pinned,
                          const gchar *stream_id);
  /* Applies a new snapshot. Returns FALSE if the virtual device no longer exists. */
  gboolean (*update) (SeLoopback *self, const SeDeviceList *list);
  void (*free) (SeLoopback *self);
} SeLoopbackOps;

struct SeLoopback {
  const SeLoopbackOps *ops;
  SeConnection *connection;
  const SeRole *role;
  SeLiveFilter *filter;
  gint has_stream_failed; /* atomic; cleared by `connect_device` */
  gint linked_node_id;    /* atomic; SeStreamIdentity.linked_node_id */
  gint has_clients;       /* atomic; a program records from the virtual device, or plays to it */
};

/* These copy all of `base` except `ops`, and return null on failure. */
SeLoopback *se_pipewire_loopback_new (const SeLoopback *base, GError **error);
SeLoopback *se_pulseaudio_loopback_new (const SeLoopback *base, const gchar *fifo_path,
                                        GError **error);
