/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The list of input files, the names of their outputs, and the thread pool that cleans them. */
#pragma once

#include "options.h"

/* Returns whether no file failed. `noise_profile` is from --noise-from FILE, or is unset. */
gboolean se_run_batch (const SeOptions *options, const GValue *noise_profile);
