/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fused estimator: a weighted geometric mean of several estimates of the a priori SNR, whose
 * errors differ. se_fused_weights is fitted to these terms, so it must be refitted after any of
 * them changes (docs/fitting.md). Equation numbers are those of Cohen and Gannot 2008. */
#include "base/bins.h"
#include "base/interpolation.h"
#include "snr/fused_terms.h"
#include "snr/harmonics.h"
#include "snr/snr.h"

extern const SeFusedWeights se_fused_weights;

constexpr int VOICE_LOW_HZ = 120;
constexpr int VOICE_HIGH_HZ = 4000;
constexpr int HIGH_BAND_BIN_COUNT = 129; /* the 4 kHz above VOICE_HIGH_HZ */
/* The weights are constant from this bin up. It is above VOICE_HIGH_HZ at every sample rate. */
constexpr int WEIGHTED_BIN_COUNT = 144;

constexpr float MAX_POSTERIOR_SNR = 1e6f;
constexpr float MAX_LOG_PRIOR_SNR = 20;
/* Added to an SNR before its logarithm, to limit the effect of deep dips in the noise. */
constexpr float LOG_OFFSET = 0.4f;
constexpr float LOG_SNR_CLIP_LEVEL = 1.5f; /* the natural log of an SNR of 6.5 dB */
constexpr float SMOOTHING = 0.4f; /* alpha; low, because the other terms reduce the variance */

/* In noise alone, `log_posterior_snr` exceeds ACTIVITY_THRESHOLD in one bin of 27, and the mean
 * excess over all bins is 0.01. */
constexpr float ACTIVITY_THRESHOLD = 1.3f;
constexpr float ACTIVITY_OFFSET = 0.01f;
constexpr float FULL_ACTIVITY = 0.12f;
/* `activity` decays from MAX_ACTIVITY to FULL_ACTIVITY in 170 ms. */
constexpr double ACTIVITY_RELEASE_SECONDS = 0.125;
constexpr float MAX_ACTIVITY = 4 * FULL_ACTIVITY;

constexpr float LONG_TERM_SECONDS = 2.0f;
/* `long_term_power` starts as the mean over this much silence. */
constexpr float INITIAL_SILENCE_SECONDS = 0.048f;
/* Limits how long a loud click affects `long_term_power`. */
constexpr float MAX_LONG_TERM_SNR = 1e3f;

/* An array for the bins below WEIGHTED_BIN_COUNT, and one more vector that all higher bins share.
 * It is indexed by get_low_band_index. */
typedef float LowBandArray[WEIGHTED_BIN_COUNT + SE_PADDING];

typedef struct {
  LowBandArray weights[TERM_COUNT];
  LowBandArray voice_band_weight; /* 1 / the voice band's bin count inside it, and 0 outside */
  /* Recomputed in every frame. `frame_term_sum` is the weighted sum of the terms that are the same
   * in all bins, and of HARMONIC_CONTRAST. */
  LowBandArray preliminary_gain, log_posterior_snr, frame_term_sum;
  float *scratch[2];

  float hop_seconds, activity_release;
  int voice_end_bin;

  float elapsed_seconds; /* since the last reset, saturating at LONG_TERM_SECONDS */
  float activity;
  float *previous_speech_snr, *long_term_power;
  SeHarmonics harmonics;
} FusedEstimator;

static_assert (WEIGHTED_BIN_COUNT % SE_PADDING == 0 && WEIGHTED_BIN_COUNT > SE_HARMONIC_BIN_COUNT,
               "a LowBandArray must be whole vectors, and cover the bins that the harmonics use");

static void *
create_state (SeArena *arena, const SeParams *params, const SeFrame *frame)
{
  static const float knots_hz[SE_FUSED_KNOT_COUNT] = {SE_FUSED_KNOTS_HZ};
  FusedEstimator *self = se_arena_alloc (arena, sizeof *self);
  self->hop_seconds = (float)params->hop_seconds;
  self->activity_release = (float)exp (-params->hop_seconds / ACTIVITY_RELEASE_SECONDS);
  const int voice_first_bin = se_hz_to_bin (params, VOICE_LOW_HZ);
  self->voice_end_bin = se_hz_to_bin (params, VOICE_HIGH_HZ);
  for (int k = voice_first_bin; k < self->voice_end_bin; k++)
    self->voice_band_weight[k] = 1 / (float)(self->voice_end_bin - voice_first_bin);
  float **arrays[] = {&self->previous_speech_snr, &self->long_term_power, &self->scratch[0],
                      &self->scratch[1]};
  for (int i = 0; i < SE_ARRAY_LENGTH (arrays); i++)
    *arrays[i] = se_arena_alloc_floats (arena, frame->bin_count);
  for (int i = 0; i < TERM_COUNT; i++)
    for (int k = 0; k < SE_ARRAY_LENGTH (self->weights[i]); k++)
      self->weights[i][k] = se_interpolate_linear (k * params->bin_hz, knots_hz,
                                                   se_fused_weights[i], SE_FUSED_KNOT_COUNT);
  se_harmonics_init (&self->harmonics, arena);
  return self;
}

