/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* link-channels=auto on two channels, compared with the two fixed settings. */
#include "degradations.h"
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;

static Run base_run;

typedef struct {
  Audio channels[2];
} Stereo;

static Audio
make_talker (int index, double seconds)
{
  return slice_audio (load_speech (RATE), 5 * index, 5 * index + seconds);
}

/* Adds uncorrelated noise to each channel. */
static Stereo
make_stereo (Audio left, double left_noise_db, Audio right, double right_noise_db)
{
  const double seconds = (double)left.length / RATE;
  return (Stereo){{mix_audio (make_white_noise (RATE, seconds, left_noise_db, 1), left, 0),
                   mix_audio (make_white_noise (RATE, seconds, right_noise_db, 2), right, 0)}};
}

/* Each channel also has the other's talker, at `gain_db` and `delay` seconds later. */
static Stereo
mix_talkers (Audio first, Audio second, double gain_db, double delay)
{
  return make_stereo (mix_audio (first, apply_gain_db (second, gain_db), delay), -75,
                      mix_audio (second, apply_gain_db (first, gain_db), delay), -75);
}

static Stereo
enhance_stereo (Stereo input, SeLinkMode link_mode)
{
  Stereo output;
  Run run = base_run;
  run.config.link_channels = link_mode;
  enhance_channels (&run, 2, input.channels, output.channels);
  return output;
}

static double
measure_peak_difference (Stereo a, Stereo b, double start, double end)
{
  double peak = 0;
  for (int c = 0; c < 2; c++)
    peak = max_or_nan (peak, measure_peak (slice_audio (
                                 subtract_audio (a.channels[c], b.channels[c]), start, end)));
  return peak;
}

static void
a_stereo_image_stays_linked ()
{
  const Audio speech = make_talker (0, 3), silence = make_silence (RATE, 3);
  const Audio noisy = add_white_noise (speech, 10);
  const struct {
    const char *name;
    Stereo input;
  } cases[] = {
      {"uncorrelated noise", make_stereo (speech, -30, speech, -30)},
      {"dual mono", {{noisy, noisy}}},
      {"opposite polarity", make_stereo (speech, -45, subtract_audio (silence, speech), -45)},
      {"5 ms delay", make_stereo (speech, -45, mix_audio (silence, speech, 0.005), -45)},
      {"panned by 18 dB", {{noisy, apply_gain_db (noisy, -18)}}},
      {"one noisy channel", make_stereo (speech, -60, speech, -35)},
      {"two panned talkers", mix_talkers (speech, make_talker (1, 3), -8, 0)},
  };
  for (int i = 0; i < (uses_network (&base_run) ? 2 : ARRAY_LENGTH (cases)); i++) {
    set_check_context ("%s", cases[i].name);
    CHECK (measure_peak_difference (enhance_stereo (cases[i].input, SE_LINK_AUTO),
                                    enhance_stereo (cases[i].input, SE_LINK_TRUE), 0, 3) == 0);
  }
}

static void
separate_microphones_soon_equal_unlinked_channels ()
{
  const Audio first = make_talker (0, 3), second = make_talker (1, 3);
  const struct {
    const char *name;
    Stereo input;
  } cases[] = {
      {"one noisy channel", make_stereo (first, -60, mute_audio (second, 0, 1.5), -35)},
      {"simultaneous talkers", make_stereo (first, -45, second, -45)},
      {"one silent channel", {{add_white_noise (first, 20), mute_audio (second, 0, 2)}}},
      {"bleed",
       make_stereo (first, -60,
                    mix_audio (mute_audio (second, 0, 1.5), apply_gain_db (first, -15), 0.003),
                    -35)},
  };
  for (int i = 0; i < (uses_network (&base_run) ? 1 : ARRAY_LENGTH (cases)); i++) {
    set_check_context ("%s", cases[i].name);
    CHECK (measure_peak_difference (enhance_stereo (cases[i].input, SE_LINK_AUTO),
                                    enhance_stereo (cases[i].input, SE_LINK_FALSE), 1, 3) == 0);
  }
}

typedef struct {
  double start, end; /* seconds */
  int frame_count, linked_count;
} LinkCounter;

static void
count_linked_frames (const SeFrameReport *report, void *user_data)
{
  constexpr int COMPARED_BIN_COUNT = 128;
  LinkCounter *counter = user_data;
  const double time = (double)report->start / RATE;
  if (time < counter->start || time >= counter->end)
    return;
  bool is_equal = true;
  for (int k = 0; k < COMPARED_BIN_COUNT; k++)
    is_equal &=
        report->channels[0].bins[SE_BINS_GAIN][k] == report->channels[1].bins[SE_BINS_GAIN][k];
  counter->frame_count++;
  counter->linked_count += is_equal;
}

/* Returns the fraction of the frames in [start, end) in which both channels have the same gains. */
static double
measure_linked_fraction (Stereo input, double start, double end)
{
  LinkCounter counter = {.start = start, .end = end};
  Stereo output;
  Run run = base_run;
  run.report_callback = count_linked_frames;
  run.user_data = &counter;
  enhance_channels (&run, 2, input.channels, output.channels);
  return (double)counter.linked_count / counter.frame_count;
}

static void
bleed_is_detected_once_both_talkers_have_spoken ()
{
  const Stereo input = mix_talkers (mute_audio (make_talker (0, 5), 1.5, 5),
                                    mute_audio (make_talker (1, 5), 0, 1.5), -15, 0.003);
  CHECK (measure_linked_fraction (input, 0, 1.5) == 1);
  CHECK_BELOW (measure_linked_fraction (input, 4, 5), 0.1);
}

/* The input is stereo, then has speech in channel 0 only, and then is stereo again. */
static void
the_state_changes_in_both_directions_without_a_click ()
{
  const Audio speech = load_speech (RATE);
  const Stereo input = make_stereo (speech, -50, mute_audio (speech, 2, 6), -50);
  CHECK (measure_linked_fraction (input, 0, 2) == 1);
  CHECK_BELOW (measure_linked_fraction (input, 4, 6), 0.1);
  CHECK (measure_linked_fraction (input, 8.5, 10) == 1);
  /* A click would exceed the difference that the gains of the two states cause. */
  const Stereo linked = enhance_stereo (input, SE_LINK_TRUE);
  CHECK_BELOW (measure_peak_difference (enhance_stereo (input, SE_LINK_AUTO), linked, 0, 10),
               1.5 *
                   measure_peak_difference (enhance_stereo (input, SE_LINK_FALSE), linked, 0, 10));
}

/* For the network, only the clearest cases run, which any usable weights pass. */
void
run_link_detection_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  base_run.has_channel_positions = true;
  RUN_TEST (a_stereo_image_stays_linked);
  RUN_TEST (separate_microphones_soon_equal_unlinked_channels);
  if (uses_network (&base_run))
    return;
  RUN_TEST (bleed_is_detected_once_both_talkers_have_spoken);
  RUN_TEST (the_state_changes_in_both_directions_without_a_click);
}
