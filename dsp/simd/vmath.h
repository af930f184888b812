/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elementary functions on vectors, as minimax polynomials. tests/tools/fitting/approximations.py
 * fits the coefficients, and tests/dsp/vmath.c bounds the errors. */
#pragma once

#include "simd/simd.h"

constexpr double SE_PI = 3.14159265358979323846;
#define SE_ARRAY_LENGTH(array) ((int)(sizeof (array) / sizeof *(array)))

/* `coefficients` are in ascending order of degree. */
static inline Vec
evaluate_polynomial (Vec x, const float *coefficients, int count)
{
  Vec sum = splat (coefficients[count - 1]);
#pragma GCC unroll 32
  for (int i = count - 2; i >= 0; i--)
    sum = sum * x + coefficients[i];
  return sum;
}

/* Clamps `x` to +-`limit`. With a `limit` of at most 80, the result is finite and normal. */
static inline Vec
exp_with_limit (Vec x, float limit)
{
  static const float exp2_near_0[] = {1, 0.6931242f, 0.24024099f, 0.055906426f, 0.009582853f};
  const float rounding_bias = 0x1.8p23f; /* Adding it leaves the nearest integer in the low bits. */
  const Vec exponent = clamp (x, -limit, limit) * 1.44269504f;
  const Vec rounded = exponent + rounding_bias;
  const Vec remainder_term = evaluate_polynomial (exponent - (rounded - rounding_bias), exp2_near_0,
                                                  SE_ARRAY_LENGTH (exp2_near_0));
  return (Vec)((BitVec)remainder_term + ((BitVec)rounded << 23));
}

static inline Vec
vec_exp (Vec x)
{
  return exp_with_limit (x, 80);
}

/* Returns the natural logarithm of `x`, which must be positive and normal. */
static inline Vec
vec_log (Vec x)
{
  static const float log1p_over_x[] = {1.0000229f,  -0.50006473f, 0.33160722f,
                                       -0.2472176f, 0.23073836f,  -0.20171344f};
  const IntVec exponent = (IntVec)((BitVec)x - (BitVec)splat (2.0f / 3)) >> 23;
  const Vec remainder_term = (Vec)((BitVec)x - ((BitVec)exponent << 23)) - 1;
  return __builtin_convertvector (exponent, Vec) * 0.69314718f +
         remainder_term *
             evaluate_polynomial (remainder_term, log1p_over_x, SE_ARRAY_LENGTH (log1p_over_x));
}

/* A natural logarithm within 0.0061 (0.03 dB), at half the cost of vec_log. The bits of `x`, read
 * as an integer, interpolate linearly between the logarithms of powers of 2. The parabola with the
 * coefficient `curvature` corrects that, and makes it exact at a mantissa of 1.5. */
static inline Vec
log_approx (Vec x)
{
  constexpr int MANTISSA_RANGE = 1 << 23;
  constexpr int EXPONENT_BIAS = 127;
  const float ln2 = logf (2), curvature = 4 * (logf (1.5f) - ln2 / 2) / MANTISSA_RANGE;
  const Vec bits = __builtin_convertvector ((IntVec)x, Vec);
  const Vec fraction = __builtin_convertvector ((IntVec)x & (MANTISSA_RANGE - 1), Vec);
  return (bits * (ln2 / MANTISSA_RANGE) - EXPONENT_BIAS * ln2) +
         fraction * (curvature - fraction * (curvature / MANTISSA_RANGE));
}

static inline Vec
vec_sigmoid (Vec x)
{
  return 1 / (1 + vec_exp (-x));
}

/* A sigmoid whose odds, y / (1 - y), are within 0.15%. For |f| <= 1/2, 2^f is approximated by
 * (a + f) / (a - f), whose division merges with the sigmoid's. `a` makes it exact at f = +-1/2. */
static inline Vec
sigmoid_approx (Vec x)
{
  const float a = 2.9142137f, rounding_bias = 0x1.8p23f;
  const Vec exponent = clamp (x, -80, 80) * -1.44269504f;
  const Vec rounded = exponent + rounding_bias, f = exponent - (rounded - rounding_bias);
  return (a - f) / (a - f + (Vec)((BitVec)(a + f) + ((BitVec)rounded << 23)));
}

static inline Vec
tanh_approx (Vec x)
{
  return 2 * sigmoid_approx (2 * x) - 1;
}

/* One step of a first-order recursion. Unlike previous + weight * (input - previous), this form
 * stays positive when the two differ by many orders of magnitude. */
static inline Vec
update_recursive_average (Vec previous, Vec input, Vec smoothing_factor)
{
  return smoothing_factor * previous + (1 - smoothing_factor) * input;
}

/* Applies update_recursive_average to the vector at `state`, and stores and returns the result. */
static inline Vec
update_average_in_place (float *state, Vec input, float smoothing_factor)
{
  const Vec next = update_recursive_average (load (state), input, splat (smoothing_factor));
  store (state, next);
  return next;
}
