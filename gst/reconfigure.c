/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reconfigure.h"

#include "properties.h"

GstClockTime
se_compute_latency (const SeConfig *config, gint rate)
{
  return gst_util_uint64_scale_int_ceil (se_config_get_latency (config, rate), GST_SECOND, rate);
}

static SeControls
make_controls (const SeSettings *settings, const SeConfig *config)
{
  return (SeControls){
      .reduction = se_settings_get_reduction (settings, config),
      .bypass = settings->bypass,
      .residual = settings->residual,
      .freeze_noise = settings->freeze_noise,
      .report_enabled =
          settings->post_messages || settings->post_speech_events || settings->audio_level_meta,
      .presence_report_enabled =
          settings->post_messages && settings->message_details & SE_DETAIL_BINS (SE_BINS_PRESENCE),
  };
}

/* Updates `active_settings` and `controls`. The return value and `is_new_profile` are those of
 * se_properties_take_settings. */
static GArray *
update_active_settings (GstSpecEnhance *self, gboolean *is_new_profile)
{
  GArray *profile = se_properties_take_settings (self, &self->active_settings, is_new_profile);
  self->controls = make_controls (&self->active_settings, &self->active_config);
  se_messages_apply_settings (self->messages, &self->active_settings);
  return profile;
}

void
se_element_apply_settings (GstSpecEnhance *self)
{
  gboolean is_new_profile;
  g_autoptr (GArray) profile = update_active_settings (self, &is_new_profile);
  if (is_new_profile)
    se_enhancer_set_profile (self->enhancer, (const double *)profile->data, (int)profile->len);
}

/* Initializes the new enhancer's noise estimate from `noise-profile`. Unless that profile is new,
 * the estimate of `previous` overrides it if it is frozen or the rate and channel count are the
 * same. */
static void
init_noise_estimate (GstSpecEnhance *self, const SeEnhancer *previous,
                     gboolean has_same_rate_and_channels)
{
  gboolean is_new_profile;
  g_autoptr (GArray) profile = update_active_settings (self, &is_new_profile);
  se_enhancer_set_profile (self->enhancer, (const double *)profile->data, (int)profile->len);
  if (previous && !is_new_profile &&
      (has_same_rate_and_channels || self->active_settings.freeze_noise))
    se_enhancer_copy_noise_estimate (self->enhancer, previous);
}

/* Posts the warnings for `config` that do not also apply to `active_config`. */
static void
post_new_config_warnings (GstSpecEnhance *self, const SeConfig *config)
{
  const char *old_warnings[SE_MAX_CONFIG_WARNINGS + 1] = {}, *new_warnings[SE_MAX_CONFIG_WARNINGS];
  se_config_get_warnings (&self->active_config, old_warnings);
  const int warning_count = se_config_get_warnings (config, new_warnings);
  for (int i = 0; i < warning_count; i++)
    if (!g_strv_contains (old_warnings, new_warnings[i]))
      GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS, ("%s", new_warnings[i]), (nullptr));
}

static void
set_active_config (GstSpecEnhance *self, const SeConfig *config)
{
  post_new_config_warnings (self, config);
  self->active_config = *config;
}

static void
log_config_and_update_latency (GstSpecEnhance *self)
{
  const SeConfig resolved = se_config_resolve (&self->active_config, &self->stream);
  g_autofree gchar *description = se_properties_format_config (&resolved);
  GST_INFO_OBJECT (self, "running %s reduction=%g on the %s path", description,
                   self->controls.reduction, se_enhancer_get_cpu_path (self->enhancer));

  const GstClockTime latency = se_compute_latency (&self->active_config, self->stream.rate);
  GST_OBJECT_LOCK (self);
  const gboolean has_changed = latency != self->latency;
  self->latency = latency;
  GST_OBJECT_UNLOCK (self);
  if (has_changed) {
    GST_INFO_OBJECT (self, "the latency is now %" GST_TIME_FORMAT, GST_TIME_ARGS (latency));
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
  }
}

gboolean
se_element_create_enhancer (GstSpecEnhance *self, const SeStreamInfo *stream)
{
  const gboolean has_same_rate_and_channels =
      stream->rate == self->stream.rate && stream->channel_count == self->stream.channel_count;
  const SeConfig config = se_properties_take_config (self);
  const char *error = nullptr;
  SeEnhancer *previous = self->enhancer;
  self->enhancer = se_enhancer_new (&config, stream, &error);
  self->stream = *stream;
  se_messages_end_speech (self->messages);
  if (self->enhancer) {
    set_active_config (self, &config);
    self->timeline.rate = stream->rate;
    se_messages_start (self->messages, &config, stream);
    init_noise_estimate (self, previous, has_same_rate_and_channels);
    se_properties_update_noise_estimate (self, self->enhancer);
    log_config_and_update_latency (self);
  } else {
    GST_ELEMENT_ERROR (self, LIBRARY, INIT, ("%s", error), (nullptr));
  }
  g_clear_pointer (&previous, se_enhancer_free);
  return self->enhancer != nullptr;
}

void
se_element_destroy_enhancer (GstSpecEnhance *self)
{
  g_clear_pointer (&self->enhancer, se_enhancer_free);
  se_messages_stop (self->messages);
  self->active_config = se_default_settings.config;
  GST_OBJECT_LOCK (self);
  self->latency = GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK (self);
}

void
se_element_reset_enhancer (GstSpecEnhance *self)
{
  if (!self->enhancer)
    return;
  se_messages_discard (self->messages);
  gboolean is_new_profile;
  g_autoptr (GArray) profile = update_active_settings (self, &is_new_profile);
  se_enhancer_reset (self->enhancer, (const double *)profile->data, (int)profile->len,
                     self->active_settings.freeze_noise && !is_new_profile);
  se_properties_update_noise_estimate (self, self->enhancer);
}

void
se_element_reconfigure (GstSpecEnhance *self)
{
  const SeConfig config = se_properties_take_config (self);
  if (se_enhancer_has_config (self->enhancer, &config)) {
    set_active_config (self, &config);
    return;
  }
  const char *error = nullptr;
  SeEnhancer *previous = self->enhancer, *next = se_enhancer_new (&config, &self->stream, &error);
  if (!next) {
    GST_ELEMENT_WARNING (self, LIBRARY, SETTINGS,
                         ("%s The previous configuration stays active.", error), (nullptr));
    return;
  }
  self->enhancer = next;
  set_active_config (self, &config);
  init_noise_estimate (self, previous, TRUE);
  se_enhancer_transfer_state (next, previous);
  se_enhancer_free (previous);
  log_config_and_update_latency (self);
}
