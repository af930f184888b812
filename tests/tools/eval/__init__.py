# SPDX-License-Identifier: LGPL-2.1-or-later
"""Quality evaluation, and the experiments that generate the manual's tables and plots."""
