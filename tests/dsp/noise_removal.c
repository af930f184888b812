/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The attenuation of noise by the fused estimator, with each framing. */
#include "degradations.h"
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;
constexpr double MIN_ATTENUATION_DB = 17; /* with a reduction of 20 dB */

static Run base_run;

static double
measure_input_attenuation_db (Run run, Audio input, double start, double end)
{
  return measure_attenuation_db (input, enhance_audio (run, input), start, end);
}

static void
attenuation_equals_the_reduction ()
{
  static const double reductions[] = {6, 12, 20};
  const Audio white = make_white_noise (RATE, 5, -30, 1);
  const Audio coloured = filter_band_pass (filter_one_pole (white, 0.9), 150, 8000);
  for (int i = 0; i < ARRAY_LENGTH (reductions); i++) {
    Run run = base_run;
    run.controls.reduction = reductions[i];
    CHECK_NEAR (measure_input_attenuation_db (run, white, 2, 5), reductions[i], 1.5);
    CHECK_NEAR (measure_input_attenuation_db (run, coloured, 2, 5), reductions[i], 1.5);
  }
}

/* The variance of a statistical SNR estimate is too high to reach reductions over 20 dB. */
static void
noise_is_attenuated_500_ms_after_speech ()
{
  const Audio words = slice_audio (load_speech (RATE), 4, 6);
  const Audio noises[] = {make_white_noise (RATE, 5, -40, 1), make_pink_noise (RATE, 5, -40, 1)};
  for (int i = 0; i < ARRAY_LENGTH (noises); i++)
    CHECK_ABOVE (measure_input_attenuation_db (base_run, mix_audio (noises[i], words, 1), 3.5, 4),
                 MIN_ATTENUATION_DB);
}

static void
noise_is_attenuated_250_ms_after_it_starts ()
{
  const Audio noise = make_white_noise (RATE, 1, -30, 1);
  const Audio delayed = concatenate_audio (make_silence (RATE, 1), noise);
  CHECK_ABOVE (measure_input_attenuation_db (base_run, noise, 0.25, 0.35), MIN_ATTENUATION_DB);
  CHECK_ABOVE (measure_input_attenuation_db (base_run, delayed, 1.25, 1.35), MIN_ATTENUATION_DB);

  /* The output of a lossy decoder starts with low-level noise instead of zeros. */
  for (int ms = 10; ms <= 100; ms += 15) {
    const Audio decoded = concatenate_audio (make_white_noise (RATE, ms / 1000.0, -85, 2), noise);
    CHECK_ABOVE (measure_input_attenuation_db (base_run, decoded, 0.25, 0.35), MIN_ATTENUATION_DB);
  }
}

static void
convergence_takes_under_250_ms_for_every_seed ()
{
  int slow_count = 0;
  for (int seed = 0; seed < 100; seed++) {
    const Audio noise = make_white_noise (RATE, 0.7, -30, seed);
    slow_count += measure_input_attenuation_db (base_run, noise, 0.25, 0.35) < MIN_ATTENUATION_DB;
  }
  CHECK_BELOW (slow_count, 1);
}

static void
harmonic_buzz_at_the_start_is_attenuated ()
{
  for (int hz = 100; hz <= 180; hz += 20) {
    const Audio input = add_harmonic_buzz (make_white_noise (RATE, 1, -45, hz), -30, hz);
    CHECK_ABOVE (measure_input_attenuation_db (base_run, input, 0.25, 0.35), MIN_ATTENUATION_DB);
  }
}

static void
noise_is_attenuated_immediately_after_constant_samples ()
{
  static const float values[] = {0, 0.01f, NAN, INFINITY, 1e30f};
  for (int i = 0; i < ARRAY_LENGTH (values); i++) {
    const Audio input = make_white_noise (RATE, 5, -30, 1);
    fill_audio (slice_audio (input, 2.003, 4.003), values[i]);
    const Audio output = enhance_audio (base_run, input);
    CHECK_BELOW (measure_peak (output), 1);
    CHECK_ABOVE (measure_attenuation_db (input, output, 4.003, 4.1), MIN_ATTENUATION_DB);
  }
}

static void
one_invalid_sample_has_no_lasting_effect ()
{
  static const float values[] = {NAN, -INFINITY, 1e12f, 30000};
  const Audio input = add_white_noise (load_speech (RATE), 10);
  const Audio expected = enhance_audio (base_run, input);
  for (int i = 0; i < ARRAY_LENGTH (values); i++) {
    const Audio corrupted = copy_audio (input);
    corrupted.samples[3 * RATE] = values[i];
    const Audio output = enhance_audio (base_run, corrupted);
    CHECK_NEAR (measure_attenuation_db (expected, output, 3.5, 4.5), 0, 1);
    CHECK_ABOVE (measure_snr_db (slice_audio (expected, 6, 10), slice_audio (output, 6, 10)), 20);
  }
}

static void
noise_is_attenuated_1500_ms_after_a_level_step ()
{
  const Audio input =
      concatenate_audio (make_white_noise (RATE, 3, -50, 1), make_white_noise (RATE, 2, -30, 2));
  CHECK_ABOVE (measure_input_attenuation_db (base_run, input, 4.5, 4.7), MIN_ATTENUATION_DB);
}

