/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Powers are summed instead of samples, so speech in opposite phase does not cancel. Each channel
 * is normalized by its own noise, so that a noisy channel does not dominate, and weighted by its
 * `activity`, so that an unused channel does not lower the combined SNR. */
#include "chain/channel_link.h"

#include "base/bins.h"

constexpr int VOICE_LOW_HZ = 125;
constexpr int VOICE_HIGH_HZ = 4000;

/* `activity` rises from 0 to 1 as the mean a posteriori SNR in the voice band goes from IDLE_SNR,
 * which noise alone stays below, to ACTIVE_SNR. */
constexpr float IDLE_SNR = 1.5f;
constexpr float ACTIVE_SNR = 2.5f;
constexpr float MIN_WEIGHT = 0.02f;
constexpr double ACTIVITY_DECAY_SECONDS = 2.0;

int
se_channel_link_get_group_size (const SeParams *params, int linked_count)
{
  return se_get_snr_traits (params->config.snr)->uses_gain_feedback ? 1 : linked_count;
}

void
se_channel_link_init (SeChannelLink *self, SeArena *arena, const SeParams *params,
                      int channel_count, bool needs_spectra)
{
  const int bin_count = params->bin_count;
  self->channel_count = channel_count;
  self->voice_first_bin = se_hz_to_bin (params, VOICE_LOW_HZ);
  self->voice_end_bin = se_hz_to_bin (params, VOICE_HIGH_HZ);
  self->activity_decay = (float)exp (-params->hop_seconds / ACTIVITY_DECAY_SECONDS);
  self->activity = se_arena_alloc_floats (arena, channel_count);
  if (needs_spectra) {
    self->normalized_spectra = se_arena_alloc (arena, channel_count * sizeof (SeSpectrum));
    for (int c = 0; c < channel_count; c++)
      self->normalized_spectra[c] = se_spectrum_new (arena, bin_count);
  }
  self->spectrum.power = se_arena_alloc_floats (arena, bin_count);
  self->noise = se_arena_alloc_floats (arena, bin_count);
  self->posterior_snr = se_arena_alloc_floats (arena, bin_count);
  self->frame = (SeFrame){
      .bin_count = bin_count,
      .channel_count = channel_count,
      .spectrum = &self->spectrum,
      .noise = self->noise,
      .posterior_snr = self->posterior_snr,
  };
}

static float
compute_activity (const SeChannelLink *self, const float *power, const float *noise)
{
  const int first = self->voice_first_bin, end = self->voice_end_bin;
  Vec sum = {};
  SE_FOR_VECTORS (k, end)
    sum += mask_bin_range (compute_snr (load (power + k), load (noise + k)), k, first, end);
  const float mean_snr = sum_lanes (sum) / (float)(end - first);
  return fminf ((mean_snr - IDLE_SNR) / (ACTIVE_SNR - IDLE_SNR), 1);
}

static void
scale_spectrum (SeSpectrum *out, const SeSpectrum *in, float power_gain, int bin_count)
{
  const float amplitude_gain = sqrtf (power_gain);
  SE_FOR_VECTORS (k, bin_count) {
    store (out->re + k, amplitude_gain * load (in->re + k));
    store (out->im + k, amplitude_gain * load (in->im + k));
    store (out->power + k, clamp_min (power_gain * load (in->power + k), SE_POWER_FLOOR));
  }
  mirror_bins (out->power, bin_count);
  out->window_is_full = in->window_is_full;
  out->is_silent = in->is_silent;
}

static float
get_channel_weight (const SeChannelLink *self, int channel, const SeSpectrum *spectrum)
{
  return spectrum->is_silent ? 0 : fmaxf (self->activity[channel], MIN_WEIGHT);
}

/* Scales each channel so that its voice-band noise equals the mean over the channels, and then by
 * its fraction of the total weight. */
static void
normalize_spectra (SeChannelLink *self, const SeFrame *frames, const SeSpectrum *newest)
{
  float noise_powers[SE_MAX_CHANNELS], noise_sum = 0, estimate_count = 0, weight_sum = 0;
  for (int c = 0; c < self->channel_count; c++) {
    const bool has_estimate = frames[c].has_noise_estimate && !newest[c].is_silent;
    noise_powers[c] =
        has_estimate ? sum_bins (frames[c].noise, self->voice_first_bin, self->voice_end_bin) : 0;
    noise_sum += noise_powers[c];
    estimate_count += (float)has_estimate;
    weight_sum += get_channel_weight (self, c, &newest[c]);
  }
  for (int c = 0; c < self->channel_count; c++) {
    const float weight = weight_sum > 0 ? get_channel_weight (self, c, &newest[c]) / weight_sum : 0;
    const float normalization =
        noise_powers[c] > 0 ? fminf (noise_sum / estimate_count / noise_powers[c], SE_MAX_SNR) : 1;
    scale_spectrum (&self->normalized_spectra[c], &newest[c], weight * normalization,
                    frames->bin_count);
  }
}

void
se_channel_link_update_weights (SeChannelLink *self, const SeFrame *frames,
                                const SeSpectrum *newest)
{
  for (int c = 0; c < self->channel_count; c++)
    if (frames[c].has_noise_estimate)
      self->activity[c] = fmaxf (self->activity_decay * self->activity[c],
                                 compute_activity (self, newest[c].power, frames[c].noise));
  if (self->normalized_spectra)
    normalize_spectra (self, frames, newest);
}

void
se_channel_link_combine_frames (SeChannelLink *self, const SeFrame *frames)
{
  const int bin_count = self->frame.bin_count;
  fill_bins (self->noise, 0, bin_count);
  fill_bins (self->posterior_snr, 0, bin_count);
  self->spectrum.window_is_full = true;
  self->frame.noise_was_reinitialized = false;

  float weight_sum = 0;
  for (int c = 0; c < self->channel_count; c++)
    weight_sum += get_channel_weight (self, c, frames[c].spectrum);
  for (int c = 0; c < self->channel_count; c++) {
    const SeFrame *frame = &frames[c];
    if (frame->spectrum->is_silent)
      continue;
    const float weight = get_channel_weight (self, c, frame->spectrum) / weight_sum;
    add_scaled_bins (self->noise, frame->noise, 1, bin_count);
    add_scaled_bins (self->posterior_snr, frame->posterior_snr, weight, bin_count);
    self->spectrum.window_is_full &= frame->spectrum->window_is_full;
    self->frame.noise_was_reinitialized |= frame->noise_was_reinitialized;
  }
  SE_FOR_VECTORS (k, bin_count)
    store (self->spectrum.power + k, load (self->posterior_snr + k) * load (self->noise + k));
  mirror_bins (self->spectrum.power, bin_count);
}

void
se_channel_link_apply_max_gains (const SeGains *const *gains, int channel_count, int bin_count)
{
  SE_FOR_VECTORS (k, bin_count) {
    Vec real_part = {}, imag_part = {};
    for (int c = 0; c < channel_count; c++) {
      real_part = vec_max (real_part, load (gains[c]->real_part + k));
      imag_part = vec_max (imag_part, load (gains[c]->imag_part + k));
    }
    for (int c = 0; c < channel_count; c++) {
      store (gains[c]->real_part + k, real_part);
      store (gains[c]->imag_part + k, imag_part);
    }
  }
}
