# SPDX-License-Identifier: GPL-2.0
"""Move the replayed guest through its recording."""

import re
from collections.abc import Iterable

from guest.host import Failure

from . import gdb


def _quietly(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def _monitor(command: str) -> None:
    """Run a command of QEMU's that says nothing unless it fails."""
    if said := _quietly(f"monitor {command}").strip():
        raise Failure(f"QEMU refused {command}: {said}")


def register(name: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long)${name}"))


def address_of(symbol: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long)&{symbol}"))


def position() -> int:
    """Count the instructions that the guest has run since power-on."""
    said = _quietly("monitor info replay")
    if not (match := re.search(r"instruction count = (\d+)", said)):
        raise Failure(f"the replay has ended ({said.strip()}); record again")
    return int(match[1])


def save(snapshot: str) -> None:
    _monitor(f"savevm {snapshot}")


def load(snapshot: str) -> None:
    _monitor(f"loadvm {snapshot}")
    _quietly("maintenance flush register-cache")
    _quietly("maintenance flush dcache")


def run_to(addresses: Iterable[int] = (), limit: int | None = None) -> bool:
    """Run until one of the addresses (True), or the position limit (False)."""
    if limit is not None:
        if position() >= limit:
            return False
        _monitor(f"replay_break {limit}")
    stops = set(addresses)
    breakpoints = [gdb.Breakpoint(f"*{stop:#x}", internal=True)
                   for stop in stops]
    try:
        _quietly("continue")
    finally:
        for breakpoint in breakpoints:
            breakpoint.delete()
    if limit is not None:
        _monitor("replay_delete_break")
        if position() >= limit:
            return False
    if register("pc") not in stops:
        raise Failure("the search was interrupted")
    return True


def return_address() -> int:
    """Valid at a function's first instruction."""
    return int(gdb.parse_and_eval("*(unsigned long *)$sp"))


def finish() -> int:
    """Run from a function's first instruction, and give what it returns."""
    run_to([return_address()])
    return register("rax")
