/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Written by tests/tools/fitting/fused.py. */
#include "snr/fused_terms.h"

const SeFusedWeights se_fused_weights = {
    [CONSTANT] = {-3.60f, -2.22f, -2.55f, -1.88f, -0.99f, -1.43f, -6.67f},
    [INSTANTANEOUS_SNR] = {0.64f, -0.68f, -1.36f, -1.10f, -0.78f, -0.86f, -0.72f},
    [RECURSIVE_SNR] = {0.27f, 0.52f, 1.46f, 2.52f, 1.94f, 1.11f, 0.66f},
    [CLIPPED_RECURSIVE_SNR] = {-1.01f, -0.36f, 0.13f, -0.47f, -1.38f, 0.35f, 0.60f},
    [SMOOTHED_SNR] = {0.44f, 0.24f, 0.35f, 0.00f, 0.48f, 0.03f, 0.08f},
    [CLIPPED_SMOOTHED_SNR] = {-1.31f, -0.43f, 0.49f, 0.87f, 0.58f, 1.31f, 3.92f},
    [HARMONIC_CONTRAST] = {0.16f, 2.04f, 3.25f, 3.49f, 5.16f, 6.11f, 6.34f},
    [LONG_TERM_SNR] = {-0.11f, 1.32f, 0.55f, 0.16f, 0.09f, 0.22f, -0.10f},
    [MEAN_VOICE_BAND_GAIN] = {0.85f, -0.10f, -0.28f, 0.65f, 2.40f, 1.75f, 0.21f},
    [VOICE_ACTIVITY] = {1.12f, 1.31f, 0.78f, 0.86f, 0.86f, 1.04f, -0.80f},
    [HIGH_BAND_SNR] = {0.30f, 0.02f, -0.11f, -0.12f, 0.02f, 0.17f, 0.47f},
};
