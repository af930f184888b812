# SPDX-License-Identifier: LGPL-2.1-or-later
# The layers are inline functions in headers, so only the check of a weights file is compiled here.
dsp_sources += files('weights_file.c')
