/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inverse transform reconstructs the part that the gains remove, which is subtracted from the
 * input. That is the filter of (44.2), but a gain of 1 returns the input with no rounding error. */
#include "stream/stft.h"

#include "base/bins.h"

/* A hop is digital silence, even with a DC offset, if every sample is within SILENCE_THRESHOLD of
 * its first sample.
 */
constexpr float SILENCE_THRESHOLD = 1e-9f;

static double
evaluate_sine_ramp (int n, int length)
{
  return sin (SE_PI / 2 * (n + 0.5) / length);
}

static double
evaluate_analysis_window (const SeParams *params, int n)
{
  const int size = params->fft_size;
  if (params->window == SE_WINDOW_ASYMMETRIC) {
    const int rise_length = size - params->hop_size;
    return n < rise_length ? evaluate_sine_ramp (n, rise_length)
                           : evaluate_sine_ramp (size - 1 - n, params->hop_size);
  }
  if (params->window == SE_WINDOW_SINE)
    return evaluate_sine_ramp (n, size / 2);
  return 0.54 - 0.46 * cos (2 * SE_PI * n / size);
}

/* Returns the product of the analysis and synthesis windows, before it is scaled so that its
 * overlapping copies sum to 1. The squared analysis window gives the minimum-energy dual (44.94).
 */
static double
evaluate_window_product (const SeParams *params, int n)
{
  const bool is_asymmetric = params->window == SE_WINDOW_ASYMMETRIC;
  const double root = is_asymmetric ? evaluate_sine_ramp (n, params->hop_size)
                                    : evaluate_analysis_window (params, n);
  return root * root;
}

void
se_stft_init (SeStft *self, SeArena *arena, const SeParams *params)
{
  const int size = params->fft_size, synthesis_length = params->synthesis_length,
            hop = params->hop_size;
  self->params = params;
  self->fft = se_fft_new (arena, size);
  self->analysis_window = se_arena_alloc_floats (arena, size);
  self->synthesis_window = se_arena_alloc_floats (arena, synthesis_length);
  self->samples = se_arena_alloc_floats (arena, 2 * se_pad_count (params->bin_count));

  double energy = 0;
  for (int n = 0; n < size; n++)
    energy += pow (evaluate_analysis_window (params, n), 2);
  for (int n = 0; n < size; n++)
    self->analysis_window[n] = (float)(evaluate_analysis_window (params, n) / sqrt (energy));

  for (int phase = 0; phase < hop; phase++) {
    double overlap = 0;
    for (int n = phase; n < synthesis_length; n += hop)
      overlap += evaluate_window_product (params, n);
    for (int n = phase; n < synthesis_length; n += hop)
      self->synthesis_window[n] =
          (float)(evaluate_window_product (params, n) /
                  (overlap * size * self->analysis_window[size - synthesis_length + n]));
  }
}

void
se_stft_channel_init (SeStftChannel *self, SeArena *arena, const SeParams *params)
{
  self->history_length = params->fft_size + params->config.lookahead * params->hop_size;
  self->history = se_arena_alloc_floats (arena, self->history_length);
  self->removed = se_arena_alloc_floats (arena, params->synthesis_length);
  for (int i = 0; i <= params->config.lookahead; i++)
    self->queue[i] = se_spectrum_new (arena, params->bin_count);
}

void
se_stft_channel_clear (SeStftChannel *self, const SeParams *params)
{
  fill_bins (self->history, 0, self->history_length);
  fill_bins (self->removed, 0, params->synthesis_length);
  self->non_silent_length = 0;
  self->silent_length = params->fft_size;
}

float *
se_stft_channel_advance (SeStftChannel *self, const SeParams *params)
{
  const int retained_length = self->history_length - params->hop_size;
  copy_bins (self->history, self->history + params->hop_size, retained_length);
  return self->history + retained_length;
}

static bool
is_hop_silent (const float *samples, int count)
{
  const float first = samples[0];
  if (fabsf (samples[count / 2] - first) > SILENCE_THRESHOLD) /* true of almost every hop */
    return false;
  Vec max_deviation = vec_abs (load (samples + count - SE_LANES) - first);
  SE_FOR_VECTORS (n, count - SE_LANES)
    max_deviation = vec_max (max_deviation, vec_abs (load (samples + n) - first));
  return sum_lanes (mask_to_float (max_deviation > SILENCE_THRESHOLD)) == 0;
}

static void
update_silence_flags (SeStftChannel *channel, const SeParams *params, bool has_gap,
                      SeSpectrum *spectrum)
{
  const bool is_silent = is_hop_silent (
      channel->history + channel->history_length - params->hop_size, params->hop_size);
  int *run_length = is_silent ? &channel->silent_length : &channel->non_silent_length;
  *(is_silent ? &channel->non_silent_length : &channel->silent_length) = 0;
  if (*run_length < params->fft_size)
    *run_length += params->hop_size;
  if (has_gap)
    channel->non_silent_length = 0;
  spectrum->window_is_full = channel->non_silent_length >= params->fft_size;
  spectrum->is_silent = channel->silent_length >= params->fft_size;
}

void
se_stft_analyse (SeStft *self, SeStftChannel *channel, bool has_gap)
{
  const SeParams *params = self->params;
  const int lookahead = params->config.lookahead;
  SeSpectrum spectrum = channel->queue[0];

  const float *frame = channel->history + channel->history_length - params->fft_size;
  SE_FOR_VECTORS (n, params->fft_size)
    store (self->samples + n, load (frame + n) * load (self->analysis_window + n));
  se_fft_forward (self->fft, self->samples, spectrum.re, spectrum.im);
  update_silence_flags (channel, params, has_gap, &spectrum);

  SE_FOR_VECTORS (k, params->bin_count) {
    const Vec re = load (spectrum.re + k), im = load (spectrum.im + k);
    store (spectrum.power + k, re * re + im * im + SE_POWER_FLOOR);
  }
  mirror_bins (spectrum.power, params->bin_count);

  memmove (channel->queue, channel->queue + 1, lookahead * sizeof spectrum);
  channel->queue[lookahead] = spectrum;
}

void
se_stft_synthesise (SeStft *self, SeStftChannel *channel, const float *real_part_gain,
                    const float *imag_part_gain, float *out)
{
  const SeParams *params = self->params;
  const SeSpectrum *spectrum = &channel->queue[0];
  float *re = self->samples, *im = re + se_pad_count (params->bin_count);
  SE_FOR_VECTORS (k, params->bin_count) {
    store (re + k, (1 - load (real_part_gain + k)) * load (spectrum->re + k));
    store (im + k, (1 - load (imag_part_gain + k)) * load (spectrum->im + k));
  }
  se_fft_inverse (self->fft, re, im, self->samples);

  const int hop = params->hop_size, synthesis_offset = params->fft_size - params->synthesis_length;
  const float *samples = self->samples + synthesis_offset, *window = self->synthesis_window;
  const float *input = channel->history + synthesis_offset;
  float *removed = channel->removed;
  SE_FOR_VECTORS (n, hop)
    store (out + n, load (input + n) - load (removed + n) - load (samples + n) * load (window + n));
  /* The last hop of `removed` stays 0, because the window's padding is 0. */
  SE_FOR_VECTORS (n, params->synthesis_length - hop) {
    const int index = n + hop;
    store (removed + n, load (removed + index) + load (samples + index) * load (window + index));
  }
}
