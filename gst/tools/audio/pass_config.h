/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the command uses the element on one track: the number of passes, their priming and their
 * settings, and whether music is detected. */
#pragma once

#include "options.h"

constexpr int SE_MAX_PASS_COUNT = 2;

typedef struct {
  GstElement *elements[SE_MAX_PASS_COUNT]; /* In series. Each is a reference. */
  gint pass_count;
  gdouble priming_duration; /* Seconds from the start that are processed once beforehand. */
  gdouble pass_offset;      /* Seconds by which a pass's frames precede those of the one before. */
  gfloat input_weight;      /* The minimum weight of the input in its mix with the last pass. */
  gboolean is_residual;     /* The output is the input minus that mix. */
  gboolean uses_thread;     /* The last pass runs in a second thread. */
  gboolean detects_music;
  gboolean is_streaming; /* No sample may be delayed by more than the element's latency. */
} SePassConfig;

/* `noise_profile` is as for se_options_create_element. The track's `duration` is in seconds, or 0
 * if it is unknown. */
SePassConfig se_select_pass_config (const SeOptions *options, const GValue *noise_profile,
                                    gdouble duration, gboolean is_streaming);

/* Returns a pass configuration that runs the floating `element` once, with its own settings. */
SePassConfig se_make_single_pass_config (GstElement *element);

void se_pass_config_clear (SePassConfig *self);
