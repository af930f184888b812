/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Interpolation in small tables. */
#pragma once

/* Returns the piecewise-linear function through the points (xs[i], ys[i]) at `x`. It is constant
 * outside their range. */
static inline float
se_interpolate_linear (double x, const float *xs, const float *ys, int point_count)
{
  for (int i = 1; i < point_count; i++)
    if (x < xs[i])
      return x < xs[0]
                 ? ys[0]
                 : (float)(ys[i - 1] + (x - xs[i - 1]) / (xs[i] - xs[i - 1]) * (ys[i] - ys[i - 1]));
  return ys[point_count - 1];
}
