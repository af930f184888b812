# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fit the music detector's classifier, and write dsp/music/classifier_weights.c.

The features come from the C code. The C detector is then validated on held-out sources.
"""

import argparse
import ctypes
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout1d

from tools import PROJECT_ROOT
from tools.audio.signals import SAMPLE_RATE
from tools.fitting.music_mixtures import (
    BACKGROUND_EVENT,
    DIFFICULT,
    FRAME_COUNT,
    HOP_SIZE,
    MUSIC_EVENTS,
    OTHER_EVENTS,
    SPEECH_RMS,
    TYPICAL,
    Event,
    Mixture,
    MixtureGenerator,
)

SOURCE_DIRECTORY = PROJECT_ROOT / "dsp" / "music"
HEADER_TEXT = "".join(path.read_text() for path in SOURCE_DIRECTORY.glob("*.h"))
CONSTANTS = {name: int(n) for name, n in re.findall(r"int SE_MUSIC_(\w+) = (\d+);", HEADER_TEXT)}
FEATURE_COUNT = 2 * CONSTANTS["SIGNAL_FEATURE_COUNT"] + CONSTANTS["BAND_COUNT"] + 1
POWER_COUNT = 3  # the fields of SeMusicPowers, which precede the features in an SeMusicFrame
# Each distribution, with its numbers of training and validation mixtures.
MIXTURE_COUNTS = [(TYPICAL, 520, 140), (DIFFICULT, 240, 60)]
BATCH_SIZE, STEP_COUNT = 16, 2000
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.1
FEATURE_DROPOUT, HIDDEN_DROPOUT = 0.05, 0.1
LOUD_BACKGROUND_DB = 5
LOUD_BACKGROUND_EVENT = f"the same, within {LOUD_BACKGROUND_DB} dB of the speech"

FloatArray = NDArray[np.float32]
SegmentCallback = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_double), ctypes.c_void_p)


class Dataset(NamedTuple):
    frames: FloatArray  # indexed by mixture, frame, and float of an SeMusicFrame
    targets: FloatArray
    events: list[list[Event]]


class Classifier(nn.Module):
    """The network of dsp/music/classifier.c, after a normalization of each feature."""

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        size, tap_count = CONSTANTS["HIDDEN_SIZE"], CONSTANTS["TAP_COUNT"]
        self.mean, self.scale = features.mean((0, 2))[:, None], 1 / features.std((0, 2))[:, None]
        self.input = nn.Conv1d(FEATURE_COUNT, size, 1)
        self.blocks = nn.ModuleList(
            nn.Conv1d(size, size, tap_count, padding=2**index, dilation=2**index)
            for index in range(CONSTANTS["BLOCK_COUNT"])
        )
        self.output = nn.Conv1d(size, 2, 1)

    def forward(self, features: Tensor) -> Tensor:
        normalized = dropout1d((features - self.mean) * self.scale, FEATURE_DROPOUT, self.training)
        hidden = self.input(normalized).relu()
        for block in self.blocks:
            hidden = hidden + dropout1d(block(hidden).relu(), HIDDEN_DROPOUT, self.training)
        return self.output(hidden)

    @torch.no_grad()
    def export_weights(self) -> FloatArray:
        """Returns se_music_weights, with the normalization folded into the first layer."""
        weight = self.input.weight * self.scale
        layers = [(self.input.bias - (weight * self.mean).sum((1, 2)), weight)]
        layers += [(layer.bias, layer.weight) for layer in (*self.blocks, self.output)]
        parts = [torch.cat([bias, weight.permute(2, 1, 0).flatten()]) for bias, weight in layers]
        return np.array(torch.cat(parts).numpy().round(4), np.float32)


def get_pointer(array: FloatArray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def generate_mixtures(corpus_directory: Path, is_held_out: bool) -> Iterator[Mixture]:
    for distribution, *counts in MIXTURE_COUNTS:
        generator = MixtureGenerator(corpus_directory, distribution, is_held_out)
        for _ in range(counts[is_held_out]):
            yield generator.sample_mixture()


def compute_dataset(library: ctypes.CDLL, mixtures: Iterable[Mixture]) -> Dataset:
    all_frames, targets, events = [], [], []
    for mixture in mixtures:
        # The analyzer omits the last frame, whose window is incomplete.
        frames = np.zeros((FRAME_COUNT - 1, POWER_COUNT + FEATURE_COUNT), np.float32)
        samples = mixture.samples.astype(np.float32)
        library.compute_frames(get_pointer(samples), len(samples), get_pointer(frames))
        all_frames.append(frames)
        targets.append(mixture.targets[:-1])
        events.append(mixture.events)
    return Dataset(np.array(all_frames), np.array(targets), events)


def get_features(dataset: Dataset) -> Tensor:
    return torch.tensor(dataset.frames[..., POWER_COUNT:]).transpose(1, 2).contiguous()


def fit_classifier(dataset: Dataset) -> Classifier:
    features, targets = get_features(dataset), torch.tensor(dataset.targets).transpose(1, 2)
    classifier = Classifier(features)
    optimizer = torch.optim.AdamW(classifier.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEP_COUNT)
    for indices in torch.randint(len(features), (STEP_COUNT, BATCH_SIZE)):
        target = targets[indices]
        loss = binary_cross_entropy_with_logits(
            classifier(features[indices]), target.nan_to_num(), target.isfinite().float()
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    classifier.eval()
    return classifier


def check_export(library: ctypes.CDLL, classifier: Classifier, dataset: Dataset) -> None:
    """Asserts that the C classifier agrees with `classifier` on the first mixture."""
    weights, frames = classifier.export_weights(), dataset.frames[0]
    actual = np.zeros((len(frames), 2), np.float32)
    library.classify_frames(*map(get_pointer, (weights, frames)), len(frames), get_pointer(actual))
    expected = classifier(get_features(dataset)[:1])[0].T.sigmoid().detach().numpy()
    np.testing.assert_allclose(actual, expected, atol=0.02)


def find_kept_frames(
    library: ctypes.CDLL, weights: FloatArray, frames: FloatArray
) -> NDArray[np.bool_]:
    """Returns, for each of `frames`, whether its centre is in a segment of the C detector."""
    ends_by_start: dict[float, float] = {}
    callback = SegmentCallback(lambda segment, _: ends_by_start.update({segment[0]: segment[1]}))
    library.find_segments(get_pointer(weights), get_pointer(frames), len(frames), callback)
    times = (np.arange(len(frames)) + 0.5) * HOP_SIZE / SAMPLE_RATE
    is_kept = np.zeros(len(frames), bool)
    for start, end in ends_by_start.items():
        is_kept |= (times >= start) & (times < end)
    return is_kept


def tabulate_validation(library: ctypes.CDLL, weights: FloatArray, dataset: Dataset) -> str:
    """Tabulates the fraction of each event that is kept, and of the speech outside the events."""
    kinds = [*MUSIC_EVENTS, *OTHER_EVENTS, BACKGROUND_EVENT, LOUD_BACKGROUND_EVENT]
    fractions: dict[str, list[float]] = {kind: [] for kind in kinds}
    speech_frames = []
    times = (np.arange(FRAME_COUNT - 1) + 0.5) * HOP_SIZE / SAMPLE_RATE
    for frames, targets, events in zip(*dataset, strict=True):
        is_kept, is_speech = find_kept_frames(library, weights, frames), targets[:, 1] > 0
        for kind, start, end in events:
            is_inside = (times >= start) & (times < end)
            level_db = 10 * np.log10(frames[is_inside, 0].mean() / SPEECH_RMS**2)
            if kind == BACKGROUND_EVENT and level_db > -LOUD_BACKGROUND_DB:
                kind = LOUD_BACKGROUND_EVENT
            fractions[kind].append(is_kept[is_inside].mean())
            is_speech &= ~is_inside
        speech_frames += list(is_kept[is_speech])
    rows = [
        [
            kind[0].upper() + kind[1:],
            "keep" if kind in MUSIC_EVENTS else "clean",
            str(len(values)),
            *(str(sum(value > limit for value in values)) for limit in (0.1, 0.9)),
            f"{np.mean(values):.1%}",
        ]
        for kind, values in fractions.items()
    ]
    rows.append(["Speech", "clean", "", "", "", f"{np.mean(speech_frames):.1%}"])
    header = ["Event", "Expected", "Count", "Over 10% kept", "Over 90% kept", "Mean kept"]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def write_weights(weights: FloatArray) -> None:
    numbers = textwrap.fill(", ".join(f"{weight:.4f}f" for weight in weights) + ",", 96)
    lines = [
        "/* SPDX-License-Identifier: LGPL-2.1-or-later */",
        "/* Generated by tests/tools/fitting/music.py. */",
        '#include "music/classifier.h"\n',
        "/* clang-format off */",
        "const float se_music_weights[SE_MUSIC_WEIGHT_COUNT] = {",
        textwrap.indent(numbers, "    "),
        "};\n",
    ]
    (SOURCE_DIRECTORY / "classifier_weights.c").write_text("\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the output directory of ./dev corpus")
    parser.add_argument("library", help="the path of libmusic-probe.so in the build directory")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    library = ctypes.CDLL(arguments.library)
    training, validation = (
        compute_dataset(library, generate_mixtures(arguments.corpus, is_held_out))
        for is_held_out in (False, True)
    )
    classifier = fit_classifier(training)
    check_export(library, classifier, validation)
    write_weights(classifier.export_weights())
    print(tabulate_validation(library, classifier.export_weights(), validation))


if __name__ == "__main__":
    main()
