/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects mains hum in a channel's STFT, and estimates its fundamental frequency. */
#pragma once

#include "base/frame.h"

typedef struct SeHumDetector SeHumDetector;

SeHumDetector *se_hum_detector_new (SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_hum_detector_new);

/* Discards the stored spectra, as a discontinuity requires. */
void se_hum_detector_clear (SeHumDetector *detector) SE_PER_CPU (se_hum_detector_clear);

/* Takes the spectrum of every frame. Returns true if se_hum_detector_search is due. */
bool se_hum_detector_push_spectrum (SeHumDetector *detector, const SeSpectrum *spectrum)
    SE_PER_CPU (se_hum_detector_push_spectrum);

/* Returns the fundamental frequency in Hz, or 0 if the stored spectra have no hum. */
double se_hum_detector_search (SeHumDetector *detector) SE_PER_CPU (se_hum_detector_search);
