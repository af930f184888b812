/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gain rules and speech models of one CPU path, against quadrature. */
#include <float.h>
#include <stdio.h>

#include "base/bins.h"
#include "check.h"
#include "gain/gain.h"
#include "groups.h"

typedef enum { GAIN, MOMENT, LOG_RATIO } Quantity;

typedef struct {
  const char *name;
  SeGainKind rule;
  Quantity quantity;
  bool is_complex; /* If false, both parts get the row's gamma, and sums over the parts are halved.
                    */
} Function;

static const Function functions[] = {
    {"lsa", SE_GAIN_LSA, GAIN, true},
    {"sa", SE_GAIN_STSA, GAIN, true},
    {"power_complex", SE_GAIN_LSA, MOMENT, true},
    {"llr_complex", SE_GAIN_LSA, LOG_RATIO, true},
    {"mse_gauss", SE_GAIN_WIENER, GAIN},
    {"f_gauss", SE_GAIN_WIENER, MOMENT},
    {"llr_gauss", SE_GAIN_WIENER, LOG_RATIO},
    {"mse_gamma", SE_GAIN_MMSE_GAMMA, GAIN},
    {"f_gamma", SE_GAIN_MMSE_GAMMA, MOMENT},
    {"llr_gamma", SE_GAIN_MMSE_GAMMA, LOG_RATIO},
    {"mse_laplace", SE_GAIN_MMSE_LAPLACE, GAIN},
    {"f_laplace", SE_GAIN_MMSE_LAPLACE, MOMENT},
    {"llr_laplace", SE_GAIN_MMSE_LAPLACE, LOG_RATIO},
};

static const Function *
find_function (const char *name)
{
  for (int i = 0; i < ARRAY_LENGTH (functions); i++)
    if (strcmp (functions[i].name, name) == 0)
      return &functions[i];
  abort ();
}

static double
evaluate_function (const Function *function, double xi_db, double gamma_db)
{
  enum { RE, IM, POWER, NOISE, GAMMA, XI, GAIN_RE, GAIN_IM, SPEECH, RATIO, ARRAY_COUNT };
  float arrays[ARRAY_COUNT][SE_PADDING];
  const double gamma = pow (10, gamma_db / 10) * (function->is_complex ? 1 : 2);
  fill_bins (arrays[RE], (float)sqrt (gamma / 2), 1);
  fill_bins (arrays[IM], (float)-sqrt (gamma / 2), 1);
  fill_bins (arrays[POWER], (float)gamma, 1);
  fill_bins (arrays[NOISE], 1, 1);
  fill_bins (arrays[XI], (float)pow (10, xi_db / 10), 1);
  store (arrays[GAMMA], compute_snr (load (arrays[POWER]), load (arrays[NOISE])));
  const SeGainRule *rule = se_get_gain_rule (function->rule);
  const SeSpectrum spectrum = {arrays[RE], arrays[IM], arrays[POWER]};
  const SeGains gains = {arrays[GAIN_RE], arrays[rule->has_separate_part_gains ? GAIN_IM : GAIN_RE],
                         arrays[SPEECH]};
  const SeFrame frame = {.bin_count = 1,
                         .spectrum = &spectrum,
                         .noise = arrays[NOISE],
                         .posterior_snr = arrays[GAMMA],
                         .prior_snr = arrays[XI]};

  const double scale = function->is_complex ? 1 : 0.5;
  if (function->quantity == GAIN) {
    rule->compute_gains (nullptr, &frame, &gains);
    return (gains.real_part[0] + gains.imag_part[0]) / 2;
  }
  if (function->quantity == MOMENT) {
    rule->model->compute_second_moment (&frame, arrays[XI]);
    return scale * arrays[XI][0];
  }
  rule->model->compute_log_likelihood_ratio (&frame, arrays[RATIO]);
  return scale * arrays[RATIO][0];
}

