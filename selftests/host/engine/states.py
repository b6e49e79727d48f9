# SPDX-License-Identifier: GPL-2.0
"""States, roles, culprits and percentiles."""

import random
import unittest
from collections import Counter, defaultdict

from .machine import IDLE, Machine

US = 1000
MS = 1000 * US


class States(unittest.TestCase):
    def test_every_state(self):
        m = Machine("hog")
        m.wake(100, "a", lag=3, context="hrtimer")
        m.switch(110, "a", "runnable")
        m.switch(130, "hog", "runnable")
        m.switch(180, "a", "runnable")
        m.switch(200, "hog", "yield")
        m.switch(230, "a", "runnable")
        m.switch(235, "hog")
        result = m.stop(1000)
        a = result.roles["a"]
        self.assertEqual(a.states, {"sleep": 865, "waking": 3, "queue": 7,
                                    "run": 45, "preempt": 50, "yield": 30})
        self.assertEqual((a.switches, a.preemptions, a.yields), (3, 1, 1))
        self.assertEqual({name: hist[:2] for name, hist in a.hists.items()},
                         {"wakeup_latency": (1, 10), "preempt_wait": (1, 50),
                          "run_length": (3, 45)})
        self.assertEqual(result.edges, {"timer>a": (1, 0, 100, 3, 7)})

    def test_random_schedule_agrees_with_a_tally(self):
        rng = random.Random(1)
        m = Machine(IDLE, IDLE, IDLE)
        state = dict.fromkeys("abcdefgh", "sleep")
        tally, now = defaultdict(Counter), 0
        for task in state:
            m.exists(task, "asleep")
        for _ in range(5000):
            task, cpu = rng.choice("abcdefgh"), rng.randrange(3)
            if state[task] == "sleep":
                m.about(now, "waking", task, cpu=cpu,
                        context=rng.choice(["task"] * 9 + ["hrtimer"]))
                state[task] = "waking"
            elif state[task] == "waking":
                m.about(now, "wakeup", task, cpu=cpu)
                state[task] = "queue"
            elif state[task] != "run":
                leaving, after = rng.choice([
                    ("asleep", "sleep"), ("asleep", "sleep"),
                    ("runnable", "preempt"), ("yield", "yield")])
                if m.current[cpu]:
                    state[m.current[cpu]] = after
                m.switch(now, task, leaving, cpu)
                state[task] = "run"
            step = rng.randrange(1, 50 * US)
            now += step
            for task in state:
                tally[task][state[task]] += step
        result = m.stop(now, "memory=32M")
        self.assertEqual(result.losses, {})
        self.assertEqual(set(result.roles), set(state))
        for task, role in result.roles.items():
            self.assertEqual(role.states, tally[task])
            self.assertEqual(sum(role.states.values()), now)
            charged = sum(map(Counter, result.culprits[task].values()),
                          Counter())
            self.assertEqual(charged, {
                "wakeup": tally[task]["waking"] + tally[task]["queue"],
                "preempt": tally[task]["preempt"],
                "yield": tally[task]["yield"]})

    def test_life_is_from_fork_to_exit(self):
        m = Machine("a")
        m.about(100, "wakeup_new", "child")
        m.switch(130, "child")
        m.switch(200, IDLE, "dead")
        self.assertEqual(m.stop(1000).roles["child"].states,
                         {"queue": 30, "run": 70})

    def test_waking_before_the_switch_out(self):
        m = Machine("a", "b")
        m.about(100, "waking", "b")
        m.switch(120, IDLE, cpu=1)
        m.about(125, "wakeup", "b")
        m.switch(140, "b", "runnable", cpu=1)
        result = m.stop(200)
        self.assertEqual(result.roles["b"].states,
                         {"run": 180, "waking": 5, "queue": 15})
        self.assertEqual(result.edges, {"a>b": (1, 0, 0, 5, 15)})

    def test_wakeup_before_the_sleep(self):
        m = Machine("a", "b")
        m.wake(100, "b")
        m.switch(150, IDLE, cpu=1)
        result = m.stop(200)
        self.assertEqual(result.roles["b"].states, {"run": 150, "sleep": 50})
        self.assertEqual((result.edges, result.flows), ({}, {}))
        self.assertEqual(result.counters["woken_before_sleep"], 1)

    def test_clock_that_steps_back_is_held_and_counted(self):
        m = Machine(IDLE)
        m.wake(100, "a", lag=-5, context="hrtimer")
        m.switch(90, "a", "runnable")
        m.wake(80, "b")
        m.switch(150, "b")
        m.switch(140, IDLE)
        result = m.stop(200)
        self.assertEqual(result.roles["a"].states, {"sleep": 150, "run": 50})
        self.assertEqual(result.roles["b"].states, {"sleep": 150, "queue": 50})
        self.assertEqual(result.samples(), {"end timer>a>b": (1, 50)})
        self.assertEqual(result.counters["clock_clamps"], 5)

    def test_missed_wakeup_is_counted(self):
        m = Machine("a")
        m.switch(100, IDLE)
        m.switch(300, "a", "runnable")
        result = m.stop(400)
        self.assertEqual(result.roles["a"].states, {"run": 200, "sleep": 200})
        self.assertEqual(result.losses, {"missed_events": 1})

    def test_starved_tasks_are_still_waiting(self):
        m = Machine("hog")
        m.exists("old", "runnable")
        m.wake(1 * MS, "new", lag=5, context="hrtimer")
        m.event(3 * MS, "snapshot")
        live, final = m.replay(5 * MS)
        self.assertEqual((live.final, final.final), (False, True))
        for result, now in (live, 3 * MS), (final, 5 * MS):
            self.assertEqual(
                {name: (role.still_waiting, role.still_waiting_ns,
                        sum(role.states.values()))
                 for name, role in result.roles.items()},
                {"hog": (0, 0, now), "old": (1, now, now),
                 "new": (1, now - MS, now)})
        self.assertEqual(final.culprits, {"old": {"hog": {"preempt": 5 * MS}},
                                          "new": {"hog": {"wakeup": 4 * MS}}})

    def test_migration_marks_the_wait_that_it_ends(self):
        m = Machine("a", IDLE)
        m.switch(100, "hog", "runnable")
        m.about(120, "migrate", "a", 1)
        m.switch(170, "a", "runnable", cpu=1)
        m.switch(200, IDLE, cpu=1)
        m.about(300, "migrate", "a", 0)
        m.about(301, "migrate", "a", 1)
        m.tick(310, "a", cpu=1)
        m.about(400, "wakeup_new", "child", cpu=1)
        m.switch(410, "child")
        roles = m.stop(500).roles
        self.assertEqual(roles["a"].migrations, 3)
        self.assertEqual(roles["a"].hists["migrated_wait"][:2], (1, 70))
        self.assertNotIn("migrated_wait", roles["child"].hists)

    def test_percentiles_are_within_7_percent(self):
        rng = random.Random(2)
        m, now, samples = Machine(IDLE), 0, {}
        for bits in range(1, 44, 2):
            task = f"bits{bits}x"
            samples[task] = [int(2 ** rng.uniform(max(bits - 4, 0), bits))
                             for _ in range(200)]
            for ns in samples[task]:
                m.wake(now, task, context="hrtimer")
                now += ns
                m.switch(now, task, "runnable")
                m.switch(now, IDLE)
        result = m.stop(now, "group=name", "memory=8M")
        for task, values in samples.items():
            values.sort()
            for hist in (result.roles[task].hists["wakeup_latency"],
                         result.flows[f"end timer>{task}"].hists["flow_time"]):
                self.assertEqual(hist[:2], (200, sum(values)))
                for found, rank in zip(hist[2:], (100, 180, 198, 200)):
                    true = values[rank - 1]
                    self.assertAlmostEqual(found, true, delta=0.07 * true)


