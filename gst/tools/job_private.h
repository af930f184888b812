/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of one input's job, which job.c runs and job_messages.c reports on. */
#pragma once

#include "audio/audio_path.h"
#include "audio/loudness.h"
#include "job.h"
#include "media/muxer.h"
#include "report/spectrogram.h"
#include "report/track_stats.h"

typedef struct Job Job;

typedef struct {
  SeAudioPath path;
  Job *job;
  SeTrack *track;
  GValue noise_profile; /* From --noise-from RANGE. */
  SeTrackStats *stats;
  gboolean is_double; /* Its samples reach the encoder as doubles. */
  gboolean has_clipped;

  SeLoudness *loudness;
  gdouble gain_db, previous_gain_db, previous_lufs;
} AudioTrack;

struct Job {
  const SeOptions *options;
  SeSource *source;
  const GValue *noise_profile;
  SeTimeRange range;     /* On the source's timeline. */
  gboolean is_streaming; /* From a pipe to standard output. */
  SeAtomicFile *files[SE_OUTPUT_COUNT];
  SeMuxer muxer, removed_muxer; /* Their `file` is null if they are not used. */
  GPtrArray *tracks;
  SeSpectrogram *input_spectrogram, *output_spectrogram; /* Of the first track. */
};

/* Both are called after the last pass. */
void se_job_print_warnings (const Job *self);
void se_job_print_summary (const Job *self);
