# SPDX-License-Identifier: LGPL-2.1-or-later
"""Print the speech probability and the noise level of a file, four times a second."""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
pipeline = Gst.parse_launch(
    "filesrc name=source ! decodebin ! audioconvert ! audioresample"
    f" ! specenhance post-messages=true interval={250 * Gst.MSECOND} ! fakesink"
)
pipeline.get_by_name("source").set_property("location", sys.argv[1])
pipeline.set_state(Gst.State.PLAYING)

message_types = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
while True:
    message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, message_types)
    if message.type != Gst.MessageType.ELEMENT:
        break
    if message.has_name("specenhance"):
        get_field = message.get_structure().get_value
        print(
            f"{get_field('stream-time') / Gst.SECOND:6.2f} s"
            f"  speech {get_field('speech-probability'):.2f}"
            f"  noise {get_field('noise-level'):.1f} dBFS"
        )

pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
