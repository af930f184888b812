/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A test harness that writes the Test Anything Protocol (TAP), with each measured value as a
 * comment. It needs no library, so it runs in cross builds. Environment variables:
 *
 *   SPECENHANCE_TEST_CASE  runs only the test cases whose names contain this text
 *   SPECENHANCE_CPU        the program is skipped if the CPU lacks this path, and fails if the CPU
 *                          has it and the library selects another
 *   SPECENHANCE_SOAK       selects the long form of the tests that have one */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "signals.h"

/* A closed interval. No range contains NaN. */
typedef struct {
  double min, max;
} Range;

#define AT_LEAST(min) ((Range){min, INFINITY})
#define AT_MOST(max) ((Range){-INFINITY, max})

#define CHECK_RANGE(value, min, max)                                                               \
  check_range (value, (Range){min, max}, #value, __FILE__, __LINE__)
#define CHECK_NEAR(value, expected, tolerance)                                                     \
  CHECK_RANGE (value, (expected) - (tolerance), (expected) + (tolerance))
#define CHECK_ABOVE(value, min) CHECK_RANGE (value, min, INFINITY)
#define CHECK_BELOW(value, max) CHECK_RANGE (value, -INFINITY, max)
#define CHECK(condition) CHECK_RANGE (condition, true, true)

/* An expected failure: `value` is known to be outside the Range `goal`. The check fails if `value`
 * is outside the Range `bound`, and is reported as an unexpected pass if it is inside `goal`. */
#define CHECK_XFAIL(value, goal, bound)                                                            \
  check_expected_failure (value, goal, bound, #value, __FILE__, __LINE__)

#define RUN_TEST(test) run_test (test, #test)

void check_range (double value, Range range, const char *expression, const char *file, int line);
void check_expected_failure (double value, Range goal, Range bound, const char *expression,
                             const char *file, int line);

/* Sets the label that is printed with the following checks of this test case. */
[[gnu::format (printf, 1, 2)]] void set_check_context (const char *format, ...);

/* Runs one test case and frees its temporaries. A case that makes no check fails, unless it calls
 * skip_test. */
void run_test (void (*test) (), const char *name);
void skip_test (const char *reason);

/* Prints the TAP plan and returns the exit status for main. */
int finish_tests ();

/* Several test files share one executable, since each link costs as much as a compilation. */
typedef struct {
  const char *name;
  void (*run) (const char *argument); /* calls RUN_TEST for each of the group's cases */
} TestGroup;

/* The main function of such an executable, whose command line is GROUP [ARGUMENT]. */
int run_test_group (const TestGroup *groups, int group_count, int argc, char **argv);

bool is_soak_enabled ();

static inline bool
is_in_range (double value, Range range)
{
  return value >= range.min && value <= range.max;
}

/* Unlike fmax, returns NaN if either argument is NaN. */
static inline double
max_or_nan (double a, double b)
{
  return isnan (a) || a > b ? a : b;
}
