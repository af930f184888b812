/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A shared module through which music.py runs the stages of the music detector. */
#include "enhancer.h"
#include "music/detector.h"

#define EXPORTED [[gnu::visibility ("default")]]
constexpr int SAMPLE_RATE = 16000;
constexpr int HOP_SIZE = 256;
constexpr int LOOKAHEAD = 3; /* as in the preset `recording` */
constexpr int HOPS_PER_MESSAGE = 4;

/* Enhances `sample_count` `samples` with the network, and writes the analyzer's `frames`. Returns
 * their number. */
EXPORTED int compute_frames (const float *samples, int sample_count, SeMusicFrame *frames);

/* Runs the detector with `weights` on `frame_count` `frames`, and calls `on_segment`. */
EXPORTED void find_segments (const float *weights, const SeMusicFrame *frames, int frame_count,
                             SeKeptSegmentFunc *on_segment);

/* Writes the classifier's `probabilities` for each of `frame_count` `frames`. */
EXPORTED void classify_frames (const float *weights, const SeMusicFrame *frames, int frame_count,
                               SeMusicProbabilities *probabilities);

/* Writes `output`, and adds to the mean speech probability of every HOPS_PER_MESSAGE hops. */
static void
enhance_samples (const float *samples, int sample_count, float *output, float *probabilities)
{
  SeConfig config = SE_CONFIG_DEFAULT;
  config.lookahead = LOOKAHEAD;
  const SeControls controls = {se_config_get_default_reduction (&config), .report_enabled = true};
  const char *error;
  SeEnhancer *enhancer =
      se_enhancer_new (&config, &(SeStreamInfo){SE_FORMAT_F32, SAMPLE_RATE, 1}, &error);
  for (int position = 0; position <= sample_count; position += HOP_SIZE) {
    if (position < sample_count)
      se_enhancer_write (enhancer, samples + position, HOP_SIZE * sizeof (float));
    else
      se_enhancer_drain (enhancer);
    while (se_enhancer_is_frame_ready (enhancer)) {
      output += se_enhancer_process_frame (enhancer, &controls, output);
      const SeFrameReport *report = se_enhancer_get_report (enhancer);
      if (report)
        probabilities[report->start / HOP_SIZE / HOPS_PER_MESSAGE] +=
            report->speech_probability / HOPS_PER_MESSAGE;
    }
  }
  se_enhancer_free (enhancer);
}

static void
append_frame (const SeMusicFrame *frame, void *user_data)
{
  SeMusicFrame **next = user_data;
  *(*next)++ = *frame;
}

int
compute_frames (const float *samples, int sample_count, SeMusicFrame *frames)
{
  constexpr int MESSAGE_SIZE = HOPS_PER_MESSAGE * HOP_SIZE;
  const int message_count = sample_count / MESSAGE_SIZE;
  SeArena arena = {};
  float *output = se_arena_alloc_floats (&arena, sample_count);
  float *probabilities = se_arena_alloc_floats (&arena, message_count);
  enhance_samples (samples, message_count * MESSAGE_SIZE, output, probabilities);
  SeMusicFrame *next = frames;
  SeMusicAnalyzer *analyzer = se_music_analyzer_new (&arena, SAMPLE_RATE, 1, append_frame, &next);
  for (int i = 0; i < message_count; i++)
    se_music_analyzer_add_samples (analyzer, samples + i * MESSAGE_SIZE, output + i * MESSAGE_SIZE,
                                   MESSAGE_SIZE, probabilities[i]);
  se_arena_clear (&arena);
  return (int)(next - frames);
}

void
find_segments (const float *weights, const SeMusicFrame *frames, int frame_count,
               SeKeptSegmentFunc *on_segment)
{
  SeMusicDetector *detector = se_music_detector_new (SAMPLE_RATE, 1, weights, on_segment, nullptr);
  for (int t = 0; t < frame_count; t++)
    se_music_detector_add_frame (&frames[t], detector);
  se_music_detector_finish (detector);
  se_music_detector_free (detector);
}

void
classify_frames (const float *weights, const SeMusicFrame *frames, int frame_count,
                 SeMusicProbabilities *probabilities)
{
  SeMusicClassifier classifier = {weights};
  for (int t = 0; t < frame_count + SE_MUSIC_LOOKAHEAD_FRAME_COUNT; t++)
    probabilities += se_music_classifier_step (
        &classifier, t < frame_count ? frames[t].features : nullptr, probabilities);
}
