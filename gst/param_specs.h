/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversions from the table in settings.c to GParamSpec, and between SeSettings and GValue. */
#pragma once

#include <gst/gst.h>

#include "settings.h"

/* Also registers the GType of an enum or flags setting, so call it once for each `id`. */
GParamSpec *se_param_spec_new (SeSettingId id);

/* `id` must not have the type SE_VALUE_ARRAY. */
void se_settings_set_value (SeSettings *settings, SeSettingId id, const GValue *value);
void se_settings_get_value (const SeSettings *settings, SeSettingId id, GValue *value);

/* Appends `number` to the GstValueArray `array`. */
void se_value_array_append_double (GValue *array, gdouble number);
