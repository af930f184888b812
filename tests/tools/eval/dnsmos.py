# SPDX-License-Identifier: LGPL-2.1-or-later
"""DNSMOS P.835 (Reddy, Gopal and Cutler 2022), which predicts opinion scores with no reference."""

from pathlib import Path

import numpy as np
import onnxruntime

from tools.audio.files import list_audio_files, read_audio
from tools.audio.signals import SAMPLE_RATE, Signal
from tools.denoisers import format_label
from tools.eval.element import denoise_signal
from tools.report import format_table

WINDOW_LENGTH = round(9.01 * SAMPLE_RATE)
# The authors' polynomials from the model's three outputs to the opinion scale, highest power first.
CALIBRATION_POLYNOMIALS = {
    "Speech": [-0.08397278, 1.22083953, 0.0052439],
    "Background": [-0.13166888, 1.60915514, -0.39604546],
    "Overall": [-0.06766283, 1.11546468, 0.04602535],
}


def compute_dnsmos(model: onnxruntime.InferenceSession, samples: Signal) -> list[float]:
    """Returns the three scores, averaged over windows that start one second apart."""
    while len(samples) < WINDOW_LENGTH:
        samples = np.tile(samples, 2)
    starts = SAMPLE_RATE * np.arange(max(len(samples) // SAMPLE_RATE - 9, 1))
    windows = (samples[None, start : start + WINDOW_LENGTH].astype(np.float32) for start in starts)
    outputs = np.array([model.run(None, {"input_1": window})[0][0] for window in windows])
    return [
        float(np.polyval(coefficients, output).mean())
        for coefficients, output in zip(CALIBRATION_POLYNOMIALS.values(), outputs.T, strict=True)
    ]


def tabulate_dnsmos(directory: Path, model_path: Path, denoisers: list[str]) -> str:
    model = onnxruntime.InferenceSession(model_path)
    recordings = [read_audio(path) for path in list_audio_files(directory)]

    def compute_row(denoiser: str) -> list[str]:
        outputs = (denoise_signal(denoiser, *recording) for recording in recordings)
        means = np.mean([compute_dnsmos(model, output) for output in outputs], axis=0)
        return [format_label(denoiser), *(f"{mean:.2f}" for mean in means)]

    return format_table(["", *CALIBRATION_POLYNOMIALS], map(compute_row, denoisers))
