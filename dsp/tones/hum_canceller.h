/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Subtracts mains hum from one channel before the STFT, with no added latency. Until hum is
 * detected, it does not modify any sample. */
#pragma once

#include "base/frame.h"

typedef struct SeHumCanceller SeHumCanceller;

SeHumCanceller *se_hum_canceller_new (SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_hum_canceller_new);

/* Discards the buffered audio and the hum's phase, and keeps its frequency. */
void se_hum_canceller_clear (SeHumCanceller *canceller) SE_PER_CPU (se_hum_canceller_clear);

/* Subtracts the hum from the newest input `hop`, in place. */
void se_hum_canceller_subtract_hum (SeHumCanceller *canceller, float *hop)
    SE_PER_CPU (se_hum_canceller_subtract_hum);

/* Takes the spectrum of the frame that ends with that hop, to detect hum in it. */
void se_hum_canceller_push_spectrum (SeHumCanceller *canceller, const SeSpectrum *spectrum)
    SE_PER_CPU (se_hum_canceller_push_spectrum);

/* Adds the subtracted hum to the output `hop`, scaled by the gain that `controls` gives it. */
void se_hum_canceller_restore_hum (SeHumCanceller *canceller, const SeControls *controls,
                                   float *hop) SE_PER_CPU (se_hum_canceller_restore_hum);
