# SPDX-License-Identifier: LGPL-2.1-or-later
"""Score the element or the command on a data set, or run an experiment from the manual."""

import argparse
from collections.abc import Callable
from pathlib import Path

from tools.audio.mixing import Pair, mix_files, read_pairs
from tools.denoisers import UNPROCESSED, WEBRTC
from tools.eval import experiments, plots, sound_classes
from tools.eval.dnsmos import tabulate_dnsmos
from tools.eval.element import COMMAND
from tools.eval.recognition import tabulate_word_error_rates
from tools.eval.scores import tabulate_scores
from tools.report import DOCS_DIRECTORY, replace_section

EXPERIMENTS = ["estimators", "trackers", "published", "eigendomain", "presence", "onsets", "plots"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev eval", description=__doc__)
    add = parser.add_argument
    add("directory", type=Path, help="contains clean/ and noisy/, or clean speech with --noise")
    add("--noise", type=Path, help="a file or directory of noise to mix with the speech")
    add("--snr", type=float, nargs="+", default=[0, 5, 10, 15], help="SNRs for --noise, in dB")
    add("-e", "--element", action="append", metavar="PROPERTIES", help="a configuration to score")
    add(
        "--command",
        action="append",
        nargs="?",
        const="",
        default=[],
        metavar="OPTIONS",
        help='score the command, with options such as --command="--reduction 30"',
    )
    add("--images", type=Path, default=Path("build"), help="directory for plots (default: build)")
    add("--study", nargs="+", choices=[*EXPERIMENTS, "all"], help="run these experiments instead")
    add("--noisex", type=Path, help="for --study published: white, car, f16 and babble noise files")
    add("--update-docs", action="store_true", help="write the results of --study into docs/")
    add = parser.add_argument_group("other metrics").add_mutually_exclusive_group().add_argument
    add("--dnsmos", type=Path, metavar="MODEL", help="score real recordings with sig_bak_ovr.onnx")
    add("--recognition", action="store_true", help="word error rate on LibriSpeech, with --noise")
    add("--voices", action="store_true", help="per subdirectory: %% attenuated / %% speech")
    add("--noises", action="store_true", help="per subdirectory: attenuation in dB / %% speech")
    add("--top-band", action="store_true", help="median attenuation above 8 kHz, in dB")
    arguments = parser.parse_args()
    if arguments.recognition and not arguments.noise:
        parser.error("--recognition requires --noise")
    return arguments


def run_experiments(arguments: argparse.Namespace, pairs: list[Pair]) -> None:
    image_directory = DOCS_DIRECTORY / "images" if arguments.update_docs else arguments.images
    # For each experiment, the page that has its table, and the function that generates the table.
    tables: dict[str, tuple[str, Callable[[], str]]] = {
        "estimators": ("estimators.md", lambda: experiments.tabulate_estimators(pairs)),
        "trackers": ("estimators.md", experiments.tabulate_trackers),
        "published": (
            "estimators.md",
            lambda: experiments.tabulate_published_comparison(arguments.noisex),
        ),
        "eigendomain": (
            "eigendomain.md",
            lambda: experiments.compare_eigendomain_trackers(
                pairs, image_directory / "eigendomain.png"
            ),
        ),
        "presence": ("quality.md", lambda: experiments.tabulate_speech_detection(pairs)),
        "onsets": ("quality.md", lambda: experiments.tabulate_onset_loss(pairs)),
    }
    for name in EXPERIMENTS if "all" in arguments.study else arguments.study:
        if name == "plots":
            plots.write_manual_plots(image_directory)
            print(f"Plots are in {image_directory}\n")
        elif name == "published" and not arguments.noisex:
            print("Skipped --study published, which requires --noisex.\n")
        else:
            page, generate_table = tables[name]
            table = generate_table()
            print(table, end="\n\n", flush=True)
            if arguments.update_docs:
                replace_section(DOCS_DIRECTORY / page, name, table)


def evaluate_pairs(arguments: argparse.Namespace, denoisers: list[str]) -> None:
    if arguments.noise:
        pairs = mix_files(arguments.directory, arguments.noise, arguments.snr)
    else:
        pairs = read_pairs(arguments.directory)
    arguments.images.mkdir(parents=True, exist_ok=True)
    if arguments.study:
        run_experiments(arguments, pairs)
    elif arguments.top_band:
        print(sound_classes.tabulate_high_band(pairs, denoisers))
    else:
        table = tabulate_scores(pairs, [UNPROCESSED, WEBRTC, *denoisers])
        print(f"{len(pairs)} pairs\n\n{table}\n")
        plot_path = arguments.images / "spectrograms.png"
        plots.plot_denoised(pairs[0].noisy, pairs[0].sample_rate, [WEBRTC, *denoisers], plot_path)
        print(f"Spectrograms are in {plot_path}")


def main() -> None:
    arguments = parse_arguments()
    commands = [f"{COMMAND} {options}".strip() for options in arguments.command]
    directory, denoisers = arguments.directory, (arguments.element or []) + commands or [""]
    if arguments.dnsmos:
        print(tabulate_dnsmos(directory, arguments.dnsmos, [UNPROCESSED, WEBRTC, *denoisers]))
    elif arguments.recognition:
        denoisers = [UNPROCESSED, *denoisers]
        print(tabulate_word_error_rates(directory, arguments.noise, arguments.snr, denoisers))
    elif arguments.voices:
        metric = sound_classes.measure_voice_loss
        print(sound_classes.tabulate_classes(metric, directory, denoisers))
    elif arguments.noises:
        metric = sound_classes.measure_noise_attenuation
        print(sound_classes.tabulate_classes(metric, directory, denoisers))
    else:
        evaluate_pairs(arguments, denoisers)


if __name__ == "__main__":
    main()
