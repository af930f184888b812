/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The log-spectral amplitude gain (44.31), G = W exp(E1(nu) / 2), which presence weighting turns
 * into OM-LSA. G diverges at gamma = 0, but G^2 gamma = W nu exp(E1(nu)) is smooth. */
#include "gain/rule.h"

static void
estimate (void *state, const SeFrame *frame, const SeGains *out)
{
  /* nu exp(E1(nu)) = nu + 1 / polynomial, within 1.2e-4. From tests/tools/fitting/approximations.py. */
  static const float fit[] = {1.7808759f,  1.401242f,    0.5714496f,
                              0.35123616f, -0.07020624f, 0.043922216f};
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec wiener = compute_wiener_gain (load (frame->prior_snr + k));
    const Vec nu = wiener * load (frame->posterior_snr + k);
    const Vec excess = 1 / evaluate_polynomial (clamp_max (nu, 100), fit, SE_ARRAY_LENGTH (fit));
    store_speech_snr (frame, out, k, wiener * (nu + excess));
  }
}

const SeGainRule se_lsa = {.estimate = estimate, .model = &se_gaussian_model, .geometric = true};
