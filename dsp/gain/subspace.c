/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The signal subspace estimator (Ephraim and Van Trees 1995; Hu and Loizou 2003) in its diagonal
 * form. Applying its matrix at every sample offset is equivalent to one zero-phase FIR filter per
 * frame, so it is implemented as a spectral gain. */
#include "eigen/bands.h"
#include "gain/rule.h"

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  SeTapWeights *weights = se_arena_alloc (arena, frame->eigen->band_count * sizeof *weights);
  for (int b = 0; b < frame->eigen->band_count; b++)
    weights[b] = se_band_compute_tap_weights (&frame->eigen->bands[b], 1);
  return weights;
}

static void
project_noise (SeEigenBand *band, const float *noise)
{
  SeBlock blocks[SE_PARITY_COUNT];
  se_band_compute_covariance (band, noise, blocks);
  for (int p = 0; p < SE_PARITY_COUNT; p++) {
    se_block_rotate (&blocks[p], &band->eigenvectors[p], &band->eigenvectors_transposed[p],
                     band->order);
    for (int i = 0; i < band->order; i++)
      band->projected_noise[p][i] = blocks[p].at[i][i];
  }
}

static void
compute_subspace_filter (const SeEigenBand *band, SeBlock filter[SE_PARITY_COUNT])
{
  double snr[SE_PARITY_COUNT][SE_MAX_ORDER], mean_snr = 1e-10;
  for (int p = 0; p < SE_PARITY_COUNT; p++) {
    for (int i = 0; i < band->order; i++) {
      snr[p][i] = fmax (
          band->eigenvalues[p][i] / fmax (band->projected_noise[p][i], SE_POWER_FLOOR) - 1, 0);
      mean_snr += snr[p][i] / (SE_PARITY_COUNT * band->order);
    }
  }
  const double mu = fmin (fmax (4.2 - 10 * log10 (mean_snr) / 6.25, 1), 5);
  for (int p = 0; p < SE_PARITY_COUNT; p++) {
    double gains[SE_MAX_ORDER];
    for (int i = 0; i < band->order; i++)
      gains[i] = snr[p][i] / (snr[p][i] + mu);
    se_block_set_diagonal (&filter[p], gains, band->order);
  }
}

static void
compute_gains (void *state, const SeFrame *frame, const SeGains *out)
{
  /* IMCRA and the messages use the a priori SNR, whose recursion needs `out->speech_snr`. The LSA
   * rule supplies that, and its gains are overwritten below. */
  se_lsa_rule.compute_gains (nullptr, frame, out);

  const SeTapWeights *weights = state;
  for (int b = 0; b < frame->eigen->band_count; b++) {
    SeEigenBand *band = &frame->eigen->bands[b];
    if (!frame->eigen->has_projected_noise)
      project_noise (band, frame->noise);
    SeBlock filter[SE_PARITY_COUNT];
    compute_subspace_filter (band, filter);
    se_band_compute_spectrum (band, filter, &weights[b], out->real_part);
  }
}

const SeGainRule se_subspace_rule = {
    .compute_gains = compute_gains, .model = &se_gaussian_model, .create_state = create_state};
