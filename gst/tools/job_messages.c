/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The warnings and the summary line of a finished job. */
#include "base/console.h"
#include "job_private.h"

#include <math.h>

/* Headers round their durations, and a last video frame may be shown for longer. In seconds. */
constexpr double DURATION_TOLERANCE = 0.25;
constexpr double MAX_LOUDNESS_ERROR = 0.5; /* In LU. */

static void
print_track_warnings (const AudioTrack *self)
{
  const gchar *name = self->job->source->name;
  const SeDecoder *decoder = self->path.decoder;
  for (gint i = 0; i < MIN (decoder->gap_count, SE_MAX_LISTED_GAPS); i++) {
    const SeGap *gap = &decoder->gaps[i];
    const gdouble time = self->track->start_time + gap->time - self->job->source->origin;
    if (gap->duration > 0)
      se_print_warning (name, "The audio %s at %.2f s, for %.2f s. That is now silence.",
                        gap->is_damage ? "is damaged" : "has a gap", time, gap->duration);
    else
      se_print_warning (name, "The audio or its timestamps are damaged at %.2f s.", time);
  }
  if (decoder->gap_count > SE_MAX_LISTED_GAPS)
    se_print_warning (name, "The audio has %d more gaps. In all, %.2f s is now silence.",
                      decoder->gap_count - SE_MAX_LISTED_GAPS, decoder->silence_duration);
  g_autofree gchar *music = se_track_stats_format_music (self->stats);
  if (*music && !self->path.kept->keeps_music && self->job->muxer.file && !self->job->options->keep)
    se_print_warning (name, "The music at %s is treated as noise, because %s. Give --keep%s.",
                      music,
                      self->job->is_streaming ? "a pipe to standard output is not delayed"
                                              : "its delay would need too much memory",
                      self->job->is_streaming ? ", or write a file" : "");
  if (self->has_clipped)
    se_print_warning (name,
                      "Peaks above full scale are clipped. Give --loudness, or keep the format.");
  const gdouble lufs = self->loudness ? se_loudness_get_lufs (self->loudness) : NAN;
  if (isinf (lufs))
    se_print_warning (
        name, "The audio is too short or too quiet for --loudness, so its level is unchanged.");
  else if (fabs (lufs - self->job->options->target_lufs) > MAX_LOUDNESS_ERROR)
    se_print_warning (name, "The loudness is %.1f LUFS, because the peak limit allows no more.",
                      lufs);
}

void
se_job_print_warnings (const Job *self)
{
  const SeSource *source = self->source;
  SeReader *reader = source->reader;
  gdouble end_time = 0;
  gint gap_count = 0;
  for (guint i = 0; i < self->tracks->len; i++) {
    const AudioTrack *track = self->tracks->pdata[i];
    print_track_warnings (track);
    gap_count += track->path.decoder->gap_count;
    end_time = MAX (end_time, track->track->start_time + track->path.decoder->duration +
                                  track->path.decoder->timestamp_offset);
  }
  for (guint i = 0; i < self->options->kept_ranges->len && !self->options->range; i++)
    if (source->origin + g_array_index (self->options->kept_ranges, SeOptionRange, i).start >=
        end_time)
      se_print_warning (source->name, "--keep %s starts after the audio ends.",
                        self->options->keep[i]);
  /* The declared duration covers all tracks, so it applies only if all of them were read. */
  gboolean has_read_all = !isfinite (self->range.end);
  for (guint i = 0; i < source->track_count; i++)
    has_read_all &=
        source->tracks[i].kind == SE_COVER || source->tracks[i].kind == SE_IGNORED ||
        source->tracks[i].kind == SE_ATTACHMENT || source->track_count == 1 ||
        (self->muxer.file && (self->muxer.audio[i].encoder || self->muxer.copy->tracks[i].output));
  end_time = MAX (end_time, self->muxer.file ? self->muxer.copy->end_time : 0);
  const SeReader *copy_reader = self->muxer.file ? self->muxer.copy->reader : nullptr;
  if (reader->is_truncated || (copy_reader && copy_reader->is_truncated) ||
      (has_read_all &&
       end_time - MIN (source->origin, 0) + DURATION_TOLERANCE < reader->declared_duration))
    se_print_warning (source->name, "The file is truncated. The output has the first %.2f s.",
                      end_time - source->origin);
  else if (gap_count == 0 && (reader->has_errors || (copy_reader && copy_reader->has_errors)))
    se_print_warning (
        source->name,
        "The file is truncated or damaged. The output has the %.2f s that could be read.",
        end_time - source->origin);
  for (guint i = source->track_count; i < reader->context->nb_streams; i++)
    se_print_warning (source->name, "Track %u starts in the middle of the file, and is left out.",
                      i);
}

void
se_job_print_summary (const Job *self)
{
  g_autoptr (GString) line = g_string_new (self->muxer.file ? self->muxer.file->path
                                                            : self->files[SE_LABELS_OUTPUT]->path);
  for (guint i = 0; i < self->tracks->len; i++) {
    const AudioTrack *track = self->tracks->pdata[i];
    g_autofree gchar *summary = se_track_stats_format_summary (track->stats);
    g_string_append_printf (line, "%s %s", i ? ";" : ":", summary);
    if (track->loudness && isfinite (se_loudness_get_lufs (track->loudness)))
      g_string_append_printf (line, ", then %+.1f dB to %.1f LUFS", track->gain_db,
                              se_loudness_get_lufs (track->loudness));
    g_autofree gchar *music = se_track_stats_format_music (track->stats);
    if (*music && track->path.kept->keeps_music)
      g_string_append_printf (line, ", kept music at %s", music);
  }
  se_print_info ("%s", line->str);
}
