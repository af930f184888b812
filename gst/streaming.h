/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes input buffers through the enhancer and pushes the output, with its timestamps, messages
 * and metas. These functions run on the streaming thread. */
#pragma once

#include "gstspecenhance.h"

/* Processes `input`, and pushes the output samples that it completes. */
GstFlowReturn se_streaming_process (GstSpecEnhance *self, GstBuffer *input);

/* Pushes all buffered samples, and deactivates the timeline. `reason` is for the debug log. */
GstFlowReturn se_streaming_drain (GstSpecEnhance *self, const gchar *reason);
