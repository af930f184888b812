# SPDX-License-Identifier: LGPL-2.1-or-later
"""The word error rate of PocketSphinx, with Debian's US English model, on a denoiser's output."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

import soundfile

from tools.audio.files import list_audio_files
from tools.audio.mixing import Pair, mix_files
from tools.audio.signals import SAMPLE_RATE
from tools.denoisers import format_label
from tools.eval.element import denoise_signal
from tools.report import format_table

RECOGNIZER_COMMAND = (
    "pocketsphinx_batch -adcin yes -adchdr 44 -cepdir . -cepext .wav"
    " -ctl utterances -hyp hypotheses -logfn log"
)


def read_transcripts(speech_directory: Path) -> list[list[str]]:
    """Returns the words of each audio file, from *.trans.txt files in LibriSpeech's format."""
    paths = speech_directory.rglob("*.trans.txt")
    lines = (line.split() for path in paths for line in path.read_text().splitlines())
    transcripts = {name: [word.lower() for word in words] for name, *words in lines}
    return [transcripts[path.stem] for path in list_audio_files(speech_directory)]


def transcribe_pairs(denoiser: str, pairs: list[Pair]) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as directory:
        for index, pair in enumerate(pairs):
            output = denoise_signal(denoiser, pair.noisy, pair.sample_rate)
            soundfile.write(Path(directory, f"{index}.wav"), output.clip(-1, 1), SAMPLE_RATE)
        Path(directory, "utterances").write_text("".join(f"{i}\n" for i in range(len(pairs))))
        subprocess.run(RECOGNIZER_COMMAND.split(), cwd=directory, check=True)
        lines = Path(directory, "hypotheses").read_text().splitlines()
    return [line.rpartition("(")[0].split() for line in lines]


def count_word_errors(reference: list[str], hypothesis: list[str]) -> int:
    """Returns the Levenshtein distance: the fewest substitutions, insertions and deletions."""
    row = list(range(len(hypothesis) + 1))
    for expected in reference:
        previous, row = row, [row[0] + 1]
        for i, actual in enumerate(hypothesis):
            row.append(min(previous[i] + (expected != actual), previous[i + 1] + 1, row[i] + 1))
    return row[-1]


def tabulate_word_error_rates(
    speech_directory: Path, noise_path: Path, snrs_db: list[float], denoisers: list[str]
) -> str:
    references = read_transcripts(speech_directory)
    pairs_by_snr = [mix_files(speech_directory, noise_path, [snr_db]) for snr_db in snrs_db]
    clean_pairs = [pair._replace(noisy=pair.clean) for pair in pairs_by_snr[0]]

    def measure_error_rate(denoiser: str, pairs: list[Pair]) -> float:
        error_count = sum(map(count_word_errors, references, transcribe_pairs(denoiser, pairs)))
        return error_count / sum(map(len, references))

    def compute_row(denoiser: str) -> list[str]:
        rates = (measure_error_rate(denoiser, pairs) for pairs in [clean_pairs, *pairs_by_snr])
        return [format_label(denoiser), *(f"{rate:.1%}" for rate in rates)]

    header = ["Word error rate", "Clean", *(f"{snr_db:g} dB" for snr_db in snrs_db)]
    with ThreadPoolExecutor(cpu_count()) as pool:
        return format_table(header, pool.map(compute_row, denoisers))
