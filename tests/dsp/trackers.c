/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The noise trackers, on noise of known level. */
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;

/* The maximum times, in seconds, for the estimate to come within 3 dB after a 10 dB step. */
static const struct {
  const char *name;
  SeNoiseKind kind;
  double max_rise_time, max_fall_time;
} trackers[] = {
    {"auto", SE_NOISE_AUTO, 0.2, 0.2},
    {"imcra", SE_NOISE_IMCRA, 2.6, 0.3},
    {"mcra", SE_NOISE_MCRA, 2.3, 0.5},
    {"minimum-statistics", SE_NOISE_MINIMUM_STATISTICS, 2.0, 0.5},
    {"spp", SE_NOISE_SPP, 1.0, 0.3},
    {"eigen", SE_NOISE_EIGEN, 1.8, 0.5},
};

static void
for_each_tracker (void (*check) (Run run, int index))
{
  for (int i = 0; i < ARRAY_LENGTH (trackers); i++) {
    const Run run = make_run (SE_GAIN_LSA, SE_SNR_DECISION_DIRECTED, trackers[i].kind);
    set_check_context ("%s", trackers[i].name);
    check (run, i);
  }
}

static void
check_stationary_noise (Run run, int index)
{
  const Audio noise = make_white_noise (RATE, 8, -40, 1), coloured = filter_one_pole (noise, 0.9);
  for (SeFraming framing = SE_FRAMING_STANDARD; framing <= SE_FRAMING_LOW_LATENCY; framing++) {
    run.config.framing = framing;
    enhance_and_record (&run, noise);
    CHECK_NEAR (get_mean_noise_level_db (&run, 3, 8), -40, 1.5);
    enhance_and_record (&run, coloured);
    CHECK_NEAR (get_mean_noise_level_db (&run, 3, 8), measure_level_db (coloured), 1.5);
  }

  /* The filter's frequency response gives the expected shape and units of the profile. */
  double error_sum = 0;
  for (int i = 0; i < run.noise_estimate_entry_count; i++) {
    const double response = 1.81 - 1.8 * cos (2 * PI * i * SE_PROFILE_STEP_HZ / RATE);
    error_sum += run.noise_estimate[i] - (-40 - 10 * log10 (response * RATE / 2));
  }
  CHECK (run.noise_estimate_entry_count == 257);
  CHECK_NEAR (error_sum / run.noise_estimate_entry_count, 0, 2);
}

static void
estimate_matches_stationary_noise ()
{
  for_each_tracker (check_stationary_noise);
}

static double
measure_settling_time (const Run *run, double step_time, double target_db)
{
  for (int t = 0; t < run->frame_count; t++)
    if (run->frames[t].time > step_time && fabs (run->frames[t].noise_level - target_db) < 3)
      return run->frames[t].time - step_time;
  return INFINITY;
}

static Audio
make_stepped_noise ()
{
  return concatenate_audio (
      concatenate_audio (make_white_noise (RATE, 4, -40, 1), make_white_noise (RATE, 5, -30, 2)),
      make_white_noise (RATE, 3, -40, 3));
}

static void
check_step_response (Run run, int index)
{
  enhance_and_record (&run, make_stepped_noise ());
  CHECK_RANGE (measure_settling_time (&run, 4, -30), 0.02, trackers[index].max_rise_time);
  CHECK_RANGE (measure_settling_time (&run, 9, -40), 0.02, trackers[index].max_fall_time);
}

static void
estimate_tracks_level_steps ()
{
  for_each_tracker (check_step_response);
}

static void
check_noise_window (Run run, int index)
{
  if (run.config.noise == SE_NOISE_SPP)
    return;
  run.config.noise_window = 0.2;
  enhance_and_record (&run, make_stepped_noise ());
  CHECK_BELOW (measure_settling_time (&run, 4, -30), 0.8);
  CHECK_NEAR (get_mean_noise_level_db (&run, 2, 4), -40, 1.5);
  run.config.noise_window = 4;
  enhance_and_record (&run, make_white_noise (RATE, 14, -40, 1));
  CHECK_NEAR (get_mean_noise_level_db (&run, 10, 14), -40, 1.5);
}

static void
noise_window_changes_the_settling_time_but_not_the_level ()
{
  for_each_tracker (check_noise_window);
}

static void
check_mute (Run run, int index)
{
  const Audio input = concatenate_audio (
      concatenate_audio (make_white_noise (RATE, 2, -40, 1), make_silence (RATE, 3)),
      make_white_noise (RATE, 1, -40, 2));
  enhance_and_record (&run, input);
  CHECK_NEAR (get_mean_noise_level_db (&run, 0.15, 0.3), -40, 2);
  CHECK_NEAR (get_mean_noise_level_db (&run, 5, 5.2), -40, 2);
}

static void
estimate_converges_at_the_start_and_is_held_during_a_mute ()
{
  for_each_tracker (check_mute);
}

static void
check_freeze_and_profile (Run run, int index)
{
  run.freeze_time = 2;
  enhance_and_record (&run, make_stepped_noise ());
  CHECK_NEAR (get_mean_noise_level_db (&run, 8, 9), get_mean_noise_level_db (&run, 2.1, 2.2), 1e-9);

  /* The profile was made at 16 kHz, so the tracker must estimate the band above 8 kHz. */
  run.profile = run.noise_estimate;
  run.profile_entry_count = run.noise_estimate_entry_count;
  run.freeze_time = 0;
  run.controls.freeze_noise = true;
  enhance_and_record (&run, make_white_noise (32000, 1, -20, 1));
  CHECK_NEAR (run.noise_estimate[100], run.profile[100], 1e-4);
  CHECK_NEAR (get_mean_noise_level_db (&run, 0.5, 1), -23, 1);
}

static void
estimate_can_be_frozen_and_set_from_a_profile ()
{
  for_each_tracker (check_freeze_and_profile);
}

void
run_tracker_tests (const char *)
{
  RUN_TEST (estimate_matches_stationary_noise);
  RUN_TEST (estimate_tracks_level_steps);
  RUN_TEST (noise_window_changes_the_settling_time_but_not_the_level);
  RUN_TEST (estimate_converges_at_the_start_and_is_held_during_a_mute);
  RUN_TEST (estimate_can_be_frozen_and_set_from_a_profile);
}
