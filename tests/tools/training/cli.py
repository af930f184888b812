# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trains and exports the network's weights. docs/learned.md describes the procedure."""

import argparse
from pathlib import Path

import torch

from tools.training.batches import BatchBuilder
from tools.training.checkpoints import average_checkpoints
from tools.training.data.preparation import prepare_dataset
from tools.training.data.sources import load_sources, write_synthetic_datasets
from tools.training.export import quantize_network
from tools.training.fit import run_fit
from tools.training.layout import generate_layout_headers
from tools.training.models import MODELS
from tools.training.paths import MODEL_DIRECTORY, TEST_DATA_DIRECTORY
from tools.training.trainer import create_mixture_generator
from tools.training.vectors import write_vectors
from tools.training.weights_file import read_weights, write_weights

CALIBRATION_BATCH_SIZE, CALIBRATION_SECONDS = 10, 4.096


def run_prepare(args: argparse.Namespace) -> None:
    prepare_dataset(args.corpus, args.dataset)
    write_synthetic_datasets(args.dataset, args.synthetic_clips)


def run_layout(args: argparse.Namespace) -> None:
    directory = args.output_directory or MODEL_DIRECTORY
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in generate_layout_headers().items():
        (directory / name).write_text(text)


def run_export(args: argparse.Namespace) -> None:
    run_layout(args)
    generator = create_mixture_generator(load_sources(args.dataset), CALIBRATION_SECONDS)
    torch.manual_seed(0)
    batches = torch.arange(args.calibration_clips).split(CALIBRATION_BATCH_SIZE)
    mixtures = [generator.sample_batch(len(batch)) for batch in batches]
    for name in args.models:
        config = MODELS[name]
        builder = BatchBuilder(config.is_low_latency)
        features = torch.cat([builder.build_batch(mixture).features for mixture in mixtures], 1)
        network = average_checkpoints(config, args.checkpoints)
        quantized, gain_error = quantize_network(network, features)
        weights_path = (args.output_directory or MODEL_DIRECTORY) / f"{name}.bin"
        vectors_path = (args.output_directory or TEST_DATA_DIRECTORY) / f"{name}-vectors.bin"
        write_weights(quantized, weights_path)
        write_vectors(read_weights(config, weights_path).dequantize(), vectors_path)
        print(f"Wrote {weights_path}. Quantisation changes the gains by {gain_error:.4f} RMS.")


def parse_count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, not {text!r}")
    return int(text)


def add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoint", type=Path, help="the file to save the run in")
    add("--steps", dest="step_count", type=parse_count, required=True, help="the schedule's length")
    add("--stop-at-step", type=parse_count, help="save and exit early, to be resumed later")
    add("--initial-weights", type=Path, nargs="+", help="checkpoints or directories to average")
    add("--learning-rate", type=float, default=3e-3, help="the peak learning rate")
    add("--batch-size", type=parse_count, default=8, help="clips per batch")
    add("--clip-seconds", type=float, default=4.096)
    add("--batches-per-step", type=parse_count, default=1, help="for gradient accumulation")
    add("--pool-size", type=parse_count, help="batches per worker to store in DATASET and repeat")
    add("--compile", action="store_true", help="use torch.compile, which takes minutes to start")
    add("--workers", dest="worker_count", type=parse_count, default=1, help="one per free core")
    add("--checkpoint-interval", type=parse_count, default=250, help="in steps")
    add("--device", choices=["cpu", "cuda"], default="cuda" if torch.cuda.is_available() else "cpu")
    add("--seed", type=int, default=1)


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("./dev train", description=__doc__)
    commands = parser.add_subparsers(required=True)
    prepare = commands.add_parser("prepare", help="filter a corpus, and pack it into a dataset")
    fit = commands.add_parser("fit", help="train; the same command resumes an interrupted run")
    export = commands.add_parser("export", help="write the weights, C headers and the test vectors")
    layout = commands.add_parser("layout", help="write only the C headers")

    prepare.set_defaults(run=run_prepare)
    prepare.add_argument("corpus", type=Path)
    prepare.add_argument("dataset", type=Path)
    prepare.add_argument(
        "--synthetic-clips", type=parse_count, default=320, help="8 s clips per synthetic sound"
    )
    for command in (fit, export):
        command.add_argument("--models", nargs="+", choices=MODELS, default=[*MODELS])
        command.add_argument("dataset", type=Path)
    fit.set_defaults(run=run_fit)
    add_fit_arguments(fit)
    export.set_defaults(run=run_export)
    export.add_argument("checkpoints", type=Path, nargs="+", help="several are averaged")
    export.add_argument("--calibration-clips", type=parse_count, default=100)
    layout.set_defaults(run=run_layout)
    for command in (export, layout):
        command.add_argument("--output-directory", type=Path, help="in place of the source tree")
    return parser


def main(arguments: list[str] | None = None) -> None:
    args = create_parser().parse_args(arguments)
    args.run(args)
