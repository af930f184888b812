/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/params.h"

#include <math.h>

constexpr double FRAME_SECONDS = 0.032;
constexpr int LOW_LATENCY_HOPS_PER_SECOND = 250;

static bool
has_only_small_factors (int n)
{
  for (int factor = 2; factor <= 5; factor++)
    while (n % factor == 0)
      n /= factor;
  return n == 1;
}

/* Returns the multiple of 8 nearest to FRAME_SECONDS that has no prime factor above 5. An FFT of
 * any other size costs ten times as much. */
static int
select_fft_size (int rate)
{
  const int multiple = 8;
  const double ideal = FRAME_SECONDS * rate / multiple;
  int below = (int)ideal;
  int above = below + 1;
  while (!has_only_small_factors (below))
    below--;
  while (!has_only_small_factors (above))
    above++;
  return multiple * (ideal - below <= above - ideal ? below : above);
}

SeParams
se_compute_params (const SeConfig *resolved_config, int rate)
{
  SeParams params = {.config = *resolved_config, .rate = rate, .fft_size = select_fft_size (rate)};
  if (params.config.framing == SE_FRAMING_LOW_LATENCY) {
    params.hop_size = rate / LOW_LATENCY_HOPS_PER_SECOND;
    params.synthesis_length = 2 * params.hop_size;
    params.window = SE_WINDOW_ASYMMETRIC;
  } else {
    params.hop_size = params.fft_size / (params.config.framing == SE_FRAMING_STANDARD ? 4 : 2);
    params.synthesis_length = params.fft_size;
    params.window = se_get_snr_traits (params.config.snr)->window;
  }
  params.bin_count = params.fft_size / 2 + 1;
  params.hop_seconds = (double)params.hop_size / rate;
  params.bin_hz = (double)rate / params.fft_size;
  return params;
}

int
se_hz_to_bin (const SeParams *params, double hz)
{
  return (int)fmin (ceil (hz / params->bin_hz), params->bin_count);
}

int
se_seconds_to_frames (const SeParams *params, double seconds)
{
  return (int)fmax (round (seconds / params->hop_seconds), 1);
}

float
se_rescale_smoothing_factor (const SeParams *params, double factor, double reference_hop_seconds)
{
  return (float)pow (factor, params->hop_seconds / reference_hop_seconds);
}

double
se_get_noise_window (const SeParams *params, double default_seconds)
{
  return params->config.noise_window > 0 ? params->config.noise_window : default_seconds;
}

float
se_get_snr_smoothing (const SeParams *params, double default_factor)
{
  return (float)(params->config.snr_smoothing >= 0 ? params->config.snr_smoothing : default_factor);
}

float
se_get_min_snr (const SeParams *params, double default_db)
{
  const double configured_db = params->config.min_snr;
  return (float)pow (10,
                     (configured_db >= SE_MIN_SNR_LOWER_LIMIT ? configured_db : default_db) / 10);
}
