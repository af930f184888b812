/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each block of speech gives one vote. It compares the channels' speech magnitudes after the noise
 * is subtracted, so polarity, delay, gain and uncorrelated noise do not affect it. */
#include "chain/link_detector.h"

#include "base/bins.h"

constexpr double VOICE_LOW_HZ = 150;
constexpr double VOICE_HIGH_HZ = 4000;
constexpr double FRAME_INTERVAL_SECONDS = 0.016;
constexpr int BLOCK_FRAME_COUNT = 5;
constexpr double BLOCK_SECONDS = BLOCK_FRAME_COUNT * FRAME_INTERVAL_SECONDS;
constexpr float OVER_SUBTRACTION = 2;

/* A block votes if the SNR of a channel exceeds MIN_SNR, if its speech has MIN_PEAK_FRACTION of the
 * recent peak, which excludes reverberant tails, and if that speech would have
 * MIN_CROSS_CHANNEL_SNR in the other channel's noise. */
constexpr float MIN_CROSS_CHANNEL_SNR = 0.15f;
constexpr float MIN_SNR = 1;
constexpr float MIN_PEAK_FRACTION = 0.02f;
constexpr double PEAK_DECAY_SECONDS = 1;

/* No block votes before this time, because the estimators may still classify noise as speech. */
constexpr double CONVERGENCE_SECONDS = 0.32;

/* The cosine similarity of the channels' speech magnitudes. */
constexpr float MAX_SEPARATE_SIMILARITY = 0.45f;
constexpr float MIN_STEREO_SIMILARITY = 0.65f;
constexpr float MAX_DISJOINT_SIMILARITY = 0.2f;

/* Similar channels are separate microphones with bleed if a talker's level difference is over
 * MIN_BLEED_DB from the middle of all recent talkers' differences. They are also separate if the
 * difference is over MAX_CENTRE_DB and the louder channel's SNR is MIN_SNR_DIFFERENCE_DB higher. */
constexpr float MIN_BLEED_DB = 11;
constexpr float MAX_CENTRE_DB = 7;
constexpr float MIN_SNR_DIFFERENCE_DB = 27;
constexpr double RANGE_DECAY_DB_PER_SECOND = 0.5;

/* `score` starts at 0, and returns to its minimum at each changeover. */
constexpr int CHANGEOVER_SCORE = 3;
constexpr int MIN_SCORE = -8;

/* The standby estimators run for STANDBY_SECONDS after each vote for a changeover that leaves
 * `score` above STANDBY_SCORE. They must have run for WARM_UP_SECONDS before the changeover. */
constexpr int STANDBY_SCORE = -5;
constexpr double STANDBY_SECONDS = 1;
constexpr double WARM_UP_SECONDS = 0.8;

/* They also run from the stream's start, so that an early changeover finds them in the state that
 * unlinked channels would have. That ends after STARTUP_SECONDS, at STARTUP_END_SCORE, or at a
 * block with DUPLICATE_SIMILARITY, which even the noise of a panned or duplicated channel has. */
constexpr double STARTUP_SECONDS = 3;
constexpr int STARTUP_END_SCORE = -2;
constexpr float DUPLICATE_SIMILARITY = 0.999f;

/* Each value is the weight of that vote in favour of linking. */
typedef enum { VOTE_DISJOINT = -2, VOTE_SEPARATE, VOTE_NONE, VOTE_STEREO } Vote;

static int
seconds_to_blocks (double seconds)
{
  return (int)lround (seconds / BLOCK_SECONDS);
}

void
se_link_detector_init (SeLinkDetector *self, const SeParams *params)
{
  *self = (SeLinkDetector){
      .is_linked = true,
      .needs_standby = true,
      .ignored_blocks_left = seconds_to_blocks (CONVERGENCE_SECONDS),
      .startup_blocks_left = seconds_to_blocks (STARTUP_SECONDS),
      .voice_first_bin = se_hz_to_bin (params, VOICE_LOW_HZ),
      .voice_end_bin = se_hz_to_bin (params, VOICE_HIGH_HZ),
      .stride = se_seconds_to_frames (params, FRAME_INTERVAL_SECONDS),
      .standby_block_count = seconds_to_blocks (WARM_UP_SECONDS),
  };
}

/* The weights rise with frequency, because at low frequencies any two voices are similar. */
static void
add_frames (SeLinkDetector *self, const SeFrame frames[2])
{
  Vec speech_sums[2] = {}, noise_sums[2] = {}, product_sum = {};
  SE_FOR_VECTORS (k, self->voice_end_bin) {
    const Vec weight = mask_bin_range (__builtin_convertvector (get_lane_indices () + k, Vec), k,
                                       self->voice_first_bin, self->voice_end_bin);
    const Vec gain = compute_wiener_gain (
        vec_max (load (frames[0].prior_snr + k), load (frames[1].prior_snr + k)));
    Vec speech[2];
    for (int c = 0; c < 2; c++) {
      const Vec noise = load (frames[c].noise + k);
      speech[c] = weight * gain * gain *
                  clamp_min (load (frames[c].spectrum->power + k) - OVER_SUBTRACTION * noise, 0);
      speech_sums[c] += speech[c];
      noise_sums[c] += weight * noise;
    }
    product_sum += vec_sqrt (speech[0] * speech[1]);
  }
  for (int c = 0; c < 2; c++) {
    self->block.speech[c] += sum_lanes (speech_sums[c]);
    self->block.noise[c] += sum_lanes (noise_sums[c]);
  }
  self->block.product += sum_lanes (product_sum);
}

