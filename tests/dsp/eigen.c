/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The eigendomain tracker's matrices, on one CPU path. */
#include "chain/config.h"
#include "check.h"
#include "eigen/solver.h"
#include "eigen/tracking.h"
#include "groups.h"
#include "stream/stft.h"

constexpr int RATE = 16000;
constexpr int WINDOW_FRAME_COUNT = 50;

typedef struct {
  SeArena arena;
  SeParams params;
  SeStft stft;
  SeStftChannel channel;
  SeEigenBands *bands;
  SeEigenTracking tracking;
} Fixture;

static Fixture *
create_fixture ()
{
  Fixture *fixture = allocate_temporary (1, sizeof *fixture);
  fixture->params = se_config_get_params (
      &(SeConfig){.snr = SE_SNR_DECISION_DIRECTED, .noise = SE_NOISE_EIGEN}, RATE);
  se_stft_init (&fixture->stft, &fixture->arena, &fixture->params);
  se_stft_channel_init (&fixture->channel, &fixture->arena, &fixture->params);
  fixture->bands = se_eigen_bands_new (&fixture->arena, &fixture->params);
  return fixture;
}

/* Attempts a Cholesky factorization, which exists only if the matrix is positive definite. */
static bool
is_symmetric_and_semi_definite (const SeBlock *block, int order)
{
  double trace = 0, factor[SE_MAX_ORDER][SE_MAX_ORDER];
  for (int i = 0; i < order; i++)
    trace += block->at[i][i];
  for (int i = 0; i < order; i++) {
    for (int j = 0; j <= i; j++) {
      double remainder = block->at[i][j] + (i == j ? 1e-12 * trace : 0);
      for (int k = 0; k < j; k++)
        remainder -= factor[i][k] * factor[j][k];
      if (block->at[i][j] != block->at[j][i] ||
          (i == j && !(remainder > 0 && isfinite (remainder))))
        return false;
      factor[i][j] = i == j ? sqrt (remainder) : remainder / factor[j][j];
    }
  }
  return true;
}

static int
count_indefinite_matrices (Audio audio, int repeat_count)
{
  Fixture *fixture = create_fixture ();
  SeEigenBand *band = fixture->bands->bands;
  const int hop_size = fixture->params.hop_size, hop_count = audio.length / hop_size;
  int indefinite_count = 0;
  for (int t = 0; t < hop_count * repeat_count; t++) {
    memcpy (se_stft_channel_advance (&fixture->channel, &fixture->params),
            audio.samples + t % hop_count * hop_size, hop_size * sizeof (float));
    se_stft_analyse (&fixture->stft, &fixture->channel, false);
    if (t == 0)
      se_eigen_tracking_reset (&fixture->tracking, band, fixture->channel.queue[0].power);
    se_eigen_bands_decompose (fixture->bands, fixture->channel.queue[0].power);
    se_eigen_tracking_update (&fixture->tracking, band, 0.8, t % WINDOW_FRAME_COUNT == 0);
    for (int p = 0; p < SE_PARITY_COUNT; p++)
      indefinite_count +=
          !is_symmetric_and_semi_definite (&fixture->tracking.noise[p], band->order);
  }
  se_arena_clear (&fixture->arena);
  return indefinite_count;
}

static void
covariance_stays_semi_definite ()
{
  const Audio dc = make_silence (RATE, 2), impulse = make_silence (RATE, 2),
              square = make_silence (RATE, 2);
  impulse.samples[RATE] = 1;
  for (int n = 0; n < dc.length; n++) {
    dc.samples[n] = 1;
    square.samples[n] = n / 20 % 2 ? 1 : -1;
  }
  CHECK (count_indefinite_matrices (make_silence (RATE, 2), 1) == 0);
  CHECK (count_indefinite_matrices (dc, 1) == 0);
  CHECK (count_indefinite_matrices (make_tone (RATE, 2, -3, 1000), 1) == 0);
  CHECK (count_indefinite_matrices (impulse, 1) == 0);
  CHECK (count_indefinite_matrices (square, 1) == 0);
  CHECK (count_indefinite_matrices (load_speech (RATE), is_soak_enabled () ? 60 : 2) == 0);
}

/* Equation (4) of docs/eigendomain.md, and (44.67) with (44.68) of Cohen and Gannot 2008. Every
 * eigenvalue is multiplied by the same `scale`, so all neighbours give the same presence decision.
 */
