/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/audio/gstaudiofilter.h>

#include "messages.h"
#include "metas.h"
#include "settings.h"
#include "timeline.h"

G_DECLARE_FINAL_TYPE (GstSpecEnhance, gst_spec_enhance, GST, SPEC_ENHANCE, GstAudioFilter)
GST_ELEMENT_REGISTER_DECLARE (specenhance)

GST_DEBUG_CATEGORY_EXTERN (gst_spec_enhance_debug);
#define GST_CAT_DEFAULT gst_spec_enhance_debug

typedef struct SeProperties SeProperties;

struct _GstSpecEnhance {
  GstAudioFilter parent;
  SeProperties *properties;

  /* Protected by the object lock. */
  const SePreset *loaded_preset; /* the built-in preset that was loaded last, or null */
  GstClockTime latency;          /* GST_CLOCK_TIME_NONE while there is no enhancer */
  GstClockTime position; /* the stream time of the output's end, if this segment has output */

  /* Accessed only by the streaming thread. */
  SeSettings active_settings;
  SeConfig active_config;
  SeControls controls;
  SeStreamInfo stream;
  SeEnhancer *enhancer;
  SeTimeline timeline;
  SeMessages *messages;
  SeMetas metas;
  GstClockTime unclipped_pts; /* of the last input buffer, before segment clipping */
  gboolean has_pending_discont;
  gboolean is_prerolled; /* a buffer or GAP event was pushed since the last flush */
  gboolean has_warned_of_invalid_samples;
};
