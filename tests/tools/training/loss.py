# SPDX-License-Identifier: LGPL-2.1-or-later
"""The training loss. Below 8 kHz it is computed on resynthesised audio, and above on bands."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool1d, pad

from tools.training import perceptual
from tools.training.batches import HIGH_BANDS, Batch
from tools.training.data.signal_ops import compute_rms
from tools.training.framing import BAND_COUNT, Framing
from tools.training.perceptual import HANN_ENERGY

TERM_WEIGHTS = {
    "magnitude": 13,  # the squared error of compressed magnitudes
    "complex": 7,  # the same with phase, which also counts noise under the speech
    "multi_resolution": 5,  # those two errors at each of EXTRA_FFT_SIZES
    "over_suppression": 14,  # the part of the magnitude error that removes speech
    "frame_level": 5,  # the error of frame levels, sensitive to narrowband noise in pauses
    "high_band": 8,  # the error of band magnitudes above 8 kHz
    "sdr": 0.05,
    "pesq": 0.7,
    "stoi": 2,
    "vad": 0.4,
    "logit_floor": 0.01,  # Unconstrained log SNRs below LOGIT_FLOOR amplify quantisation errors.
}
LOGIT_FLOOR = -8  # a gain of -70 dB
POWER_EXPONENT = 0.15
HIGH_BAND_POWER_EXPONENT = 0.1  # Speech is weak above 8 kHz, so it is compressed more.
MIN_SPEECH_RMS = 0.1
EXTRA_FFT_SIZES = (128, 1024)  # 8 and 64 ms, beside the 32 ms of the other terms
EXTRA_COMPLEX_WEIGHT = 0.6

# Without earlier speech for context, the network would gain by treating a first word as noise, so
# over-suppression has extra weight there. The counts are of 16 ms frames.
ONSET_EXTRA_WEIGHT = 3
ONSET_POWER_THRESHOLD = 0.02
ONSET_SILENT_FRAME_COUNT, ONSET_FRAME_COUNT = 62, 10
STARTUP_FRAME_COUNT = 4  # excluded, because a stream more often starts with noise


def sum_squared_parts(spectra: Tensor) -> Tensor:
    """Spectra here have the shape (part, clip, frame, bin), with a real and an imaginary part."""
    real, imaginary = spectra
    return real * real + imaginary * imaginary


def compress_spectra(spectra: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the compressed magnitudes of `spectra`, without and with their phase."""
    power = sum_squared_parts(spectra) + 1e-8
    magnitude = torch.exp(POWER_EXPONENT * power.log())
    return magnitude, spectra * magnitude * power.rsqrt()


def compute_onset_mask(magnitude: Tensor) -> Tensor:
    """Returns 1 for frames whose target was silent for the second that ended 160 ms earlier."""
    is_active = (magnitude.square().mean(2) > ONSET_POWER_THRESHOLD).float()
    padded = pad(is_active, (ONSET_SILENT_FRAME_COUNT + ONSET_FRAME_COUNT - 1, 0))
    was_active = max_pool1d(padded, ONSET_SILENT_FRAME_COUNT, 1)[:, :-ONSET_FRAME_COUNT]
    was_active[:, :STARTUP_FRAME_COUNT] = 1
    return 1 - was_active[..., None]


def compute_spectral_error(target: Tensor, output: Tensor) -> Tensor:
    target_magnitude, target_complex = compress_spectra(target)
    output_magnitude, output_complex = compress_spectra(output)
    complex_error = sum_squared_parts(output_complex - target_complex).mean()
    magnitude_error = (output_magnitude - target_magnitude).square().mean()
    return magnitude_error + EXTRA_COMPLEX_WEIGHT * complex_error


