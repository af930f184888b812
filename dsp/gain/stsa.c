/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The MMSE short-time spectral amplitude gain (Ephraim and Malah 1984). Its Bessel functions
 * overflow, but G^2 gamma / W - nu only moves from pi/4 to 1/2. */
#include "gain/rule.h"

static void
estimate (void *state, const SeFrame *frame, const SeGains *out)
{
  /* That difference, in 4 / (4 + nu). G^2 gamma is within 3e-5.
   * From tests/tools/fitting/approximations.py. */
  static const float fit[] = {0.4959524f,   0.07349164f, -0.05352748f,
                              -0.14800191f, 0.75422114f, -0.33676082f};
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec wiener = compute_wiener_gain (load (frame->prior_snr + k));
    const Vec nu = wiener * load (frame->posterior_snr + k);
    store_speech_snr (frame, out, k,
                      wiener *
                          (nu + evaluate_polynomial (4 / (4 + nu), fit, SE_ARRAY_LENGTH (fit))));
  }
}

const SeGainRule se_stsa = {.estimate = estimate, .model = &se_gaussian_model};
