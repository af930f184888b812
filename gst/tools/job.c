/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job.h"

#include "audio/noise_profile.h"
#include "base/console.h"
#include "job_private.h"
#include "media/verify.h"
#include "report/labels.h"
#include "report/picture.h"

#include <math.h>

/* Seconds around a --range that the element also gets, so that its estimates have converged. */
constexpr double PRE_ROLL = 30;
constexpr double POST_ROLL = 0.5;

/* The limiter's ceilings in dBTP. They leave a margin under -1 dBTP for the error of 4x
 * oversampling, and for a lossy codec's overshoot. */
constexpr double LOSSLESS_CEILING = -1.3;
constexpr double LOSSY_CEILING = -2.5;
constexpr double LOUDNESS_TOLERANCE = 0.2;
constexpr double MIN_LOUDNESS_SLOPE = 0.15; /* LU per dB of gain, under heavy limiting. */
constexpr int MAX_LOUDNESS_PASS_COUNT = 5;

static void
free_track (gpointer data)
{
  AudioTrack *self = data;
  se_audio_path_clear (&self->path);
  g_value_unset (&self->noise_profile);
  g_clear_pointer (&self->stats, se_track_stats_free);
  g_clear_pointer (&self->loudness, se_loudness_free);
  g_free (self);
}

