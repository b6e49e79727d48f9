# SPDX-License-Identifier: GPL-2.0
"""Full tables, the memory budget, and CPUs that race."""

import itertools
import random
import unittest
from collections import Counter

from .machine import IDLE, Machine
from .results import Failed, snapshots

TIGHT = ("memory=3M", "group=name", "culprit_min=0")


def names(count):
    return [f"n{i}" for i in range(count)]


class Overflow(unittest.TestCase):
    """With no sweep, as when its worker gets no CPU; and with sweeps."""

    def flood(self, paths, *args, cpus=1):
        """Send a flow down each path, on the last CPU, and check the totals."""
        m, now, cpu = Machine(*[IDLE] * cpus), 0, cpus - 1
        for path in paths:
            for tid, name in enumerate(path, start=1):
                m.hop(now, f"{name}#{tid}", cpu,
                      "hrtimer" if tid == 1 else "task")
                now += 100
            m.switch(now, IDLE, cpu=cpu)
        for lag in "-s0", "-s50", "-s-1":
            result = m.stop(now, *TIGHT, lag, *args)
            self.check_totals(result, paths, now)
        return result

    def check_totals(self, result, paths, now):
        hops = sum(map(len, paths))
        self.assertEqual(result.time_in(), now * max(map(len, paths)))
        self.assertEqual(result.time_in("queue"), 10 * hops)
        self.assertEqual(result.time_in("run"), now - 10 * len(paths))
        self.assertEqual(sum(r.switches for r in result.roles.values()), hops)
        self.assertEqual(sum(e.count for e in result.edges.values()), hops)
        self.assertEqual(sum(e.queue for e in result.edges.values()), 10 * hops)
        self.assertEqual(tuple(map(sum, zip(*result.samples().values()))),
                         (len(paths), now))
        for path, count in Counter(map(tuple, paths)).items():
            flow = result.flows.get("end timer>" + ">".join(path))
            if flow:
                self.assertIn(count - flow.count, range(flow.most_in_other + 1))

    def test_names(self):
        result = self.flood([[name] for name in names(2000)])
        homeless = set(names(2000)) - set(result.names.values())
        self.assertTrue(homeless)
        self.assertGreaterEqual(result.losses["other_names"], len(homeless))

    def test_colliding_names_end_the_search(self):
        def slot(name):
            mix = 0
            for byte in name.encode():
                mix = (mix + byte) * 0x61c8864680b583eb % 2**64
            return (mix >> 32) % 1024

        alike = list(itertools.islice(
            (name for name in (f"c{i}" for i in itertools.count())
             if slot(name) == 700), 140))
        result = self.flood([[name] for name in [*alike, "innocent"]])
        known = set(result.names.values())
        self.assertIn("innocent", known)
        self.assertIn(len(known & set(alike)), range(120, 129))
        self.assertTrue(result.losses["other_names"])

    def test_roles(self):
        result = self.flood([[name] for name in names(200)] * 3)
        other = result.roles.pop("(other)")
        self.assertEqual({r.switches for r in result.roles.values()}, {3})
        # One update at the switch-in, one at the switch-out, one at the stop.
        self.assertEqual(result.losses["other_roles"], 2 * other.switches + 1)

    def test_edges_and_culprits(self):
        result = self.flood(list(itertools.product(names(45), repeat=2)))
        self.assertEqual(result.losses["other_edges"],
                         result.edges["(other)>(other)"].count)
        unnamed = {victim: row["(other)"]["wakeup"]
                   for victim, row in result.culprits.items()
                   if "(other)" in row}
        self.assertGreater(set(unnamed), {"(other)"})
        self.assertEqual(sum(unnamed.values()),
                         10 * result.losses["other_culprits"])

    def test_flows(self):
        result = self.flood(list(itertools.product(names(20), repeat=2)) * 2)
        samples, lost = result.samples(), result.losses["other_flows"]
        self.assertEqual(samples.pop("end (other)"), (lost, 200 * lost))
        self.assertEqual(set(samples.values()), {(2, 400)})

    def test_long_paths(self):
        rng = random.Random(3)
        paths = [rng.sample(names(25), 16) for _ in range(200)]
        result = self.flood([["short"], *paths, ["short"]])
        samples, lost = result.samples(), result.losses["other_flows"]
        self.assertEqual(samples.pop("end (other)"), (lost, 1600 * lost))
        # A path that has its row goes on.
        self.assertEqual(samples.pop("end timer>short"), (2, 200))
        self.assertLess(set(samples),
                        {"end timer>" + ">".join(path) for path in paths})

    def test_full_or_missing_pool_loses_nothing(self):
        paths = list(itertools.product(names(5), repeat=2)) * 2
        roomy = self.flood(paths, "memory=16M")
        self.assertEqual(roomy.counters["shared_updates"], 0)
        for result in (self.flood(paths, "-p1", cpus=2),
                       self.flood(paths, "-l", "max_tasks=80", cpus=64)):
            self.assertGreater(result.counters["shared_updates"], 0)
            self.assertEqual(result.losses, {})
            for table in "roles", "edges", "culprits", "flows":
                self.assertEqual(getattr(result, table), getattr(roomy, table))

    def test_task_table(self):
        m = Machine(IDLE)
        for i, task in enumerate(names(30) * 2):
            m.tick(100 * i, task)
            m.switch(100 * i + 50, IDLE)
        result = m.stop(6000, "max_tasks=16", "group=name")
        # The idle task has one slot. Each turn of the others is four events.
        self.assertEqual(result.losses, {"untracked_events": 15 * 2 * 4})
        self.assertEqual(
            {name: role.states for name, role in result.roles.items()},
            dict.fromkeys(names(15), {"run": 80, "queue": 20, "sleep": 5900}))

    def test_a_task_without_a_slot_runs_at_the_stop(self):
        m = Machine(IDLE)
        for i, task in enumerate(names(15)):
            m.tick(100 * i, task)
            m.switch(100 * i + 50, IDLE)
        m.switch(1600, "hog", "runnable")
        result = m.stop(2000, "max_tasks=16", "group=name")
        self.assertEqual(result.ran["(other)", 0, False], 400)

    def test_without_a_token_all_but_the_flow_is_counted(self):
        m, tasks = Machine(IDLE), names(63)
        # Each holds one token, and takes a second that awaits it.
        for task in tasks[1:]:
            m.wake(10, task, context="hrtimer")
        for task in tasks[1:]:
            m.about(20, "waking", task, context="hrtimer")
        m.tick(100, tasks[0])
        m.switch(200, IDLE)
        result = m.stop(300, "group=name", "memory=16M")
        self.assertEqual(result.losses, {"unfollowed_flows": 2 * 62 + 1 - 80})
        self.assertEqual(result.edges["timer>n0"], (1, 0, 100, 0, 10))
        self.assertEqual(result.samples(), {})

    def test_dead_tasks_make_room(self):
        m = Machine("shell")
        for tid in range(1, 501):
            m.about(100 * tid, "wakeup_new", f"job#{tid}")
            m.switch(100 * tid + 10, f"job#{tid}", "runnable")
            m.switch(100 * tid + 50, "shell", "dead")
        result = m.stop(60_000, "max_tasks=16")
        self.assertEqual(result.losses, {})
        self.assertEqual(result.roles["job"].states,
                         {"queue": 5000, "run": 20_000})


