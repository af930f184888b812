# SPDX-License-Identifier: LGPL-2.1-or-later
"""Post-training quantisation of one layer to the 8-bit form that dsp/simd/int8_dot.h multiplies."""

from dataclasses import dataclass

import torch
from torch import Tensor

# Four weights share a 16-bit accumulator. Those of one sign may sum to at most this magnitude, so
# that their products with inputs of 255 do not saturate it.
ACCUMULATOR_LIMIT = 128
RANGE_HEADROOM = 1.1
# The minimum range of an input, as a fraction of the layer's widest. An input that was rarely
# active during calibration can exceed its measured range.
MIN_RELATIVE_RANGE = 0.15
COVARIANCE_DAMPING = 1e-3


class InputStatistics:
    """The range, mean and covariance of a layer's inputs over the calibration batches."""

    def __init__(self, input_count: int) -> None:
        self.row_count = 0
        self.batch_extremes: list[Tensor] = []
        self.sum = torch.zeros(input_count).double()
        self.product_sum = torch.zeros(input_count, input_count).double()

    def add_batch(self, inputs: Tensor) -> None:
        rows = inputs.flatten(0, -2)
        self.row_count += len(rows)
        self.batch_extremes.append(torch.stack([-rows.amin(0), rows.amax(0)]).relu())
        self.sum += rows.sum(0)
        self.product_sum += rows.T @ rows

    def compute_range(self, quantile: float) -> tuple[Tensor, Tensor]:
        """Returns each input's lower and upper bound: that `quantile` of the batches' extremes."""
        negative, positive = torch.stack(self.batch_extremes).quantile(quantile, 0)
        return -negative, positive

    def compute_mean(self) -> Tensor:
        return self.sum / self.row_count

    def compute_covariance(self) -> Tensor:
        mean = self.compute_mean()
        return self.product_sum / self.row_count - mean.outer(mean)


@dataclass
class QuantizedLayer:
    """An SE_NN_LAYER of dsp/nn/weights_file.h. `weights` has the shape (output, input)."""

    inverse_scale: Tensor
    zero_point: Tensor
    weights: Tensor
    output_scale: Tensor
    bias: Tensor

    def dequantize(self) -> tuple[Tensor, Tensor]:
        """Returns the equivalent weight matrix and bias for unquantised inputs."""
        scaled = self.weights.double() * self.output_scale[:, None]
        bias = self.bias + scaled @ self.zero_point.double()
        return (scaled * self.inverse_scale).float(), bias.float()


def compute_quant_params(low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the inverse scales and zero points that map each [low, high] into [0, 255].

    The zero points are integers, so that zero padding is exact.
    """
    span = high - low
    padded_span = (RANGE_HEADROOM * span).clamp(min=MIN_RELATIVE_RANGE * float(span.max()) + 1e-6)
    inverse_scale = 255 / padded_span
    return inverse_scale, (((padded_span - span) / 2 - low) * inverse_scale).round()


def get_accumulator_index(input_index: Tensor) -> Tensor:
    return input_index // 8 * 2 + input_index // 2 % 2


def round_gptq(weights: Tensor, covariance: Tensor) -> Tensor:
    """Rounds `weights` one column at a time, compensating each error in the remaining columns.

    This is GPTQ (Frantar et al. 2022), with each weight clamped to respect ACCUMULATOR_LIMIT.
    """
    order = covariance.diagonal().argsort(descending=True)
    cholesky = torch.linalg.cholesky(torch.linalg.inv(covariance[order][:, order]), upper=True)
    remaining, rounded = weights.T[order], torch.zeros_like(weights)
    budget = torch.full((2, len(order) // 4, len(weights)), ACCUMULATOR_LIMIT, dtype=weights.dtype)
    for i, column in enumerate(order):
        positive_budget, negative_budget = budget[:, get_accumulator_index(column)]
        integers = remaining[i].round().clamp(-negative_budget, positive_budget).clamp(max=127)
        positive_budget -= integers.clamp(min=0)
        negative_budget += integers.clamp(max=0)
        rounded[:, column] = integers
        remaining[i:] -= cholesky[i, i:].outer((remaining[i] - integers) / cholesky[i, i])
    return rounded


def quantize_layer(
    weight: Tensor, bias: Tensor, quant_params: Tensor, statistics: InputStatistics
) -> QuantizedLayer:
    """Gives each output the smallest scale at which its weights respect ACCUMULATOR_LIMIT.

    `quant_params` is the inputs' inverse scales stacked on their zero points.
    """
    inverse_scale, zero_point = quant_params
    input_count = len(inverse_scale)
    folded = weight.double() / inverse_scale
    covariance = statistics.compute_covariance() * inverse_scale.outer(inverse_scale)
    covariance += (COVARIANCE_DAMPING * covariance.diagonal().mean() + 1) * torch.eye(input_count)

    membership = torch.nn.functional.one_hot(get_accumulator_index(torch.arange(input_count)))
    largest_sum = (torch.stack([folded, -folded]).clamp(min=0) @ membership.double()).amax((0, 2))
    scale = largest_sum.clamp(min=1e-12) / ACCUMULATOR_LIMIT
    integers = round_gptq(folded / scale[:, None], covariance)

    # The bias absorbs the zero points and the mean of the rounding error.
    error = integers * scale[:, None] - folded
    bias = bias - error @ (statistics.compute_mean() * inverse_scale)
    bias = bias - scale * (integers @ zero_point.double())
    return QuantizedLayer(
        inverse_scale, zero_point, integers.to(torch.int8), scale.float(), bias.float()
    )
