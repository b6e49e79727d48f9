# SPDX-License-Identifier: GPL-2.0
"""The parts of selftests/run."""

from guest.host import CHECKOUT

SELFTESTS = CHECKOUT / "selftests"
