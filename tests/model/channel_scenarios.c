/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Linked channels. Channel 0 has the speech, and the control is channel 0 alone. */
#include "scenario.h"

static Clip
make_mono_clip (SoundGenerator *generate_noise)
{
  Clip clip = make_speech_clip (0.7, generate_speech (1), 0, generate_noise, 14);
  clip.noise = (Interval){0.4, 0.6};
  return clip;
}

static Audio
generate_noise_channel (const Clip *mono, SoundGenerator *generate_noise, double level_db)
{
  return normalize_level (generate_noise (get_duration (mono->input)), level_db);
}

static Clip
link_second_channel (Clip mono, Audio channel)
{
  Clip clip = attach_control (mono, mono);
  clip.other_channels[clip.other_channel_count++] = channel;
  return clip;
}

/* The second channel is identical, in opposite phase, digitally silent, or only dither. */
static Clip
make_redundant_channel_clip (int index, SoundGenerator *generate_noise)
{
  const Clip mono = make_mono_clip (generate_noise);
  const Audio silence = make_silence (RATE, get_duration (mono.input));
  const Audio channels[] = {mono.input, subtract_audio (silence, mono.input), silence,
                            quantize_to_16_bits (silence)};
  return link_second_channel (mono, channels[index % ARRAY_LENGTH (channels)]);
}

/* The second channel's noise is as loud as that of channel 0, or 30 dB louder. */
static Clip
make_noisy_channel_clip (int index, SoundGenerator *generate_noise)
{
  const Clip mono = make_mono_clip (generate_white_noise);
  return link_second_channel (
      mono, generate_noise_channel (&mono, generate_noise, index % 2 ? -40 : -10));
}

static Clip
make_loud_channel_clip (int index, SoundGenerator *generate_noise)
{
  return make_noisy_channel_clip (0, generate_noise);
}

/* The four other channels have only noise. */
static Clip
make_surround_clip (int index, SoundGenerator *generate_noise)
{
  const Clip mono = make_mono_clip (generate_noise);
  Clip clip = attach_control (mono, mono);
  while (clip.other_channel_count < MAX_OTHER_CHANNEL_COUNT)
    clip.other_channels[clip.other_channel_count++] =
        generate_noise_channel (&mono, generate_noise, -40);
  return clip;
}

/* A talker in the second channel stops as the speech of channel 0 starts. There is no control. */
static Clip
make_talker_change_clip (int index, SoundGenerator *generate_noise)
{
  Clip clip = make_speech_clip (1.5, generate_speech (0.4), 0, generate_noise, 20);
  clip.speech.end = 1.8;
  const Audio noise = generate_noise_channel (&clip, generate_noise, -46);
  clip.other_channels[clip.other_channel_count++] = mix_audio (noise, generate_speech (1.1), 0.4);
  return clip;
}

const Scenario channel_scenarios[] = {
    {"linked_to_redundant_channel",
     8,
     make_redundant_channel_clip,
     generate_stationary_noise,
     {{&snr_cost, 0.6, .goal = 1, .limit = 1}}},
    {"linked_to_noise",
     8,
     make_noisy_channel_clip,
     generate_white_noise,
     {{&snr_cost, 0.6, .goal = 1},
      {&noise_attenuation, 1, .goal = 17},
      {&detected_fraction, 0.05, .goal = 0.8},
      {&second_channel_probability, 0.05, .goal = 0.2}}},
    {"linked_to_loud_rumble",
     8,
     make_loud_channel_clip,
     generate_rumble,
     {{&snr_cost, 1, .goal = 1}}},
    {"speech_in_one_of_five_channels",
     6,
     make_surround_clip,
     generate_white_noise,
     {{&snr_cost, 1, .goal = 1}}},
    {"talker_change_between_channels",
     8,
     make_talker_change_clip,
     generate_white_noise,
     {{&speech_loss, 0.3, .goal = 1}}},
    {},
};
