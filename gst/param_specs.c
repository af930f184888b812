/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "param_specs.h"

#include <math.h>

static const gchar *const type_names[SE_SETTING_COUNT] = {
    [SE_SETTING_GAIN_ESTIMATOR] = "GstSpecEnhanceGainEstimator",
    [SE_SETTING_SNR_ESTIMATOR] = "GstSpecEnhanceSnrEstimator",
    [SE_SETTING_NOISE_ESTIMATOR] = "GstSpecEnhanceNoiseEstimator",
    [SE_SETTING_FRAMING] = "GstSpecEnhanceFraming",
    [SE_SETTING_PRESENCE_WEIGHTING] = "GstSpecEnhancePresenceWeighting",
    [SE_SETTING_LINK_CHANNELS] = "GstSpecEnhanceLinkChannels",
    [SE_SETTING_REMOVE_HUM] = "GstSpecEnhanceRemoveHum",
    [SE_SETTING_MESSAGE_DETAILS] = "GstSpecEnhanceMessageDetails",
};

/* Accepts "auto", its numeric value, and every string that GStreamer parses as a boolean. */
static gboolean
deserialize_link_channels (GValue *value, const gchar *text)
{
  g_auto (GValue) is_linked = G_VALUE_INIT;
  if (gst_value_deserialize (g_value_init (&is_linked, G_TYPE_BOOLEAN), text))
    g_value_set_enum (value, g_value_get_boolean (&is_linked) ? SE_LINK_TRUE : SE_LINK_FALSE);
  else if (g_ascii_strcasecmp (text, "auto") == 0 || g_str_equal (text, "2"))
    g_value_set_enum (value, SE_LINK_AUTO);
  else
    return FALSE;
  return TRUE;
}

