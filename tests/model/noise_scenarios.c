/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Noise without speech. */
#include "scenario.h"

/* The sound starts at 0.4 s, 20 dB over stationary noise. */
static Clip
make_sound_class_clip (int index, SoundGenerator *generate_noise)
{
  const Clip clip = make_speech_clip (0.4, generate_noise (1.5), 0, generate_stationary_noise, 20);
  return make_noise_clip (clip.input, clip.speech.start, clip.speech.end);
}

static Clip
make_reduction_clip (int index, SoundGenerator *generate_noise)
{
  static const double reductions[] = {6, 12, 20, 30};
  Clip clip = make_noise_clip (filter_band_pass (generate_noise (1.5), 150, 8000), 0.5, 1.5);
  clip.reduction = reductions[index % ARRAY_LENGTH (reductions)];
  return clip;
}

static Clip
make_residual_clip (int index, SoundGenerator *generate_noise)
{
  return make_noise_clip (generate_noise (3), 0.5, 3);
}

static Clip
make_first_50_ms_clip (int index, SoundGenerator *generate_noise)
{
  return make_noise_clip (generate_noise (0.15), 0, 0.05);
}

/* Every fourth clip starts with low-level noise, as the output of a lossy decoder does. */
static Clip
make_noise_start_clip (int index, SoundGenerator *generate_noise)
{
  const double lead_in = index % 4 == 0 ? sample_uniform_range (0.01, 0.1) : 0;
  return make_noise_clip (apply_gain_ramp_db (generate_noise (0.45), 0, lead_in, -55, -55), 0.25,
                          0.35);
}

/* The network preserves singing, so it takes longer to distinguish a buzz from a sustained note. */
static Clip
make_buzz_start_clip (int index, SoundGenerator *generate_noise)
{
  return make_noise_clip (generate_noise (0.7), 0.5, 0.6);
}

static Clip
make_level_step_clip (int index, SoundGenerator *generate_noise)
{
  return make_noise_clip (apply_gain_ramp_db (generate_noise (2), 0, 1, -20, -20), 1.25, 2);
}

/* The noise interval starts 50 ms after the last of four clicks. */
static Clip
make_click_clip (int index, SoundGenerator *generate_noise)
{
  const Audio input = apply_gain_db (generate_noise (1.4), -24);
  for (int i = 0; i < 4; i++)
    input.samples[RATE - i * RATE / 8] = 0.9f;
  return make_noise_clip (input, 1.05, 1.35);
}

#define NOISE_MEASURES                                                                             \
  {{&noise_attenuation, 3, .goal = 15}, {&false_alarm_fraction, 0.1, .goal = 0.1}}

const Scenario noise_scenarios[] = {
    {"reduction",
     8,
     make_reduction_clip,
     generate_stationary_noise,
     {{&reduction_error, 0.5, .goal = 1.5, .limit = 3}}},
    {"residual_noise",
     4,
     make_residual_clip,
     generate_stationary_noise,
     {{&kurtosis_ratio, 0.1, .goal = 1.25}}},
    {"first_50_ms_of_noise",
     24,
     make_first_50_ms_clip,
     generate_stationary_noise,
     {{&noise_attenuation, 3, .goal = 17}}},
    {"noise_at_start",
     48,
     make_noise_start_clip,
     generate_stationary_noise,
     {{&noise_attenuation, 1, .goal = 17, .limit = 15}, {&any_false_alarm, 0.1, .goal = 0.03}}},
    {"buzz_at_start",
     10,
     make_buzz_start_clip,
     generate_buzz,
     {{&noise_attenuation, 3, .goal = 17}}},
    {"noise_level_step",
     8,
     make_level_step_clip,
     generate_stationary_noise,
     {{&noise_attenuation, 2, .goal = 17}}},
    {"noise_after_clicks",
     8,
     make_click_clip,
     generate_stationary_noise,
     {{&noise_attenuation, 2, .goal = 12}}},
    {"typing", 8, make_sound_class_clip, generate_typing, NOISE_MEASURES},
    {"clatter", 8, make_sound_class_clip, generate_clatter, NOISE_MEASURES},
    {"wind", 8, make_sound_class_clip, generate_wind, NOISE_MEASURES},
    {"mains_hum", 8, make_sound_class_clip, generate_mains_hum, NOISE_MEASURES},
    {"pure_tone", 8, make_sound_class_clip, generate_pure_tone, NOISE_MEASURES},
    {"piano", 10, make_sound_class_clip, generate_piano, NOISE_MEASURES},
    {"radio_bursts", 8, make_sound_class_clip, generate_radio_bursts, NOISE_MEASURES},
    {"birdsong", 8, make_sound_class_clip, generate_birdsong, NOISE_MEASURES},
    {},
};