static void
clear_job (Job *self)
{
  g_ptr_array_unref (self->tracks);
  se_muxer_clear (&self->muxer);
  se_muxer_clear (&self->removed_muxer);
  for (gint i = 0; i < SE_OUTPUT_COUNT; i++)
    g_clear_pointer (&self->files[i], se_atomic_file_free);
  g_clear_pointer (&self->input_spectrogram, se_spectrogram_free);
  g_clear_pointer (&self->output_spectrogram, se_spectrogram_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, clear_job)

/* Returns the track's encoder for the main output, or null. */
static const AVCodecContext *
get_output_codec (const AudioTrack *self)
{
  const SeEncoder *encoder =
      self->job->muxer.file ? self->job->muxer.audio[self->track->stream->index].encoder : nullptr;
  return encoder ? encoder->context : nullptr;
}

static gboolean
write_samples (AudioTrack *self, SeMuxer *muxer, gconstpointer samples, gint frame_count,
               GError **error)
{
  const gint index = self->track->stream->index;
  if (!muxer->file)
    return TRUE;
  muxer->audio[index].drift = isfinite (self->job->range.end) ? 0 : self->path.drift;
  return se_muxer_write_audio (muxer, index, samples, frame_count, error);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow g_autoptr */
static gboolean
write_removed_samples (AudioTrack *self, const SeBlock *block, GError **error)
{
  const gint sample_count = block->frame_count * self->track->format.channel_count;
  g_autofree gfloat *removed = g_new (gfloat, sample_count);
  for (gint i = 0; i < sample_count; i++)
    removed[i] = isfinite (block->input[i]) ? block->input[i] - block->output[i] : 0;
  return write_samples (self, &self->job->removed_muxer, removed, block->frame_count, error);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* Floats may exceed full scale, which an integer output cannot. */
static void
detect_clipping (AudioTrack *self, const SeBlock *block)
{
  const AVCodecContext *codec = get_output_codec (self);
  if (codec && se_is_float (self->track->stream->codecpar->format) &&
      !se_is_float (codec->sample_fmt))
    for (gint i = 0; i < block->frame_count * self->track->format.channel_count; i++)
      self->has_clipped |= fabsf (block->output[i]) > 1.001f;
}

/* The stages of the last pass. */
static gboolean
write_block (SeAudioPath *path, const SeBlock *block, GError **error)
{
  AudioTrack *self = path->user_data;
  Job *job = self->job;
  if (job->input_spectrogram && self == job->tracks->pdata[0]) {
    se_spectrogram_add (job->input_spectrogram, block->input, block->frame_count);
    se_spectrogram_add (job->output_spectrogram, block->output, block->frame_count);
  }
  if (job->removed_muxer.file && !write_removed_samples (self, block, error))
    return FALSE;
  if (!self->loudness) {
    detect_clipping (self, block);
    return write_samples (self, &job->muxer, block->exact_output, block->frame_count, error);
  }
  const gint frame_count = se_loudness_process (self->loudness, block->output, block->frame_count);
  return write_samples (self, &job->muxer, self->loudness->output->data, frame_count, error) &&
         (block->output || write_samples (self, &job->muxer, nullptr, 0, error));
}

static gboolean
measure_block (SeAudioPath *path, const SeBlock *block, GError **error)
{
  se_loudness_process (((AudioTrack *)path->user_data)->loudness, block->output,
                       block->frame_count);
  return TRUE;
}

static void
on_interval (SeAudioPath *path, const SeInterval *interval)
{
  se_track_stats_add_interval (((AudioTrack *)path->user_data)->stats, interval,
                               path->track->format.rate);
}

static void
on_speech_event (SeAudioPath *path, gdouble time, gboolean is_start)
{
  se_track_stats_add_speech_event (((AudioTrack *)path->user_data)->stats, time, is_start);
}

static void
start_stats (AudioTrack *self)
{
  const Job *job = self->job;
  const gdouble start_time = self->track->start_time;
  const gdouble origin =
      job->muxer.file ? job->muxer.origin : MAX (job->source->origin, job->range.start);
  self->stats = se_track_stats_new ();
  self->stats->element_time = MAX (start_time, job->range.start - PRE_ROLL) - origin;
  self->stats->span = (SeTimeRange){MAX (start_time, job->range.start) - origin,
                                    MAX (start_time, job->range.end) - origin};
  self->path.on_interval = on_interval;
  self->path.on_speech_event = on_speech_event;
}

/* Runs every track through new elements. `ceiling_offset` is INFINITY to disable the limiter. */
static gboolean
run_pass (Job *self, gboolean is_last, gdouble ceiling_offset, gdouble work, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  for (guint i = 0; i < self->tracks->len; i++) {
    AudioTrack *track = self->tracks->pdata[i];
    const GValue *profile =
        G_IS_VALUE (&track->noise_profile) ? &track->noise_profile : self->noise_profile;
    const AVCodecContext *codec = get_output_codec (track);
    se_audio_path_clear (&track->path);
    track->path = (SeAudioPath){
        track->track,
        se_select_pass_config (self->options, profile, track->track->duration, self->is_streaming),
        self->range,
        PRE_ROLL,
        POST_ROLL,
        is_last ? write_block : measure_block,
        .user_data = track,
        .is_double = track->is_double,
        .kept_ranges = self->options->kept_ranges};
    g_ptr_array_add (paths, &track->path);
    if (is_last)
      start_stats (track);
    g_clear_pointer (&track->loudness, se_loudness_free);
    if (self->options->loudness)
      track->loudness = se_loudness_new (
          &track->track->format, !track->track->has_full_band_lfe, track->gain_db,
          ceiling_offset +
              (codec && !se_is_lossless (codec->codec_id) ? LOSSY_CEILING : LOSSLESS_CEILING));
  }
  return se_run_audio_paths (self->source, paths, is_last ? self->source->name : nullptr, work,
                             error);
}

/* Corrects gain_db by the secant method. Returns whether the last pass was within the tolerance. */
static gboolean
update_gain (AudioTrack *self, gboolean is_first_pass)
{
  const gdouble lufs = se_loudness_get_lufs (self->loudness),
                error = self->job->options->target_lufs - lufs;
  if (!isfinite (lufs))
    return TRUE;
  const gdouble slope =
      is_first_pass || self->gain_db == self->previous_gain_db
          ? 1
          : (lufs - self->previous_lufs) / (self->gain_db - self->previous_gain_db);
  self->previous_gain_db = self->gain_db;
  self->previous_lufs = lufs;
  self->gain_db += error / CLAMP (slope, MIN_LOUDNESS_SLOPE, 1);
  return !is_first_pass &&
         fabs (error) < (self->loudness->has_limited ? LOUDNESS_TOLERANCE : INFINITY);
}

/* Limiting lowers the loudness, so the gain is searched for with the limiter in place. Returns the
 * part of `work` that is left for the last pass. */
static gdouble
find_loudness_gains (Job *self, gdouble work, GError **error)
{
  gboolean has_converged = !self->options->loudness;
  for (gint pass = 0; pass < MAX_LOUDNESS_PASS_COUNT && !has_converged; pass++) {
    const gdouble pass_work = work / (pass == 0 ? 3 : 2);
    work -= pass_work;
    if (!run_pass (self, FALSE, pass == 0 ? INFINITY : 0, pass_work, error))
      break;
    has_converged = TRUE;
    for (guint i = 0; i < self->tracks->len; i++)
      has_converged &= update_gain (self->tracks->pdata[i], pass == 0);
  }
  return work;
}

static gboolean
start_muxer (Job *self, SeMuxer *muxer, SeOutputKind kind, GError **error)
{
  SeAtomicFile *file = self->files[kind];
  if (!file)
    return TRUE;
  *muxer = (SeMuxer){self->source, file, se_choose_container (self->source, file->path),
                     self->range, kind == SE_REMOVED_OUTPUT};
  if (!muxer->container)
    return se_set_error (
        error,
        "%s is not a format that can be written. Use a name that ends in .wav, .flac, .mp3, "
        ".ogg, .opus, .m4a, .mp4, .mov, .mkv or .webm.",
        file->path);
  return se_muxer_start (muxer, error);
}

static gboolean
add_tracks (Job *self, GError **error)
{
  const SeOptions *options = self->options;
  SeSource *source = self->source;
  for (guint i = 0; i < source->track_count && !*error; i++) {
    SeTrack *track = &source->tracks[i];
    SeEncoder *encoder = self->muxer.file ? self->muxer.audio[i].encoder : nullptr;
    if (track->kind != SE_AUDIO || (!encoder && self->tracks->len > 0))
      continue;
    /* The decoder downmixes, so that the loudness is measured on the channels that are written. */
    if (encoder && encoder->resampler.output_format.channel_count < track->format.channel_count) {
      track->format = (SeAudioFormat){track->format.rate, 2, AV_CH_LAYOUT_STEREO};
      track->has_full_band_lfe = FALSE;
      encoder->resampler.input_format = track->format;
    }
    AudioTrack *audio = g_memdup2 (&(AudioTrack){.job = self, .track = track}, sizeof (AudioTrack));
    g_ptr_array_add (self->tracks, audio);
    /* With bypass, the element returns its input exactly. --loudness changes every sample. */
    audio->is_double = encoder && !options->loudness && se_needs_doubles (track->stream->codecpar);
    if (audio->is_double)
      encoder->resampler.input_sample_format = AV_SAMPLE_FMT_DBL;
    if (options->noise_end > 0)
      se_estimate_noise_profile (
          source, track,
          (SeTimeRange){source->origin + options->noise_start, source->origin + options->noise_end},
          options->noise_from, &audio->noise_profile, error);
  }
  return !*error;
}

static gboolean
finish_outputs (Job *self, GError **error)
{
  gint64 frame_count = 0;
  for (guint i = 0; i < self->tracks->len; i++) {
    const AudioTrack *track = self->tracks->pdata[i];
    const gint64 count =
        CLAMP (track->path.decoded_position, track->path.range_start, track->path.range_end) -
        track->path.range_start;
    se_track_stats_finish (track->stats,
                           track->stats->span.start + (gdouble)count / track->track->format.rate,
                           track->path.kept->music);
    frame_count += count;
  }
  if (frame_count == 0)
    return self->options->range
               ? se_set_error (error, "The range %s contains no audio.", self->options->range)
               : se_set_error (error, "The audio track has no samples.");
  SeMuxer *muxers[] = {&self->muxer, &self->removed_muxer};
  for (gsize i = 0; i < G_N_ELEMENTS (muxers); i++)
    if (muxers[i]->file &&
        !(se_muxer_finish (muxers[i], error) && se_verify_output (muxers[i], error)))
      return FALSE;
  const SeTrackStats *stats = ((AudioTrack *)self->tracks->pdata[0])->stats;
  SeAtomicFile *labels = self->files[SE_LABELS_OUTPUT], *picture = self->files[SE_PICTURE_OUTPUT];
  if ((labels && !se_write_labels (stats, labels, error)) ||
      (picture && !se_write_picture (stats, self->input_spectrogram, self->output_spectrogram,
                                     picture, error)))
    return FALSE;
  for (gint i = 0; i < SE_OUTPUT_COUNT; i++)
    if (self->files[i] && !se_atomic_file_commit (self->files[i], error))
      return FALSE;
  return TRUE;
}

gboolean
se_run_job (const SeOptions *options, SeSource *source, const gchar *const paths[SE_OUTPUT_COUNT],
            const GValue *noise_profile, gdouble work, GError **error)
{
  g_auto (Job) self = {options,
                       source,
                       noise_profile,
                       {-INFINITY, INFINITY},
                       source->is_pipe && !g_strcmp0 (paths[SE_AUDIO_OUTPUT], "-"),
                       .tracks = g_ptr_array_new_with_free_func (free_track)};
  if (source->is_pipe && (options->noise_end > 0 || options->loudness))
    return se_set_error (error, "A pipe cannot be read twice, as %s needs. Save it to a file.",
                         options->loudness ? "--loudness" : "--noise-from RANGE");
  for (gint i = 0; i < SE_OUTPUT_COUNT && !*error; i++)
    if (paths[i])
      self.files[i] = se_atomic_file_open (paths[i], &source->status, options->force, error);
  if (*error ||
      !se_source_scan (
          source, options->range ? options->range_end + SE_MUSIC_OUTPUT_DELAY : INFINITY, error))
    return FALSE;
  if (options->range)
    self.range =
        (SeTimeRange){source->origin + options->range_start, source->origin + options->range_end};
  if (!start_muxer (&self, &self.muxer, SE_AUDIO_OUTPUT, error) || !add_tracks (&self, error) ||
      !start_muxer (&self, &self.removed_muxer, SE_REMOVED_OUTPUT, error))
    return FALSE;
  if (paths[SE_PICTURE_OUTPUT]) {
    const SeAudioFormat *format = &se_source_find_track (source, SE_AUDIO)->format;
    self.input_spectrogram = se_spectrogram_new (format->rate, format->channel_count);
    self.output_spectrogram = se_spectrogram_new (format->rate, format->channel_count);
  }
  work = find_loudness_gains (&self, work, error);
  if (*error || !run_pass (&self, TRUE, 0, work, error) || !finish_outputs (&self, error))
    return FALSE;
  se_job_print_warnings (&self);
  if (!options->quiet)
    se_job_print_summary (&self);
  return TRUE;
}
