/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A scenario is a generator of random clips and a list of measures. The value of a measure is the
 * mean of a metric over the scenario's clips. */
#pragma once

#include "run.h"
#include "sounds.h"

constexpr int MAX_OTHER_CHANNEL_COUNT = 4;
constexpr int MAX_MEASURE_COUNT = 6;

/* In seconds from the start of Clip.input. */
typedef struct {
  double start, end;
} Interval;

/* The metrics apply to channel 0. */
typedef struct Clip {
  Audio input, clean;
  Interval speech; /* where the speech metrics apply */
  Interval noise;  /* where the noise metrics apply */
  Audio other_channels[MAX_OTHER_CHANNEL_COUNT];
  int other_channel_count;
  Audio preroll; /* copied to Run.preroll */
  int preroll_count;
  double reduction; /* dB; 0 selects the 20 dB of make_run */
  SeGainKind gain;
  const struct Clip *control; /* for the metrics that are differences from a second clip */
} Clip;

typedef struct Result {
  const Clip *clip;
  Run run;
  Audio output;
  const struct Result *control;
} Result;

typedef enum { LOWER_IS_BETTER, HIGHER_IS_BETTER } Direction;

typedef struct {
  const char *name;
  Direction direction;
  double (*compute) (const Result *result);
} Metric;

/* metrics.c defines these metrics. */
extern const Metric output_snr, snr_gain, segmental_snr_gain, speech_loss, speech_level_loss,
    suppressed_fraction, detected_fraction;
extern const Metric noise_attenuation, reduction_error, false_alarm_fraction, any_false_alarm,
    kurtosis_ratio, second_channel_probability;
extern const Metric snr_cost, level_cost, attenuation_cost, control_match;

/* A `goal` or a `limit` of 0 means that there is none. */
typedef struct {
  const Metric *metric;
  double tolerance; /* how much worse than the baseline the value may be */
  double goal;      /* If the baseline misses this, the measure is an expected failure. */
  double limit;     /* No weights may be worse than this, whatever their baseline. */
} Measure;

typedef struct {
  const char *name;
  int clip_count;
  Clip (*make_clip) (int index, SoundGenerator *generate_sound);
  SoundGenerator *generate_sound; /* the sound under test, passed to `make_clip` */
  Measure measures[MAX_MEASURE_COUNT];
} Scenario;

/* Each list ends with an empty entry. */
extern const Scenario speech_scenarios[], noise_scenarios[], interruption_scenarios[],
    channel_scenarios[];

/* clips.c. The SNR of make_speech_clip is relative to the level of `speech`. Its noise interval
 * starts 0.5 s after the speech ends. */
Clip make_speech_clip (double lead_in, Audio speech, double tail, SoundGenerator *generate_noise,
                       double snr_db);
Clip make_noise_clip (Audio noise, double start, double end);
Clip attach_control (Clip clip, Clip control);
Result enhance_clip (const Clip *clip, const char *variant);
