# SPDX-License-Identifier: LGPL-2.1-or-later
"""Formats Markdown tables and plots, and writes generated sections of the manual."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from tools import PROJECT_ROOT
from tools.audio.signals import SAMPLE_RATE, Signal

DOCS_DIRECTORY = PROJECT_ROOT / "docs"


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def replace_section(path: Path, name: str, text: str) -> None:
    """Replaces the text between the two `<!-- name -->` markers in the file at `path`."""
    marker = f"<!-- {name} -->"
    parts = path.read_text().split(marker)
    if len(parts) != 3:
        raise SystemExit(f"{path}: expected 2 markers {marker}, found {len(parts) - 1}")
    path.write_text(marker.join([parts[0], f"\n{text}\n", parts[2]]))


def create_figure(width_inches: float, height_inches: float) -> Figure:
    return Figure((width_inches, height_inches), dpi=80, layout="constrained")


def plot_spectrograms(signals_by_title: dict[str, Signal], path: Path) -> None:
    figure = create_figure(10, 1.9 * len(signals_by_title))
    subplots = figure.subplots(len(signals_by_title), sharex=True)
    for axes, (title, samples) in zip(subplots, signals_by_title.items(), strict=True):
        image = axes.specgram(samples + 1e-9, 512, SAMPLE_RATE, noverlap=384, cmap="magma")[3]
        image.set_clim(-105, -40)
        axes.set(title=title, ylabel="Hz")
    figure.axes[-1].set_xlabel("seconds")
    figure.savefig(path)
