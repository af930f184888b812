/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The syntax of the library's options, its error messages, and changes after creation. */
#include <limits.h>
#include <string.h>

#include "fixture.h"

static bool
has_substrings (const char *text, const char *first, const char *second)
{
  return text && strstr (text, first) && strstr (text, second);
}

static void
equivalent_spellings_give_the_same_audio ()
{
  /* The second string of each pair differs from the defaults in its effect on the audio. */
  static const char *const pairs[][2] = {
      {"preset=call", "framing=low-latency"},
      {"@preset=\"call\"", "framing=low-latency"},
      {"preset=textbook preset=call", "framing=low-latency"},
      {"lookahead=1 preset=recording", "lookahead=1"},
      {"@preset=recording lookahead=1", "lookahead=3"},
      {"\t reduction = '1.25e0'\n", "reduction=1.25"},
      {"reduction=9 reduction=\\2", "reduction=2"},
      {"snr_estimator=4", "snr-estimator=fused"},
      {"gain-estimator='Spectral subtraction'", "gain-estimator=subtraction"},
      {"bypass=YES residual=f lookahead=0x2", "bypass=true lookahead=2"},
      {"noise-profile=< (double)-60.5, -70 > reduction=9",
       "noise-profile=\"<-60.5,-70>\" reduction=9"},
      {"noise-profile=<-60> noise-profile=<> reduction=2", "reduction=2"},
      {"post-messages=1 interval=5 message-details=gain+noise reduction=2", "reduction=2"},
  };
  const Audio input = make_white_noise (RATE, 0.2, -30, 1);
  const Audio default_output = process_with_options ("", input);
  for (int i = 0; i < ARRAY_LENGTH (pairs); i++) {
    set_check_context ("pair %d", i);
    const Audio expected = process_with_options (pairs[i][1], input);
    CHECK_BELOW (measure_max_difference (process_with_options (pairs[i][0], input), expected), 0);
    if (WITH_LEARNED)
      CHECK_ABOVE (measure_max_difference (default_output, expected), 1e-6);
  }
}

static void
an_error_names_the_argument_and_its_value ()
{
  static const struct {
    int sample_rate, channel_count;
    const char *options, *name, *value;
  } cases[] = {
      {7999, 1, "", "sample_rate", "7999"},
      {192001, 1, "", "sample_rate", "192001"},
      {RATE, 0, "", "channel_count", "not 0"},
      {RATE, 65, "", "channel_count", "65"},
      {RATE, INT_MAX, "", "channel_count", "2147483647"},
      {RATE, 1, "reductoin=3", "\"reductoin\"", "speech-hold"},
      {RATE, 1, "noise-estimate=<1>", "\"noise-estimate\"", "no option"},
      {RATE, 1, "=3", "\"\"", "no option"},
      {RATE, 1, "bypass reduction=3", "\"bypass\"", "NAME=VALUE"},
      {RATE, 1, "reduction=61", "reduction", "from 0 to 60, not \"61\""},
      {RATE, 1, "reduction=-1", "reduction", "\"-1\""},
      {RATE, 1, "reduction=nan", "reduction", "\"nan\""},
      {RATE, 1, "reduction=1,5", "reduction", "\"1,5\""},
      {RATE, 1, "reduction=", "reduction", "\"\""},
      {RATE, 1, "reduction=\"12", "reduction", "\"12\""},
      {RATE, 1, "reduction=1\\", "reduction", "\"1\\\""},
      {RATE, 1, "lookahead=1.5", "lookahead", "\"1.5\""},
      {RATE, 1, "lookahead=17", "lookahead", "\"17\""},
      {RATE, 1, "speech-hold=-1", "speech-hold", "\"-1\""},
      {RATE, 1, "interval=99999999999999999999", "interval", "\"99999999999999999999\""},
      {RATE, 1, "bypass=maybe", "bypass", "\"maybe\""},
      {RATE, 1, "framing=low", "framing", "low-latency, not \"low\""},
      {RATE, 1, "framing=9", "framing", "\"9\""},
      {RATE, 1, "message-details=gain+", "message-details", "\"gain+\""},
      {RATE, 1, "preset=loud", "call", "\"loud\""},
      {RATE, 1, "noise-profile=-60", "noise-profile", "\"-60\""},
      {RATE, 1, "noise-profile=<-60,-61", "noise-profile", "\"<-60,-61\""},
      {RATE, 1, "noise-profile=<-60,500>", "noise-profile", "entry 1 is \"500\""},
      {RATE, 1, "noise-profile=<-60 -61>", "noise-profile", "entry 0 is \"-60 -61\""},
  };
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    const char *error = nullptr;
    const SpecEnhance *enhancer =
        specenhance_create (cases[i].sample_rate, cases[i].channel_count, cases[i].options, &error);
    set_check_context ("%s: %s", cases[i].options, error ? error : "no error");
    CHECK (!enhancer && has_substrings (error, cases[i].name, cases[i].value));
  }
  CHECK (!specenhance_create (RATE, 1, "reduction=61", nullptr));
  specenhance_destroy (nullptr);
}

