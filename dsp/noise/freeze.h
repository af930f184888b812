/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selects the speech pause whose noise is frozen, when `freeze-noise` is set before the estimate
 * has converged. */
#pragma once

#include "noise/bounded/pause_detector.h"

typedef struct {
  /* One frame in `stride` is analysed: the one at which `stride_phase` is 0. */
  int stride, stride_phase;
  float tolerance, tolerance_increment;
  SePauseDetector pause_detector;
} SeFreezeDetector;

void se_freeze_detector_init (SeFreezeDetector *detector, SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_freeze_detector_init);

/* Processes the periodogram `power` of a full window. Returns true if it completes a suitable
 * pause, whose mean power is then in `pause_detector`. `tracked_noise` is the tracker's estimate,
 * or null if no tracker is running. */
bool se_detect_freeze_point (SeFreezeDetector *detector, const float *power,
                             const float *tracked_noise) SE_PER_CPU (se_detect_freeze_point);
