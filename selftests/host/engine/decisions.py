# SPDX-License-Identifier: GPL-2.0
"""Throttling, migration, decisions, the slowest flows and backlog."""

import random
import unittest

from .machine import IDLE, Machine
from .tails import SPACING, flows

MS = 1_000_000
SMT, CACHE, _, REMOTE = range(4)
BY_WAKE, BY_IDLE = 1, 3


def limited(*running, groups=(1,)):
    m = Machine(*running)
    for group in groups:
        m.about(0, "member", "a", group)
    return m


class Throttle(unittest.TestCase):
    def test_it_is_cut_out_of_a_wait_and_blamed_on_nobody(self):
        m = limited(IDLE)
        m.tick(0, "a")
        m.event(1 * MS, "throttle", 1)
        m.switch(1 * MS, "hog", "runnable")
        m.switch(8 * MS, "late", "runnable")
        m.event(10 * MS, "release", 1)
        m.switch(13 * MS, "a", "runnable")
        m.switch(14 * MS, IDLE)
        result = m.stop(14 * MS)
        split = {"run": 2 * MS - 10, "queue": 10, "throttle": 9 * MS,
                 "preempt": 3 * MS}
        self.assertEqual(result.roles["a"].states, split)
        self.assertEqual(result.flows["end timer>a"].hops[1], split)
        self.assertEqual(result.worst[0].hops[1].states, split)
        self.assertEqual(result.roles["a"].hists["preempt_wait"].sum, 3 * MS)
        self.assertEqual(result.culprits["a"], {
            "late": {"preempt": 3 * MS}, "(short waits)": {"wakeup": 10}})

    def test_nested_groups_count_once(self):
        chance = random.Random(1)
        for _ in range(20):
            m, held, truth = limited("a", groups=(1, 2, 3)), set(), 0
            m.switch(0, "hog", "runnable")
            for group in 1, 2, 3:
                m.event(0, "throttle", group)
                m.event(0, "release", group)
            for step in range(1, 60):
                truth += MS * bool(held)
                group = chance.randint(1, 3)
                m.event(step * MS, "release" if group in held else "throttle",
                        group)
                held ^= {group}
            result = m.stop(59 * MS)
            self.assertEqual(result.roles["a"].states["throttle"], truth)

    def test_what_came_before_a_move_counts_too(self):
        m = limited("a", "other")
        m.event(1 * MS, "throttle", 1)
        m.switch(1 * MS, "hog", "runnable")
        m.event(5 * MS, "release", 1)
        m.about(7 * MS, "migrate", "a", 1)
        m.switch(8 * MS, "a", "runnable", cpu=1)
        result = m.stop(8 * MS)
        self.assertEqual(result.roles["a"].states["throttle"], 4 * MS)
        self.assertEqual(result.culprits["a"], {
            "(elsewhere)": {"preempt": 2 * MS}, "other": {"preempt": MS}})

    def test_a_throttle_from_before_the_start(self):
        m = Machine(IDLE)
        m.exists("a", "runnable")
        m.about(0, "member", "a", 1)
        m.event(6 * MS, "release", 1)
        m.switch(7 * MS, "a", "runnable")
        self.assertEqual(m.stop(7 * MS).roles["a"].states,
                         {"throttle": 6 * MS, "preempt": MS})

    def test_a_key_that_was_left_throttled_and_is_reused(self):
        m = limited(IDLE)
        m.event(1, "throttle", 1)
        m.tick(5 * MS, "a")
        m.switch(6 * MS, "hog", "runnable")
        self.assertNotIn("throttle", m.stop(9 * MS).roles["a"].states)

    def test_a_wait_through_too_many_is_a_loss(self):
        m = limited("a")
        m.switch(0, "hog", "runnable")
        for period in range(70):
            m.event(2 * period * MS, "throttle", 1)
            m.event((2 * period + 1) * MS, "release", 1)
        self.assertEqual(m.stop(140 * MS).losses, {"unseen_throttles": 1})

    def test_rare_states_do_not_leak_into_the_next_flow(self):
        m = Machine(IDLE)
        for number in range(4):
            now = number * MS
            m.tick(now, "a")
            if number == 0:
                m.switch(now + 100, "hog", "yield")
                m.switch(now + 600, "a", "runnable")
            m.hop(now + 700, "b")
            if number == 2:
                m.switch(now + 800, "hog", "yield")
                m.switch(now + 870, "b", "runnable")
            m.switch(now + 900, IDLE)
        hops = m.stop(4 * MS).flows["end timer>a>b"].hops
        self.assertEqual([hop.get("yield") for hop in hops], [None, 500, 70])


