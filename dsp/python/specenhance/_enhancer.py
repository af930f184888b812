# SPDX-License-Identifier: LGPL-2.1-or-later
"""The public functions and the streaming class."""

import threading
import warnings
from collections.abc import Iterator, Mapping
from ctypes import addressof, c_char
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from specenhance._arrays import (
    Frames,
    check_dtype,
    convert_from_frames,
    convert_to_frames,
    has_channels_first,
)
from specenhance._library import OptionValue, SpeechCallback, create_handle, library, set_option

# A long array is processed in blocks of this many samples over all channels. That bounds the
# temporary memory, and lets Python handle KeyboardInterrupt between blocks.
_BLOCK_SAMPLE_COUNT = 1 << 16
_FLOAT32 = np.dtype(np.float32)


class SpeechSegment(NamedTuple):
    """An interval that has speech, in seconds from the start of the audio."""

    start: float
    end: float


class _Stream:
    """One enhancer of the library, on float32 arrays of shape (frames,) or (frames, channels)."""

    def __init__(self, sample_rate: int, channel_count: int, options: Mapping[str, OptionValue]):
        self.handle = create_handle(sample_rate, channel_count, options)
        self.channel_count = int(channel_count)
        self.latency: int = library.specenhance_get_latency(self.handle)
        self.warning_count = 0
        # The library runs without the GIL, and allows one processing thread at a time.
        self.lock = threading.Lock()

    def process_in_place(self, frames: Frames) -> Frames:
        # `frames.ctypes.data` takes several times as long, which matters for short blocks.
        address = addressof(c_char.from_buffer(frames.data)) if frames.size else None
        with self.lock:
            library.specenhance_process(self.handle, address, address, len(frames))
        return frames

    def drain(self) -> Frames:
        frames = np.empty((self.latency, self.channel_count), np.float32)
        with self.lock:
            library.specenhance_drain(self.handle, frames.ctypes.data)
        return frames

    def process_to_end(self, audio: NDArray[Any]) -> Iterator[Frames]:
        """Yields the output for `audio` in blocks, with `latency` frames more than `audio` has."""
        block_length = _BLOCK_SAMPLE_COUNT // self.channel_count
        for start in range(0, len(audio), block_length):
            yield self.process_in_place(convert_to_frames(audio[start : start + block_length]))
        yield self.drain()

    def issue_new_warnings(self) -> None:
        """Attributes the warnings to the caller of the public function that calls this one."""
        while message := library.specenhance_get_warning(self.handle, self.warning_count):
            self.warning_count += 1
            warnings.warn(message.decode(), stacklevel=3)


def _view_as_frames(audio: NDArray[Any], channel_axis: int | None) -> NDArray[Any]:
    """Returns a view of shape (frames, channels). By default the shorter axis is the channels."""
    check_dtype(audio.dtype)
    is_wide = audio.ndim == 2 and audio.shape[0] < audio.shape[1]
    if has_channels_first(audio, channel_axis, is_wide):
        return audio.T
    return audio[:, np.newaxis] if audio.ndim == 1 else audio


def enhance(
    audio: ArrayLike, sample_rate: int, *, channel_axis: int | None = None, **options: OptionValue
) -> NDArray[Any]:
    """Returns `audio` with less noise, in a new array with the same shape, dtype and alignment.

    `audio` has the shape (frames,), (frames, channels) or (channels, frames). The channels are on
    `channel_axis`, or by default on the shorter axis. Full scale is 1 for floats, and the dtype's
    range for integers. An invalid `sample_rate` or option raises ValueError.
    """
    audio = np.asarray(audio)
    result = np.empty_like(audio)
    source, destination = (_view_as_frames(array, channel_axis) for array in (audio, result))
    stream = _Stream(sample_rate, source.shape[1] if audio.size else 1, options)
    end = -stream.latency
    for block in stream.process_to_end(source) if audio.size else ():
        start, end = end, end + len(block)
        if end > 0:
            aligned_block = block[max(-start, 0) :]
            destination[max(start, 0) : end] = convert_from_frames(aligned_block, audio.dtype)
    stream.issue_new_warnings()
    return result


