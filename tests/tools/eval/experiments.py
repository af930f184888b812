# SPDX-License-Identifier: LGPL-2.1-or-later
"""The experiments that generate the manual's tables.

Table numbers are those of I. Cohen and S. Gannot, "Spectral Enhancement Methods", 2008.
"""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.stats import mannwhitneyu

from tools.audio import metrics
from tools.audio.files import BUNDLED_SPEECH, list_audio_files, read_audio
from tools.audio.mixing import Pair, mix_at_snr
from tools.audio.signals import SAMPLE_RATE, Signal, generate_white_noise, resample
from tools.bench.timing import measure_cost_relative_to_webrtc
from tools.denoisers import ALTERNATIVE_GAINS, ALTERNATIVE_TRACKERS, TEXTBOOK, format_label
from tools.eval.element import collect_message_fields, denoise_signal
from tools.eval.scores import METRICS, score_pairs
from tools.report import create_figure, format_table

TEXTBOOK_OVERRIDES = [
    *(f"gain-estimator={gain}" for gain in ALTERNATIVE_GAINS),
    "snr-estimator=recursive",
    "snr-estimator=recursive lookahead=3",
    "snr-estimator=recursive lookahead=3 gain-estimator=mmse-gamma",
    "snr-estimator=recursive lookahead=3 gain-estimator=mmse-laplace",
    *(f"noise-estimator={tracker}" for tracker in ALTERNATIVE_TRACKERS),
    "gain-estimator=subspace noise-estimator=eigen",
    "presence-weighting=off",
    "framing=economy",
]
PRESETS = ["", "@preset=recording", "@preset=call", "@preset=light", "@preset=textbook"]
# Table 44.6, as changes in SegSNR, LSD and PESQ.
PUBLISHED_IMPROVEMENTS = {
    "white": "+6.24, -7.57, +0.60",
    "car": "+9.22, -0.81, +0.53",
    "f16": "+5.54, -3.72, +0.53",
    "babble": "+4.14, -1.67, +0.26",
}


def generate_low_pass_noise(seconds: float, input_level_db: float) -> Signal:
    """Returns white noise at `input_level_db`, filtered by a single pole at z = 0.9."""
    return np.asarray(lfilter([1], [1, -0.9], generate_white_noise(seconds, input_level_db)))


def tabulate_estimators(pairs: list[Pair]) -> str:
    denoisers = {"Table 44.5": TEXTBOOK}
    denoisers |= {f"`{override}`": f"{TEXTBOOK} {override}" for override in TEXTBOOK_OVERRIDES}
    costs = measure_cost_relative_to_webrtc(list(denoisers.values()))
    rows = (
        [label, *score_pairs(denoiser, pairs), f"{cost:.2f}"]
        for (label, denoiser), cost in zip(denoisers.items(), costs, strict=True)
    )
    return format_table(["Change", *METRICS, "CPU"], rows)


def track_noise_level(tracker: str, noise: Signal) -> tuple[Signal, Signal]:
    """Returns each frame's time in seconds, and its estimated noise level in dBFS."""
    properties = f"{TEXTBOOK} noise-estimator={tracker}"
    timestamps_ns, levels = collect_message_fields(properties, noise, ["timestamp", "noise-level"])
    return timestamps_ns / 1e9, levels


def measure_tracker_bias(tracker: str, noise: Signal) -> float:
    """Returns the mean error in dB of the estimated noise level, after the first 4 s."""
    times, levels = track_noise_level(tracker, noise)
    return float(levels[times > 4].mean() - 10 * np.log10(noise.var()))


def measure_settling_time(tracker: str, initial_db: float, final_db: float) -> float:
    """Returns the seconds from a step in noise level until the estimate is within 3 dB."""
    step_time = 5
    noise = np.append(
        generate_white_noise(step_time, initial_db), generate_white_noise(5, final_db, seed=1)
    )
    times, levels = track_noise_level(tracker, noise)
    return float(times[(times > step_time) & (abs(levels - final_db) < 3)][0] - step_time)


def tabulate_trackers() -> str:
    noises = [generate_white_noise(20), generate_low_pass_noise(20, -40)]
    rows = (
        [
            f"`{tracker}`",
            *(f"{measure_tracker_bias(tracker, noise):+.1f}" for noise in noises),
            f"{measure_settling_time(tracker, -40, -30):.2f}",
            f"{measure_settling_time(tracker, -30, -40):.2f}",
        ]
        for tracker in ["auto", "imcra", *ALTERNATIVE_TRACKERS]
    )
    header = ["Tracker", "White, dB", "Coloured, dB", "10 dB rise, s", "10 dB fall, s"]
    return format_table(header, rows)


def tabulate_published_comparison(noise_directory: Path) -> str:
    """`noise_directory` has one audio file named after each key of PUBLISHED_IMPROVEMENTS."""
    speech, _ = read_audio(BUNDLED_SPEECH)
    noise_paths = {path.stem: path for path in list_audio_files(noise_directory)}
    rows = []
    for name, published in PUBLISHED_IMPROVEMENTS.items():
        clean, noisy, _ = mix_at_snr(speech, resample(*read_audio(noise_paths[name])), 5)
        output = denoise_signal(TEXTBOOK, noisy)
        improvements = (
            f"{metric(clean, output) - metric(clean, noisy):+.2f}"
            for metric in (
                metrics.compute_segmental_snr,
                metrics.compute_log_spectral_distortion,
                metrics.compute_narrowband_pesq,
            )
        )
        rows.append([name, ", ".join(improvements), published])
    return format_table(["Noise", "Measured: SegSNR, LSD, PESQ", "Table 44.6"], rows)