/* The type keeps `values` for the lifetime of the process. */
static GType
register_enum_type (SeSettingId id)
{
  GArray *values = g_array_new (TRUE, FALSE, sizeof (GEnumValue));
  for (const SeEnumValue *entry = se_setting_specs[id].values; entry->nick; entry++)
    g_array_append_vals (values, &(GEnumValue){entry->value, entry->description, entry->nick}, 1);
  const GType type = g_enum_register_static (type_names[id], (void *)g_array_free (values, FALSE));
  if (id == SE_SETTING_LINK_CHANNELS) {
    /* Static, because gst_value_register keeps the pointer. */
    static GstValueTable value_table = {.deserialize = deserialize_link_channels};
    value_table.type = type;
    gst_value_register (&value_table);
  }
  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

static GType
register_flags_type (SeSettingId id)
{
  GArray *values = g_array_new (TRUE, FALSE, sizeof (GFlagsValue));
  for (const SeEnumValue *entry = se_setting_specs[id].values; entry->nick; entry++)
    g_array_append_vals (values, &(GFlagsValue){entry->value, entry->description, entry->nick}, 1);
  const GType type = g_flags_register_static (type_names[id], (void *)g_array_free (values, FALSE));
  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

static const void *
get_field (const SeSettings *settings, SeSettingId id)
{
  return (const guint8 *)settings + se_setting_specs[id].offset;
}

static gdouble
get_double (const SeSettings *settings, SeSettingId id)
{
  return id == SE_SETTING_REDUCTION ? se_settings_get_reduction (settings, &settings->config)
                                    : *(const double *)get_field (settings, id);
}

static guint64
get_nanoseconds (const SeSettings *settings, SeSettingId id)
{
  return se_setting_specs[id].type == SE_VALUE_SECONDS
             ? (guint64)llround (get_double (settings, id) * GST_SECOND)
             : *(const uint64_t *)get_field (settings, id);
}

GParamSpec *
se_param_spec_new (SeSettingId id)
{
  const SeSettingSpec *spec = &se_setting_specs[id];
  const gchar *name = spec->name, *label = spec->label, *blurb = spec->description;
  const void *default_value = get_field (&se_default_settings, id);
  const GParamFlags flags =
      G_PARAM_READABLE | G_PARAM_STATIC_STRINGS |
      (spec->is_read_only ? 0 : G_PARAM_WRITABLE | GST_PARAM_MUTABLE_PLAYING) |
      (spec->is_controllable ? GST_PARAM_CONTROLLABLE : 0);

  switch (spec->type) {
  case SE_VALUE_BOOLEAN:
    return g_param_spec_boolean (name, label, blurb, *(const bool *)default_value, flags);
  case SE_VALUE_INTEGER:
    return g_param_spec_uint (name, label, blurb, (guint)spec->min, (guint)spec->max,
                              *(const int *)default_value, flags);
  case SE_VALUE_DOUBLE:
    return g_param_spec_double (name, label, blurb, spec->min, spec->max,
                                get_double (&se_default_settings, id), flags);
  case SE_VALUE_NANOSECONDS:
  case SE_VALUE_SECONDS:
    return g_param_spec_uint64 (name, label, blurb, (guint64)spec->min,
                                isinf (spec->max) ? G_MAXUINT64 : (guint64)spec->max,
                                get_nanoseconds (&se_default_settings, id), flags);
  case SE_VALUE_ENUM:
    return g_param_spec_enum (name, label, blurb, register_enum_type (id),
                              *(const int *)default_value, flags);
  case SE_VALUE_FLAGS:
    return g_param_spec_flags (name, label, blurb, register_flags_type (id),
                               *(const unsigned *)default_value, flags);
  case SE_VALUE_ARRAY:
    /* The element spec is null, so GObject passes invalid entries on for the setter to report. */
    return gst_param_spec_array (name, label, blurb, nullptr, flags);
  }
  g_assert_not_reached ();
}

void
se_settings_set_value (SeSettings *settings, SeSettingId id, const GValue *value)
{
  void *field = (guint8 *)settings + se_setting_specs[id].offset;
  switch (se_setting_specs[id].type) {
  case SE_VALUE_BOOLEAN:
    *(bool *)field = g_value_get_boolean (value);
    break;
  case SE_VALUE_INTEGER:
    *(int *)field = (int)g_value_get_uint (value);
    break;
  case SE_VALUE_DOUBLE:
    *(double *)field = g_value_get_double (value);
    break;
  case SE_VALUE_NANOSECONDS:
    *(uint64_t *)field = g_value_get_uint64 (value);
    break;
  case SE_VALUE_SECONDS:
    *(double *)field = (double)g_value_get_uint64 (value) / GST_SECOND;
    break;
  case SE_VALUE_ENUM:
    *(int *)field = g_value_get_enum (value);
    break;
  case SE_VALUE_FLAGS:
    *(unsigned *)field = g_value_get_flags (value);
    break;
  case SE_VALUE_ARRAY:
    g_assert_not_reached ();
  }
}

void
se_settings_get_value (const SeSettings *settings, SeSettingId id, GValue *value)
{
  const void *field = get_field (settings, id);
  switch (se_setting_specs[id].type) {
  case SE_VALUE_BOOLEAN:
    g_value_set_boolean (value, *(const bool *)field);
    break;
  case SE_VALUE_INTEGER:
    g_value_set_uint (value, *(const int *)field);
    break;
  case SE_VALUE_DOUBLE:
    g_value_set_double (value, get_double (settings, id));
    break;
  case SE_VALUE_NANOSECONDS:
  case SE_VALUE_SECONDS:
    g_value_set_uint64 (value, get_nanoseconds (settings, id));
    break;
  case SE_VALUE_ENUM:
    g_value_set_enum (value, *(const int *)field);
    break;
  case SE_VALUE_FLAGS:
    g_value_set_flags (value, *(const unsigned *)field);
    break;
  case SE_VALUE_ARRAY:
    g_assert_not_reached ();
  }
}

void
se_value_array_append_double (GValue *array, gdouble number)
{
  GValue entry = G_VALUE_INIT;
  g_value_set_double (g_value_init (&entry, G_TYPE_DOUBLE), number);
  gst_value_array_append_and_take_value (array, &entry);
}
