/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests the learned estimator on one CPU path: its matrix products against scalar C, and its
 * outputs against the vectors that tests/tools/training/vectors.py wrote.
 *
 * With the arguments MODEL WEIGHTS VECTORS, it tests those files in place of the shipped ones. */
#include <stdio.h>

#include "check.h"
#include "enhancer.h"
#include "learned/models/economy.h"
#include "learned/models/layout.h"
#include "learned/weights.h"
#include "nn/linear.h"

/* As in vectors.py. */
constexpr int SIGNAL_SECONDS = 2;
constexpr int FIRST_STORED_FRAME = 7;
constexpr int STORED_FRAME_COUNT = 16;
constexpr int FIXED_POINT_SCALE = 1024;
constexpr int CASE_COUNT = 10;
constexpr uint32_t HASH_MULTIPLIER = 2654435761U;
constexpr double NOISE_PEAK_TO_PEAK = 0.05;

typedef struct {
  int16_t log_snr[SE_BAND_COUNT], speech_probability;
} StoredFrame;

typedef struct {
  int32_t rate, channel_count, lookahead, bin_count, frame_stride;
  int16_t band_of_bin[SE_PROFILE_MAX_ENTRIES];
  StoredFrame frames[STORED_FRAME_COUNT];
} TestCase;

typedef struct {
  double squared_error_sums[SE_BAND_COUNT], max_probability_error;
  int value_counts[SE_BAND_COUNT];
  int uneven_bin_count; /* bins whose SNR differs from that of the previous bin of their band */
} Errors;

/* Returns the number of outputs of compute_linear that differ from a scalar integer product. Row 0
 * is all 255, and rows 1 to 5 mix 0 and 255, to drive the 16-bit accumulators to their limits. The
 * other rows are random, and exceed [0, 255] to test the clamping. */
SE_INLINE int
count_product_errors (Layer layer)
{
  constexpr int ROW_COUNT = 10;
  const int input_count = layer.input_count, output_count = layer.output_count;
  int *values = allocate_temporary (ROW_COUNT * input_count, sizeof *values);
  SeQuantized *inputs = allocate_temporary (ROW_COUNT * input_count, sizeof *inputs);
  uint64_t seed = 1;
  SE_FOR_VECTORS (i, ROW_COUNT * input_count) {
    const int row = i / input_count;
    Vec vector = {};
    for (int lane = 0; lane < SE_LANES; lane++) {
      const int random = (int)(300 * sample_uniform (&seed)) - 22;
      vector[lane] = (float)(row == 0 ? 255 : row < 6 ? 255 * (random % 2 != 0) : random) + 0.3f;
      values[i + lane] = (int)fminf (fmaxf (vector[lane], 0), 255);
    }
    store_quantized (inputs + i, vector);
  }
  float *ones = allocate_temporary (output_count, sizeof *ones);
  float *zeros = allocate_temporary (output_count, sizeof *zeros);
  float *outputs = allocate_temporary (ROW_COUNT * output_count, sizeof *outputs);
  for (int o = 0; o < output_count; o++)
    ones[o] = 1;
  layer.output_scale = ones;
  layer.bias = zeros;
  compute_linear (layer, (QuantizedMatrix){inputs, ROW_COUNT, input_count}, nullptr, outputs);

  int error_count = 0;
  for (int row = 0; row < ROW_COUNT; row++) {
    for (int o = 0; o < output_count; o++) {
      int sum = 0;
      for (int i = 0; i < input_count; i++)
        sum +=
            values[row * input_count + i] * layer.weights[(i / 4 * output_count + o) * 4 + i % 4];
      error_count += outputs[row * output_count + o] != (float)sum;
    }
  }
  return error_count;
}

static void
products_are_exact ()
{
  const Weights *weights = se_get_model_weights (SE_FRAMING_ECONOMY);
  CHECK (count_product_errors (LAYER (weights->encoder_conv2)) == 0);
  CHECK (count_product_errors (LAYER (weights->blocks[BLOCK_COUNT - 1].fullband_in)) == 0);
  CHECK (count_product_errors (LAYER (weights->blocks[0].rnn)) == 0);
  CHECK (count_product_errors (LAYER (weights->output_conv)) == 0);
}

