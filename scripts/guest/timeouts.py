# SPDX-License-Identifier: GPL-2.0
"""How long a guest may take."""

from dataclasses import dataclass
from enum import Enum, auto


class Timeout(Enum):
    TOTAL = auto()
    BOOT = auto()
    IDLE = auto()


@dataclass(frozen=True)
class Timeouts:
    total: int
    boot: int | None = None
    idle: int | None = None

    def after_silence(self, seconds: float, booting: bool) -> Timeout | None:
        """Tell which one passes once the command has said nothing so long."""
        if booting:
            return Timeout.BOOT if self.boot and seconds > self.boot else None
        return Timeout.IDLE if self.idle and seconds > self.idle else None
