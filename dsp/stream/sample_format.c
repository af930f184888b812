/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Operations on interleaved samples in the stream's own format. */
#include "stream/sample_format.h"

#include <math.h>

/* Independent partial sums let the compiler vectorise se_compute_mean_square. */
constexpr int PARTIAL_SUM_COUNT = 8;

size_t
se_get_bytes_per_frame (const SeStreamInfo *stream)
{
  static const size_t value_bytes[] = {
      [SE_FORMAT_S16] = 2, [SE_FORMAT_S32] = 4, [SE_FORMAT_F32] = 4, [SE_FORMAT_F64] = 8};
  return value_bytes[stream->format] * stream->channel_count;
}

static inline double
read_sample (SeSampleFormat format, const void *data, size_t i)
{
  switch (format) {
  case SE_FORMAT_S16:
    return ((const int16_t *)data)[i] * 0x1p-15;
  case SE_FORMAT_S32:
    return ((const int32_t *)data)[i] * 0x1p-31;
  case SE_FORMAT_F32:
    return ((const float *)data)[i];
  default:
    return ((const double *)data)[i];
  }
}

double
se_compute_mean_square (const SeStreamInfo *stream, const void *data, size_t sample_count)
{
  const SeSampleFormat format = stream->format;
  const size_t value_count = sample_count * stream->channel_count;
  double sums[PARTIAL_SUM_COUNT] = {}, sum = 0;
  size_t i = 0;
  for (; i + PARTIAL_SUM_COUNT <= value_count; i += PARTIAL_SUM_COUNT)
    for (size_t j = 0; j < PARTIAL_SUM_COUNT; j++)
      sums[j] += read_sample (format, data, i + j) * read_sample (format, data, i + j);
  for (; i < value_count; i++)
    sum += read_sample (format, data, i) * read_sample (format, data, i);
  for (size_t j = 0; j < PARTIAL_SUM_COUNT; j++)
    sum += sums[j];
  return sum / (double)value_count;
}

static void
write_sample (SeSampleFormat format, void *data, size_t i, double value)
{
  switch (format) {
  case SE_FORMAT_S16:
    ((int16_t *)data)[i] = (int16_t)lrint (value * 0x1p15);
    break;
  case SE_FORMAT_S32:
    ((int32_t *)data)[i] = (int32_t)lrint (value * 0x1p31);
    break;
  case SE_FORMAT_F32:
    ((float *)data)[i] = (float)value;
    break;
  case SE_FORMAT_F64:
    ((double *)data)[i] = value;
    break;
  }
}

/* The weights sum to 1, so the result never exceeds the larger of the two samples. */
void
se_cross_fade (const SeStreamInfo *stream, void *out, const void *previous, int sample_count,
               int fade_offset, int fade_length)
{
  for (size_t i = 0; i < (size_t)sample_count * stream->channel_count; i++) {
    const size_t position = fade_offset + i / stream->channel_count;
    const double x = ((double)position + 0.5) / fade_length, weight = x * x * (3 - 2 * x);
    const double old_value = read_sample (stream->format, previous, i),
                 new_value = read_sample (stream->format, out, i);
    /* Equal samples are skipped, so bypass stays bit-exact, and invalid samples in `previous` are
     * not mixed in. */
    if (old_value != new_value && fabs (old_value) <= SE_MAX_SAMPLE_VALUE)
      write_sample (stream->format, out, i, old_value + weight * (new_value - old_value));
  }
}
