# SPDX-License-Identifier: LGPL-2.1-or-later
"""Print a transcript of each speech segment of a noisy file, from PocketSphinx."""

import subprocess
import sys

import numpy as np

import specenhance

RATE = 16000  # the rate of the recogniser's model
MARGIN_SECONDS = 0.2  # keeps weak sounds at the ends of a segment

decoder = ["ffmpeg", "-v", "error", "-i", sys.argv[1], *f"-ac 1 -ar {RATE} -f s16le -".split()]
noisy = np.frombuffer(subprocess.check_output(decoder, stdin=subprocess.DEVNULL), "<i2")
clean = specenhance.enhance(noisy, RATE, preset="recording")

recognizer = ["pocketsphinx_continuous", "-infile", "/dev/stdin", "-logfn", "/dev/null"]
for start, end in specenhance.detect_speech(noisy, RATE):
    first, last = int((start - MARGIN_SECONDS) * RATE), int((end + MARGIN_SECONDS) * RATE)
    text = subprocess.check_output(recognizer, input=clean[max(first, 0) : last].tobytes())
    print(f"{start:6.2f} {end:6.2f} ", *text.decode().split())