class Migration(unittest.TestCase):
    def test_by_distance_reason_pair_and_flow(self):
        m = Machine(*[IDLE] * 8)
        for number, cpu in enumerate([0, 1, 1, 3, 7, 6]):
            now = number * MS
            m.about(now, "waking", "a", context="hrtimer")
            if number in (1, 3, 5):
                m.about(now, "migrate", "a", cpu)
            m.about(now, "wakeup", "a")
            if number == 4:  # by way of another CPU
                m.about(now + 1, "migrate", "a", 2)
                m.about(now + 2, "migrate", "a", cpu)
            m.switch(now + 10 * (number + 1), "a", "runnable", cpu)
            m.switch(now + 100 * (number + 1), IDLE, cpu=cpu)
        result = m.stop(6 * MS, "decisions=1")
        moves = {(SMT, BY_WAKE): (2, 80), (CACHE, BY_WAKE): (1, 40),
                 (REMOTE, BY_IDLE): (1, 50)}
        pairs = {(0, 1): (1, 20), (1, 3): (1, 40), (3, 7): (1, 50),
                 (7, 6): (1, 60)}
        flow = result.flows["end timer>a"]
        for kind, expected in ("move", moves), ("pair", pairs):
            for waits, start in [(result.waits, (kind, "a")),
                                 (flow.waits, (f"hop_{kind}", 1))]:
                self.assertEqual({key[2:]: sums for key, sums in waits.items()
                                  if key[:2] == start}, expected)
        self.assertEqual(flow.migrated, (4, 200 + 400 + 500 + 600))
        self.assertEqual(result.roles["a"].migrations, 5)

    def test_a_sleeper_that_is_moved_is_charged_to_nobody(self):
        m = Machine("a", IDLE)
        m.switch(100, IDLE)
        m.about(200, "migrate", "a", 1)
        m.tick(300, "a", cpu=1)
        m.switch(400, IDLE, cpu=1)
        result = m.stop(400)
        self.assertEqual((result.waits, result.flows["end timer>a"].migrated),
                         ({}, None))
        self.assertNotIn("migrated_wait", result.roles["a"].hists)
        self.assertEqual(result.counters["sleepers_moved"], 1)


class Decisions(unittest.TestCase):
    def test_the_times_around_a_preemption(self):
        m = Machine("a")
        m.switch(700, "b", "runnable")
        m.switch(900, "c")
        m.switch(1000, "a")
        self.assertEqual(m.stop(1000, "decisions=1").preemptions,
                         {("a", "b"): (1, 700, 1, 300, 1, 200)})

    def test_an_idle_cpu_is_found_only_by_the_first(self):
        m = Machine(IDLE)
        for task in "ab":
            m.wake(100, task, context="hrtimer")
        m.switch(200, "a", "runnable")
        m.switch(300, "b")
        self.assertEqual(m.stop(300, "decisions=1").outcomes,
                         {"timer>a": (1, 0, 0), "timer>b": (0, 0, 1)})

    def test_a_wakeup_that_a_balancer_rescues_was_queued(self):
        m = Machine("hog", IDLE)
        m.wake(100, "a", context="hrtimer")
        m.about(5000, "migrate", "a", 1)
        m.switch(5010, "a", "runnable", cpu=1)
        self.assertEqual(m.stop(6000, "decisions=1").outcomes,
                         {"timer>a": (0, 0, 1)})

    def test_waste_is_the_overlap_with_one_idle_stretch(self):
        m = Machine("a", "x", "y")
        m.switch(1 * MS, IDLE, cpu=2)
        m.switch(2 * MS, "hog", "runnable")
        m.hop(4 * MS, "y", cpu=2, context="hrtimer")
        m.switch(6 * MS, IDLE, cpu=1)
        m.switch(9 * MS, "a", "runnable")
        self.assertEqual(m.stop(9 * MS, "decisions=1").waits, {
            ("waste", "a", 1, 0): (1, 3 * MS), ("waste", "hog", 2, 0): (1, MS)})

    def test_core_scheduling_can_use_only_a_core_that_is_all_idle(self):
        """CPUs 0 and 1 are one core, and 2 and 3 another."""
        for has_cookies, waste in (False, (1, 8 * MS)), (True, (2, 3 * MS)):
            m = Machine("a", "x", "y", "z")
            if has_cookies:
                m.event(0, "cookie")
            m.switch(1 * MS, IDLE, cpu=1)
            m.switch(1 * MS, "hog", "runnable")
            m.switch(2 * MS, IDLE, cpu=2)
            m.switch(6 * MS, IDLE, cpu=3)
            m.switch(9 * MS, "a")
            self.assertEqual(m.stop(9 * MS, "decisions=1").waits,
                             {("waste", "a", waste[0], 0): (1, waste[1])})


