/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of models. Each framing has its own weights for the graph in graph.c. */
#pragma once

#include "base/params.h"
#include "learned/layout.h"

const SeWeights *se_get_model_weights (SeFraming framing);

/* Makes enhancers that are created later use `file`, of `size` bytes, in place of the built-in
 * weights for `framing`, so that an export can be tested without a rebuild. `file` must outlive
 * them. Not thread-safe. Returns false and sets `error` if the header or the size is invalid. */
bool se_set_model_weights (SeFraming framing, const SeWeights *file, size_t size,
                           const char **error);