/* A sanitized build also checks that the parser stays within its buffers. */
static void
every_prefix_of_valid_options_gives_an_enhancer_or_an_error ()
{
  static const char text[] = "@preset='light' noise-profile=<(double)-6, -7> min-snr = \"\\-2\" "
                             "message-details=gain+noise";
  int inconsistent_count = 0;
  for (int length = 0; length < (int)sizeof text; length++) {
    const char *error = nullptr;
    SpecEnhance *enhancer = specenhance_create (
        8000, 1, memcpy (allocate_temporary (length + 1, 1), text, length), &error);
    inconsistent_count += !enhancer == !error;
    specenhance_destroy (enhancer);
  }
  CHECK_BELOW (inconsistent_count, 0);
}

static void
setting_an_option_equals_creating_with_it ()
{
  static const char *const cases[][3] = {
      {"reduction", "7.5", "preset=light reduction=7.5"},
      {"bypass", "true", "preset=light bypass=true"},
      {"residual", "true", "preset=light residual=true"},
      {"freeze-noise", "true", "preset=light freeze-noise=true"},
  };
  const Audio input = make_noisy_speech (RATE, 1.5);
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    set_check_context ("%s", cases[i][0]);
    SpecEnhance *enhancer = create_enhancer (RATE, 1, "preset=light");
    CHECK (specenhance_set_option (enhancer, cases[i][0], cases[i][1], nullptr) == 0);
    const Audio output = process_audio (enhancer, input);
    CHECK_BELOW (measure_max_difference (output, process_with_options (cases[i][2], input)), 0);
    CHECK_ABOVE (measure_max_difference (output, process_with_options ("preset=light", input)),
                 1e-4);
    specenhance_destroy (enhancer);
  }
}

static void
a_rejected_change_is_an_error_and_has_no_effect ()
{
  static const char *const cases[][2] = {
      {"reduction", "61"},       {"bypass", "maybe"}, {"lookahead", "2"},
      {"noise-profile", "<-6>"}, {"preset", "call"},  {"freeze-noise", "true"},
  };
  const Audio input = make_white_noise (RATE, 0.2, -30, 1);
  SpecEnhance *enhancer = create_enhancer (RATE, 1, "");
  /* The last case is valid without the network. */
  for (int i = 0; i < ARRAY_LENGTH (cases) - !WITH_LEARNED; i++) {
    set_check_context ("%s", cases[i][0]);
    const char *error = nullptr;
    CHECK (specenhance_set_option (enhancer, cases[i][0], cases[i][1], &error) == -1);
    CHECK (has_substrings (error, cases[i][0], cases[i][1]));
  }
  CHECK (specenhance_set_option (enhancer, "reduction", nullptr, nullptr) == -1);
  CHECK_BELOW (
      measure_max_difference (process_audio (enhancer, input), process_with_options ("", input)),
      0);
  specenhance_destroy (enhancer);
}

void
run_option_tests (const char *argument)
{
  RUN_TEST (equivalent_spellings_give_the_same_audio);
  RUN_TEST (an_error_names_the_argument_and_its_value);
  RUN_TEST (every_prefix_of_valid_options_gives_an_enhancer_or_an_error);
  RUN_TEST (setting_an_option_equals_creating_with_it);
  RUN_TEST (a_rejected_change_is_an_error_and_has_no_effect);
}
