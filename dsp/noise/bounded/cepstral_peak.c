/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The maximum of the real cepstrum of the bins from 100 to 2000 Hz, over the quefrencies that
 * correspond to pitches from 70 to 400 Hz. */
#include "noise/bounded/cepstral_peak.h"

#include "base/bins.h"

constexpr int FIRST_BIN = 3;
constexpr int BIN_COUNT = 63;
/* gives a quefrency resolution of 1/8 ms, the unit of the pitch periods */
constexpr int FFT_SIZE = 256;
constexpr int MIN_PITCH_PERIOD = 20;
constexpr int MAX_PITCH_PERIOD = 115;

static void *
create_fft (SeArena *arena)
{
  return se_fft_new (arena, FFT_SIZE);
}

SeFft *
se_get_cepstrum_fft (SeArena *arena)
{
  return se_arena_get_shared (arena, create_fft);
}

/* Returns, for the vector of bins at `k`, a sine window over the BIN_COUNT bins, normalised to a
 * sum of 1. The approximation is within 0.1%. */
static inline Vec
compute_taper (int k)
{
  const Vec x =
      __builtin_convertvector (get_lane_indices () + k - (FIRST_BIN - 1), Vec) / (BIN_COUNT + 1);
  const Vec parabola = clamp_min (4 * x * (1 - x), 0);
  return parabola * (0.775f + 0.225f * parabola) * (float)(SE_PI / 2 / (BIN_COUNT + 1));
}

float
se_compute_cepstral_peak (SeFft *fft, const float *power)
{
  /* Each channel has several callers, so the buffers are on the stack, padded like arena arrays. */
  enum { PADDED_LENGTH = FFT_SIZE / 2 + 2 * SE_PADDING };
  static const float zeros[PADDED_LENGTH];
  alignas (64) float log_spectrum[PADDED_LENGTH] = {}, cepstrum[FFT_SIZE];

  Vec sum = {}, taper_sum = {};
  SE_FOR_VECTORS (k, FIRST_BIN + BIN_COUNT) {
    store (log_spectrum + k, vec_log (load (power + k)));
    sum += compute_taper (k) * load (log_spectrum + k);
    taper_sum += compute_taper (k);
  }
  const float mean = sum_lanes (sum) / sum_lanes (taper_sum);
  SE_FOR_VECTORS (k, FIRST_BIN + BIN_COUNT)
    store (log_spectrum + k, compute_taper (k) * (load (log_spectrum + k) - mean));
  se_fft_inverse (fft, log_spectrum, zeros, cepstrum);

  float peak = 0;
  for (int period = MIN_PITCH_PERIOD; period <= MAX_PITCH_PERIOD; period++)
    peak = cepstrum[period] > peak ? cepstrum[period] : peak; /* fmaxf would be a call. */
  return peak / 2; /* The inverse FFT counts each bin twice, with its conjugate. */
}
