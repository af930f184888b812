/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "music/detector.h"

/* The analyzer's window ends half a hop after its frame, and a frame is a hop long. */
constexpr int ANALYZER_DELAY_FRAME_COUNT = 2;

struct SeMusicDetector {
  SeArena arena; /* owns this structure */
  SeMusicAnalyzer *analyzer;
  SeMusicClassifier classifier;
  SeMusicPowers powers[SE_MUSIC_RING_SIZE]; /* of the frames in the classifier's look-ahead */
  SeMusicSegmenter segmenter;
};

SeMusicDetector *
se_music_detector_new (int rate, int channel_count, const float *weights,
                       SeKeptSegmentFunc *on_segment, void *user_data)
{
  SeArena arena = {};
  SeMusicDetector *self = se_arena_alloc (&arena, sizeof *self);
  self->analyzer =
      se_music_analyzer_new (&arena, rate, channel_count, se_music_detector_add_frame, self);
  self->arena = arena;
  self->classifier.weights = weights;
  self->segmenter.on_segment = on_segment;
  self->segmenter.user_data = user_data;
  self->segmenter.lookahead_frame_count =
      (int)(SE_MUSIC_DELAY / SE_MUSIC_HOP_SECONDS) - ANALYZER_DELAY_FRAME_COUNT -
      SE_MUSIC_LOOKAHEAD_FRAME_COUNT - SE_MUSIC_MAX_LEAD_IN_FRAME_COUNT;
  return self;
}

void
se_music_detector_free (SeMusicDetector *self)
{
  SeArena arena = self->arena;
  se_arena_clear (&arena);
}

void
se_music_detector_add_samples (SeMusicDetector *self, const float *input, const float *enhanced,
                               int sample_count, float speech_probability)
{
  se_music_analyzer_add_samples (self->analyzer, input, enhanced, sample_count, speech_probability);
}

static void
step_classifier (SeMusicDetector *self, const float *features)
{
  SeClassifiedFrame frame = {self->powers[self->segmenter.frame_count % SE_MUSIC_RING_SIZE]};
  if (se_music_classifier_step (&self->classifier, features, &frame.probabilities))
    se_music_segmenter_add_frame (&self->segmenter, &frame);
}

void
se_music_detector_add_frame (const SeMusicFrame *frame, void *detector)
{
  SeMusicDetector *self = detector;
  self->powers[self->classifier.frame_count % SE_MUSIC_RING_SIZE] = frame->powers;
  step_classifier (self, frame->features);
}

void
se_music_detector_finish (SeMusicDetector *self)
{
  for (int i = 0; i < SE_MUSIC_LOOKAHEAD_FRAME_COUNT; i++)
    step_classifier (self, nullptr);
  se_music_segmenter_add_frame (&self->segmenter, nullptr);
}