def split_into_frames(audio: Tensor, frame_size: int) -> Tensor:
    """Returns frames that overlap by half. The gradient of Tensor.unfold is far slower."""
    hop_size = frame_size // 2
    hops = audio[:, : audio.shape[1] // hop_size * hop_size].unflatten(1, (-1, hop_size))
    return torch.cat([hops[:, :-1], hops[:, 1:]], 2)


class Loss:
    def __init__(self, low_latency: bool) -> None:
        self.framing = Framing(perceptual.SAMPLE_RATE, low_latency)
        self.bands_to_bins = (torch.arange(BAND_COUNT)[:, None] == self.framing.band_of_bin).float()
        windows = map(torch.hann_window, (perceptual.FFT_SIZE, *EXTRA_FFT_SIZES))
        self.windows = [window / window.norm() for window in windows]
        self.pesq, self.stoi = perceptual.PesqProxy(), perceptual.StoiProxy()

    def compute_spectra(self, audio: Tensor) -> list[Tensor]:
        """Returns the real and imaginary parts of the STFT with each of `windows`."""
        spectra = (torch.fft.rfft(split_into_frames(audio, len(w)) * w) for w in self.windows)
        return [torch.view_as_real(x).movedim(3, 0).contiguous() for x in spectra]

    def compute_spectral_terms(
        self, targets: list[Tensor], outputs: list[Tensor], has_speech: Tensor
    ) -> dict[str, Tensor]:
        target, output = targets[0], outputs[0]
        extra_errors = [compute_spectral_error(targets[i], outputs[i]) for i in (1, 2)]
        target_magnitude, target_complex = compress_spectra(target)
        output_magnitude, output_complex = compress_spectra(output)
        powers = [sum_squared_parts(x) for x in (target, output)]
        levels = [(x.mean(2) / 2 + 1e-8) ** POWER_EXPONENT for x in powers]
        # The proxies divide by the level, so a clip without speech gets a constant power of 1.
        powers = [torch.where(has_speech[:, None, None], x * HANN_ENERGY, 1.0) for x in powers]
        onset_weight = 1 + ONSET_EXTRA_WEIGHT * compute_onset_mask(target_magnitude)
        magnitude_error = target_magnitude - output_magnitude
        return {
            "magnitude": magnitude_error.square().mean(),
            "complex": sum_squared_parts(output_complex - target_complex).mean(),
            "multi_resolution": extra_errors[0] + extra_errors[1],
            "over_suppression": (magnitude_error.relu().square() * onset_weight).mean(),
            "frame_level": (levels[1] - levels[0]).square().mean(),
            "pesq": (self.pesq(*powers) * has_speech).mean(),
            "stoi": ((1 - self.stoi(*powers)) * has_speech).mean(),
        }

    def compute_terms(self, batch: Batch, log_snr: Tensor, vad_logits: Tensor) -> Tensor:
        """Returns the unweighted terms, in the order of TERM_WEIGHTS."""
        gain, target = log_snr.sigmoid(), batch.target_audio
        output_spectra = batch.noisy_spectra * (gain @ self.bands_to_bins)
        output = self.framing.compute_inverse_stft(output_spectra)
        has_speech = compute_rms(target)[:, 0] > MIN_SPEECH_RMS
        output_power = batch.noisy_high_band_power * gain[..., HIGH_BANDS] ** 2
        output_high, target_high = (
            (power + 1e-11) ** HIGH_BAND_POWER_EXPONENT
            for power in (output_power, batch.target_high_band_power)
        )
        high_error = output_high - target_high
        spectra = self.compute_spectra(target), self.compute_spectra(output)
        terms = self.compute_spectral_terms(*spectra, has_speech) | {
            "high_band": (high_error.square() * (1 + (high_error < 0))).mean(),
            "sdr": -(perceptual.compute_sdr_db(target, output) * has_speech).mean(),
            "logit_floor": (LOGIT_FLOOR - log_snr).relu().square().mean(),
            "vad": binary_cross_entropy_with_logits(vad_logits, batch.vad_labels),
        }
        return torch.stack([terms[name] for name in TERM_WEIGHTS])
