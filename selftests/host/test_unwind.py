# SPDX-License-Identifier: GPL-2.0
"""The module's SFrame reader and stack walker, run on the host.

$SCHEDFLOW is the command, whose converter makes some of the tables.
"""

from unwind.fuzzing import Fuzz
from unwind.reader import AgainstReadelf, BadTables, Format
from unwind.stacks import Arm64, Ends, Guesses, Signals
from unwind.stepping import AgainstLibdw

__all__ = ["AgainstLibdw", "AgainstReadelf", "Arm64", "BadTables", "Ends",
           "Format", "Fuzz", "Guesses", "Signals"]
