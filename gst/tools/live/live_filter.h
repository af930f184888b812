/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libspecenhance at SE_LIVE_RATE, with settings that can change without a gap in the audio. */
#pragma once

#include "role.h"

typedef struct SeLiveFilter SeLiveFilter;

typedef struct {
  gchar *configuration; /* the options of specenhance_create, except the next two */
  gdouble reduction;    /* dB */
  gboolean is_bypassed;
  gdouble speech_threshold; /* for the meter */
  gint64 speech_hold_us;    /* for the meter */
} SeFilterOptions;

void se_filter_options_clear (SeFilterOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SeFilterOptions, se_filter_options_clear)

/* Measured over the last complete 100 ms. */
typedef struct {
  gdouble input_db, output_db; /* dBFS */
  gdouble speech_probability;  /* the maximum */
} SeFilterLevels;

/* These are for the main thread. se_live_filter_configure must succeed once before any audio is
 * processed, and changes nothing if it fails. */
SeLiveFilter *se_live_filter_new (const SeRole *role);
void se_live_filter_free (SeLiveFilter *self);
gboolean se_live_filter_configure (SeLiveFilter *self, const SeFilterOptions *options,
                                   GError **error);
SeFilterLevels se_live_filter_get_levels (SeLiveFilter *self);

/* Records that the audio has stopped, from any thread. When it resumes, the samples that the filter
 * still holds are discarded, and a pending configuration applies at once. */
void se_live_filter_mark_discontinuity (SeLiveFilter *self);

/* Filters interleaved `samples` in place, in the audio thread. It neither allocates nor locks. */
void se_live_filter_process (SeLiveFilter *self, gfloat *samples, gsize frame_count);
