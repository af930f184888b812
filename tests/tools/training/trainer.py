# SPDX-License-Identifier: LGPL-2.1-or-later
"""The training loop and its checkpoints. Several models can train on the same mixtures."""

import random
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import distributed

from tools.training.batch_cache import load_batch, save_batch
from tools.training.batches import Batch, BatchBuilder
from tools.training.data.mixtures import MixtureGenerator
from tools.training.data.packed_dataset import resample_excerpts
from tools.training.data.signal_ops import SAMPLE_RATE
from tools.training.data.sources import Sources, load_sources
from tools.training.learner import Learner
from tools.training.network import Network
from tools.training.optimizer import compute_schedule_factor

CLIP_LENGTH_MULTIPLE = 1536  # 32 ms, the longest interval at which any block runs
Batches = dict[bool, Batch]  # keyed by is_low_latency


@dataclass(frozen=True)
class TrainingConfig:
    """The settings that determine a run's result. A resumed run must have the same ones."""

    learning_rate: float
    batch_size: int
    batches_per_step: int
    clip_seconds: float
    worker_count: int
    seed: int
    pool_size: int | None  # the number of distinct batches per worker, or None for no limit


def create_mixture_generator(sources: Sources, clip_seconds: float) -> MixtureGenerator:
    length = round(clip_seconds * SAMPLE_RATE / CLIP_LENGTH_MULTIPLE) * CLIP_LENGTH_MULTIPLE
    return MixtureGenerator(sources, length)


class Trainer:
    """One CPU worker. Its data depends only on the seed, `rank` and step, so resuming is exact."""

    def __init__(
        self, networks: list[Network], dataset: Path, config: TrainingConfig, rank: int
    ) -> None:
        self.config, self.rank, self.step = config, rank, 0
        self.mixtures = create_mixture_generator(load_sources(dataset), config.clip_seconds)
        self.learners = {
            network.config.name: Learner(network, config.learning_rate, config.batch_size)
            for network in networks
        }
        framings = sorted({network.config.is_low_latency for network in networks})
        self.builders = {
            is_low_latency: BatchBuilder(is_low_latency) for is_low_latency in framings
        }
        self.schedule_factor = torch.zeros(())
        self.cache_directory = dataset / "batches"

    def compile_functions(self) -> None:
        for learner in self.learners.values():
            learner.compile_functions()
        for builder in self.builders.values():
            compiled = torch.compile(builder.framing.reduce_to_bands, dynamic=False)
            builder.framing.reduce_to_bands = compiled  # type: ignore[method-assign]
        resample, sources = torch.compile(resample_excerpts, dynamic=True), self.mixtures.sources
        for dataset in (*sources.voices.datasets, *sources.noises.datasets):
            dataset.resample = resample

    def seed_generator(self, purpose: str, index: int) -> None:
        key = f"{purpose} {self.config.seed} {self.rank} {index}"
        torch.manual_seed(random.Random(key).getrandbits(63))

    def generate_batches(self) -> Batches:
        mixture = self.mixtures.sample_batch(self.config.batch_size)
        return {key: builder.build_batch(mixture) for key, builder in self.builders.items()}

    def get_batches(self, index: int) -> Batches:
        """Returns batch `index` of the run. Each epoch of a pool has a new order."""
        config = self.config
        if not config.pool_size:
            self.seed_generator("batch", index)
            return self.generate_batches()
        epoch, position = divmod(index, config.pool_size)
        order = random.Random(epoch).sample(range(config.pool_size), config.pool_size)
        index = order[position] if epoch else position
        name = f"{config.seed}-{config.batch_size}x{self.mixtures.axes.length}-{self.rank}-{index}"
        paths = {key: self.cache_directory / f"{name}-{key:d}.pt" for key in self.builders}
        if not all(path.exists() for path in paths.values()):
            self.seed_generator("batch", index)
            for key, batch in self.generate_batches().items():
                save_batch(batch, paths[key])
        return {key: load_batch(path) for key, path in paths.items()}

    def run_step(self) -> None:
        count = self.config.batches_per_step
        for index in range(self.step * count, (self.step + 1) * count):
            batches = self.get_batches(index)
            self.seed_generator("step", index)
            for learner in self.learners.values():
                learner.accumulate_gradients(batches[learner.network.config.is_low_latency])
        for learner in self.learners.values():
            learner.update_parameters(self.schedule_factor)

    def save_checkpoint(self, path: Path) -> None:
        """Replaces `path` atomically. Every worker must call this, though only rank 0 writes."""
        states = {name: learner.states for name, learner in self.learners.items()}
        worker_states = [states] * self.config.worker_count
        if distributed.is_initialized():
            distributed.all_gather_object(worker_states, states)
        checkpoint = {
            "config": asdict(self.config),
            "step": self.step,
            "models": {name: learner.get_state() for name, learner in self.learners.items()},
            "rnn_states": worker_states,
        }
        if self.rank == 0:
            torch.save(checkpoint, path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)

    def load_checkpoint(self, path: Path) -> None:
        checkpoint = torch.load(path, map_location=torch.get_default_device())
        for name, value in asdict(self.config).items():
            if (saved_value := checkpoint["config"][name]) != value:
                raise ValueError(f"Cannot resume {path}: its {name} is {saved_value}, not {value}.")
        self.step = checkpoint["step"]
        for name, learner in self.learners.items():
            learner.set_state(checkpoint["models"][name])
            learner.states = checkpoint["rnn_states"][self.rank][name]

    def train_until(self, last_step: int, step_count: int, path: Path, interval: int) -> None:
        """Follows a schedule of `step_count` steps, resuming from the checkpoint `path` if it
        exists. Every `interval` steps it saves the checkpoint and prints the mean loss terms."""
        if path.exists():
            self.load_checkpoint(path)
        config, first_step, start_time = self.config, self.step, time.monotonic()
        while self.step < last_step:
            self.schedule_factor.fill_(compute_schedule_factor(self.step, step_count))
            self.run_step()
            self.step += 1
            if self.step % interval and self.step < last_step:
                continue
            self.save_checkpoint(path)
            batch_count = (self.step - first_step) * config.batches_per_step
            lines = [learner.format_mean_terms(batch_count) for learner in self.learners.values()]
            seconds = batch_count * config.batch_size * config.worker_count * config.clip_seconds
            speed = seconds / 60 / (time.monotonic() - start_time)
            if self.rank == 0:
                header = f"step {self.step}/{step_count}, {speed:.2f} hours of audio a minute"
                print(header, *lines, sep="\n  ", flush=True)
            first_step, start_time = self.step, time.monotonic()
