# SPDX-License-Identifier: LGPL-2.1-or-later
"""A convolutional recurrent U-Net that maps band features to log SNRs and a VAD logit.

Activations have the shape (frame, clip, subband, channel). The weights file and the C struct have
the names and the order in which the layers are defined here, and dsp/learned/graph.h implements
`Network.forward`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import hardswish, pad

from tools.training.framing import BAND_COUNT, FEATURE_COUNT
from tools.training.layers import UGRNN, FrequencyConv, Linear, States
from tools.training.models import ModelConfig

ENCODER_SUBBAND_COUNT = BAND_COUNT // 4
SUBBAND_COUNT = ENCODER_SUBBAND_COUNT // 2
BOTTLENECK_SIZE = 16
LOOKAHEAD_SIZE = 32
NORM_EPSILON = 1e-4


class NetworkOutput(NamedTuple):
    log_snr: Tensor  # (frame, clip, band)
    vad_logits: Tensor  # (frame, clip)
    states: States


def apply_rms_norm(x: Tensor) -> Tensor:
    return (x * (x.float().square().mean(-1, True) + NORM_EPSILON).rsqrt()).to(x.dtype)


def repeat_frames(x: Tensor, count: int) -> Tensor:
    return x[:, None].expand(-1, count, *x.shape[1:]).flatten(0, 1)


class Block(nn.Module):
    """An RNN per subband, then a gated feed-forward that is conditioned on all subbands."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        size, context_size = config.hidden_size, SUBBAND_COUNT * BOTTLENECK_SIZE
        self.rnn = UGRNN(size)
        self.rnn_projection = FrequencyConv(size, size)
        self.bottleneck = FrequencyConv(size, BOTTLENECK_SIZE)
        self.fullband_in = Linear(context_size, config.fullband_size)
        self.fullband_rnn = UGRNN(config.fullband_size)
        self.fullband_out = Linear(config.fullband_size, context_size)
        self.glu_in = FrequencyConv(size + BOTTLENECK_SIZE, 2 * config.glu_size)
        self.glu_out = FrequencyConv(config.glu_size, size)

    def forward(self, stream: Tensor, states: States) -> tuple[Tensor, Tensor]:
        """Returns the term to add to the residual `stream`, and the full-band context vector."""
        rnn_term = self.rnn_projection(self.rnn(apply_rms_norm(stream), states))
        normalized = apply_rms_norm(stream + rnn_term)
        context = hardswish(self.fullband_in(hardswish(self.bottleneck(normalized)).flatten(2)))
        context = context + self.fullband_rnn(context, states)
        subband_context = self.fullband_out(context).view(*stream.shape[:-1], BOTTLENECK_SIZE)
        # With Tensor.chunk, torch.compile generates a scalar loop for the gradient.
        halves = self.glu_in(torch.cat([normalized, subband_context], 3)).unflatten(3, (2, -1))
        gate, value = halves[..., 0, :], halves[..., 1, :]
        return rnn_term + self.glu_out(hardswish(gate) * value), context


