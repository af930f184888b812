# SPDX-License-Identifier: LGPL-2.1-or-later
"""The ctypes declarations of specenhance.h, and the conversion of options to its text."""

import re
import weakref
from collections.abc import Mapping, Sequence
from ctypes import CDLL, CFUNCTYPE, POINTER, c_char_p, c_double, c_float, c_int, c_size_t, c_void_p
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

OptionValue: TypeAlias = float | str | timedelta | Sequence[float] | np.generic | NDArray[Any]
SpeechCallback = CFUNCTYPE(None, c_void_p, c_int, c_double)


class Handle(c_void_p):
    """A SpecEnhance pointer. Unlike a c_void_p result, ctypes does not convert it to an int."""


# Each value is the function's result type followed by its argument types.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "create": (Handle, c_int, c_int, c_char_p, POINTER(c_char_p)),
    "destroy": (None, c_void_p),
    "process": (None, Handle, c_void_p, c_void_p, c_size_t),
    "drain": (None, Handle, c_void_p),
    "reset": (None, Handle),
    "set_option": (c_int, Handle, c_char_p, c_char_p, POINTER(c_char_p)),
    "get_latency": (c_int, Handle),
    "get_speech_probability": (c_float, Handle),
    "set_speech_callback": (None, Handle, SpeechCallback, c_void_p),
    "get_warning": (c_char_p, Handle, c_int),
    "get_version": (c_char_p,),
}


def _load_library() -> CDLL:
    """Loads the package's own copy of the library. A CDLL releases the GIL during each call."""
    loaded = CDLL(str(Path(__file__).with_name("libspecenhance.so")))
    for name, (result_type, *argument_types) in _PROTOTYPES.items():
        function = getattr(loaded, f"specenhance_{name}")
        function.restype, function.argtypes = result_type, argument_types
    return loaded


library = _load_library()


def _format_value(value: object) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, timedelta):
        return str(value // timedelta(microseconds=1) * 1000)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, Sequence) and not isinstance(value, str):
        return f"<{','.join(map(_format_value, value))}>"
    return str(value)


def _quote_value(value: OptionValue) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", _format_value(value)) + '"'


def _convert_to_c_int(name: str, value: int) -> int:
    """Raises ValueError for a `value` that ctypes would reject or truncate. 16000.0 is valid."""
    if c_int(int(value)).value != value:
        raise ValueError(f"{name} must be a 32-bit integer, not {value!r}.")
    return int(value)


def _make_exception(error: c_char_p) -> Exception:
    message = (error.value or b"").decode(errors="replace")
    is_out_of_memory = message.startswith("There is not enough memory")
    return MemoryError(message) if is_out_of_memory else ValueError(message)


def create_handle(
    sample_rate: int, channel_count: int, options: Mapping[str, OptionValue]
) -> Handle:
    """Creates an enhancer, which is destroyed when the result is garbage-collected."""
    error = c_char_p()
    handle: Handle = library.specenhance_create(
        _convert_to_c_int("sample_rate", sample_rate),
        _convert_to_c_int("channel_count", channel_count),
        " ".join(f"{name}={_quote_value(value)}" for name, value in options.items()).encode(),
        error,
    )
    if not handle:
        raise _make_exception(error)
    # A daemon thread may still use the enhancer while the interpreter exits.
    finalizer = weakref.finalize(handle, library.specenhance_destroy, handle.value)
    finalizer.atexit = False  # type: ignore[misc, unused-ignore]
    return handle


def set_option(handle: Handle, name: str, value: OptionValue) -> None:
    error = c_char_p()
    if library.specenhance_set_option(handle, name.encode(), _format_value(value).encode(), error):
        raise _make_exception(error)
