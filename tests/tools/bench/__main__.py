# SPDX-License-Identifier: LGPL-2.1-or-later
"""Time the element and its peers in one run, and print the ratios, lowest first."""

import argparse
import os
import platform
import re
import shlex
import subprocess
from pathlib import Path

from tools.bench.cases import MAIN_SAMPLE_RATES, PEERS, Case, list_cases, list_preset_cases
from tools.bench.command import tabulate_command_speed
from tools.bench.live import tabulate_buffer_timing, tabulate_live_timing
from tools.bench.timing import (
    BUILD_DIRECTORY,
    COMMAND_PATH,
    PRIMARY_CPU_PATH,
    SPEEX,
    Job,
    Stream,
    format_command,
    measure_costs,
    measure_cpu_seconds,
    prepare_input_file,
    run_driver,
)
from tools.denoisers import WEBRTC
from tools.report import DOCS_DIRECTORY, create_figure, format_table, replace_section

# The seconds of audio per job and the number of rounds, without and with --quick.
FULL_SECONDS, FULL_ROUND_COUNT = 300, 5
QUICK_SECONDS, QUICK_ROUND_COUNT = 60, 4


def describe_machine() -> str:
    cpu_models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    meson_log = (BUILD_DIRECTORY / "meson-logs" / "meson-log.txt").read_text()
    compiler = re.findall(r"C compiler for the host machine: .*?\((\S+ [\d.]+)", meson_log)[0]
    gstreamer = subprocess.check_output(["gst-launch-1.0", "--version"], text=True).splitlines()[1]
    return (
        f"Measured on {cpu_models[0] if cpu_models else platform.machine()} "
        f"({os.cpu_count()} logical CPUs), with {compiler} "
        f"and {gstreamer}."
    )


def plot_costs(costs: dict[Job, float], total_seconds: int, path: Path) -> None:
    figure = create_figure(10, 3)
    for axes, rate in zip(figure.subplots(1, 2, sharey=True), MAIN_SAMPLE_RATES, strict=True):
        presets = list(list_preset_cases(Stream(rate, total_seconds=total_seconds)))
        bars = {peer: costs[job] for peer, job in presets[0].get_peer_jobs(total_seconds).items()}
        bars |= {case.label.strip("`"): costs[case.get_job()] for case in reversed(presets)}
        colors = ["grey" if label in PEERS else "tab:blue" for label in bars]
        axes.bar_label(axes.barh(list(bars), list(bars.values()), color=colors), fmt="%.0f")
        axes.set(title=f"{rate // 1000} kHz", xlabel="CPU microseconds per second of audio")
        axes.margins(x=0.12)
    figure.savefig(path)


def compute_speedups(
    case: Case, costs: dict[Job, float], total_seconds: int, cpu_path: str = PRIMARY_CPU_PATH
) -> dict[str, float]:
    peer_jobs = case.get_peer_jobs(total_seconds)
    return {peer: costs[job] / costs[case.get_job(cpu_path)] for peer, job in peer_jobs.items()}


def tabulate_speedups(
    cases: list[Case], costs: dict[Job, float], total_seconds: int, other_paths: list[str]
) -> str:
    """Each of `other_paths` adds a column with its speed relative to webrtcdsp."""
    columns = [(peer, PRIMARY_CPU_PATH) for peer in PEERS] + [(WEBRTC, p) for p in other_paths]

    def format_cell(case: Case, peer: str, cpu_path: str) -> str:
        speedups = compute_speedups(case, costs, total_seconds, cpu_path)
        return f"{speedups[peer]:.2f}" if peer in speedups else ""

    def format_row(case: Case) -> list[str]:
        cells = [format_cell(case, *column) for column in columns]
        kilohertz = case.stream.sample_rate / 1000
        return [case.label, f"{kilohertz:g}", f"{costs[case.get_job()]:.0f}", *cells]

    header = ["Setting", "kHz", "µs/s", *PEERS, *(f"{WEBRTC}, `{path}`" for path in other_paths)]
    return format_table(header, map(format_row, cases))


