# SPDX-License-Identifier: GPL-2.0
"""Keep QEMU's main loop from sleeping for ever.

While all CPUs of a counted guest are idle, only that loop moves the clock.
With several CPUs it can go to sleep without having set its own timer, and the
guest then stands still. Any input wakes it, and the guest loses no time.
"""

import socket
from contextlib import suppress


class Nudger:
    """Types into a monitor, which the main loop serves."""

    def __init__(self) -> None:
        self._ours, self._theirs = socket.socketpair()
        self._ours.setblocking(False)

    def close(self) -> None:
        self._ours.close()
        self._theirs.close()

    def fileno(self) -> int:
        """Return the descriptor that QEMU has to inherit."""
        return self._theirs.fileno()

    def options(self) -> list[str]:
        return ["-chardev", f"socket,id=nudges,fd={self.fileno()}",
                "-mon", "nudges"]

    def nudge(self) -> None:
        # The monitor neither echoes a NUL nor keeps it.
        with suppress(BlockingIOError):
            self._ours.send(b"\0")
