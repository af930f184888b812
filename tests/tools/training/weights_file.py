# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads and writes the weights file format of dsp/nn/weights_file.h."""

import io
import math
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tools.training.layers import find_float_parameters, find_quantizable_layers
from tools.training.layout import compute_layout_hash
from tools.training.models import ModelConfig
from tools.training.network import Network
from tools.training.quantization import QuantizedLayer

MAGIC = b"SENN"
VERSION = 1
HEADER = struct.Struct("<4sII52x")  # magic, version, layout hash, padding
ALIGNMENT = 64  # The file is padded to a multiple of this size.
GROUP_SIZE = 4  # the number of consecutive inputs whose weights are adjacent


@dataclass
class QuantizedNetwork:
    """The contents of a weights file. Both dictionaries are in file order."""

    config: ModelConfig
    layers: dict[str, QuantizedLayer]
    float_parameters: dict[str, Tensor]

    @torch.no_grad()
    def dequantize(self) -> Network:
        """Returns a float network with the quantised values, from which training can continue."""
        network = Network(self.config)
        for name, parameter in find_float_parameters(network).items():
            parameter.copy_(self.float_parameters[name])
        for name, layer in find_quantizable_layers(network).items():
            layer.weight.data, layer.bias.data = self.layers[name].dequantize()
        return network


def write_weights(weights: QuantizedNetwork, path: Path) -> None:
    tensors = []
    for layer in weights.layers.values():
        groups = layer.weights.unflatten(1, (-1, GROUP_SIZE)).transpose(0, 1)
        tensors += [layer.inverse_scale, layer.zero_point, groups, layer.weights.sum(1).int()]
        tensors += [layer.output_scale, layer.bias]
    tensors += weights.float_parameters.values()
    data = HEADER.pack(MAGIC, VERSION, compute_layout_hash(Network(weights.config)))
    data += b"".join(tensor.detach().numpy().tobytes() for tensor in tensors)
    path.write_bytes(data + bytes(-len(data) % ALIGNMENT))


def validate_header(header: bytes, expected_hash: int, path: Path) -> None:
    if len(header) < HEADER.size or not header.startswith(MAGIC):
        raise ValueError(f"{path} does not start with a header that has the magic number SENN.")
    _, version, layout_hash = HEADER.unpack(header)
    if version != VERSION:
        raise ValueError(f"{path} has format version {version}; expected {VERSION}.")
    if layout_hash != expected_hash:
        raise ValueError(
            f"{path} has layout hash {layout_hash:#010x}; network.py has {expected_hash:#010x}."
        )


def read_weights(config: ModelConfig, path: Path) -> QuantizedNetwork:
    network, file = Network(config), io.BytesIO(path.read_bytes())
    validate_header(file.read(HEADER.size), compute_layout_hash(network), path)

    def read_tensor(dtype: str, *shape: int) -> Tensor:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        data = file.read(size)
        if len(data) < size:
            raise ValueError(f"{path} is truncated at {file.tell()} bytes.")
        return torch.from_numpy(np.frombuffer(data, dtype).reshape(shape).copy())

    layers = {}
    for name, layer in find_quantizable_layers(network).items():
        output_count, input_count = layer.weight.shape
        inverse_scale, zero_point = read_tensor("<f4", 2, input_count)
        groups = read_tensor("i1", input_count // GROUP_SIZE, output_count, GROUP_SIZE)
        read_tensor("<i4", output_count)  # weight_sums, which write_weights recomputes
        output_scale, bias = read_tensor("<f4", 2, output_count)
        weights = groups.transpose(0, 1).flatten(1)
        layers[name] = QuantizedLayer(inverse_scale, zero_point, weights, output_scale, bias)
    parameters = find_float_parameters(network).items()
    float_parameters = {name: read_tensor("<f4", *p.shape) for name, p in parameters}
    return QuantizedNetwork(config, layers, float_parameters)
