# SPDX-License-Identifier: LGPL-2.1-or-later
"""The configurations that the benchmark times, and the peer jobs that each is compared with."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tools.bench.timing import AFFTDN, PRIMARY_CPU_PATH, SPEEX, Job, Stream
from tools.denoisers import ALTERNATIVE_GAINS, ALTERNATIVE_TRACKERS, TEXTBOOK, WEBRTC

MAIN_SAMPLE_RATES = (16000, 48000)
PEERS = (WEBRTC, SPEEX, AFFTDN)
WEBRTC_SAMPLE_RATES = (8000, 16000, 32000, 48000)
WEBRTC_MAX_CHANNEL_COUNT = 8  # the capacity of webrtcdsp's frame buffer at 48 kHz
EIGENDOMAIN_SECONDS = 30  # a shorter input, because these estimators are the slowest
# The statistical presets get this many times as much input, so that their time is measurable.
STATISTICAL_DURATION_FACTOR = 5
BUFFER_LENGTHS = (16, 256, 4096, 65536)


@dataclass(frozen=True)
class Case:
    label: str
    properties: str
    stream: Stream

    def get_job(self, cpu_path: str = PRIMARY_CPU_PATH) -> Job:
        return Job(self.properties, self.stream, cpu_path)

    def get_peer_jobs(self, total_seconds: int) -> dict[str, Job]:
        """Returns a job for each of PEERS that accepts the sample rate, on S16 speech.

        S16 is their fastest format. The buffer length and interface apply only to webrtcdsp.
        """
        source = self.stream
        channel_count = min(source.channel_count, WEBRTC_MAX_CHANNEL_COUNT)
        stream = Stream(source.sample_rate, channel_count, total_seconds=total_seconds)
        jobs = {peer: Job(peer, stream) for peer in (AFFTDN, SPEEX)}
        if stream.sample_rate in WEBRTC_SAMPLE_RATES:
            stream = replace(stream, buffer_length=source.buffer_length, interface=source.interface)
            jobs[WEBRTC] = Job(WEBRTC, stream)
        return jobs


def extend_stream(stream: Stream, factor: int) -> Stream:
    return replace(stream, total_seconds=factor * stream.total_seconds)


def list_preset_cases(stream: Stream) -> Iterator[Case]:
    yield Case("default", "", stream)
    for preset in ("recording", "call", "light", "textbook"):
        factor = STATISTICAL_DURATION_FACTOR if preset in ("light", "textbook") else 1
        yield Case(f"`{preset}`", f"@preset={preset}", extend_stream(stream, factor))


def list_documented_cases(stream: Stream) -> Iterator[Case]:
    yield from list_preset_cases(stream)
    stereo = replace(stream, channel_count=2)
    yield Case("default, stereo", "", stereo)
    yield Case("default, two microphones", "", replace(stereo, has_separate_talkers=True))
    properties = f"{TEXTBOOK} gain-estimator=subspace noise-estimator=eigen"
    short_stream = replace(stream, total_seconds=EIGENDOMAIN_SECONDS)
    yield Case("`eigen` with `subspace`", properties, short_stream)


def list_estimator_cases(stream: Stream) -> Iterator[Case]:
    noncausal = "snr-estimator=recursive lookahead=3"
    short_stream = replace(stream, total_seconds=EIGENDOMAIN_SECONDS)
    for override in [
        *(f"gain-estimator={gain}" for gain in ALTERNATIVE_GAINS),
        *(f"noise-estimator={tracker}" for tracker in ALTERNATIVE_TRACKERS),
        noncausal,
        *(f"{noncausal} gain-estimator=mmse-{prior}" for prior in ("gamma", "laplace")),
    ]:
        is_eigendomain = "subspace" in override or "eigen" in override
        case_stream = short_stream if is_eigendomain else stream
        yield Case(f"Table 44.5, `{override}`", f"{TEXTBOOK} {override}", case_stream)
    yield Case("`framing=standard`", "framing=standard", stream)
    yield Case("`post-messages=true`", "post-messages=true", stream)


def list_stream_variants(stream: Stream) -> dict[str, Stream]:
    variants = {name: replace(stream, sample_format=name) for name in ("S32", "F32", "F64")}
    for content in ("silence", "subnormals"):
        variants[f"F32 {content}"] = replace(variants["F32"], content=content)
    variants["10 times the duration"] = extend_stream(stream, 10)
    for channel_count in (3, 8, 64):
        variants[f"appsrc, {channel_count} channels"] = replace(
            stream, channel_count=channel_count, buffer_length=480, interface="appsrc"
        )
    for interface in ("gst-launch", "appsrc"):
        for length in BUFFER_LENGTHS:
            variant = replace(stream, interface=interface, buffer_length=length)
            variants[f"{interface}, buffers of {length} frames"] = variant
    return variants


def list_stream_cases(stream: Stream) -> Iterator[Case]:
    """`light` is included because the network's time would hide a cost of the stream's shape."""
    for label, variant in list_stream_variants(stream).items():
        yield Case(f"default, {label}", "", variant)
        yield Case(f"`light`, {label}", "@preset=light", variant)


def list_cases(total_seconds: int, is_documented_only: bool) -> list[Case]:
    streams = [Stream(rate, total_seconds=total_seconds) for rate in MAIN_SAMPLE_RATES]
    cases = [case for stream in streams for case in list_documented_cases(stream)]
    if not is_documented_only:
        for stream in streams:
            cases += [*list_estimator_cases(stream), *list_stream_cases(stream)]
        for rate in (8000, 44100, 192000):
            cases.append(Case("default", "", Stream(rate, total_seconds=total_seconds)))
    return cases
