# SPDX-License-Identifier: GPL-2.0
"""Run the tests of scripts/replay, which boot guests of their own."""

import tempfile
import time
from pathlib import Path

from . import SELFTESTS, host
from .tally import Tally


def run(names: list[str]) -> Tally:
    tally, started = Tally("replay"), time.monotonic()
    with tempfile.TemporaryDirectory() as out:
        host.run_pytest(SELFTESTS / "replay", Path(out), names, tally)
    tally.seconds = time.monotonic() - started
    return tally
