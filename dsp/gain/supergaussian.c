/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MMSE gains (44.24), (44.26) and second moments (44.47), (44.48) under the gamma and Laplacian
 * speech models, per real or imaginary part. Equation numbers are those of Cohen and Gannot 2008.
 * The published forms overflow and suffer from cancellation, so both models are evaluated from the
 * integrals J_b(c0 - d) and J_b(c0 + d) of supergaussian_fits.h. There d = sqrt(2 g) for the part's
 * a posteriori SNR g, and c0 depends on the a priori SNR xi. */
#include "gain/rule.h"
#include "gain/supergaussian_fits.h"

/* Where d / (1 + c0) is below this, `difference` loses its precision to cancellation, and the
 * gain's limit at d = 0, twice the second moment, is more accurate. */
constexpr float CANCELLATION_THRESHOLD = 0.008f;

/* Inlining makes `model` a constant in each caller, and eliminates the sums that it does not
 * read. */
#define SPECIALISED [[gnu::always_inline]] static inline

typedef enum { GAMMA, LAPLACE } Model;

typedef struct {
  Vec c0, d;
  Vec exponent;   /* min(c0 - d, 0)^2 / 2; `sum` and `difference` are divided by its exponential */
  Vec sum[3];     /* J_b(c0 - d) + J_b(c0 + d), for b = a, a + 1, a + 2 */
  Vec difference; /* J_b(c0 - d) - J_b(c0 + d), for b = a + 1 */
} Integrals;

SPECIALISED Vec
raise_to_model_exponent (Model model, Vec x)
{
  return model == GAMMA ? vec_sqrt (x) : x;
}

SPECIALISED Integrals
evaluate_integrals (Model model, Vec prior_snr, Vec part_snr)
{
  const SeIntegralFits *fits = model == GAMMA ? &gamma_fits : &laplace_fits;
  Integrals out = {.c0 = vec_sqrt ((model == GAMMA ? 0.75f : 2.0f) / prior_snr),
                   .d = vec_sqrt (2 * part_snr)};
  const Vec c_low = out.c0 - out.d, negative_part = clamp_max (c_low, 0);
  out.exponent = 0.5f * negative_part * negative_part;

  const IntVec is_negative = c_low < 0;
  const Vec inverse_t_low = 1 + vec_abs (c_low) * (1 / SE_FIT_SCALE), t_low = 1 / inverse_t_low;
  const Vec t_high = 1 / (1 + (out.c0 + out.d) * (1 / SE_FIT_SCALE));
  const Vec low_power_ratio = select_lanes (is_negative, inverse_t_low, t_low);
  Vec low_power = raise_to_model_exponent (model, t_low);
  if (model == LAPLACE)
    low_power = select_lanes (is_negative, splat (1), low_power);
  Vec high_power = raise_to_model_exponent (model, t_high) * vec_exp (-out.exponent);

#pragma GCC unroll 3
  for (int i = 0; i < 3; i++) {
    const Vec integral_low =
        low_power *
        select_lanes (
            is_negative,
            evaluate_polynomial (2 * t_low - 1, fits->negative[i], SE_NEGATIVE_TERM_COUNT),
            evaluate_polynomial (2 * t_low - 1, fits->positive[i], SE_POSITIVE_TERM_COUNT));
    const Vec integral_high = high_power * evaluate_polynomial (2 * t_high - 1, fits->positive[i],
                                                                SE_POSITIVE_TERM_COUNT);
    out.sum[i] = integral_low + integral_high;
    if (i == 1)
      out.difference = integral_low - integral_high;
    low_power *= low_power_ratio;
    high_power *= t_high;
  }
  return out;
}

/* Returns the a posteriori SNR of the real (`part` 0) or imaginary part: gR or gI of (44.20). */
static inline Vec
compute_part_snr (const SeFrame *frame, int part, int k)
{
  const Vec value = load ((part == 0 ? frame->spectrum->re : frame->spectrum->im) + k);
  return compute_snr (value * value, load (frame->noise + k));
}

