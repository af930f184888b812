/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library selects the CPU path that matches the CPU's feature flags. */
#include <string.h>

#include "cpu_features.h"
#include "groups.h"
#include "run.h"

static void
check_selected_path (const char *requested, const char *expected)
{
  Run run = make_textbook_run ();
  select_cpu_path (requested);
  enhance_and_record (&run, make_silence (16000, 0.1));
  set_check_context ("expected %s, selected %s", expected, run.cpu_path);
  CHECK (strcmp (run.cpu_path, expected) == 0);
}

static void
fastest_supported_path_is_the_default ()
{
  const char *paths[MAX_CPU_PATH_COUNT];
  const int path_count = get_runnable_cpu_paths (paths);
  check_selected_path (nullptr, paths[path_count - 1]);
}

static void
each_supported_path_can_be_selected ()
{
  const char *paths[MAX_CPU_PATH_COUNT];
  const int path_count = get_runnable_cpu_paths (paths);
  for (int i = 0; i < path_count; i++)
    check_selected_path (paths[i], paths[i]);
}

void
run_dispatch_tests (const char *)
{
  RUN_TEST (fastest_supported_path_is_the_default);
  RUN_TEST (each_supported_path_can_be_selected);
}
