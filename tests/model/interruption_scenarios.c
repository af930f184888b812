/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Input that upstream processing has altered, corrupt samples, and long streams. */
#include "degradations.h"
#include "scenario.h"

/* Returns a clip whose noise interval is `start` to `end`, at the network's default reduction. */
static Clip
make_recovery_clip (Audio input, double start, double end)
{
  Clip clip = make_noise_clip (input, start, end);
  clip.reduction = 40;
  return clip;
}

/* The mute ends at 1.5 s, and is followed by dither, a high-pass filter or nothing. Every other
 * mute starts with the stream. */
static Clip
make_mute_clip (int index, SoundGenerator *generate_noise)
{
  const Audio muted =
      mute_audio (apply_gain_db (generate_noise (2.25), -14), index % 2 ? 0 : 0.5, 1.5);
  const Audio inputs[] = {quantize_to_16_bits (muted), filter_dc (muted), muted};
  return make_recovery_clip (inputs[index % ARRAY_LENGTH (inputs)], 1.75, 2.25);
}

/* The control has no mute. */
static Clip
make_speech_after_mute_clip (int index, SoundGenerator *generate_noise)
{
  Clip control = make_speech_clip (1.5, generate_speech (1), 0, generate_noise, 15);
  control.reduction = 40;
  Clip clip = control;
  clip.input = quantize_to_16_bits (mute_audio (control.input, 0.4, 1.5));
  return attach_control (clip, control);
}

static Clip
make_dropout_clip (int index, SoundGenerator *generate_noise)
{
  const double end = sample_uniform_range (0.7, 0.8), seconds = sample_uniform_range (0.05, 0.07);
  const Audio input =
      apply_interval_gain_db (generate_noise (1.1), end - seconds, end, index % 2 ? -60 : -20);
  return make_recovery_clip (input, end + 0.1, end + 0.2);
}

static Clip
make_fade_in_clip (int index, SoundGenerator *generate_noise)
{
  const Audio noise = apply_gain_db (generate_noise (1.75), -14);
  const Audio input =
      index % 2 ? apply_linear_fade (noise, 0, 1, 0, 1) : apply_gain_ramp_db (noise, 0, 1, -60, 0);
  return make_recovery_clip (quantize_to_16_bits (input), 1.25, 1.75);
}

/* The gate opens for a word at 0.5 s, and stays open. */
static Clip
make_noise_gate_clip (int index, SoundGenerator *generate_noise)
{
  const Clip clip = make_speech_clip (0.5, generate_speech (0.5), 1, generate_noise, 15);
  return make_recovery_clip (apply_interval_gain_db (clip.input, 0, 0.5, -30), 1.25, 2);
}

/* Automatic gain control raises the pause between two words by 20 dB. The speech interval is the
 * second word. */
static Clip
make_agc_clip (int index, SoundGenerator *generate_noise)
{
  Clip clip = make_speech_clip (2.2, generate_speech (0.6), 0, generate_noise, 25);
  const Audio input = mix_audio (clip.input, generate_speech (0.5), 0.2);
  clip.input = apply_interval_gain_db (apply_gain_ramp_db (input, 0.7, 1.7, 0, 20), 1.7, 2.2, 20);
  clip.noise = (Interval){0.95, 2.1};
  clip.reduction = 40;
  return clip;
}

static Clip
make_spectral_hole_clip (int index, SoundGenerator *generate_noise)
{
  const Audio noise = generate_noise (1.6);
  return make_recovery_clip (add_spectral_holes (noise, generate_seed ()), 0.5, 1.5);
}

/* The control lacks the corrupt sample, which comes 0.5 s before the speech interval. */
static Clip
make_corrupt_sample_clip (int index, SoundGenerator *generate_noise)
{
  static const float values[] = {NAN, -INFINITY, 1e12f, 30000};
  Clip control = make_speech_clip (0.2, generate_speech (1.8), 0, generate_noise, 10);
  control.speech.start = 1;
  Clip clip = control;
  clip.input = copy_audio (control.input);
  clip.input.samples[RATE / 2] = values[index % ARRAY_LENGTH (values)];
  return attach_control (clip, control);
}

/* The clip differs from its control by about the rounding error of a float. Differences between CPU
 * paths or FFT libraries change the output by as much. */
