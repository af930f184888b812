/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A libpulse connection to the sound server, which is PipeWire or PulseAudio.
 *
 * libpulse's callbacks run in the thread of `loop`. The main thread holds that loop's lock around
 * each use of `context`. */
#pragma once

#include <gio/gio.h>
#include <pulse/pulseaudio.h>

typedef struct {
  pa_threaded_mainloop *loop;
  pa_context *context;
  gboolean is_pipewire;
  gint has_changed; /* atomic */
} SeConnection;

/* PA_CONTEXT_NOAUTOSPAWN in `flags` prevents libpulse from starting a server. */
SeConnection *se_connection_open (pa_context_flags_t flags, GError **error);
void se_connection_free (SeConnection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SeConnection, se_connection_free)

gboolean se_connection_is_ready (SeConnection *self);

/* Sets `has_changed`, and wakes the default GMainContext. Any thread may call it. It is also called
 * for each change of the server's devices, streams or defaults, and when the connection ends. */
void se_connection_notify_change (SeConnection *self);

/* Returns `has_changed`, and clears it. */
gboolean se_connection_take_change (SeConnection *self);

/* Holds the lock of `loop` until the end of the scope of a g_autoptr (SeConnectionLocker). */
typedef pa_threaded_mainloop SeConnectionLocker;
SeConnectionLocker *se_connection_lock (SeConnection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SeConnectionLocker, pa_threaded_mainloop_unlock)

/* Waits for `operation`, which may be null, and releases it. The caller holds the lock. */
void se_connection_wait (SeConnection *self, pa_operation *operation);

/* Sets `error` to "`subject`: " and the last error of `context`, and returns FALSE. */
gboolean se_connection_set_error (const SeConnection *self, const gchar *subject, GError **error);
