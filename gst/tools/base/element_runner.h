/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element between two unparented pads. It runs in the caller's thread, with no pipeline. */
#pragma once

#include <gst/base/gstadapter.h>

typedef void (*SeMessageFunc) (const GstStructure *message, gpointer user_data);

typedef struct {
  GstElement *element;
  GstAdapter *output; /* The processed samples, interleaved. */
  GstPad *srcpad, *sinkpad;
  GstBus *bus;
  SeMessageFunc on_message; /* Called for each element message while samples are pushed. */
  gpointer user_data;
  guint segment_count;
} SeElementRunner;

/* Sinks the floating `element`. A `channel_mask` of 0 means that the channels have no positions.
 * The samples are doubles if `is_double`, and otherwise floats. `on_message` may be null. */
void se_element_runner_init (SeElementRunner *self, GstElement *element, gint rate,
                             gint channel_count, guint64 channel_mask, gboolean is_double,
                             SeMessageFunc on_message, gpointer user_data);
void se_element_runner_clear (SeElementRunner *self);

/* Takes `buffer`, and appends what the element releases to `output`. Null drains the element. */
void se_element_runner_push (SeElementRunner *self, GstBuffer *buffer);

/* Starts a new segment at time 0. That drains the element, and its estimators keep their state. */
void se_element_runner_restart (SeElementRunner *self);

GstClockTime se_element_runner_get_latency (SeElementRunner *self);

/* Prints the element's warnings unless `subject` is null, and returns its first error. */
gboolean se_element_runner_check (SeElementRunner *self, const gchar *subject, GError **error);
