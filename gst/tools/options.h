/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line, and the element that it describes. */
#pragma once

#include <gst/gst.h>

/* In --labels, this stands for the name of the input without its extension. */
#define SE_NAME_PLACEHOLDER "{}"

typedef struct {
  gdouble start, end;
} SeOptionRange;

typedef struct {
  gchar **inputs;
  gchar *output, *removed, *labels, *picture;
  gboolean force, labels_only, quiet;
  gint job_count;

  gchar *preset, *reduction;
  gchar **settings;
  gchar *noise_from, *range, *loudness;
  gchar **keep;
  gboolean remove_music;

  gboolean microphone, speakers, list_devices, version;
  gchar *device;

  /* Derived from the above. Times are in seconds. noise_end is 0 unless noise_from is a range. */
  gboolean has_multiple_inputs, is_live;
  gdouble noise_start, noise_end, range_start, range_end, target_lufs;
  GArray *kept_ranges; /* Of SeOptionRange. */
} SeOptions;

/* Fails on a mistake in the options. It does not need GStreamer to be initialised. */
gboolean se_options_parse (SeOptions *self, gchar ***argv, GError **error);

/* Fails on a preset, a property name or a value that the element does not accept. */
gboolean se_options_check_settings (const SeOptions *self, GError **error);

/* Returns whether `path` is a directory, or ends in a slash. */
gboolean se_is_directory_path (const gchar *path);

void se_options_clear (SeOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SeOptions, se_options_clear)

/* Returns a floating element with the preset and the settings. If `noise_profile` is set, the
 * element's noise estimate is frozen at it. */
GstElement *se_options_create_element (const SeOptions *self, const GValue *noise_profile);
