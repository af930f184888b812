/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cheap test on the STFT selects frames in which both DTMF bands have a new peak. The newest
 * samples of those frames are analysed with windows of several lengths: a short window detects a
 * clean digit early, and a long one detects a digit in noise or speech. The STFT then tracks the
 * two tones until they end. */
#include "tones/dtmf_detector.h"

#include <stdlib.h>

#include "base/bins.h"
#include "base/fft.h"

enum { ROW, COLUMN, GROUP_COUNT };
constexpr int TONES_PER_GROUP = 4;
constexpr float TONE_HZ[GROUP_COUNT][TONES_PER_GROUP] = {{697, 770, 852, 941},
                                                         {1209, 1336, 1477, 1633}};

/* ITU-T Q.24 requires a receiver to accept a frequency error of 1.5% and to reject one of 3.5%.
 * It allows the row tone to be 8 dB stronger or 4 dB weaker than the column tone. */
constexpr float MAX_RELATIVE_ERROR = 0.022f;
constexpr float MAX_TWIST = 10; /* the row's power over the column's */
constexpr float MIN_TWIST = 0.22f;

constexpr double VOICE_LOW_HZ = 100;
constexpr double VOICE_HIGH_HZ = 3600;
constexpr double BAND_LOW_HZ = 600;
constexpr double BAND_HIGH_HZ = 2000;

/* The conditions of has_onset. An onset is a rise above the minimum of the last ONSET_SECONDS. */
constexpr double ONSET_SECONDS = 0.064;
constexpr int MAX_ONSET_FRAME_COUNT = 20;
constexpr float MIN_ONSET_RISE = 8;
constexpr float TWIST_MARGIN = 2;
constexpr float MIN_PEAK_FRACTION = 0.01f; /* of the voice band's power */
constexpr float MIN_SEQUENCE_FRACTION =
    0.03f; /* of `sequence_powers`; a digit fills part of a frame */

/* A tone has ended when its power is under END_FRACTION of its maximum. */
constexpr float END_FRACTION = 0.1f;

/* A window's score, in dB, is the ratio of the weaker tone to the strongest other bin of the DTMF
 * band. It gains PURITY_WEIGHT times the ratio of the tones to the rest of the voice band, and
 * loses ERROR_PENALTY_DB in proportion to the frequency error, up to NOMINAL_TOLERANCE. */
constexpr float PURITY_WEIGHT = 0.25f;
constexpr float MAX_PURITY_DB = 12;
constexpr float ERROR_PENALTY_DB = 9;
constexpr float NOMINAL_TOLERANCE = 0.015f;

/* For SEQUENCE_SECONDS after a digit that reached `min_score_db`, a digit whose tones are within a
 * factor of SEQUENCE_POWER_RATIO of that digit's needs SEQUENCE_ALLOWANCE_DB less. */
constexpr double SEQUENCE_SECONDS = 3;
constexpr float SEQUENCE_POWER_RATIO = 4;
constexpr float SEQUENCE_ALLOWANCE_DB = 9;

static const struct {
  float frame_fraction; /* the window's length over `fft_size` */
  bool is_hann;   /* The sine window has the narrower main lobe, and Hann the lower side lobes. */
  int half_width; /* of the main lobe, in bins */
  float min_score_db;
} windows[] = {{0.375f, false, 4, 16}, {0.625f, true, 3, 14}, {1, true, 2, 12.5f}};
constexpr int WINDOW_COUNT = SE_ARRAY_LENGTH (windows);

typedef struct {
  int first, end;
} BinRange;

/* The STFT bins of a digit's tones, or zeros for no digit. */
typedef struct {
  int bins[GROUP_COUNT];
} Digit;

/* Tables and scratch memory, which all channels share. */
typedef struct {
  SeFft *fft;
  float *window_values[WINDOW_COUNT];
  float *samples, *re, *im, *power;
} Workspace;

struct SeDtmfDetector {
  const SeParams *params;
  BinRange groups[GROUP_COUNT], band, voice;
  int kept_half_width; /* in bins */
  Workspace *workspace;

  float recent_peaks[MAX_ONSET_FRAME_COUNT][GROUP_COUNT]; /* a ring of `onset_frame_count` */
  int onset_frame_count, recent_index;