def detect_speech(
    audio: ArrayLike, sample_rate: int, *, channel_axis: int | None = None, **options: OptionValue
) -> list[SpeechSegment]:
    """Returns the intervals in which any channel has speech. The arguments are those of `enhance`.

    The options `speech_threshold`, `speech_hold` and `speech_min_duration` control the segments.
    """
    source = _view_as_frames(np.asarray(audio), channel_axis)
    stream = _Stream(sample_rate, source.shape[1] if source.size else 1, options)
    times: list[float] = []
    callback = SpeechCallback(lambda _user_data, _is_speech, seconds: times.append(seconds))
    library.specenhance_set_speech_callback(stream.handle, callback, None)
    for _block in stream.process_to_end(source) if source.size else ():
        pass
    stream.issue_new_warnings()
    return [SpeechSegment(*pair) for pair in zip(times[::2], times[1::2], strict=True)]


class Enhancer:
    """Enhances a stream in blocks of any length. The output is delayed by `latency` frames.

    Blocks have the shapes and dtypes that `enhance` takes. Their channels are on `channel_axis`, or
    by default on the axis whose length is `channel_count`. A square block then has the layout of
    the previous block, or (frames, channels) if it is the first. One thread at a time may process,
    while others call `set_options` and read the properties.
    """

    def __init__(
        self,
        sample_rate: int,
        channel_count: int = 1,
        *,
        channel_axis: int | None = None,
        **options: OptionValue,
    ):
        self._stream = _Stream(sample_rate, channel_count, options)
        self._channel_axis = channel_axis
        # The format of the last block, which `drain` also uses.
        self._dtype: np.dtype[Any] = _FLOAT32
        self._shape: tuple[int, ...] | None = None
        self._is_flat = channel_count == 1
        self._has_channels_first = False
        self._stream.issue_new_warnings()

    @property
    def latency(self) -> int:
        """The constant delay from input to output, in frames."""
        return self._stream.latency

    @property
    def speech_probability(self) -> float:
        """The probability, from 0 to 1, that the newest analysed audio has speech."""
        return float(library.specenhance_get_speech_probability(self._stream.handle))

    def process(self, block: ArrayLike) -> NDArray[Any]:
        """Returns the next output, in a new array with the shape and dtype of `block`."""
        block = np.asarray(block)
        dtype = block.dtype
        if block.shape != self._shape or dtype is not self._dtype:
            self._update_format(block)
        is_transposed = self._has_channels_first
        source = block.T if is_transposed else block
        if dtype is _FLOAT32:
            output = self._stream.process_in_place(source.copy())
        else:
            frames = self._stream.process_in_place(convert_to_frames(source))
            output = convert_from_frames(frames, dtype)
        return output.T if is_transposed else output

    def drain(self) -> NDArray[Any]:
        """Ends the stream, and returns its last `latency` frames in the last block's format."""
        output = convert_from_frames(self._stream.drain(), self._dtype)
        self._stream.issue_new_warnings()
        return output[:, 0] if self._is_flat else output.T if self._has_channels_first else output

    def reset(self) -> None:
        """Discards the delayed audio and the estimators' state, and keeps the options."""
        with self._stream.lock:
            library.specenhance_reset(self._stream.handle)

    def set_options(self, **options: OptionValue) -> None:
        """Changes `reduction`, `bypass`, `residual` or `freeze_noise`, with a cross-fade."""
        for name, value in options.items():
            set_option(self._stream.handle, name, value)

    def _update_format(self, block: NDArray[Any]) -> None:
        """Validates and stores the format of `block`."""
        check_dtype(block.dtype)
        channel_count, shape = self._stream.channel_count, block.shape
        is_square = shape == (channel_count, channel_count)
        is_default = self._has_channels_first if is_square else shape[:1] == (channel_count,)
        is_transposed = has_channels_first(block, self._channel_axis, is_default)
        if (1 if block.ndim == 1 else shape[0 if is_transposed else 1]) != channel_count:
            raise ValueError(f"channel_count is {channel_count}, but the block's shape is {shape}.")
        self._dtype, self._shape, self._is_flat = block.dtype, shape, block.ndim == 1
        self._has_channels_first = is_transposed
