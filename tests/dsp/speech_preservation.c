/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The preservation and detection of speech by the fused estimator, with each framing. */
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;

static Run base_run;

static void
speech_level_is_preserved ()
{
  const Audio clean = load_speech (RATE);
  CHECK_NEAR (measure_level_db (enhance_audio (base_run, add_white_noise (clean, 20))),
              measure_level_db (clean), 1);
}

static void
clean_speech_is_not_distorted ()
{
  const Audio clean = load_speech (RATE);
  CHECK_ABOVE (measure_snr_db (clean, enhance_audio (base_run, clean)), 25);
}

/* Each excerpt starts within a word. An unvoiced start cannot be distinguished from noise until
 * its spectrum changes. */
static void
speech_from_the_first_sample_is_preserved ()
{
  const Audio speech = load_speech (RATE);
  const double min_start_level = measure_level_db (speech) - 4;
  double early_loss_sum = 0, late_loss_sum = 0, max_late_loss = 0;
  int excerpt_count = 0;
  for (int ms = 200; ms < 8900; ms += 60) {
    const Audio clean = slice_audio (speech, ms / 1000.0, ms / 1000.0 + 1);
    if (measure_level_db (slice_audio (clean, 0, 0.032)) < min_start_level)
      continue;
    const Audio output = enhance_audio (base_run, add_white_noise (clean, 15));
    const double late_loss = measure_attenuation_db (clean, output, 0.25, 1);
    early_loss_sum += measure_attenuation_db (clean, output, 0, 0.25);
    late_loss_sum += late_loss;
    max_late_loss = max_or_nan (max_late_loss, late_loss);
    excerpt_count++;
  }
  /* With low-latency framing, 24 ms are output before the first analysis window is full. */
  CHECK_BELOW (early_loss_sum / excerpt_count,
               base_run.config.framing == SE_FRAMING_LOW_LATENCY ? 3.5 : 2.5);
  CHECK_BELOW (late_loss_sum / excerpt_count, 1.5);
  CHECK_BELOW (max_late_loss, 6);
}

/* If the first word enters the initial noise estimate, the estimate must recover within 1 s. */
static void
start_within_speech_does_not_distort_later_words ()
{
  const Audio speech = load_speech (RATE);
  double max_error_db = -INFINITY;
  for (int ms = 200; ms < 6900; ms += 60) {
    const Audio clean = slice_audio (speech, ms / 1000.0, ms / 1000.0 + 3);
    const Audio output = enhance_audio (base_run, add_white_noise (clean, 30));
    max_error_db = max_or_nan (
        max_error_db, -measure_snr_db (slice_audio (clean, 1, 3), slice_audio (output, 1, 3)));
  }
  CHECK_BELOW (max_error_db, -15);
}

/* The fricative is 80 ms of noise from 4 kHz to `high_hz`, and a vowel follows it. */
static double
measure_fricative_loss_db (int rate, double high_hz)
{
  const Audio fricative = filter_band_pass (make_white_noise (rate, 0.08, -40, 2), 4000, high_hz);
  const Audio word = concatenate_audio (fricative, make_vowel (rate, 0.3, -25));
  const Audio output =
      enhance_audio (base_run, mix_audio (make_white_noise (rate, 3, -50, 1), word, 2));
  return measure_component_loss_db (fricative, slice_audio (output, 2, 2.08));
}

static void
fricative_before_a_vowel_is_preserved ()
{
  CHECK_BELOW (measure_fricative_loss_db (RATE, 8000), 3);
}

static void
above_8_khz_speech_is_preserved_and_noise_is_attenuated ()
{
  static const int rates[] = {44100, 48000};
  for (int i = 0; i < ARRAY_LENGTH (rates); i++) {
    CHECK_BELOW (measure_fricative_loss_db (rates[i], 14000), 3);
    const Audio noise = make_white_noise (rates[i], 2, -40, 1),
                output = enhance_audio (base_run, noise);
    CHECK_NEAR (measure_attenuation_db (filter_band_pass (noise, 9000, 20000),
                                        filter_band_pass (output, 9000, 20000), 1, 2),
                20, 1.5);
  }
}

/* The vowel lasts from 2 to 2.5 s. */
static Audio
make_vowel_in_noise (double vowel_level_db, double noise_level_db)
{
  return mix_audio (make_white_noise (RATE, 3, noise_level_db, 1),
                    make_vowel (RATE, 0.5, vowel_level_db), 2);
}

static void
vowel_at_90_db_snr_is_not_attenuated ()
{
  const Audio input = make_vowel_in_noise (-10, -100);
  CHECK_NEAR (measure_attenuation_db (input, enhance_audio (base_run, input), 2.05, 2.45), 0, 0.1);
}

static void
vowel_is_detected_as_speech ()
{
  Run run = base_run;
  enhance_and_record (&run, make_vowel_in_noise (-30, -40));
  CHECK_BELOW (get_mean_probability (&run, 1.8, 1.97), 0.2);
  CHECK_ABOVE (get_mean_probability (&run, 2.02, 2.48), 0.8);
  CHECK_BELOW (get_mean_probability (&run, 2.7, 3), 0.2);
}

/* Within the voice band the SNR is 3 dB. */
static void
vowel_at_0_db_snr_is_detected_as_speech ()
{
  Run run = base_run;
  enhance_and_record (&run, make_vowel_in_noise (-40, -40));
  CHECK_ABOVE (get_speech_fraction (&run, 2.05, 2.45), 0.9);
}

void
run_speech_preservation_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  RUN_TEST (speech_level_is_preserved);
  RUN_TEST (clean_speech_is_not_distorted);
  RUN_TEST (speech_from_the_first_sample_is_preserved);
  RUN_TEST (start_within_speech_does_not_distort_later_words);
  RUN_TEST (fricative_before_a_vowel_is_preserved);
  RUN_TEST (above_8_khz_speech_is_preserved_and_noise_is_attenuated);
  RUN_TEST (vowel_at_90_db_snr_is_not_attenuated);
  RUN_TEST (vowel_is_detected_as_speech);
  RUN_TEST (vowel_at_0_db_snr_is_detected_as_speech);
}
