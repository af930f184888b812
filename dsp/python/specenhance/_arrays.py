# SPDX-License-Identifier: LGPL-2.1-or-later
"""Conversions between the caller's arrays and the library's interleaved float32 frames."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Frames: TypeAlias = NDArray[np.float32]


def check_dtype(dtype: np.dtype[Any]) -> None:
    """Rejects 64-bit integers too, because they are not a PCM format and have no full scale."""
    if dtype.kind != "f" and (dtype.kind not in "iu" or dtype.itemsize > 4):
        raise TypeError(f"audio must have floats or integers of up to 32 bits, not {dtype}.")


def has_channels_first(audio: NDArray[Any], channel_axis: int | None, is_default: bool) -> bool:
    """Returns whether `audio` is (channels, frames); `is_default` if `channel_axis` is None."""
    if audio.ndim not in (1, 2):
        raise ValueError(f"audio must have 1 or 2 dimensions, but its shape is {audio.shape}.")
    if channel_axis not in (None, -2, -1, 0, 1):
        raise ValueError(f"channel_axis must be None, 0, 1, -1 or -2, not {channel_axis!r}.")
    return audio.ndim == 2 and (is_default if channel_axis is None else channel_axis % 2 == 0)


@cache
def _get_scale_and_offset(dtype: np.dtype[Any]) -> tuple[float, float]:
    """Returns the integer values of full scale, relative to silence, and of silence."""
    scale = 2.0 ** (8 * dtype.itemsize - 1)
    return scale, scale if dtype.kind == "u" else 0.0


def convert_to_frames(audio: NDArray[Any]) -> Frames:
    """Returns a C-contiguous copy of `audio` with full scale at 1."""
    frames = audio.astype(np.float32, order="C")
    if audio.dtype.kind != "f":
        scale, offset = _get_scale_and_offset(audio.dtype)
        if offset:
            frames -= offset
        frames *= 1 / scale
    return frames


def convert_from_frames(frames: Frames, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Rounds and saturates if `dtype` is an integer type. The result may be `frames` itself."""
    if dtype.kind == "f":
        return frames.astype(dtype, copy=False)
    scale, offset = _get_scale_and_offset(dtype)
    # float32 cannot represent the maximum of a 32-bit integer.
    values = np.multiply(frames, scale, dtype=np.float64 if dtype.itemsize == 4 else np.float32)
    np.rint(values, out=values)
    np.minimum(values, scale - 1, out=values)
    np.maximum(values, -scale, out=values)
    if offset:
        values += offset
    converted: NDArray[Any] = values.astype(dtype)
    return converted
