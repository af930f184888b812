/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "live_settings.h"

static GHashTable *
create_table ()
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

/* Adds `value` unless it is null. `name` is made canonical, as GObject accepts "_" for "-". */
static void
add_entry (GHashTable *table, const gchar *name, const gchar *value)
{
  if (value)
    g_hash_table_insert (table, g_strdelimit (g_strdup (name), "_", '-'),
                         g_utf8_make_valid (value, -1));
}

GVariant *
se_request_new (const SeOptions *options, const gchar *device, const GValue *noise_profile)
{
  g_autoptr (GHashTable) entries = create_table ();
  add_entry (entries, SE_PRESET_KEY, options->preset);
  add_entry (entries, SE_DEVICE_KEY, device);
  add_entry (entries, "reduction", options->reduction);
  for (gchar **setting = options->settings; setting && *setting; setting++) {
    g_auto (GStrv) parts = g_strsplit (*setting, "=", 2);
    add_entry (entries, parts[0], parts[1]);
  }
  if (G_IS_VALUE (noise_profile)) {
    g_autofree gchar *profile = gst_value_serialize (noise_profile);
    add_entry (entries, "noise-profile", profile);
    add_entry (entries, "freeze-noise", "true");
  }

  GVariantBuilder builder;
  g_variant_builder_init (&builder, SE_REQUEST_TYPE);
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, entries);
  for (gpointer name, value; g_hash_table_iter_next (&iterator, &name, &value);)
    g_variant_builder_add (&builder, "{ss}", name, value);
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

static void
copy_entry (gpointer name, gpointer value, gpointer table)
{
  add_entry (table, name, value);
}

GHashTable *
se_live_settings_merge (GHashTable *settings, GVariant *request)
{
  GHashTable *merged = create_table ();
  if (settings)
    g_hash_table_foreach (settings, copy_entry, merged);
  GVariantIter iterator;
  g_variant_iter_init (&iterator, request);
  for (const gchar *name, *value; g_variant_iter_next (&iterator, "{&s&s}", &name, &value);)
    add_entry (merged, name, value);
  return merged;
}

static void
append_assignment (gpointer name, gpointer value, gpointer assignments)
{
  if (!g_str_equal (name, SE_PRESET_KEY) && !g_str_equal (name, SE_DEVICE_KEY))
    g_ptr_array_add (assignments, g_strconcat (name, "=", value, nullptr));
}

/* The element resolves the settings as it does for files, including presets that the user saved. It
 * processes no audio. */
static GstElement *
create_element (GHashTable *settings, GError **error)
{
  g_autoptr (GPtrArray) assignments = g_ptr_array_new_with_free_func (g_free);
  g_hash_table_foreach (settings, append_assignment, assignments);
  g_ptr_array_add (assignments, nullptr);
  const SeOptions options = {.is_live = TRUE,
                             .preset = g_hash_table_lookup (settings, SE_PRESET_KEY),
                             .settings = (gchar **)assignments->pdata};
  return se_options_check_settings (&options, error)
             ? gst_object_ref_sink (se_options_create_element (&options, nullptr))
             : nullptr;
}

static gchar *
format_value (const GValue *value)
{
  if (G_VALUE_HOLDS_ENUM (value))
    return g_strdup (
        g_enum_get_value (g_type_class_peek (G_VALUE_TYPE (value)), g_value_get_enum (value))
            ->value_nick);
  if (!GST_VALUE_HOLDS_ARRAY (value))
    return gst_value_serialize (value);
  GString *text = g_string_new ("<");
  for (guint i = 0; i < gst_value_array_get_size (value); i++) {
    g_autofree gchar *entry = gst_value_serialize (gst_value_array_get_value (value, i));
    g_string_append_printf (text, "%s%s", i ? "," : "", entry);
  }
  return g_string_free (g_string_append_c (text, '>'), FALSE);
}

/* Returns whether the property belongs in SeFilterOptions.configuration. */
static gboolean
is_configuration_property (const GParamSpec *spec, GstElement *element)
{
  static const gchar *const excluded_names[] = {"reduction",
                                                "bypass",
                                                "post-messages",
                                                "interval",
                                                "message-details",
                                                "speech-threshold",
                                                "post-speech-events",
                                                "speech-hold",
                                                "audio-level-meta",
                                                "speech-min-duration",
                                                nullptr};
  return spec->owner_type == G_OBJECT_TYPE (element) && spec->flags & G_PARAM_WRITABLE &&
         !g_strv_contains (excluded_names, spec->name);
}

static gchar *
format_configuration (GstElement *element)
{
  guint spec_count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &spec_count);
  GString *configuration = g_string_new (nullptr);
  for (guint i = 0; i < spec_count; i++) {
    if (!is_configuration_property (specs[i], element))
      continue;
    g_auto (GValue) value = G_VALUE_INIT;
    g_object_get_property (G_OBJECT (element), specs[i]->name, &value);
    if (GST_VALUE_HOLDS_ARRAY (&value) ? gst_value_array_get_size (&value) == 0
                                       : g_param_value_defaults (specs[i], &value))
      continue;
    g_autofree gchar *text = format_value (&value);
    g_string_append_printf (configuration, "%s=%s ", specs[i]->name, text);
  }
  return g_string_free (configuration, FALSE);
}

gboolean
se_live_settings_get_filter_options (GHashTable *settings, SeFilterOptions *options, GError **error)
{
  g_autoptr (GstElement) element = create_element (settings, error);
  if (!element)
    return FALSE;
  guint64 speech_hold;
  g_object_get (element, "reduction", &options->reduction, "bypass", &options->is_bypassed,
                "speech-threshold", &options->speech_threshold, "speech-hold", &speech_hold,
                nullptr);
  options->speech_hold_us = (gint64)GST_TIME_AS_USECONDS (speech_hold);
  options->configuration = format_configuration (element);
  return TRUE;
}
