# SPDX-License-Identifier: GPL-2.0
"""What the verdict of `schedflow compare` rests on, and when there is none."""

import json
import re

from test_command import (COUNTER, EDGE, FLOW, HOG, MS, NAME, OPTION, SINK,
                          SOURCE, TIMER, US, hist, hop, name, pair, record,
                          role)
from test_compare import CompareTest, chain, five, run_file
from test_decisions import BACKLOG, WASTE, waits

OTHER, RCU, RCU_THREAD = 1, 30, 31
OF_USER, OF_KERNEL = 1, 2
NOISE = (0, 2, 1, 4, 3)
TIMED = {"stopped_by": "duration"}
BACKLOGGED = record(BACKLOG, "4I4Q", 0, SINK, SOURCE, 0, 75, 100, MS, 50 * MS)


def waiter(count, wait_ns):
    """A task with waits but no flow."""
    return [name(TIMER, b"timer"), name(HOG, b"cc"),
            role(HOG, count, run=500 * MS, queue=count * wait_ns),
            hist(0, (wait_ns, count)),
            record(EDGE, "II5Q", TIMER, HOG, count, 0, 0, 0, count * wait_ns)]


def flow_of(origin, task, count, ns):
    return [role(task, count, queue=count * ns), hist(0, (ns, count)),
            record(EDGE, "II5Q", origin, task, count, 0, 0, 0, count * ns),
            record(FLOW, "II3Q", 0, 2, count, count * ns, count), hop(origin),
            hop(task, queue=count * ns), hist(4, (ns, count))]


def figure(value, unit, place="", **more):
    parts = {"pattern": "p99: (.*)", "unit": unit, **more}
    return {f"metric{place}": value,
            **{f"metric{place}_{key}": text for key, text in parts.items()}}


class VerdictTest(CompareTest):
    def status(self, before, after, *flags):
        return self.compare(before, after, *flags).returncode

    def verdict(self, before, after):
        done = self.compare(before, after, "--json")
        return json.loads(done.stdout)["verdict"]


