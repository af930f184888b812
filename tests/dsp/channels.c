/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Linked, unlinked and low-frequency effects (LFE) channels. */
#include "degradations.h"
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;

static Run base_run;
static double duration; /* of every signal, in seconds */

/* The speech starts at 1 s. */
static Audio
make_speech ()
{
  return concatenate_audio (make_silence (RATE, 1),
                            slice_audio (load_speech (RATE), 0, duration - 1));
}

static Audio
make_noise (double level_db, uint64_t seed)
{
  return make_white_noise (RATE, duration, level_db, seed);
}

static Audio
make_noisy_speech (double noise_level_db, uint64_t seed)
{
  return mix_audio (make_noise (noise_level_db, seed), make_speech (), 0);
}

/* Returns the output of channel `first`. */
static Audio
enhance_linked_pair (Audio first, Audio second)
{
  Audio outputs[2];
  Run run = base_run;
  enhance_channels (&run, 2, (Audio[]){first, second}, outputs);
  return outputs[0];
}

static void
linked_channels_get_the_same_gains ()
{
  const Audio speech = make_speech (), left = make_noisy_speech (-40, 1);
  const Audio right = mix_audio (make_noise (-40, 2), apply_gain_db (speech, -6), 0);
  Audio outputs[3];
  Run run = base_run;
  enhance_channels (&run, 3, (Audio[]){left, right, mix_audio (left, right, 0)}, outputs);
  CHECK_ABOVE (measure_snr_db (mix_audio (outputs[0], outputs[1], 0), outputs[2]), 90);
  if (uses_network (&run))
    return;
  CHECK_NEAR (measure_component_loss_db (speech, outputs[1]) -
                  measure_component_loss_db (speech, outputs[0]),
              6, 0.3);
  CHECK_ABOVE (measure_attenuation_db (left, outputs[0], 0.5, 1), 17);
}

static void
unlinked_channels_equal_their_mono_output ()
{
  const Audio inputs[] = {make_noisy_speech (-40, 1), make_noise (-30, 2)};
  const Audio expected[] = {enhance_audio (base_run, inputs[0]),
                            enhance_audio (base_run, inputs[1])};
  Run runs[] = {base_run, base_run};
  runs[0].has_channel_positions = false;
  runs[0].config.link_channels = SE_LINK_AUTO;
  runs[1].config.link_channels = SE_LINK_FALSE;
  for (int i = 0; i < ARRAY_LENGTH (runs); i++) {
    Audio outputs[2];
    enhance_channels (&runs[i], 2, inputs, outputs);
    for (int c = 0; c < 2; c++)
      CHECK (measure_peak (subtract_audio (outputs[c], expected[c])) == 0);
  }
}

static void
lfe_channel_is_passed_through ()
{
  const Audio lfe =
      mix_audio (filter_band_pass (make_noise (-10, 3), 20, 120), make_noise (-60, 4), 0);
  const Audio inputs[] = {make_noisy_speech (-40, 1), lfe, make_noise (-40, 2)};
  for (SeLinkMode link_mode = SE_LINK_FALSE; link_mode <= SE_LINK_AUTO; link_mode++) {
    Audio with_lfe[3], without_lfe[2];
    Run run = base_run;
    run.config.link_channels = link_mode;
    enhance_channels (&run, 2, (Audio[]){inputs[0], inputs[2]}, without_lfe);
    const double expected_estimate = run.noise_estimate[2];
    run.lfe_mask = 1 << 1;
    enhance_channels (&run, 3, inputs, with_lfe);
    CHECK (measure_peak (subtract_audio (with_lfe[1], lfe)) == 0);
    CHECK (measure_peak (subtract_audio (with_lfe[0], without_lfe[0])) == 0);
    CHECK (measure_peak (subtract_audio (with_lfe[2], without_lfe[1])) == 0);
    CHECK (run.noise_estimate[2] == expected_estimate);
    run.lfe_mask = 1;
    CHECK (measure_peak (subtract_audio (enhance_and_record (&run, lfe), lfe)) == 0);
  }
}

