# SPDX-License-Identifier: LGPL-2.1-or-later
"""Audio file reading, signal generation, mixing and objective metrics."""
