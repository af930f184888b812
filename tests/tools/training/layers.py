# SPDX-License-Identifier: LGPL-2.1-or-later
"""The layer types that dsp/nn/ runs with 8-bit weights."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, linear, pad

from tools.training.recurrence import run_ugrnn

# Each RNN pops its state from the front of this list, and appends its new state.
States = list[Tensor]


class Linear(nn.Linear):
    """A layer that is exported with 8-bit weights.

    Its input is `kernel_size` groups of columns, which share their quantisation parameters.
    """

    def __init__(self, input_size: int, output_size: int, kernel_size: int = 1) -> None:
        super().__init__(kernel_size * input_size, output_size)
        self.kernel_size = kernel_size

    def get_input_rows(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """Returns the rows that C multiplies by the matrix, given one call's input and output."""
        return inputs


class FrequencyConv(Linear):
    """A zero-padded convolution along the band axis of a (frame, clip, band, channel) tensor."""

    def __init__(
        self, input_size: int, output_size: int, kernel_size: int = 1, stride: int = 1
    ) -> None:
        super().__init__(input_size, output_size, kernel_size)
        self.stride = stride
        self.padding = (kernel_size - stride) // 2

    def forward(self, x: Tensor) -> Tensor:
        if self.kernel_size == 1:
            products = linear(x, self.weight)
        else:
            # In the channels-last layout, neither permutation copies the data.
            kernel = self.weight.view(self.out_features, 1, self.kernel_size, -1).movedim(3, 1)
            products = conv2d(x.movedim(3, 1), kernel, None, (1, self.stride), (0, self.padding))
            products = products.movedim(1, 3)
        # A separate addition lets torch.compile fuse the bias with the next activation.
        return products + self.bias.to(products.dtype)

    def get_input_rows(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        padded = pad(inputs, (0, 0, self.padding, self.padding))
        return padded.unfold(2, self.kernel_size, self.stride).transpose(3, 4).flatten(3)


class UGRNN(Linear):
    """An update-gate RNN along axis 0. Every position on the middle axes has its own state.

    The matrix maps the input and the previous state to the update gate and the candidate.
    """

    def __init__(self, size: int) -> None:
        super().__init__(2 * size, 2 * size)
        with torch.no_grad():
            self.weight *= 2
            # These give time constants from one frame to about a second.
            self.bias[:size] = torch.linspace(2, -4, size)

    def forward(self, x: Tensor, states: States) -> Tensor:
        state = states.pop(0)
        input_weight, state_weight = self.weight.chunk(2, 1)
        input_terms = linear(x.flatten(1, -2), input_weight, self.bias)
        hidden, _ = run_ugrnn(input_terms, state_weight.to(input_terms.dtype), state.flatten(0, -2))
        states.append(hidden[-1].detach().float().view_as(state))
        return hidden[1:].view(x.shape)

    def get_input_rows(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        return torch.cat([inputs, outputs.roll(1, 0)], -1)


def find_quantizable_layers(network: nn.Module) -> dict[str, Linear]:
    """Returns the 8-bit layers by name, in the order of their definition."""
    modules = network.named_modules()
    return {name: module for name, module in modules if isinstance(module, Linear)}


def find_float_parameters(network: nn.Module) -> dict[str, Tensor]:
    """Returns the parameters that belong to no 8-bit layer, in the order of their definition."""
    prefixes = tuple(f"{name}." for name in find_quantizable_layers(network))
    return {name: p for name, p in network.named_parameters() if not name.startswith(prefixes)}
