# SPDX-License-Identifier: GPL-2.0
"""What matters keeps its row, whenever it began. The sizes are the defaults."""

import random
import unittest

from .machine import IDLE, Machine

DEFAULTS = ("memory=auto", "max_tasks=auto")
REQUEST = "end timer>client>server"


def word(number):
    """A name without digits, which would be folded."""
    return "job" + str(number).translate(
        str.maketrans("0123456789", "ghijklmnop"))


class Crowd(Machine):
    """Each flow takes 100 ns for each of its tasks."""

    def __init__(self):
        super().__init__(IDLE)
        self.now = self.flows = self.hops = self.names = 0

    def send(self, *path, ending="asleep"):
        for place, task in enumerate(path):
            self.hop(self.now, task, 0, "task" if place else "hrtimer")
            self.now += 100
        self.switch(self.now, IDLE, ending)
        self.flows += 1
        self.hops += len(path)

    def requests(self, count):
        for _ in range(count):
            self.send("client", "server")

    def short_lives(self, count):
        for _ in range(count):
            self.names += 1
            self.send(f"{word(self.names)}#7", ending="dead")

    def snapshot(self):
        self.event(self.now, "snapshot")


class Eviction(unittest.TestCase):
    def check(self, crowd, requests, *args, most_missed):
        result = crowd.stop(crowd.now, *DEFAULTS, *args)
        self.assertTrue({"other_roles", "other_flows"} & set(result.losses))
        self.assertEqual(tuple(map(sum, zip(*result.samples().values()))),
                         (crowd.flows, crowd.now))
        self.assertEqual(result.time_in("run"), crowd.now - 10 * crowd.flows)
        self.assertEqual(sum(edge.count for edge in result.edges.values()),
                         crowd.hops)
        self.assertLessEqual(result.allocated, 64 << 20)

        flow, server = result.flows[REQUEST], result.roles["server"]
        self.assertEqual(flow.total, 200 * flow.count)
        for count, row in (flow.count, flow), (server.switches, server):
            self.assertIn(requests - count, range(row.most_in_other + 1))
            self.assertLessEqual(row.most_in_other, most_missed)
        return result

    def test_after_3000_short_lived_names(self):
        crowd = Crowd()
        crowd.short_lives(3000)
        crowd.requests(100)
        for lag in "-s0", "-s100", "-s-1":
            self.check(crowd, 100, lag, most_missed=40)

    def test_after_random_paths(self):
        rng, crowd = random.Random(1), Crowd()
        for _ in range(3000):
            crowd.send(*rng.sample([word(i) for i in range(10)], 5))
        crowd.requests(100)
        for lag in "-s0", "-s100", "-s-1":
            self.check(crowd, 100, lag, most_missed=40)

    def test_a_name_a_second_for_a_day(self):
        """The workload begins in the last hour, and has 1.2% of the flows."""
        crowd = Crowd()
        crowd.short_lives(23 * 3600)
        for _ in range(360):
            crowd.short_lives(10)
            crowd.requests(3)
        result = self.check(crowd, 1080, "-s20", most_missed=crowd.flows // 100)
        self.assertNotIn("other_names", result.losses)
        self.assertLess(result.counters["sweeps"], 30)
        self.assertLess(result.flows["end (other)"].most_in_other,
                        crowd.flows // 100)

    def test_an_early_row_stays_whole(self):
        crowd = Crowd()
        crowd.requests(300)
        crowd.short_lives(20_000)
        result = self.check(crowd, 300, most_missed=0)
        self.assertGreater(result.counters["sweeps"], 1)
        self.assertEqual(result.flows[REQUEST].tail, (3, 600))
        self.assertEqual([hop.role for hop in result.worst[0].hops],
                         ["timer", "client", "server"])

    def test_rows_that_are_all_busy_are_not_traded(self):
        crowd = Crowd()
        for _ in range(30):
            for number in range(600):
                crowd.send(word(number))
        result = crowd.stop(crowd.now, *DEFAULTS)
        whole = [role for role in result.roles.values() if role.switches == 30]
        self.assertIn("other_roles", result.losses)
        self.assertGreater(len(whole), 350)

    def test_a_late_hog_has_its_row(self):
        """It is never switched out, and so has a single sample."""
        crowd = Crowd()
        crowd.short_lives(3000)
        crowd.hop(crowd.now, "hog", 0, "hrtimer")
        result = crowd.stop(crowd.now + 10**9, *DEFAULTS, "-s-1")
        self.assertEqual(result.roles["hog"].states["run"], 10**9 - 10)
