/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A high-resolution spectrum of the steady sinusoids in the last second of a channel's STFT, up to
 * 2 kHz. Its points, about 0.5 Hz apart, are called cells to distinguish them from STFT bins. */
#pragma once

#include "base/frame.h"

typedef struct {
  double cell_hz;
  double frame_seconds; /* between the stored frames */

  /* These are set by se_line_spectrum_analyse, and are valid until it runs for any channel. */
  const float *scores; /* per cell: its power over the mean for its bin */
  float mean_power,
      background_power; /* summed over the bins; see se_line_spectrum_get_background */
} SeLines;

typedef struct SeLineSpectrum SeLineSpectrum;

SeLineSpectrum *se_line_spectrum_new (SeArena *arena, const SeParams *params)
    SE_PER_CPU (se_line_spectrum_new);

/* The result has the lifetime of `spectrum`. */
const SeLines *se_line_spectrum_get_lines (const SeLineSpectrum *spectrum)
    SE_PER_CPU (se_line_spectrum_get_lines);

/* Discards the stored frames. */
void se_line_spectrum_clear (SeLineSpectrum *spectrum) SE_PER_CPU (se_line_spectrum_clear);

/* Takes every STFT frame. Returns true if `frame` was stored and its window is full. */
bool se_line_spectrum_push_frame (SeLineSpectrum *spectrum, const SeSpectrum *frame)
    SE_PER_CPU (se_line_spectrum_push_frame);

void se_line_spectrum_analyse (SeLineSpectrum *spectrum) SE_PER_CPU (se_line_spectrum_analyse);

/* Returns the power that a sinusoid at `cell` has in its bin, or 0 if there is no such cell. */
float se_line_spectrum_get_power (const SeLineSpectrum *spectrum, int cell)
    SE_PER_CPU (se_line_spectrum_get_power);

/* Returns true if `cell` holds only the leakage of a sinusoid in another bin. */
bool se_line_spectrum_is_alias (const SeLineSpectrum *spectrum, int cell)
    SE_PER_CPU (se_line_spectrum_is_alias);

/* Returns the harmonic mean over time of the power of the three bins around `cell`. Speech hardly
 * raises it. */
float se_line_spectrum_get_background (const SeLineSpectrum *spectrum, int cell)
    SE_PER_CPU (se_line_spectrum_get_background);
