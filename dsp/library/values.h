/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses the value of one setting, in the syntax of gst_value_deserialize and in any locale. On
 * failure each function sets `error` as se_format_error does. */
#pragma once

#include "settings.h"

typedef struct {
  double *entries; /* The owner frees it. */
  int entry_count;
} SeProfile;

/* Returns the writable setting called `name`, in which '_' may replace '-', or null. */
const SeSettingSpec *se_find_setting (const char *name, const char **error);

/* Stores the value of `text` in the field of `settings` that `spec` describes, without allocating.
 * `spec` must not be an array. */
bool se_parse_value (const SeSettingSpec *spec, const char *text, SeSettings *settings,
                     const char **error);

/* Replaces `profile` with the array in `text`, such as "<-60, (double)-62.5>". */
bool se_parse_profile (const char *text, SeProfile *profile, const char **error);

/* Returns `text` without its leading ASCII whitespace. */
const char *se_skip_whitespace (const char *text);

#define SE_WHITESPACE " \t\n\r\f\v"
