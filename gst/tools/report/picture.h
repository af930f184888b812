/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --picture: the spectrograms of the input and the output, with the speech segments, as PNG. */
#pragma once

#include "base/atomic_file.h"
#include "spectrogram.h"
#include "track_stats.h"

gboolean se_write_picture (const SeTrackStats *stats, const SeSpectrogram *input,
                           const SeSpectrogram *output, SeAtomicFile *file, GError **error);
