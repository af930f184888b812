/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares the enhancer on each CPU path with the reference: every bin of every frame's report, and
 * the output samples. */
#include <string.h>

#include "cpu_features.h"
#include "reference.h"
#include "run.h"

/* The errors are maxima over all bins and frames. */
typedef struct {
  double max_noise_error, max_other_error, min_output_snr_db;
} Bounds;

/* Each set is named for its dominant source of error, and is 2 to 5 times the measured error. */
static const Bounds rounding = {2e-4, 2e-3,
                                124}; /* The Wiener gain uses no fitted approximation. */
static const Bounds amplitude_fit = {1e-4, 2e-3, 106};
static const Bounds integral_fit = {2e-5, 2e-3, 77};
/* MCRA's smoothing factor is close to 1 during speech, and minimum statistics subtracts two nearly
 * equal moments. */
static const Bounds cancellation = {1e-3, 1e-2, 110};
/* The causal recursion amplifies errors while xi rises from its floor. */
static const Bounds error_growth = {1e-5, 1e-2, 105};

typedef struct {
  const char *name;
  SeGainKind gain;
  SeSnrKind snr;
  SeNoiseKind noise;
  int rate;
  double seconds;
  const Bounds *bounds;
  double window;
  int lookahead;
  bool is_economy, is_unweighted;
} Case;

typedef struct {
  const StftParams *stft;
  const Result *reference;
  double max_errors[SE_BINS_COUNT];
} Comparison;

/* The error of the presence probability is absolute, and the other errors are relative. */
static void
compare_report (const SeFrameReport *report, void *user_data)
{
  Comparison *self = user_data;
  const StftParams *stft = self->stft;
  const int frame = (int)(report->start + (stft->fft_size - stft->hop_size) / 2) / stft->hop_size;
  for (int quantity = 0; quantity < SE_BINS_COUNT; quantity++) {
    for (int k = 0; k < stft->bin_count; k++) {
      const double actual = report->channels->bins[quantity][k];
      const double expected = self->reference->frames[frame].quantities[quantity].values[k];
      const double error = quantity == SE_BINS_PRESENCE ? actual - expected : actual / expected - 1;
      self->max_errors[quantity] = max_or_nan (self->max_errors[quantity], fabs (error));
    }
  }
}

/* Speech in coloured noise. At step_time the noise rises by 10 dB and a tone starts. A tracker
 * first classifies both as speech, and must then converge to them. */
static Audio
make_input (int rate, double seconds)
{
  const double step_time = 0.6, remaining_seconds = seconds - step_time;
  const Audio after_step = mix_audio (make_white_noise (rate, remaining_seconds, -42, 2),
                                      make_tone (rate, remaining_seconds, -48, 2510), 0);
  const Audio noise = filter_one_pole (
      concatenate_audio (make_white_noise (rate, step_time, -52, 1), after_step), 0.5);
  return mix_audio (noise, slice_audio (load_speech (rate), 1, 1 + seconds / 2), 0.3);
}

static void
check_case (const Case *c)
{
  Run run = make_run (c->gain, c->snr, c->noise);
  run.config.framing = c->is_economy ? SE_FRAMING_ECONOMY : SE_FRAMING_STANDARD;
  run.config.presence_weighting = c->is_unweighted ? SE_WEIGHTING_OFF : SE_WEIGHTING_AUTO;
  run.config.lookahead = c->lookahead;
  run.config.noise_window = c->window;
  run.controls.presence_report_enabled = true;

  const int fft_size = c->rate * 32 / 1000;
  const StftParams stft = make_stft_params (c->rate, fft_size, fft_size / (c->is_economy ? 2 : 4));
  const Audio input = make_input (c->rate, c->seconds);
  const Result reference = run_reference (&run.config, run.controls.reduction, &stft, input);

  const char *paths[MAX_CPU_PATH_COUNT];
  const int path_count = get_runnable_cpu_paths (paths);
  for (int i = 0; i < path_count; i++) {
    Comparison comparison = {&stft, &reference};
    run.report_callback = compare_report;
    run.user_data = &comparison;
    select_cpu_path (paths[i]);
    const Audio output = enhance_and_record (&run, input);

    set_check_context ("%s, %s path", c->name, paths[i]);
    CHECK (strcmp (run.cpu_path, paths[i]) == 0);
    CHECK_ABOVE (run.frame_count, (double)input.length / stft.hop_size);
    CHECK_BELOW (comparison.max_errors[SE_BINS_NOISE], c->bounds->max_noise_error);
    CHECK_BELOW (comparison.max_errors[SE_BINS_PRIOR_SNR], c->bounds->max_other_error);
    CHECK_BELOW (comparison.max_errors[SE_BINS_PRESENCE], c->bounds->max_other_error);
    CHECK_BELOW (comparison.max_errors[SE_BINS_GAIN], c->bounds->max_other_error);
    CHECK_ABOVE (measure_snr_db (reference.output, output), c->bounds->min_output_snr_db);
  }
}

