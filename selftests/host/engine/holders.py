# SPDX-License-Identifier: GPL-2.0
"""Who ran during a wait: long waits, queues, interrupts, and single moments."""

import random
import unittest
from collections import Counter

from .machine import IDLE, Machine

US, MS = 1000, 1_000_000


def blame(result, victim):
    return {name: sum(waits.values())
            for name, waits in result.culprits[victim].items()}


def take_turns(m, now, turns, cpu=0):
    """A turn is a task and a length. Return the end, and each task's time."""
    held = Counter()
    for task, ns in turns:
        m.switch(now, task, "runnable", cpu)
        held[task] += ns
        now += ns
    return now, held


class Holders(unittest.TestCase):
    def assert_close(self, found, truth, share):
        """No stranger is named, and at most that share is misplaced."""
        self.assertLessEqual(set(found), {*truth, "(earlier)"})
        self.assertEqual(sum(found.values()), truth.total())
        self.assertLessEqual((Counter(found) - truth).total(),
                             share * truth.total(), (found, truth))

    def wait_through(self, before, during):
        m = Machine(IDLE)
        now, _ = take_turns(m, 0, before)
        m.wake(now, "victim", context="hrtimer")
        now, truth = take_turns(m, now, during)
        m.switch(now, "victim", "runnable")
        return blame(m.stop(now, "group=name", "memory=16M"), "victim"), truth

    def test_a_ticker_does_not_hide_the_spinner(self):
        ticks = [("spinner", 9950 * US), ("ticker", 50 * US)]
        for count in 40, 72, 5000:
            self.assert_close(*self.wait_through(
                [("x", 3 * MS), ("y", 4 * MS)] * 9, ticks * count), 0.001)

    def test_any_mix_of_a_few_roles(self):
        chance = random.Random(2)

        def turns(names, count):
            scale = chance.choice([US, 30 * US, MS])
            return [(names[i % len(names)], scale * chance.randint(1, 20))
                    for i in range(count)]

        for _ in range(20):
            self.assert_close(*self.wait_through(
                turns("abcd", chance.randint(1, 3000)),
                turns("efg", chance.randint(100, 3000))
                + turns("ab", chance.randint(0, 500))), 0.02)

    def test_of_many_roles_the_least_are_forgotten(self):
        found, truth = self.wait_through([], [
            turn for i in range(1000)
            for turn in [("hog", MS), (f"brief{i % 30}", 10 * US)]])
        self.assertEqual(found["hog"], truth["hog"])
        self.assert_close(found, truth, 0.01)

    def test_a_history_of_days(self):
        self.assert_close(*self.wait_through([], [
            ("xy"[i % 2], int(1.004 ** (8000 - i)))
            for i in range(8000)]), 0.001)

    def test_three_earlier_cpus_are_remembered(self):
        m = Machine("victim", "b", "c", "d", "e")
        m.switch(0, "a", "runnable")
        for cpu in range(1, 5):
            m.about(cpu * MS, "migrate", "victim", cpu)
        m.switch(5 * MS, "victim", cpu=4)
        self.assertEqual(blame(m.stop(5 * MS), "victim"), dict.fromkeys(
            ["(elsewhere)", *"bcde"], MS))


class Queues(unittest.TestCase):
    @staticmethod
    def wait_in(queue):
        m = Machine("a", "b")
        m.wake(0, "victim", context="hrtimer")
        m.about(0, "enqueue", "victim", queue, 3)
        m.switch(2 * MS, "c", cpu=1)
        m.switch(8 * MS, "victim")
        m.switch(9 * MS, IDLE)
        return m.stop(9 * MS)

    def test_each_cpu_could_have_emptied_a_shared_queue(self):
        result = self.wait_in(7)
        self.assertEqual(blame(result, "victim"),
                         {"a": 4 * MS, "b": MS, "c": 3 * MS})
        self.assertEqual(result.queues,
                         {("victim", "dsq:7"): (1, 8 * MS, 1, 3)})
        self.assertEqual(result.flows["end timer>victim"].queues,
                         {(1, "dsq:7"): (1, 8 * MS, 1, 3)})
        self.assertEqual(set(result.worst[0].cpus), {0, 1})

    def test_only_one_could_have_emptied_a_local_queue(self):
        result = self.wait_in(0)
        self.assertEqual(blame(result, "victim"), {"a": 8 * MS})
        self.assertEqual(list(result.queues), [("victim", "local")])
        self.assertEqual(set(result.worst[0].cpus), {0})

    def test_too_many_queues(self):
        m = Machine(IDLE)
        for queue in range(1, 1501):
            m.wake(100 * queue, "a", context="hrtimer")
            m.about(100 * queue, "enqueue", "a", queue << 33, 1)
            m.switch(100 * queue + 10, "a", "runnable")
            m.switch(100 * queue + 20, IDLE)
        result = m.stop(200 * US, "memory=64M")
        self.assertEqual(sum(row.ns for row in result.queues.values()), 15000)
        self.assertIn(("a", "dsq:0x200000000"), result.queues)
        self.assertIn(result.losses["other_queues"], range(476, 520))


