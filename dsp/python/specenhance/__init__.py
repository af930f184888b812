# SPDX-License-Identifier: LGPL-2.1-or-later
"""Removes noise from speech in NumPy arrays.

    clean = specenhance.enhance(noisy, 48000, preset="recording", reduction=20)

Keyword options are the properties of the GStreamer element, with `_` for `-`, and `preset`.
"""

from specenhance._enhancer import Enhancer, SpeechSegment, detect_speech, enhance
from specenhance._library import OptionValue, library

__all__ = ["Enhancer", "OptionValue", "SpeechSegment", "__version__", "detect_speech", "enhance"]
__version__: str = library.specenhance_get_version().decode()