static inline int
get_low_band_index (int k)
{
  return k < WEIGHTED_BIN_COUNT ? k : WEIGHTED_BIN_COUNT;
}

/* Returns `value` times the weight of `term`, for the vector of bins at `k`. */
static inline Vec
weight_term (const FusedEstimator *self, SeFusedTerm term, int k, Vec value)
{
  return load (self->weights[term] + get_low_band_index (k)) * value;
}

/* Sets `term_sum` to the weighted sum of the instantaneous and recursive terms. Writes the a
 * posteriori SNR to `scratch[0]`, and `xi` to `scratch[1]`. `xi` is (44.41) plus 1, so that `gain`
 * is at least 0.5 and speech onsets are not delayed. */
static void
sum_recursive_terms (FusedEstimator *self, const SeFrame *frame, float *term_sum)
{
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec gamma = clamp_max (load (frame->posterior_snr + k), MAX_POSTERIOR_SNR);
    const Vec xi = update_recursive_average (1 + load (self->previous_speech_snr + k),
                                             clamp_min (gamma, 1), splat (SMOOTHING));
    const Vec gain = compute_wiener_gain (xi);
    const Vec log_gamma = log_approx (gamma + LOG_OFFSET), log_xi = log_approx (xi);
    store (self->previous_speech_snr + k, gain * gain * gamma);
    store (self->preliminary_gain + get_low_band_index (k), gain);
    store (self->log_posterior_snr + get_low_band_index (k), log_gamma);
    store (self->scratch[0] + k, gamma);
    store (self->scratch[1] + k, xi);
    store (term_sum + k, weight_term (self, INSTANTANEOUS_SNR, k, log_gamma) +
                             weight_term (self, RECURSIVE_SNR, k, log_xi) +
                             weight_term (self, CLIPPED_RECURSIVE_SNR, k,
                                          clamp_max (log_xi, LOG_SNR_CLIP_LEVEL)));
  }
}

/* Updates `long_term_power` from the SNR in `scratch[1]`, and adds its term to `term_sum`. */
static void
add_long_term_snr (FusedEstimator *self, const SeFrame *frame, float *term_sum)
{
  self->elapsed_seconds = fminf (self->elapsed_seconds + self->hop_seconds, LONG_TERM_SECONDS);
  const Vec rate = splat (self->hop_seconds / (self->elapsed_seconds + INITIAL_SILENCE_SECONDS));
  SE_FOR_VECTORS (k, frame->bin_count) {
    const Vec noise = load (frame->noise + k);
    const Vec snr = update_recursive_average (
        clamp_max (load (self->scratch[1] + k), MAX_LONG_TERM_SNR),
        clamp_max (load (self->long_term_power + k) / noise, MAX_LONG_TERM_SNR), rate);
    store (self->long_term_power + k, snr * noise);
    store (term_sum + k, load (term_sum + k) +
                             weight_term (self, LONG_TERM_SNR, k, log_approx (snr + LOG_OFFSET)));
  }
}

/* Updates `activity`, and returns the mean of `preliminary_gain` over the voice band. */
static float
update_voice_band (FusedEstimator *self)
{
  Vec gain_sum = {}, excess_sum = {};
  SE_FOR_VECTORS (k, self->voice_end_bin) {
    const Vec weight = load (self->voice_band_weight + k);
    gain_sum += weight * load (self->preliminary_gain + k);
    excess_sum += weight * clamp_min (load (self->log_posterior_snr + k) - ACTIVITY_THRESHOLD, 0);
  }
  self->activity =
      fmaxf (fminf (sum_lanes (excess_sum), MAX_ACTIVITY), self->activity_release * self->activity);
  return sum_lanes (gain_sum);
}

