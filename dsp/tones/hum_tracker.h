/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracks the phase of the mains fundamental and the complex amplitude of each harmonic. */
#pragma once

#include "base/frame.h"

constexpr int SE_HUM_MAX_HARMONIC_COUNT = 160;

/* The hum at t seconds after the centre of the last window is the real part of the sum over h of
 * (re[h - 1] + i im[h - 1]) exp (i h (phase + frequency t + drift t^2 / 2)). */
typedef struct {
  double phase, frequency, drift; /* in rad, rad/s and rad/s^2 */
  int harmonic_count;
  float *re, *im;
  bool has_hum; /* A harmonic is significant, and a measurement has confirmed the estimate. */
} SeHumEstimate;

typedef struct SeHumTracker SeHumTracker;

/* Each update takes a window of `window_length` samples, `interval` samples after the previous. */
SeHumTracker *se_hum_tracker_new (SeArena *arena, int rate, int window_length, int interval)
    SE_PER_CPU (se_hum_tracker_new);

/* The result has the lifetime of `tracker`, and changes with each of the calls below. */
const SeHumEstimate *se_hum_tracker_get_estimate (const SeHumTracker *tracker)
    SE_PER_CPU (se_hum_tracker_get_estimate);

/* Discards the amplitudes, and starts from a fundamental of `hz`. */
void se_hum_tracker_restart (SeHumTracker *tracker, double hz) SE_PER_CPU (se_hum_tracker_restart);

/* Advances by one interval. `samples` is the window, which is overwritten, or null to extrapolate
 * without a measurement. */
void se_hum_tracker_update (SeHumTracker *tracker, float *samples)
    SE_PER_CPU (se_hum_tracker_update);
