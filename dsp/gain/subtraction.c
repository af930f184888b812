/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Power spectral subtraction with oversubtraction and a floor (Berouti, Schwartz, Makhoul 1979). */
#include "base/bins.h"
#include "gain/rule.h"

constexpr float SPECTRAL_FLOOR = 0.01f;

static void
compute_gains (void *state, const SeFrame *frame, const SeGains *out)
{
  /* IMCRA and the messages use the a priori SNR, whose recursion needs `out->speech_snr`. The LSA
   * rule supplies that, and its gains are overwritten below. */
  se_lsa_rule.compute_gains (nullptr, frame, out);

  const float snr_db = 10 * log10f (sum_bins (frame->spectrum->power, 0, frame->bin_count) /
                                    sum_bins (frame->noise, 0, frame->bin_count));
  const float oversubtraction = 4 - 0.15f * fminf (fmaxf (snr_db, -5), 20);
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec gamma = load (frame->posterior_snr + k);
    store (out->real_part + k,
           vec_sqrt (clamp_min (gamma - oversubtraction, SPECTRAL_FLOOR) / gamma));
  }
}

const SeGainRule se_subtraction_rule = {.compute_gains = compute_gains,
                                        .model = &se_gaussian_model};
