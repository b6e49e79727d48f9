# SPDX-License-Identifier: GPL-2.0
"""What runs in gdb's own Python. Start with session.py."""

import importlib
from typing import Any

# It exists only inside gdb, where mypy does not look.
gdb: Any = importlib.import_module("gdb")
