/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The `textbook` preset gives the same output in every release. With `output_path`, the samples are
 * written to that file instead of being compared with textbook.bin. */
#include <stdio.h>

#include "groups.h"
#include "run.h"

constexpr int SECONDS = 3;
constexpr int STORED_SAMPLE_COUNT = 2000; /* per channel, evenly spaced */

static FILE *vector_file;
static bool is_writing;

static Run
make_preset_run ()
{
  Run run = make_textbook_run ();
  run.config.framing = SE_FRAMING_STANDARD;
  run.config.noise_window = 0.96;
  run.config.snr_smoothing = 0.92;
  run.config.min_snr = -25;
  run.config.presence_weighting = SE_WEIGHTING_ON;
  run.config.link_channels = SE_LINK_FALSE;
  return run;
}

static void
check_stored_samples (Audio output, int record_index)
{
  float actual[STORED_SAMPLE_COUNT], expected[STORED_SAMPLE_COUNT];
  for (size_t i = 0; i < STORED_SAMPLE_COUNT; i++)
    actual[i] = output.samples[i * (output.length / STORED_SAMPLE_COUNT)];
  CHECK (fseek (vector_file, record_index * (long)sizeof actual, SEEK_SET) == 0);
  if (is_writing) {
    CHECK (fwrite (actual, sizeof actual, 1, vector_file) == 1);
    return;
  }
  CHECK (fread (expected, sizeof expected, 1, vector_file) == 1);
  CHECK_ABOVE (
      measure_snr_db ((Audio){expected, STORED_SAMPLE_COUNT}, (Audio){actual, STORED_SAMPLE_COUNT}),
      70);
}

static void
mono_output_is_unchanged ()
{
  const Audio input = mix_audio (make_white_noise (16000, SECONDS, -35, 1),
                                 slice_audio (load_speech (16000), 0, 2.5), 0.5);
  check_stored_samples (enhance_audio (make_preset_run (), input), 0);
}

static void
stereo_output_is_unchanged ()
{
  const Audio speech = slice_audio (load_speech (48000), 4, 4 + SECONDS);
  const Audio rumble =
      normalize_level (filter_one_pole (make_white_noise (48000, SECONDS, 0, 3), 0.95), -38);
  const Audio inputs[] = {mix_audio (make_white_noise (48000, SECONDS, -40, 2), speech, 0),
                          mix_audio (rumble, apply_gain_db (speech, -6), 0)};
  Audio outputs[2];
  Run run = make_preset_run ();
  enhance_channels (&run, 2, inputs, outputs);
  check_stored_samples (outputs[0], 1);
  check_stored_samples (outputs[1], 2);
}

void
run_textbook_tests (const char *output_path)
{
  is_writing = output_path[0] != '\0';
  vector_file = is_writing ? fopen (output_path, "wb") : fopen (DATA_DIR "/textbook.bin", "rb");
  if (!vector_file)
    abort ();
  RUN_TEST (mono_output_is_unchanged);
  RUN_TEST (stereo_output_is_unchanged);
  CHECK (fclose (vector_file) == 0);
}
