/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector type of the instruction set that this file is being compiled for.
 * The compiler's vector extension provides the operators, and this file defines other operations.
 */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

/* SE_PER_CPU sets a declaration's symbol name to `name` with the suffix SE_CPU, so that the copies
 * for different instruction sets can be linked together. */
#define SE_STRINGIFY_TOKENS(text) #text
#define SE_STRINGIFY(macro) SE_STRINGIFY_TOKENS (macro)
#define SE_PER_CPU(name)                                                                           \
  __asm__ (SE_STRINGIFY (__USER_LABEL_PREFIX__) #name "_" SE_STRINGIFY (SE_CPU))

/* Builtins replace <immintrin.h>, which takes several times longer to parse than any source file.
 */
#if defined(__AVX512BW__)
#define SE_LANES 16
#define SE_EACH_LANE(f)                                                                            \
  f (0), f (1), f (2), f (3), f (4), f (5), f (6), f (7), f (8), f (9), f (10), f (11), f (12),    \
      f (13), f (14), f (15)
#define SE_CURRENT_ROUNDING 4
#ifdef __clang__
#define SE_NATIVE(operation, ...)                                                                  \
  __builtin_ia32_##operation##ps512 (__VA_ARGS__, SE_CURRENT_ROUNDING)
#else
#define SE_NATIVE(operation, ...)                                                                  \
  __builtin_ia32_##operation##ps512_mask (__VA_ARGS__, (Vec){}, -1, SE_CURRENT_ROUNDING)
#endif
#elif defined(__AVX2__)
#define SE_LANES 8
#define SE_EACH_LANE(f) f (0), f (1), f (2), f (3), f (4), f (5), f (6), f (7)
#define SE_NATIVE(operation, ...) __builtin_ia32_##operation##ps256 (__VA_ARGS__)
#else
#define SE_LANES 4
#define SE_EACH_LANE(f) f (0), f (1), f (2), f (3)
#if defined(__SSE2__)
#include <xmmintrin.h>
#define SE_NATIVE(operation, ...) _mm_##operation##_ps (__VA_ARGS__)
#elif defined(__aarch64__)
#include <arm_neon.h>
#define SE_NATIVE(operation, ...) v##operation##q_f32 (__VA_ARGS__)
#endif
#endif

typedef float Vec __attribute__ ((vector_size (SE_LANES * sizeof (float))));
typedef int32_t IntVec __attribute__ ((vector_size (sizeof (Vec))));
typedef uint32_t BitVec __attribute__ ((vector_size (sizeof (Vec))));

/* Steps `k` over `count` floats a vector at a time. The last vector extends into the padding. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares k. */
#define SE_FOR_VECTORS(k, count) for (int k = 0, k##_end = (count); (k) < k##_end; (k) += SE_LANES)

#define SE_SHUFFLE(a, b, source_of) __builtin_shufflevector (a, b, SE_EACH_LANE (source_of))

#define SE_LANE_IDENTITY(i) (i)
#define SE_LANE_REVERSED(i) (SE_LANES - 1 - (i))
#define SE_LANE_EVEN(i) (2 * (i))
#define SE_LANE_ODD(i) (2 * (i) + 1)
/* A quad is four lanes, or 128 bits. A shuffle within quads is cheaper than one across them. */
#define SE_LANE_EVEN_IN_QUAD(i) ((i) / 4 * 4 + (i) % 2 * 2 + (i) / 2 % 2 * SE_LANES)
#define SE_LANE_ODD_IN_QUAD(i) (SE_LANE_EVEN_IN_QUAD (i) + 1)
#define SE_LANE_EVEN_QUAD(i) ((i) / 4 * 8 + (i) % 4)
#define SE_LANE_ODD_QUAD(i) (SE_LANE_EVEN_QUAD (i) + 4)
#define SE_LANE_ZIP_LOW(i) ((i) / 2 + (i) % 2 * SE_LANES)
#define SE_LANE_ZIP_HIGH(i) (SE_LANE_ZIP_LOW (i) + SE_LANES / 2)

/* Unlike memcpy, an access through this type cannot alias the pointers that a loop reads. */
typedef Vec UnalignedVec __attribute__ ((aligned (sizeof (float))));

static inline Vec
load (const float *source)
{
  return *(const UnalignedVec *)source;
}

static inline void
store (float *destination, Vec value)
{
  *(UnalignedVec *)destination = value;
}

static inline Vec
splat (float value)
{
  return value - (Vec){};
}

/* Returns `if_true` in the lanes where the comparison result `mask` is set, and `if_false`
 * elsewhere. */
static inline Vec
select_lanes (IntVec mask, Vec if_true, Vec if_false)
{
  return (Vec)((mask & (IntVec)if_true) | (~mask & (IntVec)if_false));
}

/* Returns 1 in the lanes where the comparison result `mask` is set, and 0 elsewhere. */
static inline Vec
mask_to_float (IntVec mask)
{
  return (Vec)(mask & (IntVec)splat (1));
}

#ifdef SE_NATIVE
#define vec_min(a, b) ((Vec)SE_NATIVE (min, a, b))
#define vec_max(a, b) ((Vec)SE_NATIVE (max, a, b))
#ifdef __clang__
#define vec_sqrt(a) __builtin_elementwise_sqrt (a)
#else
#define vec_sqrt(a) ((Vec)SE_NATIVE (sqrt, a))
#endif
#else
static inline Vec
vec_min (Vec a, Vec b)
{
  return select_lanes (a < b, a, b);
}

static inline Vec
vec_max (Vec a, Vec b)
{
  return select_lanes (a > b, a, b);
}

static inline Vec
vec_sqrt (Vec a)
{
  return (Vec){sqrtf (a[0]), sqrtf (a[1]), sqrtf (a[2]), sqrtf (a[3])};
}
#endif

static inline Vec
clamp_min (Vec value, float minimum)
{
  return vec_max (value, splat (minimum));
}

static inline Vec
clamp_max (Vec value, float maximum)
{
  return vec_min (value, splat (maximum));
}

static inline Vec
clamp (Vec value, float minimum, float maximum)
{
  return clamp_max (clamp_min (value, minimum), maximum);
}

static inline Vec
vec_abs (Vec value)
{
  return (Vec)((IntVec)value & INT32_MAX);
}

static inline Vec
reverse_lanes (Vec value)
{
  return SE_SHUFFLE (value, value, SE_LANE_REVERSED);
}

static inline IntVec
get_lane_indices ()
{
  return (IntVec){SE_EACH_LANE (SE_LANE_IDENTITY)};
}

/* Returns the sums of adjacent quads: those of `a`, followed by those of `b`. */
static inline Vec
add_adjacent_quads (Vec a, Vec b)
{
  return SE_SHUFFLE (a, b, SE_LANE_EVEN_QUAD) + SE_SHUFFLE (a, b, SE_LANE_ODD_QUAD);
}

static inline float
sum_lanes (Vec value)
{
  for (int width = SE_LANES; width > 4; width /= 2)
    value = add_adjacent_quads (value, value);
  return (value[0] + value[2]) + (value[1] + value[3]);
}

/* Returns a vector whose lane i is the sum of the lanes of `values[i]`, for SE_LANES vectors. It
 * overwrites `values`, as a ring buffer in which pairs are reduced until one vector is left. */
static inline Vec
sum_lanes_of_vectors (Vec *values)
{
#pragma GCC unroll 16
  for (int i = 0; i < SE_LANES - 1; i++) {
    const Vec a = values[2 * i % SE_LANES], b = values[(2 * i + 1) % SE_LANES];
    /* The first two levels leave, in each quad, one partial sum for each of four vectors. */
    values[i] = i < SE_LANES / 2 + SE_LANES / 4 ? SE_SHUFFLE (a, b, SE_LANE_EVEN_IN_QUAD) +
                                                      SE_SHUFFLE (a, b, SE_LANE_ODD_IN_QUAD)
                                                : add_adjacent_quads (a, b);
  }
  return values[SE_LANES - 2];
}

/* The deinterleaved elements of SE_LANES pairs, such as complex numbers or stereo samples. */
typedef struct {
  Vec even, odd;
} VecPair;

static inline VecPair
load_pairs (const float *source)
{
  const Vec low = load (source), high = load (source + SE_LANES);
  return (VecPair){SE_SHUFFLE (low, high, SE_LANE_EVEN), SE_SHUFFLE (low, high, SE_LANE_ODD)};
}

static inline void
store_pairs (float *destination, Vec even, Vec odd)
{
  store (destination, SE_SHUFFLE (even, odd, SE_LANE_ZIP_LOW));
  store (destination + SE_LANES, SE_SHUFFLE (even, odd, SE_LANE_ZIP_HIGH));
}
