# SPDX-License-Identifier: GPL-2.0
"""Choose, from a report, the hop whose longest wait is to be found."""

from dataclasses import dataclass
from typing import Any

from guest.host import Failure

# Waits that begin alike: at a wakeup, at a switch-out, or with a message.
_WAKEUP = ("waking", "queue")
_SWITCH_OUT = ("preempt", "yield", "throttle")
_BACKLOG = ("backlog",)
# A hop that sleeps in these is woken more than once.
_SLEEPS = ("blocked", "device")


@dataclass(frozen=True)
class Target:
    tid: int
    start_ns: int
    end_ns: int
    # The sum of the hop's waits for a CPU, or 0 if its backlog is longer.
    waited_ns: int
    # When the longest wait began, if the report alone tells.
    woken_ns: int | None
    story: str


def duration(ns: int) -> str:
    return f"{ns / 1e6:.2f} ms" if ns >= 1e6 else f"{ns / 1e3:.1f} us"


def _time_in(hop: Any, states: tuple[str, ...]) -> int:
    return sum(hop["by_state"].get(state) or 0 for state in states)


def choose(report: Any, rank: int) -> Target:
    flows = report["worst"]
    if not flows:
        raise Failure("the recording has no flow; record a command whose "
                      "tasks sleep and are woken")
    if rank > len(flows):
        raise Failure(f"the recording lists {len(flows)} slowest flows; give "
                      f"an N from 1 to {len(flows)}")
    flow = flows[rank - 1]
    hop, states = max(
        ((hop, states) for hop in flow["hops"] if hop["tid"]
         for states in (_WAKEUP, _SWITCH_OUT, _BACKLOG)),
        key=lambda pair: _time_in(*pair))

    story = (f"Flow {rank}, {' > '.join(flow['path'])}, took "
             f"{duration(flow['total_ns'])}.\n{hop['role']} (tid {hop['tid']}) "
             f"spent {duration(_time_in(hop, states))} in "
             + " + ".join(state for state in states if _time_in(hop, (state,))))
    if hop["culprit"] and states != _BACKLOG:
        story += f"; the top culprit is {hop['culprit']}"
    is_woken_once = states == _WAKEUP and not _time_in(hop, _SLEEPS)
    return Target(
        hop["tid"], hop["start_ns"],
        hop["start_ns"] + _time_in(hop, tuple(hop["by_state"])),
        0 if states == _BACKLOG else _time_in(hop, _WAKEUP + _SWITCH_OUT),
        hop["start_ns"] + _time_in(hop, ("late",)) if is_woken_once else None,
        story + ".")
