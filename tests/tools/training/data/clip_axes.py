# SPDX-License-Identifier: LGPL-2.1-or-later
"""The time and frequency axes of a clip, and random gain curves along them."""

import torch
from torch import Tensor

from tools.training.data.distributions import Uniform
from tools.training.data.signal_ops import (
    CONTROL_HOP_SIZE,
    SAMPLE_RATE,
    db_to_amplitude,
    sample_random_curve,
)

# Equaliser curves are tabulated on a logarithmic axis that starts 6 octaves below 1 kHz.
LOWEST_OCTAVE, POINTS_PER_OCTAVE, EQUALIZER_POINT_COUNT = -6, 96, 1024

# Bandwidth extension repeats this band above the bandwidth of a wideband recording.
EXTENSION_LOW_HZ, EXTENSION_HIGH_HZ = 4000, 7000
EXTENSION_MAX_BANDWIDTH_HZ = 9000
EXTENSION_TAPER_HZ = 100
EXTENSION_GAIN_DB = Uniform(-9, 0)
EXTENSION_DB_PER_KHZ = Uniform(0.6, 3)

END_OF_CLIP_SECONDS = 99  # a duration that exceeds any clip's


class ClipAxes:
    """`length` is in samples. A spectrum here is the real FFT of a whole clip."""

    def __init__(self, length: int) -> None:
        self.length, self.seconds = length, length / SAMPLE_RATE
        self.hertz = torch.fft.rfftfreq(length, 1 / SAMPLE_RATE)
        self.octaves = torch.log2(self.hertz.clamp(min=1000 * 2.0**LOWEST_OCTAVE) / 1000)
        self.equalizer_index = ((self.octaves - LOWEST_OCTAVE) * POINTS_PER_OCTAVE).long()
        self.time = torch.arange(length // CONTROL_HOP_SIZE) * CONTROL_HOP_SIZE / SAMPLE_RATE

    def sample_equalizer(self, knot_count: int, deviation_db: Tensor) -> Tensor:
        """Returns a random gain per bin, with one row for each row of `deviation_db`."""
        curve = sample_random_curve(len(deviation_db), knot_count, EQUALIZER_POINT_COUNT)
        return db_to_amplitude(curve * deviation_db).index_select(1, self.equalizer_index)

    def sample_gain_modulation(self, knot_count: int, deviation_db: Tensor) -> Tensor:
        """Returns a random gain per control point, with one row for each row of `deviation_db`."""
        curve = sample_random_curve(len(deviation_db), knot_count, len(self.time))
        return db_to_amplitude(curve * deviation_db)

    def make_trapezoid(self, start: Tensor, end: Tensor, fade: Tensor | float) -> Tensor:
        """Returns an envelope that is 0 outside [start, end]. All arguments are in seconds."""
        return (torch.minimum(self.time - start, end - self.time) / fade).clamp(0, 1)

    def make_step(self, start: Tensor, fade: float) -> Tensor:
        """Returns an envelope that rises from 0 to 1 in the `fade` seconds after `start`."""
        return self.make_trapezoid(start, start + END_OF_CLIP_SECONDS, fade)

    def extend_bandwidth(self, spectra: Tensor, bandwidth_hz: Tensor) -> Tensor:
        """Adds attenuated copies of the extension band above each clip's `bandwidth_hz`."""
        count = len(spectra)
        low, high = int(EXTENSION_LOW_HZ * self.seconds), int(EXTENSION_HIGH_HZ * self.seconds)
        offset = torch.arange(spectra.shape[1]) % (high - low)
        # Each copy is tapered, because a discontinuity in the spectrum rings through the clip.
        edge_distance = torch.minimum(offset, high - low - offset)
        taper = (edge_distance / (EXTENSION_TAPER_HZ * self.seconds)).clamp(max=1)
        excess_khz = (self.hertz - bandwidth_hz.clamp(min=EXTENSION_HIGH_HZ)) / 1000
        gain = db_to_amplitude(
            EXTENSION_GAIN_DB.sample(count) - EXTENSION_DB_PER_KHZ.sample(count) * excess_khz.relu()
        )
        onset = (5 * excess_khz).clamp(0, 1)  # over 200 Hz
        gain = gain * taper * onset * (bandwidth_hz < EXTENSION_MAX_BANDWIDTH_HZ)
        return spectra + spectra.index_select(1, low + offset) * gain
