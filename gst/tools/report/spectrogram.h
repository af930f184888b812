/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A power spectrogram of the whole band, in constant memory for any duration. */
#pragma once

#include <gst/fft/gstfftf32.h>

typedef struct {
  gint rate, channel_count, fft_size;
  gint row_count; /* Bins from 0 Hz up. */
  gint column_count, frames_per_column;
  gfloat *powers; /* By column, then row. A full-scale sine has a power of 1. */

  GstFFTF32 *fft;
  gfloat *frame; /* By channel, then sample. */
  gint frame_length;
  gint64 frame_count;
} SeSpectrogram;

SeSpectrogram *se_spectrogram_new (gint rate, gint channel_count);
void se_spectrogram_free (SeSpectrogram *self);
void se_spectrogram_add (SeSpectrogram *self, const gfloat *samples, gint frame_count);
