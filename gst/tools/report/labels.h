/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --labels: the speech segments as a text file. */
#pragma once

#include "base/atomic_file.h"
#include "track_stats.h"

/* Writes JSON, SRT, WebVTT or CSV by the extension of `file`, and otherwise Audacity labels. */
gboolean se_write_labels (const SeTrackStats *stats, SeAtomicFile *file, GError **error);
