# SPDX-License-Identifier: GPL-2.0
"""Tests of `schedflow compare`, on made-up runs and on real ones."""

import itertools
import json
import math
import random
import statistics
import struct
from concurrent.futures import ThreadPoolExecutor

from test_command import (
    BEGIN, CLOSE_FRAME, COUNTER, CULPRIT, EDGE, END, FLOW, HOG, INFO,
    INFO_FRAME, MS, OPTION, SINK, SNAPSHOT_FRAME, SOURCE, TAIL,
    TAIL_HOP, TIMER, US, CommandTest, frame, header, hist, hop, hop_culprit,
    name, pair, record, role, traits)

CHANNEL = 36
_serial = itertools.count(1)


def run_file(rows, elapsed=1000 * MS, options=(), links=None, **info):
    start = next(_serial)
    info = {"scheduler": "EEVDF", "stopped_by": "exit", **info}
    records = [
        record(BEGIN, "II4QII", 1, 1, 1, start, start + elapsed, 0, 2, 0xbf,
               tail=struct.pack("4I", 8, CHANNEL, *links) if links else b""),
        *(pair(OPTION, key.encode(), value.encode())
          for key, value in {"group": "folded", **dict(options)}.items()),
        *rows]
    return b"".join([
        header(),
        frame(INFO_FRAME, *(pair(INFO, key.encode(), str(value).encode())
                            for key, value in info.items())),
        frame(SNAPSHOT_FRAME, *records, record(END, "Q", len(records) + 1)),
        frame(CLOSE_FRAME)])


def chain(queue=MS, work=MS, stall=0, count=1000, first_edge=None, nice=0,
          hog_slice=MS, sink=b"sink", hog_is_traced=True, lost=0,
          switches=1000):
    """timer > source > sink: source queues behind a hog, and sink works.

    Each flow of the tail also has sink preempted by source for @stall.
    """
    slow = count // 100
    flow_ns = queue + work
    hog = [role(HOG, switches, run=500 * hog_slice), hist(3, (hog_slice, 500))]
    tail = [record(TAIL, "QQ", slow, slow * (flow_ns + stall)),
            hop(TIMER, TAIL_HOP), hop(SOURCE, TAIL_HOP, queue=slow * queue),
            hop(SINK, TAIL_HOP, run=slow * work, preempt=slow * stall)]
    return [
        *map(name, (TIMER, SOURCE, SINK, HOG),
             (b"timer", b"source", sink, b"hog-*")),
        role(SOURCE, count, queue=count * queue), hist(0, (queue, count)),
        traits(nice=nice), role(SINK, count, run=count * work),
        *(hog if hog_is_traced else []),
        record(EDGE, "II5Q", TIMER, SOURCE, count, 0, 0, 0, count * queue),
        record(CULPRIT, "II3Q", SOURCE, HOG, count * queue, 0, 0),
        record(FLOW, "II3Q", 0, 3, count, count * flow_ns + slow * stall,
               first_edge or count),
        hop(TIMER), hop(SOURCE, queue=count * queue),
        hop(SINK, run=count * work, preempt=slow * stall),
        hist(4, (flow_ns, count)), *(tail if slow else []),
        hop_culprit(1, HOG, count * queue, slow * queue),
        hop_culprit(2, SOURCE, slow * stall, slow * stall, wait=1),
        record(COUNTER, "IIQ24s", 0, 1, lost, b"untracked_events")]


def five(elapsed=1000 * MS, info=(), queue=MS, **shape):
    """Runs that differ a little."""
    return [run_file(chain(queue + noise * US, **shape), elapsed + noise * MS,
                     **dict(info)) for noise in (0, 2, 1, 4, 3)]