SPECIALISED void
compute_gains (Model model, const SeFrame *frame, const SeGains *out)
{
  SE_FOR_VECTORS (k, frame->bin_count) {
    Vec speech_snr = {};
#pragma GCC unroll 2
    for (int part = 0; part < 2; part++) {
      const Vec snr = compute_part_snr (frame, part, k);
      const Integrals j = evaluate_integrals (model, load (frame->prior_snr + k), snr);
      const IntVec use_limit = j.d < CANCELLATION_THRESHOLD * (1 + j.c0);
      const Vec gain = select_lanes (use_limit, j.sum[2], j.difference / j.d) / j.sum[0];
      store ((part == 0 ? out->real_part : out->imag_part) + k, gain);
      speech_snr += gain * gain * snr;
    }
    store (out->speech_snr + k, speech_snr);
  }
}

SPECIALISED void
compute_second_moment (Model model, const SeFrame *frame, float *prior_snr)
{
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Integrals re =
        evaluate_integrals (model, load (prior_snr + k), compute_part_snr (frame, 0, k));
    const Integrals im =
        evaluate_integrals (model, load (prior_snr + k), compute_part_snr (frame, 1, k));
    store (prior_snr + k, 0.5f * (re.sum[2] / re.sum[0] + im.sum[2] / im.sum[0]));
  }
}

/* The likelihood ratio of each part is c0^a sum[0] / (2 Gamma(a)). Cohen and Gannot give the ratio
 * for the Gaussian model only. */
SPECIALISED void
compute_log_likelihood_ratio (Model model, const SeFrame *frame, float *log_ratio)
{
  const float normaliser = model == GAMMA ? (float)(0.25 / SE_PI) : 0.25f;
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Integrals re =
        evaluate_integrals (model, load (frame->prior_snr + k), compute_part_snr (frame, 0, k));
    const Integrals im =
        evaluate_integrals (model, load (frame->prior_snr + k), compute_part_snr (frame, 1, k));
    const Vec scale = normaliser * (model == GAMMA ? re.c0 : re.c0 * re.c0);
    store (log_ratio + k, re.exponent + im.exponent + vec_log (scale * re.sum[0] * im.sum[0]));
  }
}

static void
compute_gamma_gains (void *state, const SeFrame *frame, const SeGains *out)
{
  compute_gains (GAMMA, frame, out);
}

static void
compute_gamma_second_moment (const SeFrame *frame, float *prior_snr)
{
  compute_second_moment (GAMMA, frame, prior_snr);
}

static void
compute_gamma_log_likelihood_ratio (const SeFrame *frame, float *log_ratio)
{
  compute_log_likelihood_ratio (GAMMA, frame, log_ratio);
}

static void
compute_laplace_gains (void *state, const SeFrame *frame, const SeGains *out)
{
  compute_gains (LAPLACE, frame, out);
}

static void
compute_laplace_second_moment (const SeFrame *frame, float *prior_snr)
{
  compute_second_moment (LAPLACE, frame, prior_snr);
}

static void
compute_laplace_log_likelihood_ratio (const SeFrame *frame, float *log_ratio)
{
  compute_log_likelihood_ratio (LAPLACE, frame, log_ratio);
}

const SeSpeechModel se_gamma_model = {compute_gamma_second_moment,
                                      compute_gamma_log_likelihood_ratio};
const SeSpeechModel se_laplace_model = {compute_laplace_second_moment,
                                        compute_laplace_log_likelihood_ratio};
const SeGainRule se_mmse_gamma_rule = {.compute_gains = compute_gamma_gains,
                                       .model = &se_gamma_model,
                                       .has_separate_part_gains = true};
const SeGainRule se_mmse_laplace_rule = {.compute_gains = compute_laplace_gains,
                                         .model = &se_laplace_model,
                                         .has_separate_part_gains = true};
