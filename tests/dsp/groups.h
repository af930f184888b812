/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The entry point of each test file. No result in this directory may depend on the values of the
 * network's weights, except the comparison with stored vectors in network.c. tests/model measures
 * the weights. */
#pragma once

/* In dsp-tests. A `variant` is an argument for make_variant_run. */
void run_channel_tests (const char *variant);
void run_combination_tests (const char *);
void run_config_tests (const char *);
void run_dispatch_tests (const char *);
void run_dtmf_tests (const char *variant);
void run_experiment_tests (const char *);
void run_harness_tests (const char *);
void run_hum_tests (const char *variant);
void run_interruption_tests (const char *variant);
void run_invariant_tests (const char *variant);
void run_link_detection_tests (const char *variant);
void run_noise_removal_tests (const char *variant);
void run_profile_tests (const char *);
void run_speech_preservation_tests (const char *variant);
void run_textbook_tests (const char *output_path);
void run_tracker_tests (const char *);

/* In kernel-tests-CPU, which is compiled once per CPU path. */
void run_eigen_tests (const char *);
void run_gain_tests (const char *);
void run_vmath_tests (const char *);
