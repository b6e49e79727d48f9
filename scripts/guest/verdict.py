# SPDX-License-Identifier: GPL-2.0
"""Turn the end of a run into an exit status and an explanation."""

from dataclasses import dataclass

from . import console
from .qemu import Outcome
from .timeouts import Timeout, Timeouts

EMULATOR_FAILED = 122
KERNEL_COMPLAINED = 123
TIMED_OUT = 124
COULD_NOT_RUN = 125

_TAIL_LINES = 30
_TRACE_LINES = 200
_TAINT_WARNING = 1 << 9
# A bad page, an oops, a soft lockup.
_TAINT_DAMAGE = 1 << 5 | 1 << 7 | 1 << 14


@dataclass(frozen=True)
class Verdict:
    status: int
    problem: str = ""  # empty when the status is the command's own
    evidence: tuple[str, ...] = ()


def judge(outcome: Outcome, log: str, timeouts: Timeouts) -> Verdict:
    tail = tuple(log.splitlines()[-_TAIL_LINES:])
    trace, excused_a_warning = console.complaints(log)
    # Any failure of our init ends in this panic, through no kernel fault.
    init_failed = any("Attempted to kill init" in line for line in trace[:4])
    if console.is_stale_breakpoint(log):
        return Verdict(EMULATOR_FAILED, "QEMU ran a breakpoint that the "
                       "kernel had removed; run it again",
                       tuple(trace[:_TRACE_LINES]))
    if console.stalled_at_boot(log):
        return Verdict(EMULATOR_FAILED, "a CPU stalled while the guest was "
                       "booting; run it again", tuple(trace[:_TRACE_LINES]))
    if trace and not init_failed:
        return Verdict(KERNEL_COMPLAINED, "the kernel reported a problem",
                       tuple(trace[:_TRACE_LINES]))
    if outcome.crash:
        return Verdict(EMULATOR_FAILED, "QEMU crashed; run it again",
                       (outcome.crash,))
    if outcome.timed_out is Timeout.BOOT:
        return Verdict(EMULATOR_FAILED, "the guest had not booted after "
                       f"{timeouts.boot} s; run it again", tail)
    if outcome.timed_out is Timeout.IDLE:
        return Verdict(TIMED_OUT, f"stopped the guest after {timeouts.idle} s "
                       "without output; --idle-timeout allows more", tail)
    if outcome.timed_out:
        return Verdict(TIMED_OUT, f"stopped the guest after {timeouts.total} "
                       "s; --timeout allows more", tail)
    if not outcome.last_words:
        return Verdict(COULD_NOT_RUN, "the guest stopped before the command "
                       "had finished", tuple(trace[:4]) or tail)

    # These two hold even if the command silenced the console.
    status, taint, lockdep = outcome.last_words.split()
    forbidden = _TAINT_DAMAGE | (0 if excused_a_warning else _TAINT_WARNING)
    if int(taint) & forbidden:
        return Verdict(KERNEL_COMPLAINED, "the kernel's taint flags "
                       f"({taint}) tell of a warning or worse", tail)
    if lockdep == "off":
        return Verdict(KERNEL_COMPLAINED, "lockdep turned itself off, so "
                       "part of the run went unchecked", tail)
    return Verdict(int(status))