class WhatDecides(VerdictTest):
    def test_elapsed_time_rather_than_the_mean_wait(self):
        """As make -j4 under FIFO: fewer waits, each of them longer."""
        result, text = self.both(*(
            [run_file(waiter(count, wait + noise * US), (ms + noise) * MS,
                      label=label) for noise in NOISE]
            for label, count, wait, ms in [("default", 900, MS, 589),
                                           ("fifo", 200, 4500 * US, 590)]))
        self.assertEqual((result["verdict"], result["decided_by"]),
                         ("same", "workload"))
        self.assertIn("fifo is the same as default: elapsed time went from "
                      "591 ms to 592 ms (+0.2%). 5 runs each.", text)
        self.assertEqual(result["whole"]["delay"]["outcome"], "worse")
        self.assertAlmostEqual(result["whole"]["total_delay"]["after"],
                               900.4 * MS, -3)

    def test_the_benchmarks_figure_rather_than_its_flows(self):
        result, text = self.both(
            five(info={"workload": "schbench -m 2", "label": "eevdf",
                       **figure(1680, "usec", name="wakeup p99")}),
            five(queue=9 * MS,
                 info={"workload": "schbench -m 2", "label": "fifo",
                       **figure(160, "usec", name="wakeup p99")}))
        self.assertEqual((result["verdict"], result["decided_by"]),
                         ("better", "figures"))
        self.assertTrue(text.startswith(
            "fifo is better than eevdf: schbench's wakeup p99 fell from "
            "1.68 ms to 160 us (-90%). 5 runs each. With no say in the "
            "verdict: the mean of timer > source > sink rose"), text)

    def test_each_figure_has_its_direction(self):
        sides = [five(info={**figure(latency, "us"),
                            **figure(rate, "ops/s", 2, name="rate")})
                 for latency, rate in [(100, 60.12e6), (50, 30e6)]]
        result, text = self.both(*sides)
        self.assertEqual(result["verdict"], "mixed")
        self.assertIn("p99 fell from 100 us to 50.0 us (-50%), but the "
                      "benchmark's rate fell from 60.12M ops/s to 30M ops/s",
                      text)
        self.assertEqual(
            self.both(*sides, "--better", "rate=lower")[0]["verdict"], "better")
        for measure, status in ("p99", 0), ("rate", 1), ("metric2", 1):
            self.assertEqual(self.status(*sides, "--fail-above", "5",
                                         "--measure", measure), status)
        self.assert_refused(self.compare(*sides, "--better", "lower"), "=lower")
        self.assert_refused(
            self.compare(*sides, "--fail-above=5", "--measure=x"), "not one of")

    def test_units_are_converted(self):
        before = five(info=figure(951.00, "us"))
        result, text = self.both(before, five(info=figure(2.51, "ms")))
        self.assertEqual(result["verdict"], "worse")
        self.assertIn("rose from 951 us to 2.51 ms", text)
        self.assert_refused(self.compare(before, five(info=figure(2, "MB/s"))),
                            "is in 'MB/s', but an earlier run's in 'us'")

    def test_housekeeping_has_no_say(self):
        def side(rcu_ns, flags):
            return [run_file(
                [*flow_of(RCU, RCU_THREAD, 1000, rcu_ns + noise * US),
                 *chain(MS + noise * US), name(RCU, b"softirq:RCU"),
                 record(NAME, "II64s", RCU_THREAD, flags, b"rcu_preempt")],
                **TIMED) for noise in NOISE]

        # Format 1 has no flags, so there the name tells.
        for flags, verdict in [(OF_KERNEL, "same"), (0, "same"),
                               (OF_USER, "worse")]:
            sides = side(MS, flags), side(9 * MS, flags)
            self.assertEqual(self.verdict(*sides), verdict)
            self.assertEqual(self.status(*sides, "--fail-above=5"),
                             verdict == "worse")

    def test_waits_decide_only_where_nothing_else_can_and_say_so(self):
        for info in TIMED, {"workload": "/bin/sleep 1"}:
            result, text = self.both(*(
                [run_file(waiter(900, wait + noise * US), **info)
                 for noise in NOISE] for wait in (MS, 3 * MS)))
            self.assertEqual((result["verdict"], result["decided_by"]),
                             ("worse", "waits"))
            self.assertIn("This rests on waits alone", text)

    def test_an_idle_cpu_is_a_headline_however_noisy_its_total(self):
        _, text = self.both(*(
            [run_file([pair(OPTION, b"decisions", b"1"), *waiter(count, MS),
                       waits(WASTE, HOG, 1, 0, 1, count * share * MS // 100)],
                      label=label) for count in (100, 900, 50, 2000, 300)]
            for label, share in [("eevdf", 4), ("lazy", 98)]))
        self.assertIn("lazy leaves a CPU idle during 98% of the waits, "
                      "against 4% under eevdf.", text.split("Changed:")[0])


class NoVerdict(VerdictTest):
    def test_few_runs_are_not_the_same(self):
        def side(*waits_ms):
            return [run_file(waiter(900, int(ms * MS)), **TIMED)
                    for ms in waits_ms]

        result, text = self.both(side(2, 4), side(60, 84))
        runs = result["runs_needed"]
        self.assertEqual((result["verdict"], result["conclusive"]),
                         ("inconclusive", False))
        self.assertIn(f"About {runs} of each would settle it", text)
        # That many runs, as widely spread, do settle it.
        spread = [(-1) ** run for run in range(runs)]
        self.assertEqual(
            self.verdict(side(*(3 + sign for sign in spread)),
                         side(*(72 + 12 * sign for sign in spread))), "worse")

        result, _ = self.both(side(3), side(72))
        self.assertEqual((result["verdict"], result["runs_needed"]),
                         ("inconclusive", 5))

    def test_the_same_rules_out_a_change_that_matters(self):
        for step, verdict in (1, "same"), (30, "inconclusive"):
            sides = [[run_file(waiter(900, MS), (1000 + step * noise) * MS)
                      for noise in NOISE] for _ in range(2)]
            result, text = self.both(*sides)
            self.assertEqual(result["verdict"], verdict)
            self.assertEqual(result["whole"]["elapsed"]["high"] <= 50 * MS,
                             bool(re.search("rule out a change of over", text)))
            self.assertEqual(self.status(*sides, "--fail-above=5"),
                             0 if verdict == "same" else 2)

    def test_shorter_flows_beside_a_new_backlog(self):
        after = [run_file([*chain(100 * US + noise * US), BACKLOGGED])
                 for noise in NOISE]
        result, text = self.both(five(), after)
        self.assertEqual(result["verdict"], "inconclusive")
        self.assertIn("work queues up where flows do not see it", text)
        for measure in [], ["--measure", "mean"]:
            self.assertEqual(
                self.status(five(), after, "--fail-above=5", *measure), 2)

    def test_full_tables(self):
        """A warm-up has taken every row, so what matters is in (other)."""
        def side(ns):
            return [run_file([
                name(OTHER, b"(other)"),
                record(FLOW, "II3Q", 0, 1, 5000, 5000 * ns, 0),
                hop(OTHER, run=5000 * ns), hist(4, (ns, 5000)),
                *chain(MS + noise * US),
                record(COUNTER, "IIQ24s", 5, 1, 5000, b"other_flows")], **TIMED)
                for noise in NOISE]

        sides = side(1000 * US), side(1390 * US)
        self.assertEqual(self.verdict(*sides), "inconclusive")
        for flags in [], ["--fail-above=5"]:
            done = self.compare(*sides, *flags)
            self.assertEqual(done.returncode, 2)
            self.assertIn("more --memory", done.stderr)

    def test_failed_runs(self):
        failed = five(info={"exit_status": 1})
        most = [*five()[:2], *failed[:3]]
        self.assertEqual(self.verdict(five(), most), "inconclusive")
        self.assertEqual(self.status(five(), most), 2)
        one = [*five()[:4], failed[0]]
        self.assertEqual((self.status(five(), one),
                          self.status(five(), one, "--fail-above=5")), (0, 2))

    def test_the_same_files_on_both_sides(self):
        runs = five()
        self.assert_refused(self.compare(runs, runs), "is the same run as")