#define DIRECTED(gain) SE_GAIN_##gain, SE_SNR_DECISION_DIRECTED, SE_NOISE_IMCRA
#define RECURSIVE(gain) SE_GAIN_##gain, SE_SNR_RECURSIVE, SE_NOISE_IMCRA
#define WITH_TRACKER(noise) SE_GAIN_WIENER, SE_SNR_DECISION_DIRECTED, SE_NOISE_##noise

static void
table_44_5_matches_with_each_gain ()
{
  static const Case cases[] = {
      {"lsa", DIRECTED (LSA), 16000, 3, &amplitude_fit},
      {"lsa, 48 kHz", DIRECTED (LSA), 48000, 1, &amplitude_fit},
      {"lsa, unweighted", DIRECTED (LSA), 8000, 1, &amplitude_fit, .is_unweighted = true},
      {"stsa", DIRECTED (STSA), 8000, 1, &amplitude_fit},
      {"wiener", DIRECTED (WIENER), 8000, 1, &rounding},
      {"gamma", DIRECTED (MMSE_GAMMA), 8000, 1, &integral_fit},
      {"laplace", DIRECTED (MMSE_LAPLACE), 8000, 1, &integral_fit},
  };
  for (int i = 0; i < ARRAY_LENGTH (cases); i++)
    check_case (&cases[i]);
}

static void
recursions_match ()
{
  static const Case cases[] = {
      {"causal wiener", RECURSIVE (WIENER), 8000, 1, &error_growth},
      {"causal lsa", RECURSIVE (LSA), 8000, 1, &error_growth},
      {"causal gamma", RECURSIVE (MMSE_GAMMA), 8000, 1, &integral_fit},
      {"noncausal wiener", RECURSIVE (WIENER), 8000, 1, &rounding, .lookahead = 3},
      {"noncausal lsa", RECURSIVE (LSA), 8000, 1, &amplitude_fit, .lookahead = 3},
      {"noncausal laplace", RECURSIVE (MMSE_LAPLACE), 8000, 1, &integral_fit, .lookahead = 2},
  };
  for (int i = 0; i < ARRAY_LENGTH (cases); i++)
    check_case (&cases[i]);
}

/* Each tracker runs with both hop sizes, and for longer than its minimum-search window. */
static void
trackers_match ()
{
  static const Case cases[] = {
      {"imcra", WITH_TRACKER (IMCRA), 8000, 3, &rounding},
      {"imcra, economy", WITH_TRACKER (IMCRA), 8000, 3, &rounding, .is_economy = true},
      {"mcra", WITH_TRACKER (MCRA), 8000, 3, &cancellation},
      {"mcra, short", WITH_TRACKER (MCRA), 8000, 1.5, &cancellation, .is_economy = true,
       .window = 0.32},
      {"martin", WITH_TRACKER (MINIMUM_STATISTICS), 8000, 3, &cancellation},
      {"martin, short", WITH_TRACKER (MINIMUM_STATISTICS), 8000, 2, &cancellation,
       .is_economy = true, .window = 0.48},
      {"spp", WITH_TRACKER (SPP), 8000, 2, &rounding},
      {"spp, economy", WITH_TRACKER (SPP), 8000, 2, &rounding, .is_economy = true},
      {"eigen", WITH_TRACKER (EIGEN), 8000, 2, &rounding},
      {"eigen, 3 bands", WITH_TRACKER (EIGEN), 48000, 1, &rounding, .is_economy = true,
       .window = 0.32},
  };
  for (int i = 0; i < ARRAY_LENGTH (cases); i++)
    check_case (&cases[i]);
}

int
main ()
{
  RUN_TEST (table_44_5_matches_with_each_gain);
  RUN_TEST (recursions_match);
  RUN_TEST (trackers_match);
  return finish_tests ();
}