static void
fixed_basis_gives_the_per_bin_recursion ()
{
  Fixture *fixture = create_fixture ();
  SeEigenBand *band = fixture->bands->bands;
  float power[257];
  double minimum = 1, next_minimum = 1, noise = 1, error = 0;
  uint64_t seed = 1;
  for (int t = 0; t < 400; t++) {
    const double scale = t == 0 ? 1 : exp2 (round (8 * sample_uniform (&seed)) - 2);
    for (int k = 0; k < ARRAY_LENGTH (power); k++)
      power[k] = (float)(scale / (1 + k / 16.0));
    if (t == 0)
      se_eigen_tracking_reset (&fixture->tracking, band, power);
    const bool is_window_end = t % WINDOW_FRAME_COUNT == WINDOW_FRAME_COUNT - 1;
    se_eigen_bands_decompose (fixture->bands, power);
    se_eigen_tracking_update (&fixture->tracking, band, 0.8, is_window_end);

    minimum = fmin (is_window_end ? next_minimum : minimum, scale);
    next_minimum = is_window_end ? scale : fmin (next_minimum, scale);
    const double ramp = fmin (log10 (scale / minimum) / 1.3, 1);
    const double presence = ramp / (ramp + (scale / minimum > 1.3 ? 0.25 : 4) * (1 - ramp));
    noise += 0.2 * (1 - presence) * (scale - noise);
    for (int p = 0; p < SE_PARITY_COUNT; p++)
      for (int i = 0; i < band->order; i++)
        error = max_or_nan (
            error,
            fabs (band->projected_noise[p][i] / (band->eigenvalues[p][i] / scale * noise) - 1));
  }
  CHECK_BELOW (error, 1e-6);
  se_arena_clear (&fixture->arena);
}

/* Returns the largest error in V V' = I and, relative to the trace, in A v = lambda v. It is
 * infinite if the eigenvalues are not sorted. */
static double
measure_decomposition_error (const SeBlock *matrix, int order)
{
  SeBlock vectors;
  double values[SE_MAX_ORDER], trace = 0, error = 0;
  se_block_decompose (matrix, order, values, &vectors);
  for (int i = 0; i < order; i++)
    trace += matrix->at[i][i];
  for (int i = 0; i < order; i++) {
    if (i > 0 && values[i] < values[i - 1])
      return INFINITY;
    for (int j = 0; j < order; j++) {
      double inner_product = 0, residual = -values[i] * vectors.at[i][j];
      for (int k = 0; k < order; k++) {
        inner_product += vectors.at[i][k] * vectors.at[j][k];
        residual += matrix->at[j][k] * vectors.at[i][k];
      }
      error =
          max_or_nan (error, max_or_nan (fabs (inner_product - (i == j)), fabs (residual) / trace));
    }
  }
  return error;
}

/* Each matrix is a multiple of the identity plus `rank` random outer products, whose weights fall
 * by the factor `decay`. That gives repeated, clustered and graded eigenvalues. */
static void
solver_gives_orthonormal_eigenvectors ()
{
  uint64_t seed = 1;
  double error = 0;
  for (int trial = 0; trial < (is_soak_enabled () ? 200000 : 500); trial++) {
    const int order = 4 * (2 + trial % 5), rank = trial / 5 % (order + 2);
    const double decay = pow (10, -3 * (trial % 3) * sample_uniform (&seed));
    double weight = pow (10, 32 * sample_uniform (&seed) - 18);
    SeBlock matrix = {};
    for (int i = 0; i < order; i++)
      matrix.at[i][i] = 1e-9 * weight;
    for (int r = 0; r < rank; r++, weight *= decay) {
      double v[SE_MAX_ORDER];
      for (int i = 0; i < order; i++)
        v[i] = sample_uniform (&seed) - 0.5;
      for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
          matrix.at[i][j] += weight * (v[i] * v[j]);
    }
    error = max_or_nan (error, measure_decomposition_error (&matrix, order));
  }
  CHECK_BELOW (error, 1e-13);
}

void
run_eigen_tests (const char *)
{
  RUN_TEST (solver_gives_orthonormal_eigenvectors);
  RUN_TEST (covariance_stays_semi_definite);
  RUN_TEST (fixed_basis_gives_the_per_bin_recursion);
}
