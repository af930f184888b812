/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* docs/command.md has the measurements behind these constants. */
#include "pass_config.h"

#include <math.h>

constexpr int PASS_COUNT = 2;
constexpr double PRIMING_DURATION = 2; /* In seconds. */
/* Of a short track, so that it costs under three passes. */
constexpr double MAX_PRIMING_FRACTION = 0.4;
constexpr double PASS_OFFSET = 0.008; /* Half a hop. */
/* Each pass attenuates by at least this many dB, because passes that divide `reduction` between
 * them score lower. `input_weight` then limits the total to `reduction`. */
constexpr double MIN_PASS_REDUCTION = 40;
static_assert (PASS_COUNT <= SE_MAX_PASS_COUNT);

/* Returns whether the property `name` has its default value, or that of the enum value `nick`. */
static gboolean
has_default_or_nick (GstElement *element, const gchar *name, const gchar *nick)
{
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);
  g_auto (GValue) value = G_VALUE_INIT;
  g_object_get_property (G_OBJECT (element), name, &value);
  if (GST_VALUE_HOLDS_ARRAY (&value))
    return gst_value_array_get_size (&value) == 0;
  return g_param_value_defaults (spec, &value) ||
         (nick && g_enum_get_value_by_nick (G_PARAM_SPEC_ENUM (spec)->enum_class, nick)->value ==
                      g_value_get_enum (&value));
}

/* Returns whether `element` runs the network with look-ahead, as the preset `recording` does. */
static gboolean
uses_network_with_lookahead (GstElement *element)
{
  static const struct {
    const gchar *name, *nick;
  } settings[] = {{"snr-estimator", "learned"},
                  {"gain-estimator", "wiener"},
                  {"framing", "economy"},
                  {"noise-estimator"},
                  {"noise-window"},
                  {"noise-profile"},
                  {"freeze-noise"}};
  gboolean is_match = HAS_NETWORK && !has_default_or_nick (element, "lookahead", nullptr);
  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    is_match &= has_default_or_nick (element, settings[i].name, settings[i].nick);
  return is_match;
}

SePassConfig
se_make_single_pass_config (GstElement *element)
{
  return (SePassConfig){{gst_object_ref_sink (element)}, 1};
}

SePassConfig
se_select_pass_config (const SeOptions *options, const GValue *noise_profile, gdouble duration,
                       gboolean is_streaming)
{
  SePassConfig self =
      se_make_single_pass_config (se_options_create_element (options, noise_profile));
  gdouble reduction;
  gboolean is_bypassed, is_residual;
  g_object_get (self.elements[0], "reduction", &reduction, "bypass", &is_bypassed, "residual",
                &is_residual, nullptr);
  const gboolean is_recording =
      reduction > 0 && !is_bypassed && uses_network_with_lookahead (self.elements[0]);
  const gboolean is_offline = is_recording && !is_streaming;
  self.is_streaming = is_streaming;
  self.detects_music = is_recording && !options->remove_music;
  self.is_residual = is_residual && !is_bypassed && (is_recording || options->keep);
  if (is_offline) {
    self.pass_count = options->labels_only && !options->picture ? 1 : PASS_COUNT;
    self.priming_duration =
        duration > 0 ? MIN (PRIMING_DURATION, MAX_PRIMING_FRACTION * duration) : PRIMING_DURATION;
    self.uses_thread =
        self.pass_count > 1 && options->job_count > 1 && !options->has_multiple_inputs;
    self.pass_offset = PASS_OFFSET;
    self.input_weight = (gfloat)pow (10, -reduction / 20);
  }
  for (gint i = 0; i < self.pass_count; i++) {
    if (i > 0)
      self.elements[i] = gst_object_ref_sink (se_options_create_element (options, noise_profile));
    if (is_offline)
      g_object_set (self.elements[i], "reduction", MAX (reduction, MIN_PASS_REDUCTION), nullptr);
    if (self.is_residual)
      g_object_set (self.elements[i], "residual", FALSE, nullptr);
  }
  return self;
}

void
se_pass_config_clear (SePassConfig *self)
{
  for (gint i = 0; i < self->pass_count; i++)
    gst_clear_object (&self->elements[i]);
}