def measure_detection_auc(denoiser: str, pairs: list[Pair]) -> float:
    """Returns the area under the ROC curve of speech-probability.

    A hop is speech above -10 dB relative to the mean power of `clean`, and a pause below -30 dB.
    """
    speech_scores, pause_scores = [], []
    for clean, noisy, sample_rate in pairs:
        fields = ["timestamp", "speech-probability"]
        timestamps_ns, probabilities = collect_message_fields(denoiser, noisy, fields, sample_rate)
        hops = np.split(clean**2, np.round(timestamps_ns[1:] * sample_rate / 1e9).astype(int))
        relative_power = np.array([hop.mean() for hop in hops]) / np.mean(clean**2)
        speech_scores.append(probabilities[relative_power > 0.1])
        pause_scores.append(probabilities[relative_power < 1e-3])
    positives, negatives = np.concatenate(speech_scores), np.concatenate(pause_scores)
    return float(mannwhitneyu(positives, negatives).statistic / len(positives) / len(negatives))


def tabulate_speech_detection(pairs: list[Pair]) -> str:
    def compute_row(denoiser: str) -> list[str]:
        noise = generate_white_noise(20)
        (probabilities,) = collect_message_fields(denoiser, noise, ["speech-probability"])
        auc = measure_detection_auc(denoiser, pairs)
        return [format_label(denoiser), f"{auc:.3f}", f"{probabilities.mean():.3f}"]

    return format_table(["", "AUC", "Mean on white noise"], map(compute_row, PRESETS))


def measure_onset_loss(denoiser: str, pairs: list[Pair]) -> float:
    """Returns the attenuation in dB of `clean` over the first 32 ms of each onset.

    An onset is a hop above -20 dB relative to the mean power of `clean`, after 64 ms below it.
    Its gain is the projection of the output onto `clean`.
    """
    hop_length, pause_hop_count, onset_hop_count = 256, 4, 2
    gains = []
    for pair in pairs:
        clean = resample(pair.clean, pair.sample_rate)
        output = denoise_signal(denoiser, pair.noisy, pair.sample_rate)
        hops = clean[: len(clean) // hop_length * hop_length].reshape(-1, hop_length)
        is_active = np.mean(hops**2, axis=1) > 0.01 * np.mean(clean**2)
        for index in range(pause_hop_count, len(hops) - onset_hop_count):
            if is_active[index] and not is_active[index - pause_hop_count : index].any():
                onset = slice(index * hop_length, (index + onset_hop_count) * hop_length)
                gains.append(clean[onset] @ output[onset] / (clean[onset] @ clean[onset]))
    return float(-20 * np.log10(np.mean(gains)))


def tabulate_onset_loss(pairs: list[Pair]) -> str:
    rows = (
        [format_label(denoiser), f"{measure_onset_loss(denoiser, pairs):.2f}"]
        for denoiser in ("", "@preset=recording")
    )
    return format_table(["", "Loss at word onsets, dB"], rows)


def measure_snr_improvement(denoiser: str, speech: Signal, noises: list[Signal]) -> float:
    """Returns the mean improvement in segmental SNR during speech, at an input SNR of 5 dB."""
    improvements = [
        metrics.compute_active_segmental_snr(clean, denoise_signal(denoiser, noisy))
        - metrics.compute_active_segmental_snr(clean, noisy)
        for clean, noisy, _ in (mix_at_snr(speech, noise, 5) for noise in noises)
    ]
    return float(np.mean(improvements))


def build_noise_conditions(pairs: list[Pair]) -> dict[str, list[Signal]]:
    """The "switching" condition concatenates one second of each other noise, at equal levels."""
    white, low_pass = generate_white_noise(30), generate_low_pass_noise(30, -30)
    recorded = [resample(pair.noisy - pair.clean, pair.sample_rate) for pair in pairs[:6]]
    excerpts = [np.resize(noise, SAMPLE_RATE) for noise in [white, low_pass, *recorded]]
    return {
        "white": [white],
        "low-pass": [low_pass],
        "recorded": recorded,
        "switching": [np.concatenate([excerpt / excerpt.std() for excerpt in excerpts])],
    }


def compare_eigendomain_trackers(pairs: list[Pair], plot_path: Path) -> str:
    """Tabulates and plots `eigen` and `minimum-statistics` over noise-window, on 30 s of speech."""
    utterances = [resample(pair.clean, pair.sample_rate) for pair in pairs[:20]]
    speech = np.concatenate(utterances)[: 30 * SAMPLE_RATE]
    conditions = build_noise_conditions(pairs)
    window_seconds = [0.16, 0.32, 0.48, 0.8]
    figure, rows = create_figure(12, 3), []
    for axes, (name, noises) in zip(figure.subplots(1, 4), conditions.items(), strict=True):
        curves = []
        for tracker in ("eigen", "minimum-statistics"):
            properties = f"{TEXTBOOK} reduction=60 gain-estimator=subspace"
            properties += f" noise-estimator={tracker}"
            denoisers = (f"{properties} noise-window={s * 1e9:.0f}" for s in window_seconds)
            curves.append([measure_snr_improvement(each, speech, noises) for each in denoisers])
            axes.plot(window_seconds, curves[-1], "o-", label=tracker)
        baseline = measure_snr_improvement(TEXTBOOK, speech, noises)
        axes.axhline(baseline, color="grey", linestyle="--", label="Table 44.5")
        axes.set(title=name, xlabel="noise-window, s")
        cells = (f"{eigen:.1f} / {minimum:.1f}" for eigen, minimum in zip(*curves, strict=True))
        rows.append([name, *cells, f"{baseline:.1f}"])
    figure.axes[0].set_ylabel("SegSNR gain in speech, dB")
    figure.axes[0].legend()
    figure.savefig(plot_path)
    return format_table(["Noise", *(f"{s} s" for s in window_seconds), "Table 44.5"], rows)
