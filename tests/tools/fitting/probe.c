/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A shared module that runs the fused estimator with weights supplied by fused.py. */
#include <string.h>

#include "enhancer.h"
#include "snr/fused_terms.h"

#define EXPORTED [[gnu::visibility ("default")]]
constexpr int SAMPLE_RATE = 16000;
constexpr int HOP_SIZE = 256;
constexpr int BIN_COUNT = 257;

/* This writable definition overrides the constant table in the static DSP library. */
SeFusedWeights se_fused_weights;

/* Writes BIN_COUNT values to `prior_snr` for each of `hop_count` frames. Frame t consists of hops
 * t - 1 and t of `samples`. */
EXPORTED void compute_prior_snr (const float *weights, const float *samples, int hop_count,
                                 float *prior_snr);

void
compute_prior_snr (const float *weights, const float *samples, int hop_count, float *prior_snr)
{
  memcpy (se_fused_weights, weights, sizeof se_fused_weights);
  const char *error;
  SeEnhancer *enhancer = se_enhancer_new (&(SeConfig){.snr = SE_SNR_FUSED},
                                          &(SeStreamInfo){SE_FORMAT_F32, SAMPLE_RATE, 1}, &error);
  for (int t = 0; t < hop_count; t++, samples += HOP_SIZE, prior_snr += BIN_COUNT) {
    float output[HOP_SIZE];
    se_enhancer_write (enhancer, samples, sizeof output);
    se_enhancer_process_frame (enhancer, &(SeControls){.report_enabled = true}, output);
    memcpy (prior_snr, se_enhancer_get_report (enhancer)->channels->bins[SE_BINS_PRIOR_SNR],
            BIN_COUNT * sizeof (float));
  }
  se_enhancer_free (enhancer);
}