  Digit queue[SE_MAX_LOOKAHEAD + 1];  /* one per queued frame, the oldest first */
  float max_powers[GROUP_COUNT];      /* of the current digit's tones, in the STFT */
  bool meets_min_score;               /* The current digit did not need SEQUENCE_ALLOWANCE_DB. */
  float sequence_powers[GROUP_COUNT]; /* `max_powers` of the last such digit */
  int sequence_frame_count, sequence_frames_left;
};

static int
get_window_length (const SeParams *params, int window_index)
{
  return (int)(windows[window_index].frame_fraction * (float)params->fft_size);
}

static void *
allocate_workspace (SeArena *arena)
{
  return se_arena_alloc (arena, sizeof (Workspace));
}

static void
init_workspace (Workspace *workspace, SeArena *arena, const SeParams *params)
{
  workspace->fft = se_fft_new (arena, params->fft_size);
  workspace->samples = se_arena_alloc_floats (arena, params->fft_size);
  workspace->re = se_arena_alloc_floats (arena, params->bin_count);
  workspace->im = se_arena_alloc_floats (arena, params->bin_count);
  workspace->power = se_arena_alloc_floats (arena, params->bin_count);
  for (int i = 0; i < WINDOW_COUNT; i++) {
    const int length = get_window_length (params, i);
    workspace->window_values[i] = se_arena_alloc_floats (arena, length);
    /* Each window has unit energy, as the STFT's has. */
    const float scale = sqrtf ((windows[i].is_hann ? 8.0f / 3 : 2) / (float)length);
    for (int n = 0; n < length; n++) {
      const float sine = sinf ((float)(SE_PI * (n + 0.5) / length));
      workspace->window_values[i][n] = scale * sine * (windows[i].is_hann ? sine : 1);
    }
  }
}

static BinRange
make_bin_range (const SeParams *params, double low_hz, double high_hz)
{
  return (BinRange){se_hz_to_bin (params, low_hz), se_hz_to_bin (params, high_hz)};
}

SeDtmfDetector *
se_dtmf_detector_new (SeArena *arena, const SeParams *params)
{
  SeDtmfDetector *self = se_arena_alloc (arena, sizeof *self);
  self->params = params;
  for (int group = 0; group < GROUP_COUNT; group++)
    self->groups[group] = make_bin_range (
        params, TONE_HZ[group][0] * (1 - MAX_RELATIVE_ERROR) - params->bin_hz / 2,
        TONE_HZ[group][TONES_PER_GROUP - 1] * (1 + MAX_RELATIVE_ERROR) + params->bin_hz / 2);
  self->band = make_bin_range (params, BAND_LOW_HZ, BAND_HIGH_HZ);
  self->voice = make_bin_range (params, VOICE_LOW_HZ, VOICE_HIGH_HZ);
  /* The bandwidth of a tone's onset is inversely proportional to `synthesis_length`. */
  self->kept_half_width = 3 + params->fft_size / params->synthesis_length;
  self->onset_frame_count = se_seconds_to_frames (params, ONSET_SECONDS);
  self->sequence_frame_count = se_seconds_to_frames (params, SEQUENCE_SECONDS);

  self->workspace = se_arena_get_shared (arena, allocate_workspace);
  if (!self->workspace->fft)
    init_workspace (self->workspace, arena, params);
  return self;
}

static int
find_peak_bin (const float *power, BinRange range)
{
  int peak = range.first;
  for (int k = range.first + 1; k < range.end; k++)
    peak = power[k] > power[peak] ? k : peak;
  return peak;
}

static float
find_peak_power (const float *power, BinRange range)
{
  float peak = 0;
  for (int k = range.first; k < range.end; k++)
    peak = power[k] > peak ? power[k] : peak;
  return peak;
}

static bool
is_twist_valid (const float powers[GROUP_COUNT], float margin)
{
  return powers[ROW] < margin * MAX_TWIST * powers[COLUMN] &&
         margin * powers[ROW] > MIN_TWIST * powers[COLUMN];
}

/* Stores the peak power of each group in `recent_peaks`. Returns true if the peaks are strong, have
 * a plausible twist, and either are both new or may continue a sequence. */