class Memory(unittest.TestCase):
    def test_budget_is_kept(self):
        for cpus, args in itertools.product(
                (1, 2, 64, 512), ([], ["-l"], ["-l", "max_tasks=16"])):
            with self.subTest(cpus=cpus, args=args):
                text = (f"0\t{cpus - 1}\ttask\t1\t"
                        "switch\ta\tasleep\t2\tb\n9\t0\ttask\t0\tstop\n")
                result, = snapshots("replay", f"-c{cpus}", *args, text=text)
                self.assertEqual(result.roles["b"].states, {"run": 9})
                self.assertLessEqual(result.allocated, result.reported_memory)
                self.assertLessEqual(result.reported_memory, result.budget)
                self.assertLessEqual(result.budget,
                                     (64 + 2.6 * max(cpus - 4, 0)) * 2**20)

    @staticmethod
    def roles_on_the_last_of(cpus, count):
        m = Machine(*[IDLE] * cpus)
        for i, name in enumerate(names(count)):
            m.hop(100 * i, f"{name}#1", cpus - 1, "hrtimer")
            m.switch(100 * i + 50, IDLE, cpu=cpus - 1)
        return m.stop(10000, "group=name", "memory=auto", "max_tasks=auto")

    def test_each_cpu_has_its_own_rows_by_default(self):
        for cpus, count in (64, 100), (512, 30):
            result = self.roles_on_the_last_of(cpus, count)
            self.assertEqual(
                (result.losses, result.counters["shared_updates"]), ({}, 0))

    def test_540M_loses_nothing_on_512_cpus(self):
        result = self.roles_on_the_last_of(512, 100)
        self.assertLessEqual(result.budget, 540 * 2**20)
        self.assertEqual(result.losses, {})
        self.assertEqual([result.roles[name].states["run"]
                          for name in names(100)], [40] * 100)

    def test_any_allocation_may_fail(self):
        m = Machine("a", IDLE)
        m.hop(100, "b")
        m.switch(150, IDLE)
        for granted in range(100):
            try:
                result = m.stop(200, f"-f{granted}")
                break
            except Failed as failure:
                self.assertEqual(str(failure), "replay: out of memory\n")
        self.assertGreater(granted, 10)
        self.assertEqual(result.samples(), {"end a>b": (1, 50)})


class Races(unittest.TestCase):
    def test_same_keys_get_one_row_and_exact_sums(self):
        result, = snapshots("stress")
        roles, count = [f"name{i}" for i in range(1, 101)], 4 * 500
        self.assertEqual(result.losses, {})
        self.assertEqual({name: r.switches for name, r in result.roles.items()},
                         dict.fromkeys(roles, count))
        self.assertEqual({name: e.count for name, e in result.edges.items()},
                         {f"timer>{role}": count for role in roles})
        self.assertEqual(result.samples(), {
            f"end timer>{role}": (count, 7 * count) for role in roles})

    def test_sweeps_beside_writers_keep_every_sum(self):
        result, = snapshots("stress", "50")
        count, passing = 4 * 500, 4 * 100 * 50
        self.assertGreater(result.counters["sweeps"], 2)
        for rows in ([role.switches for role in result.roles.values()],
                     [edge.count for edge in result.edges.values()],
                     [flow.count for flow in result.flows.values()]):
            self.assertEqual(sum(rows), 100 * count + passing)
        self.assertEqual(sum(flow.total for flow in result.flows.values()),
                         7 * (100 * count + passing))
        for name in {f"name{i}" for i in range(1, 101)} & set(result.roles):
            role = result.roles[name]
            self.assertIn(count - role.switches, range(role.most_in_other + 1))