static void
values_match_quadrature ()
{
  double max_errors[ARRAY_LENGTH (functions)] = {};
  int row_count = 0;
  char line[100];
  FILE *file = fopen (DATA_DIR "/gain-vectors.csv", "r");
  if (!file || !fgets (line, sizeof line, file))
    abort ();
  for (; fgets (line, sizeof line, file); row_count++) {
    const Function *function = find_function (strtok (line, ","));
    const double xi_db = strtod (strtok (nullptr, ","), nullptr);
    const double gamma_db = strtod (strtok (nullptr, ","), nullptr);
    const double expected = strtod (strtok (nullptr, ","), nullptr);
    const double scale = function->quantity == LOG_RATIO ? fmax (1, fabs (expected)) : expected;
    double *error = &max_errors[function - functions];
    *error = max_or_nan (*error,
                         fabs (evaluate_function (function, xi_db, gamma_db) - expected) / scale);
  }
  CHECK (fclose (file) == 0 && row_count == 4335);
  for (int i = 0; i < ARRAY_LENGTH (functions); i++) {
    set_check_context ("%s", functions[i].name);
    CHECK_BELOW (max_errors[i], 1e-3);
  }
}

static void
values_are_finite_from_minus_100_to_120_db ()
{
  for (const Function *function = functions; function < functions + ARRAY_LENGTH (functions);
       function++) {
    double max_value = -INFINITY, min_value = INFINITY;
    for (int xi_db = -100; xi_db <= 120; xi_db++) {
      for (int gamma_db = -100; gamma_db <= 120; gamma_db++) {
        const double value = evaluate_function (function, xi_db, gamma_db);
        max_value = max_or_nan (max_value, value);
        min_value = fmin (min_value, value);
      }
    }
    set_check_context ("%s", function->name);
    CHECK_BELOW (max_value, 1e13);
    CHECK_ABOVE (min_value, function->quantity == LOG_RATIO ? -100 : FLT_MIN);
  }
}

/* Counts the grid points from which a step of `xi_step` and `gamma_step` dB changes the function
 * against `direction`: +1 for nondecreasing, -1 for nonincreasing, 0 for constant. */
static int
count_monotonicity_violations (const char *name, int xi_step, int gamma_step, int direction)
{
  int violation_count = 0;
  for (int xi_db = -20; xi_db <= 20; xi_db += 2) {
    for (int gamma_db = -10; gamma_db <= 10; gamma_db += 2) {
      const double ratio =
          evaluate_function (find_function (name), xi_db + xi_step, gamma_db + gamma_step) /
          evaluate_function (find_function (name), xi_db, gamma_db);
      violation_count += direction == 0 ? ratio != 1 : direction * (ratio - 1) < -1e-4;
    }
  }
  return violation_count;
}

/* Figs. 44.5, 44.6 and 44.8 of Cohen and Gannot 2008. */
static void
curves_have_the_published_shapes ()
{
  for (int i = 0; i < ARRAY_LENGTH (functions); i++) {
    set_check_context ("%s", functions[i].name);
    if (functions[i].quantity != LOG_RATIO)
      CHECK (count_monotonicity_violations (functions[i].name, 2, 0, +1) == 0);
  }
  set_check_context ("along gamma");
  CHECK (count_monotonicity_violations ("mse_gauss", 0, 2, 0) == 0);
  CHECK (count_monotonicity_violations ("lsa", 0, 2, -1) == 0);
  CHECK (count_monotonicity_violations ("mse_laplace", 0, 2, +1) == 0);
  CHECK (count_monotonicity_violations ("mse_gamma", 0, 2, +1) == 0);
  CHECK_BELOW (evaluate_function (find_function ("lsa"), 0, 10),
               evaluate_function (find_function ("lsa"), 0, -10) / 2);
  CHECK_ABOVE (evaluate_function (find_function ("mse_gamma"), 0, 10),
               evaluate_function (find_function ("mse_gamma"), 0, -10) * 2);
}

void
run_gain_tests (const char *)
{
  RUN_TEST (values_match_quadrature);
  RUN_TEST (values_are_finite_from_minus_100_to_120_db);
  RUN_TEST (curves_have_the_published_shapes);
}
