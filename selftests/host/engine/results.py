# SPDX-License-Identifier: GPL-2.0
"""Run the engine's host programs, and read the snapshots that they print."""

import json
import os
import subprocess
from collections import namedtuple
from types import SimpleNamespace

STATES = ("run sleep waking queue preempt yield throttle probe backlog device "
          "blocked late").split()
WAITS = "wakeup preempt yield".split()
ROLE_FIELDS = ("still_waiting still_waiting_ns switches preemptions yields "
               "migrations").split()

Edge = namedtuple("Edge", "count handbacks sleep waking queue")
Channel = namedtuple("Channel", "count batched bytes wait")
Cpu = namedtuple("Cpu", "own others idle_waiting idle waited")
Sample = namedtuple("Sample", "end total p50 hops cpus")
Slice = namedtuple("Slice", "role start ns held")
Queue = namedtuple("Queue", "count ns depths depth_sum")
SampleHop = namedtuple("SampleHop", "role tid cpu culprit culprit_ns states")
Hist = namedtuple("Hist", "count sum p50 p90 p99 p100")


class Failed(AssertionError):
    pass


def run(program, *args, text=""):
    """Return the program's lines, decoded."""
    done = subprocess.run(
        [os.path.join(os.environ["SCHEDFLOW_ENGINE"], program), *args],
        input=text, capture_output=True, text=True, timeout=120)
    if done.returncode or done.stderr:
        raise Failed(done.stderr or f"{program}: status {done.returncode}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def nonzero(names, values):
    return {name: value for name, value in zip(names, values) if value}


def add_once(table, key, value):
    assert key not in table, f"{key} has two rows"
    table[key] = value


class Snapshot:
    """Tables by name, in the engine's order. Times of 0 are left out."""

    def __init__(self, lines):
        self.events = [line[1:] for line in lines if line[0] == "event"]
        self.names, self.roles, self.edges, self.flows = {}, {}, {}, {}
        self.culprits, self.counters, self.losses = {}, {}, {}
        self.waits, self.preemptions, self.outcomes = {}, {}, {}
        self.channels, self.spreads = {}, {}
        self.cpus, self.ran, self.critical, self.undelayed = {}, {}, {}, {}
        self.backlogs, self.worst, self.trigger = [], [], None
        self.queues, self.fates, self.slices, self.interrupts = {}, {}, {}, {}
        self.delayed, self._last_sample = [], None
        self.nr_records, self._most_in_other = 0, 0
        for kind, *fields in lines:
            if kind != "event":
                self.nr_records += 1
                getattr(self, "_" + kind)(*fields)
                if kind != "missed":
                    self._most_in_other = 0

    def _missed(self, samples):
        self._most_in_other = samples

    def _open(self):
        """It is part of the role's times already."""

    def _begin(self, final, reported_memory, elapsed):
        self.final, self.reported_memory = bool(final), reported_memory
        self.elapsed = elapsed

    def _cpu(self, cpu, *fields):
        add_once(self.cpus, cpu, Cpu(*fields))
        assert sum(fields[:4]) == self.elapsed

    def _cpu_role(self, role, cpu, is_own, ns):
        add_once(self.ran, (self.names[role], cpu, bool(is_own)), ns)

    def _critical(self, kind, undelayed, *parts):
        self.critical[kind], self.undelayed[kind] = {}, undelayed
        for role, state, culprit, ns in parts:
            add_once(self.critical[kind],
                     (self.names[role], STATES[state],
                      self.names[culprit] if culprit else None), ns)
        assert sum(self.critical[kind].values()) == self.elapsed

    def _end(self, nr_records):
        assert nr_records == self.nr_records

    def _memory(self, budget, allocated):
        self.budget, self.allocated = budget, allocated

    def _name(self, role, name):
        assert name not in self.names.values(), f"{name} has two ids"
        add_once(self.names, role, name)

    def _role(self, role, *fields):
        self._owner = SimpleNamespace(
            **dict(zip(ROLE_FIELDS, fields)), hists={},
            most_in_other=self._most_in_other,
            states=nonzero(STATES, fields[len(ROLE_FIELDS):]))
        add_once(self.roles, self.names[role], self._owner)

    def _edge(self, waker, wakee, *fields):
        add_once(self.edges, f"{self.names[waker]}>{self.names[wakee]}",
                 Edge(*fields))
        self._spread_of("edge", waker, wakee)

    def _channel(self, sender, receiver, *fields):
        add_once(self.channels, f"{self.names[sender]}>{self.names[receiver]}",
                 Channel(*fields))
        self._spread_of("channel", sender, receiver)

    def _spread_of(self, kind, *roles):
        self._owner = SimpleNamespace(hists={})
        self.spreads[kind, ">".join(map(self.names.get, roles))] = self._owner

    def _culprit(self, victim, culprit, *waits):
        add_once(self.culprits.setdefault(self.names[victim], {}),
                 self.names[culprit], nonzero(WAITS, waits))

    def _flow(self, kind, nr_hops, count, total, first_edge_count):
        self._owner = SimpleNamespace(
            kind=kind, nr_hops=nr_hops, count=count, total=total, roles=[],
            hops=[], hists={}, first_edge_count=first_edge_count,
            tail=None, tail_hops=[], culprits={}, tail_culprits={},
            causes={}, migrated=None, waits={}, queues={},
            most_in_other=self._most_in_other)

    def _tail(self, count, total):
        self._owner.tail = count, total

    def _tail_hop(self, _, *states):
        self._owner.tail_hops.append(nonzero(STATES, states))

    def _hop_culprit(self, wait, hop, culprit, ns, tail_ns):
        key = hop, wait, self.names[culprit]
        add_once(self._owner.culprits, key, ns)
        if tail_ns:
            self._owner.tail_culprits[key] = tail_ns

    def _hop_cause(self, cause, hop, culprit, ns):
        add_once(self._owner.causes, (hop, cause, self.names[culprit]), ns)

    def _hop(self, role, *states):
        flow = self._owner
        flow.roles.append(self.names[role])
        flow.hops.append(nonzero(STATES, states))
        if len(flow.hops) == flow.nr_hops:
            add_once(self.flows, f"{flow.kind} {'>'.join(flow.roles)}", flow)

    def _waits(self, kind, owner, first, second, count, ns):
        if kind.startswith("hop_"):
            add_once(self._owner.waits, (kind, owner, first, second),
                     (count, ns))
        else:
            add_once(self.waits, (kind, self.names[owner], first, second),
                     (count, ns))

    def _migrated(self, count, total):
        self._owner.migrated = count, total

    def _wakeups(self, *outcomes):
        self.outcomes[list(self.edges)[-1]] = outcomes

    def _preemption(self, victim, holder, *sums):
        add_once(self.preemptions, (self.names[victim], self.names[holder]),
                 sums)

    def _backlog(self, kind, role, peer, count, chances):
        self.backlogs.append((("busy", "unprompted")[kind], self.names[role],
                              self.names[peer], count, chances))

    def _sample(self, end, total, p50, *hops):
        assert total == sum(sum(hop[5:]) for hop in hops)
        self._last_sample = Sample(end, total, p50, [
            SampleHop(self.names[role], tid, cpu, self.names.get(culprit), ns,
                      nonzero(STATES, states))
            for role, tid, cpu, culprit, ns, *states in hops], {})
        return self._last_sample

    def _moment(self, end, _, *slices):
        assert end == self._last_sample.end
        for cpu, role, *fields in reversed(slices):
            self._last_sample.cpus.setdefault(cpu, []).append(
                Slice(self.names[role], *fields))

    def _delayed(self, *fields):
        self.delayed.append(self._sample(*fields))

    def _queue(self, role, queue, *fields):
        add_once(self.queues, (self.names[role], self.names[queue]),
                 Queue(*fields))

    def _hop_queue(self, hop, queue, *fields):
        add_once(self._owner.queues, (hop, self.names[queue]), Queue(*fields))

    def _fate(self, fate, role, *sums):
        add_once(self.fates, (self.names[role], fate), sums)

    def _slices(self, ending, role, *sums):
        add_once(self.slices, (self.names[role], ending), sums)

    def _interrupt(self, role, name, *sums):
        add_once(self.interrupts, (self.names[role], self.names[name]), sums)

    def _worst(self, *fields):
        self.worst.append(self._sample(*fields))

    def _trigger(self, *fields):
        self.trigger = self._sample(*fields)

    def _hist(self, name, *fields):
        add_once(self._owner.hists, name, Hist(*fields))

    def _counter(self, name, value, is_loss):
        self.counters[name] = value
        if is_loss and value:
            self.losses[name] = value

    def samples(self):
        return {path: (flow.count, flow.total)
                for path, flow in self.flows.items()}

    def time_in(self, *states):
        return sum(role.states.get(state, 0) for role in self.roles.values()
                   for state in states or STATES)

    def check_sums(self):
        """What holds of every final snapshot, whatever the events were."""
        for path, flow in self.flows.items():
            split = sum(sum(hop.values()) for hop in flow.hops)
            assert split == flow.total, path
            assert flow.hists["flow_time"][:2] == (flow.count, split), path
            for place, hop in enumerate(flow.hops):
                assert sum(ns for key, ns in flow.culprits.items()
                           if key[0] == place) == sum(
                    hop.get(state, 0) for state in STATES[2:6]), path
                assert sum(ns for key, ns in flow.causes.items()
                           if key[0] == place
                           and key[1] != "interrupted") == sum(
                    hop.get(state, 0) for state in STATES[8:]), path
        assert set(self.culprits) <= set(self.roles), "a victim has no row"
        for name, role in self.roles.items():
            charged = sum(sum(waits.values())
                          for waits in self.culprits.get(name, {}).values())
            waited = sum(role.states.get(state, 0) for state in STATES[2:6])
            assert charged == waited, f"{name}: {charged} of {waited} ns"


def snapshots(program, *args, text=""):
    found, lines = [], []
    for line in run(program, *args, text=text):
        lines.append(line)
        if line[0] == "memory":
            found.append(Snapshot(lines))
            lines = []
    found[-1].check_sums()
    return found
