/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Speech and other vocal sounds in noise. */
#include "scenario.h"

/* The SNR steps from -5 to 20 dB, and the reduction is the network's default. */
static Clip
make_noisy_speech_clip (int index, SoundGenerator *generate_noise)
{
  Clip clip =
      make_speech_clip (0.4, generate_speech (1.5), 0.8, generate_noise, -5 + 5 * (index % 6));
  clip.reduction = 40;
  return clip;
}

static Clip
make_clean_speech_clip (int index, SoundGenerator *generate_voice)
{
  return make_speech_clip (0.2, generate_voice (1.5), 0, generate_stationary_noise, 60);
}

static Clip
make_voice_clip (int index, SoundGenerator *generate_voice)
{
  return make_speech_clip (0.4, generate_voice (1.3), 0, generate_stationary_noise,
                           15 + 5 * (index % 2));
}

static Clip
make_sustained_voice_clip (int index, SoundGenerator *generate_voice)
{
  return make_speech_clip (0.4, generate_voice (2.5), 0, generate_stationary_noise, 20);
}

static Clip
make_gain_rule_clip (int index, SoundGenerator *generate_voice)
{
  static const SeGainKind gains[] = {SE_GAIN_LSA, SE_GAIN_STSA, SE_GAIN_MMSE_GAMMA,
                                     SE_GAIN_MMSE_LAPLACE};
  Clip clip = make_speech_clip (0.4, generate_voice (1.3), 0, generate_white_noise, 5);
  clip.gain = gains[index % ARRAY_LENGTH (gains)];
  return clip;
}

static Clip
resample_clip (Clip clip, int rate)
{
  /* The padding keeps the intervals inside the audio when the new length is rounded down. */
  const Audio padding = make_silence (RATE, 0.001);
  clip.input = resample_audio (concatenate_audio (clip.input, padding), rate);
  clip.clean = resample_audio (concatenate_audio (clip.clean, padding), rate);
  return clip;
}

static Clip
make_telephone_clip (int index, SoundGenerator *generate_voice)
{
  const Audio speech = filter_band_pass (generate_voice (1.3), 300, 3400);
  return resample_clip (make_speech_clip (0.4, speech, 0, generate_stationary_noise, 15), 8000);
}

/* These rates have the widest and the narrowest bins, the fewest bands, or bins above the last
 * band. The content is under 3.6 kHz, and the control has it at 16 kHz. */
static Clip
make_other_rate_clip (int index, SoundGenerator *generate_voice)
{
  static const int rates[] = {8499, 21251, 28000, 47999, 192000, 8000, 11025, 44100, 88200};
  Clip control = make_speech_clip (0.3, generate_voice (1), 0.7, generate_white_noise, 5);
  control.input = filter_band_pass (control.input, 100, 3600);
  control.clean = filter_band_pass (control.clean, 100, 3600);
  return attach_control (resample_clip (control, rates[index % ARRAY_LENGTH (rates)]), control);
}

/* The speech interval is that of a second talker, who is 20 dB quieter than the first. */
static Clip
make_quiet_talker_clip (int index, SoundGenerator *generate_voice)
{
  const Audio quiet = apply_gain_db (generate_voice (1.5), -20);
  Clip clip = make_speech_clip (1.3, quiet, 0, generate_stationary_noise, 15);
  clip.input = mix_audio (clip.input, generate_voice (1), 0.2);
  return clip;
}

/* A talker in a room, with no other noise. The clean signal is the direct sound. */
static Clip
make_room_clip (int index, SoundGenerator *generate_voice)
{
  Clip clip = make_speech_clip (0.2, generate_voice (2), 0.3, generate_stationary_noise, 50);
  clip.input = add_reverberation (clip.input, 0.5, 0);
  clip.reduction = 40;
  clip.noise = (Interval){clip.speech.end + 0.05, clip.speech.end + 0.3};
  return clip;
}

/* A talker in a hall follows one who is close and 24 dB louder. The control lacks the close one. */
static Clip
make_far_talker_clip (int index, SoundGenerator *generate_voice)
{
  const Audio far = apply_gain_db (add_reverberation (generate_voice (2), 0.9, 6), -31);
  const Clip control = make_speech_clip (1.8, far, 0, generate_stationary_noise, 12);
  Clip clip = control;
  clip.input = mix_audio (clip.input, generate_voice (1.3), 0.2);
  return attach_control (clip, control);
}

/* The stream starts within a word, and the speech interval is its first 250 ms. */
static Clip
make_first_word_clip (int index, SoundGenerator *generate_voice)
{
  Clip clip = make_speech_clip (0, generate_voice (0.4), 0, generate_white_noise, 15);
  clip.speech.end = 0.25;
  return clip;
}

static Clip
make_later_words_clip (int index, SoundGenerator *generate_voice)
{
  Clip clip = make_speech_clip (0, generate_voice (1.5), 0, generate_white_noise, 30);
  clip.speech.start = 0.5;
  return clip;
}

