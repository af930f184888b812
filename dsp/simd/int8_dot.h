/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 8-bit dot products for each instruction set. All of them give the same integer sums.
 *
 * An input is 0 to 255, stored in the representation that the CPU multiplies fastest. Weights are
 * signed, in groups of four consecutive inputs of one output. Of eight consecutive inputs, indices
 * 0, 1, 4 and 5 share a 16-bit accumulator, and so do 2, 3, 6 and 7. To prevent saturation, the
 * weights of each sign in such a set must sum to at most 128 in magnitude. */
#pragma once

#include "simd/simd.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

typedef uint8_t SeQuantized;

/* Each instruction set defines:
 * store_quantized      rounds a vector, clamps it to [0, 255] and stores it;
 * accumulate_dot       adds the products of SE_DOT_INPUT_COUNT inputs to SE_LANES sums; `stride` is
 *                      the distance in bytes between the weights of consecutive input groups;
 * SE_DOT_INPUT_OFFSET  the value that the stored representation subtracts from each input;
 * SE_DOT_SUM_COUNT     the number of accumulator vectors that fit in registers;
 * SE_DOT_COLUMN_COUNT  the preferred width of a tile, in vectors.
 *
 * One that defines SE_DOT_HAS_ROW_PAIRS multiplies two rows of inputs at once, with
 * accumulate_row_pair and transpose_row_pair. */

static inline int32_t
load_int32 (const SeQuantized *source)
{
  int32_t word;
  memcpy (&word, source, sizeof word);
  return word;
}

#ifdef __SSE2__
enum { SE_DOT_INPUT_OFFSET = 0 };

#if SE_LANES == 16
typedef __m512i SeIntRegister;
#define SE_INTRINSIC(operation) _mm512_##operation

static inline void
store_quantized (SeQuantized *destination, Vec value)
{
  _mm_storeu_si128 ((__m128i *)destination,
                    _mm512_cvtusepi32_epi8 (_mm512_cvtps_epi32 (clamp_min (value, 0))));
}

#elif SE_LANES == 8
typedef __m256i SeIntRegister;
#define SE_INTRINSIC(operation) _mm256_##operation

static inline void
store_quantized (SeQuantized *destination, Vec value)
{
  const __m256i rounded = _mm256_cvtps_epi32 (value);
  const __m128i packed =
      _mm_packs_epi32 (_mm256_castsi256_si128 (rounded), _mm256_extracti128_si256 (rounded, 1));
  _mm_storel_epi64 ((__m128i *)destination, _mm_packus_epi16 (packed, packed));
}

#else
typedef __m128i SeIntRegister;
#define SE_INTRINSIC(operation) _mm_##operation

static inline void
store_quantized (SeQuantized *destination, Vec value)
{
  const __m128i rounded = _mm_cvtps_epi32 (value), packed = _mm_packs_epi32 (rounded, rounded);
  const int32_t word = _mm_cvtsi128_si32 (_mm_packus_epi16 (packed, packed));
  memcpy (destination, &word, sizeof word);
}

#endif

static inline SeIntRegister
broadcast_input_group (const SeQuantized *inputs)
{
  return SE_INTRINSIC (set1_epi32) (load_int32 (inputs));
}

static inline SeIntRegister
load_weights (const int8_t *weights)
{
  SeIntRegister bytes;
  memcpy (&bytes, weights, sizeof bytes);
  return bytes;
}

#if SE_LANES == 16 ? defined(__AVX512VNNI__) : defined(__AVXVNNI__)
/* With 16 registers, a tile of 12 sums needs all of them, and GCC then keeps a sum on the stack. */
enum {
  SE_DOT_INPUT_COUNT = 4,
  SE_DOT_SUM_COUNT = SE_LANES == 16 ? 24 : 10,
  SE_DOT_COLUMN_COUNT = SE_LANES == 16 ? 4 : 2
};

static inline IntVec
accumulate_dot (IntVec sums, const SeQuantized *inputs, const int8_t *weights, int stride)
{
  return (IntVec)SE_INTRINSIC (dpbusd_epi32) ((SeIntRegister)sums, broadcast_input_group (inputs),
                                              load_weights (weights));
}
#elif defined(__SSSE3__)
enum {
  SE_DOT_INPUT_COUNT = 8,
  SE_DOT_SUM_COUNT = SE_LANES == 16 ? 16 : 8,
  SE_DOT_COLUMN_COUNT = SE_LANES == 16 ? 4 : 2
};

static inline SeIntRegister
multiply_add_pairs (const SeQuantized *inputs, const int8_t *weights)
{
  return SE_INTRINSIC (maddubs_epi16) (broadcast_input_group (inputs), load_weights (weights));
}

static inline IntVec
accumulate_dot (IntVec sums, const SeQuantized *inputs, const int8_t *weights, int stride)
{
  const SeIntRegister set_sums = SE_INTRINSIC (add_epi16) (
      multiply_add_pairs (inputs, weights), multiply_add_pairs (inputs + 4, weights + stride));
  return (IntVec)SE_INTRINSIC (add_epi32) (
      (SeIntRegister)sums, SE_INTRINSIC (madd_epi16) (set_sums, SE_INTRINSIC (set1_epi16) (1)));
}
#else
enum { SE_DOT_INPUT_COUNT = 4, SE_DOT_SUM_COUNT = 8, SE_DOT_COLUMN_COUNT = 2 };

