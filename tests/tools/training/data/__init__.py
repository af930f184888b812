# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prepares the training dataset, and generates random noisy mixtures from it."""
