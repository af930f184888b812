/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Interference and upstream processing, applied to test signals. The units are those of signals.h.
 */
#pragma once

#include "signals.h"

Audio make_rumble (int rate, double seconds, double level_db, uint64_t seed);

/* Adds 20 harmonics of `hz`. The first is at `level_db`, and the others fall by 4.2 dB per octave.
 */
Audio add_harmonic_buzz (Audio audio, double level_db, double hz);

/* Mains hum with `harmonic_count` harmonics of `hz`, from `first_harmonic` in steps of
 * `harmonic_step`. They fall by 3 dB per octave, and the fundamental varies sinusoidally by
 * `drift_hz` with a period of 10 s. */
typedef struct {
  double hz, drift_hz;
  int first_harmonic, harmonic_step, harmonic_count;
} HumSpec;

Audio make_hum (int rate, double seconds, double level_db, HumSpec spec);

Audio mute_audio (Audio audio, double start, double end);
Audio apply_interval_gain_db (Audio audio, double start, double end, double gain_db);

/* A first-order high-pass filter with its pole at 0.99. */
Audio filter_dc (Audio audio);

/* Imitates MP3 or AAC at a low bit rate, which zero different bands from 5 to 8 kHz in each frame.
 */
Audio add_spectral_holes (Audio audio, uint64_t seed);
