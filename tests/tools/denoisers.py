# SPDX-License-Identifier: LGPL-2.1-or-later
"""The denoisers that the evaluation and the benchmark compare.

A denoiser is named by a string: UNPROCESSED, WEBRTC, or properties of the specenhance element in
gst-launch syntax. The empty string is the element with its defaults.
"""

UNPROCESSED = "unprocessed"
WEBRTC = "webrtcdsp"

# OM-LSA with IMCRA: Table 44.5 of Cohen and Gannot, "Spectral Enhancement Methods", 2008.
TEXTBOOK = "gain-estimator=lsa snr-estimator=decision-directed noise-estimator=imcra"
# The published estimators that TEXTBOOK does not use.
ALTERNATIVE_GAINS = ["stsa", "wiener", "mmse-gamma", "mmse-laplace", "subtraction", "subspace"]
ALTERNATIVE_TRACKERS = ["mcra", "minimum-statistics", "spp", "eigen"]


def format_element(denoiser: str) -> str:
    """Returns the gst-launch description of `denoiser`."""
    if denoiser == WEBRTC:
        return "webrtcdsp echo-cancel=false gain-control=false high-pass-filter=false"
    return f"specenhance {denoiser}"


def format_label(denoiser: str) -> str:
    """Returns the name of `denoiser` in a Markdown table."""
    return f"`{denoiser}`" if "=" in denoiser else denoiser or "default"
