# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scripts that generate the fitted constants in dsp/."""
