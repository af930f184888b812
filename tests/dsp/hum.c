/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The hum canceller. */
#include "degradations.h"
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;
constexpr double HUM_LEVEL_DB = -40; /* 15 dB under the speech */
constexpr HumSpec BUZZ = {60, 0.03, 1, 1, 66};

static Run base_run;

static Audio
make_speech (double seconds)
{
  return slice_audio (load_speech (RATE), 1, 1 + seconds);
}

static Audio
make_speech_in_buzz (double seconds)
{
  return mix_audio (make_speech (seconds), make_hum (RATE, seconds, HUM_LEVEL_DB, BUZZ), 0);
}

static Audio
enhance_without_canceller (Audio input)
{
  Run run = base_run;
  run.config.remove_hum = SE_HUM_OFF;
  return enhance_audio (run, input);
}

/* Returns the attenuation of `hum` from `start` to the end, by the phase-inversion method of
 * Hagerman and Olofsson: half the difference of the outputs for speech plus and minus `hum`. */
static double
measure_hum_attenuation_db (Run run, Audio speech, Audio hum, double start)
{
  const Audio difference = subtract_audio (enhance_audio (run, mix_audio (speech, hum, 0)),
                                           enhance_audio (run, subtract_audio (speech, hum)));
  return measure_attenuation_db (hum, apply_gain_db (difference, -20 * log10 (2)), start,
                                 (double)hum.length / hum.rate);
}

static void
hum_falls_15_db_under_speech_that_starts_at_once ()
{
  static const struct {
    const char *name;
    int rate;
    HumSpec spec;
    double start; /* of the measurement, in seconds */
  } cases[] = {
      {"66 harmonics", 16000, BUZZ, 1},
      {"1% low", 16000, {49.5, 0.03, 1, 1, 66}, 1},
      {"1% high, fast drift", 16000, {60.5, 0.1, 1, 1, 66}, 1},
      {"telephone band", 8000, {50, 0.03, 6, 1, 62}, 1},
      {"odd harmonics", 44100, {50.2, 0.03, 1, 2, 50}, 1},
      {"even harmonics", 16000, {59.8, 0.03, 2, 2, 30}, 2},
      {"three harmonics", 16000, {50, 0.03, 1, 1, 3}, 2},
  };
  Run run = base_run;
  run.controls.reduction = 40;
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    set_check_context ("%s", cases[i].name);
    const int rate = cases[i].rate;
    const Audio speech = rate == RATE ? make_speech (4) : resample_audio (make_speech (4), rate);
    const Audio hum = make_hum (rate, 4, HUM_LEVEL_DB, cases[i].spec);
    CHECK_ABOVE (measure_hum_attenuation_db (run, speech, hum, cases[i].start), 15);
  }
}

/* The vibrato leaves only a small part of each harmonic's power at a constant frequency. */
static Audio
make_vibrato_note (double hz)
{
  const Audio note = make_silence (RATE, 4);
  for (int n = 0; n < note.length; n++) {
    const double t = (double)n / RATE, phase = 2 * PI * hz * t + 0.6 * sin (2 * PI * 5.5 * t);
    for (int harmonic = 3; harmonic <= 9; harmonic++)
      note.samples[n] += (float)(0.02 * sin (harmonic * phase));
  }
  return note;
}

static void
audio_without_hum_is_unchanged ()
{
  const Audio noise = make_white_noise (RATE, 4, -60, 1);
  const Audio low_voice = make_hum (RATE, 3, -25, (HumSpec){100, 0, 1, 1, 30}),
              sung_note = make_hum (RATE, 3, -25, (HumSpec){240, 0, 1, 1, 12});
  const struct {
    const char *name;
    Audio audio;
  } inputs[] = {
      {"clean speech", make_speech (4)},
      {"speech in rumble", mix_audio (make_rumble (RATE, 4, -35, 2), make_speech (4), 0)},
      {"steady low voice", mix_audio (noise, low_voice, 0)},
      {"note after speech", mix_audio (mix_audio (noise, make_speech (1), 0), sung_note, 1)},
      {"note with vibrato", mix_audio (noise, make_vibrato_note (150.3), 0)},
      {"engine at 49 Hz", mix_audio (make_speech (4), make_tone (RATE, 4, -35, 49), 0)},
      {"1 kHz tone", make_tone (RATE, 4, -20, 1000)},
  };
  for (int i = 0; i < ARRAY_LENGTH (inputs); i++) {
    set_check_context ("%s", inputs[i].name);
    CHECK (measure_peak (subtract_audio (enhance_audio (base_run, inputs[i].audio),
                                         enhance_without_canceller (inputs[i].audio))) == 0);
  }
}