class Roles(unittest.TestCase):
    def roles(self, names, *args):
        m = Machine(IDLE)
        for tid, name in enumerate(names, start=1):
            m.exists(f"{name}#{tid}", "asleep")
        return {name: role.states["sleep"]
                for name, role in m.stop(1, *args).roles.items()}

    def test_numbers_and_ids_are_folded(self):
        folded = {
            "worker-*": ["worker-17", "worker-3", "worker-1-2"],
            "kworker/*": ["kworker/3:1H"], "kworker/u*": ["kworker/u8:2"],
            "x*enc": ["x264enc"], "cc*": ["cc1"], "thread*": ["thread123"],
            "*": ["42", "3fa9c2d1-77ab-4"],
            "pool-*-thread-*": ["pool-1-thread-2", "pool-10-thread-"],
            "conn-*": ["conn-6b8b4567", "conn-deadbeef", "conn-00000007",
                       "conn-0x7f3a", "conn-k3j9x", "conn-10.0.0.17"],
            "connection-*": ["connection-face", "connection-9f3a"],
            "task*": ["task3fa9c2d1"], "db.*.writer": ["db.12.writer"],
            **{name: [name] for name in (
                "BATCH", "dash-", "decode", "facade", "rss-feed", "\u00e9-a")}}
        names = sum(folded.values(), [])
        self.assertEqual(
            self.roles(names),
            {role.encode().decode("latin-1"): len(members)
             for role, members in folded.items()})
        self.assertEqual(len(self.roles(names, "group=name")), len(names))

    def test_task_cannot_take_a_reserved_name(self):
        names = ["timer", "(idle)", "(other)", "(short waits)", "irq:eth",
                 "softirq:RCU", "task:timer", ""]
        self.assertEqual(self.roles(names),
                         {f"task:{name}": 1 for name in names})

    def test_long_names_are_cut(self):
        self.assertEqual(self.roles(["n" * 80, "irq:" + "n" * 80]),
                         {"n" * 63: 1, "task:irq:" + "n" * 54: 1})

    def test_hop_takes_the_name_that_the_thread_gives_itself(self):
        m = Machine("main")
        m.about(100, "wakeup_new", "main#1")
        m.switch(110, "main#1")
        m.current[0] = "worker#1"
        m.switch(150, IDLE)
        self.assertEqual(m.stop(200).samples(), {"end main>worker": (1, 50)})


