/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The hard swish activation (Howard et al. 2019), and the gated linear unit that uses it. */
#pragma once

#include "nn/layer.h"

SE_INLINE Vec
compute_hard_swish (Vec x)
{
  return x * clamp (x * (1.0f / 6) + 0.5f, 0, 1);
}

SE_INLINE void
apply_hard_swish (float *values, int count)
{
  SE_FOR_VECTORS (i, count)
    store (values + i, compute_hard_swish (load (values + i)));
}

/* Each row of `values` has next.input_count gates followed by as many linear values. Quantises
 * hard_swish (gate) * value into `inputs`, for the layer `next`. */
SE_INLINE void
apply_glu (Layer next, QuantizedMatrix inputs, const float *values)
{
  SE_FOR_VECTORS (c, next.input_count) {
    const QuantParams params = get_quant_params (next, c);
    for (int row = 0; row < inputs.row_count; row++) {
      const float *gate = values + row * 2 * next.input_count + c;
      quantize_vector (inputs.data + row * inputs.stride + c, params,
                       compute_hard_swish (load (gate)) * load (gate + next.input_count));
    }
  }
}