static void
reduction_limits_the_removal ()
{
  const Audio input = make_speech_in_buzz (3);
  Run run = base_run;
  run.controls.reduction = 0;
  CHECK (measure_peak (subtract_audio (enhance_audio (run, input), input)) == 0);
  if (uses_network (&run))
    return;
  run.controls.reduction = 6;
  const Audio hum = make_hum (RATE, 3, HUM_LEVEL_DB, BUZZ);
  CHECK_NEAR (measure_hum_attenuation_db (run, make_speech (3), hum, 1), 6, 0.3);
}

static void
residual_and_bypass_include_the_hum ()
{
  const Audio input = make_speech_in_buzz (2);
  Run run = base_run;
  run.controls.residual = true;
  const Audio sum = mix_audio (enhance_audio (run, input), enhance_audio (base_run, input), 0);
  CHECK_BELOW (measure_peak (subtract_audio (sum, input)), 1e-6);
  run.controls.bypass = true;
  CHECK (measure_peak (subtract_audio (enhance_audio (run, input), input)) == 0);
}

static void
no_hum_is_added_after_it_stops ()
{
  const Audio input = make_speech_in_buzz (4);
  const Audio muted = enhance_audio (base_run, mute_audio (input, 2.003, 4));
  CHECK (measure_peak (slice_audio (muted, 2.07, 4)) == 0);

  const Audio hum = mute_audio (make_hum (RATE, 4, HUM_LEVEL_DB, BUZZ), 2, 4);
  const Audio noise = make_white_noise (RATE, 4, -75, 1);
  const Audio in_pause = enhance_audio (base_run, mix_audio (noise, hum, 0));
  CHECK_BELOW (measure_level_db (slice_audio (in_pause, 2.07, 4)), -74);
  if (uses_network (&base_run))
    return;

  const Audio speech = make_speech (4), in_speech = mix_audio (speech, hum, 0);
  const Audio output = slice_audio (enhance_audio (base_run, in_speech), 2.5, 4);
  const Audio continued = slice_audio (make_hum (RATE, 4, HUM_LEVEL_DB, BUZZ), 2.5, 4);
  const Audio error = subtract_audio (slice_audio (speech, 2.5, 4), output);
  /* A hum that is still subtracted makes `error` correlate with `continued`. */
  CHECK_ABOVE (measure_component_loss_db (continued, mix_audio (continued, error, 0)), -0.3);
}

static void
cancellation_recovers_from_interruptions ()
{
  const Audio hum = make_hum (RATE, 5, HUM_LEVEL_DB, BUZZ), speech = make_speech (4);
  const Audio head = slice_audio (hum, 0, 1.5), steady = slice_audio (hum, 0, 4);
  const Audio invalid = copy_audio (steady);
  fill_audio (slice_audio (invalid, 1.5, 1.6), NAN);
  fill_audio (slice_audio (invalid, 1.6, 1.601), 2e5f);
  const struct {
    const char *name;
    Audio hum;
  } cases[] = {
      {"invalid samples", invalid},
      {"edit", concatenate_audio (head, slice_audio (hum, 1.707, 4.207))},
      {"level step", apply_interval_gain_db (steady, 0, 1.5, -6)},
  };
  Run run = base_run;
  run.controls.reduction = 40;
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    set_check_context ("%s", cases[i].name);
    CHECK_ABOVE (measure_hum_attenuation_db (run, speech, cases[i].hum, 2.7), 15);
  }
}

static void
a_note_on_the_harmonics_of_a_hum_is_not_subtracted ()
{
  const Audio note = make_hum (RATE, 1, -25, (HumSpec){120, 0, 1, 1, 20});
  const Audio input = mix_audio (make_hum (RATE, 2.5, HUM_LEVEL_DB, BUZZ), note, 1.5);
  const Audio output = enhance_audio (base_run, add_white_noise (input, 50));
  CHECK_BELOW (measure_component_loss_db (note, slice_audio (output, 1.5, 2.5)), 1);
}

static void
the_result_does_not_depend_on_the_level ()
{
  const Audio input = make_speech_in_buzz (2), output = enhance_audio (base_run, input);
  for (int gain_db = -60; gain_db <= 90; gain_db += 150) {
    const Audio scaled = enhance_audio (base_run, apply_gain_db (input, gain_db));
    CHECK_ABOVE (measure_snr_db (output, apply_gain_db (scaled, -gain_db)), 60);
  }
}

/* For the network, only the checks that hold for any weights run. */
void
run_hum_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  base_run.config.remove_hum = SE_HUM_ON;
  RUN_TEST (reduction_limits_the_removal);
  RUN_TEST (residual_and_bypass_include_the_hum);
  RUN_TEST (no_hum_is_added_after_it_stops);
  if (uses_network (&base_run))
    return;
  RUN_TEST (hum_falls_15_db_under_speech_that_starts_at_once);
  RUN_TEST (audio_without_hum_is_unchanged);
  RUN_TEST (cancellation_recovers_from_interruptions);
  RUN_TEST (a_note_on_the_harmonics_of_a_hum_is_not_subtracted);
  RUN_TEST (the_result_does_not_depend_on_the_level);
}
