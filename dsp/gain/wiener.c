/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Gaussian speech model and its MMSE gain, the Wiener gain (44.23). Equation numbers are those
 * of Cohen and Gannot 2008. */
#include "gain/rule.h"

/* Replaces `prior_snr` with W + W^2 gamma, as in (44.56). */
static void
compute_second_moment (const SeFrame *frame, float *prior_snr)
{
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec wiener = compute_wiener_gain (load (prior_snr + k));
    store (prior_snr + k, wiener + wiener * wiener * load (frame->posterior_snr + k));
  }
}

/* Sets `log_ratio` to W gamma - ln(1 + xi), from (44.69). */
static void
compute_log_likelihood_ratio (const SeFrame *frame, float *log_ratio)
{
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec xi = load (frame->prior_snr + k);
    store (log_ratio + k,
           compute_wiener_gain (xi) * load (frame->posterior_snr + k) - vec_log (1 + xi));
  }
}

static void
compute_gains (void *state, const SeFrame *frame, const SeGains *out)
{
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec gain = compute_wiener_gain (load (frame->prior_snr + k));
    store (out->real_part + k, gain);
    if (!out->is_speech_snr_unused)
      store (out->speech_snr + k, gain * gain * load (frame->posterior_snr + k));
  }
}

const SeSpeechModel se_gaussian_model = {compute_second_moment, compute_log_likelihood_ratio};
const SeGainRule se_wiener_rule = {.compute_gains = compute_gains, .model = &se_gaussian_model};