static FILE *
open_or_exit (const char *path)
{
  FILE *file = fopen (path, "rb");
  if (!file) {
    perror (path);
    exit (EXIT_FAILURE);
  }
  return file;
}

static bool
read_test_case (FILE *file, TestCase *test_case)
{
  return fread (test_case, offsetof (TestCase, band_of_bin), 1, file) == 1 &&
         test_case->bin_count > 0 && test_case->bin_count <= SE_PROFILE_MAX_ENTRIES &&
         fread (test_case->band_of_bin, test_case->bin_count * sizeof (int16_t), 1, file) == 1 &&
         fread (test_case->frames, sizeof test_case->frames, 1, file) == 1;
}

/* Returns interleaved samples. The second channel has inverted speech and independent noise. */
static float *
generate_test_signal (int rate, int channel_count, float scale)
{
  const Audio speech = load_speech (16000);
  const int sample_count = SIGNAL_SECONDS * rate * channel_count;
  float *samples = allocate_temporary (sample_count, sizeof *samples);
  for (int n = 0; n < sample_count; n++) {
    uint32_t hash = (uint32_t)n * HASH_MULTIPLIER;
    for (int round = 0; round < 2; round++)
      hash = (hash ^ hash >> 15) * HASH_MULTIPLIER;
    const double channel_gain = n % channel_count ? -0.5 : 1;
    const int64_t speech_index = (int64_t)(n / channel_count) * speech.rate / rate;
    samples[n] = scale * (float)(channel_gain * speech.samples[speech_index] +
                                 NOISE_PEAK_TO_PEAK * (hash * 0x1p-32 - 0.5));
  }
  return samples;
}

/* Linked channels are weighted by their noise estimates. The Python reference has no noise tracker,
 * so both implementations are given the true noise power. */
static void
set_true_noise_profile (SeEnhancer *enhancer, int rate, float scale)
{
  double profile[SE_PROFILE_MAX_ENTRIES];
  const double power = pow (scale * NOISE_PEAK_TO_PEAK, 2) / 12;
  for (int i = 0; i < ARRAY_LENGTH (profile); i++)
    profile[i] = 10 * log10 (power * 2 / rate);
  se_enhancer_set_profile (enhancer, profile, ARRAY_LENGTH (profile));
}

static void
accumulate_errors (Errors *errors, const TestCase *test_case, const StoredFrame *expected,
                   const SeFrameReport *report)
{
  const float *snr = report->channels[test_case->channel_count - 1].bins[SE_BINS_PRIOR_SNR];
  for (int k = 0; k < test_case->bin_count; k++) {
    const int band = test_case->band_of_bin[k];
    const double error = log ((double)snr[k]) - (double)expected->log_snr[band] / FIXED_POINT_SCALE;
    errors->squared_error_sums[band] += error * error;
    errors->value_counts[band]++;
    errors->uneven_bin_count +=
        k > 0 && band == test_case->band_of_bin[k - 1] && snr[k] != snr[k - 1];
  }
  const double probability = (double)expected->speech_probability / FIXED_POINT_SCALE;
  errors->max_probability_error =
      max_or_nan (errors->max_probability_error, fabs (report->speech_probability - probability));
}

/* Enhances the test signal times `scale`, and compares the stored frames with the reports. */
static Errors
measure_errors (const TestCase *test_case, SeFraming framing, float scale)
{
  SeConfig config = SE_CONFIG_DEFAULT;
  config.snr = SE_SNR_LEARNED;
  config.framing = framing;
  config.lookahead = test_case->lookahead;
  const SeStreamInfo stream = {SE_FORMAT_F32, test_case->rate, test_case->channel_count,
                               .has_positions = true};
  const bool is_linked = stream.channel_count > 1;
  const SeControls controls = {.reduction = 40, .freeze_noise = is_linked, .report_enabled = true};
  const char *error;
  SeEnhancer *enhancer = se_enhancer_new (&config, &stream, &error);
  if (is_linked)
    set_true_noise_profile (enhancer, stream.rate, scale);
  const char *input = (const char *)generate_test_signal (stream.rate, stream.channel_count, scale);
  size_t remaining_size = sizeof (float) * SIGNAL_SECONDS * stream.rate * stream.channel_count;
  float *output = allocate_temporary (stream.rate, sizeof (float));

  Errors errors = {};
  for (int index = 0, frame = -test_case->lookahead; index < STORED_FRAME_COUNT; frame++) {
    const size_t written_size = se_enhancer_write (enhancer, input, remaining_size);
    input += written_size;
    remaining_size -= written_size;
    se_enhancer_process_frame (enhancer, &controls, output);
    if (frame == FIRST_STORED_FRAME + index * test_case->frame_stride)
      accumulate_errors (&errors, test_case, &test_case->frames[index++],
                         se_enhancer_get_report (enhancer));
  }
  se_enhancer_free (enhancer);
  return errors;
}

