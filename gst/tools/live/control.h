/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The control channel, through which a second command changes the one that is running. It is a Unix
 * socket in a directory that only the user can enter. A request is a GVariant, and the reply is an
 * error message, which is empty on success. */
#pragma once

#include <gio/gio.h>

#include "role.h"

typedef struct SeControl SeControl;

/* Runs in the default GMainContext. Returns FALSE, and sets `error`, if it refuses `request`. */
typedef gboolean (*SeRequestHandler) (GVariant *request, gpointer data, GError **error);

/* Returns the path of the runtime file of `role` with `extension`, such as ".fifo". */
gchar *se_get_runtime_path (const SeRole *role, const gchar *extension);

/* Makes this process the only one that offers `role`, and starts to accept requests of
 * `request_type`. Fails with G_IO_ERROR_BUSY if another process offers `role`. */
SeControl *se_control_listen (const SeRole *role, const GVariantType *request_type,
                              SeRequestHandler handler, gpointer data, GError **error);
void se_control_free (SeControl *self);

/* Sends `request` to the process that offers `role`, and waits until it is applied or refused. */
gboolean se_control_send (const SeRole *role, GVariant *request, GError **error);
