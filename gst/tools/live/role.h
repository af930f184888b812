/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants that distinguish "Clean microphone" from "Clean speakers". */
#pragma once

#include <glib.h>

constexpr int SE_LIVE_RATE = 48000;
constexpr int SE_LIVE_MAX_CHANNELS = 2;

typedef struct {
  const gchar *name;        /* the option without its dashes, and the stem of the runtime files */
  const gchar *node_name;   /* the name of the virtual device in the sound server */
  const gchar *description; /* its display name */
  const gchar *device_noun; /* the real device in messages, with its article */
  const gchar *preposition; /* "from" or "to" the real device */
  const gchar *list_options;
  gboolean is_source; /* FALSE for a sink */
  int channel_count;
} SeRole;

extern const SeRole se_microphone_role, se_speakers_role;

/* Returns the size in bytes of one float sample of every channel. */
gsize se_role_get_frame_size (const SeRole *role);
