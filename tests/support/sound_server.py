# SPDX-License-Identifier: LGPL-2.1-or-later
"""Isolated PulseAudio and PipeWire servers, with private sockets and no hardware devices."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

RATE = 48000
MONO_FORMAT = f"rate={RATE} channels=1 channel_map=mono format=float32le"
STEREO_FORMAT = f"rate={RATE} channels=2 format=float32le"
TIMEOUT_SECONDS = 30

# These files override WirePlumber's configuration, so that it loads no device monitors. The Lua
# files are for version 0.4, and the last one is for 0.5.
WIREPLUMBER_CONFIG = {
    "wireplumber/main.lua.d/90-enable-all.lua": 'load_module("metadata")'
    " device_defaults.enable() stream_defaults.enable()",
    "wireplumber/bluetooth.lua.d/90-enable-all.lua": "",
    "wireplumber/wireplumber.conf.d/no-hardware.conf": "wireplumber.profiles = { main = {"
    " hardware.audio = disabled hardware.bluetooth = disabled hardware.video-capture = disabled"
    " } }",
}


def wait_until(condition: Callable[[], object], description: str) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {TIMEOUT_SECONDS} s until {description}")
        time.sleep(0.02)


def get_cpu_seconds(process_id: int) -> float:
    """Returns the CPU time that the threads of the process have used."""
    tasks = Path(f"/proc/{process_id}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


class SoundServer(ExitStack):
    """On exit, kills the processes that `start` created and deletes `directory`."""

    def __init__(self) -> None:
        super().__init__()
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.daemons: list[subprocess.Popen[bytes]] = []
        desktop_prefixes = ("PIPEWIRE", "PULSE", "DISPLAY", "WAYLAND")
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(desktop_prefixes)
        }
        for name in ("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            self.environment[name] = str(self.directory)
        for bus in ("SESSION", "SYSTEM"):
            self.environment[f"DBUS_{bus}_BUS_ADDRESS"] = f"unix:path={self.directory}/no-bus"
        self.environment["LC_ALL"] = "C"
        self.environment["PULSE_SERVER"] = f"unix:{self.directory}/pulse/native"

    def start(self, *command: str | Path, **options: Any) -> "subprocess.Popen[bytes]":
        options.setdefault("env", self.environment)
        process = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.kill)
        return process

    def run(self, *command: str | Path) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=60
        )

    def start_daemon(self, *command: str) -> None:
        self.daemons.append(self.start(*command, stderr=subprocess.DEVNULL))

    def kill_daemons(self) -> None:
        """Ends the server as a crash does. `launch` starts it again."""
        while self.daemons:
            daemon = self.daemons.pop()
            daemon.kill()
            daemon.wait()

    def wait_until_ready(self) -> None:
        wait_until(lambda: self.run("pactl", "info").returncode == 0, "`pactl info` succeeds")

    def list_objects(self, object_type: str) -> list[dict[str, Any]]:
        """`object_type` is "sources", "sinks", "source-outputs" or "sink-inputs"."""
        return list(json.loads(self.run("pactl", "-f", "json", "list", object_type).stdout or "[]"))

    def list_names(self, object_type: str) -> list[str]:
        """`object_type` is "sources" or "sinks"."""
        return [device["name"] for device in self.list_objects(object_type)]

    def load_module(self, name: str, arguments: str) -> str:
        """Returns the module's index."""
        result = self.run("pactl", "load-module", name, arguments)
        result.check_returncode()
        return result.stdout.strip()

    def add_sink(self, name: str, sample_format: str = STEREO_FORMAT) -> str:
        """Adds a null sink, and returns its module index."""
        # With rewinds, PulseAudio's idle null sink renders 2 s at a time, and so starts late.
        options = "norewinds=1" if isinstance(self, PulseAudio) else ""
        module = self.load_module("module-null-sink", f"sink_name={name} {sample_format} {options}")
        wait_until(lambda: name in self.list_names("sinks"), f"sink {name} exists")
        return module

    def add_microphone(self, name: str, description: str, properties: str = "") -> str:
        """Adds a source that monitors the null sink `name`_input, and returns its module index."""
        if f"{name}_input" not in self.list_names("sinks"):
            self.add_sink(f"{name}_input", MONO_FORMAT)
        arguments = f"master={name}_input.monitor source_name={name} {MONO_FORMAT}"
        arguments += f" source_properties=\"device.description='{description}' {properties}\""
        module = self.load_module("module-remap-source", arguments)
        wait_until(lambda: name in self.list_names("sources"), f"source {name} exists")
        return module

    def play(self, path: str | Path, sink: str) -> "subprocess.Popen[bytes]":
        # WirePlumber would otherwise move the stream when the default sink changes.
        options = ("--device", sink, "--property=node.dont-reconnect=true")
        return self.start("paplay", *options, path, stderr=subprocess.DEVNULL)

    def record(self, source: str, latency_ms: int) -> "subprocess.Popen[bytes]":
        """Starts a process that writes `source` to its standard output, as mono floats."""
        options = f"--raw --format=float32le --rate={RATE} --channels=1 --latency-msec={latency_ms}"
        if source.endswith(".monitor"):  # The servers' downmixes of stereo differ by 3 dB.
            options += " --channel-map=front-left"
        return self.start(
            "parec",
            "-d",
            source,
            *options.split(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )


class PulseAudio(SoundServer):
    programs = ("pulseaudio", "pactl")

    def launch(self) -> None:
        options = "-n --exit-idle-time=-1 --use-pid-file=no -L module-native-protocol-unix"
        self.start_daemon("pulseaudio", *options.split())
        self.wait_until_ready()


class PipeWire(SoundServer):
    programs = ("pipewire", "pipewire-pulse", "wireplumber", "pactl")

    def launch(self) -> None:
        for name, text in WIREPLUMBER_CONFIG.items():
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            (self.directory / name).write_text(text)
        self.start_daemon("pipewire")
        wait_until(lambda: self.run("pw-cli", "info", "0").returncode == 0, "PipeWire answers")
        self.start_daemon("wireplumber")
        self.start_daemon("pipewire-pulse")
        self.wait_until_ready()

    def force_clock(self, rate: int, quantum: int) -> None:
        for key, value in (("rate", rate), ("quantum", quantum)):
            setting = f"-n settings 0 clock.force-{key} {value}"
            self.run("pw-metadata", *setting.split()).check_returncode()

    def record_ports(self, path: Path, ports: tuple[str, str]) -> "subprocess.Popen[bytes]":
        """Records `ports` as the two channels of one WAV file, so that they share a clock."""
        options = f"--record --target 0 --rate {RATE} --channels 2 --format f32"
        recorder = self.start("pw-cat", *options.split(), "-P", "{node.name=recorder}", path)
        for port, position in zip(ports, ("FL", "FR"), strict=True):
            self.link_ports(port, f"recorder:input_{position}")
        return recorder

    def link_ports(self, output_port: str, input_port: str) -> None:
        wait_until(
            lambda: self.run("pw-link", output_port, input_port).returncode == 0,
            f"{output_port} is linked to {input_port}",
        )
