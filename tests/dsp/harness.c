/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The TAP output and exit status of the test harness itself. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "groups.h"

static double measured_value, other_value;

static void
check_sample_values ()
{
  CHECK_XFAIL (measured_value, AT_LEAST (10), AT_LEAST (5));
  CHECK (other_value == 1);
}

static void
run_no_checks ()
{
}

/* Runs `test` in a child process with SPECENHANCE_TEST_CASE=`filter`, and compares its exit status
 * and its TAP lines, without comments, with the expected ones. The child inherits the harness's
 * counters, so no test case may have finished before. */
static void
check_child_output (void (*test) (), const char *filter, int expected_status,
                    const char *expected_output)
{
  FILE *log = tmpfile ();
  (void)fflush (stdout);
  const pid_t child = log ? fork () : -1;
  if (child < 0)
    abort ();
  if (child == 0) {
    dup2 (fileno (log), STDOUT_FILENO);
    dup2 (fileno (log), STDERR_FILENO);
    setenv ("SPECENHANCE_TEST_CASE", filter, true);
    run_test (test, "sample");
    exit (finish_tests ());
  }
  int status;
  CHECK (waitpid (child, &status, 0) == child && WIFEXITED (status));
  CHECK_NEAR (WEXITSTATUS (status), expected_status, 0);

  char output[1000] = "", line[200];
  CHECK (fseek (log, 0, SEEK_SET) == 0);
  while (fgets (line, sizeof line, log))
    if (line[0] != '#')
      strncat (output, line, sizeof output - strlen (output) - 1);
  CHECK (strcmp (output, expected_output) == 0);
  CHECK (fclose (log) == 0);
}

#define TODO_LINE(value) " 1 - sample: : measured_value # TODO value " #value ", goal [10, inf]\n"

static void
results_are_reported_as_tap ()
{
  static const struct {
    const char *name;
    double measured_value, other_value;
    int status;
    const char *output;
  } cases[] = {
      {"expected failure", 7, 1, 0, "not ok" TODO_LINE (7) "ok 2 - sample\n1..2\n"},
      {"bound exceeded", 4, 1, 1, "not ok" TODO_LINE (4) "not ok 2 - sample\n1..2\n"},
      {"NaN", NAN, 1, 1, "not ok" TODO_LINE (nan) "not ok 2 - sample\n1..2\n"},
      {"other check fails", 7, 0, 1, "not ok" TODO_LINE (7) "not ok 2 - sample\n1..2\n"},
      {"unexpected pass", 11, 1, 1, "ok" TODO_LINE (11) "ok 2 - sample\n1..2\n"},
  };
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    set_check_context ("%s", cases[i].name);
    measured_value = cases[i].measured_value;
    other_value = cases[i].other_value;
    check_child_output (check_sample_values, "sam", cases[i].status, cases[i].output);
  }
  set_check_context ("no check");
  check_child_output (run_no_checks, "", 1, "not ok 1 - sample\n1..1\n");
  set_check_context ("not selected");
  check_child_output (run_no_checks, "other", 0, "1..0\n");
}

void
run_harness_tests (const char *)
{
  RUN_TEST (results_are_reported_as_tap);
}
