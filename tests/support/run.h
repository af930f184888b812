/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs audio through the enhancer's public interface, and records its frame reports. */
#pragma once

#include "check.h"
#include "enhancer.h"

/* The report of one frame. Its values are those of channel 0, except where noted. */
typedef struct {
  double time;                        /* of the frame's centre, in seconds */
  double speech_probability;          /* the maximum over the channels */
  double speech_flag;                 /* 1 if speech_probability is over 0.5, and otherwise 0 */
  double channel_probability[2];      /* of channels 0 and 1 */
  double noise_level;                 /* dBFS */
  double probe_values[SE_BINS_COUNT]; /* in the bin nearest to Run.probe_hz */
  double min_gain, max_gain;          /* over the bins from 80 Hz up */
} FrameRecord;

/* The settings for one pass through a new enhancer, and the results of the last pass. */
typedef struct {
  SeConfig config;
  SeControls controls;
  bool has_channel_positions; /* SeStreamInfo.has_positions */
  uint64_t lfe_mask;          /* SeStreamInfo.lfe_mask */
  double probe_hz;
  double freeze_time; /* when to set controls.freeze_noise, in seconds; 0 means never */
  /* Every channel receives `preroll` this many times before the input, in the same stream. The
   * output and the frame records start after it. */
  Audio preroll;
  int preroll_count;
  int profile_entry_count;
  const double *profile;
  /* If set, is called with every frame report. */
  void (*report_callback) (const SeFrameReport *report, void *user_data);
  void *user_data;

  const char *cpu_path;
  FrameRecord *frames;
  int frame_count;
  int noise_estimate_entry_count;
  double *noise_estimate; /* at the end of the input, in the format of a profile */
} Run;

/* These return a Run with a reduction of 20 dB. */
Run make_run (SeGainKind gain, SeSnrKind snr, SeNoiseKind noise);
Run make_default_run ();
Run make_textbook_run ();
/* `variant` is "fused" or "learned", optionally followed by "-lookahead" (3 frames), "-standard" or
 * "-low-latency". */
Run make_variant_run (const char *variant);

bool is_supported_by_build (const Run *run);
bool uses_network (const Run *run);

/* The minimum SNR between `output`, which is the result of `run` for `input`, and a result that
 * differs from it only by rounding. */
double measure_min_rounding_snr_db (Run run, Audio input, Audio output);

/* Limits the enhancers that are created from now on to this CPU path. Null removes the limit. */
void select_cpu_path (const char *path_name);

/* Each output has the length of the input. The first two functions store their results in `run`. */
void enhance_channels (Run *run, int channel_count, const Audio *inputs, Audio *outputs);
Audio enhance_and_record (Run *run, Audio input);
Audio enhance_audio (Run run, Audio input);

/* Means over the frames whose time is in [start, end). */
double get_mean_probability (const Run *run, double start, double end);
double get_mean_channel_probability (const Run *run, int channel, double start, double end);
double get_speech_fraction (const Run *run, double start, double end); /* of speech_flag */
double get_mean_noise_level_db (const Run *run, double start, double end);
