/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "track_stats.h"

#include "base/console.h"

#include <math.h>

constexpr double MAX_PAUSE_PROBABILITY = 0.2;

SeTrackStats *
se_track_stats_new ()
{
  SeTrackStats *self = g_new0 (SeTrackStats, 1);
  self->span.end = INFINITY;
  self->segments = g_array_new (FALSE, FALSE, sizeof (SeTimeRange));
  self->music = g_array_new (FALSE, FALSE, sizeof (SeTimeRange));
  return self;
}

void
se_track_stats_free (SeTrackStats *self)
{
  g_array_unref (self->segments);
  g_array_unref (self->music);
  g_free (self);
}

static gint
get_level_bin (gdouble power)
{
  return (gint)fmax (fmin (0.5 - 100 * log10 (power), SE_LEVEL_BIN_COUNT - 1), 0);
}

void
se_track_stats_add_speech_event (SeTrackStats *self, gdouble time, gboolean is_start)
{
  time += self->element_time;
  if (is_start)
    g_array_append_vals (self->segments, &(SeTimeRange){time, time}, 1);
  else if (self->segments->len)
    g_array_index (self->segments, SeTimeRange, self->segments->len - 1).end = time;
}

void
se_track_stats_add_interval (SeTrackStats *self, const SeInterval *interval, gint rate)
{
  const gdouble time = self->element_time + (gdouble)interval->position / rate;
  const gint input_bin = get_level_bin (interval->input_power);
  const gboolean is_silent = input_bin == SE_LEVEL_BIN_COUNT - 1;
  if (!is_silent && !interval->is_kept && interval->speech_probability < MAX_PAUSE_PROBABILITY &&
      time >= self->span.start && time < self->span.end) {
    self->input_histogram[input_bin]++;
    self->output_histogram[get_level_bin (interval->output_power)]++;
  }
}

/* Appends the part of `range` that is in `span` to `ranges`, unless it is empty. */
static void
append_intersection (GArray *ranges, SeTimeRange range, SeTimeRange span)
{
  range = (SeTimeRange){MAX (range.start, span.start), MIN (range.end, span.end)};
  if (range.start < range.end)
    g_array_append_val (ranges, range);
}

void
se_track_stats_finish (SeTrackStats *self, gdouble end_time, const GArray *music)
{
  self->span.end = CLAMP (end_time, self->span.start, self->span.end);
  for (guint i = 0; i < music->len; i++) {
    const SeKeptSegment *segment = &g_array_index (music, SeKeptSegment, i);
    const SeTimeRange range = {self->element_time + segment->start,
                               self->element_time + segment->end};
    append_intersection (self->music, range, self->span);
  }
  g_autoptr (GArray) segments = self->segments;
  self->segments = g_array_new (FALSE, FALSE, sizeof (SeTimeRange));
  const SeTimeRange *music_ranges = (const SeTimeRange *)self->music->data;
  for (guint i = 0; i <= self->music->len; i++) {
    const SeTimeRange span = {i > 0 ? music_ranges[i - 1].end : self->span.start,
                              i < self->music->len ? music_ranges[i].start : self->span.end};
    for (guint j = 0; j < segments->len; j++)
      append_intersection (self->segments, g_array_index (segments, SeTimeRange, j), span);
  }
}

static void
append_time (GString *text, const gchar *prefix, gdouble seconds)
{
  const gint64 tenth_count = llround (10 * seconds), whole_seconds = tenth_count / 10;
  g_autofree gchar *time = se_format_duration ((gdouble)whole_seconds);
  g_string_append_printf (text, "%s%s.%d", prefix, time, (gint)(tenth_count % 10));
}

gchar *
se_track_stats_format_music (const SeTrackStats *self)
{
  GString *text = g_string_new (nullptr);
  for (guint i = 0; i < self->music->len; i++) {
    append_time (text, i > 0 ? ", " : "", g_array_index (self->music, SeTimeRange, i).start);
    append_time (text, "-", g_array_index (self->music, SeTimeRange, i).end);
  }
  return g_string_free (text, FALSE);
}

/* Returns NaN for an empty histogram. */
static gdouble
get_median_level (const guint *histogram)
{
  guint64 total_count = 0, cumulative_count = 0;
  for (gint bin = 0; bin < SE_LEVEL_BIN_COUNT; bin++)
    total_count += histogram[bin];
  for (gint bin = 0; total_count && bin < SE_LEVEL_BIN_COUNT; bin++) {
    cumulative_count += histogram[bin];
    if (2 * cumulative_count >= total_count)
      return -bin / 10.0;
  }
  return NAN;
}

gchar *
se_track_stats_format_summary (const SeTrackStats *self)
{
  const gdouble duration = self->span.end - self->span.start;
  gdouble speech_duration = 0;
  for (guint i = 0; i < self->segments->len; i++) {
    const SeTimeRange *segment = &g_array_index (self->segments, SeTimeRange, i);
    speech_duration += segment->end - segment->start;
  }
  const gdouble input_level = get_median_level (self->input_histogram);
  g_autofree gchar *length = se_format_duration (duration + 0.5);
  g_autofree gchar *noise =
      isnan (input_level) ? g_strdup ("no noise to measure between words")
                          : g_strdup_printf ("noise %.0f dBFS before, %.0f after", input_level,
                                             get_median_level (self->output_histogram));
  return g_strdup_printf ("%s, %.0f%% speech, %s", length,
                          duration > 0 ? 100 * speech_duration / duration : 0, noise);
}