class Slices(unittest.TestCase):
    def test_each_ending(self):
        m, now = Machine(IDLE), MS
        for leaving, ns in ("asleep", 1), ("yield", 2), ("runnable", 1), (
                "runnable", 4), ("runnable", 3):
            m.switch(now, "a", "runnable")
            m.switch(now + ns * MS, IDLE, leaving)
            now += 10 * MS
            m.wake(now, "a", context="hrtimer")
        self.assertEqual(m.stop(now, "decisions=1").slices, {
            ("a", "slept"): (1, MS, 3 * MS),
            ("a", "yielded"): (1, 2 * MS, 3 * MS),
            ("a", "cut_short"): (1, MS, 3 * MS),
            ("a", "expired"): (2, 7 * MS, 6 * MS)})


class Interrupts(unittest.TestCase):
    def test_they_nest_and_are_culprits(self):
        m = Machine(IDLE)
        m.tick(0, "a")
        m.wake(50, "b", context="hrtimer")
        for ms, level, name in ((1, "soft", "net"), (2, "hard", "disk"),
                                (3, "hard", "-"), (5, "soft", "-")):
            m.event(ms * MS, "interrupt", level, name)
        m.switch(9 * MS, "b")
        result = m.stop(9 * MS)
        self.assertEqual(result.interrupts, {("a", "irq:net"): (2, 3 * MS),
                                             ("a", "irq:disk"): (1, MS)})
        self.assertEqual(result.roles["a"].states["run"], 9 * MS - 10)
        self.assertEqual(result.flows["end timer>a"].causes, {
            (1, "interrupted", "irq:net"): 3 * MS,
            (1, "interrupted", "irq:disk"): MS})
        self.assertEqual(blame(result, "b"), {
            "a": 5 * MS - 50, "irq:net": 3 * MS, "irq:disk": MS})

    def test_a_late_timer(self):
        m = Machine("hog")
        m.exists("a", "asleep")
        m.event(3 * MS, "interrupt", "hard", "disk")
        m.event(6 * MS, "interrupt", "hard", "-")
        m.about(6 * MS, "waking", "a", context="hrtimer")
        m.about(6 * MS, "expiry", "a", MS, MS + 50 * US)
        m.about(6 * MS, "wakeup", "a", context="hrtimer")
        m.switch(6 * MS, "a", "runnable")
        m.switch(7 * MS, "hog")
        result = m.stop(7 * MS)
        flow = result.flows["end timer>a"]
        self.assertEqual(flow.hops, [{}, {"late": 5 * MS, "run": MS}])
        self.assertEqual(flow.causes, {
            (1, "late", "(its timer slack)"): 50 * US,
            (1, "late", "hog"): 1950 * US, (1, "late", "irq:disk"): 3 * MS})
        self.assertEqual(result.worst[0].hops[1].culprit, "irq:disk")
        self.assertEqual(result.roles["a"].states, {"sleep": 6 * MS, "run": MS})


class Moments(unittest.TestCase):
    @staticmethod
    def serve(m, now, waited, ran):
        m.wake(now, "a", context="hrtimer")
        m.switch(now + waited, "a", "runnable")
        m.switch(now + waited + ran, "hog")

    def test_the_slowest_is_not_the_most_delayed(self):
        m = Machine("hog")
        for i in range(40):
            self.serve(m, (1 + i) * 100 * MS,
                       *{30: (US, 16 * MS - US), 35: (7 * MS, MS)}.get(
                           i, (US, 9 * MS)))
        result = m.stop(5000 * MS)
        self.assertEqual((result.worst[0].total, result.delayed[0].total),
                         (16 * MS, 8 * MS))
        self.assertEqual(result.delayed[0].cpus, {0: [
            ("hog", 3599 * MS, 8 * MS, 8 * MS), ("a", 3607 * MS, MS, MS)]})

    def test_start_and_exit_give_way(self):
        m = Machine("hog")
        m.about(MS, "wakeup_new", "job")
        m.switch(2 * MS, "job", "runnable")
        m.switch(90 * MS, IDLE)
        m.switch(91 * MS, "hog", "runnable")
        self.assertEqual([one.total for one in m.stop(99 * MS).worst],
                         [89 * MS])
        self.serve(m, 100 * MS, MS, MS)
        self.assertEqual([one.total for one in m.stop(200 * MS).worst],
                         [2 * MS])

    def test_rising_latency_is_not_drawn_each_time(self):
        m = Machine("hog")
        for i in range(3000):
            self.serve(m, (1 + i) * 100 * US, 50 * US + i, US)
        result = m.stop(400 * MS)
        self.assertEqual(result.worst[0].total, 51 * US + 2999)
        ends = [one.end // (100 * US) for one in result.delayed]
        self.assertEqual([ends[0] - ends[1], ends[1] - ends[2]], [10, 10])

    def test_a_busy_moment_is_whole(self):
        m = Machine("hog")
        m.wake(0, "a", context="hrtimer")
        now, _ = take_turns(m, 0, [("x", 30 * US), ("y", 10 * US)] * 900)
        m.switch(now, "a", "runnable")
        m.switch(now + US, IDLE)
        slices = m.stop(now + US).worst[0].cpus[0]
        self.assertEqual([one.start for one in slices] + [now + US],
                         [0] + [one.start + one.ns for one in slices])
        self.assertEqual(slices[0].role, "x")
        self.assertAlmostEqual(slices[0].held / slices[0].ns, 0.75, delta=0.02)
