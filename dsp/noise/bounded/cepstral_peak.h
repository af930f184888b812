/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cepstral peak, a measure of voicing: the strength of the harmonic structure in a spectrum. */
#pragma once

#include "base/fft.h"

SeFft *se_get_cepstrum_fft (SeArena *arena) SE_PER_CPU (se_get_cepstrum_fft);

/* Returns about 0.3 if `power` is one periodogram of Gaussian noise, 0.1 for a mean of ten, and 0.5
 * to 2 for a vowel. `fft` comes from se_get_cepstrum_fft. */
float se_compute_cepstral_peak (SeFft *fft, const float *power)
    SE_PER_CPU (se_compute_cepstral_peak);
