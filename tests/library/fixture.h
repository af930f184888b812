/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Functions that the library's test groups share. */
#pragma once

#include "check.h"
#include "specenhance.h"

constexpr int RATE = 16000;

/* Exits the program if specenhance_create fails. */
SpecEnhance *create_enhancer (int sample_rate, int channel_count, const char *options);

/* Returns the delayed output of a mono enhancer for `input`, from a single call. */
Audio process_audio (SpecEnhance *enhancer, Audio input);
Audio process_with_options (const char *options, Audio input);

Audio make_noisy_speech (int sample_rate, double seconds);

/* Returns `audio` after `frame_count` zeros, cut to its original length. */
Audio delay_audio (Audio audio, int frame_count);

double measure_max_difference (Audio a, Audio b);

/* Returns the peak of the second difference, which a step raises far above that of a low tone. */
double measure_click_peak (Audio audio);

void run_stream_tests (const char *argument);
void run_option_tests (const char *argument);
void run_thread_tests (const char *argument);
void run_ladspa_tests (const char *argument);
