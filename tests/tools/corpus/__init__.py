# SPDX-License-Identifier: LGPL-2.1-or-later
"""Downloads the training corpus that dsp/learned/corpus.tsv lists."""
