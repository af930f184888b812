# SPDX-License-Identifier: LGPL-2.1-or-later
"""Muon for the hidden weight matrices and AdamW for the other parameters, with their schedule."""

import torch
from torch import Tensor
from torch.optim import AdamW, Muon, Optimizer

from tools.training.network import Network

MUON_MOMENTUM, MUON_WEIGHT_DECAY = 0.95, 0.03
ADAM_BETAS = (0.9, 0.99)
OUTPUT_LAYERS = ("output_conv.", "vad.")
WARMUP_STEP_COUNT = 150
DECAY_FRACTION = 0.75  # The learning rate falls linearly to 0 over this last part of a run.


def create_optimizers(network: Network, peak_learning_rate: float) -> list[Optimizer]:
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in network.named_parameters():
        is_hidden_matrix = name.endswith(".weight") and not name.startswith(OUTPUT_LAYERS)
        (matrices if is_hidden_matrix else others).append(parameter)
    muon = Muon(
        matrices,
        peak_learning_rate,
        weight_decay=MUON_WEIGHT_DECAY,
        momentum=MUON_MOMENTUM,
        adjust_lr_fn="match_rms_adamw",
    )
    adam = AdamW(
        others, peak_learning_rate, ADAM_BETAS, weight_decay=0, capturable=others[0].is_cuda
    )
    return [muon, adam]


def compute_schedule_factor(step: int, step_count: int) -> float:
    """Returns the learning rate of the zero-based `step`, relative to the peak."""
    return min((step + 1) / WARMUP_STEP_COUNT, 1, (1 - step / step_count) / DECAY_FRACTION)


def allocate_flat_gradient(network: Network) -> Tensor:
    """Returns a vector of zeros, and makes each parameter's gradient a view of it."""
    parameters = list(network.parameters())
    sizes = [parameter.numel() for parameter in parameters]
    gradient = torch.zeros(sum(sizes))
    for parameter, part in zip(parameters, gradient.split(sizes), strict=True):
        parameter.grad = part.view_as(parameter)
    return gradient


@torch.no_grad()
def apply_gradients(network: Network, optimizers: list[Optimizer], schedule_factor: Tensor) -> None:
    """Updates the parameters. Both optimisers ignore the scale of the gradients.

    The optimisers step at the peak learning rate, and `schedule_factor` scales the resulting
    change. Unlike Muon's learning rate, a tensor can change between replays of a CUDA graph.
    """
    parameters = list(network.parameters())
    previous_values = [parameter.clone() for parameter in parameters]
    for optimizer in optimizers:
        optimizer.step()
    weight = 1 - schedule_factor
    for parameter, previous in zip(parameters, previous_values, strict=True):
        parameter.lerp_(previous, weight)
