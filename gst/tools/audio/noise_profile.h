/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --noise-from: a noise profile that the element estimates from noise alone. */
#pragma once

#include "audio_path.h"

/* Estimates `profile` from `range` of `track`. `label` names that audio in an error. */
gboolean se_estimate_noise_profile (SeSource *source, const SeTrack *track, SeTimeRange range,
                                    const gchar *label, GValue *profile, GError **error);

/* Estimates `profile` from the whole first audio track of the file `path`. */
gboolean se_read_noise_profile (const gchar *path, GValue *profile, GError **error);
