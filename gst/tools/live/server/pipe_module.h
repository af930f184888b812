/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The virtual device under PulseAudio: its module-pipe-source or module-pipe-sink. These have no
 * clock of their own, so the real device paces them, and there is no drift to buffer against. */
#pragma once

#include "connection.h"
#include "live/role.h"

/* Loads the module, which creates the FIFO `fifo_path`. Returns a non-blocking descriptor of that
 * FIFO for reading and writing, or -1. */
int se_pipe_module_load (SeConnection *connection, const SeRole *role, const gchar *fifo_path,
                         GError **error);

/* Unloads the module of `role`, whichever process loaded it. */
void se_pipe_module_unload (SeConnection *connection, const SeRole *role);

pa_sample_spec se_get_sample_spec (const SeRole *role);
