/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Experiments from the estimators' publications, and the properties that tune those estimators.
 * Figure numbers are those of Cohen and Gannot 2008. */
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;
constexpr double HOP_SECONDS = 0.016;
constexpr int FRAME_COUNT = 100;
constexpr int ONSET_FRAME = 20;
constexpr int OFFSET_FRAME = 80;
constexpr int TRIAL_COUNT = 40;

/* The a priori SNR in the sinusoid's bin, in dB: its mean in each frame, and its mean absolute
 * change between frames of noise. */
typedef struct {
  double mean[FRAME_COUNT];
  double jitter;
} SnrTrace;

/* Figs. 44.9 and 44.10: a sinusoid at 0 dB SNR in white noise, with the true noise as the estimate.
 */
static SnrTrace
record_snr_trace (SeSnrKind snr, int lookahead)
{
  Run run = make_run (SE_GAIN_LSA, snr, SE_NOISE_IMCRA);
  run.config.framing = SE_FRAMING_ECONOMY;
  run.config.lookahead = lookahead;
  run.config.snr_smoothing = snr == SE_SNR_DECISION_DIRECTED ? 0.98 : SE_SNR_SMOOTHING_UNSET;
  run.config.min_snr = -25;
  run.probe_hz = 2000;
  double profile[257];
  for (int i = 0; i < ARRAY_LENGTH (profile); i++)
    profile[i] = -30 - 10 * log10 (RATE / 2.0);
  run.profile = profile;
  run.profile_entry_count = ARRAY_LENGTH (profile);
  run.controls.freeze_noise = true;

  SnrTrace result = {};
  const Audio sinusoid =
      make_tone (RATE, (OFFSET_FRAME - ONSET_FRAME) * HOP_SECONDS, -30, run.probe_hz);
  for (int trial = 0; trial < TRIAL_COUNT; trial++) {
    enhance_and_record (&run,
                        mix_audio (make_white_noise (RATE, FRAME_COUNT * HOP_SECONDS, -30, trial),
                                   sinusoid, ONSET_FRAME * HOP_SECONDS));
    for (int t = 0; t < FRAME_COUNT; t++)
      result.mean[t] += 10 * log10 (run.frames[t].probe_values[SE_BINS_PRIOR_SNR]) / TRIAL_COUNT;
    for (int t = 6; t < 16; t++)
      result.jitter += fabs (log10 (run.frames[t].probe_values[SE_BINS_PRIOR_SNR] /
                                    run.frames[t - 1].probe_values[SE_BINS_PRIOR_SNR])) /
                       TRIAL_COUNT;
  }
  return result;
}

/* The sinusoid covers half of ONSET_FRAME and half of OFFSET_FRAME. */
static void
snr_estimators_match_the_published_onset_response ()
{
  const SnrTrace directed = record_snr_trace (SE_SNR_DECISION_DIRECTED, 0);
  const SnrTrace causal = record_snr_trace (SE_SNR_RECURSIVE, 0),
                 noncausal = record_snr_trace (SE_SNR_RECURSIVE, 3);
  const double steady_state = directed.mean[50];
  /* 1.363 bins is the equivalent noise bandwidth of the Hamming window. */
  CHECK_NEAR (steady_state, 10 * log10 (512.0 / 2 / 1.363), 0.5);

  set_check_context ("in noise");
  CHECK_BELOW (causal.jitter, directed.jitter / 2);
  CHECK_BELOW (noncausal.jitter, directed.jitter / 2);

  set_check_context ("at the onset");
  CHECK_BELOW (causal.mean[ONSET_FRAME], directed.mean[ONSET_FRAME] - 6);
  CHECK_NEAR (causal.mean[ONSET_FRAME + 8], steady_state, 1);
  CHECK_ABOVE (noncausal.mean[ONSET_FRAME], directed.mean[ONSET_FRAME] + 6);
  CHECK_NEAR (noncausal.mean[ONSET_FRAME + 1], steady_state, 1);

  set_check_context ("at the offset");
  CHECK_NEAR (directed.mean[OFFSET_FRAME], steady_state, 1);
  CHECK_NEAR (causal.mean[OFFSET_FRAME], steady_state - 6, 1);
  CHECK_NEAR (noncausal.mean[OFFSET_FRAME], steady_state - 6, 1);
  CHECK_NEAR (directed.mean[OFFSET_FRAME + 1], causal.mean[OFFSET_FRAME], 1);
}

static void
tuning_properties_take_effect ()
{
  const Audio noise = make_white_noise (RATE, 6, -30, 1);
  Run run = make_textbook_run ();
  run.controls.reduction = 40;
  const double weighted = measure_attenuation_db (noise, enhance_audio (run, noise), 3, 6);

  run.config.presence_weighting = SE_WEIGHTING_OFF;
  const double unweighted = measure_attenuation_db (noise, enhance_audio (run, noise), 3, 6);
  CHECK_BELOW (unweighted, weighted - 3);
  run.config.snr_smoothing = 0.99;
  CHECK_ABOVE (measure_attenuation_db (noise, enhance_audio (run, noise), 3, 6), unweighted + 5);

  /* With the a priori SNR limited to at least 0 dB, the Wiener gain in noise is 0.5. */
  run.config.gain = SE_GAIN_WIENER;
  run.config.min_snr = 0;
  CHECK_NEAR (measure_attenuation_db (noise, enhance_audio (run, noise), 3, 6), 6.02, 0.2);
}

static void
presence_is_high_in_the_bin_of_a_tone ()
{
  Run run = make_textbook_run ();
  run.probe_hz = 1000;
  enhance_and_record (
      &run, mix_audio (make_white_noise (RATE, 3, -40, 1), make_tone (RATE, 0.5, -40, 1000), 2));
  double mean_in_noise = 0;
  for (int t = 125; t < 240; t++)
    mean_in_noise += run.frames[t].probe_values[SE_BINS_PRESENCE] / 115;
  CHECK_BELOW (mean_in_noise, 0.1);
  CHECK_ABOVE (run.frames[280].probe_values[SE_BINS_PRESENCE], 0.99);
}

static double
measure_subspace_snr_gain_db (SeNoiseKind tracker, double window)
{
  const Audio clean = load_speech (RATE), noisy = add_white_noise (clean, 5);
  Run run = make_run (SE_GAIN_SUBSPACE, SE_SNR_DECISION_DIRECTED, tracker);
  run.config.noise_window = window;
  run.controls.reduction = 60;
  return measure_segmental_snr_db (clean, enhance_audio (run, noisy)) -
         measure_segmental_snr_db (clean, noisy);
}

static void
eigen_tracker_outperforms_minimum_statistics_with_a_short_window ()
{
  CHECK_ABOVE (measure_subspace_snr_gain_db (SE_NOISE_EIGEN, 0.8), 5.5);
  CHECK_ABOVE (measure_subspace_snr_gain_db (SE_NOISE_EIGEN, 0.16) -
                   measure_subspace_snr_gain_db (SE_NOISE_MINIMUM_STATISTICS, 0.16),
               0.3);
}

void
run_experiment_tests (const char *)
{
  RUN_TEST (snr_estimators_match_the_published_onset_response);
  RUN_TEST (tuning_properties_take_effect);
  RUN_TEST (presence_is_high_in_the_bin_of_a_tone);
  RUN_TEST (eigen_tracker_outperforms_minimum_statistics_with_a_short_window);
}
