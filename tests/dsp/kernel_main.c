/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* kernel-tests-CPU: the tests that call the internal functions of one CPU path. */
#include "check.h"
#include "groups.h"

int
main (int argc, char **argv)
{
  static const TestGroup groups[] = {
      {"vmath", run_vmath_tests},
      {"gains", run_gain_tests},
      {"eigen", run_eigen_tests},
  };
  return run_test_group (groups, ARRAY_LENGTH (groups), argc, argv);
}
