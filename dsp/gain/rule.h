/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface of a gain rule: a fidelity criterion together with a speech model. Equation numbers
 * are those of Cohen and Gannot 2008. */
#pragma once

#include "base/speech_model.h"

typedef struct {
  /* The gains of the real and imaginary parts: the same array, unless the rule has
   * `has_separate_part_gains` set. */
  float *real_part, *imag_part;
  /* |X|^2 / noise, given that speech is present. The next frame's a priori SNR depends on it. */
  float *speech_snr;
  bool is_speech_snr_unused; /* If true, a rule may leave `speech_snr` unwritten. */
} SeGains;

typedef struct {
  /* Writes the gains, given that speech is present, to `out`. They are not clamped. */
  void (*compute_gains) (void *state, const SeFrame *frame, const SeGains *out);
  const SeSpeechModel *model;
  /* Null if the rule has no state. */
  void *(*create_state) (SeArena *arena, const SeParams *params, const SeFrame *frame);
  bool has_separate_part_gains; /* The real and imaginary parts of a bin get different gains. */
  /* The speech presence probability weights the logarithm of the gain, as in (44.29), instead of
   * the gain, as in (44.22). */
  bool has_geometric_weighting;
} SeGainRule;

extern const SeGainRule se_lsa_rule SE_PER_CPU (se_lsa_rule);
extern const SeGainRule se_stsa_rule SE_PER_CPU (se_stsa_rule);
extern const SeGainRule se_wiener_rule SE_PER_CPU (se_wiener_rule);
extern const SeGainRule se_mmse_gamma_rule SE_PER_CPU (se_mmse_gamma_rule);
extern const SeGainRule se_mmse_laplace_rule SE_PER_CPU (se_mmse_laplace_rule);
extern const SeGainRule se_subtraction_rule SE_PER_CPU (se_subtraction_rule);
extern const SeGainRule se_subspace_rule SE_PER_CPU (se_subspace_rule);

/* Stores `speech_snr`, and the gain sqrt(`speech_snr` / gamma), in the vector of bins at `k`. */
static inline void
store_gain_from_speech_snr (const SeFrame *frame, const SeGains *out, int k, Vec speech_snr)
{
  store (out->speech_snr + k, speech_snr);
  store (out->real_part + k, vec_sqrt (speech_snr / load (frame->posterior_snr + k)));
}
