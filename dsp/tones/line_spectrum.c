/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A second DFT runs along time over each STFT bin. Each STFT value is weighted by its inverse
 * power, so the pauses and spectral valleys of speech dominate the result. */
#include "tones/line_spectrum.h"

#include "base/bins.h"

constexpr int BIN_COUNT = 64; /* up to 2 kHz */
constexpr int FIRST_BIN = 2;  /* Lower bins hold the DC offset, and are left out of powers. */
constexpr int FRAME_COUNT = 64;
constexpr double FRAME_INTERVAL_SECONDS = 0.016;
constexpr int DFT_ORDER = 7;
constexpr int DFT_SIZE = 1 << DFT_ORDER; /* FRAME_COUNT, zero-padded */
constexpr int MAX_CELL_COUNT = BIN_COUNT * DFT_SIZE * 9 / 16;

constexpr float MAX_ALIAS_RATIO = 4; /* of powers */

/* Tables and results, which all channels share. */
typedef struct {
  Vec re[DFT_SIZE], im[DFT_SIZE];
  float cosine[DFT_SIZE / 2], sine[DFT_SIZE / 2];
  uint8_t bit_reversed[DFT_SIZE];
  float *scores;
  float score_to_power[BIN_COUNT]; /* converts a score to the power of a sinusoid in the bin */
  float background[BIN_COUNT];     /* as in se_line_spectrum_get_background */
} Workspace;

struct SeLineSpectrum {
  SeLines lines;
  Workspace *workspace;
  float *re, *im; /* rings of FRAME_COUNT rows of BIN_COUNT bins */
  int oldest_row;
  int stride, stride_phase; /* One frame in `stride` is stored. */
  double cells_per_bin;
};

static void *
create_workspace (SeArena *arena)
{
  Workspace *workspace = se_arena_alloc (arena, sizeof *workspace);
  workspace->scores = se_arena_alloc_floats (arena, MAX_CELL_COUNT);
  for (int i = 0; i < DFT_SIZE / 2; i++) {
    workspace->cosine[i] = (float)cos (2 * SE_PI * i / DFT_SIZE);
    workspace->sine[i] = (float)sin (2 * SE_PI * i / DFT_SIZE);
  }
  for (int i = 1; i < DFT_SIZE; i++)
    workspace->bit_reversed[i] =
        (uint8_t)(workspace->bit_reversed[i / 2] / 2 + i % 2 * DFT_SIZE / 2);
  return workspace;
}

SeLineSpectrum *
se_line_spectrum_new (SeArena *arena, const SeParams *params)
{
  SeLineSpectrum *self = se_arena_alloc (arena, sizeof *self);
  self->workspace = se_arena_get_shared (arena, create_workspace);
  self->re = se_arena_alloc_floats (arena, FRAME_COUNT * BIN_COUNT);
  self->im = se_arena_alloc_floats (arena, FRAME_COUNT * BIN_COUNT);
  self->stride = se_seconds_to_frames (params, FRAME_INTERVAL_SECONDS);
  self->lines.scores = self->workspace->scores;
  self->lines.frame_seconds = self->stride * params->hop_seconds;
  self->lines.cell_hz = 1 / (DFT_SIZE * self->lines.frame_seconds);
  self->cells_per_bin = params->bin_hz / self->lines.cell_hz;
  return self;
}

const SeLines *
se_line_spectrum_get_lines (const SeLineSpectrum *self)
{
  return &self->lines;
}

void
se_line_spectrum_clear (SeLineSpectrum *self)
{
  fill_bins (self->re, 0, FRAME_COUNT * BIN_COUNT);
  fill_bins (self->im, 0, FRAME_COUNT * BIN_COUNT);
}

/* A frame whose window is not full is stored as zeros, which keeps the rows equally spaced. */
bool
se_line_spectrum_push_frame (SeLineSpectrum *self, const SeSpectrum *frame)
{
  if (++self->stride_phase < self->stride)
    return false;
  self->stride_phase = 0;
  const int offset = self->oldest_row * BIN_COUNT;
  const float scale = frame->window_is_full;
  SE_FOR_VECTORS (k, BIN_COUNT) {
    store (self->re + offset + k, scale * load (frame->re + k));
    store (self->im + offset + k, scale * load (frame->im + k));
  }
  self->oldest_row = (self->oldest_row + 1) % FRAME_COUNT;
  return frame->window_is_full;
}

static inline Vec
load_power (const SeLineSpectrum *self, int index)
{
  const Vec re = load (self->re + index), im = load (self->im + index);
  return re * re + im * im;
}

/* Completes an in-place radix-2 FFT of each lane. The input is in bit-reversed order, and has been
 * through the first stage. */
