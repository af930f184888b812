# SPDX-License-Identifier: LGPL-2.1-or-later
from tools.corpus.download import main

main()
