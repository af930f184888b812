/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random sounds at RATE. The synthetic ones use other methods than the training data's generators.
 *
 * Every generate_ and sample_ function here advances one global `random_state`. C leaves the order
 * of evaluation of arguments and operands unspecified, so an expression may contain only one such
 * call, or the clips would depend on the compiler. */
#pragma once

#include "signals.h"

constexpr int RATE = 16000;
constexpr double SOUND_LEVEL_DB = -26;

/* sounds.c */
void seed_random_state (const char *text);
double sample_uniform_range (double min, double max);
double sample_log_uniform_range (double min, double max);
uint64_t generate_seed ();

double get_duration (Audio audio);

/* A two-pole resonator with a gain of 1 at 0 Hz. */
Audio filter_resonator (Audio audio, double hz, double bandwidth_hz);

/* Adds a tail of random, decaying echoes to `dry`, at `reverb_db` relative to the direct sound. */
Audio add_reverberation (Audio dry, double t60_seconds, double reverb_db);

/* Returns exactly `seconds` of sound at SOUND_LEVEL_DB. */
typedef Audio SoundGenerator (double seconds);

/* voices.c. The speech is an excerpt of data/speech.wav that starts within a word, at a random
 * speed, and so pitch, and with a random spectral tilt. */
SoundGenerator generate_speech, generate_high_pitched_speech, generate_reverberant_speech,
    generate_whisper, generate_sung_note, generate_scream, generate_laughter, generate_vowel;

/* noises.c */
SoundGenerator generate_white_noise, generate_stationary_noise, generate_nonstationary_noise,
    generate_rumble, generate_typing, generate_clatter, generate_wind, generate_mains_hum,
    generate_buzz, generate_pure_tone, generate_piano, generate_radio_bursts, generate_birdsong;