/* Returns the mean of the a posteriori SNR in `scratch[0]` over the high band. Bins above the
 * Nyquist frequency count as noise, with an SNR of 1. */
static float
compute_high_band_snr (const FusedEstimator *self, int bin_count)
{
  const int first = self->voice_end_bin,
            end = first + HIGH_BAND_BIN_COUNT < bin_count ? first + HIGH_BAND_BIN_COUNT : bin_count;
  return 1 + (sum_bins (self->scratch[0], first, end) - (float)(end - first)) / HIGH_BAND_BIN_COUNT;
}

static void
sum_frame_terms (FusedEstimator *self, const SeFrame *frame)
{
  const Vec log_mean_gain = vec_log (splat (update_voice_band (self)));
  const Vec voice_activity =
      clamp_max (splat ((self->activity + ACTIVITY_OFFSET) / FULL_ACTIVITY), 1);
  const Vec log_voice_activity = vec_log (voice_activity);
  const Vec log_high_band_snr =
      vec_log (splat (compute_high_band_snr (self, frame->bin_count) + LOG_OFFSET));
  const float *contrast = se_harmonics_predict (&self->harmonics, frame, self->preliminary_gain);
  SE_FOR_VECTORS (k, WEIGHTED_BIN_COUNT + SE_LANES) {
    /* Without voice activity, harmonics are machine noise, so that scales HARMONIC_CONTRAST. */
    const Vec scaled_contrast =
        k < SE_HARMONIC_BIN_COUNT ? voice_activity * load (contrast + k) : splat (0);
    store (self->frame_term_sum + k,
           weight_term (self, CONSTANT, k, splat (1)) +
               weight_term (self, MEAN_VOICE_BAND_GAIN, k, log_mean_gain) +
               weight_term (self, VOICE_ACTIVITY, k, log_voice_activity) +
               weight_term (self, HIGH_BAND_SNR, k, log_high_band_snr) +
               weight_term (self, HARMONIC_CONTRAST, k, scaled_contrast));
  }
}

/* Smooths the a posteriori SNR in `scratch[0]` with a triangular window of half-width 16 bins, in
 * four passes, and adds its terms and `frame_term_sum` to `term_sum`. */
static void
add_smoothed_terms (FusedEstimator *self, int bin_count, float *term_sum)
{
  constexpr int LAST_PASS = 3;
  mirror_bins (self->scratch[0], bin_count);
  for (int pass = 0; pass < LAST_PASS; pass++) {
    float *source = self->scratch[pass % 2], *destination = self->scratch[1 - pass % 2];
    SE_FOR_VECTORS (k, bin_count)
      store (destination + k, smooth_across_bins (source + k, 1 << pass));
    mirror_bins (destination, bin_count);
  }
  SE_FOR_VECTORS (k, bin_count) {
    const Vec log_snr = log_approx (
        smooth_across_bins (self->scratch[LAST_PASS % 2] + k, 1 << LAST_PASS) + LOG_OFFSET);
    store (term_sum + k, load (term_sum + k) +
                             load (self->frame_term_sum + get_low_band_index (k)) +
                             weight_term (self, SMOOTHED_SNR, k, log_snr) +
                             weight_term (self, CLIPPED_SMOOTHED_SNR, k,
                                          clamp_max (log_snr, LOG_SNR_CLIP_LEVEL)));
  }
}

static void
estimate_snr (void *state, const SeFrame *frame, SeSnrEstimate *out)
{
  FusedEstimator *self = state;
  if (frame->noise_was_reinitialized) {
    self->elapsed_seconds = self->activity = 0;
    fill_bins (self->long_term_power, 0, frame->bin_count);
    fill_bins (self->previous_speech_snr, 0, frame->bin_count);
  }
  /* Separate loops, because in one the dependency chain would be too long for the CPU to overlap
   * iterations. */
  float *term_sum = out->snr;
  sum_recursive_terms (self, frame, term_sum);
  add_long_term_snr (self, frame, term_sum);
  sum_frame_terms (self, frame);
  add_smoothed_terms (self, frame->bin_count, term_sum);
  SE_FOR_VECTORS (k, frame->bin_count)
    store (out->snr + k, exp_with_limit (load (term_sum + k), MAX_LOG_PRIOR_SNR));
}

const SeSnrEstimator se_fused = {create_state, estimate_snr};
