/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GstPreset interface. The presets in se_built_in_presets are compiled in, so they need no file
 * or search path. GStreamer's default implementation stores the user's presets. */
#include "presets.h"

#include "properties.h"

/* A saved preset stores the effective value of `reduction`. If the property was unset, the meta
 * with this key holds the same value. */
#define UNSET_REDUCTION_KEY "own-reduction"

static GstPresetInterface default_interface;

static gchar **
get_preset_names (GstPreset *preset)
{
  g_auto (GStrv) stored_names = default_interface.get_preset_names (preset);
  GPtrArray *names = g_ptr_array_new ();
  for (const SePreset *built_in = se_built_in_presets; built_in->name; built_in++)
    g_ptr_array_add (names, g_strdup (built_in->name));
  for (gchar **name = stored_names; name && *name; name++)
    if (!se_find_built_in_preset (*name))
      g_ptr_array_add (names, g_strdup (*name));
  g_ptr_array_add (names, nullptr);
  return (gchar **)g_ptr_array_free (names, FALSE);
}

/* Resets the property `assignment.name` if it still has the value `assignment.value`. */
static void
revert_assignment (GstSpecEnhance *self, SeAssignment assignment)
{
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (self), assignment.name);
  g_auto (GValue) assigned = G_VALUE_INIT, current = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (self), spec->name, &current);
  if (gst_value_deserialize (g_value_init (&assigned, spec->value_type), assignment.value) &&
      g_param_values_cmp (spec, &assigned, &current) == 0)
    se_properties_reset (self, spec);
}

static const SePreset *
exchange_loaded_preset (GstSpecEnhance *self, const SePreset *preset)
{
  GST_OBJECT_LOCK (self);
  const SePreset *previous = self->loaded_preset;
  self->loaded_preset = preset;
  GST_OBJECT_UNLOCK (self);
  return previous;
}

/* Reverts the assignments of the previous built-in preset, then applies those of `preset`. */
static void
load_built_in_preset (GstSpecEnhance *self, const SePreset *preset)
{
  const SePreset *previous = exchange_loaded_preset (self, preset);
  if (previous)
    for (const SeAssignment *assignment = previous->assignments; assignment->name; assignment++)
      revert_assignment (self, *assignment);
  for (const SeAssignment *assignment = preset->assignments; assignment->name; assignment++)
    gst_util_set_object_arg (G_OBJECT (self), assignment->name, assignment->value);
}

static gboolean
load_stored_preset (GstPreset *preset, const gchar *name)
{
  g_auto (GStrv) names = default_interface.get_preset_names (preset);
  if (!names || !g_strv_contains ((const gchar *const *)names, name) ||
      !default_interface.load_preset (preset, name))
    return FALSE;
  g_autofree gchar *default_reduction = nullptr;
  if (default_interface.get_meta (preset, name, UNSET_REDUCTION_KEY, &default_reduction) &&
      default_reduction)
    revert_assignment (GST_SPEC_ENHANCE (preset), (SeAssignment){"reduction", default_reduction});
  return TRUE;
}

/* A stored preset with a built-in `name` is applied after the built-in one. It has every setting if
 * the user saved it, and none if the user only set a meta. */
static gboolean
load_preset (GstPreset *preset, const gchar *name)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (preset);
  const SePreset *built_in = se_find_built_in_preset (name);
  g_object_freeze_notify (G_OBJECT (self));
  if (built_in)
    load_built_in_preset (self, built_in);
  const gboolean has_stored_preset = load_stored_preset (preset, name);
  if (has_stored_preset && !built_in)
    exchange_loaded_preset (self, nullptr);
  g_object_thaw_notify (G_OBJECT (self));
  return built_in || has_stored_preset;
}

static gboolean
save_preset (GstPreset *preset, const gchar *name)
{
  g_auto (GValue) reduction = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (preset), "reduction", &reduction);
  g_autofree gchar *default_reduction = se_properties_is_reduction_set (GST_SPEC_ENHANCE (preset))
                                            ? nullptr
                                            : gst_value_serialize (&reduction);
  return default_interface.save_preset (preset, name) &&
         default_interface.set_meta (preset, name, UNSET_REDUCTION_KEY, default_reduction);
}

static gboolean
get_meta (GstPreset *preset, const gchar *name, const gchar *tag, gchar **value)
{
  const gboolean has_succeeded = default_interface.get_meta (preset, name, tag, value);
  const SePreset *built_in = se_find_built_in_preset (name);
  if (built_in && !*value && g_str_equal (tag, "comment"))
    *value = g_strdup (built_in->comment);
  return has_succeeded;
}

/* The default implementation includes `name`, so loading a preset would rename the element. */
static gchar **
get_property_names (GstPreset *preset)
{
  guint spec_count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (preset), &spec_count);
  gchar **names = g_new0 (gchar *, spec_count + 1), **next = names;
  for (guint i = 0; i < spec_count; i++)
    if (specs[i]->owner_type == G_OBJECT_TYPE (preset) && specs[i]->value_type != GST_TYPE_ARRAY)
      *next++ = g_strdup (specs[i]->name);
  return names;
}

void
se_presets_interface_init (gpointer interface, gpointer data)
{
  GstPresetInterface *preset_interface = interface;
  default_interface = *preset_interface;
  preset_interface->get_preset_names = get_preset_names;
  preset_interface->get_property_names = get_property_names;
  preset_interface->load_preset = load_preset;
  preset_interface->save_preset = save_preset;
  preset_interface->get_meta = get_meta;
}
