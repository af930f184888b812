/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings of a virtual device. They accumulate from requests: one from its own command line,
 * and one from each later command that changes it. */
#pragma once

#include "live_filter.h"
#include "options.h"

/* A request maps the element's property names, and these two keys, to text. */
#define SE_REQUEST_TYPE G_VARIANT_TYPE ("a{ss}")
#define SE_PRESET_KEY "--preset"
#define SE_DEVICE_KEY "--device"

/* Returns the --preset, --reduction and --set of `options`, with `device` and `noise_profile` if
 * they are set. se_options_check_settings must have accepted `options`. */
GVariant *se_request_new (const SeOptions *options, const gchar *device,
                          const GValue *noise_profile);

/* Returns a copy of `settings`, which may be null, with the entries of `request` added. */
GHashTable *se_live_settings_merge (GHashTable *settings, GVariant *request);

gboolean se_live_settings_get_filter_options (GHashTable *settings, SeFilterOptions *options,
                                              GError **error);
