# SPDX-License-Identifier: GPL-2.0
"""The parts of scripts/replay. Those in in_gdb/ run inside gdb."""

import sys
from pathlib import Path

OWN_FILES = Path(__file__).resolve().parent


def say(message: str) -> None:
    print(f"replay: {message}", file=sys.stderr, flush=True)