/* Updates `peak_speech`, and returns true if either channel has enough speech to vote. */
static bool
has_speech (SeLinkDetector *self)
{
  bool is_present = false;
  for (int c = 0; c < 2; c++) {
    const float speech = self->block.speech[c];
    self->peak_speech[c] =
        fmaxf (speech, (float)exp (-BLOCK_SECONDS / PEAK_DECAY_SECONDS) * self->peak_speech[c]);
    is_present |= speech > MIN_SNR * self->block.noise[c] &&
                  speech > MIN_CROSS_CHANNEL_SNR * self->block.noise[1 - c] &&
                  speech > MIN_PEAK_FRACTION * self->peak_speech[c];
  }
  return is_present;
}

/* Extends the range of level differences to `difference_db`, and returns the range's middle. */
static float
update_difference_range (SeLinkDetector *self, float difference_db)
{
  constexpr float DECAY_DB = (float)(RANGE_DECAY_DB_PER_SECOND * BLOCK_SECONDS);
  if (!self->has_level_differences)
    self->min_difference_db = self->max_difference_db = difference_db;
  self->has_level_differences = true;
  /* Each limit moves only halfway to a new value, which limits the effect of one outlier. */
  self->min_difference_db =
      fminf (self->min_difference_db + DECAY_DB, (self->min_difference_db + difference_db) / 2);
  self->max_difference_db =
      fmaxf (self->max_difference_db - DECAY_DB, (self->max_difference_db + difference_db) / 2);
  return (self->min_difference_db + self->max_difference_db) / 2;
}

/* Returns the cosine similarity of the channels' speech magnitudes, or 0 if one has none. */
static float
compute_similarity (const SeLinkBlock *block)
{
  return block->product > 0 ? block->product / (sqrtf (block->speech[0]) * sqrtf (block->speech[1]))
                            : 0;
}

static Vote
classify_block (SeLinkDetector *self)
{
  if (!has_speech (self))
    return VOTE_NONE;
  const SeLinkBlock *block = &self->block;
  const float similarity = compute_similarity (block);
  if (similarity < MAX_SEPARATE_SIMILARITY)
    return similarity < MAX_DISJOINT_SIMILARITY ? VOTE_DISJOINT : VOTE_SEPARATE;

  const float difference_db = 10 * (log10f (block->speech[0]) - log10f (block->speech[1]));
  const float snr_difference_db =
      difference_db - 10 * (log10f (block->noise[0]) - log10f (block->noise[1]));
  const float middle_db = update_difference_range (self, difference_db);
  const bool is_one_sided = fabsf (difference_db) > MAX_CENTRE_DB;
  if (fabsf (difference_db - middle_db) > MIN_BLEED_DB ||
      (is_one_sided && copysignf (1, difference_db) * snr_difference_db > MIN_SNR_DIFFERENCE_DB))
    return VOTE_SEPARATE;
  /* One talker with bleed cannot be told from a panned talker, so neither links the channels. */
  const bool is_ambiguous = is_one_sided && !self->is_linked;
  return similarity > MIN_STEREO_SIMILARITY && !is_ambiguous ? VOTE_STEREO : VOTE_NONE;
}

/* `change` is the last block's contribution to `score`. */
static void
update_standby (SeLinkDetector *self, int change)
{
  self->startup_blocks_left -= self->startup_blocks_left > 0;
  if (self->score <= STARTUP_END_SCORE || compute_similarity (&self->block) > DUPLICATE_SIMILARITY)
    self->startup_blocks_left = 0;
  self->standby_blocks_left -= self->standby_blocks_left > 0;
  if (self->score <= STANDBY_SCORE)
    self->standby_blocks_left = 0;
  else if (change > 0)
    self->standby_blocks_left = seconds_to_blocks (STANDBY_SECONDS);
  self->needs_standby = self->startup_blocks_left > 0 || self->standby_blocks_left > 0;
}

static void
count_vote (SeLinkDetector *self, Vote vote)
{
  const int change = self->is_linked ? -vote : vote;
  const int score = self->score + change;
  self->score = score < MIN_SCORE ? MIN_SCORE : score > CHANGEOVER_SCORE ? CHANGEOVER_SCORE : score;
  const bool is_warmed_up = self->standby_block_count == seconds_to_blocks (WARM_UP_SECONDS);
  self->standby_block_count = self->needs_standby ? self->standby_block_count + !is_warmed_up : 0;
  if (self->score == CHANGEOVER_SCORE && is_warmed_up && self->needs_standby) {
    self->is_linked = !self->is_linked;
    self->score = MIN_SCORE;
  }
  update_standby (self, change);
}

void
se_link_detector_update (SeLinkDetector *self, const SeFrame frames[2])
{
  if (++self->stride_phase < self->stride)
    return;
  self->stride_phase = 0;
  add_frames (self, frames);
  if (++self->frame_count < BLOCK_FRAME_COUNT)
    return;
  count_vote (self, self->ignored_blocks_left > 0 ? VOTE_NONE : classify_block (self));
  self->ignored_blocks_left -= self->ignored_blocks_left > 0;
  self->block = (SeLinkBlock){};
  self->frame_count = 0;
}
