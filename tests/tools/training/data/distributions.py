# SPDX-License-Identifier: LGPL-2.1-or-later
"""Distributions of augmentation parameters. `sample` returns one value per clip, as a column."""

import math
from typing import NamedTuple

import torch
from torch import Tensor


class Uniform(NamedTuple):
    low: float
    high: float

    def sample(self, clip_count: int) -> Tensor:
        return torch.rand(clip_count, 1) * (self.high - self.low) + self.low


class LogUniform(NamedTuple):
    low: float
    high: float

    def sample(self, clip_count: int) -> Tensor:
        return Uniform(math.log(self.low), math.log(self.high)).sample(clip_count).exp()


class Normal(NamedTuple):
    mean: float
    deviation: float

    def sample(self, clip_count: int) -> Tensor:
        return torch.randn(clip_count, 1) * self.deviation + self.mean


class Bernoulli(NamedTuple):
    probability: float

    def sample(self, clip_count: int) -> Tensor:
        return torch.rand(clip_count, 1) < self.probability
