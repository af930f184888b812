# SPDX-License-Identifier: LGPL-2.1-or-later
"""The learned estimator from audio to audio in floating point, which the C version must match."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

from tools.training.framing import BIN_HZ, Framing, compute_power
from tools.training.network import Network

FRAME_COUNT_MULTIPLE = 8  # the longest interval at which any block runs
LOG_SNR_LIMIT = 20
# The bias is subtracted from the VAD logit at the start of a stream, and decays exponentially.
STARTUP_LOGIT_BIAS = 3.0
STARTUP_BIAS_SECONDS = 0.4

# The channel weighting of dsp/chain/channel_link.c.
VOICE_BINS = slice(round(125 / BIN_HZ), round(4000 / BIN_HZ))
IDLE_SNR, ACTIVE_SNR, IDLE_WEIGHT, ACTIVITY_SECONDS = 1.5, 2.5, 0.02, 2.0


def compute_channel_weights(framing: Framing, spectra: Tensor, noise_power: float) -> Tensor:
    """Returns (frame, channel) weights that sum to 1, from each channel's recent peak SNR."""
    snr = compute_power(spectra[..., VOICE_BINS]).mean(2) / noise_power
    activity = ((snr - IDLE_SNR) / (ACTIVE_SNR - IDLE_SNR)).clamp(0, 1)
    release = math.exp(-framing.hop_seconds / ACTIVITY_SECONDS)
    for frame in range(1, len(activity)):
        activity[frame] = torch.maximum(activity[frame], release * activity[frame - 1])
    weights = activity.clamp(min=IDLE_WEIGHT)
    return weights / weights.sum(1, True)


@torch.no_grad()
def enhance_audio(
    network: Network,
    framing: Framing,
    channels: Tensor,
    noise_power: float,
    lookahead: int = 0,
    reduction_db: float = 40,
) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the linked `channels` enhanced, and each frame's log SNRs and speech probability.

    `noise_power` is a constant white noise estimate, which is used only to weight the channels.
    """
    padding = (2 + lookahead) * framing.hop_size
    padding += -(channels.shape[1] + padding) % (FRAME_COUNT_MULTIPLE * framing.hop_size)
    spectra = framing.compute_stft(pad(channels, (0, padding)))
    weighted = spectra * compute_channel_weights(framing, spectra, noise_power).sqrt()[..., None]
    cross_spectra = framing.compute_cross_spectra(weighted).sum(2, True)
    features = framing.compute_features(cross_spectra, framing.band_mask)
    states = network.create_initial_states(1)
    log_snr, logits, _ = network(features, torch.tensor([lookahead]), states)
    log_snr = log_snr.clamp(-LOG_SNR_LIMIT, LOG_SNR_LIMIT)
    gain = log_snr.sigmoid().clamp(min=10 ** (-reduction_db / 20))[..., framing.band_of_bin]
    audio = framing.compute_inverse_stft(spectra * gain)[:, : channels.shape[1]]
    time = torch.arange(len(logits)) * framing.hop_seconds
    bias = STARTUP_LOGIT_BIAS * torch.exp(-time / STARTUP_BIAS_SECONDS)
    return audio, log_snr[:, 0], (logits[:, 0] - bias).sigmoid()
