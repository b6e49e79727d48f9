# SPDX-License-Identifier: GPL-2.0
"""The critical path of a trace, found offline: back from its last event.

This shares nothing with the engine, which carries paths forwards.
"""

import re
from collections import Counter, defaultdict, namedtuple

Event = namedtuple("Event", "place time state waker")


def with_last_names(lines):
    """Return events in which no task is renamed, and each task's role.

    A trace does not say when a name changed.
    """
    def namings(fields):
        return {"switch": [(3, 5), (7, 8)], "softirq_raise": [],
                "softirq_entry": []}.get(fields[4], [(5, 6)])

    rows = [line.split("\t") for line in lines]
    names = {row[tid]: re.sub(r"\d+", "N", row[name])
             for row in rows for tid, name in namings(row)}
    seen, first = {"0"}, []
    for row in rows:
        if row[3] not in seen:
            first.append(["0", row[1], "task", row[3], "exists", row[3],
                          names.setdefault(row[3], "unnamed"), "running"])
        seen.update([row[3]], (row[tid] for tid, _ in namings(row)))
        for tid, name in namings(row):
            row[name] = names[row[tid]]
    return ["\t".join(row) for row in first + rows], names


def histories(lines):
    """Return each task's changes of state. A waker is a task, or None."""
    events, asleep, being_woken = defaultdict(list), {}, set()
    raisers, serves_own = defaultdict(set), {}
    for place, line in enumerate(lines):
        time, cpu, context, tid, kind, *args = line.split("\t")

        def note(task, state, waker=None):
            events[task].append(Event(place, int(time), state, waker))
            asleep[task] = state in ("sleep", "waking")

        by_task = tid != "0" and (context == "task" or (
            context == "softirq" and serves_own.get(tid)))
        if kind == "softirq_raise":
            raisers[cpu, args[0]].add(tid if by_task else None)
        elif kind == "softirq_entry":
            serves_own[tid] = raisers.pop((cpu, args[0]), None) == {tid}
        elif kind == "exists":
            note(tid, "run")
        elif kind == "switch":
            note(tid, "preempt" if args[1] == "runnable" else
                 "waking" if tid in being_woken else "sleep")
            if args[2] not in events:
                events[args[2]].append(Event(-1, 0, "preempt", None))
            note(args[2], "run")
        elif kind == "wakeup_new":
            note(args[0], "waking", tid)
            note(args[0], "queue")
        elif kind == "waking" and args[0] != tid:
            being_woken.add(args[0])
            if asleep.get(args[0], True):
                note(args[0], "waking", tid if by_task else None)
        elif args[0] != tid:
            being_woken.discard(args[0])
            if asleep.get(args[0], True):
                note(args[0], "queue")
    return events


def walk(events, roles, tid, place, time):
    """Return the time by role and state that led to that moment of a task."""
    parts = Counter()
    while time:
        earlier = events[tid]
        while earlier and earlier[-1].place >= place:
            earlier.pop()
        event = earlier.pop() if earlier else Event(-1, 0, "sleep", None)
        parts[roles[tid], event.state] += time - event.time
        tid, place, time = event.waker or tid, event.place + 1, event.time
    return +parts
