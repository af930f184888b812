/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "enhancer.h"

/* Mixes `previous` into `out`, for `sample_count` samples per channel from `fade_offset` of a
 * cross-fade of `fade_length` samples. */
void se_cross_fade (const SeStreamInfo *stream, void *out, const void *previous, int sample_count,
                    int fade_offset, int fade_length);
