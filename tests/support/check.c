/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cpu_features.h"
#include "stream/dispatch.h"

static int result_count; /* of TAP result lines */
static int failure_count, unexpected_pass_count;
static int selected_test_count;

typedef struct {
  const char *name, *skip_reason;
  char context[200];
  int check_count;
} TestState;

static TestState current_test = {.name = "main"};

/* This is a constructor because main may be compiled for instructions that the CPU lacks. */
[[gnu::constructor]] static void
verify_requested_cpu_path ()
{
  const char *requested = getenv ("SPECENHANCE_CPU");
  if (!requested)
    return;
  if (!has_cpu_features_for (requested)) {
    printf ("1..0 # SKIP this CPU lacks the instructions of the %s path\n", requested);
    exit (EXIT_SUCCESS);
  }
#ifdef __x86_64__
  __builtin_cpu_init (); /* libgcc's constructor may not have run yet. */
#endif
  const char *selected = se_select_engine_ops ()->name;
  if (strcmp (requested, selected) != 0) {
    printf ("Bail out! The CPU supports SPECENHANCE_CPU=%s, but the library selected %s\n",
            requested, selected);
    exit (EXIT_FAILURE);
  }
}

bool
is_soak_enabled ()
{
  return getenv ("SPECENHANCE_SOAK") != nullptr;
}

void
set_check_context (const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  (void)vsnprintf (current_test.context, sizeof current_test.context, format, arguments);
  va_end (arguments);
}

/* Failures go to stderr, which is the only stream that `meson test --print-errorlogs` shows for a
 * TAP test. */
static void
print_check (FILE *stream, const char *status, double value, Range range, const char *expression,
             const char *file, int line)
{
  const char *last_slash = strrchr (file, '/');
  (void)fflush (stdout);
  (void)fprintf (stream, "# %s %s:%d: %s: %s = %.4g, range [%g, %g]\n", status,
                 last_slash ? last_slash + 1 : file, line, current_test.context, expression, value,
                 range.min, range.max);
}

void
check_range (double value, Range range, const char *expression, const char *file, int line)
{
  const bool passed = is_in_range (value, range);
  current_test.check_count++;
  failure_count += !passed;
  print_check (passed ? stdout : stderr, passed ? "pass" : "FAIL", value, range, expression, file,
               line);
}

/* Each expected failure has its own TAP result, so that its TODO directive does not apply to the
 * other checks of the test case. */
void
check_expected_failure (double value, Range goal, Range bound, const char *expression,
                        const char *file, int line)
{
  check_range (value, bound, expression, file, line);
  const bool passed = is_in_range (value, goal);
  unexpected_pass_count += passed;
  if (passed)
    print_check (stderr, "UNEXPECTED PASS", value, goal, expression, file, line);
  printf ("%s %d - %s: %s: %s # TODO value %.4g, goal [%g, %g]\n", passed ? "ok" : "not ok",
          ++result_count, current_test.name, current_test.context, expression, value, goal.min,
          goal.max);
}

void
skip_test (const char *reason)
{
  current_test.skip_reason = reason;
}

void
run_test (void (*test) (), const char *name)
{
  const char *filter = getenv ("SPECENHANCE_TEST_CASE");
  if (filter && !strstr (name, filter))
    return;
  selected_test_count++;
  current_test = (TestState){.name = name};
  const int earlier_failure_count = failure_count;
  test ();
  free_temporaries ();

  if (current_test.check_count == 0 && !current_test.skip_reason) {
    (void)fprintf (stderr, "# FAIL %s made no check\n", name);
    failure_count++;
  }
  if (failure_count > earlier_failure_count)
    printf ("not ok %d - %s\n", ++result_count, name);
  else if (current_test.skip_reason)
    printf ("ok %d - %s # SKIP %s\n", ++result_count, name, current_test.skip_reason);
  else
    printf ("ok %d - %s\n", ++result_count, name);
  current_test = (TestState){.name = "main"};
}

int
finish_tests ()
{
  if (selected_test_count == 0) {
    printf ("Bail out! No test case ran; check SPECENHANCE_TEST_CASE\n");
    return EXIT_FAILURE;
  }
  printf ("1..%d\n", result_count);
  return failure_count + unexpected_pass_count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int
run_test_group (const TestGroup *groups, int group_count, int argc, char **argv)
{
  for (int i = 0; argc > 1 && i < group_count; i++) {
    if (strcmp (groups[i].name, argv[1]) == 0) {
      groups[i].run (argc > 2 ? argv[2] : "");
      return finish_tests ();
    }
  }
  (void)fprintf (stderr, "Usage: %s GROUP [ARGUMENT]\nGroups:\n", argv[0]);
  for (int i = 0; i < group_count; i++)
    (void)fprintf (stderr, "  %s\n", groups[i].name);
  return EXIT_FAILURE;
}