static void
output_snr_is_independent_of_the_rate ()
{
  static const int rates[] = {8000, 11025, 22050, 44100, 48000, 96000, 192000};
  const Audio speech =
      concatenate_audio (make_silence (RATE, 1), slice_audio (load_speech (RATE), 0, 2));
  const Audio clean = filter_band_pass (speech, 100, 3600);
  const Audio noisy =
      mix_audio (clean, filter_band_pass (make_white_noise (RATE, 3, -32, 1), 100, 3600), 0);
  const double expected_snr = measure_snr_db (clean, enhance_audio (base_run, noisy));
  for (int i = 0; i < ARRAY_LENGTH (rates); i++) {
    const Audio input = resample_audio (noisy, rates[i]), output = enhance_audio (base_run, input);
    set_check_context ("%d Hz", rates[i]);
    CHECK_ABOVE (measure_attenuation_db (input, output, 0.3, 0.9), MIN_ATTENUATION_DB);
    CHECK_NEAR (measure_snr_db (resample_audio (clean, rates[i]), output), expected_snr, 0.5);
  }
}

static void
residual_has_no_musical_noise ()
{
  static const int rates[] = {8000, 16000, 44100, 48000};
  for (int i = 0; i < ARRAY_LENGTH (rates); i++) {
    const Audio noise = make_white_noise (rates[i], 8, -30, 1),
                output = enhance_audio (base_run, noise);
    CHECK_BELOW (measure_spectral_kurtosis (slice_audio (output, 1, 8)) /
                     measure_spectral_kurtosis (slice_audio (noise, 1, 8)),
                 1.25);
  }
}

static void
clicks_do_not_ring_or_raise_the_noise_estimate ()
{
  const Audio noise = make_white_noise (RATE, 4, -50, 1), input = copy_audio (noise);
  for (int i = 0; i < 8; i++)
    input.samples[2 * RATE + i * RATE / 8] = 0.9f;
  Run run = base_run;
  const Audio output = enhance_and_record (&run, input);
  /* The SNR estimate decays gradually after the last click at 2.875 s, as it does after a word. */
  CHECK_ABOVE (measure_attenuation_db (noise, output, 2.875 + 0.05, 3.2), 12);
  CHECK_ABOVE (measure_attenuation_db (noise, output, 3.5, 4), MIN_ATTENUATION_DB);
  CHECK_NEAR (get_mean_noise_level_db (&run, 3, 3.2), -50, 1);
}

static void
sustained_tone_is_attenuated_unless_the_estimate_is_frozen ()
{
  const Audio input =
      mix_audio (make_white_noise (RATE, 12, -50, 1), make_tone (RATE, 10, -25, 1500), 2);
  Run run = base_run;
  const Audio output = enhance_audio (run, input);
  CHECK_BELOW (measure_attenuation_db (input, output, 2.1, 2.9), 1);
  CHECK_ABOVE (measure_attenuation_db (input, output, 3.8, 4), MIN_ATTENUATION_DB);
  run.freeze_time = 1;
  CHECK_BELOW (measure_input_attenuation_db (run, input, 11, 12), 0.5);
}

static void
sustained_fricative_is_preserved_if_the_estimate_is_frozen ()
{
  const Audio fricative = filter_band_pass (make_white_noise (RATE, 5, -43, 2), 4000, 8000);
  Run run = base_run;
  run.freeze_time = 1;
  const Audio output =
      enhance_audio (run, mix_audio (make_white_noise (RATE, 7, -50, 1), fricative, 2));
  CHECK_BELOW (
      measure_component_loss_db (slice_audio (fricative, 4, 5), slice_audio (output, 6, 7)), 3);
}

static void
profile_takes_effect_from_the_first_sample ()
{
  Run profiling_run = base_run, run = base_run;
  enhance_and_record (&profiling_run, make_white_noise (RATE, 1, -30, 1));
  run.profile = profiling_run.noise_estimate;
  run.profile_entry_count = profiling_run.noise_estimate_entry_count;
  CHECK_ABOVE (measure_input_attenuation_db (run, make_white_noise (RATE, 1, -30, 2), 0, 0.05),
               MIN_ATTENUATION_DB);
}

static void
stationary_noise_has_a_low_speech_probability ()
{
  for (int level_db = -90; level_db <= -10; level_db += 40) {
    Run run = base_run;
    enhance_and_record (&run, make_white_noise (RATE, 4, level_db, 1));
    CHECK_BELOW (get_mean_probability (&run, 0, 4), 0.1);
    enhance_and_record (&run, filter_one_pole (make_white_noise (RATE, 4, level_db - 17, 1), 0.99));
    CHECK_BELOW (get_mean_probability (&run, 0, 4), 0.1);
  }
}

void
run_noise_removal_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  RUN_TEST (attenuation_equals_the_reduction);
  RUN_TEST (noise_is_attenuated_500_ms_after_speech);
  RUN_TEST (noise_is_attenuated_250_ms_after_it_starts);
  RUN_TEST (convergence_takes_under_250_ms_for_every_seed);
  RUN_TEST (harmonic_buzz_at_the_start_is_attenuated);
  RUN_TEST (noise_is_attenuated_immediately_after_constant_samples);
  RUN_TEST (one_invalid_sample_has_no_lasting_effect);
  RUN_TEST (noise_is_attenuated_1500_ms_after_a_level_step);
  RUN_TEST (output_snr_is_independent_of_the_rate);
  RUN_TEST (residual_has_no_musical_noise);
  RUN_TEST (clicks_do_not_ring_or_raise_the_noise_estimate);
  RUN_TEST (sustained_tone_is_attenuated_unless_the_estimate_is_frozen);
  RUN_TEST (sustained_fricative_is_preserved_if_the_estimate_is_frozen);
  RUN_TEST (profile_takes_effect_from_the_first_sample);
  RUN_TEST (stationary_noise_has_a_low_speech_probability);
}
