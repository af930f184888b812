# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fit the weights of the fused estimator, and write dsp/snr/fused_weights.c.

The logarithm of the estimator's a priori SNR is linear in its weights. Each term is therefore
measured by running the C code with only that term's weight set, and is not reimplemented here.
"""

import argparse
import ctypes
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tools import PROJECT_ROOT
from tools.audio.signals import Signal, get_bin_frequencies
from tools.fitting.mixtures import BURST_FRAME_INDICES, ClipGenerator
from tools.training.perceptual import (
    BIN_COUNT,
    FFT_SIZE,
    HOP_SIZE,
    PesqProxy,
    StoiProxy,
    compute_sdr_db,
)

SOURCE_DIRECTORY = PROJECT_ROOT / "dsp" / "snr"
HEADER_TEXT = (SOURCE_DIRECTORY / "fused_terms.h").read_text()
TERM_NAMES = re.findall(r"^  ([A-Z_]+),", HEADER_TEXT, re.M)[:-1]  # The last is TERM_COUNT.
KNOTS_HZ = [float(hz) for hz in re.findall(r"KNOTS_HZ (.*)", HEADER_TEXT)[0].split(",")]
BINS_HZ = get_bin_frequencies(FFT_SIZE)
# Interpolates linearly from one weight per knot to one weight per bin.
INTERPOLATION_MATRIX = torch.tensor(
    np.array([np.interp(BINS_HZ, KNOTS_HZ, row) for row in np.eye(len(KNOTS_HZ))])
).float()

SINE_WINDOW = torch.sin(torch.pi * (torch.arange(FFT_SIZE) + 0.5) / FFT_SIZE)
HANN_WINDOW = torch.hann_window(FFT_SIZE)
PROBE_WEIGHT = 0.25  # small enough that no term makes the estimator clamp its output
MIN_GAIN = 0.1  # reduction=20
HIGH_BAND_HZ = 4000
HIGH_BAND_FIRST_BIN = int(np.searchsorted(BINS_HZ, HIGH_BAND_HZ))
MIN_FRICATIVE_GAIN, MIN_LOUD_BURST_GAIN = 0.72, 0.9
CONVERGENCE_FRAME_COUNT = 15  # frames at the start of a noise clip that have no penalty
SPEECH_CLIP_COUNT, NOISE_CLIP_COUNT = 800, 20
BATCH_SIZE, STEP_COUNT = 8, 2400


def measure_terms(library: ctypes.CDLL, clip: Tensor) -> Tensor:
    """Returns the estimator's terms for `clip`, indexed by term, frame and bin."""
    prior_snrs = torch.zeros(len(TERM_NAMES), len(clip) // HOP_SIZE, BIN_COUNT)
    for one_hot, prior_snr in zip(torch.eye(len(TERM_NAMES)), prior_snrs, strict=True):
        weights = PROBE_WEIGHT * one_hot.repeat_interleave(len(KNOTS_HZ))
        weights_pointer, clip_pointer, output_pointer = (
            ctypes.c_void_p(tensor.data_ptr()) for tensor in (weights, clip, prior_snr)
        )
        library.compute_prior_snr(weights_pointer, clip_pointer, len(prior_snr), output_pointer)
    return prior_snrs.log() / PROBE_WEIGHT


class ClipSet:
    """Clips with their terms, from which the estimator's output follows for any weights."""

    def __init__(self, library: ctypes.CDLL, signals: Sequence[Signal]) -> None:
        self.samples = torch.tensor(np.array(signals)).float()
        self.terms = [measure_terms(library, clip).half() for clip in self.samples]

    def sample_indices(self, clip_count: int) -> Tensor:
        return torch.randint(len(self.samples), (clip_count,))

    def compute_gains(self, weights: Tensor, indices: Tensor) -> Tensor:
        """Returns Wiener gains: the sigmoid of the logarithm of the a priori SNR."""
        bin_weights = (weights @ INTERPOLATION_MATRIX)[:, None]
        return torch.stack([(self.terms[i] * bin_weights).sum(0) for i in indices]).sigmoid()

    def denoise_clips(self, weights: Tensor, indices: Tensor) -> Tensor:
        """Returns the output for the clips at `indices`, without its last HOP_SIZE samples."""
        padded = torch.nn.functional.pad(self.samples[indices], (HOP_SIZE, 0))
        spectra = torch.fft.rfft(padded.unfold(1, FFT_SIZE, HOP_SIZE) * SINE_WINDOW)
        gains = self.compute_gains(weights, indices).clamp(min=MIN_GAIN)
        frames = torch.fft.irfft(spectra * gains) * SINE_WINDOW
        output: Tensor = frames[:, :-1, HOP_SIZE:] + frames[:, 1:, :HOP_SIZE]
        return output.flatten(1)


def compute_power_spectra(audio: Tensor) -> Tensor:
    spectra = torch.fft.rfft(audio.unfold(1, FFT_SIZE, HOP_SIZE) * HANN_WINDOW)
    return torch.view_as_real(spectra).square().sum(3)


def compute_whitening_matrix(clips: ClipSet) -> Tensor:
    """Returns a preconditioner for gradient descent, which the correlated terms would slow."""
    low_band_terms = [terms[:, :, :HIGH_BAND_FIRST_BIN].flatten(1) for terms in clips.terms[:40]]
    observations = torch.cat(low_band_terms, 1).float()
    second_moments = observations @ observations.T / observations.shape[1]
    eigenvalues, eigenvectors = torch.linalg.eigh(second_moments)
    matrix: Tensor = eigenvectors / (eigenvalues + 0.01).sqrt()
    return matrix


def fit_weights(
    clean: Tensor, noisy: ClipSet, noise: ClipSet, fricatives: ClipSet, loud_bursts: ClipSet
) -> Tensor:
    """Returns the weights, indexed by term and knot."""
    pesq_disturbance, stoi_proxy = PesqProxy(), StoiProxy()
    whitening_matrix = compute_whitening_matrix(noisy)
    parameters = torch.zeros(len(TERM_NAMES), len(KNOTS_HZ), requires_grad=True)
    optimizer = torch.optim.Adam([parameters], betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, STEP_COUNT, cycle_momentum=False)
    for _ in range(STEP_COUNT):
        weights, indices = whitening_matrix @ parameters, noisy.sample_indices(BATCH_SIZE)
        target, output = clean[indices, :-HOP_SIZE], noisy.denoise_clips(weights, indices)
        powers = compute_power_spectra(target), compute_power_spectra(output)
        loss = pesq_disturbance(*powers) - 7 * stoi_proxy(*powers)
        loss = (loss - 0.045 * compute_sdr_db(target, output)).mean()
        # Penalize gains above MIN_GAIN in stationary noise, which cause musical noise.
        gains = noise.compute_gains(weights, noise.sample_indices(1))
        loss += 20 * (gains[:, CONVERGENCE_FRAME_COUNT:] - MIN_GAIN).relu().mean()
        # The metrics above give little weight to short fricatives and to the high band of loud
        # sounds, so penalize a mean gain above HIGH_BAND_HZ that is under min_gain.
        for clips, min_gain in (fricatives, MIN_FRICATIVE_GAIN), (loud_bursts, MIN_LOUD_BURST_GAIN):
            gains = clips.compute_gains(weights, clips.sample_indices(1))
            loss += (
                0.2 * (min_gain - gains[:, BURST_FRAME_INDICES, HIGH_BAND_FIRST_BIN:].mean()).relu()
            )
        loss += 1e-4 * weights.diff().square().sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return weights.detach()


def write_weights(weights: Tensor) -> None:
    rows = [", ".join(f"{weight:.2f}f" for weight in row) for row in weights]
    lines = [
        HEADER_TEXT.splitlines()[0],
        "/* Written by tests/tools/fitting/fused.py. */",
        '#include "snr/fused_terms.h"\n',
        "const SeFusedWeights se_fused_weights = {",
        *(f"    [{name}] = {{{row}}}," for name, row in zip(TERM_NAMES, rows, strict=True)),
        "};\n",
    ]
    (SOURCE_DIRECTORY / "fused_weights.c").write_text("\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the output directory of ./dev corpus")
    parser.add_argument("library", help="the path of libfused-probe.so in the build directory")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    library, generator = ctypes.CDLL(arguments.library), ClipGenerator(arguments.corpus)
    clean, noisy = zip(*(generator.sample_pair() for _ in range(SPEECH_CLIP_COUNT)), strict=True)
    noise = [generator.sample_stationary_noise() for _ in range(NOISE_CLIP_COUNT)]
    fricatives = [generator.sample_bursts(HIGH_BAND_HZ, 7, 12) for _ in range(NOISE_CLIP_COUNT)]
    bursts = [generator.sample_bursts(HIGH_BAND_HZ / 2, 20, 30) for _ in range(NOISE_CLIP_COUNT)]
    clip_sets = (ClipSet(library, signals) for signals in (noisy, noise, fricatives, bursts))
    write_weights(fit_weights(torch.tensor(np.array(clean)).float(), *clip_sets))


if __name__ == "__main__":
    main()
