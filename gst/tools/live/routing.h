/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the real device. The choice is made here, and not by the sound server, because servers
 * and session managers differ in what they do with a stream whose device is removed. */
#pragma once

#include "server/devices.h"

/* The strings are owned, and may be null. They hold names, which stay valid after a device's
 * removal. */
typedef struct {
  gchar *pinned;   /* the argument of --device; no other device is used */
  gchar *moved_to; /* the device that the user has moved the stream to */
  /* The last real device that was the default. While the virtual device is the default, a new
   * device of higher priority replaces it, as it would have become the default. */
  gchar *followed;
  guint32 next_index; /* Devices from this index on are new. */
} SeRouting;

void se_routing_clear (SeRouting *self);

/* Applies the argument of --device. "default" stands for no pinned device. Returns whether the
 * choice may have changed. */
gboolean se_routing_set_device (SeRouting *self, const gchar *text);

/* Records that the stream was moved to `device`. A move to the default resumes following it. */
void se_routing_record_move (SeRouting *self, const SeDeviceList *list, const SeDevice *device);

/* Returns the device to use, or null if there is none. */
const SeDevice *se_routing_choose (SeRouting *self, const SeDeviceList *list);