static Clip
make_rounding_error_clip (int index, SoundGenerator *generate_noise)
{
  const Clip control = make_speech_clip (0.2, generate_speech (1.3), 0, generate_noise, 10);
  Clip clip = control;
  clip.input = add_white_noise (control.input, 120);
  return attach_control (clip, control);
}

/* The burst has the largest valid samples, about 130 dB over the speech, and the control lacks it.
 * The running mean that normalizes the features decays by 58 dB per second. */
static Clip
make_overload_clip (int index, SoundGenerator *generate_noise)
{
  static const struct {
    double seconds, recovery_seconds;
  } bursts[] = {{1.0 / RATE, 1}, {0.01, 2}, {1, 6}};
  const double burst_end = 0.4 + bursts[index % ARRAY_LENGTH (bursts)].seconds;
  const double lead_in = burst_end + bursts[index % ARRAY_LENGTH (bursts)].recovery_seconds;
  const Clip control = make_speech_clip (lead_in, generate_speech (1), 0, generate_noise, 10);
  Clip clip = control;
  clip.input = copy_audio (control.input);
  const Audio overload = slice_audio (clip.input, 0.4, burst_end);
  for (int n = 0; n < overload.length; n++)
    overload.samples[n] = copysignf (SE_MAX_SAMPLE_VALUE, overload.samples[n]);
  return attach_control (clip, control);
}

/* The network is trained on clips of about 4 s, and its state must not drift over longer times. The
 * preroll lasts 30 s, or an hour with SPECENHANCE_SOAK. That of the control lasts 10 s. */
static Clip
make_long_stream_clip (int index, SoundGenerator *generate_noise)
{
  const Audio speech = load_speech (RATE);
  const Audio prerolls[] = {make_white_noise (RATE, 10, -35, 2),
                            make_white_noise (RATE, 10, -96, 2),
                            make_silence (RATE, 10),
                            speech,
                            add_white_noise (speech, 5),
                            make_tone (RATE, 10, -20, 1000)};
  Clip control = make_speech_clip (0, generate_speech (3), 1, generate_noise, 10);
  control.reduction = 30;
  control.preroll = prerolls[index % ARRAY_LENGTH (prerolls)];
  control.preroll_count = 1;
  Clip clip = control;
  clip.preroll_count = is_soak_enabled () ? 360 : 3;
  return attach_control (clip, control);
}

#define RECOVERY_MEASURES                                                                          \
  {{&noise_attenuation, 5, .goal = 15}, {&false_alarm_fraction, 0.1, .goal = 0.1}}

const Scenario interruption_scenarios[] = {
    {"noise_after_mute", 12, make_mute_clip, generate_stationary_noise, RECOVERY_MEASURES},
    {"speech_after_mute",
     8,
     make_speech_after_mute_clip,
     generate_stationary_noise,
     {{&snr_cost, 1, .goal = 1}}},
    {"noise_after_dropout", 10, make_dropout_clip, generate_stationary_noise, RECOVERY_MEASURES},
    {"noise_after_fade_in", 8, make_fade_in_clip, generate_stationary_noise, RECOVERY_MEASURES},
    {"noise_gate", 8, make_noise_gate_clip, generate_stationary_noise, RECOVERY_MEASURES},
    {"automatic_gain_control",
     8,
     make_agc_clip,
     generate_stationary_noise,
     {{&noise_attenuation, 5, .goal = 15},
      {&false_alarm_fraction, 0.1, .goal = 0.1},
      {&speech_loss, 0.5, .goal = 1.5}}},
    {"spectral_holes", 6, make_spectral_hole_clip, generate_stationary_noise, RECOVERY_MEASURES},
    {"corrupt_sample",
     8,
     make_corrupt_sample_clip,
     generate_stationary_noise,
     {{&snr_cost, 0.5}, {&level_cost, 0.5, .goal = 1}}},
    {"rounding_error",
     6,
     make_rounding_error_clip,
     generate_white_noise,
     {{&control_match, 4, .limit = 45}}},
    {"overload",
     6,
     make_overload_clip,
     generate_white_noise,
     {{&snr_cost, 2}, {&level_cost, 2, .goal = 1}}},
    {"long_stream",
     6,
     make_long_stream_clip,
     generate_white_noise,
     {{&snr_cost, 0.3, .limit = 0.5}, {&attenuation_cost, 1, .limit = 2}}},
    {},
};
