/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fused estimator on input that upstream processing has altered: mutes, dropouts, fades, noise
 * gates, automatic gain control (AGC) and lossy codecs. */
#include "degradations.h"
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;
constexpr int SECONDS = 7;

static Run base_run;

static void
for_each_noise (void (*check) (Audio noise))
{
  for (int seed = 0; seed < 2; seed++) {
    set_check_context ("white, seed %d", seed);
    check (make_white_noise (RATE, SECONDS, -40, seed));
    set_check_context ("pink, seed %d", seed);
    check (make_pink_noise (RATE, SECONDS, -40, seed));
  }
}

static void
check_noise_is_removed (Audio input, double start, double end)
{
  Run run = base_run;
  CHECK_ABOVE (measure_attenuation_db (input, enhance_and_record (&run, input), start, end), 15);
  CHECK_BELOW (get_speech_fraction (&run, start, end), 0.1);
}

static void
check_recovery (Audio input, double interruption_end)
{
  check_noise_is_removed (input, interruption_end + 0.25, interruption_end + 0.75);
}

static void
check_dithered_mute (Audio noise)
{
  check_recovery (quantize_to_16_bits (mute_audio (noise, 2, 5)), 5);
  check_recovery (quantize_to_16_bits (mute_audio (noise, 0, 5)), 5);
}

/* A high-pass filter follows the mute, so the muted samples decay exponentially to zero. */
static void
check_filtered_mute (Audio noise)
{
  check_recovery (filter_dc (mute_audio (noise, 2, 5)), 5);
}

static void
noise_is_removed_after_a_mute ()
{
  for_each_noise (check_dithered_mute);
  for_each_noise (check_filtered_mute);
}

static void
check_speech_after_mute (Audio noise)
{
  const Audio words = slice_audio (load_speech (RATE), 4, 6), input = mix_audio (noise, words, 5);
  const Audio unmuted_output = enhance_audio (base_run, input);
  const Audio output = enhance_audio (base_run, quantize_to_16_bits (mute_audio (input, 2, 5)));
  CHECK_ABOVE (measure_snr_db (words, slice_audio (output, 5, 7)),
               measure_snr_db (words, slice_audio (unmuted_output, 5, 7)) - 1);
}

static void
speech_directly_after_a_mute_is_enhanced ()
{
  for_each_noise (check_speech_after_mute);
}

static void
check_dropouts (Audio noise)
{
  check_recovery (apply_interval_gain_db (noise, 2.95, 3, -60), 3);

  /* The drop in the noise estimate depends on how many frames lie wholly inside the dropout, so
   * its end is swept over one hop. Real noise may be too nonstationary for the pause detector, so
   * the check ends 200 ms after the dropout, before a pause could be detected. */
  const Audio excerpt = slice_audio (noise, 0, 2);
  for (int ms = 0; ms < 16; ms += 4) {
    const double end = 1.5 + ms / 1000.0;
    check_noise_is_removed (apply_interval_gain_db (excerpt, end - 0.05, end, -60), end + 0.1,
                            end + 0.2);
    check_noise_is_removed (apply_interval_gain_db (excerpt, end - 0.07, end, -20), end + 0.1,
                            end + 0.2);
  }
}

static void
check_fades (Audio noise)
{
  check_recovery (quantize_to_16_bits (apply_linear_fade (noise, 0, 1, 0, 1)), 1);
  check_recovery (quantize_to_16_bits (apply_gain_ramp_db (noise, 0, 1, -60, 0)), 1);
  const Audio faded_out = mute_audio (apply_linear_fade (noise, 2, 3, 1, 0), 3, 4);
  check_recovery (quantize_to_16_bits (apply_linear_fade (faded_out, 4, 5, 0, 1)), 5);
}

static void
noise_is_removed_after_a_dropout_or_a_fade ()
{
  for_each_noise (check_dropouts);
  for_each_noise (check_fades);
}

/* The gate opens for a word at 1 s and at 4 s, and has a hold time of 1 s. */
static void
check_noise_gate (Audio noise)
{
  const Audio word = slice_audio (load_speech (RATE), 4, 4.5);
  const Audio input = mix_audio (mix_audio (noise, word, 1), word, 4);
  const Audio gated =
      apply_interval_gain_db (apply_interval_gain_db (input, 0, 1, -30), 2.5, 4, -30);
  check_noise_is_removed (gated, 1.75, 2.5);
  check_noise_is_removed (gated, 4.75, 5.5);
  check_recovery (apply_interval_gain_db (noise, 0, 2, -30), 2);
}

/* The gain rises by 20 dB in each pause, and returns to 0 dB when the next word starts. */
static void
check_agc (Audio noise)
{
  const Audio words = slice_audio (load_speech (RATE), 4, 5);
  Audio input = apply_gain_db (noise, -10);
  for (int start = 1; start <= 4; start += 3) {
    input = mix_audio (input, words, start);
    input = apply_gain_ramp_db (input, start + 1, start + 2, 0, 20);
    input = apply_interval_gain_db (input, start + 2, start + 3, 20);
  }
  check_noise_is_removed (input, 2.25, 3.9);
  check_noise_is_removed (input, 5.25, 7);
  CHECK_BELOW (
      measure_component_loss_db (words, slice_audio (enhance_audio (base_run, input), 4, 5)), 1.5);
}

static void
noise_is_removed_after_a_noise_gate_or_agc ()
{
  for_each_noise (check_noise_gate);
  for_each_noise (check_agc);
}

static void
noise_with_spectral_holes_is_removed ()
{
  check_noise_is_removed (add_spectral_holes (make_white_noise (RATE, SECONDS, -40, 1), 3), 1,
                          SECONDS - 1);
  check_noise_is_removed (add_spectral_holes (make_pink_noise (RATE, SECONDS, -40, 1), 3), 1,
                          SECONDS - 1);
}

static void
noise_at_the_start_is_not_detected_as_speech ()
{
  int false_alarm_count = 0;
  for (int seed = 0; seed < 100; seed++) {
    Run run = base_run;
    enhance_and_record (&run,
                        (seed % 2 ? make_white_noise : make_pink_noise) (RATE, 0.5, -40, seed));
    false_alarm_count += get_speech_fraction (&run, 0, 0.5) > 0;
  }
  CHECK_BELOW (false_alarm_count, 3);
}

/* The input is nonstationary, as real noise is: `noise` plus `low_burst` and `mid_burst`. */
static void
noise_bursts_are_not_detected_as_speech ()
{
  for (int seed = 0; seed < 8; seed++) {
    const Audio low_burst =
        filter_band_pass (make_white_noise (RATE, 0.06, -28, seed + 8), 100, 600);
    const Audio mid_burst =
        filter_band_pass (make_white_noise (RATE, 0.3, -30, seed + 16), 500, 1500);
    const Audio noise = make_white_noise (RATE, 1.5, -40, seed);
    Run run = base_run;
    enhance_and_record (&run, mix_audio (mix_audio (noise, low_burst, 0.3), mid_burst, 0.8));
    CHECK (get_speech_fraction (&run, 0, 1.5) == 0);
  }
}

void
run_interruption_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  RUN_TEST (noise_is_removed_after_a_mute);
  RUN_TEST (speech_directly_after_a_mute_is_enhanced);
  RUN_TEST (noise_is_removed_after_a_dropout_or_a_fade);
  RUN_TEST (noise_is_removed_after_a_noise_gate_or_agc);
  RUN_TEST (noise_with_spectral_holes_is_removed);
  RUN_TEST (noise_at_the_start_is_not_detected_as_speech);
  RUN_TEST (noise_bursts_are_not_detected_as_speech);
}
