/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which CPU paths must run here, determined independently of dsp/stream/dispatch.c. */
#pragma once

constexpr int MAX_CPU_PATH_COUNT = 8;

/* Whether the CPU and the operating system support the path. Aborts if `path_name` is unknown. */
bool has_cpu_features_for (const char *path_name);

/* Fills `path_names` with the paths that are both built and supported, from the slowest (baseline)
 * to the fastest, and returns their count. */
int get_runnable_cpu_paths (const char *path_names[MAX_CPU_PATH_COUNT]);
