/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements of an SePassConfig in series, with priming. Output frame k is input frame k. */
#pragma once

#include "base/threaded_runner.h"
#include "media/source.h"
#include "pass_config.h"

typedef struct {
  /* The caller sets these. The callbacks get the first pass's results, without the priming. */
  const SePassConfig *pass_config;
  SeMessageFunc on_message;
  void (*on_first_output) (GstBuffer *buffer, gpointer user_data); /* Optional. */
  gpointer user_data;

  GstAdapter *output;
  SeElementRunner runners[SE_MAX_PASS_COUNT];
  SeThreadedRunner *thread;  /* Runs the last pass, if the pass configuration `uses_thread`. */
  GstAdapter *priming_input; /* Null after the priming. */
  gboolean is_priming;
  /* In bytes. Each later pass starts with `offset_size` of silence, which it then discards. */
  gsize priming_size, offset_size, discard_sizes[SE_MAX_PASS_COUNT];
} SeElementChain;

/* The samples are doubles if `is_double`, and otherwise floats. */
void se_element_chain_start (SeElementChain *self, const SeTrack *track, gboolean is_double);
void se_element_chain_clear (SeElementChain *self);

/* Takes `buffer`, and appends the last pass's output to `output`. Null drains the chain. */
void se_element_chain_push (SeElementChain *self, GstBuffer *buffer);

/* Waits for the output of `thread`, if there is one. The chain then runs in the caller's thread. */
void se_element_chain_join_thread (SeElementChain *self);

/* As se_element_runner_check. Later passes repeat the first one's warnings, so theirs are
 * dropped. */
gboolean se_element_chain_check (SeElementChain *self, const gchar *subject, GError **error);
