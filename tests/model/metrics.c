/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metrics of one enhanced clip. */
#include "scenario.h"

constexpr double BLOCK_SECONDS = 0.016;

static Audio
slice_speech (const Result *result, Audio audio)
{
  return slice_audio (audio, result->clip->speech.start, result->clip->speech.end);
}

static Audio
slice_noise (const Result *result, Audio audio)
{
  return slice_audio (audio, result->clip->noise.start, result->clip->noise.end);
}

/* Applies `compare` to the speech interval of the clean signal and of `audio`. */
static double
compare_with_clean (const Result *result, double (*compare) (Audio, Audio), Audio audio)
{
  return compare (slice_speech (result, result->clip->clean), slice_speech (result, audio));
}

static double
compute_output_snr (const Result *result)
{
  return compare_with_clean (result, measure_snr_db, result->output);
}

static double
compute_snr_gain (const Result *result)
{
  return compute_output_snr (result) -
         compare_with_clean (result, measure_snr_db, result->clip->input);
}

static double
compute_segmental_snr_gain (const Result *result)
{
  return compare_with_clean (result, measure_segmental_snr_db, result->output) -
         compare_with_clean (result, measure_segmental_snr_db, result->clip->input);
}

static double
compute_speech_loss (const Result *result)
{
  return compare_with_clean (result, measure_component_loss_db, result->output);
}

/* The level of the clean signal over that of the output. Unlike speech_loss, it stays finite if
 * the speech is removed completely. */
static double
compute_speech_level_loss (const Result *result)
{
  const Clip *clip = result->clip;
  return measure_attenuation_db (clip->clean, result->output, clip->speech.start, clip->speech.end);
}

/* The mean of `compute` over the loud blocks: those whose clean level is at least that of the
 * speech interval less 4 dB. */
static double
average_over_loud_blocks (const Result *result, double (*compute) (const Result *, Interval block))
{
  const Clip *clip = result->clip;
  const double min_level = measure_level_db (slice_speech (result, clip->clean)) - 4;
  double sum = 0;
  int block_count = 0;
  for (int i = 0; clip->speech.start + (i + 2) * BLOCK_SECONDS < clip->speech.end; i++) {
    const double start = clip->speech.start + i * BLOCK_SECONDS, end = start + BLOCK_SECONDS;
    if (measure_level_db (slice_audio (clip->clean, start, end)) >= min_level) {
      sum += compute (result, (Interval){start, end});
      block_count++;
    }
  }
  return sum / block_count;
}

static double
compute_block_suppression (const Result *result, Interval block)
{
  return measure_attenuation_db (result->clip->clean, result->output, block.start, block.end) > 6;
}

/* The offset keeps the block's edges away from the frame centres, so that it contains at least one.
 */
static double
compute_block_detection (const Result *result, Interval block)
{
  return get_speech_fraction (&result->run, block.start - 1e-5, block.end - 1e-5);
}

/* The fraction of loud blocks that lose more than 6 dB. */
static double
compute_suppressed_fraction (const Result *result)
{
  return average_over_loud_blocks (result, compute_block_suppression);
}

/* The fraction of loud blocks that are classified as speech. */
static double
compute_detected_fraction (const Result *result)
{
  return average_over_loud_blocks (result, compute_block_detection);
}

static double
compute_noise_attenuation (const Result *result)
{
  const Clip *clip = result->clip;
  return measure_attenuation_db (clip->input, result->output, clip->noise.start, clip->noise.end);
}

static double
compute_reduction_error (const Result *result)
{
  return fabs (compute_noise_attenuation (result) - result->run.controls.reduction);
}

static double
compute_false_alarm_fraction (const Result *result)
{
  return get_speech_fraction (&result->run, result->clip->noise.start, result->clip->noise.end);
}

/* 1 if any frame up to the end of the noise interval is classified as speech, and otherwise 0. */
static double
compute_any_false_alarm (const Result *result)
{
  return get_speech_fraction (&result->run, 0, result->clip->noise.end) > 0;
}

/* The spectral kurtosis of the output over that of the input. Musical noise raises it above 1. */
static double
compute_kurtosis_ratio (const Result *result)
{
  return measure_spectral_kurtosis (slice_noise (result, result->output)) /
         measure_spectral_kurtosis (slice_noise (result, result->clip->input));
}

static double
compute_second_channel_probability (const Result *result)
{
  return get_mean_channel_probability (&result->run, 1, result->clip->speech.start,
                                       result->clip->speech.end);
}

/* Each cost is the difference in dB between a metric of `result` and of `result->control`. It is
 * positive if `result` is worse. */
static double
compute_snr_cost (const Result *result)
{
  return compute_output_snr (result->control) - compute_output_snr (result);
}

static double
compute_level_cost (const Result *result)
{
  return compute_speech_level_loss (result) - compute_speech_level_loss (result->control);
}

static double
compute_attenuation_cost (const Result *result)
{
  return compute_noise_attenuation (result->control) - compute_noise_attenuation (result);
}

/* The SNR of the output, with the control's output as the reference. */
static double
compute_control_match (const Result *result)
{
  return measure_snr_db (result->control->output, result->output);
}

const Metric output_snr = {"snr_db", HIGHER_IS_BETTER, compute_output_snr};
const Metric snr_gain = {"snr_gain_db", HIGHER_IS_BETTER, compute_snr_gain};
const Metric segmental_snr_gain = {"segmental_snr_gain_db", HIGHER_IS_BETTER,
                                   compute_segmental_snr_gain};
const Metric speech_loss = {"speech_loss_db", LOWER_IS_BETTER, compute_speech_loss};
const Metric speech_level_loss = {"level_loss_db", LOWER_IS_BETTER, compute_speech_level_loss};
const Metric suppressed_fraction = {"suppressed", LOWER_IS_BETTER, compute_suppressed_fraction};
const Metric detected_fraction = {"detected", HIGHER_IS_BETTER, compute_detected_fraction};
const Metric noise_attenuation = {"attenuation_db", HIGHER_IS_BETTER, compute_noise_attenuation};
const Metric reduction_error = {"error_db", LOWER_IS_BETTER, compute_reduction_error};
const Metric false_alarm_fraction = {"false_alarms", LOWER_IS_BETTER, compute_false_alarm_fraction};
const Metric any_false_alarm = {"any_false_alarm", LOWER_IS_BETTER, compute_any_false_alarm};
const Metric kurtosis_ratio = {"kurtosis_ratio", LOWER_IS_BETTER, compute_kurtosis_ratio};
const Metric second_channel_probability = {"other_channel_probability", LOWER_IS_BETTER,
                                           compute_second_channel_probability};
const Metric snr_cost = {"snr_cost_db", LOWER_IS_BETTER, compute_snr_cost};
const Metric level_cost = {"level_cost_db", LOWER_IS_BETTER, compute_level_cost};
const Metric attenuation_cost = {"attenuation_cost_db", LOWER_IS_BETTER, compute_attenuation_cost};
const Metric control_match = {"output_match_db", HIGHER_IS_BETTER, compute_control_match};
