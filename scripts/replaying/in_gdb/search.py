# SPDX-License-Identifier: GPL-2.0
"""Find the instruction at which a hop's longest wait began.

A report has times, but a replay is addressed by instructions, and an idle guest
passes time without any. Each stop costs milliseconds, too many to stop at every
wakeup. So ever shorter strides get near the hop, and only its own events are
looked at one by one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..emulator import BOOTED
from ..target import Target
from . import gdb, player

# In instructions. The guest's work after the trace outlasts the longest.
_STRIDES = (1 << 25, 1 << 21, 1 << 17)
# A hop can be stamped a little later than the wakeup that began it.
_LEAD_NS = 100_000
_MODULES_CLOCK = "ktime_get_mono_fast_ns"
_CLOCKS = (_MODULES_CLOCK, "ktime_get")  # every tick calls the second

WAKEUP, SWITCH_OUT, SWITCH_IN = "wakeup", "switch-out", "switch-in"
# The probes of kmod/hooks/sched.c, and the tasks among their arguments.
_WAKING = {"rsi": WAKEUP}
_SWITCH = {"rdx": SWITCH_OUT, "rcx": SWITCH_IN}
_PROBES = {"on_sched_waking": _WAKING, "deciding_waking": _WAKING,
           "on_sched_wakeup_new": _WAKING,
           "on_sched_switch": _SWITCH, "deciding_switch": _SWITCH}


@dataclass(frozen=True)
class Event:
    kind: str
    ns: int
    position: int  # back in the scheduler, just after the tracepoint
    was_runnable: bool


def _next_reading(*clocks: str) -> tuple[int, int]:
    """Run through a clock's next call. Return its position, and the time."""
    player.run_to(map(player.address_of, clocks))
    return player.position(), player.finish()


def _go_back(snapshot: str, position: int) -> None:
    player.load(snapshot)
    player.run_to(limit=position)


def _approach(ns: int) -> str:
    """Stop shortly before a time, and name the snapshot taken there."""
    snapshot, before = BOOTED, player.position()
    for stride in _STRIDES:
        start = before
        while True:
            player.run_to(limit=before + stride)
            position, now = _next_reading(*_CLOCKS)
            if now >= ns:
                break
            before = position
        _go_back(snapshot, before)
        if before != start:
            snapshot = f"at{before}"
            player.save(snapshot)
    return snapshot


def _events(target: Target, icount_shift: int) -> Iterator[Event]:
    """Stop at each wakeup and switch of the task, until the hop is over."""
    probes = {player.address_of(name): meanings
              for name, meanings in _PROBES.items()}
    # Each instruction takes time, so this many surely reach the hop's end.
    limit = player.position() + _STRIDES[0] + (
        (target.end_ns - target.start_ns + _LEAD_NS) >> icount_shift)
    while player.run_to(probes, limit):
        for register, kind in probes[player.register("pc")].items():
            task = gdb.parse_and_eval(f"(struct task_struct *)${register}")
            if int(task["pid"]) != target.tid:
                continue
            was_runnable = not int(task["__state"]) or (
                kind == SWITCH_OUT and bool(player.register("rsi") & 0xff))
            caller = player.return_address()
            _, ns = _next_reading(_MODULES_CLOCK)
            if ns >= target.end_ns:
                return
            player.run_to([caller])
            yield Event(kind, ns, player.position(), was_runnable)
            break


def _start_of_longest_wait(target: Target, icount_shift: int) -> Event | None:
    began = longest = None
    longest_ns, unseen_ns = 0, target.waited_ns
    for event in _events(target, icount_shift):
        if event.kind == WAKEUP and event.ns == target.woken_ns:
            return event
        if event.kind == SWITCH_OUT:
            began = event if event.was_runnable else None
        elif event.kind == WAKEUP:
            began = began or event
        elif event.ns > target.start_ns:
            ns = event.ns - max(began.ns if began else 0, target.start_ns)
            if ns > longest_ns:
                longest, longest_ns = began, ns
            unseen_ns -= ns
            if longest_ns >= unseen_ns:
                break
        if event.kind == SWITCH_IN:
            began = None
    return longest


def go_to(target: Target, icount_shift: int) -> Event | None:
    """Stop where the longest wait began, or else where the hop did (None)."""
    snapshot = _approach(target.start_ns - _LEAD_NS)
    if target.waited_ns:
        if event := _start_of_longest_wait(target, icount_shift):
            if player.position() != event.position:
                _go_back(snapshot, event.position)
            return event
        player.load(snapshot)
    while _next_reading(*_CLOCKS)[1] < target.start_ns:
        pass
    return None
