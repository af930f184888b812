/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A speech model: the distribution of a spectral coefficient, given its variance. Equation numbers
 * are those of Cohen and Gannot 2008. */
#pragma once

#include "base/frame.h"

struct SeSpeechModel {
  /* Replaces `prior_snr` with its update by `frame`: f(xi, gR) + f(xi, gI) of (44.53). */
  void (*compute_second_moment) (const SeFrame *frame, float *prior_snr);
  /* Fills `log_ratio` with ln p(Y | speech) / p(Y | no speech), for the frame's a priori SNR. */
  void (*compute_log_likelihood_ratio) (const SeFrame *frame, float *log_ratio);
};

extern const SeSpeechModel se_gaussian_model SE_PER_CPU (se_gaussian_model);
extern const SeSpeechModel se_gamma_model SE_PER_CPU (se_gamma_model);
extern const SeSpeechModel se_laplace_model SE_PER_CPU (se_laplace_model);

/* (44.6). `inverse_ratio` is one over the likelihood ratio; priors of 0 and 1 pass unchanged. */
static inline Vec
compute_posterior_presence (Vec prior, Vec inverse_ratio)
{
  return prior / (prior + (1 - prior) * clamp (inverse_ratio, 1e-30f, 1e30f));
}