def tabulate_startup_cost() -> str:
    stream = Stream(48000, total_seconds=1)
    commands = {
        "gst-launch, `identity`": format_command(Job("", stream), is_baseline=True),
        "gst-launch, `webrtcdsp`": format_command(Job(WEBRTC, stream)),
        "gst-launch, default": format_command(Job("", stream)),
        "The command": shlex.join([str(COMMAND_PATH), "--force", str(prepare_input_file(stream))]),
    }
    seconds = [min(map(measure_cpu_seconds, [command] * 20)) for command in commands.values()]
    cells = [f"{1000 * value:.1f}" for value in seconds]
    return format_table(["", *commands], [["CPU ms, start to exit", *cells]])


def benchmark_command(should_update_docs: bool) -> None:
    section = f"{tabulate_command_speed()}\n\n{describe_machine()}"
    print(section, end="\n\n")
    if should_update_docs:
        replace_section(DOCS_DIRECTORY / "command.md", "speed", section)


def get_selected_cpu_path(requested_path: str) -> str:
    return run_driver("path", Stream(total_seconds=1), requested_path)[0]


def benchmark_element(is_quick: bool, round_count: int, should_update_docs: bool) -> None:
    total_seconds = QUICK_SECONDS if is_quick else FULL_SECONDS
    primary_path, fastest_path = map(get_selected_cpu_path, (PRIMARY_CPU_PATH, ""))
    other_paths = [fastest_path] if fastest_path != primary_path else []
    conditions = f"{describe_machine()}\nThe CPU path is `{primary_path}` unless a column names "
    conditions += f"another. Each job ran {round_count} times."
    cases = list_cases(total_seconds, is_documented_only=is_quick)
    jobs: list[Job] = []
    for case in cases:
        jobs += map(case.get_job, [PRIMARY_CPU_PATH, *other_paths])
        jobs += case.get_peer_jobs(total_seconds).values()
    costs = measure_costs(jobs, round_count)

    def get_reference_speedup(case: Case) -> float:
        speedups = compute_speedups(case, costs, total_seconds)
        return speedups.get(WEBRTC, speedups[SPEEX])

    sorted_cases = sorted(cases, key=get_reference_speedup)
    table = tabulate_speedups(sorted_cases, costs, total_seconds, other_paths)
    print(conditions, "Speed relative to each peer, in CPU time per channel:", table, sep="\n\n")
    sections = {
        "buffers": tabulate_buffer_timing(),
        "live": tabulate_live_timing(),
        "short": tabulate_startup_cost(),
    }
    print("", *sections.values(), sep="\n\n")
    if should_update_docs:
        plot_costs(costs, total_seconds, DOCS_DIRECTORY / "images" / "speed.png")
        documented_cases = list_cases(total_seconds, is_documented_only=True)
        table = tabulate_speedups(documented_cases, costs, total_seconds, other_paths)
        chart = "![CPU time of each preset and each peer](images/speed.png)"
        sections["ratios"] = f"{conditions}\n\n{chart}\n\n{table}"
        for name, text in sections.items():
            replace_section(DOCS_DIRECTORY / "speed.md", name, text)


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="only the settings in docs/speed.md, on less audio")
    add("--rounds", type=int, help="runs of each job (default: 5, or 4 with --quick)")
    add("--command", action="store_true", help="time only the specenhance command")
    add("--update-docs", action="store_true", help="write the results into docs/")
    arguments = parser.parse_args()
    if arguments.command or not arguments.quick:
        benchmark_command(arguments.update_docs)
    if not arguments.command:
        default_round_count = QUICK_ROUND_COUNT if arguments.quick else FULL_ROUND_COUNT
        round_count = arguments.rounds or default_round_count
        benchmark_element(arguments.quick, round_count, arguments.update_docs)


if __name__ == "__main__":
    main()
