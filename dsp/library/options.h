/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses a list of options in the syntax of gst-launch. */
#pragma once

#include "library/values.h"

/* Applies `text` to `settings` and `profile`: first `preset`, then the settings in order, and last
 * `@preset`, as gst-launch does. The caller frees `profile->entries`, also after a failure. */
bool se_parse_options (const char *text, SeSettings *settings, SeProfile *profile,
                       const char **error);

/* Returns true if `name` is "preset" or "@preset". */
bool se_is_preset_option (const char *name);
