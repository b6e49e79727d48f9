# SPDX-License-Identifier: GPL-2.0
"""The critical path and the ledger, in schedules whose answer is known."""

import lzma
import unittest
from collections import Counter

from . import backwards
from .machine import IDLE, Machine
from .recorded import TRACES
from .results import Cpu, snapshots

US = 1000
SHORT, END = "(short waits)", "(until tracing stopped)"


def read(trace):
    return backwards.with_last_names(
        lzma.decompress(trace.read_bytes()).decode().splitlines())


def by_state(path):
    sums = Counter()
    for (role, state, _), ns in path.items():
        sums[role, state] += ns
    return sums


def with_a_full_trail():
    """Return a machine on which 42 roles have run in turn, and its time."""
    m, now = Machine("first"), 0
    for name in [f"early-{a}{b}" for a in "abcdef" for b in "abcdefg"]:
        now += 100 * US
        m.hop(now, name)
    return m, now


class CriticalPath(unittest.TestCase):
    def check_up_to(self, lines, roles):
        """The last task to leave a CPU exits there."""
        last = max(place for place, line in enumerate(lines)
                   if line.split("\t")[4] == "switch"
                   and line.split("\t")[3] != "0")
        fields = lines[last].split("\t")
        lines = [*lines[:last], "\t".join([*fields[:6], "dead", *fields[7:]])]
        found = snapshots("replay", "memory=32M", "max_tasks=512",
                          "culprit_min=60s", text="\n".join(lines))[-1]
        self.assertEqual(
            by_state(found.critical["command"]),
            backwards.walk(backwards.histories(lines), roles, fields[3], last,
                           int(fields[0])))

    def test_each_trace_equals_a_backward_walk(self):
        """At its end a trace has only its shell, so the middle counts too."""
        traces = sorted(TRACES.glob("*.xz"))
        self.assertEqual(len(traces), 40)
        for trace in traces:
            lines, roles = read(trace)
            for end in len(lines), len(lines) // 2:
                with self.subTest(trace=trace.stem, end=end):
                    self.check_up_to(lines[:end], roles)

    def test_only_the_last_arrival_counts(self):
        m = Machine("main", IDLE, "hog")
        m.about(10 * US, "wakeup_new", "quick")
        m.about(20 * US, "wakeup_new", "slow")
        m.switch(30 * US, IDLE)
        m.switch(700 * US, "quick", "runnable", cpu=2)
        m.switch(720 * US, "hog", "dead", cpu=2)
        m.about(25 * US, "migrate", "slow", 1, cpu=1)
        m.lines.sort(key=lambda line: int(line.split()[0]))
        m.switch(725 * US, "slow", "runnable", cpu=1)
        m.wake(900 * US, "main", lag=2 * US, cpu=1)
        m.switch(905 * US, "main", "runnable")
        m.switch(910 * US, IDLE, "dead", cpu=1)
        m.switch(950 * US, IDLE, "dead")
        self.assertEqual(m.stop(1000 * US).critical["command"], {
            ("main", "run", None): (20 + 45) * US,
            ("slow", "queue", "main"): 5 * US,
            ("slow", "queue", "(idle)"): 700 * US,
            ("slow", "run", None): 175 * US,
            ("main", "waking", None): 2 * US,
            ("main", "queue", SHORT): 3 * US,
            (END, "sleep", None): 50 * US})

    def test_outsiders_devices_and_locks_leave_the_path_with_the_sleeper(self):
        m = Machine("main#1", "stranger#2")
        for at, leaving, waker in (
                (100, "asleep", {"context": "hrtimer"}),
                (200, "asleep", {"cpu": 1}), (300, "locked", {"cpu": 1}),
                (400, "io", {"context": "hardirq:disk"})):
            m.switch(at, IDLE, leaving)
            m.wake(at + at // 10, "main#1", **waker)
            m.switch(at + at // 10, "main#1", "runnable")
        m.switch(500, IDLE, "dead")
        self.assertEqual(m.stop(500, "pids=1").critical["command"], {
            ("main", "run", None): 400, ("main", "sleep", "timer"): 10,
            ("main", "sleep", "stranger"): 20,
            ("main", "blocked", "stranger"): 30,
            ("main", "device", "irq:disk"): 40})

    def test_the_work_outlives_the_timer_that_ends_it(self):
        m = Machine("main", "worker")
        m.switch(10, IDLE)
        m.switch(9000, IDLE, cpu=1)
        m.tick(9100, "main")
        m.wake(9200, "worker")
        m.switch(9210, "worker", "runnable", cpu=1)
        m.switch(9220, IDLE, "dead", cpu=1)
        m.switch(9300, IDLE, "dead")
        paths = m.stop(9300).critical
        self.assertEqual(paths["command"]["main", "sleep", "timer"], 9090)
        self.assertEqual(paths["work"], {("worker", "run", None): 9000,
                                         (END, "sleep", None): 300})

    def test_late_and_light_roles_displace_early_ones(self):
        """Each of them adds far less at a time than any cell has."""
        m, now = with_a_full_trail()
        for turn in range(60000):
            now += 20 * US
            m.hop(now, f"late-{'abcdef'[turn % 6]}")
        m.switch(now + 20, IDLE, "dead")
        path = m.stop(now + 20).critical["command"]
        for letter in "abcdef":
            self.assertGreater(path[f"late-{letter}", "run", None],
                               0.97 * 10000 * (20 * US - 10))

    def test_a_role_that_was_turned_away_is_found_once_it_has_a_cell(self):
        """By a second thread, which has to search for that cell."""
        def late_ns(last_ns):
            m, now = with_a_full_trail()
            for turn in range(400):
                now += 20 * US
                m.hop(now, "other" if turn % 2 else "late#1")
            m.hop(now + 20 * US, "late#2")
            now += 20 * US + last_ns
            m.switch(now, IDLE, "dead")
            return m.stop(now).critical["command"]["late", "run", None]

        self.assertEqual(late_ns(50) - late_ns(20), 30)

    def test_the_forecast_follows_the_second_longest_chain(self):
        """Without worker's wait, main's own 600 would come last."""
        m = Machine("main", "hog")
        m.about(100, "wakeup_new", "worker")
        m.switch(600, IDLE)
        m.switch(800, "worker", "runnable", cpu=1)
        m.wake(900, "main", cpu=1)
        m.switch(900, "main", "runnable")
        m.switch(1000, IDLE, "dead")
        self.assertEqual(m.stop(1000).undelayed["command"], 600 + 100)

    def test_a_child_is_born_earlier_if_its_parent_does_not_wait(self):
        m = Machine("main")
        m.switch(100, "hog", "runnable")
        m.switch(700, "main", "runnable")
        m.about(750, "wakeup_new", "worker")
        m.switch(750, "worker")
        m.wake(900, "main")
        m.switch(900, "main", "runnable")
        m.switch(1000, IDLE, "dead")
        self.assertEqual(m.stop(1000).undelayed["command"], 1000 - 600)

    def test_a_message_that_came_in_time_still_bounds_the_forecast(self):
        m = Machine("reader", "source")
        m.event(10, "pipe", 1, 0, 8)
        m.event(20, "pipe", 1, 8, 0)
        m.switch(100, "hog", "runnable")
        m.event(500, "pipe", 1, 0, 8, cpu=1)
        m.switch(800, "reader", "runnable")
        m.event(810, "pipe", 1, 8, 0)
        m.switch(1000, IDLE, "dead")
        self.assertEqual(m.stop(1000).undelayed["command"], 500 + 190)

    def test_wakeups_only_keeps_neither_account(self):
        m = Machine("main")
        m.switch(100, IDLE, "dead")
        result = m.stop(200, "wakeups_only=1")
        self.assertEqual((result.critical, result.cpus, result.ran),
                         ({}, {}, {}))


class Ledger(unittest.TestCase):
    def test_overlapping_waits_claim_idle_time_once(self):
        m = Machine("hog#9", IDLE)
        m.wake(200 * US, "a#1")
        m.wake(500 * US, "b#2")
        m.switch(700 * US, "a#1", "runnable")
        m.switch(900 * US, "b#2")
        m.switch(1000 * US, IDLE)
        m.wake(1500 * US, "a#1", context="hrtimer")
        m.switch(1530 * US, "a#1", "runnable")
        m.event(1800 * US, "snapshot")
        live, final = m.replay(2000 * US, "pids=1,2")
        self.assertEqual(final.cpus, {
            0: Cpu(770 * US, 700 * US, 30 * US, 500 * US, 930 * US),
            1: Cpu(0, 0, 700 * US, 1300 * US, 0)})
        self.assertEqual(final.ran, {("hog", 0, False): 700 * US,
                                     ("a", 0, True): 670 * US,
                                     ("b", 0, True): 100 * US})
        self.assertEqual((live.cpus[0].own, live.ran["a", 0, True]),
                         (570 * US, 470 * US))

    def test_idle_time_between_the_waits_of_each_trace_is_a_lower_bound(self):
        """Against a count of the waiting tasks at every instant."""
        found = truth = 0
        for trace in sorted(TRACES.glob("*.xz")):
            lines, _ = read(trace)
            own = self.idle_while_waiting(lines)
            cpus = snapshots("replay", "memory=32M", "max_tasks=512",
                             "culprit_min=1ns", text="\n".join(lines))[-1].cpus
            for number, cpu in cpus.items():
                self.assertLessEqual(cpu.idle_waiting, own[number], trace.stem)
                found, truth = found + cpu.idle_waiting, truth + own[number]
        self.assertGreater(found, 0.9 * truth)

    @staticmethod
    def idle_while_waiting(lines):
        changes = [(event.place, event.time, tid, event.state)
                   for tid, own in backwards.histories(lines).items()
                   for event in own if tid != "0"]
        changes += [(place, int(fields[0]), int(fields[1]), fields[7])
                    for place, line in enumerate(lines)
                    if (fields := line.split("\t"))[4] == "switch"]
        changes.append((len(lines), int(lines[-1].split()[0]), "", ""))
        sums, idle, waiting, since = Counter(), set(), set(), 0
        for _, time, who, what in sorted(changes, key=lambda one: one[0]):
            for cpu in idle if waiting else ():
                sums[cpu] += time - since
            since = time
            if isinstance(who, int):
                (idle.add if what == "0" else idle.discard)(who)
            elif what in ("waking", "queue", "preempt"):
                waiting.add(who)
            else:
                waiting.discard(who)
        return sums
