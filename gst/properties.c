/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "properties.h"

#include "param_specs.h"

/* GObject reserves the property ID 0, so a property's ID is this plus its SeSettingId. */
constexpr guint FIRST_PROPERTY_ID = 1;

struct SeProperties {
  /* Protected by the element's object lock. */
  SeSettings settings;
  SeConfig pending_config; /* `settings.config` after the last complete batch of changes */
  GArray *profile;         /* of doubles; immutable, so the setter replaces the array */
  gboolean has_new_profile;
  gchar *pending_profile_warning; /* for an invalid profile that was set before there was a bus */
  SeNoiseSnapshot noise_estimate;

  gint has_new_settings, has_new_config; /* atomic */
};

static GParamSpec *specs[SE_SETTING_COUNT];
static GObjectClass *parent_class;

SeProperties *
se_properties_new ()
{
  SeProperties *properties = g_new0 (SeProperties, 1);
  properties->settings = se_default_settings;
  properties->pending_config = se_default_settings.config;
  properties->profile = g_array_new (FALSE, FALSE, sizeof (gdouble));
  return properties;
}

void
se_properties_free (SeProperties *properties)
{
  g_array_unref (properties->profile);
  g_free (properties->pending_profile_warning);
  g_free (properties);
}

/* Appends the entries of `array` to `profile`. Returns null, or a message about the first invalid
 * entry. */
static gchar *
parse_profile (const GValue *array, GArray *profile)
{
  for (guint i = 0; i < gst_value_array_get_size (array); i++) {
    const GValue *entry = gst_value_array_get_value (array, i);
    GValue number = G_VALUE_INIT;
    g_value_init (&number, G_TYPE_DOUBLE);
    if (!g_value_transform (entry, &number))
      return g_strdup_printf ("entry %u is a %s, not a number", i, G_VALUE_TYPE_NAME (entry));
    const gdouble density = g_value_get_double (&number);
    if (!(density >= SE_PROFILE_MIN_DB && density <= SE_PROFILE_MAX_DB))
      return g_strdup_printf ("entry %u is %g, outside %g to %g dB", i, density, SE_PROFILE_MIN_DB,
                              SE_PROFILE_MAX_DB);
    g_array_append_val (profile, density);
  }
  return nullptr;
}

void
se_properties_post_profile_warning (GstSpecEnhance *self)
{
  GST_OBJECT_LOCK (self);
  g_autofree gchar *warning = g_steal_pointer (&self->properties->pending_profile_warning);
  GST_OBJECT_UNLOCK (self);
  if (warning)
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS, ("noise-profile is invalid: %s.", warning),
                         (nullptr));
}

/* If `array` is invalid, this posts a warning and keeps the previous profile. */
static void
set_noise_profile (GstSpecEnhance *self, const GValue *array)
{
  SeProperties *properties = self->properties;
  g_autoptr (GArray) profile = g_array_new (FALSE, FALSE, sizeof (gdouble));
  gchar *warning = parse_profile (array, profile);

  GST_OBJECT_LOCK (self);
  g_free (properties->pending_profile_warning);
  properties->pending_profile_warning = warning;
  if (!warning) {
    g_array_unref (properties->profile);
    properties->profile = g_array_ref (profile);
    properties->has_new_profile = TRUE;
  }
  const gboolean has_bus = GST_ELEMENT_BUS (self) != nullptr;
  GST_OBJECT_UNLOCK (self);

  /* gst-launch sets properties before the element has a bus. In that case, the `start` virtual
   * method posts the warning. */
  if (has_bus)
    se_properties_post_profile_warning (self);
}

static void
get_noise_profile (GstSpecEnhance *self, GValue *array)
{
  GST_OBJECT_LOCK (self);
  g_autoptr (GArray) profile = g_array_ref (self->properties->profile);
  GST_OBJECT_UNLOCK (self);
  for (guint i = 0; i < profile->len; i++)
    se_value_array_append_double (array, g_array_index (profile, gdouble, i));
}

static void
get_noise_estimate (GstSpecEnhance *self, GValue *array)
{
  GST_OBJECT_LOCK (self);
  const SeNoiseSnapshot snapshot = self->properties->noise_estimate;
  GST_OBJECT_UNLOCK (self);
  g_autofree gdouble *profile = g_new (gdouble, SE_PROFILE_MAX_ENTRIES);
  const int entry_count = se_snapshot_to_profile (&snapshot, profile);
  for (int i = 0; i < entry_count; i++)
    se_value_array_append_double (array, profile[i]);
}

void
se_properties_update_noise_estimate (GstSpecEnhance *self, const SeEnhancer *enhancer)
{
  GST_OBJECT_LOCK (self);
  se_enhancer_get_noise_snapshot (enhancer, &self->properties->noise_estimate);
  GST_OBJECT_UNLOCK (self);
}

void
se_properties_clear_noise_estimate (GstSpecEnhance *self)
{
  GST_OBJECT_LOCK (self);
  self->properties->noise_estimate.bin_count = 0;
  GST_OBJECT_UNLOCK (self);
}

static void
set_property (GObject *object, guint property_id, const GValue *value, GParamSpec *spec)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (object);
  const SeSettingId id = property_id - FIRST_PROPERTY_ID;
  if (id >= SE_SETTING_COUNT) {
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, property_id, spec);
    return;
  }
  if (id == SE_SETTING_NOISE_PROFILE)
    set_noise_profile (self, value);

  GST_OBJECT_LOCK (self);
  SeSettings *settings = &self->properties->settings;
  const gdouble old_reduction = se_settings_get_reduction (settings, &settings->config);
  if (id != SE_SETTING_NOISE_PROFILE)
    se_settings_set_value (settings, id, value);
  settings->config.has_user_noise_estimate =
      settings->freeze_noise || self->properties->profile->len > 0;
  const gdouble new_reduction = se_settings_get_reduction (settings, &settings->config);
  GST_OBJECT_UNLOCK (self);
  g_atomic_int_set (&self->properties->has_new_settings, TRUE);

  /* While `reduction` is unset, its value depends on the other properties. */
  if (new_reduction != old_reduction)
    g_object_notify_by_pspec (object, specs[SE_SETTING_REDUCTION]);
}

