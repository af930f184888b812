/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The probability is snr / (snr + threshold), for the SNR of the voice band. P_frame of Cohen and
 * Gannot 2008 (44.36) is not used, because it separates speech from pauses poorly. */
#include "chain/vad.h"

#include "base/bins.h"
#include "noise/bounded/cepstral_peak.h"

constexpr int VOICE_LOW_HZ = 100;
constexpr int VOICE_HIGH_HZ = 4000;
constexpr float THRESHOLD_SNR = 0.5f;

/* The next three factors apply once per REFERENCE_HOP_SECONDS. */
constexpr double REFERENCE_HOP_SECONDS = 0.016;
constexpr double PROBABILITY_RELEASE = 0.3;
constexpr double PEAK_RELEASE = 0.97;
constexpr double PEAK_ATTACK = 10.0; /* limits the rise, so that one loud click has little effect */

/* This fraction of `peak_speech_power` is added to the noise, so that a sound 20 dB below recent
 * speech counts as background even if the tracker has not included it. */
constexpr float BACKGROUND_FRACTION = 0.01f;

/* Real noise fluctuates by a few dB, so the threshold is 9 dB higher if no frame in the last
 * VOICING_HOLD_SECONDS had a cepstral peak above MIN_VOICED_PEAK. */
constexpr float UNVOICED_THRESHOLD_SNR = 4.0f;
constexpr float MIN_VOICED_PEAK = 0.6f;
constexpr double VOICING_HOLD_SECONDS = 2.0;
constexpr double CHECK_INTERVAL_SECONDS = 0.016;
constexpr double VOICED_CHECK_INTERVAL_SECONDS = 0.25; /* after a voiced frame, to save FFTs */

void
se_vad_init (SeVad *self, SeArena *arena, const SeParams *params)
{
  self->voice_first_bin = se_hz_to_bin (params, VOICE_LOW_HZ);
  self->voice_end_bin = se_hz_to_bin (params, VOICE_HIGH_HZ);
  self->probability_release =
      se_rescale_smoothing_factor (params, PROBABILITY_RELEASE, REFERENCE_HOP_SECONDS);
  self->peak_release = se_rescale_smoothing_factor (params, PEAK_RELEASE, REFERENCE_HOP_SECONDS);
  self->peak_attack = se_rescale_smoothing_factor (params, PEAK_ATTACK, REFERENCE_HOP_SECONDS);
  if (se_get_snr_traits (params->config.snr)->vad_requires_voicing) {
    self->cepstrum_fft = se_get_cepstrum_fft (arena);
    self->check_interval = se_seconds_to_frames (params, CHECK_INTERVAL_SECONDS);
    self->voiced_check_interval = se_seconds_to_frames (params, VOICED_CHECK_INTERVAL_SECONDS);
    self->voicing_hold = se_seconds_to_frames (params, VOICING_HOLD_SECONDS);
  }
}

/* With `is_snr_shared`, speech in another channel raises the gain on this channel's noise, so the
 * noise power is subtracted first. */
float
se_estimate_speech_power (const SeFrame *frame, bool is_snr_shared, int first_bin, int end_bin)
{
  Vec sum = {};
  SE_FOR_VECTORS (k, end_bin) {
    const Vec gain = compute_wiener_gain (load (frame->prior_snr + k));
    const Vec power =
        load (frame->spectrum->power + k) - (float)is_snr_shared * load (frame->noise + k);
    sum += mask_bin_range (gain * gain * power, k, first_bin, end_bin);
  }
  return fmaxf (sum_lanes (sum), 0);
}

/* Returns true if one of the last `voicing_hold` frames was voiced. */
static bool
update_voicing (SeVad *self, const SeFrame *frame, bool is_above_threshold)
{
  self->voicing_frames_left -= self->voicing_frames_left > 0;
  self->frames_until_check -= self->frames_until_check > 0;
  if (is_above_threshold && self->frames_until_check == 0) {
    const bool is_voiced =
        se_compute_cepstral_peak (self->cepstrum_fft, frame->spectrum->power) > MIN_VOICED_PEAK;
    self->frames_until_check = is_voiced ? self->voiced_check_interval : self->check_interval;
    if (is_voiced)
      self->voicing_frames_left = self->voicing_hold;
  }
  return self->voicing_frames_left > 0;
}

float
se_vad_update (SeVad *self, const SeFrame *frame, bool is_snr_shared)
{
  if (frame->spectrum->is_silent)
    return self->probability = 0;
  const int first = self->voice_first_bin, end = self->voice_end_bin;
  const float speech_power = se_estimate_speech_power (frame, is_snr_shared, first, end);
  const float noise_power = sum_bins (frame->noise, first, end);
  self->peak_speech_power =
      fmaxf (fminf (speech_power, self->peak_attack * (self->peak_speech_power + noise_power)),
             self->peak_release * self->peak_speech_power);
  const float snr = speech_power / (noise_power + BACKGROUND_FRACTION * self->peak_speech_power);
  const bool lacks_voicing =
      self->cepstrum_fft && !update_voicing (self, frame, snr > THRESHOLD_SNR);
  const float threshold = lacks_voicing ? UNVOICED_THRESHOLD_SNR : THRESHOLD_SNR;
  const float instantaneous = frame->noise_is_provisional ? 0 : snr / (snr + threshold);
  self->probability =
      fmaxf (instantaneous,
             instantaneous + self->probability_release * (self->probability - instantaneous));
  return self->probability;
}
