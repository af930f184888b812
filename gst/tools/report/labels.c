/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "labels.h"

#include <math.h>

static void
append_cue_time (GString *text, gdouble seconds, gchar decimal_separator)
{
  const guint64 ms = llround (1000 * seconds);
  g_string_append_printf (text, "%02u:%02u:%02u%c%03u", (guint)(ms / 3600000),
                          (guint)(ms / 60000 % 60), (guint)(ms / 1000 % 60), decimal_separator,
                          (guint)(ms % 1000));
}

gboolean
se_write_labels (const SeTrackStats *stats, SeAtomicFile *file, GError **error)
{
  g_autofree gchar *extension = g_ascii_strdown (se_get_extension (file->path), -1);
  const gboolean is_json = g_str_equal (extension, ".json"),
                 is_csv = g_str_equal (extension, ".csv");
  const gboolean is_srt = g_str_equal (extension, ".srt"), is_vtt = g_str_equal (extension, ".vtt");
  g_autoptr (GString) text = g_string_new (is_json  ? "["
                                           : is_csv ? "start,end,label\n"
                                           : is_vtt ? "WEBVTT\n\n"
                                                    : "");
  for (guint i = 0; i < stats->segments->len; i++) {
    const SeTimeRange *segment = &g_array_index (stats->segments, SeTimeRange, i);
    if (is_json) {
      g_string_append_printf (text, "%s\n  {\"start\": %.3f, \"end\": %.3f}", i ? "," : "",
                              segment->start, segment->end);
    } else if (is_srt || is_vtt) {
      g_string_append_printf (text, "%u\n", i + 1);
      append_cue_time (text, segment->start, is_srt ? ',' : '.');
      g_string_append (text, " --> ");
      append_cue_time (text, segment->end, is_srt ? ',' : '.');
      g_string_append (text, "\nspeech\n\n");
    } else {
      g_string_append_printf (text, is_csv ? "%.3f,%.3f,speech\n" : "%.6f\t%.6f\tspeech\n",
                              segment->start, segment->end);
    }
  }
  g_string_append (text, is_json ? "\n]\n" : "");
  return se_atomic_file_write (file, text->str, text->len, error);
}