def many_rows(generator, roles):
    """Each role has a row, an edge, a culprit and a flow of three hops."""
    ids = range(20, 20 + roles)
    rows = [name(TIMER, b"timer"), *(name(n, b"task%d" % n) for n in ids)]
    for n in ids:
        after = ids[(n - 19) % roles]
        wait, work = (int(generator.gauss(MS, 50 * US)) for _ in range(2))
        spread = [(ns * MS // 8, 25) for ns in range(8, 16)]
        rows += [
            role(n, 200, run=200 * work, queue=200 * wait), hist(0, *spread),
            hist(3, *spread), traits(),
            record(EDGE, "II5Q", n, after, 200, 0, 0, 0, 200 * wait),
            record(CULPRIT, "II3Q", n, after, 200 * wait, 0, 0),
            record(FLOW, "II3Q", 0, 3, 200, 400 * (work + wait), 200),
            hop(TIMER),
            *(hop(who, run=200 * work, queue=200 * wait) for who in (n, after)),
            hist(4, *spread), record(TAIL, "QQ", 2, 4 * (work + wait)),
            hop(TIMER, TAIL_HOP),
            *(hop(who, TAIL_HOP, run=2 * work, queue=2 * wait)
              for who in (n, after)),
            *(hop_culprit(place, who, 100 * wait, wait)
              for place in (1, 2) for who in (n, after))]
    return rows


class CompareTest(CommandTest):
    def files(self, runs):
        names = [f"{next(_serial)}.sf" for _ in runs]
        for file, content in zip(names, runs):
            (self.folder / file).write_bytes(content)
        return names

    def compare(self, before, after, *flags):
        return self.schedflow("compare", *self.files(before), "--vs",
                              *self.files(after), *flags)

    def both(self, before, after, *flags):
        """Return the JSON, and the text with its spacing evened out."""
        text = self.compare(before, after, *flags)
        self.assertEqual((text.returncode, text.stderr), (0, ""))
        self.assert_fits(text.stdout)
        data = self.compare(before, after, "--json", *flags)
        return (json.loads(data.stdout), " ".join(text.stdout.split()))


class Causes(CompareTest):
    def test_they_add_up_for_mean_and_tail(self):
        result, text = self.both(
            five(), five(info={"scheduler": "sched_ext:x"}, queue=9 * MS,
                         work=MS // 2, stall=100 * MS, hog_slice=8 * MS))
        self.assertEqual(result["verdict"], "worse")
        for key, expected in [("causes", [8 * MS, MS, -MS // 2]),
                              ("tail_causes", [100 * MS, 8 * MS, -MS // 2])]:
            self.assertEqual(
                [round(cause["delta_ns"]) for cause in result[key]], expected)
        self.assertEqual(
            [(cause["role"], cause["state"], cause["culprit"], cause["owner"])
             for cause in result["causes"]],
            [("source", "queue", "hog-*", "scheduler"),
             ("sink", "preempt", "source", "scheduler"),
             ("sink", "run", None, "program")])
        flow, = result["flows"]
        self.assertAlmostEqual(flow["mean"]["delta"], 8.5 * MS, 3)
        self.assertAlmostEqual(flow["tail"]["delta"], 107.5 * MS, 3)
        for words in (
                "sched_ext:x is worse than EEVDF: the mean of timer > source > "
                "sink rose from 2.00 ms to 10.5 ms (5.25 times). 5 runs each.",
                "Changed: scheduler, EEVDF -> sched_ext:x.",
                "+8.00 ms queued behind hog-*, whose slices grew from 1.00 ms "
                "to 8.00 ms at source +1.00 ms preempted by source at sink "
                "-500 us running: the program's own time, not the scheduler's"):
            self.assertIn(words, text)

    def test_a_trait_is_named(self):
        result, text = self.both(five(), five(queue=3 * MS, nice=7))
        self.assertEqual(result["changed"], ["nice value of source, 0 -> 7"])
        self.assertEqual(result["causes"][0]["factors"], ["nice"])
        self.assertIn("the nice value of source went from 0 to 7", text)

    def test_waiting_longer_and_finishing_sooner_is_mixed(self):
        for queue, elapsed, verdict in [(3, 500, "mixed"), (3, 1000, "worse"),
                                        (1, 500, "better"), (1, 1000, "same")]:
            result, text = self.both(five(),
                                     five(elapsed * MS, queue=queue * MS))
            self.assertEqual(result["verdict"], verdict)
            self.assertRegex(text, f"^[^:]* is (the )?{verdict}")

    def test_where_flows_do_not_compare_edges_and_roles_do(self):
        for shape, reason in [({"sink": b"other"}, "The paths do not match"),
                              ({"first_edge": 1600}, "moved from 100% to 62%")]:
            result, text = self.both(five(), five(queue=4 * MS, **shape))
            self.assertEqual((result["basis"], result["flows"]), ("roles", []))
            self.assertIn(reason, text)
            self.assertIn("timer > source (edge) wakeup latency 1.00 ms -> "
                          "4.00 ms", text)
            cause, = result["causes"]
            self.assertEqual(
                (cause["role"], cause["culprit"], round(cause["delta_ns"]),
                 result["whole"]["delay"]["outcome"]),
                ("source", "hog-*", 3 * MS, "worse"))

    def test_the_figure_has_a_say_only_with_a_direction(self):
        sides = [five(info={"metric_pattern": "x", "metric": figure})
                 for figure in (100, 120)]
        result, text = self.both(*sides)
        self.assertEqual(result["verdict"], "inconclusive")
        self.assertEqual(result["whole"]["metric"]["outcome"], "higher")
        self.assertIn("give --better", text)
        for way, verdict in ("higher", "better"), ("lower", "worse"):
            self.assertEqual(self.both(*sides, "--better", way)[0]["verdict"],
                             verdict)

    def test_totals_of_timed_runs_are_rates(self):
        timed = {"stopped_by": "duration"}
        result, text = self.both(five(1000 * MS, timed),
                                 five(2000 * MS, timed, count=2000))
        self.assertEqual(result["verdict"], "same")
        self.assertNotIn("elapsed", result["whole"])
        self.assertRegex(text, "wakeups/s 998 -> 999 ")

    def test_names_stay_text(self):
        odd = {"sink": b"\x1b[2J\n\xff\"", "info": {"label": "\x1b]0;"}}
        result, text = self.both(five(**odd), five(work=2 * MS, **odd))
        self.assertNotIn("\x1b", text)
        self.assertEqual(result["causes"][0]["role"], r'\x1b[2J\x0a\xff"')


class Statistics(CompareTest):
    def test_intervals_match_the_t_table(self):
        """Four figures make the verdict, so each has 4% / 4: t(0.995)."""
        for runs, t in (2, 9.925), (3, 4.604), (5, 3.355), (11, 2.845):
            times = [1000 * MS + run * run * MS for run in range(runs)]
            result, _ = self.both(*(
                [run_file(chain(), ns + more) for ns in times]
                for more in (0, 77 * MS)))
            elapsed = result["whole"]["elapsed"]
            error = math.sqrt(2 * statistics.variance(times) / runs)
            self.assertAlmostEqual((elapsed["high"] - 77 * MS) / error, t, 3)

        # Against a side without noise, five runs have 4 degrees of freedom.
        times = [ms * MS for ms in (900, 950, 1000, 1050, 1100)]
        result, _ = self.both([run_file(chain(), ns) for ns in times],
                              [run_file(chain()) for _ in range(2)])
        self.assertAlmostEqual(result["whole"]["elapsed"]["high"]
                               / math.sqrt(statistics.variance(times) / 5),
                               4.604, 3)

    def test_odd_degrees_of_freedom(self):
        for runs, t in (2, 63.657), (4, 5.841), (10, 3.250):
            times = [1000 * MS + run * MS for run in range(runs)]
            result, _ = self.both([run_file(chain(), ns) for ns in times],
                                  [run_file(chain()) for _ in range(2)])
            elapsed = result["whole"]["elapsed"]
            error = math.sqrt(statistics.variance(times) / runs)
            self.assertAlmostEqual((elapsed["high"] - elapsed["delta"]) / error,
                                   t, 3)

    def test_the_run_is_the_unit(self):
        """A million flows do not make up for runs that disagree."""
        result, text = self.both(*(
            [run_file(chain(ms * MS, count=10**6)) for ms in side]
            for side in ([1, 5, 3], [2, 9, 4])))
        self.assertEqual((result["verdict"], result["changed_rows"]),
                         ("inconclusive", 0))
        self.assertIn("within noise", text)

    def test_one_run_proves_nothing(self):
        sides = five()[:1], five(queue=9 * MS)
        result, text = self.both(*sides)
        self.assertEqual((result["conclusive"], result["changed_rows"]),
                         (False, 0))
        self.assertEqual(result["causes"][0]["culprit"], "hog-*")
        self.assertIn("One run a side proves nothing", text)
        self.assertEqual(self.compare(*sides, "--fail-above=5").returncode, 2)

    def test_no_p99_from_40_samples(self):
        result, text = self.both(five(count=40), five(count=40, queue=5 * MS))
        self.assertEqual(set(result["flows"][0]), {"path", "kind", "mean"})
        self.assertNotIn("wakeup_p99", result["whole"])
        self.assertIn("No p99 or tail", text)

    def test_a_percentile_in_the_next_bucket_is_no_change(self):
        edge = 1 << 21
        result, _ = self.both(*([run_file(chain(edge - MS + more))
                                 for _ in range(5)] for more in (-1, 1)))
        p99 = result["flows"][0]["p99"]
        self.assertGreater(p99["delta"], 0.05 * edge)
        self.assertEqual(result["verdict"], "same")

    def false_alarms(self, files, times, generator):
        def alarms(chosen):
            done = self.schedflow("compare", *chosen[:5], "--vs", *chosen[5:],
                                  "--json")
            result = json.loads(done.stdout)
            self.assertEqual(result["before"]["runs"] + result["after"]["runs"],
                             10)
            return (result["verdict"] not in ("same", "inconclusive")
                    or result["changed_rows"] > 0)

        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(alarms, [generator.sample(files, 10)
                                         for _ in range(times)]))

    def test_many_rows_of_pure_noise(self):
        generator = random.Random(1)
        files = self.files([run_file(many_rows(generator, 50))
                            for _ in range(40)])
        self.assertLessEqual(self.false_alarms(files, 40, generator), 2)

    def test_real_runs_against_themselves(self):
        self.unpack("same-setting.tar.xz")
        generator = random.Random(1)
        alarms = {
            folder.name: self.false_alarms(sorted(folder.iterdir()), 80,
                                           generator)
            for folder in sorted(self.folder.iterdir())}
        print(f"# differences in 80 comparisons each: {alarms}")
        self.assertEqual(len(alarms), 3)
        self.assertLessEqual(sum(alarms.values()), 0.05 * 240)


class Guards(CompareTest):
    def test_options_that_differ_are_refused(self):
        for odd, cause in [
                ({"options": {"group": "name"}}, "group is 'folded' in"),
                ({"options": {"pids": "7"}}, "target is"),
                ({"stopped_by": "duration"}, "ending is 'exit'"),
                ({"metric_pattern": "x", "metric": 1}, "metric is ''")]:
            self.assert_refused(
                self.compare(five(), [*five(), run_file(chain(), **odd)]),
                cause)
        self.both(*(five(info={"options": {"pids": number, "memory": number}})
                    for number in "78"))

    def test_flows_with_and_without_backlogs_are_not_compared(self):
        self.assert_refused(
            self.compare(five(), five(info={"options": {"wakeups_only": "0"}})),
            "wakeups_only is '1' in")

    def test_a_missing_hook_leaves_flows_no_say(self):
        for missing, verdict in (0, "worse"), (1, "inconclusive"):
            info = {"links": (2, missing)}
            result, _ = self.both(five(info=info), five(info=info, work=2 * MS))
            self.assertEqual(result["verdict"], verdict)

    def test_messages_of_another_size_are_other_work(self):
        def runs(size, work):
            return [run_file([*chain(MS + noise * US, work), record(
                CHANNEL, "4I4Q", SOURCE, SINK, 0, 0, 1000, 0, 1000 * size, MS)],
                links=(1, 0)) for noise in range(5)]

        result, _ = self.both(runs(100, MS), runs(105, 2 * MS))
        self.assertEqual(result["verdict"], "worse")
        result, text = self.both(runs(100, MS), runs(1600, 2 * MS))
        self.assertNotEqual(result["verdict"], "worse")
        self.assertIn("hold 100 bytes on the first side and 1600",
                      " ".join(text.split()))

    def test_failed_and_repeated_runs_are_left_out(self):
        good, slow = five(), chain(queue=900 * MS)
        for bad, cause in [(run_file(slow, exit_status=3), "with status 3"),
                           (run_file(slow, changed="hz"), "conditions changed"),
                           (run_file(slow)[:-16], "is incomplete"),
                           (good[0], "the same run as")]:
            result, text = self.both(five(), [*good, bad])
            self.assertEqual((result["after"]["runs"],
                              result["flows"][0]["mean"]["delta"]), (5, 0))
            self.assertIn(cause, text)
        self.assert_refused(self.compare(good, [run_file(slow, exit_status=3)]),
                            "no run of its side is left")

    def test_warnings(self):
        for before, after, warning in [
                ({}, {"hog_is_traced": False}, "most of all hog-* (100%)"),
                ({}, {"lost": 3}, "5 runs of the second side (untracked_"),
                ({}, {"switches": 98000},
                 "switches 33 times as often, once in 15.0 us of running"),
                ({"info": {"boot_id": 1}}, {"info": {"boot_id": 2}},
                 "one boot")]:
            result, text = self.both(five(**before), five(**after))
            self.assertEqual(len(result["warnings"]), 1, result["warnings"])
            self.assertIn(warning, text)
        _, text = self.both(five(), [*five(), run_file(chain(), hz=100)])
        self.assertRegex(text, "runs are not alike.* hz, unavailable -> 100")

    def test_all_else_is_equal_only_if_it_was_recorded(self):
        known = {"kernel_command_line": "quiet", "sched_features": "A"}
        for info, said in (known, "All else equal"), ({}, "Not all else was"):
            _, text = self.both(*(five(info={**info, "clocksource": source})
                                  for source in ("tsc", "hpet")))
            self.assertIn(f"Changed: clocksource, tsc -> hpet. {said}", text)

    def test_a_list_shows_only_what_changed(self):
        result, _ = self.both(*(
            five(info={"sched_features": f"A {feature} C",
                       "mitigations": f"m: on; PTI | n: {state}"})
            for feature, state in [("B", "on"), ("NO_B", "left off")]))
        self.assertEqual(result["changed"], [
            "sched_features, B -> NO_B", "mitigations, n: on -> n: left off"])

    def test_fail_above(self):
        before, after = five(), five(900 * MS, queue=1400 * US)
        for flags, status in [
                ("5", 1), ("19% --measure mean", 1), ("21 --measure mean", 0),
                ("0 --measure elapsed", 0), ("39 --measure delay", 1),
                ("1 --measure energy", 2), ("1 --measure metric", 2)]:
            done = self.compare(before, after, "--fail-above", *flags.split())
            self.assertEqual(done.returncode, status, (flags, done.stderr))
            self.assertEqual("regression" in done.stderr, status == 1)

    def test_random_changes_under_a_good_checksum(self):
        generator = random.Random(1)
        good = five()[:2]
        for attempt in range(60):
            rows = chain(stall=MS)
            for _ in range(3):
                place = generator.randrange(len(rows))
                row = bytearray(rows[place])
                at = generator.randrange(8, len(row), 4)
                row[at:at + 4] = struct.pack(
                    "=I", generator.choice((0, 1, 8, 0xffffffff)))
                rows[place] = bytes(row)
            done = self.compare(good, [run_file(rows), run_file(rows)],
                                "--json" if attempt % 2 else "--all")
            if attempt % 2 and not done.returncode:
                json.loads(done.stdout, parse_constant=self.fail)
