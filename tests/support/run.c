/* SPDX-License-Identifier: LGPL-2.1-or-later */
#define _POSIX_C_SOURCE 200809L
#include "run.h"

#include <string.h>

constexpr int MAX_FRAMES_PER_SECOND = 250; /* low-latency framing */

Run
make_run (SeGainKind gain, SeSnrKind snr, SeNoiseKind noise)
{
  Run run = {.config = SE_CONFIG_DEFAULT, .controls = {.reduction = 20, .report_enabled = true}};
  run.config.gain = gain;
  run.config.snr = snr;
  run.config.noise = noise;
  return run;
}

Run
make_default_run ()
{
  return make_run (SE_GAIN_AUTO, SE_SNR_AUTO, SE_NOISE_AUTO);
}

Run
make_textbook_run ()
{
  return make_run (SE_GAIN_LSA, SE_SNR_DECISION_DIRECTED, SE_NOISE_IMCRA);
}

Run
make_variant_run (const char *variant)
{
  Run run = make_default_run ();
  run.config.snr = strstr (variant, "learned") ? SE_SNR_LEARNED : SE_SNR_FUSED;
  if (strstr (variant, "lookahead"))
    run.config.lookahead = 3;
  if (strstr (variant, "standard"))
    run.config.framing = SE_FRAMING_STANDARD;
  if (strstr (variant, "low-latency"))
    run.config.framing = SE_FRAMING_LOW_LATENCY;
  return run;
}

bool
is_supported_by_build (const Run *run)
{
  return run->config.snr != SE_SNR_LEARNED || WITH_LEARNED;
}

bool
uses_network (const Run *run)
{
  return se_config_resolve (&run->config, nullptr).snr == SE_SNR_LEARNED;
}

/* The network quantizes its activations to 8 bits, so an error in the last bit of a float can
 * change an activation by a whole step. How much that changes the output depends on the weights, so
 * it is measured with noise 100 dB under the input. tests/model limits it for the shipped weights.
 */
double
measure_min_rounding_snr_db (Run run, Audio input, Audio output)
{
  if (!uses_network (&run))
    return 60;
  const double snr_db = measure_snr_db (output, enhance_audio (run, add_white_noise (input, 100)));
  return fmax (fmin (snr_db - 6, 45), 20);
}

void
select_cpu_path (const char *path_name)
{
  if (path_name)
    setenv ("SPECENHANCE_CPU", path_name, true);
  else
    unsetenv ("SPECENHANCE_CPU");
}

/* `statistics` supplies the bin count and the bin width. */
static void
record_frame (Run *run, const SeFrameReport *report, double time, const SeStreamInfo *stream,
              const SeStatistics *statistics)
{
  const SeChannelReport *channel = report->channels;
  const double bin_width = se_statistics_get_bin_width (statistics);
  const int bin_count = se_statistics_get_bin_count (statistics);
  FrameRecord frame = {
      .time = time,
      .speech_probability = report->speech_probability,
      .speech_flag = report->speech_probability > 0.5,
      .noise_level = 10 * log10 ((double)channel->noise_power),
      .min_gain = INFINITY,
  };
  for (int c = 0; c < stream->channel_count && c < ARRAY_LENGTH (frame.channel_probability); c++)
    frame.channel_probability[c] = report->channels[c].speech_probability;
  for (int quantity = 0; quantity < SE_BINS_COUNT; quantity++)
    frame.probe_values[quantity] = channel->bins[quantity][lround (run->probe_hz / bin_width)];
  for (int k = (int)ceil (80 / bin_width); k < bin_count; k++) {
    frame.min_gain = -max_or_nan (-frame.min_gain, -channel->bins[SE_BINS_GAIN][k]);
    frame.max_gain = max_or_nan (frame.max_gain, channel->bins[SE_BINS_GAIN][k]);
  }
  run->frames[run->frame_count++] = frame;
  if (run->report_callback)
    run->report_callback (report, run->user_data);
}

/* Writes interleaved audio frames from `offset` until a frame is ready; returns their count. */
static int
write_samples (SeEnhancer *enhancer, const SeStreamInfo *stream, const float *samples, int offset,
               int length)
{
  const size_t bytes_per_frame = se_get_bytes_per_frame (stream);
  return (int)(se_enhancer_write (enhancer, samples + offset * stream->channel_count,
                                  (length - offset) * bytes_per_frame) /
               bytes_per_frame);
}

/* `preroll` and `input` are interleaved, and so is the result. Positions are in audio frames from
 * the start of `input`, and so are negative during the preroll. */
