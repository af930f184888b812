/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mono test signals, operations on them, and measures. Levels are mean squares in dB relative to
 * full scale, and times are in seconds. */
#pragma once

#include <stdint.h>

constexpr double PI = 3.14159265358979323846;
#define ARRAY_LENGTH(array) ((int)(sizeof (array) / sizeof *(array)))

typedef struct {
  float *samples;
  int length; /* in samples */
  int rate;   /* in Hz */
} Audio;

/* Zeroed memory that is valid until free_temporaries. Every Audio's samples are allocated here. */
void *allocate_temporary (int count, int size);
void free_temporaries ();

/* Returns a value in (0, 1) and advances `state`. The sequence is the same on every platform. */
double sample_uniform (uint64_t *state);

Audio make_silence (int rate, double seconds);
Audio make_white_noise (int rate, double seconds, double level_db, uint64_t seed);
Audio make_pink_noise (int rate, double seconds, double level_db, uint64_t seed);
Audio make_tone (int rate, double seconds, double level_db, double hz);
Audio make_vowel (int rate, double seconds, double level_db);
Audio load_speech (int rate); /* data/speech.wav: 10 s at -25 dB */

/* The result of slice_audio shares the samples of `audio`. The other operations allocate. */
Audio slice_audio (Audio audio, double start, double end);
Audio copy_audio (Audio audio);
Audio apply_gain_db (Audio audio, double gain_db);
Audio normalize_level (Audio audio, double level_db);
Audio concatenate_audio (Audio first, Audio second);
Audio mix_audio (Audio audio, Audio added, double start); /* The result has audio.length samples. */
Audio subtract_audio (Audio audio, Audio subtracted);
Audio filter_one_pole (Audio audio, double pole);
/* These ramp the gain from `start` to `end`, linearly in dB or in amplitude. Samples outside that
 * interval are unchanged. */
Audio apply_gain_ramp_db (Audio audio, double start, double end, double start_db, double end_db);
Audio apply_linear_fade (Audio audio, double start, double end, double start_gain, double end_gain);
Audio quantize_to_16_bits (Audio audio); /* with triangular dither */
Audio resample_audio (Audio audio, int rate);
Audio filter_band_pass (Audio audio, double low_hz, double high_hz);
Audio add_white_noise (Audio clean, double snr_db);

void fill_audio (Audio audio, float value); /* in place */

double measure_level_db (Audio audio);
double measure_peak (Audio audio); /* NaN if any sample is NaN */
double measure_attenuation_db (Audio input, Audio output, double start, double end);
/* The level of `clean` over the level of clean - processed. */
double measure_snr_db (Audio clean, Audio processed);
/* Equation (44.95) of Cohen and Gannot 2008. */
double measure_segmental_snr_db (Audio clean, Audio processed);

/* The attenuation of `component` in `output`, from the projection of `output` on `component`. */
double measure_component_loss_db (Audio component, Audio output);

/* E{P^2} / (2 E{P}^2) of the short-time power P, averaged over frequencies from 200 to 3500 Hz. It
 * is 1 for Gaussian noise, and musical noise raises it. */
double measure_spectral_kurtosis (Audio audio);
