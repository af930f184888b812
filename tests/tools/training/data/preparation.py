# SPDX-License-Identifier: LGPL-2.1-or-later
"""Filters, trims and normalises a corpus's recordings, and packs them into datasets."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter
from scipy.signal import butter, istft, sosfilt, stft

from tools.training.data.packed_dataset import INT16_MAX, LENGTH, STORED_RMS, WEIGHT
from tools.training.data.signal_ops import SAMPLE_RATE
from tools.training.data.sources import RIR_FILE_NAME

MAX_SECONDS = {"speech": 600, "voices": 120, "noise": 150, "music": 75}
# A voice whose 20 ms levels span less than this has too much background noise to be a target.
MIN_DYNAMIC_RANGE_DB = {"speech": 37, "voices": 30}
MAX_RELATIVE_BANDWIDTH = 0.47  # as a fraction of the sample rate
MAX_CREST_FACTOR = INT16_MAX // STORED_RMS
# A source's total sampling weight grows as its size to this power.
SOURCE_SIZE_EXPONENT = 0.7
Audio = NDArray[np.float32]


class Clip(NamedTuple):
    audio: Audio
    bandwidth_hz: float
    quality_weight: float


def read_recordings(directory: Path, max_seconds: float) -> Iterator[tuple[Audio, int]]:
    """Yields the first channel and the sample rate of each readable file under `directory`."""
    for path in sorted(p for p in directory.rglob("*") if p.is_file()):
        try:
            with soundfile.SoundFile(path) as file:
                audio = file.read(int(max_seconds * file.samplerate), "float32", always_2d=True)
                yield audio[:, 0], file.samplerate
        except soundfile.LibsndfileError as error:
            print(error)


def estimate_bandwidth(audio: Audio, rate: int) -> float:
    """Returns the highest frequency in Hz whose mean power is within 70 dB of the peak."""
    frames = audio[: len(audio) // 512 * 512].reshape(-1, 512)[::3] * np.hanning(512)
    power = np.square(abs(np.fft.rfft(frames))).mean(0)
    last_bin = np.flatnonzero(power >= 1e-7 * power.max())[-1]
    return float(min(last_bin / 512, MAX_RELATIVE_BANDWIDTH) * rate)


def subtract_noise_floor(audio: Audio, rate: int) -> Audio:
    """Subtracts the spectrum of the quietest 5% of frames, so that it is not a training target."""
    fft_size = 512 if rate < 30000 else 1536
    spectra = stft(audio, nperseg=fft_size)[2]
    power = np.square(abs(spectra))
    frame_power = power.sum(0)
    quiet_frames = np.argsort(frame_power)[1 : max(len(frame_power) // 20, 4)]
    floor = uniform_filter(power[:, quiet_frames].mean(1), 3)[:, None]
    gain = np.maximum(1 - 2 * floor / (uniform_filter(power, 3).clip(0) + 1e-20), 0.15)
    return np.asarray(istft(spectra * gain, nperseg=fft_size)[1][: len(audio)], np.float32)


def measure_frame_levels(audio: Audio, rate: int, frame_size: int) -> NDArray[np.float64]:
    """Returns each frame's level in dB, ignoring rumble below 120 Hz."""
    filtered = sosfilt(butter(2, 120, "high", output="sos", fs=rate), audio)
    frames = filtered[: len(audio) // frame_size * frame_size].reshape(-1, frame_size)
    return np.asarray(10 * np.log10(frames.var(1) + 1e-12))


def generate_clips(directory: Path, category: str) -> Iterator[Clip]:
    """Yields the usable recordings in `directory`, trimmed, normalised and resampled."""
    generator = np.random.default_rng(0)
    for audio, rate in read_recordings(directory, MAX_SECONDS[category]):
        frame_size = rate // 50
        is_too_short = len(audio) < max(3 * frame_size, 512)
        if is_too_short or not np.isfinite(audio).all() or audio.std() < 1e-5:
            continue
        audio = audio - audio.mean()
        levels = measure_frame_levels(audio, rate, frame_size)
        if category in MIN_DYNAMIC_RANGE_DB:
            low, high = np.percentile(levels, [4, 96])
            # A short note or cry has no pause, so its dynamic range does not measure its noise.
            is_short_vocalization = category == "voices" and len(audio) <= 8 * rate
            if high - low >= MIN_DYNAMIC_RANGE_DB[category]:
                audio = subtract_noise_floor(audio, rate) if len(audio) > rate else audio
            elif not is_short_vocalization:
                continue
            bandwidth_hz = estimate_bandwidth(audio, rate)
            quality_weight = (1.5 if high - low > 48 else 1) * (1.5 if bandwidth_hz > 12000 else 1)
            active = np.flatnonzero(levels > high - 28)
            audio = audio[max(active[0] - 10, 0) * frame_size : (active[-1] + 16) * frame_size]
        else:
            bandwidth_hz, quality_weight = MAX_RELATIVE_BANDWIDTH * rate, 1
            active = np.flatnonzero(levels > levels.max() - 55)
            audio = audio[active[0] * frame_size : (active[-1] + 1) * frame_size]
        if len(audio) < rate:  # Append a pause to a single impact or word.
            audio = np.pad(audio, (0, int(rate * generator.uniform(0.02, 0.35))))
        audio = soxr.resample(audio, rate, SAMPLE_RATE)
        scale = max(audio.std(), abs(audio).max() / MAX_CREST_FACTOR)
        yield Clip(audio / scale, bandwidth_hz, quality_weight)


def append_source(directory: Path, category: str, samples_path: Path) -> NDArray[np.float64]:
    """Appends the clips in `directory` to `samples_path`, and returns their index rows."""
    rows, quality_weights = [], []
    with samples_path.open("ab") as file:
        for audio, bandwidth_hz, quality_weight in generate_clips(directory, category):
            capped_length = min(len(audio), (30 if category == "speech" else 15) * SAMPLE_RATE)
            rows.append([file.tell() // 2, len(audio), capped_length, bandwidth_hz])
            quality_weights.append(quality_weight)
            file.write((audio * STORED_RMS).clip(-INT16_MAX, INT16_MAX).astype("<i2").tobytes())
    index = np.array(rows, np.float64).reshape(-1, 4)
    source_size = max(index[:, WEIGHT].sum(), 1)
    index[:, WEIGHT] *= np.array(quality_weights) * source_size ** (SOURCE_SIZE_EXPONENT - 1)
    return index


def read_rir_tails(directory: Path) -> NDArray[np.float16]:
    """Returns one second of each impulse response, starting 1 ms after the direct sound."""
    tails = []
    for audio, rate in read_recordings(directory, 1.5):
        rir = soxr.resample(audio, rate, SAMPLE_RATE)
        tail = rir[np.argmax(abs(rir[: SAMPLE_RATE // 4])) + SAMPLE_RATE // 1000 :][:SAMPLE_RATE]
        if len(tail) > SAMPLE_RATE // 20 and tail.any():
            tails.append(np.pad(tail / abs(tail).max(), (0, SAMPLE_RATE - len(tail))))
    return np.array(tails, np.float16)


def prepare_dataset(corpus_directory: Path, dataset_directory: Path) -> None:
    """Packs each source of the corpus that has no index file in `dataset_directory` yet."""
    for category in MAX_SECONDS:
        (dataset_directory / category).mkdir(parents=True, exist_ok=True)
        for source in sorted((corpus_directory / category).glob("*")):
            index_path = dataset_directory / category / f"{source.name}.npy"
            if not index_path.exists():
                index = append_source(source, category, dataset_directory / f"{category}.s16")
                np.save(index_path, index)
                minutes = index[:, LENGTH].sum() / SAMPLE_RATE / 60
                print(f"{category}/{source.name}: {minutes:.0f} min", flush=True)
    np.save(dataset_directory / RIR_FILE_NAME, read_rir_tails(corpus_directory / "rooms"))
