/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects dual-tone multi-frequency (DTMF) digits in one channel, and exempts them from the gains.
 */
#pragma once

#include "base/frame.h"

typedef struct SeDtmfDetector SeDtmfDetector;

SeDtmfDetector *se_dtmf_detector_new (SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_dtmf_detector_new);

/* Takes each frame as it enters the look-ahead queue: its `spectrum` and its `fft_size` samples. */
void se_dtmf_detector_push_frame (SeDtmfDetector *detector, const SeSpectrum *spectrum,
                                  const float *samples) SE_PER_CPU (se_dtmf_detector_push_frame);

/* If the oldest queued frame has a digit, sets `gains` to 1 around both of its tones. */
void se_dtmf_detector_keep_tones (const SeDtmfDetector *detector, float *gains)
    SE_PER_CPU (se_dtmf_detector_keep_tones);
