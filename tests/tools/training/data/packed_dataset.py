# SPDX-License-Identifier: LGPL-2.1-or-later
"""Recordings of one category, concatenated as 16-bit samples at 48 kHz, and random excerpts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tools.training.data.distributions import Bernoulli
from tools.training.data.signal_ops import SAMPLE_RATE, compute_rms

STORED_RMS = 1500
INT16_MAX = 32767
START, LENGTH, WEIGHT, BANDWIDTH = range(4)  # the columns of an index
MIN_LOOP_SECONDS = 1.5
MAX_ONSET_OFFSET_SECONDS = 0.18  # less than the pause that preparation.py keeps before speech


def resample_excerpts(samples: Tensor, excerpts: Tensor, speed: Tensor, length: int) -> Tensor:
    """Uses Catmull-Rom interpolation. `excerpts` stacks the starts, offsets and loop periods."""
    start, offset, period = excerpts
    position = torch.arange(length) * speed.double()
    integer_position = position.long()
    t = (position - integer_position).float()
    # A float quotient replaces the integer remainder, which is several times slower on a CPU.
    index = offset + integer_position
    index = start + index - (index.double() / period).long() * period
    index = index.clamp(max=len(samples) - 4)
    a, b, c, d = (samples[index + i] / STORED_RMS for i in range(4))
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


class PackedDataset:
    """`index` has a row per recording: start, length, sampling weight, and bandwidth in Hz."""

    def __init__(self, samples: Tensor, index: Tensor) -> None:
        self.samples, self.index = samples, index
        self.resample = resample_excerpts
        self.cumulative_weights = (index[:, WEIGHT] / index[:, WEIGHT].sum()).cumsum(0)

    @staticmethod
    def load(directory: Path, category: str) -> "PackedDataset":
        index_paths = sorted((directory / category).glob("*.npy"))
        if not index_paths:
            raise FileNotFoundError(f"{directory / category} has no index (*.npy) files.")
        index = np.concatenate([np.load(path) for path in index_paths])
        samples = np.memmap(directory / f"{category}.s16", "<i2", "c")
        return PackedDataset(torch.as_tensor(samples), torch.as_tensor(index))

    def save(self, directory: Path, category: str) -> None:
        self.samples.cpu().numpy().tofile(directory / f"{category}.s16")
        (directory / category).mkdir(exist_ok=True)
        np.save(directory / category / "all.npy", self.index.cpu().numpy())

    @staticmethod
    def from_clips(clips: Tensor, bandwidth_hz: float) -> "PackedDataset":
        count, length = clips.shape
        index = torch.tensor([0, length, 1, bandwidth_hz], dtype=torch.float64).repeat(count, 1)
        index[:, START] = torch.arange(count) * length
        samples = (clips / compute_rms(clips) * STORED_RMS).nan_to_num()
        return PackedDataset(samples.clamp(-INT16_MAX, INT16_MAX).short().flatten(), index)

    @staticmethod
    def concatenate(parts: Sequence[tuple["PackedDataset", float]]) -> "PackedDataset":
        """Returns one dataset in which each part has the total sampling weight paired with it."""
        indices, start = [], 0
        for dataset, weight in parts:
            index = dataset.index.clone()
            index[:, START] += start
            index[:, WEIGHT] *= weight / index[:, WEIGHT].sum()
            indices.append(index)
            start += len(dataset.samples)
        samples = torch.cat([dataset.samples for dataset, _ in parts])
        return PackedDataset(samples, torch.cat(indices))

    def sample_excerpts(
        self, speed: Tensor, length: int, loop_probability: float = 0, onset_probability: float = 0
    ) -> tuple[Tensor, Tensor]:
        """Returns a random excerpt of `length` samples per row of `speed`, and its bandwidth in Hz.

        An excerpt that is not looped continues into the next recording. With `onset_probability`,
        it starts just before its recording's first sound.
        """
        count = len(speed)
        rows = torch.searchsorted(self.cumulative_weights, torch.rand(count, dtype=torch.float64))
        start, size, _, bandwidth_hz = self.index[rows.clamp(max=len(self.index) - 1)].T[..., None]
        is_looped = Bernoulli(loop_probability).sample(count)
        is_looped &= size > MIN_LOOP_SECONDS * SAMPLE_RATE
        max_offset = torch.where(
            Bernoulli(onset_probability).sample(count),
            MAX_ONSET_OFFSET_SECONDS * SAMPLE_RATE,
            (size - length * speed).clamp(min=size / 3),
        )
        offset = (torch.rand(count, 1) * max_offset).long()
        period = torch.where(is_looped, size.long(), len(self.samples))
        excerpts = torch.stack([start.long(), offset, period])
        audio = self.resample(self.samples, excerpts, speed, length)
        return audio, bandwidth_hz.float() * speed


class WeightedDatasets:
    """Datasets that are too large to concatenate. Each fills its weight's fraction of a batch."""

    def __init__(self, parts: Sequence[tuple[PackedDataset, float]]) -> None:
        self.datasets = [dataset for dataset, _ in parts]
        self.cumulative_weights = np.cumsum([0, *(weight for _, weight in parts)])

    def sample_excerpts(
        self, speed: Tensor, length: int, **probabilities: float
    ) -> tuple[Tensor, Tensor]:
        """As PackedDataset.sample_excerpts, with the datasets' excerpts shuffled together."""
        bounds = self.cumulative_weights / self.cumulative_weights[-1] * len(speed)
        counts = np.diff((bounds + float(torch.rand((), device="cpu"))).astype(int)).tolist()
        parts = [
            dataset.sample_excerpts(part_speed, length, **probabilities)
            for dataset, part_speed in zip(self.datasets, speed.split(counts), strict=True)
            if len(part_speed)
        ]
        order = torch.rand(len(speed)).argsort()
        audio, bandwidth_hz = (torch.cat(part)[order] for part in zip(*parts, strict=True))
        return audio, bandwidth_hz