static bool
has_onset (SeDtmfDetector *self, const float *power)
{
  self->recent_index =
      self->recent_index + 1 < self->onset_frame_count ? self->recent_index + 1 : 0;
  float peaks[GROUP_COUNT];
  bool has_risen = true, is_in_sequence = self->sequence_frames_left > 0;
  for (int group = 0; group < GROUP_COUNT; group++) {
    peaks[group] = find_peak_power (power, self->groups[group]);
    float minimum = INFINITY;
    for (int i = 0; i < self->onset_frame_count; i++)
      minimum = self->recent_peaks[i][group] < minimum ? self->recent_peaks[i][group] : minimum;
    is_in_sequence &= peaks[group] > MIN_SEQUENCE_FRACTION * self->sequence_powers[group];
    has_risen &= peaks[group] > MIN_ONSET_RISE * minimum;
    self->recent_peaks[self->recent_index][group] = peaks[group];
  }
  return (has_risen || is_in_sequence) && is_twist_valid (peaks, TWIST_MARGIN) &&
         peaks[ROW] + peaks[COLUMN] >
             MIN_PEAK_FRACTION * sum_bins (power, self->voice.first, self->voice.end);
}

/* Computes `power` for the newest samples of the frame `samples`. */
static void
analyse_window (const SeDtmfDetector *self, const float *samples, int window_index)
{
  const Workspace *workspace = self->workspace;
  const int size = self->params->fft_size, length = get_window_length (self->params, window_index);
  fill_bins (workspace->samples, 0, size);
  SE_FOR_VECTORS (n, length)
    store (workspace->samples + n,
           load (samples + size - length + n) * load (workspace->window_values[window_index] + n));
  se_fft_forward (workspace->fft, workspace->samples, workspace->re, workspace->im);
  SE_FOR_VECTORS (k, self->voice.end) {
    const Vec re = load (workspace->re + k), im = load (workspace->im + k);
    store (workspace->power + k, re * re + im * im + SE_POWER_FLOOR);
  }
}

/* Returns the relative distance from the interpolated frequency of `bin` to the nearest tone of
 * `group`, or infinity if `bin` is not a local maximum. */
static float
measure_frequency_error (const SeDtmfDetector *self, int group, int bin)
{
  const float *power = self->workspace->power + bin;
  float min_error = INFINITY;
  if (power[-1] >= power[0] || power[1] > power[0])
    return min_error;
  const float lower = logf (power[-1] / power[0]), upper = logf (power[1] / power[0]);
  const float hz =
      ((float)bin + (lower - upper) / (2 * (lower + upper))) * (float)self->params->bin_hz;
  for (int i = 0; i < TONES_PER_GROUP; i++)
    min_error = fminf (min_error, fabsf (hz / TONE_HZ[group][i] - 1));
  return min_error;
}

/* Returns the score of `digit` without the penalty for its frequency error. Each tone has the bins
 * within `half_width` of its peak. */
static float
compute_score (const SeDtmfDetector *self, Digit digit, int half_width)
{
  const int row = digit.bins[ROW], column = digit.bins[COLUMN];
  float tone_sum = 0, other_sum = SE_POWER_FLOOR, other_peak = SE_POWER_FLOOR;
  for (int k = self->voice.first; k < self->voice.end; k++) {
    const float power = self->workspace->power[k];
    if (abs (k - row) <= half_width || abs (k - column) <= half_width) {
      tone_sum += power;
    } else {
      other_sum += power;
      if (k >= self->band.first && k < self->band.end && power > other_peak)
        other_peak = power;
    }
  }
  return 10 * log10f (fminf (self->workspace->power[row], self->workspace->power[column]) /
                      other_peak) +
         PURITY_WEIGHT * fminf (10 * log10f (tone_sum / other_sum), MAX_PURITY_DB);
}

/* `powers` are the peaks in a window of `frame_fraction`, and are proportional to its length. */
static bool
continues_sequence (const SeDtmfDetector *self, const float powers[GROUP_COUNT],
                    float frame_fraction)
{
  bool is_similar = self->sequence_frames_left > 0;
  for (int group = 0; is_similar && group < GROUP_COUNT; group++) {
    const float ratio = powers[group] / (frame_fraction * self->sequence_powers[group]);
    is_similar = ratio < SEQUENCE_POWER_RATIO && ratio > 1 / SEQUENCE_POWER_RATIO;
  }
  return is_similar;
}

