/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The enhancer's life cycle: creation, reset, and replacement when the configuration changes during
 * streaming. The functions that take `self` use the streaming thread's fields. */
#pragma once

#include "gstspecenhance.h"

/* Returns the latency of `config` at the sample rate `rate`, rounded up to a nanosecond. */
GstClockTime se_compute_latency (const SeConfig *config, gint rate);

/* Creates the enhancer for new caps. On failure, it posts an error and returns FALSE. */
gboolean se_element_create_enhancer (GstSpecEnhance *self, const SeStreamInfo *stream);
void se_element_destroy_enhancer (GstSpecEnhance *self);

/* Discards the buffered audio, and the noise estimate unless `freeze-noise` is set. It creates no
 * FFT plan and allocates no DSP memory. */
void se_element_reset_enhancer (GstSpecEnhance *self);

/* If the pending configuration differs from the active one, replaces the enhancer with a new one
 * that continues the stream with a cross-fade. */
void se_element_reconfigure (GstSpecEnhance *self);

/* Applies the settings that can change between STFT frames without a new enhancer. */
void se_element_apply_settings (GstSpecEnhance *self);
