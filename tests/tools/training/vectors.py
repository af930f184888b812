# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the test vectors with which tests/dsp/network.c compares C's output to PyTorch's."""

from pathlib import Path

import numpy as np
import soundfile
import torch
from numpy.typing import NDArray

from tools.training.framing import Framing
from tools.training.network import Network
from tools.training.paths import TEST_DATA_DIRECTORY
from tools.training.reference import enhance_audio

# Sample rate, channel count and look-ahead.
CASES = [
    *((rate, 1, 0) for rate in (16000, 8000, 22050, 96000)),
    (48000, 2, 0),
    (16000, 1, 3),
    (48000, 1, 1),
    (8000, 1, 2),
    (22050, 1, 4),
    (16000, 2, 7),
]
# At 22.05 kHz the element uses the frame size of 22.5 kHz, and has the same bands.
EQUIVALENT_RATES = {22050: 22500}
SIGNAL_SECONDS = 2
FIRST_STORED_FRAME = 7  # the first frame with a full window in both framings
STORED_FRAME_COUNT = 16
HASH_MULTIPLIER = np.uint32(2654435761)
NOISE_PEAK_TO_PEAK = 0.05
NOISE_POWER = NOISE_PEAK_TO_PEAK**2 / 12  # the variance of a uniform distribution
FIXED_POINT_SCALE = 1024


def generate_test_signal(sample_rate: int, channel_count: int) -> NDArray[np.float32]:
    """Returns network.c's signal. Its zero-order-hold resampling puts speech in every band."""
    speech, speech_rate = soundfile.read(TEST_DATA_DIRECTORY / "speech.wav")
    speech *= 10 ** (-25 / 20) / np.sqrt(np.mean(speech**2))
    length = SIGNAL_SECONDS * sample_rate
    indices = np.arange(length * channel_count, dtype=np.uint32).reshape(-1, channel_count).T
    hashes = indices * HASH_MULTIPLIER
    for _ in range(2):
        hashes = (hashes ^ hashes >> np.uint32(15)) * HASH_MULTIPLIER
    resampled = speech[np.arange(length) * speech_rate // sample_rate]
    channel_gains = np.array([1, -0.5])[:channel_count, None]
    noise = NOISE_PEAK_TO_PEAK * (hashes / 2**32 - 0.5)
    return np.array(channel_gains * resampled + noise, np.float32)


def write_vectors(network: Network, path: Path) -> None:
    """Writes a record for each entry of CASES.

    A record starts with five int32 values: the case's three settings, the bin count, and the stride
    between stored frames. Then come int16 values: each bin's band index, and each stored frame's
    log SNRs and speech probability, times FIXED_POINT_SCALE.
    """
    config, low_latency = network.config, network.config.is_low_latency
    with path.open("wb") as file:
        for sample_rate, channel_count, lookahead in CASES:
            if low_latency and sample_rate in EQUIVALENT_RATES:
                sample_rate = 24000  # Framing cannot reproduce the element's hop at 22.05 kHz.
            framing = Framing(EQUIVALENT_RATES.get(sample_rate, sample_rate), low_latency)
            audio = torch.from_numpy(generate_test_signal(sample_rate, channel_count))
            _, log_snr, probability = enhance_audio(
                network, framing, audio, NOISE_POWER, min(lookahead, config.max_lookahead)
            )
            stride = audio.shape[1] // framing.hop_size // STORED_FRAME_COUNT
            frames = torch.cat([log_snr, probability[:, None]], 1)
            frames = frames[FIRST_STORED_FRAME::stride][:STORED_FRAME_COUNT]
            header = [sample_rate, channel_count, lookahead, len(framing.band_of_bin), stride]
            np.array(header, "<i4").tofile(file)
            framing.band_of_bin.numpy().astype("<i2").tofile(file)
            (FIXED_POINT_SCALE * frames).round().numpy().astype("<i2").tofile(file)
