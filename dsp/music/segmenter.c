/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A candidate is the run of frames with the highest sum of scores from a given start, as in an
 * X-drop search. It is foreground music if that sum is high, if it is about as loud as the speech,
 * and if it is not the continuation of music behind the adjacent speech. */
#include "music/segmenter.h"

#include <math.h>

#define MS_TO_FRAMES(milliseconds) ((long)(milliseconds) * SE_MUSIC_RATE / 1000 / SE_MUSIC_HOP_SIZE)

/* A frame of certain music scores 1, so sums of scores are durations of music. */
constexpr long MIN_SCORE = MS_TO_FRAMES (1600);
constexpr float SPEECH_PENALTY = 3;
/* A run ends where its sum then falls by this much: in 3 s without music, or 1 s of speech. */
constexpr long MAX_SCORE_DROP = MS_TO_FRAMES (3000);
/* Loud noise can score a little above 0 for long, so some frames must be music with confidence. */
constexpr float CONFIDENT_PROBABILITY = 0.9f;
constexpr long MIN_CONFIDENT_COUNT = MS_TO_FRAMES (1000);

/* Power ratios. Music is kept from 10 dB below the speech. It is background if it is under 7 dB
 * above what the enhancer removes from the adjacent speech, and that speech has music behind it. */
constexpr float MIN_POWER_RATIO = 0.1f;
constexpr float MAX_BACKGROUND_RATIO = 5;
constexpr float MIN_BACKGROUND_PROBABILITY = 0.4f;
constexpr long MAX_BACKGROUND_PAUSE = MS_TO_FRAMES (12000);
constexpr long ADJACENT_SPAN = MS_TO_FRAMES (4000);
constexpr long SPEECH_LEVEL_SPAN = MS_TO_FRAMES (40000);
constexpr long MIN_SPEECH_FRAME_COUNT = MS_TO_FRAMES (600);

/* For store_frame: a power ratio, a smoothing factor per frame for 1.3 s, and an exponent. */
constexpr float MIN_ACCOMPANIMENT_RATIO = 0.5f;
constexpr float EXCESS_SMOOTHING = 0.95f;
constexpr float SINGING_EXPONENT = 5;

/* An edge moves outwards over an attack or a decay, until the power is within 3 dB of the noise. */
constexpr long MAX_ATTACK = MS_TO_FRAMES (1000);
constexpr long MAX_DECAY = MS_TO_FRAMES (2500);
constexpr float NOISE_MARGIN = 2;
constexpr long FADE_IN = MS_TO_FRAMES (130);
constexpr long FADE_OUT = MS_TO_FRAMES (300);
constexpr double MIN_FADE_SECONDS = 0.02;
static_assert (MAX_ATTACK + FADE_IN < SE_MUSIC_MAX_LEAD_IN_FRAME_COUNT);

typedef struct {
  long start, end;
  float score;
} Run;

/* The means over the frames of speech in a span. */
typedef struct {
  long frame_count;
  float enhanced_power, removed_power, music_probability;
} SpeechMeans;

static const SeClassifiedFrame *
get_frame (const SeMusicSegmenter *self, long index)
{
  return &self->frames[index % SE_MUSIC_HISTORY_SIZE];
}

static bool
is_speech (const SeMusicSegmenter *self, long index)
{
  return get_frame (self, index)->probabilities.speech > 0.5f;
}

static float
compute_score (const SeMusicSegmenter *self, long index)
{
  const SeMusicProbabilities *probabilities = &get_frame (self, index)->probabilities;
  return (1 - probabilities->speech) * (2 * probabilities->music - 1) -
         SPEECH_PENALTY * probabilities->speech * probabilities->speech;
}

/* Outside a segment, a run also ends where its sum becomes negative. */
static Run
find_run (const SeMusicSegmenter *self, long start)
{
  Run run = {start, start};
  float sum = 0;
  for (long i = start; i < self->frame_count; i++) {
    sum += compute_score (self, i);
    if (sum > run.score)
      run = (Run){start, i + 1, sum};
    if (sum < run.score - (float)MAX_SCORE_DROP || (sum < 0 && !self->is_in_segment))
      break;
  }
  return run;
}

static SpeechMeans
measure_speech (const SeMusicSegmenter *self, long start, long end)
{
  SpeechMeans means = {};
  for (long i = start > 0 ? start : 0; i < end && i < self->frame_count; i++) {
    if (!is_speech (self, i))
      continue;
    const SeClassifiedFrame *frame = get_frame (self, i);
    const float weight = 1 / (float)++means.frame_count;
    means.enhanced_power += weight * (frame->powers.enhanced - means.enhanced_power);
    means.removed_power += weight * (frame->powers.removed - means.removed_power);
    means.music_probability += weight * (frame->probabilities.music - means.music_probability);
  }
  return means;
}

/* Returns whether the run's music continues behind the speech on each side that has speech. */
static bool
is_background (const SeMusicSegmenter *self, const Run *run, float power)
{
  const SpeechMeans sides[] = {measure_speech (self, run->start - ADJACENT_SPAN, run->start),
                               measure_speech (self, run->end, run->end + ADJACENT_SPAN)};
  int side_count = 0;
  float music_probability = 0, removed_power = 0;
  for (int i = 0; i < 2; i++) {
    if (sides[i].frame_count >= MIN_SPEECH_FRAME_COUNT) {
      side_count++;
      music_probability += sides[i].music_probability;
      removed_power += sides[i].removed_power;
    }
  }
  return run->end - run->start < MAX_BACKGROUND_PAUSE &&
         music_probability > MIN_BACKGROUND_PROBABILITY * (float)side_count &&
         power * (float)side_count < MAX_BACKGROUND_RATIO * removed_power;
}

