# SPDX-License-Identifier: GPL-2.0
"""The parts of selftests/run."""

from pathlib import Path

SELFTESTS = Path(__file__).resolve().parents[1]
CHECKOUT = SELFTESTS.parent
