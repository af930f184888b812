/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meter.h"

#include "base/console.h"

#include <math.h>

constexpr int METER_WIDTH = 30;
constexpr double METER_RANGE_DB = 70.0;
constexpr guint METER_INTERVAL_MS = 100;

static gboolean
draw_meter (gpointer data)
{
  SeMeter *self = data;
  const SeFilterLevels levels = se_live_filter_get_levels (self->filter);
  const gint64 now = g_get_monotonic_time ();
  if (levels.speech_probability > self->speech_threshold)
    self->last_speech_time = now;
  const gboolean is_speech =
      self->last_speech_time && now - self->last_speech_time <= self->speech_hold_us;
  if (!is_speech)
    self->noise_level_db = levels.input_db;

  g_autofree gchar *bar = se_format_bar (1 + levels.output_db / METER_RANGE_DB, METER_WIDTH);
  g_autoptr (GString) text = g_string_new (bar);
  g_string_append_printf (text, " %4.0f dBFS  %-6s", levels.output_db, is_speech ? "speech" : "");
  if (!isnan (self->noise_level_db))
    g_string_append_printf (text, "  room noise %.0f dBFS", self->noise_level_db);
  se_show_status (text->str);
  return G_SOURCE_CONTINUE;
}

void
se_meter_set_running (SeMeter *self, gboolean is_running)
{
  if (!self->is_enabled || is_running == (self->timeout_source != 0))
    return;
  g_clear_handle_id (&self->timeout_source, g_source_remove);
  se_show_status (nullptr);
  self->noise_level_db = NAN;
  if (is_running)
    self->timeout_source = g_timeout_add (METER_INTERVAL_MS, draw_meter, self);
}