static inline IntVec
accumulate_dot (IntVec sums, const SeQuantized *inputs, const int8_t *weights, int stride)
{
  const __m128i x = broadcast_input_group (inputs), w = load_weights (weights);
  const __m128i even =
      _mm_madd_epi16 (x & _mm_set1_epi16 (255), _mm_srai_epi16 (_mm_slli_epi16 (w, 8), 8));
  const __m128i odd = _mm_madd_epi16 (_mm_srli_epi16 (x, 8), _mm_srai_epi16 (w, 8));
  return (IntVec)_mm_add_epi32 (_mm_add_epi32 ((__m128i)sums, even), odd);
}
#endif

#elif defined(__aarch64__)
/* NEON multiplies only signed by signed bytes, so inputs are stored minus 128. */
enum { SE_DOT_INPUT_OFFSET = 128, SE_DOT_SUM_COUNT = 16 };

#if defined(__ARM_FEATURE_MATMUL_INT8) && defined(__ARM_FEATURE_DOTPROD)
#define SE_DOT_HAS_ROW_PAIRS
/* A tall tile shares the shuffles of the weights among more rows. For 16 inputs, 8 rows by 2
 * vectors take 32 matrix products and 16 shuffles, in place of 64 dot products. */
enum { SE_DOT_COLUMN_COUNT = 2 };

/* Converts the sums of four outputs for two rows to two 2 by 2 matrices, for outputs 0 and 1 and
 * for outputs 2 and 3, or converts them back. */
static inline void
transpose_row_pair (IntVec *first, IntVec *second)
{
  const IntVec a = *first, b = *second;
  *first = __builtin_shufflevector (a, b, 0, 1, 4, 5);
  *second = __builtin_shufflevector (a, b, 2, 3, 6, 7);
}

/* As accumulate_dot, for transposed sums and two rows of `inputs`, `row_stride` bytes apart. */
static inline void
accumulate_row_pair (IntVec *first, IntVec *second, const SeQuantized *inputs, int row_stride,
                     const int8_t *weights, int stride)
{
  IntVec rows[2];
  memcpy (&rows[0], inputs, sizeof *rows);
  memcpy (&rows[1], inputs + row_stride, sizeof *rows);
  transpose_row_pair (&rows[0], &rows[1]);
  for (int half = 0; half < 2; half++) {
    IntVec low, high;
    memcpy (&low, weights + 2 * half * stride, sizeof low);
    memcpy (&high, weights + (2 * half + 1) * stride, sizeof high);
    *first = vmmlaq_s32 (*first, (int8x16_t)rows[half], (int8x16_t)vzip1q_s32 (low, high));
    *second = vmmlaq_s32 (*second, (int8x16_t)rows[half], (int8x16_t)vzip2q_s32 (low, high));
  }
}
#else
enum { SE_DOT_COLUMN_COUNT = 4 };
#endif

static inline void
store_quantized (SeQuantized *destination, Vec value)
{
  const int16x4_t packed = vqmovn_s32 (vcvtnq_s32_f32 (value - SE_DOT_INPUT_OFFSET));
  const int32_t word =
      vget_lane_s32 (vreinterpret_s32_s8 (vqmovn_s16 (vcombine_s16 (packed, packed))), 0);
  memcpy (destination, &word, sizeof word);
}

static inline int8x16_t
broadcast_input_group (const SeQuantized *inputs)
{
  return vreinterpretq_s8_s32 (vdupq_n_s32 (load_int32 (inputs)));
}

#ifdef __ARM_FEATURE_DOTPROD
enum { SE_DOT_INPUT_COUNT = 16 };

static inline IntVec
accumulate_dot (IntVec sums, const SeQuantized *inputs, const int8_t *weights, int stride)
{
  const int8x16_t x = vld1q_s8 ((const int8_t *)inputs);
  sums = vdotq_laneq_s32 (sums, vld1q_s8 (weights), x, 0);
  sums = vdotq_laneq_s32 (sums, vld1q_s8 (weights + stride), x, 1);
  sums = vdotq_laneq_s32 (sums, vld1q_s8 (weights + 2 * stride), x, 2);
  return vdotq_laneq_s32 (sums, vld1q_s8 (weights + 3 * stride), x, 3);
}
#else
enum { SE_DOT_INPUT_COUNT = 8 };

static inline IntVec
accumulate_dot (IntVec sums, const SeQuantized *inputs, const int8_t *weights, int stride)
{
  const int8x16_t x0 = broadcast_input_group (inputs), x1 = broadcast_input_group (inputs + 4);
  const int8x16_t w0 = vld1q_s8 (weights), w1 = vld1q_s8 (weights + stride);
  const int16x8_t low =
      vmlal_s8 (vmull_s8 (vget_low_s8 (x0), vget_low_s8 (w0)), vget_low_s8 (x1), vget_low_s8 (w1));
  const int16x8_t high = vmlal_high_s8 (vmull_high_s8 (x0, w0), x1, w1);
  return vpadalq_s16 (sums, vpaddq_s16 (low, high));
}
#endif

#else
enum {
  SE_DOT_INPUT_COUNT = 4,
  SE_DOT_INPUT_OFFSET = 0,
  SE_DOT_SUM_COUNT = 4,
  SE_DOT_COLUMN_COUNT = 1
};

static inline void
store_quantized (SeQuantized *destination, Vec value)
{
  const Vec clamped = clamp (value, 0, 255) + 0.5f;
  for (int lane = 0; lane < SE_LANES; lane++)
    destination[lane] = (SeQuantized)clamped[lane];
}

static inline IntVec
accumulate_dot (IntVec sums, const SeQuantized *inputs, const int8_t *weights, int stride)
{
  BitVec words; /* Each lane has the four weights of one output, in little-endian order. */
  memcpy (&words, weights, sizeof words);
  for (int i = 0; i < 4; i++)
    sums += (int32_t)inputs[i] * ((IntVec)(words << (24 - 8 * i)) >> 24);
  return sums;
}
#endif
