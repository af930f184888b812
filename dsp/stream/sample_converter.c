/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The format loops are plain C, which the compiler vectorises. */
#include "stream/sample_converter.h"

/* 16 kB of interleaved floats stay in the L1 cache while each channel passes over them. */
constexpr int BLOCK_VALUE_COUNT = 4096;

void
se_sample_converter_init (SeSampleConverter *self, SeArena *arena, const SeStreamInfo *stream,
                          int hop_size)
{
  self->stream = *stream;
  self->hop_size = hop_size;
  self->interleaved =
      se_arena_alloc_floats (arena, se_pad_count (hop_size) * stream->channel_count);
  self->formatted = se_arena_alloc (arena, hop_size * se_get_bytes_per_frame (stream));
}

static bool
zero_invalid_samples (float *values, int count)
{
  int has_invalid = 0;
  for (int i = 0; i < count; i++) {
    const bool is_valid = fabsf (values[i]) <= SE_MAX_SAMPLE_VALUE;
    values[i] = is_valid ? values[i] : 0;
    has_invalid |= !is_valid;
  }
  return !has_invalid;
}

static bool
convert_to_floats (SeSampleFormat format, const void *restrict source, float *restrict destination,
                   int count)
{
  switch (format) {
  case SE_FORMAT_S16:
    for (int i = 0; i < count; i++)
      destination[i] = (float)((const int16_t *)source)[i] * 0x1p-15f;
    return true;
  case SE_FORMAT_S32:
    for (int i = 0; i < count; i++)
      destination[i] = (float)((const int32_t *)source)[i] * 0x1p-31f;
    return true;
  case SE_FORMAT_F32:
    memcpy (destination, source, count * sizeof (float));
    break;
  case SE_FORMAT_F64:
    for (int i = 0; i < count; i++)
      destination[i] = (float)((const double *)source)[i];
    break;
  }
  return zero_invalid_samples (destination, count);
}

static inline float
saturate (float value, float minimum, float maximum)
{
  value = value > minimum ? value : minimum;
  return value < maximum ? value : maximum;
}

/* Adding `rounding_bias` leaves the nearest integer in the low bits. */
static inline int16_t
convert_to_int16 (float value)
{
  const float rounding_bias = 0x1.8p23f;
  const union {
    float value;
    uint32_t bits;
  } biased = {saturate (value * 0x1p15f + rounding_bias, rounding_bias + INT16_MIN,
                        rounding_bias + INT16_MAX)};
  return (int16_t)biased.bits;
}

/* 0x1.fffffep30f is the largest float below 2^31. */
static inline int32_t
convert_to_int32 (float value)
{
  return (int32_t)saturate (value * 0x1p31f + copysignf (0.5f, value), -0x1p31f, 0x1.fffffep30f);
}

static const void *
convert_from_floats (SeSampleFormat format, const float *restrict source,
                     void *restrict destination, int count)
{
  switch (format) {
  case SE_FORMAT_S16:
    for (int i = 0; i < count; i++)
      ((int16_t *)destination)[i] = convert_to_int16 (source[i]);
    break;
  case SE_FORMAT_S32:
    for (int i = 0; i < count; i++)
      ((int32_t *)destination)[i] = convert_to_int32 (source[i]);
    break;
  case SE_FORMAT_F32:
    return source;
  case SE_FORMAT_F64:
    for (int i = 0; i < count; i++)
      ((double *)destination)[i] = source[i];
    break;
  }
  return destination;
}

/* Returns the end of the block of samples from `first` that is transposed at once. */
static int
get_block_end (const SeSampleConverter *self, int first)
{
  const int end = first + BLOCK_VALUE_COUNT / self->stream.channel_count;
  return end < self->hop_size ? end : self->hop_size;
}

bool
se_sample_converter_deinterleave (SeSampleConverter *self, const void *hop, float *const *planes)
{
  const int channel_count = self->stream.channel_count;
  float *floats = channel_count == 1 ? planes[0] : self->interleaved;
  const bool is_valid =
      convert_to_floats (self->stream.format, hop, floats, self->hop_size * channel_count);

  if (channel_count == 2) {
    SE_FOR_VECTORS (n, self->hop_size) {
      const VecPair stereo = load_pairs (floats + 2 * n);
      store (planes[0] + n, stereo.even);
      store (planes[1] + n, stereo.odd);
    }
  } else if (channel_count > 2) {
    for (int first = 0, end; first < self->hop_size; first = end) {
      end = get_block_end (self, first);
      for (int c = 0; c < channel_count; c++)
        for (int n = first; n < end; n++)
          planes[c][n] = floats[n * channel_count + c];
    }
  }
  return is_valid;
}

const void *
se_sample_converter_interleave (SeSampleConverter *self, float *const *planes)
{
  const int channel_count = self->stream.channel_count;
  float *floats = channel_count == 1 ? planes[0] : self->interleaved;

  if (channel_count == 2) {
    SE_FOR_VECTORS (n, self->hop_size)
      store_pairs (floats + 2 * n, load (planes[0] + n), load (planes[1] + n));
  } else if (channel_count > 2) {
    for (int first = 0, end; first < self->hop_size; first = end) {
      end = get_block_end (self, first);
      for (int c = 0; c < channel_count; c++)
        for (int n = first; n < end; n++)
          floats[n * channel_count + c] = planes[c][n];
    }
  }
  return convert_from_floats (self->stream.format, floats, self->formatted,
                              self->hop_size * channel_count);
}
