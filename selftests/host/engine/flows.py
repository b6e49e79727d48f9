# SPDX-License-Identifier: GPL-2.0
"""The flow rules. A path maps to its number of samples and their total."""

import string
import unittest

from .machine import IDLE, Machine


class FlowRules(unittest.TestCase):
    def expect(self, machine, samples, *args):
        result = machine.stop(100_000, *args)
        self.assertEqual(result.samples(), samples)
        self.assertEqual(result.losses, {})
        return result

    def test_interrupt_starts_a_flow(self):
        for context, origin in (("hrtimer", "timer"), ("hardirq", "irq:other"),
                                ("hardirq:eth0", "irq:eth0")):
            m = Machine(IDLE)
            m.tick(10, "spinner")
            m.wake(100, "a", context=context)
            m.switch(110, "a")
            m.switch(200, IDLE)
            result = self.expect(m, {"end timer>spinner": (1, 100),
                                     f"end {origin}>a": (1, 100)})
            self.assertNotIn("spinner>a", result.edges)

    def test_task_without_a_flow_starts_one(self):
        m = Machine("a")
        m.hop(100, "b")
        m.switch(150, IDLE)
        self.expect(m, {"end a>b": (1, 50)})

    def test_fork_starts_a_flow(self):
        m = Machine(IDLE)
        m.tick(100, "a")
        m.about(150, "wakeup_new", "child")
        m.switch(170, "child")
        m.switch(200, IDLE, "dead")
        self.expect(m, {"end timer>a": (1, 70), "end a>child": (1, 50)})

    def softirq(self, vector, *raisers):
        m = Machine(IDLE)
        m.tick(100, "a")
        for context in raisers:
            m.event(120, "softirq_raise", vector, context=context)
        m.event(130, "softirq_entry", vector, context="softirq")
        m.hop(140, "b", context="softirq")
        m.switch(200, IDLE)
        return m

    def test_softirq_counts_as_the_task_that_raised_it(self):
        for raisers in ["task"], ["task", "task"]:
            self.expect(self.softirq("NET_RX", *raisers),
                        {"end timer>a>b": (1, 100)})

    def test_softirq_with_another_raiser_is_an_origin(self):
        for raisers in ([], ["hardirq"], ["task", "hardirq"],
                        ["hardirq", "task"]):
            self.expect(self.softirq("NET_RX", *raisers),
                        {"end timer>a": (1, 50),
                         "end softirq:NET_RX>b": (1, 60)})

    def test_timer_softirqs_are_the_timer(self):
        for vector in "TIMER", "HRTIMER":
            self.expect(self.softirq(vector, "hardirq"),
                        {"end timer>a": (1, 50), "end timer>b": (1, 60)})

    def test_flow_is_copied_to_each_wakee_and_prefix_has_no_sample(self):
        m = Machine(IDLE)
        m.tick(100, "a")
        m.wake(120, "b")
        m.wake(130, "c")
        m.switch(140, "b")
        m.switch(160, "c")
        m.switch(200, IDLE)
        self.expect(m, {"end timer>a>b": (1, 60), "end timer>a>c": (1, 100)})

    def test_flow_is_dropped_after_waking_one_task_twice(self):
        m = Machine(IDLE, IDLE)
        m.tick(100, "a")
        for now in 120, 140:
            m.wake(now, "b")
            m.switch(now + 5, "b", "runnable", cpu=1)
            m.switch(now + 10, IDLE, cpu=1)
        m.hop(160, "c")
        m.switch(200, IDLE)
        self.expect(m, {"end timer>a>b": (2, 30 + 50), "end a>c": (1, 40)})

    def preempted_by_wakee(self):
        m = Machine("a")
        m.wake(100, "w#1")
        m.switch(110, "w#1", "runnable")
        return m

    def test_hand_back_is_a_reply(self):
        m = self.preempted_by_wakee()
        m.switch(150, "a")
        m.wake(170, "w#1")
        result = self.expect(m, {"loop a>w": (1, 70)})
        self.assertEqual(result.flows["loop a>w"].hops,
                         [{"run": 20}, {"queue": 10, "run": 40}])
        self.assertEqual(result.edges["w>a"], (0, 1, 0, 0, 0))

    def test_hand_back_must_be_direct(self):
        m = self.preempted_by_wakee()
        m.switch(150, "third")
        m.switch(160, "a")
        m.wake(170, "w#1")
        self.expect(m, {"end a>w": (1, 50)})

    def test_hand_back_needs_the_wakee_to_have_preempted(self):
        m = Machine("a")
        m.wake(100, "w")
        m.switch(105, "third", "runnable")
        m.switch(110, "w")
        m.switch(150, "a")
        m.wake(170, "w")
        self.expect(m, {"end a>w": (1, 50)})

    def test_hand_back_goes_only_to_the_waker(self):
        m = Machine("a")
        m.wake(100, "w", context="hrtimer")
        m.switch(110, "w", "runnable")
        m.switch(150, "a")
        m.hop(170, "z")
        m.switch(200, IDLE)
        self.expect(m, {"end timer>w": (1, 50), "end a>z": (1, 30)})

    def test_no_hand_back_to_a_waker_that_has_other_work(self):
        m = Machine("a")
        m.hop(100, "w")
        m.wake(110, "a", context="hrtimer")
        m.switch(120, "a", "runnable")
        m.switch(130, "w", "runnable")
        m.switch(150, "a")
        m.hop(170, "w")
        m.switch(200, IDLE)
        result = self.expect(m, {"end a>w": (1, 50), "end timer>a>w": (1, 90)})
        self.assertNotIn("w>a", result.edges)

    def test_end_leaves_out_a_trailing_hand_back(self):
        m = self.preempted_by_wakee()
        m.switch(150, "a")
        m.switch(190, IDLE)
        self.expect(m, {"end a>w": (1, 50)})

    def test_fan_out_is_no_loop(self):
        m = self.preempted_by_wakee()
        m.switch(150, "a")
        m.hop(170, "w#2")
        m.switch(200, IDLE)
        self.expect(m, {"end a>w": (2, 50 + 30)})

    def test_each_lap_is_one_sample(self):
        m = Machine("b")
        for i, task in enumerate("cabcabc", start=1):
            m.hop(100 * i, task)
        self.expect(m, {"loop a>b>c": (2, 600)})

    def test_loop_leaves_out_what_led_to_it(self):
        m = Machine(IDLE)
        m.tick(100, "a")
        for now, task in (200, "b"), (230, "a"), (270, "b"):
            m.hop(now, task)
        self.expect(m, {"loop a>b": (1, 70)})

    def test_loop_is_sampled_once_and_the_waker_keeps_its_flow(self):
        m = Machine("a")
        m.hop(100, "w#1")
        m.hop(200, "a")
        m.wake(300, "w#2")
        m.wake(320, "w#3")
        m.hop(340, "z")
        m.switch(400, IDLE)
        self.expect(m, {"loop a>w": (1, 200), "end a>w>a>z": (1, 300)})

    def test_loop_needs_the_same_task(self):
        m = Machine("a#1")
        for now, task in (100, "b"), (200, "a#2"), (300, "b"):
            m.hop(now, task)
        m.switch(400, IDLE)
        self.expect(m, {"end a>b>a>b": (1, 300)})

    def test_loops_are_rotated_and_merged(self):
        m = Machine("a#1", "b#3")
        for now, task in (100, "b#2"), (130, "a#1"), (200, "b#2"):
            m.hop(now, task)
        for now, task in (1000, "a#4"), (1300, "b#3"), (1400, "a#4"):
            m.hop(now, task, cpu=1)
        result = self.expect(m, {"loop a>b": (2, 500)})
        self.assertEqual(result.flows["loop a>b"].hops,
                         [{"queue": 20, "run": 350}, {"queue": 20, "run": 110}])

    def chain(self, wakeups):
        m = Machine("a")
        for i in range(1, wakeups + 1):
            m.hop(100 * i, string.ascii_lowercase[i])
        m.switch(100 * (wakeups + 1), IDLE)
        return m

    def test_cut_comes_after_16_hops(self):
        path = ">".join(string.ascii_lowercase[:17])
        self.expect(self.chain(16), {f"end {path}": (1, 1600)})
        self.expect(self.chain(18), {f"cut {path}": (1, 1600),
                                     "end q>r>s": (1, 200)})

    def test_from_starts_flows_at_a_role(self):
        self.expect(self.chain(4), {"end c>d>e": (1, 200)}, "from=c")

    def test_from_loops_only_at_its_origin(self):
        m = Machine("a")
        for i, task in enumerate("bcdcdbc", start=1):
            m.hop(100 * i, task)
        self.expect(m, {"loop b>c>d>c>d": (1, 500)}, "from=b")

    def test_sample_is_split_by_hop_and_state(self):
        m = Machine(IDLE)
        m.wake(100, "a", lag=3, context="hrtimer")
        m.switch(110, "a", "runnable")
        m.switch(130, "hog", "runnable")
        m.switch(180, "a", "runnable")
        m.wake(200, "b", lag=5)
        m.switch(216, "b")
        m.switch(220, "hog", "yield")
        m.switch(250, "b", "runnable")
        m.switch(263, "hog")
        result = self.expect(m, {"end timer>a>b": (1, 163)}, "-e")
        self.assertEqual(result.flows["end timer>a>b"].hops, [
            {}, {"waking": 3, "queue": 7, "preempt": 50, "run": 40},
            {"waking": 5, "queue": 11, "yield": 30, "run": 17}])
        self.assertEqual(result.events,
                         [["end", 263, 163, 76, "timer", "a", "b"]])
        self.assertEqual(m.stop(300, "-e", "slow_flow=164ns").events, [])

    def test_rare_paths_rank_last(self):
        m, now = Machine(IDLE), 0
        for task, count, ns in ("rare", 19, 900), ("b", 20, 50), ("c", 21, 60):
            for _ in range(count):
                now += 1000
                m.tick(now, task)
                m.switch(now + ns, IDLE)
        flows = m.stop(100_000).flows
        self.assertEqual(
            [(path, flow.first_edge_count) for path, flow in flows.items()],
            [("end timer>c", 21), ("end timer>b", 20), ("end timer>rare", 19)])

    def test_filter_goes_by_the_wakee(self):
        m = Machine(IDLE)
        m.tick(100, "out#1")
        m.hop(200, "in#2")
        m.about(220, "wakeup_new", "child#3")
        m.hop(230, "out#1")
        m.switch(260, "child#3")
        m.switch(300, IDLE)
        result = self.expect(m, {"end out>in": (1, 40),
                                 "end in>child": (1, 80)}, "pids=2")
        self.assertEqual(set(result.roles), {"in", "child"})
        self.assertEqual(set(result.edges), {"out>in", "in>child"})
