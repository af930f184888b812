/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The statistical voice activity detector (VAD): one probability of speech per frame. */
#pragma once

#include "base/fft.h"
#include "base/frame.h"

typedef struct {
  int voice_first_bin, voice_end_bin;
  float probability_release, peak_release, peak_attack; /* per hop */
  float probability;
  float peak_speech_power;

  SeFft *cepstrum_fft; /* null unless the SNR estimator's `vad_requires_voicing` is set */
  /* The intervals, the hold time and the two countdowns below are numbers of STFT frames. */
  int check_interval, voiced_check_interval, voicing_hold;
  int frames_until_check, voicing_frames_left;
} SeVad;

void se_vad_init (SeVad *vad, SeArena *arena, const SeParams *params) SE_PER_CPU (se_vad_init);

/* Returns the probability that `frame` contains speech. `is_snr_shared` is true if its a priori SNR
 * is that of several linked channels. */
float se_vad_update (SeVad *vad, const SeFrame *frame, bool is_snr_shared)
    SE_PER_CPU (se_vad_update);

/* Returns the speech power in bins [first_bin, end_bin). It uses the Wiener gain, so it does not
 * depend on the gain rule or on `reduction`. */
float se_estimate_speech_power (const SeFrame *frame, bool is_snr_shared, int first_bin,
                                int end_bin) SE_PER_CPU (se_estimate_speech_power);