/* The speech interval is 80 ms of noise from 4 kHz up, and a vowel follows it. The noise interval
 * is before it. */
static Clip
make_fricative_clip (int index, SoundGenerator *generate_voice)
{
  static const int rates[] = {16000, 44100, 16000, 48000};
  const int rate = rates[index % ARRAY_LENGTH (rates)];
  const double start = sample_uniform_range (0.7, 0.9), seconds = start + 0.3;
  const Audio burst = make_white_noise (rate, 0.08, -40, generate_seed ());
  const Audio fricative = filter_band_pass (burst, 4000, fmin (rate / 2.0, 14000));
  const Audio word = concatenate_audio (fricative, resample_audio (generate_voice (0.3), rate));
  const Audio clean = mix_audio (make_silence (rate, seconds), word, start);
  const Audio noise = make_white_noise (rate, seconds, -50, generate_seed ());
  return (Clip){mix_audio (noise, clean, 0), clean, {start, start + 0.08}, {0.3, start - 0.1}};
}

/* The SNR is 0, 10 or 90 dB. */
static Clip
make_vowel_clip (int index, SoundGenerator *generate_voice)
{
  static const double snrs_db[] = {0, 10, 90};
  return make_speech_clip (0.6, generate_voice (0.5), 0, generate_white_noise,
                           snrs_db[index % ARRAY_LENGTH (snrs_db)]);
}

#define VOICE_MEASURES                                                                             \
  {{&suppressed_fraction, 0.1, .goal = 0.1}, {&detected_fraction, 0.15, .goal = 0.8}}

const Scenario speech_scenarios[] = {
    {"speech_in_stationary_noise",
     24,
     make_noisy_speech_clip,
     generate_stationary_noise,
     {{&snr_gain, 0.5, .limit = 2},
      {&segmental_snr_gain, 0.5},
      {&speech_loss, 0.4, .limit = 3.5},
      {&detected_fraction, 0.05, .limit = 0.8},
      {&noise_attenuation, 4, .goal = 37, .limit = 20},
      {&false_alarm_fraction, 0.05, .limit = 0.1}}},
    {"speech_in_nonstationary_noise",
     18,
     make_noisy_speech_clip,
     generate_nonstationary_noise,
     {{&snr_gain, 1, .limit = 3},
      {&speech_loss, 0.4},
      {&noise_attenuation, 4, .limit = 12},
      {&false_alarm_fraction, 0.1}}},
    {"clean_speech",
     10,
     make_clean_speech_clip,
     generate_speech,
     {{&output_snr, 4, .goal = 25, .limit = 20}}},
    {"other_gain_rules",
     8,
     make_gain_rule_clip,
     generate_speech,
     {{&segmental_snr_gain, 0.4, .goal = 4}}},
    {"other_rates",
     9,
     make_other_rate_clip,
     generate_speech,
     {{&snr_cost, 0.3, .goal = 0.5, .limit = 1}, {&noise_attenuation, 1.5, .goal = 17}}},
    {"telephone_speech", 8, make_telephone_clip, generate_speech, {{&speech_loss, 0.3, .goal = 1}}},
    {"reverberant_speech",
     8,
     make_voice_clip,
     generate_reverberant_speech,
     {{&speech_loss, 0.3, .goal = 1}}},
    {"high_pitched_speech",
     8,
     make_voice_clip,
     generate_high_pitched_speech,
     {{&speech_loss, 0.3, .goal = 1}}},
    {"quiet_second_talker",
     8,
     make_quiet_talker_clip,
     generate_speech,
     {{&speech_loss, 0.5, .goal = 1.5}}},
    {"far_talker", 8, make_far_talker_clip, generate_speech, {{&level_cost, 0.7, .goal = 1}}},
    {"room",
     6,
     make_room_clip,
     generate_speech,
     {{&snr_gain, 0.5}, {&noise_attenuation, 3, .goal = 15}}},
    {"first_word",
     40,
     make_first_word_clip,
     generate_speech,
     {{&speech_level_loss, 1, .goal = 2.5, .limit = 6}}},
    {"words_after_first",
     12,
     make_later_words_clip,
     generate_speech,
     {{&output_snr, 2.5, .goal = 15}}},
    {"fricative_onset",
     12,
     make_fricative_clip,
     generate_vowel,
     {{&speech_loss, 1.5, .goal = 3}, {&noise_attenuation, 1, .goal = 17}}},
    {"vowel", 12, make_vowel_clip, generate_vowel, VOICE_MEASURES},
    {"whisper", 12, make_voice_clip, generate_whisper, VOICE_MEASURES},
    {"sung_note", 8, make_sustained_voice_clip, generate_sung_note, VOICE_MEASURES},
    {"scream", 12, make_voice_clip, generate_scream, VOICE_MEASURES},
    {"laughter", 12, make_voice_clip, generate_laughter, VOICE_MEASURES},
    {},
};