static void
transform_lanes (Workspace *workspace)
{
  Vec *re = workspace->re, *im = workspace->im;
  for (int span = 2; span < DFT_SIZE; span *= 2) {
    for (int offset = 0; offset < span; offset++) {
      const int angle = offset * DFT_SIZE / (2 * span);
      const float cosine = workspace->cosine[angle], sine = workspace->sine[angle];
      for (int low = offset, high = low + span; high < DFT_SIZE;
           low += 2 * span, high += 2 * span) {
        const Vec low_re = re[low], low_im = im[low];
        const Vec rotated_re = cosine * re[high] + sine * im[high],
                  rotated_im = cosine * im[high] - sine * re[high];
        re[low] = low_re + rotated_re;
        im[low] = low_im + rotated_im;
        re[high] = low_re - rotated_re;
        im[high] = low_im - rotated_im;
      }
    }
  }
}

/* Returns the lowest cell whose nearest STFT bin is `bin`. */
static int
get_first_cell (const SeLineSpectrum *self, int bin)
{
  return bin > 0 ? (int)((bin - 0.5) * self->cells_per_bin) + 1 : 0;
}

/* Computes the scores and `background` of the SE_LANES bins from `first_bin`, and adds their power
 * to `mean_power`. */
static void
score_bins (SeLineSpectrum *self, int first_bin)
{
  Workspace *workspace = self->workspace;
  Vec weight_sum = splat (SE_POWER_FLOOR), energy = splat (SE_POWER_FLOOR), power_sum = {},
      valid_count = {};
  for (int t = 0; t < FRAME_COUNT; t++) {
    const int index = (self->oldest_row + t) % FRAME_COUNT * BIN_COUNT + first_bin;
    const Vec power = load_power (self, index);
    const Vec local_power =
        power + load_power (self, index - 1) + load_power (self, index + 1) + SE_POWER_FLOOR;
    const Vec is_valid = mask_to_float (power > 0), weight = is_valid / local_power;
    valid_count += is_valid;
    weight_sum += weight;
    energy += weight * power * weight;
    power_sum += power;
    /* With zero padding, the FFT's first stage only duplicates each value. */
    const int row = workspace->bit_reversed[t];
    workspace->re[row] = workspace->re[row + 1] = weight * load (self->re + index);
    workspace->im[row] = workspace->im[row + 1] = weight * load (self->im + index);
  }
  store (workspace->score_to_power + first_bin, energy / weight_sum / weight_sum);
  store (workspace->background + first_bin, valid_count / weight_sum);
  self->lines.mean_power += sum_lanes (
      mask_bin_range (power_sum / clamp_min (valid_count, 1), first_bin, FIRST_BIN, BIN_COUNT));

  transform_lanes (workspace);
  const Vec inverse_energy = 1 / energy;
  for (int i = 0; i < DFT_SIZE; i++)
    workspace->re[i] = (workspace->re[i] * workspace->re[i] + workspace->im[i] * workspace->im[i]) *
                       inverse_energy;
  for (int lane = 0; lane < SE_LANES; lane++) {
    const unsigned end = get_first_cell (self, first_bin + lane + 1);
    for (unsigned cell = get_first_cell (self, first_bin + lane); cell < end; cell++)
      workspace->scores[cell] = workspace->re[cell % DFT_SIZE][lane];
  }
}

void
se_line_spectrum_analyse (SeLineSpectrum *self)
{
  self->lines.mean_power = SE_POWER_FLOOR;
  SE_FOR_VECTORS (k, BIN_COUNT)
    score_bins (self, k);
  /* Each value of `background` covers three bins. */
  self->lines.background_power = sum_bins (self->workspace->background, FIRST_BIN, BIN_COUNT) / 3;
}

static int
cell_to_bin (const SeLineSpectrum *self, int cell)
{
  return (int)fmin (round (cell / self->cells_per_bin), BIN_COUNT - 1);
}

float
se_line_spectrum_get_power (const SeLineSpectrum *self, int cell)
{
  if (cell < 0 || cell >= get_first_cell (self, BIN_COUNT))
    return 0;
  return self->workspace->scores[cell] * self->workspace->score_to_power[cell_to_bin (self, cell)];
}

/* The window's side lobes leak a sinusoid into other bins, where it appears at offsets of DFT_SIZE
 * cells. Returns true if `cell` is much weaker than a cell at such an offset. */
bool
se_line_spectrum_is_alias (const SeLineSpectrum *self, int cell)
{
  return fmaxf (se_line_spectrum_get_power (self, cell - DFT_SIZE),
                se_line_spectrum_get_power (self, cell + DFT_SIZE)) >
         MAX_ALIAS_RATIO * se_line_spectrum_get_power (self, cell);
}

float
se_line_spectrum_get_background (const SeLineSpectrum *self, int cell)
{
  return self->workspace->background[cell_to_bin (self, cell)];
}
