/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The STFT and its inverse by direct summation, and averages over bins. */
#include "reference.h"

constexpr int MAX_FFT_SIZE = 2 * (MAX_BIN_COUNT - 1);

typedef struct {
  double window[MAX_FFT_SIZE], cosine[MAX_FFT_SIZE], sine[MAX_FFT_SIZE];
  double energy; /* of the window */
} Basis;

static Basis
make_basis (const StftParams *stft)
{
  Basis basis = {};
  for (int n = 0; n < stft->fft_size; n++) {
    basis.cosine[n] = cos (2 * PI * n / stft->fft_size);
    basis.sine[n] = sin (2 * PI * n / stft->fft_size);
    basis.window[n] = 0.54 - 0.46 * basis.cosine[n];
    basis.energy += basis.window[n] * basis.window[n];
  }
  return basis;
}

StftParams
make_stft_params (int rate, int fft_size, int hop_size)
{
  return (StftParams){rate, fft_size, hop_size, fft_size / 2 + 1, (double)hop_size / rate};
}

/* Frame 0 ends with the first hop of the audio, and the last frame starts with its last hop. */
static int
get_frame_start (const StftParams *stft, int frame)
{
  return (frame + 1) * stft->hop_size - stft->fft_size;
}

int
count_frames (const StftParams *stft, Audio audio)
{
  return (audio.length + stft->fft_size - 1) / stft->hop_size;
}

/* (44.1) */
Spectrum
analyse_frame (const StftParams *stft, Audio audio, int frame)
{
  const Basis basis = make_basis (stft);
  const int first = get_frame_start (stft, frame);
  Spectrum y = {.is_complete = first >= 0 && first + stft->fft_size <= audio.length};
  for (int n = 0; n < stft->fft_size; n++) {
    if (first + n < 0 || first + n >= audio.length)
      continue;
    const double sample = audio.samples[first + n] * basis.window[n] / sqrt (basis.energy);
    for (int k = 0; k < stft->bin_count; k++) {
      y.re.values[k] += sample * basis.cosine[n * k % stft->fft_size];
      y.im.values[k] -= sample * basis.sine[n * k % stft->fft_size];
    }
  }
  for (int k = 0; k < stft->bin_count; k++)
    y.power.values[k] =
        fmax (y.re.values[k] * y.re.values[k] + y.im.values[k] * y.im.values[k], POWER_FLOOR);
  return y;
}

/* (44.90) to (44.94) */
void
overlap_add (const StftParams *stft, const Spectrum *x, int frame, Audio output)
{
  const Basis basis = make_basis (stft);
  const int first = get_frame_start (stft, frame);
  for (int n = 0; n < stft->fft_size; n++) {
    if (first + n < 0 || first + n >= output.length)
      continue;
    double sample = 0, overlap = 0;
    for (int k = 0; k < stft->bin_count; k++) {
      const int multiplicity = k == 0 || k == stft->bin_count - 1 ? 1 : 2,
                angle = n * k % stft->fft_size;
      sample += multiplicity *
                (x->re.values[k] * basis.cosine[angle] - x->im.values[k] * basis.sine[angle]);
    }
    for (int m = n % stft->hop_size; m < stft->fft_size; m += stft->hop_size)
      /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the hop is positive */
      overlap += basis.window[m] * basis.window[m];
    output.samples[first + n] +=
        (float)(sample * sqrt (basis.energy) / stft->fft_size * basis.window[n] / overlap);
  }
}

/* The spectrum is mirrored at both ends. */
Bins
smooth_with_hann (const StftParams *stft, const Bins *input, int half_width)
{
  const int last = stft->bin_count - 1;
  Bins smoothed = {};
  for (int k = 0; k < stft->bin_count; k++) {
    double sum = 0, weight_sum = 0;
    for (int i = -half_width; i <= half_width; i++) {
      const double weight = 1 + cos (PI * i / (half_width + 1));
      sum += weight * input->values[last - abs (last - abs (k + i))];
      weight_sum += weight;
    }
    smoothed.values[k] = sum / weight_sum;
  }
  return smoothed;
}

double
compute_bin_mean (const Bins *input, int start, int end)
{
  double sum = 0;
  for (int k = start; k < end; k++)
    sum += input->values[k];
  return sum / (end - start);
}
