/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an SeElementRunner in a thread of its own, behind a bounded queue. */
#pragma once

#include "element_runner.h"

typedef struct {
  SeElementRunner *runner;
  GThreadPool *pool;    /* It has one thread, so the buffers stay in order. */
  GAsyncQueue *results; /* One buffer for each input buffer. It may be empty. */
  guint pending_count;
  GstAdapter *output;
} SeThreadedRunner;

/* The caller must not push to `runner`, or read its output, until se_threaded_runner_free. */
SeThreadedRunner *se_threaded_runner_new (SeElementRunner *runner);

/* Waits for the thread, and moves the remaining output back to the runner's adapter. */
void se_threaded_runner_free (SeThreadedRunner *self);

/* Takes `buffer`, and appends the results that are ready to `output`. */
void se_threaded_runner_push (SeThreadedRunner *self, GstBuffer *buffer);