static void
get_property (GObject *object, guint property_id, GValue *value, GParamSpec *spec)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (object);
  const SeSettingId id = property_id - FIRST_PROPERTY_ID;
  if (id >= SE_SETTING_COUNT) {
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, property_id, spec);
  } else if (id == SE_SETTING_NOISE_PROFILE) {
    get_noise_profile (self, value);
  } else if (id == SE_SETTING_NOISE_ESTIMATE) {
    get_noise_estimate (self, value);
  } else {
    GST_OBJECT_LOCK (self);
    se_settings_get_value (&self->properties->settings, id, value);
    GST_OBJECT_UNLOCK (self);
  }
}

/* GObject calls this once per batch of changes: one g_object_set call, or all changes before
 * g_object_thaw_notify. `pending_config` is updated only here, so the streaming thread never
 * creates an enhancer from a partial batch. */
static void
dispatch_properties_changed (GObject *object, guint spec_count, GParamSpec **changed_specs)
{
  GstSpecEnhance *self = GST_SPEC_ENHANCE (object);
  if (spec_count > 1 || !(changed_specs[0]->flags & GST_PARAM_CONTROLLABLE)) {
    GST_OBJECT_LOCK (self);
    self->properties->pending_config = self->properties->settings.config;
    GST_OBJECT_UNLOCK (self);
    g_atomic_int_set (&self->properties->has_new_config, TRUE);
  }
  parent_class->dispatch_properties_changed (object, spec_count, changed_specs);
}

void
se_properties_install (GObjectClass *object_class)
{
  parent_class = g_type_class_peek_parent (object_class);
  object_class->dispatch_properties_changed = dispatch_properties_changed;
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  for (SeSettingId id = 0; id < SE_SETTING_COUNT; id++) {
    specs[id] = se_param_spec_new (id);
    g_object_class_install_property (object_class, FIRST_PROPERTY_ID + id, specs[id]);
  }
}

gboolean
se_properties_is_reduction_set (GstSpecEnhance *self)
{
  GST_OBJECT_LOCK (self);
  const gboolean is_set = self->properties->settings.reduction != SE_REDUCTION_UNSET;
  GST_OBJECT_UNLOCK (self);
  return is_set;
}

void
se_properties_reset (GstSpecEnhance *self, GParamSpec *spec)
{
  if (spec != specs[SE_SETTING_REDUCTION]) {
    g_object_set_property (G_OBJECT (self), spec->name, g_param_spec_get_default_value (spec));
    return;
  }
  GST_OBJECT_LOCK (self);
  self->properties->settings.reduction = SE_REDUCTION_UNSET;
  GST_OBJECT_UNLOCK (self);
  g_atomic_int_set (&self->properties->has_new_settings, TRUE);
  g_object_notify_by_pspec (G_OBJECT (self), spec);
}

GArray *
se_properties_take_settings (GstSpecEnhance *self, SeSettings *settings, gboolean *is_new_profile)
{
  SeProperties *properties = self->properties;
  g_atomic_int_set (&properties->has_new_settings, FALSE);
  GST_OBJECT_LOCK (self);
  *settings = properties->settings;
  GArray *profile = g_array_ref (properties->profile);
  *is_new_profile = properties->has_new_profile && profile->len > 0;
  properties->has_new_profile = FALSE;
  GST_OBJECT_UNLOCK (self);
  return profile;
}

gboolean
se_properties_has_new_settings (GstSpecEnhance *self)
{
  return g_atomic_int_get (&self->properties->has_new_settings);
}

SeConfig
se_properties_get_config (GstSpecEnhance *self)
{
  GST_OBJECT_LOCK (self);
  const SeConfig config = self->properties->pending_config;
  GST_OBJECT_UNLOCK (self);
  return config;
}

SeConfig
se_properties_take_config (GstSpecEnhance *self)
{
  g_atomic_int_set (&self->properties->has_new_config, FALSE);
  return se_properties_get_config (self);
}

gboolean
se_properties_has_new_config (GstSpecEnhance *self)
{
  return g_atomic_int_get (&self->properties->has_new_config);
}

static const gchar *
get_enum_nick (SeSettingId id, guint value)
{
  return g_enum_get_value (G_PARAM_SPEC_ENUM (specs[id])->enum_class, (gint)value)->value_nick;
}

gchar *
se_properties_format_config (const SeConfig *config)
{
  return g_strdup_printf (
      "snr-estimator=%s gain-estimator=%s noise-estimator=%s framing=%s lookahead=%d "
      "presence-weighting=%s link-channels=%s",
      get_enum_nick (SE_SETTING_SNR_ESTIMATOR, config->snr),
      get_enum_nick (SE_SETTING_GAIN_ESTIMATOR, config->gain),
      get_enum_nick (SE_SETTING_NOISE_ESTIMATOR, config->noise),
      get_enum_nick (SE_SETTING_FRAMING, config->framing), config->lookahead,
      get_enum_nick (SE_SETTING_PRESENCE_WEIGHTING, config->presence_weighting),
      get_enum_nick (SE_SETTING_LINK_CHANNELS, config->link_channels));
}
