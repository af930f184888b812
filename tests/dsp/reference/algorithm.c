/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The algorithm of Table 44.5, with a choice of gain rule, a priori SNR estimator and tracker. */
#include "reference.h"

constexpr double MU = 0.9;

typedef struct {
  const SeConfig *config;
  const StftParams *stft;
  double gain_floor, xi_floor;

  const Tracker *tracker;
  void *tracker_state;
  int tracked_frame_count;
  Bins initial_mean, noise;

  Bins xi, speech_snr; /* speech_snr is |X|^2 / noise, given that speech is present. */
  Presence presence;
} Algorithm;

/* Departure: a tracker is initialized with the mean of the first frames, smoothed over bins. */
static bool
is_initializing (const Algorithm *self)
{
  return self->tracked_frame_count <
         lround (self->tracker->initialization_seconds / self->stft->hop_seconds);
}

static void
update_tracker (Algorithm *self, const Spectrum *y)
{
  if (is_initializing (self)) {
    const double past_weight = self->tracked_frame_count / (self->tracked_frame_count + 1.0);
    for (int k = 0; k < self->stft->bin_count; k++)
      self->initial_mean.values[k] =
          smooth_value (past_weight, self->initial_mean.values[k], y->power.values[k]);
    self->noise = smooth_with_hann (self->stft, &self->initial_mean, 1);
    self->tracker->initialize_state (self->tracker_state, &self->noise);
  } else if (y->is_complete) {
    self->tracker->update_estimate (self->tracker_state, &y->power, &self->xi, &self->noise);
  }
  self->tracked_frame_count += y->is_complete;
}

/* (44.64). Departure: the power of future frames is divided by the current noise estimate. */
static double
compute_backward_snr (const Algorithm *self, const Spectrum *y, int future_count, int k)
{
  double mean = 0;
  for (int n = 1; n <= future_count; n++)
    mean += y[n].power.values[k] / self->noise.values[k] / future_count;
  return fmax (mean - 2, 0);
}

static double
compute_prior_snr (const Algorithm *self, const Spectrum *y, int future_count, int k)
{
  const double noise = self->noise.values[k], xi = self->xi.values[k],
               speech = self->speech_snr.values[k];
  /* (44.41). Departure: the floor of (44.60) applies here too. */
  if (self->config->snr == SE_SNR_DECISION_DIRECTED)
    return fmax (smooth_value (0.92, speech, fmax (y->power.values[k] / noise - 1, 0)),
                 self->xi_floor);

  /* (44.55), (44.63) */
  const double smoothed_xi =
      self->config->lookahead > 0
          ? smooth_value (MU, xi, compute_backward_snr (self, y, future_count, k))
          : xi;
  const double propagated = fmax (smooth_value (MU, speech, smoothed_xi), self->xi_floor);
  /* (44.53), (44.61) */
  return compute_second_moment (self->config->gain, propagated, pow (y->re.values[k], 2) / noise) +
         compute_second_moment (self->config->gain, propagated, pow (y->im.values[k], 2) / noise);
}

static double
compute_applied_gain (const Algorithm *self, double gain, double presence, int k)
{
  const double min_gain = self->gain_floor;
  if (k == 0) /* Departure: the gain of the DC bin is min_gain squared, not 0. */
    return min_gain * min_gain;
  if (self->config->presence_weighting == SE_WEIGHTING_OFF)
    presence = 1;
  const double weighted = self->config->gain == SE_GAIN_LSA
                              ? pow (gain, presence) * pow (min_gain, 1 - presence) /* (44.29) */
                              : smooth_value (presence, gain, min_gain);            /* (44.22) */
  /* Departure: the output gain is clamped, but speech_snr uses the unclamped gain. */
  return clamp_value (weighted, min_gain, 1);
}

/* y[0] is the current frame, and `future_count` frames follow it. */
static Spectrum
enhance_frame (Algorithm *self, const Spectrum *y, int future_count, Bins *quantities)
{
  const SeGainKind kind = self->config->gain;
  const bool updates_before_gain = !self->tracker->updates_after_gain || is_initializing (self);
  if (updates_before_gain)
    update_tracker (self, y);
  const Bins prior = compute_prior_presence (&self->presence, self->stft);

  Spectrum x = {};
  for (int k = 0; k < self->stft->bin_count; k++) {
    const double noise = self->noise.values[k], gamma = y->power.values[k] / noise;
    const double g_re = pow (y->re.values[k], 2) / noise, g_im = pow (y->im.values[k], 2) / noise;
    const double xi = self->xi.values[k] = compute_prior_snr (self, y, future_count, k);
    const double real_part_gain = compute_gain (kind, xi, g_re, gamma);
    const double imag_part_gain = compute_gain (kind, xi, g_im, gamma);
    self->speech_snr.values[k] =
        real_part_gain * real_part_gain * g_re + imag_part_gain * imag_part_gain * g_im;

    const double presence =
        compute_posterior (prior.values[k], compute_log_likelihood_ratio (kind, xi, g_re) +
                                                compute_log_likelihood_ratio (kind, xi, g_im));
    const double applied_re = compute_applied_gain (self, real_part_gain, presence, k);
    const double applied_im = compute_applied_gain (self, imag_part_gain, presence, k);
    x.re.values[k] = applied_re * y->re.values[k];
    x.im.values[k] = applied_im * y->im.values[k];

    quantities[SE_BINS_PRIOR_SNR].values[k] = xi;
    quantities[SE_BINS_PRESENCE].values[k] = presence;
    quantities[SE_BINS_GAIN].values[k] = (applied_re + applied_im) / 2;
  }
  update_smoothed_snr (&self->presence, self->stft, &self->xi);
  if (!updates_before_gain)
    update_tracker (self, y);
  quantities[SE_BINS_NOISE] = self->noise; /* A report contains the estimate after the update. */
  return x;
}

Result
run_reference (const SeConfig *config, double reduction, const StftParams *stft, Audio input)
{
  static const Tracker *const trackers[] = {
      [SE_NOISE_IMCRA] = &imcra,
      [SE_NOISE_MCRA] = &mcra,
      [SE_NOISE_MINIMUM_STATISTICS] = &minimum_statistics,
      [SE_NOISE_SPP] = &spp,
      [SE_NOISE_EIGEN] = &eigen,
  };
  const bool is_recursive = config->snr == SE_SNR_RECURSIVE;
  /* Departure: the floor of the causal recursion is -12 dB. */
  const double xi_floor = db_to_power (is_recursive && config->lookahead == 0 ? -12 : -25);
  Algorithm self = {config, stft, pow (10, -reduction / 20), xi_floor, trackers[config->noise]};
  self.tracker_state = self.tracker->create_state (stft, config->noise_window);
  self.presence.peak_zeta = 1;
  for (int k = 0; k < stft->bin_count; k++) {
    self.xi.values[k] = xi_floor;
    self.speech_snr.values[k] = is_recursive ? 0 : 1;
  }

  const int frame_count = count_frames (stft, input);
  Spectrum *spectra = allocate_temporary (frame_count, sizeof *spectra);
  for (int t = 0; t < frame_count; t++)
    spectra[t] = analyse_frame (stft, input, t);

  const Result result = {allocate_temporary (frame_count, sizeof (FrameValues)),
                         apply_gain_db (input, -INFINITY)};
  for (int t = 0; t < frame_count; t++) {
    const int future_count = (int)fmin (config->lookahead, frame_count - 1 - t);
    const Spectrum x =
        enhance_frame (&self, &spectra[t], future_count, result.frames[t].quantities);
    overlap_add (stft, &x, t, result.output);
  }
  return result;
}
