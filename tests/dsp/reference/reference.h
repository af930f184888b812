/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reference implementations of the published estimators: double precision, one bin at a time, and
 * no code shared with dsp/. Equation numbers (44.n) are those of Cohen and Gannot 2008. A comment
 * that starts with "Departure" marks a difference from the publication; see docs/estimators.md. */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "enhancer.h"
#include "signals.h"

constexpr int MAX_BIN_COUNT = 769; /* 32 ms at 48 kHz */
constexpr double POWER_FLOOR = 1e-12;

typedef struct {
  int rate, fft_size, hop_size, bin_count;
  double hop_seconds;
} StftParams;

typedef struct {
  double values[MAX_BIN_COUNT];
} Bins;

/* Scaled so that white noise of variance v has mean power v. */
typedef struct {
  Bins re, im, power;
  bool is_complete; /* false if the frame extends past either end of the audio */
} Spectrum;

static inline double
clamp_value (double value, double low, double high)
{
  return fmin (fmax (value, low), high);
}

static inline double
smooth_value (double past_weight, double past, double present)
{
  return past_weight * past + (1 - past_weight) * present;
}

static inline double
db_to_power (double decibels)
{
  return pow (10, decibels / 10);
}

/* spectra.c */
StftParams make_stft_params (int rate, int fft_size, int hop_size);
int count_frames (const StftParams *stft, Audio audio);
Spectrum analyse_frame (const StftParams *stft, Audio audio, int frame);
void overlap_add (const StftParams *stft, const Spectrum *spectrum, int frame, Audio output);
Bins smooth_with_hann (const StftParams *stft, const Bins *input, int half_width);
double compute_bin_mean (const Bins *input, int start, int end);

/* gains.c. `g` is the a posteriori SNR of one part, real or imaginary, and `gamma` of both. */
double compute_gain (SeGainKind kind, double xi, double g, double gamma);
double compute_second_moment (SeGainKind kind, double xi, double g);
double compute_log_likelihood_ratio (SeGainKind kind, double xi, double g);
double compute_posterior (double prior, double log_ratio);

/* presence.c */
typedef struct {
  Bins zeta;
  double frame_zeta, peak_zeta;
} Presence;

Bins compute_prior_presence (Presence *presence, const StftParams *stft);
void update_smoothed_snr (Presence *presence, const StftParams *stft, const Bins *xi);

/* The interface of a noise tracker. `window` is in seconds, and 0 selects the tracker's default. */
typedef struct {
  void *(*create_state) (const StftParams *stft, double window);
  /* Sets the state to the steady state for the noise spectrum `noise`. */
  void (*initialize_state) (void *state, const Bins *noise);
  void (*update_estimate) (void *state, const Bins *power, const Bins *xi, Bins *noise);
  double initialization_seconds;
  bool updates_after_gain; /* If false, `update_estimate` runs before the SNR estimator and ignores
                              xi. */
} Tracker;

extern const Tracker imcra, mcra, minimum_statistics, spp, eigen;

/* algorithm.c */
typedef struct {
  Bins quantities[SE_BINS_COUNT];
} FrameValues;

typedef struct {
  FrameValues *frames;
  Audio output;
} Result;

Result run_reference (const SeConfig *config, double reduction, const StftParams *stft,
                      Audio input);