class Network(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config, size, hidden_size = config, config.encoder_size, config.hidden_size
        self.encoder_conv1 = FrequencyConv(FEATURE_COUNT, size, kernel_size=8, stride=4)
        self.encoder_embedding = nn.Parameter(torch.zeros(ENCODER_SUBBAND_COUNT, size))
        self.encoder_conv2 = FrequencyConv(size, size, kernel_size=3)
        self.encoder_downsample = FrequencyConv(size, hidden_size, kernel_size=4, stride=2)
        self.subband_embedding = nn.Parameter(torch.zeros(SUBBAND_COUNT, hidden_size))
        self.blocks = nn.ModuleList(Block(config) for _ in config.block_strides)
        if config.lookahead_block_count:
            frame_count = config.max_lookahead
            self.lookahead_projection = FrequencyConv(hidden_size, LOOKAHEAD_SIZE)
            self.lookahead_conv = Linear(LOOKAHEAD_SIZE, hidden_size, frame_count)
            self.lookahead_embedding = nn.Parameter(torch.zeros(frame_count, hidden_size))
        self.decoder_upsample = FrequencyConv(hidden_size, 2 * size)
        self.decoder_conv = FrequencyConv(size, size, kernel_size=3)
        self.head = nn.ModuleList(FrequencyConv(size, size) for _ in range(config.head_layer_count))
        bands_per_row = 4 * BAND_COUNT // ENCODER_SUBBAND_COUNT
        self.output_conv = FrequencyConv(size, bands_per_row, kernel_size=6, stride=4)
        self.vad = nn.Linear(config.fullband_size, 1)

    def create_initial_states(self, clip_count: int) -> States:
        """Returns a zero state for each RNN, in the order in which they run."""
        subband = (clip_count, SUBBAND_COUNT, self.config.hidden_size)
        fullband = (clip_count, self.config.fullband_size)
        return [torch.zeros(shape) for shape in [subband, fullband] * len(self.blocks)]

    def compute_lookahead_term(self, stream: Tensor, lookahead: Tensor) -> Tensor:
        """Returns what each clip's next `lookahead` frames add to `stream`."""
        lags = range(1, self.config.max_lookahead + 1)
        projected = self.lookahead_projection(apply_rms_norm(stream))
        projected = pad(projected, (0, 0, 0, 0, 0, 0, 0, len(lags)))
        future_frames = [
            projected[lag : lag + len(stream)] * (lookahead >= lag)[:, None, None] for lag in lags
        ]
        one_hot = torch.stack([lookahead == lag for lag in lags], 1).to(stream.dtype)
        embedding = one_hot @ self.lookahead_embedding
        term = self.lookahead_conv(torch.cat(future_frames, 3)) + embedding[:, None]
        return term * (lookahead > 0)[:, None, None]

    def select_core_frames(self, x: Tensor, lookahead: Tensor) -> Tensor:
        """Returns frame `lookahead` of each group of `core_stride` frames. The core's output for
        that frame serves the whole group, so it is never more than `lookahead` frames ahead."""
        stride = self.config.core_stride
        if stride == 1:
            return x
        is_selected = torch.arange(stride, device=x.device)[:, None] == lookahead
        return (x.unflatten(0, (-1, stride)) * is_selected[..., None, None]).sum(1, dtype=x.dtype)

    def run_core(self, skip1: Tensor, lookahead: Tensor, states: States) -> list[Tensor]:
        """Returns the decoder's activation, its convolution, and the VAD logit."""
        config = self.config
        skip2 = skip1 + hardswish(self.encoder_conv2(skip1))
        stream = self.encoder_downsample(skip2) + self.subband_embedding.to(skip2.dtype)
        for index, stride in enumerate(config.block_strides):
            if index == len(self.blocks) - config.lookahead_block_count:
                stream = stream + self.compute_lookahead_term(stream, lookahead)
            term, context = self.blocks[index](stream[::stride], states)
            stream = stream + repeat_frames(term, stride)
        hidden = hardswish(self.decoder_upsample(apply_rms_norm(stream)).reshape_as(skip2) + skip2)
        return [hidden, self.decoder_conv(hidden), repeat_frames(self.vad(context)[..., 0], stride)]

    def forward(self, features: Tensor, lookahead: Tensor, states: States) -> NetworkOutput:
        """The number of frames must be a multiple of `core_stride` times every block's stride."""
        states, stride = list(states), self.config.core_stride
        skip1 = self.encoder_conv1(features)
        skip1 = hardswish(skip1 + self.encoder_embedding.to(skip1.dtype))
        core_outputs = self.run_core(self.select_core_frames(skip1, lookahead), lookahead, states)
        hidden, convolved, vad_logits = (repeat_frames(x, stride) for x in core_outputs)
        hidden = hidden + hardswish(convolved + skip1)
        for layer in self.head:
            hidden = hidden + hardswish(layer(hidden))
        log_snr = self.output_conv(hidden).flatten(2)
        return NetworkOutput(log_snr.float(), vad_logits.float(), states)