static void
linking_costs_the_speech_channel_under_1_db ()
{
  const Audio speech = make_speech (), input = make_noisy_speech (-40, 1);
  const double mono_snr = measure_snr_db (speech, enhance_audio (base_run, input));
  const struct {
    const char *name;
    Audio audio;
  } second_channels[] = {
      {"identical", input},
      {"opposite phase", subtract_audio (make_silence (RATE, duration), input)},
      {"digital silence", make_silence (RATE, duration)},
      {"dither", make_noise (-96, 2)},
      {"equal noise", make_noise (-40, 2)},
      {"loud noise", make_noise (-10, 2)},
      {"loud rumble", make_rumble (RATE, duration, -10, 2)},
  };
  for (int i = 0; i < ARRAY_LENGTH (second_channels); i++) {
    set_check_context ("%s", second_channels[i].name);
    const Audio output = enhance_linked_pair (input, second_channels[i].audio);
    CHECK_ABOVE (measure_snr_db (speech, output), mono_snr - 1);
    CHECK_ABOVE (measure_attenuation_db (input, output, 0.5, 1), 17);
  }
}

static void
linking_to_dither_costs_speech_in_rumble_under_1_db ()
{
  const Audio speech = make_speech ();
  const Audio input = mix_audio (make_rumble (RATE, duration, -35, 1), speech, 0);
  CHECK_ABOVE (measure_snr_db (speech, enhance_linked_pair (input, make_noise (-96, 2))),
               measure_snr_db (speech, enhance_audio (base_run, input)) - 1);
}

static void
speech_in_only_the_centre_channel_is_preserved ()
{
  const Audio inputs[] = {make_noise (-35, 1), make_noise (-35, 2), make_noisy_speech (-35, 3),
                          make_noise (-35, 4), make_noise (-35, 5)};
  Audio outputs[ARRAY_LENGTH (inputs)];
  Run run = base_run;
  enhance_channels (&run, ARRAY_LENGTH (inputs), inputs, outputs);
  CHECK_ABOVE (measure_snr_db (make_speech (), outputs[2]),
               measure_snr_db (make_speech (), enhance_audio (base_run, inputs[2])) - 1);
}

static void
speech_onset_in_the_other_channel_is_preserved ()
{
  const Audio words = slice_audio (load_speech (RATE), 4, 5.5);
  const Audio left = mix_audio (make_noise (-45, 1), slice_audio (make_speech (), 0, 4.5), 0);
  const Audio right = mix_audio (make_noise (-45, 2), words, 4.5);
  const Audio output = enhance_linked_pair (right, left);
  CHECK_BELOW (
      measure_component_loss_db (slice_audio (words, 0, 0.3), slice_audio (output, 4.5, 4.8)), 1);
}

static void
reports_are_per_channel ()
{
  Audio outputs[2];
  Run run = base_run;
  enhance_channels (&run, 2, (Audio[]){make_noise (-45, 1), make_noisy_speech (-35, 2)}, outputs);
  CHECK_NEAR (get_mean_noise_level_db (&run, 1, duration), -45, 1);
  if (uses_network (&run))
    return;
  CHECK_BELOW (get_mean_channel_probability (&run, 0, 1.5, duration), 0.2);
  CHECK_ABOVE (get_mean_channel_probability (&run, 1, 1.5, duration), 0.6);
}

/* For the network, only the checks that hold for any weights run, and they need less audio. */
void
run_channel_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  base_run.has_channel_positions = true;
  base_run.config.link_channels = SE_LINK_TRUE;
  duration = uses_network (&base_run) ? 2 : 6;
  RUN_TEST (linked_channels_get_the_same_gains);
  RUN_TEST (unlinked_channels_equal_their_mono_output);
  RUN_TEST (lfe_channel_is_passed_through);
  RUN_TEST (reports_are_per_channel);
  if (uses_network (&base_run))
    return;
  RUN_TEST (linking_costs_the_speech_channel_under_1_db);
  RUN_TEST (linking_to_dither_costs_speech_in_rumble_under_1_db);
  RUN_TEST (speech_in_only_the_centre_channel_is_preserved);
  RUN_TEST (speech_onset_in_the_other_channel_is_preserved);
}
