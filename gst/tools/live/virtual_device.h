/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* "Clean microphone" or "Clean speakers": its settings, its filter and its choice of real device.
 * These outlive any real device and any connection to the server. */
#pragma once

#include "server/loopback.h"

typedef struct SeVirtualDevice SeVirtualDevice;

/* `request` is from se_request_new. Fails with G_IO_ERROR_BUSY if another process offers `role`. */
SeVirtualDevice *se_virtual_device_new (const SeRole *role, GVariant *request, GError **error);
void se_virtual_device_free (SeVirtualDevice *self);

/* Creates the device in the server. `connection` must stay open until se_virtual_device_detach. */
gboolean se_virtual_device_attach (SeVirtualDevice *self, SeConnection *connection, GError **error);
void se_virtual_device_detach (SeVirtualDevice *self);

/* Queries the server, and changes the real device if necessary. Returns FALSE if the server no
 * longer has the virtual device. */
gboolean se_virtual_device_update (SeVirtualDevice *self);

/* Shows the level meter of this device on the status line, while it has clients. */
void se_virtual_device_enable_meter (SeVirtualDevice *self);
