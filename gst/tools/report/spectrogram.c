/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "spectrogram.h"

#include <gst/fft/gstfft.h>

constexpr int MAX_COLUMN_COUNT = 2400;
constexpr int MAX_FFTS_PER_COLUMN = 4;
constexpr double FRAME_SECONDS = 0.032;
constexpr float HANN_SINE_GAIN = 0.25f; /* A unit sine's magnitude, over the FFT size. */

SeSpectrogram *
se_spectrogram_new (gint rate, gint channel_count)
{
  const gint row_count = gst_fft_next_fast_length ((gint)(FRAME_SECONDS * rate / 2));
  const SeSpectrogram self = {rate,
                              channel_count,
                              2 * row_count,
                              row_count,
                              0,
                              1,
                              g_new0 (gfloat, MAX_COLUMN_COUNT * row_count),
                              gst_fft_f32_new (2 * row_count, FALSE),
                              g_new (gfloat, 2 * row_count * channel_count)};
  return g_memdup2 (&self, sizeof self);
}

void
se_spectrogram_free (SeSpectrogram *self)
{
  gst_fft_f32_free (self->fft);
  g_free (self->powers);
  g_free (self->frame);
  g_free (self);
}

static void
merge_column_pairs (SeSpectrogram *self)
{
  const gint row_count = self->row_count;
  for (gint i = 0; i < MAX_COLUMN_COUNT * row_count; i++) {
    const gint source = i + i / row_count * row_count;
    self->powers[i] = i < MAX_COLUMN_COUNT / 2 * row_count
                          ? (self->powers[source] + self->powers[source + row_count]) / 2
                          : 0;
  }
  self->frames_per_column *= 2;
}

/* Adds the frame's power spectrum to its column's mean over frames and channels. */
static void
analyze_frame (SeSpectrogram *self)
{
  if (self->frame_count == (gint64)MAX_COLUMN_COUNT * self->frames_per_column)
    merge_column_pairs (self);
  const gint fft_count = MIN (self->frames_per_column, MAX_FFTS_PER_COLUMN);
  self->column_count = (gint)(self->frame_count / self->frames_per_column) + 1;
  if (self->frame_count++ % (self->frames_per_column / fft_count) != 0)
    return;
  const gfloat full_scale = HANN_SINE_GAIN * (gfloat)self->fft_size;
  const gfloat scale = 1 / (full_scale * full_scale * (gfloat)(fft_count * self->channel_count));
  gfloat *column = self->powers + (self->column_count - 1) * self->row_count;
  g_autofree GstFFTF32Complex *bins = g_new (GstFFTF32Complex, self->row_count + 1);
  for (gint channel = 0; channel < self->channel_count; channel++) {
    gst_fft_f32_window (self->fft, self->frame + channel * self->fft_size, GST_FFT_WINDOW_HANN);
    gst_fft_f32_fft (self->fft, self->frame + channel * self->fft_size, bins);
    for (gint row = 0; row < self->row_count; row++)
      column[row] += scale * (bins[row].r * bins[row].r + bins[row].i * bins[row].i);
  }
}

void
se_spectrogram_add (SeSpectrogram *self, const gfloat *samples, gint frame_count)
{
  for (gint i = 0; i < frame_count; i++) {
    for (gint channel = 0; channel < self->channel_count; channel++)
      self->frame[channel * self->fft_size + self->frame_length] = *samples++;
    self->frame_length = (self->frame_length + 1) % self->fft_size;
    if (self->frame_length == 0)
      analyze_frame (self);
  }
}
