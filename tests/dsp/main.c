/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dsp-tests: the tests that use the enhancer's public interface. */
#include "check.h"
#include "groups.h"

int
main (int argc, char **argv)
{
  static const TestGroup groups[] = {
      {"channels", run_channel_tests},
      {"combinations", run_combination_tests},
      {"config", run_config_tests},
      {"dispatch", run_dispatch_tests},
      {"dtmf", run_dtmf_tests},
      {"experiments", run_experiment_tests},
      {"harness", run_harness_tests},
      {"hum", run_hum_tests},
      {"interruptions", run_interruption_tests},
      {"invariants", run_invariant_tests},
      {"link_detection", run_link_detection_tests},
      {"noise_removal", run_noise_removal_tests},
      {"profiles", run_profile_tests},
      {"speech_preservation", run_speech_preservation_tests},
      {"textbook", run_textbook_tests},
      {"trackers", run_tracker_tests},
  };
  return run_test_group (groups, ARRAY_LENGTH (groups), argc, argv);
}
