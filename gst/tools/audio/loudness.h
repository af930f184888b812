/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --loudness: a gain, a true-peak limiter, and an EBU R 128 meter on their output. */
#pragma once

#include "base/libav.h"

#include <ebur128.h>

constexpr int SE_OVERSAMPLING = 4;
constexpr int SE_INTERPOLATOR_TAPS = 32;

typedef struct {
  gint channel_count, attack_frame_count;
  gfloat gain, ceiling, release_factor;
  gfloat interpolator[SE_OVERSAMPLING - 1][SE_INTERPOLATOR_TAPS];
  /* Amplified frames that wait for the look-ahead, and the highest limiter gain for each. */
  GArray *samples, *max_gains;
  gint analyzed_count; /* Frames of `samples` whose peaks are in max_gains. */
  gint padding_count;  /* Leading frames of `samples` that only serve as history. */
  gdouble limiter_gain;
  gboolean has_limited;
  GArray *output; /* The result of se_loudness_process. */
  ebur128_state *meter;
} SeLoudness;

/* A `ceiling_db` of INFINITY disables the limiter. */
SeLoudness *se_loudness_new (const SeAudioFormat *format, gboolean has_lfe, gdouble gain_db,
                             gdouble ceiling_db);
void se_loudness_free (SeLoudness *self);

/* Replaces `output` with the frames that are complete, and returns their count. Output frame k is
 * input frame k. Null `samples` returns the rest. */
gint se_loudness_process (SeLoudness *self, const gfloat *samples, gint frame_count);

/* Returns the integrated loudness of the output in LUFS, or -INFINITY if it is silent. */
gdouble se_loudness_get_lufs (SeLoudness *self);
