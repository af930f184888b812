/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The acceptance test of the network's weights. It computes every measure of every scenario, and
 * compares it with the baseline file and with its hard limit.
 *
 *   acceptance BASELINE           checks the measures
 *   acceptance BASELINE --update  checks only the hard limits, and rewrites BASELINE if they hold
 */
#include <stdio.h>
#include <string.h>

#include "scenario.h"
#include "table.h"

static Table baseline, measured;
static const Scenario *current_scenario;
static bool is_updating;

/* The values that are at least as good as `worst_value`. */
static Range
make_passing_range (const Metric *metric, double worst_value)
{
  return metric->direction == HIGHER_IS_BETTER ? AT_LEAST (worst_value) : AT_MOST (worst_value);
}

static void
check_measure (const Measure *measure, double value, double baseline_value)
{
  const Metric *metric = measure->metric;
  if (measure->limit != 0) {
    const Range hard_limit = make_passing_range (metric, measure->limit);
    check_range (value, hard_limit, "value against the hard limit", __FILE__, __LINE__);
  }
  if (is_updating) {
    CHECK (isfinite (value));
    return;
  }
  const double margin =
      metric->direction == HIGHER_IS_BETTER ? -measure->tolerance : measure->tolerance;
  const Range bound = make_passing_range (metric, baseline_value + margin);
  const Range goal = make_passing_range (metric, measure->goal);
  /* Rounding alone can move a value across a nearby goal, so a pass is unexpected only if the value
   * is more than the tolerance from the baseline. */
  const bool is_marginal_pass =
      is_in_range (value, goal) && fabs (value - baseline_value) <= measure->tolerance;
  if (measure->goal != 0 && !is_in_range (baseline_value, goal) && !is_marginal_pass)
    CHECK_XFAIL (value, goal, bound);
  else
    CHECK_RANGE (value, bound.min, bound.max);
}

/* NaN if the baseline lacks the row, which fails the comparison. */
static double
get_baseline_value (const Row *row, int setting_index)
{
  const Row *baseline_row = find_row (&baseline, row->name);
  return baseline_row ? baseline_row->values[setting_index] : NAN;
}

/* Low-latency framing has four times the frame rate, and so the highest CPU cost. It runs only the
 * first half of `scenario->clip_count` clips, but at least 6. */
static int
get_clip_count (const Scenario *scenario, const Setting *setting)
{
  if (make_variant_run (setting->variant).config.framing != SE_FRAMING_LOW_LATENCY)
    return scenario->clip_count;
  return (int)fmin (scenario->clip_count, fmax (scenario->clip_count / 2.0, 6));
}

/* Each clip is generated once, for all settings. */
static void
accumulate_means (const Scenario *scenario, Row *rows, int measure_count)
{
  seed_random_state (scenario->name);
  for (int index = 0; index < scenario->clip_count; index++) {
    const Clip clip = scenario->make_clip (index, scenario->generate_sound);
    for (int s = 0; s < SETTING_COUNT; s++) {
      const int clip_count = get_clip_count (scenario, &settings[s]);
      if (index >= clip_count)
        continue;
      const Result result = enhance_clip (&clip, settings[s].variant);
      for (int m = 0; m < measure_count; m++)
        rows[m].values[s] += scenario->measures[m].metric->compute (&result) / clip_count;
    }
    free_temporaries ();
  }
}

static void
check_current_scenario ()
{
  const Measure *measures = current_scenario->measures;
  Row *rows = &measured.rows[measured.row_count];
  int measure_count = 0;
  for (; measure_count < MAX_MEASURE_COUNT && measures[measure_count].metric; measure_count++) {
    char name[sizeof rows->name];
    (void)snprintf (name, sizeof name, "%s.%s", current_scenario->name,
                    measures[measure_count].metric->name);
    append_row (&measured, name);
  }
  accumulate_means (current_scenario, rows, measure_count);
  for (int m = 0; m < measure_count; m++) {
    for (int s = 0; s < SETTING_COUNT; s++) {
      set_check_context ("%s, %s", rows[m].name, settings[s].name);
      check_measure (&measures[m], rows[m].values[s], get_baseline_value (&rows[m], s));
    }
  }
}

static void
print_measured_table ()
{
  printf ("# %-52s", "measure (difference from the baseline)");
  for (int s = 0; s < SETTING_COUNT; s++)
    printf (" %16s", settings[s].name);
  for (const Row *row = measured.rows; row < measured.rows + measured.row_count; row++) {
    printf ("\n# %-52s", row->name);
    for (int s = 0; s < SETTING_COUNT; s++)
      printf (" %7.2f (%+6.2f)", row->values[s], row->values[s] - get_baseline_value (row, s));
  }
  printf ("\n");
}

static int
report_error (const char *message, const char *path)
{
  (void)fprintf (stderr, "%s: %s\n", path, message);
  return EXIT_FAILURE;
}

int
main (int argc, char **argv)
{
  is_updating = argc == 3 && strcmp (argv[2], "--update") == 0;
  if (argc != 2 && !is_updating)
    return report_error ("the arguments are BASELINE [--update]", argv[0]);
  const char *baseline_path = argv[1];
  if (is_updating && (is_soak_enabled () || getenv ("SPECENHANCE_TEST_CASE")))
    return report_error ("unset SPECENHANCE_SOAK and SPECENHANCE_TEST_CASE to update it",
                         baseline_path);
  if (!read_table (&baseline, baseline_path) && !is_updating)
    return report_error ("cannot read the baseline", baseline_path);

  const Scenario *const lists[] = {speech_scenarios, noise_scenarios, interruption_scenarios,
                                   channel_scenarios};
  for (int i = 0; i < ARRAY_LENGTH (lists); i++)
    for (current_scenario = lists[i]; current_scenario->name; current_scenario++)
      run_test (check_current_scenario, current_scenario->name);
  print_measured_table ();

  const int status = finish_tests ();
  if (is_updating && status != EXIT_SUCCESS)
    return report_error ("not updated, because a check failed", baseline_path);
  if (is_updating && !write_table (&measured, baseline_path))
    return report_error ("cannot write the baseline", baseline_path);
  return status;
}