static const float *
process_stream (Run *run, SeEnhancer *enhancer, const SeStreamInfo *stream, const float *preroll,
                const float *input, int length)
{
  const int channel_count = stream->channel_count, period = run->preroll.length;
  const int preroll_length = period * run->preroll_count;
  /* No hop is longer than this margin, which receives the output of the preroll. */
  const int margin = se_config_get_latency (&run->config, stream->rate);
  float *output = allocate_temporary ((length + 2 * margin) * channel_count, sizeof (float));
  output += margin * channel_count;
  SeStatistics *statistics = se_statistics_new (&run->config, stream);
  SeControls controls = run->controls;

  int read_position = -preroll_length, write_position = -preroll_length;
  while (read_position < length || se_enhancer_is_frame_ready (enhancer)) {
    if (read_position < length) {
      read_position += read_position < 0
                           ? write_samples (enhancer, stream, preroll,
                                            (read_position + preroll_length) % period, period)
                           : write_samples (enhancer, stream, input, read_position, length);
      if (read_position == length)
        se_enhancer_drain (enhancer);
    }
    if (!se_enhancer_is_frame_ready (enhancer))
      continue;
    controls.freeze_noise |=
        run->freeze_time > 0 && read_position >= run->freeze_time * stream->rate;
    const int offset = write_position < -margin ? -margin : write_position;
    write_position +=
        se_enhancer_process_frame (enhancer, &controls, output + offset * channel_count);
    const SeFrameReport *report = se_enhancer_get_report (enhancer);
    if (!report || report->start < preroll_length)
      continue;
    const double centre = (double)(report->start - preroll_length) + report->length / 2.0;
    record_frame (run, report, centre / stream->rate, stream, statistics);
  }
  if (write_position != length)
    CHECK_NEAR (write_position, length, 0);
  se_statistics_free (statistics);
  return output;
}

void
enhance_channels (Run *run, int channel_count, const Audio *inputs, Audio *outputs)
{
  const int length = inputs->length, rate = inputs->rate;
  const SeStreamInfo stream = {SE_FORMAT_F32, rate, channel_count, run->has_channel_positions,
                               run->lfe_mask};
  float *preroll = allocate_temporary (run->preroll.length * channel_count, sizeof (float));
  float *input = allocate_temporary (length * channel_count, sizeof (float));
  for (int c = 0; c < channel_count; c++) {
    for (int n = 0; n < run->preroll.length; n++)
      preroll[n * channel_count + c] = run->preroll.samples[n];
    for (int n = 0; n < length; n++)
      input[n * channel_count + c] = inputs[c].samples[n];
  }

  const char *error;
  SeEnhancer *enhancer = se_enhancer_new (&run->config, &stream, &error);
  run->cpu_path = se_enhancer_get_cpu_path (enhancer);
  if (run->profile)
    se_enhancer_set_profile (enhancer, run->profile, run->profile_entry_count);
  run->frames =
      allocate_temporary (length / (rate / MAX_FRAMES_PER_SECOND) + 2, sizeof (FrameRecord));
  run->frame_count = 0;
  const float *output = process_stream (run, enhancer, &stream, preroll, input, length);

  SeNoiseSnapshot snapshot;
  se_enhancer_get_noise_snapshot (enhancer, &snapshot);
  run->noise_estimate = allocate_temporary (SE_PROFILE_MAX_ENTRIES, sizeof (double));
  run->noise_estimate_entry_count = se_snapshot_to_profile (&snapshot, run->noise_estimate);
  se_enhancer_free (enhancer);

  for (int c = 0; c < channel_count; c++) {
    outputs[c] = (Audio){allocate_temporary (length, sizeof (float)), length, rate};
    for (int n = 0; n < length; n++)
      outputs[c].samples[n] = output[n * channel_count + c];
  }
}

Audio
enhance_and_record (Run *run, Audio input)
{
  Audio output;
  enhance_channels (run, 1, &input, &output);
  return output;
}

Audio
enhance_audio (Run run, Audio input)
{
  return enhance_and_record (&run, input);
}

/* `field_offset` is the offset of a double in FrameRecord. */
static double
compute_field_mean (const Run *run, size_t field_offset, double start, double end)
{
  double sum = 0, frame_count = 0;
  for (const FrameRecord *frame = run->frames; frame < run->frames + run->frame_count; frame++) {
    if (frame->time >= start && frame->time < end) {
      sum += *(const double *)((const char *)frame + field_offset);
      frame_count++;
    }
  }
  return sum / frame_count;
}

double
get_mean_probability (const Run *run, double start, double end)
{
  return compute_field_mean (run, offsetof (FrameRecord, speech_probability), start, end);
}

double
get_mean_channel_probability (const Run *run, int channel, double start, double end)
{
  return compute_field_mean (
      run, offsetof (FrameRecord, channel_probability) + channel * sizeof (double), start, end);
}

double
get_speech_fraction (const Run *run, double start, double end)
{
  return compute_field_mean (run, offsetof (FrameRecord, speech_flag), start, end);
}

double
get_mean_noise_level_db (const Run *run, double start, double end)
{
  return compute_field_mean (run, offsetof (FrameRecord, noise_level), start, end);
}