/* Returns true if the window `window_index` holds a digit, and then sets `digit` and
 * `meets_min_score`.
 */
static bool
detect_digit (SeDtmfDetector *self, const float *samples, int window_index, Digit *digit)
{
  analyse_window (self, samples, window_index);
  float powers[GROUP_COUNT], error = 0;
  for (int group = 0; group < GROUP_COUNT; group++) {
    digit->bins[group] = find_peak_bin (self->workspace->power, self->groups[group]);
    powers[group] = self->workspace->power[digit->bins[group]];
    error = fmaxf (error, measure_frequency_error (self, group, digit->bins[group]));
  }
  if (error > MAX_RELATIVE_ERROR || !is_twist_valid (powers, 1))
    return false;
  const float frame_fraction = windows[window_index].frame_fraction;
  const float margin_db = compute_score (self, *digit, windows[window_index].half_width) -
                          ERROR_PENALTY_DB * fminf (error / NOMINAL_TOLERANCE, 1) -
                          windows[window_index].min_score_db;
  self->meets_min_score = margin_db > 0;
  return self->meets_min_score ||
         (margin_db > -SEQUENCE_ALLOWANCE_DB && continues_sequence (self, powers, frame_fraction));
}

/* Updates `max_powers` and the sequence, and returns true if both tones of `digit` are still
 * present in `power`. */
static bool
track_digit (SeDtmfDetector *self, Digit digit, const float *power)
{
  bool is_present = true;
  for (int group = 0; group < GROUP_COUNT; group++) {
    const int bin = digit.bins[group];
    const float peak = find_peak_power (power, (BinRange){bin - 1, bin + 2});
    self->max_powers[group] = fmaxf (self->max_powers[group], peak);
    is_present &= peak > END_FRACTION * self->max_powers[group];
  }
  if (self->meets_min_score) {
    memcpy (self->sequence_powers, self->max_powers, sizeof self->max_powers);
    self->sequence_frames_left = self->sequence_frame_count;
  }
  return is_present;
}

/* Marks the newest frame, and the queued frames that overlap the onset of `digit`. The onset is up
 * to one hop before the window `window_index`. */
static void
start_digit (SeDtmfDetector *self, Digit digit, int window_index)
{
  const SeParams *params = self->params;
  const int frame_count =
      (get_window_length (params, window_index) + params->fft_size / 2) / params->hop_size + 1;
  for (int i = params->config.lookahead, n = 0; i >= 0 && n < frame_count; i--, n++)
    if (self->queue[i].bins[ROW] == 0)
      self->queue[i] = digit;
  self->max_powers[ROW] = self->max_powers[COLUMN] = 0;
}

void
se_dtmf_detector_push_frame (SeDtmfDetector *self, const SeSpectrum *spectrum, const float *samples)
{
  const int lookahead = self->params->config.lookahead;
  Digit digit = self->queue[lookahead];
  for (int i = 0; i < lookahead; i++)
    self->queue[i] = self->queue[i + 1];
  self->queue[lookahead] = (Digit){};
  self->sequence_frames_left -= self->sequence_frames_left > 0;

  const bool is_candidate = has_onset (self, spectrum->power);
  if (digit.bins[ROW] > 0 && track_digit (self, digit, spectrum->power)) {
    self->queue[lookahead] = digit;
    return;
  }
  for (int i = 0; is_candidate && i < WINDOW_COUNT; i++) {
    if (detect_digit (self, samples, i, &digit)) {
      start_digit (self, digit, i);
      track_digit (self, digit, spectrum->power);
      return;
    }
  }
}

void
se_dtmf_detector_keep_tones (const SeDtmfDetector *self, float *gains)
{
  const Digit digit = self->queue[0];
  for (int group = 0; digit.bins[ROW] > 0 && group < GROUP_COUNT; group++)
    for (int offset = -self->kept_half_width; offset <= self->kept_half_width; offset++)
      gains[digit.bins[group] + offset] = 1;
}
