/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The network's input features, as tests/tools/training/framing.py defines them. */
#pragma once

#include "learned/bands.h"

typedef struct SeFeatures SeFeatures;

/* `band_count` is the result of se_count_present_bands. */
SeFeatures *se_features_new (SeArena *arena, const SeParams *params, int band_count,
                             int channel_count) SE_PER_CPU (se_features_new);

/* `spectra` has one entry per channel. Returns SE_FEATURE_COUNT floats per band, which are valid
 * until the next call, or null if every channel is silent. */
const float *se_features_extract (SeFeatures *features, const SeSpectrum *spectra)
    SE_PER_CPU (se_features_extract);
