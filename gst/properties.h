/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element's properties, and the transfer of their values between the application's threads and
 * the streaming thread. The caller of these functions must not hold the object lock. */
#pragma once

#include "gstspecenhance.h"

void se_properties_install (GObjectClass *object_class);

SeProperties *se_properties_new ();
void se_properties_free (SeProperties *properties);

/* Restores the default of the property `spec`. For `reduction`, that is the unset state, which has
 * no public value. */
void se_properties_reset (GstSpecEnhance *self, GParamSpec *spec);
gboolean se_properties_is_reduction_set (GstSpecEnhance *self);

/* Copies the current settings to `settings`, and returns a reference to `noise-profile`, an array
 * of doubles. `is_new_profile` is set if a non-empty profile was set since the previous call. */
GArray *se_properties_take_settings (GstSpecEnhance *self, SeSettings *settings,
                                     gboolean *is_new_profile);
gboolean se_properties_has_new_settings (GstSpecEnhance *self);

/* Both return the configuration after the last complete batch of property changes. Only
 * se_properties_take_config clears the flag that se_properties_has_new_config returns. */
SeConfig se_properties_get_config (GstSpecEnhance *self);
SeConfig se_properties_take_config (GstSpecEnhance *self);
gboolean se_properties_has_new_config (GstSpecEnhance *self);

/* Updates `noise-estimate` from `enhancer`. */
void se_properties_update_noise_estimate (GstSpecEnhance *self, const SeEnhancer *enhancer);
void se_properties_clear_noise_estimate (GstSpecEnhance *self);

/* Posts the pending warning about an invalid `noise-profile`, if there is one. */
void se_properties_post_profile_warning (GstSpecEnhance *self);

/* Returns the estimators, framing and modes of `config` in gst-launch syntax. Free with g_free. */
gchar *se_properties_format_config (const SeConfig *config);
