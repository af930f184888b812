# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trains and exports the learned estimator's network. docs/learned.md describes the method."""
