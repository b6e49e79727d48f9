# SPDX-License-Identifier: GPL-2.0
"""Run the slow folders of tests, which make roots or guests of their own."""

import tempfile
import time
from pathlib import Path

from . import SELFTESTS, host
from .tally import Tally

# Each folder: what it tests, and the option of selftests/run that includes it.
SUITES = {
    "replay": ("scripts/replay", "all"),
    "newest": ("building with Debian's newest kernel and tools", "all"),
    "dkms": ("DKMS on the LTO kernel", "more"),
}


def run(suite: str, names: list[str]) -> Tally:
    tally, started = Tally(suite), time.monotonic()
    with tempfile.TemporaryDirectory() as out:
        host.run_pytest(SELFTESTS / suite, Path(out), " or ".join(names),
                        tally)
    tally.seconds = time.monotonic() - started
    return tally
