# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's plots that need no data set."""

import csv
from pathlib import Path

import numpy as np

from tools.audio.files import BUNDLED_NOISY_SPEECH, TEST_DATA_DIRECTORY, read_audio
from tools.audio.signals import SAMPLE_RATE, Signal, generate_white_noise, resample
from tools.denoisers import TEXTBOOK
from tools.eval.element import collect_message_fields, denoise_signal
from tools.report import create_figure, plot_spectrograms

# The gain-estimator nick for each name in gain-vectors.csv.
GAIN_NICKS = {
    "lsa": "lsa",
    "sa": "stsa",
    "mse_gauss": "wiener",
    "mse_gamma": "mmse-gamma",
    "mse_laplace": "mmse-laplace",
}


def plot_gain_curves(path: Path) -> None:
    """Plots the reference values that the gain rules are tested against."""
    with (TEST_DATA_DIRECTORY / "gain-vectors.csv").open() as file:
        rows = list(csv.reader(file))
    figure = create_figure(12, 3)
    subplots = figure.subplots(1, len(GAIN_NICKS), sharey=True)
    for axes, (name, nick) in zip(subplots, GAIN_NICKS.items(), strict=True):
        for prior_db in (15, 5, -5, -15):
            points = np.array([row[2:] for row in rows if row[:2] == [name, str(prior_db)]], float)
            axes.plot(points[:, 0], 20 * np.log10(points[:, 1]), label=f"ξ = {prior_db} dB")
        axes.set(title=nick, xlabel="a posteriori SNR, dB", xlim=(-15, 20), ylim=(-35, 15))
    figure.axes[0].set_ylabel("gain, dB")
    figure.axes[2].legend(ncols=2, fontsize="x-small")
    figure.savefig(path)


def plot_onset_response(path: Path) -> None:
    """Plots the a priori SNR of a 2 kHz sinusoid at 0 dB SNR that spans frames 20 to 79.

    This reproduces Figs. 44.9 and 44.10 of Cohen and Gannot 2008.
    """
    hop_length, bin_count, tone_bin, noise_level_db = 256, 257, 64, -30
    noisy = generate_white_noise(1.6, noise_level_db)
    tone = np.sin(np.pi * tone_bin / hop_length * np.arange(60 * hop_length))
    noisy[20 * hop_length : 80 * hop_length] += tone * np.sqrt(2 * 10 ** (noise_level_db / 10))
    profile = ",".join([f"{noise_level_db - 10 * np.log10(SAMPLE_RATE / 2):.2f}"] * bin_count)
    common = f"{TEXTBOOK} framing=economy min-snr=-25 message-details=prior-snr"
    common += f" freeze-noise=true noise-profile=<{profile}>"
    figure = create_figure(9, 3.2)
    axes = figure.subplots()
    for label, properties in {
        "decision-directed": "snr-smoothing=0.98",
        "recursive": "snr-estimator=recursive",
        "recursive, lookahead=3": "snr-estimator=recursive lookahead=3",
    }.items():
        (prior_snr,) = collect_message_fields(f"{common} {properties}", noisy, ["prior-snr"])
        axes.plot(prior_snr[:, tone_bin], label=label)
    axes.set(xlabel="frame", ylabel="a priori SNR at 2 kHz, dB")
    axes.legend()
    figure.savefig(path)


def plot_denoised(noisy: Signal, sample_rate: int, denoisers: list[str], path: Path) -> None:
    """Plots the spectrograms of `noisy` and of each denoiser's output."""
    signals = {"input": resample(noisy, sample_rate)}
    for denoiser in denoisers:
        signals[denoiser or "default"] = denoise_signal(denoiser, noisy, sample_rate)
    plot_spectrograms(signals, path)


def write_manual_plots(directory: Path) -> None:
    plot_gain_curves(directory / "gains.png")
    plot_onset_response(directory / "onset.png")
    plot_denoised(*read_audio(BUNDLED_NOISY_SPEECH), [""], directory / "before-after.png")
