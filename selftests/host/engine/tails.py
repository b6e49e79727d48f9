# SPDX-License-Identifier: GPL-2.0
"""A flow's slowest samples, and the culprits of each hop."""

import unittest

from .machine import IDLE, Machine

PATH = "end timer>a>b"
SPACING = 1_000_000


def item(m, now, holders=(), work=100):
    """timer > a > b, where b waits behind each (task, ns) in turn."""
    m.tick(now, "a")
    m.wake(now + 100, "b")
    now += 110
    leaving = "asleep"
    for holder, ns in holders:
        m.switch(now, holder, leaving)
        now, leaving = now + ns, "runnable"
    m.switch(now, "b", leaving)
    m.switch(now + work, IDLE)


def flows(items, *args):
    m = Machine(IDLE)
    for number, (holders, work) in enumerate(items):
        item(m, number * SPACING, holders, work)
    return m.stop(len(items) * SPACING, "culprit_min=1us", *args)


class Tail(unittest.TestCase):
    def test_the_slowest_have_their_own_split_and_culprit(self):
        usual, rare = ([("hog", 2000)], 100), ([("stall", 90_000)], 100)
        flow = flows([usual] * 99 + [rare] + [usual] * 99 + [rare]).flows[PATH]
        self.assertEqual(flow.tail, (2, 2 * 90_210))
        self.assertEqual(flow.tail_hops, [
            {}, {"run": 180, "queue": 20}, {"run": 200, "queue": 2 * 90_010}])
        self.assertEqual(flow.culprits, {
            (1, "wakeup", "(short waits)"): 200 * 10,
            (2, "wakeup", "a"): 200 * 10, (2, "wakeup", "hog"): 198 * 2000,
            (2, "wakeup", "stall"): 2 * 90_000})
        self.assertEqual(flow.tail_culprits, {
            (1, "wakeup", "(short waits)"): 20, (2, "wakeup", "a"): 20,
            (2, "wakeup", "stall"): 2 * 90_000})

    def test_a_bucket_is_shared_evenly(self):
        flow = flows([((), 100)] * 290 + [((), 5000)] * 9
                     + [((), 70_000)]).flows[PATH]
        self.assertEqual(flow.tail, (3, 2 * 5110 + 70_110))

    def test_the_shares_of_many_culprits_add_up(self):
        """A seventh of 70,000 ns is a whole number; one of 1,000 is not."""
        items = [((), 100)] * 93 + [
            ([(f"hog{10 * turn + number}", 1000) for number in range(10)], 100)
            for turn in range(7)]
        flow = flows(items, "group=name", "memory=96M",
                     "max_tasks=128").flows[PATH]
        shares = [ns for (_, _, name), ns in flow.tail_culprits.items()
                  if name.startswith("hog")]
        self.assertEqual((len(shares), set(shares), sum(shares)),
                         (70, {142, 143}, 10_000))

    def test_too_few_samples_have_none(self):
        self.assertIsNone(flows([((), 100)] * 99).flows[PATH].tail)

    def test_a_hop_with_too_many_culprits_does_not_call_the_rest_short(self):
        m = Machine(IDLE)
        m.tick(0, "a")
        for number in range(72):
            m.switch(1000 + 3000 * number, f"hog{number}", "runnable")
            m.switch(3000 + 3000 * number, "a", "runnable")
        m.switch(250_000, IDLE)
        # There is a row for each hog behind each other.
        result = m.stop(250_000, "culprit_min=1us", "group=name", "memory=96M",
                        "max_tasks=128")
        culprits = result.flows["end timer>a"].culprits
        self.assertEqual(culprits[1, "preempt", "hog63"], 2000)
        self.assertEqual(culprits[1, "preempt", "(other)"], 8 * 2000)
        self.assertEqual(result.losses, {"crowded_flows": 1})

    def test_brief_culprits_make_room_for_a_long_one(self):
        m = Machine(IDLE)
        m.tick(0, "a")
        for turn in range(3):
            now = 1000 + 3000 * turn
            m.switch(now, f"brief{25 * turn}", "runnable")
            for number in range(1, 25):
                m.switch(now + 100 * number, f"brief{25 * turn + number}")
            m.switch(now + 2500, "a")
        m.switch(9900, "hog", "runnable")
        m.switch(99_900, "a")
        m.switch(100_000, IDLE)
        result = m.stop(100_000, "culprit_min=1us", "group=name", "memory=32M",
                        "max_tasks=128")
        culprits = result.flows["end timer>a"].culprits
        self.assertEqual((culprits[1, "preempt", "hog"],
                          culprits[1, "preempt", "(short waits)"],
                          result.losses), (90_000, 12 * 100, {}))

    def test_culprits_turn_with_a_loop(self):
        m, now = Machine("z"), 0
        for _ in range(10):
            m.hop(now, "y")
            m.wake(now + 100, "z")
            m.switch(now + 100, "hog")
            m.switch(now + 5100, "z", "runnable")
            now += 6000
        flow = m.stop(now, "culprit_min=1us").flows["loop y>z"]
        self.assertEqual(flow.culprits, {
            (0, "wakeup", "(short waits)"): 10 * flow.count,
            (1, "wakeup", "hog"): 5000 * flow.count})
