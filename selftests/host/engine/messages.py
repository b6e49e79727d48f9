# SPDX-License-Identifier: GPL-2.0
"""Messages and pauses, in schedules whose every nanosecond is known."""

import unittest

from .machine import IDLE, Machine

US = 1000
CLIENT, SERVER = 2, 3


class Messages(unittest.TestCase):
    def stop(self, machine):
        result = machine.stop(10_000 * US)
        self.assertEqual(result.losses, {})
        return result

    @staticmethod
    def known_reader():
        """The pipe 1 has been read by stage, which is now on other work."""
        m = Machine("stage", "source")
        m.event(10, "pipe", 1, 0, 8)
        m.event(20, "pipe", 1, 8, 0)
        return m

    def test_a_backlog_is_split_by_what_its_receiver_did(self):
        m = self.known_reader()
        m.event(100 * US, "pipe", 1, 0, 8, cpu=1)
        m.switch(400 * US, "hog", "runnable")
        m.switch(900 * US, "stage", "runnable")
        m.switch(1000 * US, IDLE)
        m.tick(1200 * US, "stage")
        m.event(1300 * US, "pipe", 1, 8, 0)
        m.switch(1350 * US, IDLE)
        result = self.stop(m)
        flow = result.flows["end source>stage"]
        self.assertEqual(flow.hops[1], {"backlog": 1200 * US, "run": 50 * US})
        self.assertEqual(flow.causes, {
            (1, "backlog_work", "stage"): 500 * US - 10,
            (1, "backlog_delay", "hog"): 500 * US,
            (1, "backlog_delay", "(short waits)"): 10,
            (1, "backlog_sleep", "timer"): 200 * US})
        self.assertEqual(result.channels["source>stage"], (1, 0, 8, 1200 * US))

    def test_a_message_is_received_with_its_last_byte(self):
        m = self.known_reader()
        m.event(100, "pipe", 1, 0, 30, cpu=1)
        m.event(200, "pipe", 1, 30, 35, cpu=1)
        for now, before, after in (300, 35, 25), (500, 25, 3), (900, 3, 0):
            m.event(now, "pipe", 1, before, after)
        self.assertEqual(self.stop(m).channels["source>stage"],
                         (2, 0, 35, 400 + 700))

    def test_a_batch_is_worked_off_in_turn(self):
        m = self.known_reader()
        m.event(100, "pipe", 1, 0, 8, cpu=1)
        m.event(200, "pipe", 1, 8, 16, cpu=1)
        m.switch(250, "sink", cpu=1)
        m.event(300, "pipe", 1, 16, 0)
        for now in 400, 700:
            m.event(now, "pipe", 2, 0, 8)
            m.event(now + 10, "pipe", 2, 8, 0, cpu=1)
        m.switch(720, IDLE, cpu=1)
        result = self.stop(m)
        self.assertEqual(result.channels["source>stage"], (2, 1, 16, 300))
        self.assertEqual(result.samples()["end source>stage>sink"],
                         (2, (710 - 100) + (720 - 200)))

    def test_an_event_loop_keeps_its_requests_apart(self):
        m = Machine("server", "a", "b")
        m.event(100, "send", CLIENT, 0, cpu=1)
        m.event(150, "send", CLIENT + 2, 0, cpu=2)
        m.event(200, "receive", SERVER, 0, 5, 5)
        m.event(300, "receive", SERVER + 2, 0, 5, 5)
        m.event(400, "send", SERVER + 2, 0)
        m.event(500, "send", SERVER, 0)
        m.event(600, "receive", CLIENT + 2, 0, 9, 9, cpu=2)
        m.event(900, "receive", CLIENT, 0, 9, 9, cpu=1)
        self.assertEqual(self.stop(m).samples(), {
            "end a>server>a": (1, 800), "end b>server>b": (1, 450)})

    def test_data_without_a_flow_starts_none(self):
        m = Machine("stage", "sink")
        m.event(10, "pipe", 1, 40, 48, cpu=1)
        m.event(100, "pipe", 1, 48, 40)
        m.event(200, "pipe", 2, 0, 8)
        m.event(300, "pipe", 2, 8, 0, cpu=1)
        m.switch(400, IDLE, cpu=1)
        result = self.stop(m)
        self.assertEqual(result.samples(), {})
        self.assertEqual(result.counters["unmatched_receives"], 1)

    def test_a_flow_survives_a_sleep_in_the_middle_of_its_work(self):
        m = Machine(IDLE)
        m.tick(100 * US, "a")
        m.switch(200 * US, IDLE, "io")
        m.hop(500 * US, "a", context="hardirq:nvme")
        m.switch(600 * US, "holder", "locked")
        m.hop(800 * US, "a")
        m.switch(900 * US, IDLE)
        result = self.stop(m)
        self.assertEqual(result.samples(), {"end timer>a": (1, 800 * US)})
        self.assertEqual(result.flows["end timer>a"].causes, {
            (1, "device", "irq:nvme"): 300 * US,
            (1, "blocked", "holder"): 200 * US})

    def test_an_edge_has_its_own_histogram(self):
        m = Machine(IDLE)
        for turn in range(200):
            m.wake(turn * 10 * US, "a", context="hrtimer")
            m.switch(turn * 10 * US + (4096 if turn == 7 else 128), "a")
            m.switch(turn * 10 * US + 5000, IDLE)
        hist = self.stop(m).spreads["edge", "timer>a"].hists["wait"]
        self.assertEqual(hist[:2], (200, 199 * 128 + 4096))
        self.assertAlmostEqual(hist.p99, 128, delta=128 / 16)
        self.assertAlmostEqual(hist.p100, 4096, delta=4096 / 16)
