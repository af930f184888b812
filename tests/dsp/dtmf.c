/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The DTMF detector. A digit is kept if the reported gains at both of its tones are exactly 1. */
#include "chain/config.h"
#include "degradations.h"
#include "groups.h"
#include "run.h"

constexpr int KEY_COUNT = 16;
constexpr double ROW_HZ[] = {697, 770, 852, 941};
constexpr double COLUMN_HZ[] = {1209, 1336, 1477, 1633};
constexpr double FIRST_START = 0.3;  /* seconds */
constexpr double KEY_PERIOD = 0.111; /* not a multiple of any hop */
constexpr double DURATION = 2.2;
constexpr double ROW_LEVEL_DB = -22;

static Run base_run;

typedef struct {
  const char *name;
  int rate;
  double seconds;
  double frequency_error; /* relative; its sign differs between rows and columns */
  double twist_db;        /* of the column over the row */
  double noise_level_db;
  double speech_gain_db;
} Dialling;

typedef struct {
  const Dialling *dialling;
  double bin_hz;
  double kept_seconds[KEY_COUNT];
} Measurement;

static double
get_tone_hz (const Dialling *dialling, int key, bool is_column)
{
  const double error =
      key % 2 == is_column ? dialling->frequency_error : -dialling->frequency_error;
  return (is_column ? COLUMN_HZ[key % 4] : ROW_HZ[key / 4]) * (1 + error);
}

static Audio
make_input (const Dialling *dialling)
{
  const int rate = dialling->rate;
  Audio input = make_white_noise (rate, DURATION, dialling->noise_level_db, 1);
  if (isfinite (dialling->speech_gain_db))
    input = mix_audio (input, apply_gain_db (load_speech (rate), dialling->speech_gain_db), 0);
  for (int key = 0; key < KEY_COUNT; key++) {
    const Audio row =
        make_tone (rate, dialling->seconds, ROW_LEVEL_DB, get_tone_hz (dialling, key, false));
    const Audio column = make_tone (rate, dialling->seconds, ROW_LEVEL_DB + dialling->twist_db,
                                    get_tone_hz (dialling, key, true));
    input = mix_audio (input, mix_audio (row, column, 0), FIRST_START + key * KEY_PERIOD);
  }
  return input;
}

static void
add_kept_time (const SeFrameReport *report, void *user_data)
{
  Measurement *measurement = user_data;
  const Dialling *dialling = measurement->dialling;
  const float *gains = report->channels->bins[SE_BINS_GAIN];
  for (int key = 0; key < KEY_COUNT; key++) {
    const double start = (double)report->start / dialling->rate - FIRST_START - key * KEY_PERIOD;
    const double overlap =
        fmin (start + (double)report->length / dialling->rate, dialling->seconds) - fmax (start, 0);
    if (overlap > 0 &&
        gains[lround (get_tone_hz (dialling, key, false) / measurement->bin_hz)] == 1 &&
        gains[lround (get_tone_hz (dialling, key, true) / measurement->bin_hz)] == 1)
      measurement->kept_seconds[key] += overlap;
  }
}

/* Returns the longest time for which any digit is not kept, in milliseconds. */
static double
measure_max_lost_ms (const Dialling *dialling)
{
  Run run = base_run;
  Measurement measurement = {dialling,
                             .bin_hz = se_config_get_params (&run.config, dialling->rate).bin_hz};
  run.report_callback = add_kept_time;
  run.user_data = &measurement;
  enhance_audio (run, make_input (dialling));
  double min_kept_seconds = INFINITY;
  for (int key = 0; key < KEY_COUNT; key++)
    min_kept_seconds = fmin (min_kept_seconds, measurement.kept_seconds[key]);
  return 1000 * (dialling->seconds - min_kept_seconds);
}

static void
every_digit_is_kept ()
{
  static const struct {
    Dialling dialling;
    double max_lost_ms; /* without look-ahead */
  } cases[] = {
      {{"8 kHz", 8000, 0.04, 0, 0, -60, -INFINITY}, 8},
      {{"44.1 kHz", 44100, 0.04, 0, 0, -60, -INFINITY}, 8},
      {{"10 dB SNR", 8000, 0.04, 0, 0, -29, -INFINITY}, 12},
      {{"row 8 dB stronger", 16000, 0.04, 0, -8, -50, -INFINITY}, 12},
      {{"column 4 dB stronger", 16000, 0.04, 0, 4, -50, -INFINITY}, 12},
      {{"1.5% frequency error", 16000, 0.04, 0.015, 0, -50, -INFINITY}, 16},
      {{"over speech", 16000, 0.06, 0, 0, -60, -3}, 24},
  };
  for (int i = 0; i < ARRAY_LENGTH (cases); i++) {
    set_check_context ("%s", cases[i].dialling.name);
    CHECK_BELOW (measure_max_lost_ms (&cases[i].dialling),
                 base_run.config.lookahead > 0 ? 5 : cases[i].max_lost_ms);
  }
}

static void
other_sounds_are_unchanged ()
{
  const Audio noise = make_white_noise (16000, 1, -60, 1);
  const struct {
    const char *name;
    Audio audio;
  } inputs[] = {
      {"speech", slice_audio (load_speech (16000), 0, uses_network (&base_run) ? 2 : 10)},
      {"vowel", mix_audio (noise, make_vowel (16000, 0.5, -20), 0.3)},
      {"one tone", mix_audio (noise, make_tone (16000, 0.1, -20, ROW_HZ[0]), 0.3)},
      {"3.5% frequency error", make_input (&(Dialling){"", 16000, 0.04, 0.035, 0, -60, -INFINITY})},
      {"15 dB twist", make_input (&(Dialling){"", 16000, 0.04, 0, 15, -60, -INFINITY})},
  };
  Run unguarded_run = base_run;
  unguarded_run.config.keep_dtmf = false;
  for (int i = 0; i < ARRAY_LENGTH (inputs); i++) {
    set_check_context ("%s", inputs[i].name);
    CHECK (measure_peak (subtract_audio (enhance_audio (base_run, inputs[i].audio),
                                         enhance_audio (unguarded_run, inputs[i].audio))) == 0);
  }
}

/* Every estimator takes a steady tone for noise within this time. */
static void
a_long_digit_is_kept_to_its_end ()
{
  const Audio digit =
      mix_audio (make_tone (8000, 4, -22, ROW_HZ[1]), make_tone (8000, 4, -22, COLUMN_HZ[2]), 0);
  const Audio input = mix_audio (make_white_noise (8000, 5, -50, 1), digit, 0.3);
  const Audio output = enhance_audio (base_run, input);
  CHECK_ABOVE (measure_snr_db (slice_audio (digit, 3, 4), slice_audio (output, 3.3, 4.3)), 25);
}

void
run_dtmf_tests (const char *variant)
{
  base_run = make_variant_run (variant);
  RUN_TEST (every_digit_is_kept);
  RUN_TEST (other_sounds_are_unchanged);
  RUN_TEST (a_long_digit_is_kept_to_its_end);
}
