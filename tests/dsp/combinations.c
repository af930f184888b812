/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each combination of estimators raises the SNR, keeps its gains in range, and gives the same
 * output on each CPU path. The coverage is pairwise, or the full product with SPECENHANCE_SOAK. */
#include <float.h>
#include <string.h>

#include "cpu_features.h"
#include "groups.h"
#include "run.h"

static Audio clean, noisy;

static void
for_each_combination (void (*check) (Run run))
{
  static const struct {
    SeSnrKind kind;
    int lookahead;
  } snrs[] = {{SE_SNR_LEARNED, 0},   {SE_SNR_FUSED, 0},   {SE_SNR_DECISION_DIRECTED, 0},
              {SE_SNR_RECURSIVE, 0}, {SE_SNR_LEARNED, 3}, {SE_SNR_RECURSIVE, 3}};
  static_assert (ARRAY_LENGTH (snrs) <= SE_NOISE_EIGEN + 1 &&
                 ARRAY_LENGTH (snrs) <= SE_GAIN_SUBSPACE + 1);
  for (SeGainKind gain = SE_GAIN_AUTO; gain <= SE_GAIN_SUBSPACE; gain++) {
    for (SeNoiseKind noise = SE_NOISE_AUTO; noise <= SE_NOISE_EIGEN; noise++) {
      for (int i = 0; i < ARRAY_LENGTH (snrs); i++) {
        /* A Latin square: by the assertion above, `i` takes every value with each gain, and with
         * each tracker. */
        if (!is_soak_enabled () && i != (int)(gain + noise) % ARRAY_LENGTH (snrs))
          continue;
        Run run = make_run (gain, snrs[i].kind, noise);
        run.config.lookahead = snrs[i].lookahead;
        set_check_context ("gain %d, SNR %d, lookahead %d, noise %d, %d Hz", gain, snrs[i].kind,
                           snrs[i].lookahead, noise, noisy.rate);
        if (is_supported_by_build (&run))
          check (run);
      }
    }
  }
}

static double
measure_segmental_snr_gain_db (Audio output)
{
  return measure_segmental_snr_db (clean, output) - measure_segmental_snr_db (clean, noisy);
}

/* For the network, tests/model has the checks of the SNR. */
static void
check_segmental_snr_and_gain_range (Run run)
{
  const Audio output = enhance_and_record (&run, noisy);
  if (!uses_network (&run))
    CHECK_ABOVE (measure_segmental_snr_gain_db (output), 4);
  double min_gain = 1, max_gain = 0;
  for (int t = 0; t < run.frame_count; t++) {
    min_gain = fmin (min_gain, run.frames[t].min_gain);
    max_gain = max_or_nan (max_gain, run.frames[t].max_gain);
  }
  CHECK_ABOVE (min_gain, 0.1 - 1e-6);
  CHECK_BELOW (max_gain, 1);
}

static void
segmental_snr_rises_by_4_db_in_white_noise ()
{
  clean = load_speech (16000);
  noisy = add_white_noise (clean, 5);
  for_each_combination (check_segmental_snr_and_gain_range);
  set_check_context ("Table 44.5 of Cohen and Gannot 2008");
  CHECK_ABOVE (measure_segmental_snr_gain_db (enhance_audio (make_textbook_run (), noisy)), 6.24);
}

static void
check_output_snr (Run run)
{
  const Audio output = enhance_audio (run, noisy);
  if (uses_network (&run))
    CHECK_BELOW (measure_level_db (output), measure_level_db (noisy) + 0.1);
  else
    CHECK_ABOVE (measure_snr_db (clean, output), 6.5);
}

static void
snr_rises_at_other_rates ()
{
  static const int rates[] = {8000, 44100, 48000};
  for (int i = 0; i < ARRAY_LENGTH (rates); i++) {
    clean = resample_audio (slice_audio (load_speech (16000), 0, 1.2), rates[i]);
    noisy = add_white_noise (clean, 5);
    for_each_combination (check_output_snr);
  }
}

static void
check_output_is_finite (Run run)
{
  CHECK_BELOW (measure_peak (enhance_audio (run, noisy)), 4 * SE_MAX_SAMPLE_VALUE);
}

static void
extreme_input_gives_finite_output ()
{
  const Audio square = make_silence (8000, 0.3), spikes = make_white_noise (8000, 0.3, -150, 1);
  for (int n = 0; n < square.length; n++)
    square.samples[n] = n / 9 % 2 ? SE_MAX_SAMPLE_VALUE : -SE_MAX_SAMPLE_VALUE;
  static const float values[] = {NAN, INFINITY, -FLT_MAX, 1e20f, SE_MAX_SAMPLE_VALUE, FLT_TRUE_MIN};
  for (int i = 0; i < ARRAY_LENGTH (values); i++)
    spikes.samples[300 * (i + 1)] = values[i];
  const Audio segments[] = {square, spikes, make_silence (8000, 0.1),
                            make_tone (8000, 0.3, -3, 1000), make_white_noise (8000, 0.1, -600, 1)};
  noisy = make_white_noise (8000, 0.3, -170, 1);
  for (int i = 0; i < ARRAY_LENGTH (segments); i++)
    noisy = concatenate_audio (noisy, segments[i]);
  for_each_combination (check_output_is_finite);
  noisy = concatenate_audio (square, noisy);
  for_each_combination (check_output_is_finite);
}

static Audio
enhance_on_path (Run run, const char *path_name)
{
  select_cpu_path (path_name);
  const Audio output = enhance_and_record (&run, noisy);
  CHECK (strcmp (run.cpu_path, path_name) == 0);
  return output;
}

/* Rounding can flip a threshold comparison in a tracker, so the limit is on the SNR and not on the
 * peak difference. */
static void
check_paths_match_baseline (Run run)
{
  const char *paths[MAX_CPU_PATH_COUNT];
  const int path_count = get_runnable_cpu_paths (paths);
  const Audio expected = enhance_on_path (run, "baseline");
  const double min_snr_db = measure_min_rounding_snr_db (run, noisy, expected);
  for (int i = 1; i < path_count; i++)
    CHECK_ABOVE (measure_snr_db (expected, enhance_on_path (run, paths[i])), min_snr_db);
}

static void
cpu_paths_match_the_baseline ()
{
  noisy = add_white_noise (resample_audio (slice_audio (load_speech (16000), 0, 0.8), 22050), 5);
  for_each_combination (check_paths_match_baseline);
  if (WITH_LEARNED) {
    set_check_context ("learned-low-latency");
    check_paths_match_baseline (make_variant_run ("learned-low-latency"));
  }
}

void
run_combination_tests (const char *)
{
  RUN_TEST (snr_rises_at_other_rates);
  RUN_TEST (extreme_input_gives_finite_output);
  if (IS_SLOW_BUILD)
    return;
  RUN_TEST (segmental_snr_rises_by_4_db_in_white_noise);
  RUN_TEST (cpu_paths_match_the_baseline);
}