class Culprits(unittest.TestCase):
    def test_blame_goes_by_time_held(self):
        m = Machine("victim")
        m.switch(1 * MS, "x", "runnable")
        m.switch(10 * MS, "y")
        m.switch(10 * MS + 100 * US, "victim")
        result = m.stop(11 * MS, "-e", "long_wait=9050us", "pids=1000")
        self.assertEqual(result.culprits["victim"],
                         {"x": {"preempt": 9 * MS}, "y": {"preempt": 100 * US}})
        self.assertEqual(result.events, [
            ["preempt", 10100 * US, 9100 * US, 9 * MS, "victim", "x"]])

    def test_short_waits_and_idle(self):
        m = Machine(IDLE)
        for now, ns in (1 * MS, 50 * US - 1), (2 * MS, 50 * US):
            m.wake(now, "a", context="hrtimer")
            m.switch(now + ns, "a", "runnable")
            m.switch(now + 500 * US, IDLE)
        self.assertEqual(m.stop(3 * MS, "culprit_min=50us").culprits, {
            "a": {"(short waits)": {"wakeup": 50 * US - 1},
                  "(idle)": {"wakeup": 50 * US}}})

    def test_wait_on_another_cpu(self):
        m = Machine("victim", "y")
        m.switch(1 * MS, "x", "yield")
        m.about(4 * MS, "migrate", "victim", 1)
        m.switch(6 * MS, "victim", cpu=1)
        self.assertEqual(m.stop(7 * MS).culprits["victim"], {
            "x": {"yield": 3 * MS}, "y": {"yield": 2 * MS}})
