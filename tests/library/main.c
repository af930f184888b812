/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "fixture.h"

int
main (int argc, char **argv)
{
  static const TestGroup groups[] = {
      {"stream", run_stream_tests},
      {"options", run_option_tests},
      {"threads", run_thread_tests},
#ifdef LADSPA_PLUGIN_PATH
      {"ladspa", run_ladspa_tests},
#endif
  };
  return run_test_group (groups, ARRAY_LENGTH (groups), argc, argv);
}
