/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties of the fused and learned estimators that hold for any values of the weights. */
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "degradations.h"
#include "groups.h"
#include "run.h"

constexpr int RATE = 16000;
constexpr int NETWORK_MAX_LOOKAHEAD = 4; /* frames; docs/reference.md */

static Run base_run;

static Audio
make_noisy_speech (double seconds)
{
  return add_white_noise (slice_audio (load_speech (RATE), 0, seconds), 10);
}

static double
measure_max_difference (Audio first, Audio second)
{
  return measure_peak (subtract_audio (first, second));
}

/* These rates have the widest and the narrowest bins, the fewest bands, or bins above the last
 * band. enhance_audio fails the test if the output's length is not the input's. */
static void
zero_reduction_returns_the_input_at_every_rate ()
{
  static const int rates[] = {8000, 8499, 11025, 21251, 28000, 44100, 47999, 88200, 192000};
  for (int i = 0; i < ARRAY_LENGTH (rates); i++) {
    const Audio input = make_white_noise (rates[i], 0.301, -20, i);
    Run run = base_run;
    set_check_context ("%d Hz", rates[i]);
    CHECK_BELOW (measure_level_db (enhance_audio (run, input)), -20 + 0.1);
    run.controls.reduction = 0;
    CHECK_BELOW (measure_max_difference (enhance_audio (run, input), input), 1e-6);
  }
}

static void
output_is_deterministic ()
{
  const Audio input = make_noisy_speech (1), first = enhance_audio (base_run, input);
  CHECK_NEAR (measure_max_difference (enhance_audio (base_run, input), first), 0, 0);
}

static void
input_level_only_scales_the_output ()
{
  static const double gains_db[] = {-60, -40, 90.3};
  const Audio input = make_noisy_speech (uses_network (&base_run) ? 5 : 10),
              expected = enhance_audio (base_run, input);
  const double min_snr_db = measure_min_rounding_snr_db (base_run, input, expected);
  for (int i = 0; i < ARRAY_LENGTH (gains_db); i++) {
    const Audio output = enhance_audio (base_run, apply_gain_db (input, gains_db[i]));
    set_check_context ("%+g dB", gains_db[i]);
    CHECK_ABOVE (measure_snr_db (expected, apply_gain_db (output, -gains_db[i])), min_snr_db);
  }
}

static void
digital_silence_gives_zero_output_and_probability ()
{
  Run run = base_run;
  const Audio input =
      concatenate_audio (make_silence (RATE, 1), make_white_noise (RATE, 1, -30, 1));
  CHECK_NEAR (measure_peak (slice_audio (enhance_and_record (&run, input), 0, 0.96)), 0, 0);
  CHECK_NEAR (get_mean_probability (&run, 0, 0.96), 0, 0);
}

static void
invalid_samples_give_bounded_output ()
{
  static const float values[] = {NAN, INFINITY, 1e30f};
  for (int i = 0; i < ARRAY_LENGTH (values); i++) {
    const Audio input = make_white_noise (RATE, 1, -30, 1);
    fill_audio (slice_audio (input, 0.3, 0.6), values[i]);
    set_check_context ("%g", values[i]);
    CHECK_BELOW (measure_peak (enhance_audio (base_run, input)), 1);
  }
}

/* mallinfo2 is an extension of glibc. */
static double
get_heap_bytes ()
{
#ifdef __GLIBC__
  const struct mallinfo2 heap = mallinfo2 ();
  return (double)(heap.uordblks + heap.hblkhd);
#else
  return 0;
#endif
}

static void
record_heap_range (const SeFrameReport *report, void *user_data)
{
  Range *heap_bytes = user_data;
  heap_bytes->min = fmin (heap_bytes->min, get_heap_bytes ());
  heap_bytes->max = fmax (heap_bytes->max, get_heap_bytes ());
}

static void
heap_size_is_constant_during_processing ()
{
  Range heap_bytes = {INFINITY, 0};
  Run run = base_run;
  run.report_callback = record_heap_range;
  run.user_data = &heap_bytes;
  enhance_audio (run, make_noisy_speech (3));
  if (heap_bytes.max == 0)
    skip_test ("this allocator does not report its heap size");
  else
    CHECK_NEAR (heap_bytes.max, heap_bytes.min, 0);
}

static Audio
enhance_with_lookahead (int frame_count, Audio input)
{
  Run run = base_run;
  run.config.lookahead = frame_count;
  return enhance_audio (run, input);
}

/* The inputs differ from sample `change` on. The outputs must be equal up to one latency before it,
 * and must differ in the next hops, or the network does not use its furthest look-ahead frame. */
static void
lookahead_extends_the_dependence_on_future_input_by_whole_hops ()
{
  const int change = 64 * 256; /* a multiple of each hop size */
  const Audio input = make_noisy_speech (1.5);
  const Audio changed =
      mix_audio (input, make_white_noise (RATE, 1, -10, 2), (double)change / RATE);
  SeConfig config = base_run.config;
  const int hop_size = config.framing == SE_FRAMING_LOW_LATENCY ? 64 : 256;
  for (config.lookahead = 0; config.lookahead <= NETWORK_MAX_LOOKAHEAD; config.lookahead++) {
    const Audio difference = subtract_audio (enhance_with_lookahead (config.lookahead, input),
                                             enhance_with_lookahead (config.lookahead, changed));
    int first_difference = 0;
    while (first_difference < difference.length && difference.samples[first_difference] == 0)
      first_difference++;
    const int earliest = change + hop_size - se_config_get_latency (&config, RATE);
    set_check_context ("lookahead %d", config.lookahead);
    CHECK_RANGE (first_difference, earliest, earliest + hop_size - 1);
  }
}

static void
lookahead_over_four_frames_gives_the_same_output ()
{
  const Audio input = mute_audio (make_noisy_speech (2), 0.8, 1.3);
  CHECK_NEAR (measure_max_difference (enhance_with_lookahead (SE_MAX_LOOKAHEAD, input),
                                      enhance_with_lookahead (NETWORK_MAX_LOOKAHEAD, input)),
              0, 0);
}

static Audio
enhance_after_mute (double mute_seconds, Audio input)
{
  Run run = base_run;
  run.preroll = concatenate_audio (add_white_noise (slice_audio (load_speech (RATE), 6, 8), 5),
                                   make_silence (RATE, mute_seconds));
  run.preroll_count = 1;
  return enhance_audio (run, input);
}

/* The two durations differ by a whole number of hops. */
static void
digital_silence_does_not_change_the_network_state ()
{
  const Audio input = make_noisy_speech (2);
  CHECK_NEAR (
      measure_max_difference (enhance_after_mute (0.16, input), enhance_after_mute (8, input)), 0,
      0);
}

void
run_invariant_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  RUN_TEST (zero_reduction_returns_the_input_at_every_rate);
  RUN_TEST (output_is_deterministic);
  RUN_TEST (input_level_only_scales_the_output);
  RUN_TEST (digital_silence_gives_zero_output_and_probability);
  RUN_TEST (invalid_samples_give_bounded_output);
  RUN_TEST (heap_size_is_constant_during_processing);
  if (uses_network (&base_run) && base_run.config.lookahead == 0) {
    RUN_TEST (lookahead_extends_the_dependence_on_future_input_by_whole_hops);
    RUN_TEST (lookahead_over_four_frames_gives_the_same_output);
    RUN_TEST (digital_silence_does_not_change_the_network_state);
  }
}
