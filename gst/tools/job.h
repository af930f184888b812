/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cleans one input into its output files. */
#pragma once

#include "media/source.h"
#include "options.h"

typedef enum {
  SE_AUDIO_OUTPUT,
  SE_REMOVED_OUTPUT,
  SE_LABELS_OUTPUT,
  SE_PICTURE_OUTPUT,
  SE_OUTPUT_COUNT
} SeOutputKind;

/* `paths` has null for each output that is not requested. `noise_profile` is from --noise-from
 * FILE, or is unset. A job that succeeds adds `work` to the progress bar. */
gboolean se_run_job (const SeOptions *options, SeSource *source,
                     const gchar *const paths[SE_OUTPUT_COUNT], const GValue *noise_profile,
                     gdouble work, GError **error);
