# SPDX-License-Identifier: LGPL-2.1-or-later
"""Inputs and helpers that the audio, metadata and video tests share."""

from media import (
    UNITY,
    run_successfully,
)

TAGS = {"title": "Tïtle & 題", "artist": "Me", "comment": "Take 2"}


TAG_OPTIONS = " ".join(f"-metadata '{name}={value}'" for name, value in TAGS.items())


def select_fields(fields, names):
    return {name: fields.get(name) for name in names}


def clean_files(names):
    """Cleans the files at unity with one process, and returns (input, output) pairs."""
    run_successfully(*names, "-o", "out/", *UNITY)
    return [(name, f"out/{name}") for name in names]
