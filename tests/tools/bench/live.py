# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures the time that the element takes for each 10 ms buffer of a live stream."""

from tools.bench.cases import MAIN_SAMPLE_RATES
from tools.bench.timing import HALF_PAUSES, PRIMARY_CPU_PATH, SPEECH, Stream, run_driver
from tools.report import format_table

LIVE_SECONDS = 20


def tabulate_buffer_timing() -> str:
    header = ["Setting", "Input", "Mean, µs", "Worst, µs"]
    rows = []
    for label, properties in [("default", ""), ("`call`", "@preset=call")]:
        for content in (SPEECH, HALF_PAUSES):
            stream = Stream(48000, content=content, total_seconds=LIVE_SECONDS)
            cells = run_driver("buffers", stream, PRIMARY_CPU_PATH, f"specenhance {properties}")
            rows.append([label, content, *cells])
    return format_table(header, rows)


def tabulate_live_timing() -> str:
    header = [
        "kHz",
        "Caps to first output, ms",
        "Warm caches: median, µs",
        "99th percentile, µs",
        "Cold caches: median, µs",
        "99th percentile, µs",
        "200 streams, % of a core",
        "FFTs only, µs/s",
    ]
    rows = []
    for rate in MAIN_SAMPLE_RATES:
        cells = run_driver("live", Stream(rate, total_seconds=LIVE_SECONDS), PRIMARY_CPU_PATH)
        rows.append([f"{rate // 1000}", *cells])
    return format_table(header, rows)