static bool
is_foreground (const SeMusicSegmenter *self, const Run *run)
{
  float power = 0;
  long confident_count = 0;
  for (long i = run->start; i < run->end; i++) {
    power += get_frame (self, i)->powers.input / (float)(run->end - run->start);
    confident_count += get_frame (self, i)->probabilities.music > CONFIDENT_PROBABILITY;
  }
  return confident_count >= MIN_CONFIDENT_COUNT && power >= MIN_POWER_RATIO * self->speech_power &&
         !is_background (self, run, power);
}

/* Returns the number of consecutive frames without speech from `first` in the direction `step`,
 * up to `max_count`, that no earlier segment contains. */
static long
count_pause_frames (const SeMusicSegmenter *self, long first, int step, long max_count)
{
  long count = 0;
  for (long i = first;
       count < max_count && i >= self->last_end && i < self->frame_count && !is_speech (self, i);
       i += step)
    count++;
  return count;
}

/* Returns the number of frames from `first` in the direction `step` that belong to the music's
 * attack or decay. The noise power is the minimum in that pause, or that behind the adjacent
 * speech. A pause at either end of the stream is included whole if it is short or there is no
 * speech. */
static long
count_edge_frames (const SeMusicSegmenter *self, long first, int step, long max_count)
{
  const long pause_count = count_pause_frames (self, first, step, max_count);
  const long span_start = step > 0 ? first : first - ADJACENT_SPAN;
  const SpeechMeans speech = measure_speech (self, span_start, span_start + ADJACENT_SPAN);
  const long outer_index = first + step * pause_count;
  if ((outer_index < 0 || outer_index >= self->frame_count) &&
      (pause_count <= FADE_OUT || self->speech_power == 0))
    return pause_count;
  float noise_power = speech.frame_count > 0 ? speech.removed_power : INFINITY;
  for (long i = 0; i < pause_count; i++)
    noise_power = fminf (noise_power, get_frame (self, first + step * i)->powers.input);
  long count = 0;
  while (count < pause_count &&
         get_frame (self, first + step * count)->powers.input > NOISE_MARGIN * noise_power)
    count++;
  return count;
}

/* The fade is shortened so that it does not overlap speech. */
static double
get_fade_duration (const SeMusicSegmenter *self, long first, int step, long max_count)
{
  return fmax ((double)count_pause_frames (self, first, step, max_count) * SE_MUSIC_HOP_SECONDS,
               MIN_FADE_SECONDS);
}

static void
start_segment (SeMusicSegmenter *self, long index)
{
  index -= count_edge_frames (self, index - 1, -1, MAX_ATTACK);
  self->segment = (SeKeptSegment){(double)index * SE_MUSIC_HOP_SECONDS, INFINITY,
                                  get_fade_duration (self, index - 1, -1, FADE_IN)};
  self->is_in_segment = true;
  self->on_segment (&self->segment, self->user_data);
}

/* A segment that reaches the end of the stream keeps its `end` of INFINITY. */
static void
end_segment (SeMusicSegmenter *self, long index)
{
  index += count_edge_frames (self, index, 1, MAX_DECAY);
  self->is_in_segment = false;
  self->next_index = index;
  if (index < self->frame_count) {
    self->segment.end = (double)index * SE_MUSIC_HOP_SECONDS;
    self->segment.fade_out_duration = get_fade_duration (self, index, 1, FADE_OUT);
    self->on_segment (&self->segment, self->user_data);
  }
  self->last_end = index;
}

static void
examine_next_frame (SeMusicSegmenter *self)
{
  const long index = self->next_index;
  const SpeechMeans speech = measure_speech (self, index - SPEECH_LEVEL_SPAN, self->frame_count);
  if (speech.frame_count >= MIN_SPEECH_FRAME_COUNT)
    self->speech_power = speech.enhanced_power;
  const Run run = find_run (self, index);
  self->next_index++;
  if (self->is_in_segment) {
    if (run.end == index)
      end_segment (self, index);
    else
      self->next_index = run.end;
  } else if (run.score >= (float)MIN_SCORE) {
    if (is_foreground (self, &run))
      start_segment (self, index);
    else if (run.end - run.start < MAX_BACKGROUND_PAUSE)
      self->next_index = run.end;
  }
}

/* A talker is usually louder than the music, and a singer is not. While the music is about as loud
 * as the voice, only a probability of speech near 1 therefore counts. */
static void
store_frame (SeMusicSegmenter *self, SeClassifiedFrame frame)
{
  self->music_excess = EXCESS_SMOOTHING * self->music_excess + frame.powers.removed -
                       MIN_ACCOMPANIMENT_RATIO * frame.powers.enhanced;
  SeMusicProbabilities *probabilities = &frame.probabilities;
  if (self->music_excess > 0)
    probabilities->speech =
        powf (probabilities->speech, 1 + SINGING_EXPONENT * powf (probabilities->music, 4));
  self->frames[self->frame_count++ % SE_MUSIC_HISTORY_SIZE] = frame;
}

void
se_music_segmenter_add_frame (SeMusicSegmenter *self, const SeClassifiedFrame *frame)
{
  if (frame)
    store_frame (self, *frame);
  while (self->next_index < self->frame_count - (frame ? self->lookahead_frame_count : 0))
    examine_next_frame (self);
}
