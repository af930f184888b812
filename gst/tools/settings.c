/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --preset, --reduction and --set. */
#include "options.h"

#include "base/console.h"

static gboolean
is_setting (const GParamSpec *spec, GstElement *element)
{
  return spec && spec->owner_type == G_OBJECT_TYPE (element) && spec->flags & G_PARAM_WRITABLE;
}

static gboolean
set_unknown_name_error (GstElement *element, const gchar *name, GError **error)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);
  g_autoptr (GString) names = g_string_new (nullptr);
  for (guint i = 0; i < count; i++)
    if (is_setting (specs[i], element))
      g_string_append_printf (names, "%s%s", names->len ? ", " : "", specs[i]->name);
  return se_set_error (error, "There is no setting named \"%s\". There are %s.", name, names->str);
}

static gchar *
describe_valid_values (GParamSpec *spec)
{
  GString *text = g_string_new (nullptr);
  if (G_IS_PARAM_SPEC_ENUM (spec))
    for (const GEnumValue *value = G_PARAM_SPEC_ENUM (spec)->enum_class->values; value->value_nick;
         value++)
      g_string_append_printf (text, "%s%s", text->len ? ", " : "one of ", value->value_nick);
  else if (G_IS_PARAM_SPEC_FLAGS (spec))
    for (const GFlagsValue *value = G_PARAM_SPEC_FLAGS (spec)->flags_class->values;
         value->value_nick; value++)
      g_string_append_printf (text, "%s%s", text->len ? "+" : "any part of ", value->value_nick);
  else if (G_IS_PARAM_SPEC_DOUBLE (spec))
    g_string_printf (text, "a number from %g to %g", G_PARAM_SPEC_DOUBLE (spec)->minimum,
                     G_PARAM_SPEC_DOUBLE (spec)->maximum);
  else if (G_IS_PARAM_SPEC_UINT (spec))
    g_string_printf (text, "an integer from %u to %u", G_PARAM_SPEC_UINT (spec)->minimum,
                     G_PARAM_SPEC_UINT (spec)->maximum);
  else
    g_string_assign (text, G_IS_PARAM_SPEC_BOOLEAN (spec) ? "true or false"
                           : G_IS_PARAM_SPEC_UINT64 (spec)
                               ? "nanoseconds, or a duration like 500ms or 1.5s"
                               : "a list like <-60,-62>");
  return g_string_free (text, FALSE);
}

/* Converts a duration with a suffix to nanoseconds, the unit of every 64-bit property. Other text
 * is returned unchanged. */
static gchar *
convert_duration (const GParamSpec *spec, const gchar *text)
{
  static const struct {
    const gchar *suffix;
    gdouble seconds;
  } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}};
  gchar *suffix;
  const gdouble number = g_ascii_strtod (text, &suffix);
  for (gsize i = 0;
       G_IS_PARAM_SPEC_UINT64 (spec) && suffix != text && number >= 0 && i < G_N_ELEMENTS (units);
       i++)
    if (g_str_equal (suffix, units[i].suffix))
      return g_strdup_printf ("%.0f", number * units[i].seconds * GST_SECOND);
  return g_strdup (text);
}

static gboolean
set_property_from_text (GstElement *element, const gchar *name, const gchar *text, GError **error)
{
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);
  if (!is_setting (spec, element))
    return set_unknown_name_error (element, name, error);
  g_autofree gchar *converted = convert_duration (spec, text);
  g_auto (GValue) value = G_VALUE_INIT;
  g_value_init (&value, spec->value_type);
  if (!*text || (G_IS_PARAM_SPEC_UINT64 (spec) && *text == '-') ||
      !gst_value_deserialize (&value, converted) || g_param_value_validate (spec, &value)) {
    g_autofree gchar *valid_values = describe_valid_values (spec);
    return se_set_error (error, "%s takes %s, not \"%s\".", name, valid_values, text);
  }
  g_object_set_property (G_OBJECT (element), name, &value);
  return TRUE;
}

static gboolean
configure_element (const SeOptions *self, GstElement *element, GError **error)
{
  const gchar *default_preset = self->is_live ? "call" : self->noise_from ? "light" : "recording";
  const gchar *preset = self->preset ? self->preset : default_preset;
  if (!gst_preset_load_preset (GST_PRESET (element), preset)) {
    g_auto (GStrv) names = gst_preset_get_preset_names (GST_PRESET (element));
    g_autofree gchar *list = g_strjoinv (", ", names);
    return se_set_error (error, "There is no preset named \"%s\". There are %s.", preset, list);
  }
  if (self->reduction && !set_property_from_text (element, "reduction", self->reduction, error))
    return FALSE;
  for (gchar **setting = self->settings; setting && *setting; setting++) {
    g_auto (GStrv) parts = g_strsplit (*setting, "=", 2);
    if (g_strv_length (parts) != 2)
      return se_set_error (error, "--set takes NAME=VALUE, not \"%s\".", *setting);
    if (!set_property_from_text (element, parts[0], parts[1], error))
      return FALSE;
  }
  return TRUE;
}

gboolean
se_options_check_settings (const SeOptions *self, GError **error)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("specenhance", nullptr));
  return configure_element (self, element, error);
}

GstElement *
se_options_create_element (const SeOptions *self, const GValue *noise_profile)
{
  GstElement *element = gst_element_factory_make ("specenhance", nullptr);
  /* se_options_check_settings has reported any error. */
  configure_element (self, element, nullptr);
  if (G_IS_VALUE (noise_profile)) {
    g_object_set_property (G_OBJECT (element), "noise-profile", noise_profile);
    g_object_set (element, "freeze-noise", TRUE, nullptr);
  }
  return element;
}
