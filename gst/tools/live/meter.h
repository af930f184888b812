/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The level meter on the terminal's status line. */
#pragma once

#include "live_filter.h"

typedef struct {
  SeLiveFilter *filter;
  gboolean is_enabled;
  gdouble speech_threshold;
  gint64 speech_hold_us;

  guint timeout_source;
  gint64 last_speech_time; /* monotonic, or 0 */
  gdouble noise_level_db;  /* the input's level when there was last no speech, or NaN */
} SeMeter;

/* While it is running and `is_enabled`, the default GMainContext redraws the meter. */
void se_meter_set_running (SeMeter *self, gboolean is_running);
