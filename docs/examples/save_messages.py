# SPDX-License-Identifier: LGPL-2.1-or-later
"""Save the element's per-bin messages for a file: save_messages.py INPUT OUTPUT.npz"""

import sys

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

DETAILS = ("presence", "noise", "prior-snr", "gain")
rows: dict[str, list[object]] = {name: [] for name in ("time", *DETAILS)}
bin_width = 0.0

Gst.init(None)
pipeline = Gst.parse_launch(
    "filesrc name=source ! decodebin ! audioconvert ! audioresample"
    f" ! specenhance post-messages=true message-details={'+'.join(DETAILS)} ! fakesink"
)


def read_message(bus: Gst.Bus, message: Gst.Message) -> Gst.BusSyncReply:
    """Runs on the streaming thread, so that unread messages never exceed the element's limit."""
    global bin_width
    if not message.has_name("specenhance"):
        return Gst.BusSyncReply.PASS
    structure = message.get_structure()
    bin_width = structure.get_value("bin-width")
    rows["time"].append(structure.get_value("stream-time") / Gst.SECOND)
    for name in DETAILS:
        _, array = structure.get_array(name)
        rows[name].append(np.fromiter(map(array.get_nth, range(array.n_values)), np.float32))
    return Gst.BusSyncReply.DROP


bus = pipeline.get_bus()
bus.set_sync_handler(read_message)
pipeline.get_by_name("source").set_property("location", sys.argv[1])
pipeline.set_state(Gst.State.PLAYING)
result = bus.timed_pop_filtered(Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS | Gst.MessageType.ERROR)
pipeline.set_state(Gst.State.NULL)
if result.type == Gst.MessageType.ERROR:
    sys.exit(result.parse_error()[0].message)

arrays = {name.replace("-", "_"): np.array(values) for name, values in rows.items()}
arrays["frequency"] = np.arange(arrays["gain"].shape[-1]) * bin_width
np.savez(sys.argv[2], **arrays)  # type: ignore[arg-type, unused-ignore]
