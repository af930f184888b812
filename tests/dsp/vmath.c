/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector primitives of one CPU path, against libm and the definition of the DFT. */
#include "base/bins.h"
#include "base/fft_even.h"
#include "check.h"
#include "groups.h"

static void
exp_and_log_match_libm ()
{
  double exp_error = 0, log_error = 0, approximate_log_error = 0;
  for (int i = -80000; i <= 80000; i++) {
    const float x = (float)i / 1000, y = expf (x);
    exp_error = max_or_nan (exp_error, fabs (vec_exp (splat (x))[0] / exp ((double)x) - 1));
    log_error = max_or_nan (log_error, fabs (vec_log (splat (y))[0] - log ((double)y)));
    approximate_log_error =
        max_or_nan (approximate_log_error, fabs (log_approx (splat (y))[0] - log ((double)y)));
  }
  CHECK_BELOW (exp_error, 1e-5);
  CHECK_BELOW (log_error, 1e-5);
  CHECK_BELOW (approximate_log_error, 0.0061);
  CHECK_RANGE (vec_exp (splat (1e30f))[0], 1e34, 1e35);
  CHECK_RANGE (vec_exp (splat (-1e30f))[0], 1e-35, 1e-34);
}

static void
approximate_activations_match_libm ()
{
  double odds_error = 0, tanh_error = 0;
  for (int i = -80000; i <= 80000; i++) {
    const float x = (float)i / 1000;
    const double odds = (double)sigmoid_approx (splat (x))[0] / sigmoid_approx (splat (-x))[0];
    odds_error = max_or_nan (odds_error, fabs (odds / exp ((double)x) - 1));
    tanh_error = max_or_nan (tanh_error, fabs (tanh_approx (splat (x))[0] - tanh ((double)x)));
  }
  CHECK_BELOW (odds_error, 1.5e-3);
  CHECK_BELOW (tanh_error, 1e-3);
  CHECK_NEAR (sigmoid_approx (splat (1e30f))[0], 1, 0);
  CHECK_RANGE (sigmoid_approx (splat (-1e30f))[0], 0, 1e-30);
}

static void
lane_i_holds_the_sum_of_vector_i ()
{
  Vec vectors[SE_LANES];
  for (int v = 0; v < SE_LANES; v++)
    vectors[v] = __builtin_convertvector ((v + 1) << get_lane_indices (), Vec);
  const Vec sums = sum_lanes_of_vectors (vectors);
  for (int v = 0; v < SE_LANES; v++)
    CHECK_NEAR (sums[v], (v + 1) * ((1 << SE_LANES) - 1), 0);
}

static void
mirroring_and_sums_handle_the_array_bounds ()
{
  enum { BIN_COUNT = 181 };
  SeArena arena = {};
  float *values = se_arena_alloc_floats (&arena, BIN_COUNT);
  for (int k = 0; k < BIN_COUNT; k++)
    values[k] = (float)k;
  mirror_bins (values, BIN_COUNT);
  int mismatch_count = 0;
  for (int i = 1; i <= SE_PADDING; i++)
    mismatch_count +=
        values[-i] != (float)i || values[BIN_COUNT - 1 + i] != (float)(BIN_COUNT - 1 - i);
  CHECK (mismatch_count == 0);
  CHECK_NEAR (sum_bins (values, 3, BIN_COUNT), 180.0 * 181 / 2 - 3, 0);
  for (int first = 0; first <= 2 * SE_PADDING; first++)
    for (int end = first; end <= 4 * SE_PADDING; end++)
      mismatch_count +=
          2 * sum_bins (values, first, end) != (float)((end - first) * (first + end - 1));
  CHECK (mismatch_count == 0);
  se_arena_clear (&arena);
}

static void
fft_matches_the_dft ()
{
  static const int sizes[] = {256, 360, 512, 1000, 1200, 1440, 1536};
  for (int s = 0; s < ARRAY_LENGTH (sizes); s++) {
    const int size = sizes[s];
    SeArena arena = {};
    SeFft *fft = se_fft_new (&arena, size);
    float *samples = se_arena_alloc_floats (&arena, size),
          *round_trip = se_arena_alloc_floats (&arena, size);
    float *re = se_arena_alloc_floats (&arena, size / 2 + 1),
          *im = se_arena_alloc_floats (&arena, size / 2 + 1);
    memcpy (samples, make_white_noise (size, 1, 0, 1).samples, size * sizeof (float));
    se_fft_forward (fft, samples, re, im);
    se_fft_inverse (fft, re, im, round_trip);

    double forward_error = 0, inverse_error = 0;
    for (int k = 0; k <= size / 2; k++) {
      double expected_re = 0, expected_im = 0;
      for (int n = 0; n < size; n++) {
        expected_re += samples[n] * cos (2 * PI * n * k / size);
        expected_im -= samples[n] * sin (2 * PI * n * k / size);
      }
      forward_error = max_or_nan (forward_error, hypot (re[k] - expected_re, im[k] - expected_im));
    }
    for (int n = 0; n < size; n++)
      inverse_error = max_or_nan (inverse_error, fabs (round_trip[n] / (double)size - samples[n]));
    set_check_context ("size %d", size);
    CHECK_BELOW (forward_error / sqrt (size), 2e-6);
    CHECK_BELOW (inverse_error, 2e-6);
    se_arena_clear (&arena);
  }
}

static void
even_fft_matches_the_dft ()
{
  constexpr int HALF_PERIOD = 128;
  const float *input = make_white_noise (HALF_PERIOD + 1, 1, 0, 1).samples;
  SeArena arena = {};
  SeEvenFft fft;
  se_even_fft_init (&fft, &arena, HALF_PERIOD);
  float *values = se_arena_alloc_floats (&arena, HALF_PERIOD + 1);
  memcpy (values, input, (HALF_PERIOD + 1) * sizeof (float));
  se_even_fft_transform (&fft, values);

  double error = 0;
  for (int k = 0; k <= HALF_PERIOD; k++) {
    double expected = 0;
    for (int n = 1 - HALF_PERIOD; n <= HALF_PERIOD; n++)
      expected += input[abs (n)] * cos (PI * n * k / HALF_PERIOD);
    error = max_or_nan (error, fabs (values[k] - expected));
  }
  CHECK_BELOW (error / sqrt (2 * HALF_PERIOD), 5e-6);
  se_arena_clear (&arena);
}

void
run_vmath_tests (const char *)
{
  RUN_TEST (exp_and_log_match_libm);
  RUN_TEST (approximate_activations_match_libm);
  RUN_TEST (lane_i_holds_the_sum_of_vector_i);
  RUN_TEST (mirroring_and_sums_handle_the_array_bounds);
  RUN_TEST (fft_matches_the_dft);
  RUN_TEST (even_fft_matches_the_dft);
}
