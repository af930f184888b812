/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "loudness.h"

#include <math.h>

constexpr double ATTACK_SECONDS = 0.005;
constexpr double RELEASE_SECONDS = 0.06;
constexpr int HALF_TAPS = SE_INTERPOLATOR_TAPS / 2;
/* Between two samples under this fraction of the ceiling, no peak is searched for. */
constexpr float PEAK_SEARCH_THRESHOLD = 0.35f;

static void
append_silence (SeLoudness *self, gint frame_count)
{
  g_array_set_size (self->samples, self->samples->len + frame_count * self->channel_count);
}

SeLoudness *
se_loudness_new (const SeAudioFormat *format, gboolean has_lfe, gdouble gain_db, gdouble ceiling_db)
{
  SeLoudness *self = g_new (SeLoudness, 1);
  *self = (SeLoudness){format->channel_count,
                       (gint)(ATTACK_SECONDS * format->rate),
                       (gfloat)pow (10, gain_db / 20),
                       (gfloat)pow (10, ceiling_db / 20),
                       (gfloat)exp (-1 / (RELEASE_SECONDS * format->rate)),
                       .samples = g_array_new (FALSE, TRUE, sizeof (gfloat)),
                       .max_gains = g_array_new (FALSE, FALSE, sizeof (gfloat)),
                       .analyzed_count = HALF_TAPS,
                       .padding_count = HALF_TAPS,
                       .limiter_gain = 1,
                       .output = g_array_new (FALSE, FALSE, sizeof (gfloat)),
                       .meter = ebur128_init (format->channel_count, format->rate,
                                              EBUR128_MODE_I | EBUR128_MODE_HISTOGRAM)};
  append_silence (self, HALF_TAPS);
  /* A sinc with a Hann window, for each fractional position between two samples. */
  for (gint phase = 1; phase < SE_OVERSAMPLING; phase++)
    for (gint tap = 0; tap < SE_INTERPOLATOR_TAPS; tap++) {
      const gdouble x = G_PI * (tap - (HALF_TAPS - 1) - (gdouble)phase / SE_OVERSAMPLING);
      self->interpolator[phase - 1][tap] = (gfloat)(sin (x) / x * (1 + cos (x / HALF_TAPS)) / 2);
    }
  /* The channel weights of ITU-R BS.1770: 0 for LFE, 1.41 for surrounds, and otherwise 1. */
  const AVChannelLayout layout = se_get_channel_layout (format);
  const guint64 surrounds = format->mask & AV_CH_SIDE_LEFT ? AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT
                                                           : AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;
  for (gint i = 0; i < format->channel_count; i++) {
    const guint64 position =
        format->mask ? 1ULL << av_channel_layout_channel_from_index (&layout, i) : 0;
    ebur128_set_channel (self->meter, i,
                         has_lfe && position == AV_CH_LOW_FREQUENCY ? EBUR128_UNUSED
                         : position & surrounds                     ? EBUR128_LEFT_SURROUND
                                                                    : EBUR128_CENTER);
  }
  return self;
}

void
se_loudness_free (SeLoudness *self)
{
  g_array_unref (self->samples);
  g_array_unref (self->max_gains);
  g_array_unref (self->output);
  ebur128_destroy (&self->meter);
  g_free (self);
}

/* Returns the highest magnitude of any channel from frame `index` up to the next frame. */
static gfloat
measure_true_peak (const SeLoudness *self, gint index)
{
  const gint stride = self->channel_count;
  gfloat peak = 0;
  for (gint channel = 0; channel < stride; channel++) {
    const gfloat *sample = &g_array_index (self->samples, gfloat, index * stride + channel);
    if (MAX (fabsf (sample[0]), fabsf (sample[stride])) < PEAK_SEARCH_THRESHOLD * self->ceiling)
      continue;
    peak = fmaxf (peak, fabsf (sample[0]));
    for (gint phase = 0; phase < SE_OVERSAMPLING - 1; phase++) {
      gfloat sum = 0;
      for (gint tap = 0; tap < SE_INTERPOLATOR_TAPS; tap++)
        sum += self->interpolator[phase][tap] * sample[(tap - (HALF_TAPS - 1)) * stride];
      peak = fmaxf (peak, fabsf (sum));
    }
  }
  return peak;
}

/* Lowers max_gains to `gain` over the interpolator's span around `index`, with a ramp before. */
static void
limit_peak (SeLoudness *self, gint index, gfloat gain)
{
  gfloat *max_gains = (gfloat *)self->max_gains->data;
  const gint hold_start = index - HALF_TAPS;
  for (gint i = MAX (hold_start - self->attack_frame_count, 0); i <= index + HALF_TAPS; i++)
    max_gains[i] = MIN (max_gains[i], gain + (1 - gain) * (gfloat)MAX (hold_start - i, 0) /
                                                 (gfloat)self->attack_frame_count);
  self->has_limited = TRUE;
}

gint
se_loudness_process (SeLoudness *self, const gfloat *samples, gint frame_count)
{
  const gint stride = self->channel_count;
  const guint old_length = self->samples->len;
  append_silence (self, samples ? frame_count : HALF_TAPS);
  gfloat *pending = (gfloat *)self->samples->data;
  for (gint i = 0; samples && i < frame_count * stride; i++)
    pending[old_length + i] = isfinite (samples[i]) ? self->gain * samples[i] : 0;
  const gint pending_count = (gint)self->samples->len / stride;
  while ((gint)self->max_gains->len < pending_count)
    g_array_append_vals (self->max_gains, &(gfloat){1}, 1);
  for (; self->analyzed_count < pending_count - HALF_TAPS; self->analyzed_count++) {
    const gfloat peak = measure_true_peak (self, self->analyzed_count);
    if (peak > self->ceiling)
      limit_peak (self, self->analyzed_count, self->ceiling / peak);
  }

  const gint end =
      MAX (self->analyzed_count - (samples ? HALF_TAPS + self->attack_frame_count : 0), 0);
  const gint start = MIN (self->padding_count, end);
  gfloat *output = (gfloat *)g_array_set_size (self->output, (end - start) * stride + 1)->data;
  for (gint i = start; i < end; i++) {
    const gdouble released_gain = 1 - (1 - self->limiter_gain) * self->release_factor;
    self->limiter_gain = MIN (released_gain, g_array_index (self->max_gains, gfloat, i));
    for (gint channel = 0; channel < stride; channel++)
      output[(i - start) * stride + channel] =
          (gfloat)self->limiter_gain * pending[i * stride + channel];
  }
  ebur128_add_frames_float (self->meter, output, end - start);
  g_array_remove_range (self->samples, 0, end * stride);
  g_array_remove_range (self->max_gains, 0, end);
  self->analyzed_count -= end;
  self->padding_count -= start;
  return end - start;
}

gdouble
se_loudness_get_lufs (SeLoudness *self)
{
  gdouble lufs = -INFINITY;
  ebur128_loudness_global (self->meter, &lufs);
  return lufs;
}
