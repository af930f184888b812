/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The noise estimate that is returned at the end of a stream, and the one that freezing holds. */
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;

static void
for_each_config (void (*check) (Run run))
{
  set_check_context ("auto");
  check (make_default_run ());
  set_check_context ("fused");
  check (make_variant_run ("fused"));
  set_check_context ("fused-low-latency");
  check (make_variant_run ("fused-low-latency"));
  set_check_context ("textbook");
  check (make_textbook_run ());
}

/* The mean absolute error of the final estimate. `level_db` is that of the white noise in `input`.
 */
static double
measure_error_db (Run run, Audio input, double level_db)
{
  enhance_and_record (&run, input);
  const double density_db = level_db - 10 * log10 (RATE / 2.0);
  double error_sum = 0;
  for (int i = 0; i < run.noise_estimate_entry_count; i++)
    error_sum += fabs (run.noise_estimate[i] - density_db);
  return error_sum / run.noise_estimate_entry_count;
}

static void
check_final_estimate (Run run)
{
  const Audio noise = make_white_noise (RATE, 3, -40, 1);
  const Audio word = slice_audio (load_speech (RATE), 4, 4.5);
  const Audio silence = make_silence (RATE, 5), dither = quantize_to_16_bits (silence);
  CHECK_BELOW (measure_error_db (run, noise, -40), 1);
  CHECK_BELOW (measure_error_db (run, apply_linear_fade (noise, 2, 3, 1, 0), -40), 1.5);
  CHECK_BELOW (measure_error_db (run, apply_gain_ramp_db (noise, 2, 3, 0, -60), -40), 1.5);
  CHECK_BELOW (measure_error_db (run, concatenate_audio (noise, silence), -40), 1.5);
  CHECK_BELOW (measure_error_db (run, concatenate_audio (noise, dither), -40), 1.5);
  CHECK_BELOW (measure_error_db (run, mix_audio (noise, word, 1), -40), 1.5);
  CHECK_BELOW (measure_error_db (run, mix_audio (noise, word, 2.5), -40), 1.5);
  if (run.config.noise != SE_NOISE_AUTO) /* IMCRA needs more than 3 s to follow these rises. */
    return;
  CHECK_BELOW (measure_error_db (run, apply_linear_fade (noise, 0, 1, 0, 1), -40), 1.5);
  CHECK_BELOW (measure_error_db (run, concatenate_audio (dither, noise), -40), 1.5);
}

static void
final_estimate_is_the_long_term_noise ()
{
  for_each_config (check_final_estimate);
}

static Run
make_frozen_run (Run run)
{
  run.config.has_user_noise_estimate = run.controls.freeze_noise = true;
  return run;
}

/* The input starts within a word, and its first pause is from 3 to 3.6 s. */
static void
check_freeze_in_first_pause (Run run)
{
  run = make_frozen_run (run);
  for (int tenths = 3; tenths < 60; tenths += 8) {
    const Audio words = slice_audio (load_speech (RATE), tenths / 10.0, tenths / 10.0 + 3);
    const Audio clean =
        concatenate_audio (concatenate_audio (words, make_silence (RATE, 0.6)), words);
    const Audio input = mix_audio (make_white_noise (RATE, 6.6, -45, tenths), clean, 0);
    const Audio output = enhance_and_record (&run, input);
    const double frozen_level = get_mean_noise_level_db (&run, 3.7, 3.8);
    CHECK_NEAR (frozen_level, -45, 3);
    CHECK_NEAR (get_mean_noise_level_db (&run, 6, 6.1), frozen_level, 1e-9);
    CHECK_ABOVE (measure_snr_db (words, slice_audio (output, 3.6, 6.6)), 15);
  }
}

static void
check_freeze_in_initial_noise (Run run)
{
  const Audio input =
      concatenate_audio (make_white_noise (RATE, 0.5, -45, 1), make_white_noise (RATE, 3, -25, 2));
  CHECK_BELOW (measure_error_db (make_frozen_run (run), input, -45), 1.5);
}

static void
check_freeze_after_fade_in (Run run)
{
  const Audio input = apply_linear_fade (make_white_noise (RATE, 4, -45, 1), 0, 0.5, 0, 1);
  CHECK_BELOW (measure_error_db (make_frozen_run (run), input, -45), 2);
}

static void
freezing_holds_the_estimate_of_the_first_pause ()
{
  for_each_config (check_freeze_in_first_pause);
  for_each_config (check_freeze_in_initial_noise);
  for_each_config (check_freeze_after_fade_in);
}

void
run_profile_tests (const char *)
{
  RUN_TEST (final_estimate_is_the_long_term_noise);
  RUN_TEST (freezing_holds_the_estimate_of_the_first_pause);
}
