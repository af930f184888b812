# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calibrates and quantises a whole network."""

import copy

import torch
from torch import Tensor

from tools.training.layers import Linear, find_float_parameters, find_quantizable_layers
from tools.training.network import Network
from tools.training.quantization import InputStatistics, compute_quant_params, quantize_layer
from tools.training.weights_file import QuantizedNetwork

MAX_GAIN_ERROR = 0.015  # the RMS change in the gains that quantising the weights may cause
RANGE_QUANTILE = 0.85  # Clipping rare values costs less than the precision lost by covering them.
# Factors by which some layers' input ranges exceed the calibrated ones.
RANGE_MARGINS = {
    # The two logarithmic features span five times the range of the others, whose weights would get
    # only a few quantisation steps. The margin trades their input precision for weight precision.
    "encoder_conv1": torch.tensor([1, 1, 3, 3, 3, 3, 3, 3]),
    # These have one calibration row per frame, not one per subband, and a clipped input affects
    # every subband.
    "fullband_in": torch.tensor(2),
    "fullband_out": torch.tensor(2),
}
CLIPS_PER_CALIBRATION_BATCH = 5


def run_network(network: Network, features: Tensor) -> Tensor:
    """Returns the log SNRs. The clips cycle through the model's look-ahead values."""
    clip_count, choices = features.shape[1], torch.tensor(network.config.lookahead_choices).unique()
    lookahead = choices[-1 - torch.arange(clip_count) % len(choices)]
    return network.forward(features, lookahead, network.create_initial_states(clip_count)).log_snr


def collect_calibration_stats(network: Network, features: Tensor) -> dict[str, InputStatistics]:
    """Returns each layer's input statistics."""
    layers = find_quantizable_layers(network)
    statistics = {layer: InputStatistics(layer.weight.shape[1]) for layer in layers.values()}

    def record_inputs(layer: Linear, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        statistics[layer].add_batch(layer.get_input_rows(inputs[0], output))

    hooks = [layer.register_forward_hook(record_inputs) for layer in layers.values()]
    for clips in features.split(CLIPS_PER_CALIBRATION_BATCH, 1):
        run_network(network, clips)
    for hook in hooks:
        hook.remove()
    return {name: statistics[layer] for name, layer in layers.items()}


def choose_quant_params(
    network: Network, statistics: dict[str, InputStatistics]
) -> dict[str, Tensor]:
    """Returns each layer's inverse scales stacked on its zero points."""
    params = {}
    for name, layer in find_quantizable_layers(network).items():
        bounds = statistics[name].compute_range(RANGE_QUANTILE)
        low, high = (bound.view(layer.kernel_size, -1) for bound in bounds)
        margin = RANGE_MARGINS.get(name.rpartition(".")[2], torch.ones(()))
        per_channel = compute_quant_params(margin * low.amin(0), margin * high.amax(0))
        params[name] = torch.stack(per_channel).repeat(1, layer.kernel_size)
    # In dsp/learned/graph.h these layers read inputs that were quantised for another layer.
    size = network.config.hidden_size
    for block in (f"blocks.{index}" for index in range(len(network.blocks))):
        params[f"{block}.rnn_projection"] = params[f"{block}.rnn"][:, size:]
        params[f"{block}.bottleneck"] = params[f"{block}.glu_in"][:, :size]
    return params


def compute_gains(network: Network, features: Tensor) -> Tensor:
    """Returns the gains of the first few clips, with 0 for absent bands."""
    clips = features[:, : 2 * CLIPS_PER_CALIBRATION_BATCH]
    return run_network(network, clips).sigmoid() * clips[..., -1]


@torch.no_grad()
def quantize_network(network: Network, features: Tensor) -> tuple[QuantizedNetwork, float]:
    """Returns the quantised network, and the RMS change that it causes in the gains.

    `features` is the calibration data, of shape (frame, clip, band, feature).
    """
    features, network = features.cpu().float(), copy.deepcopy(network).cpu().float()
    expected_gains = compute_gains(network, features)
    statistics = collect_calibration_stats(network, features)
    params = choose_quant_params(network, statistics)
    layers = {
        name: quantize_layer(layer.weight, layer.bias, params[name], statistics[name])
        for name, layer in find_quantizable_layers(network).items()
    }
    quantized = QuantizedNetwork(network.config, layers, find_float_parameters(network))

    difference = compute_gains(quantized.dequantize(), features) - expected_gains
    gain_error = float(difference.square().mean().sqrt())
    if not gain_error < MAX_GAIN_ERROR:
        raise ValueError(
            f"Quantisation changes the gains by {gain_error:.3f} RMS; "
            f"MAX_GAIN_ERROR is {MAX_GAIN_ERROR}."
        )
    return quantized, gain_error