/* Returns the RMS error of the log SNRs. Quantising the activations causes 0.04 to 0.07. */
static double
check_test_case (const TestCase *test_case, SeFraming framing, float scale)
{
  const Errors errors = measure_errors (test_case, framing, scale);
  const int band_count = test_case->band_of_bin[test_case->bin_count - 1] + 1;
  double mean_square_sum = 0, max_band_error = 0;
  for (int band = 0; band < band_count; band++) {
    const double mean_square = errors.squared_error_sums[band] / errors.value_counts[band];
    mean_square_sum += mean_square;
    max_band_error = max_or_nan (max_band_error, sqrt (mean_square));
  }
  const double rms_error = sqrt (mean_square_sum / band_count);
  set_check_context ("%d Hz, %d channels, lookahead %d, scaled by %g", test_case->rate,
                     test_case->channel_count, test_case->lookahead, scale);
  CHECK (errors.uneven_bin_count == 0);
  CHECK_BELOW (rms_error, 0.16);
  CHECK_BELOW (max_band_error, 0.5);
  CHECK_BELOW (errors.max_probability_error, 0.08);
  return rms_error;
}

static void
check_vectors_file (const char *path, SeFraming framing)
{
  static TestCase test_case;
  FILE *file = open_or_exit (path);
  int case_count = 0, checked_count = 0;
  double error_sum = 0;
  for (; read_test_case (file, &test_case); case_count++) {
    if (IS_SLOW_BUILD && case_count % 4 != 0)
      continue;
    error_sum += check_test_case (&test_case, framing, 1);
    checked_count++;
    if (case_count == 0 && !IS_SLOW_BUILD) {
      check_test_case (&test_case, framing, 1e-6f);
      check_test_case (&test_case, framing, 1e5f);
    }
  }
  set_check_context ("all cases");
  CHECK (fclose (file) == 0 && case_count == CASE_COUNT);
  CHECK_BELOW (error_sum / checked_count, 0.11);
}

static void
economy_matches_python ()
{
  check_vectors_file (DATA_DIR "/economy-vectors.bin", SE_FRAMING_ECONOMY);
}

static void
low_latency_matches_python ()
{
  check_vectors_file (DATA_DIR "/low-latency-vectors.bin", SE_FRAMING_LOW_LATENCY);
}

static void
load_weights_or_exit (const char *path, SeFraming framing)
{
  alignas (64) static uint8_t buffer[1 << 22]; /* larger than any valid file */
  FILE *file = open_or_exit (path);
  const size_t size = fread (buffer, 1, sizeof buffer, file);
  (void)fclose (file);
  const char *error;
  if (!se_set_model_weights (framing, buffer, size, &error)) {
    (void)fprintf (stderr, "%s: %s\n", path, error);
    exit (EXIT_FAILURE);
  }
}

/* main sets these from its MODEL and VECTORS arguments. */
static SeFraming exported_framing;
static const char *exported_vectors_path;

static void
exported_weights_match_python ()
{
  check_vectors_file (exported_vectors_path, exported_framing);
}

int
main (int argc, char **argv)
{
  if (argc == 4) {
    exported_framing =
        strcmp (argv[1], "low-latency") == 0 ? SE_FRAMING_LOW_LATENCY : SE_FRAMING_ECONOMY;
    exported_vectors_path = argv[3];
    load_weights_or_exit (argv[2], exported_framing);
    RUN_TEST (exported_weights_match_python);
  } else {
    RUN_TEST (economy_matches_python);
    RUN_TEST (low_latency_matches_python);
  }
  RUN_TEST (products_are_exact);
  return finish_tests ();
}