class Worst(unittest.TestCase):
    def test_the_slowest_of_a_path_are_kept_whole(self):
        chance = random.Random(1)
        stalls = [chance.randrange(2000, 900_000) for _ in range(200)]
        result = flows([([("stall", ns)], 100) for ns in stalls])
        self.assertEqual([sample.total - 210 for sample in result.worst],
                         sorted(stalls, reverse=True)[:3])
        longest, first = max(stalls), result.worst[0]
        self.assertEqual(first.end,
                         stalls.index(longest) * SPACING + longest + 210)
        self.assertEqual(first.hops[2], ("b", 1001, 0, "stall", longest,
                                         {"run": 100, "queue": longest + 10}))
        self.assertEqual(first.p50,
                         result.flows["end timer>a>b"].hists["flow_time"].p50)

    def test_a_rare_path_comes_last(self):
        m = Machine(IDLE)
        for number in range(21):
            m.tick(number * 100, "a" if number < 20 else "hog")
            m.switch(number * 100 + (50 if number < 20 else MS), IDLE)
        worst = m.stop(2 * MS).worst
        self.assertEqual([sample.hops[1].role for sample in worst],
                         ["a", "a", "a", "hog"])

    def test_the_first_slower_flow_freezes_the_trace_once(self):
        works = [100, 890, 100, 891, 5000, 891]
        result = flows([((), work) for work in works], "stop_above=1us")
        self.assertEqual((result.trigger.end, result.trigger.total),
                         (3 * SPACING + 1001, 1001))
        self.assertEqual(result.events, [["freeze"]])
        self.assertIsNone(flows([((), 5000)], "stop_above=1us",
                                "from=elsewhere").trigger)


class Backlog(unittest.TestCase):
    def feed(self, busy_for):
        """A source ticks 100 times; a stage then takes that many ticks."""
        m, until = Machine(IDLE, IDLE), None
        for number in range(100):
            now = number * MS
            if until is not None and until <= number:
                m.switch(now, IDLE, cpu=1)
                until = None
            m.tick(now + 10, "source")
            if until is None:
                m.wake(now + 30, "stage")
                m.switch(now + 40, "stage", "runnable", cpu=1)
                until = number + busy_for
            m.switch(now + 50, IDLE)
        return m.stop(100 * MS).backlogs

    def test_a_stage_that_is_still_busy(self):
        self.assertEqual(self.feed(1), [])
        self.assertEqual(self.feed(4), [("busy", "stage", "source", 75, 100)])

    def test_a_stage_that_never_gets_to_sleep(self):
        for rest, expected in [(0, [("unprompted", "stage", "sink", 49, 50)]),
                               (50 * MS, [])]:
            m = Machine("stage", IDLE)
            for number in range(50):
                m.wake(number * MS + 10, "sink")
                m.switch(number * MS + 20, "sink", "runnable", cpu=1)
                m.switch(number * MS + 30, IDLE, cpu=1)
            m.switch(50 * MS, IDLE)
            self.assertEqual(m.stop(50 * MS + rest).backlogs, expected)
