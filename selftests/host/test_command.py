# SPDX-License-Identifier: GPL-2.0
"""Tests of `schedflow report`, on recordings that are built here.

The binary is $SCHEDFLOW. Nothing here runs `record` or `check`, which would
load the module: the guest tests do that.
"""

import json
import os
import random
import re
import struct
import subprocess
import tarfile
import tempfile
import unittest
import zlib
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
US, MS = 1000, 1000_000
(BEGIN, END, OPTION, NAME, ROLE, EDGE, CULPRIT, FLOW, HOP, HIST, COUNTER,
 FLOW_EVENT, WAIT_EVENT) = range(1, 14)
TRAITS, TAIL, TAIL_HOP, HOP_CULPRIT = range(18, 22)
INFO, TALLY, USAGE = 0x1000, 0x1001, 0x1003
INFO_FRAME, SNAPSHOT_FRAME, EVENTS_FRAME, CLOSE_FRAME = range(1, 5)
USAGE_FRAME = 6
SHORT, TIMER, SOURCE, SINK, HOG = 3, 6, 8, 9, 10


def record(kind, layout="", *fields, tail=b""):
    body = struct.pack("=" + layout, *fields) + tail
    body += bytes(-len(body) % 8)
    return struct.pack("=II", kind, 8 + len(body)) + body


def pair(kind, key, value):
    return record(kind, tail=key + b"\0" + value + b"\0")


def name(role_id, text):
    return record(NAME, "II64s", role_id, 0, text)


def states(run=0, sleep=0, waking=0, queue=0, preempt=0):
    return run, sleep, waking, queue, preempt, 0, 0, 0


def role(role_id, switches, waiting=0, **times):
    return record(ROLE, "II5Q8Q", role_id, waiting, waiting * 7 * MS, switches,
                  3, 2, 1, *states(**times))


def hist(hist_id, *samples):
    """Each sample is (nanoseconds, count), in rising order."""
    entries = []
    for ns, count in samples:
        shift = max(ns.bit_length() - 4, 0)
        entries.append(count << 10 | shift * 8 + (ns >> shift))
    return record(HIST, f"IIQQ{len(entries)}Q", hist_id, len(entries),
                  sum(count for _, count in samples),
                  sum(ns * count for ns, count in samples), *entries)


def hop(role_id, kind=HOP, **times):
    return record(kind, "II8Q", role_id, 0, *states(**times))


def hop_culprit(place, culprit, ns, tail_ns=0, wait=0):
    return record(HOP_CULPRIT, "4I2Q", place, wait, culprit, 0, ns, tail_ns)


def traits(tasks=1, nice=0, cpus=2, policy=0):
    return record(TRAITS, "QqQ8Q", tasks, tasks * nice, tasks * cpus,
                  *(tasks * (policy == other) for other in range(8)))


def pipeline(count=1000, first_edge=1000, untracked=0, emitted=2,
             names=(b"source", b"sink", b"hog-*")):
    """timer > source > sink takes 20 ms, of which 19 are behind a hog."""
    return [
        pair(OPTION, b"group", b"folded"),
        name(SHORT, b"(short waits)"), name(TIMER, b"timer"),
        *map(name, (SOURCE, SINK, HOG), names),
        role(SOURCE, count, run=count * 100 * US, waking=count * MS,
             queue=count * 18 * MS, sleep=5 * MS),
        hist(0, (19 * MS, count)),
        role(SINK, count, run=count * 900 * US),
        role(HOG, 500, waiting=2, run=4000 * MS, preempt=14 * MS),
        hist(3, (8 * MS, 500)), traits(4, -5),
        record(EDGE, "II5Q", TIMER, SOURCE, first_edge, 4, 5 * MS, count * MS,
               count * 18 * MS),
        record(CULPRIT, "II3Q", SOURCE, HOG, count * 18810 * US, 0, 0),
        record(CULPRIT, "II3Q", SOURCE, SHORT, count * 190 * US, 0, 0),
        record(FLOW, "II3Q", 0, 3, count, count * 20 * MS, first_edge),
        hop(TIMER),
        hop(SOURCE, run=count * 100 * US, waking=count * MS,
            queue=count * 18 * MS),
        hop(SINK, run=count * 900 * US),
        hist(4, (20 * MS, count)),
        record(TAIL, "QQ", 10, 400 * MS),
        hop(TIMER, TAIL_HOP), hop(SOURCE, TAIL_HOP, run=MS, queue=99 * MS),
        hop(SINK, TAIL_HOP, run=300 * MS),
        hop_culprit(1, HOG, count * 18810 * US, 33 * MS),
        hop_culprit(1, SINK, count * 190 * US, 66 * MS),
        record(COUNTER, "IIQ24s", 0, 1, untracked, b"untracked_events"),
        record(COUNTER, "IIQ24s", 10, 0, emitted, b"live_events"),
    ]


def frame(kind, *records):
    payload = b"".join(records)
    head = struct.pack("=III", kind, len(payload), zlib.crc32(payload))
    return head + struct.pack("=I", zlib.crc32(head)) + payload


def snapshot_records(rows, seconds=10, final=True, abi=1, measured=0x3f):
    return [record(BEGIN, "II4QII", abi, final, 1, 5 * MS,
                   (5 + 1000 * seconds) * MS, 1 << 20, 2, measured),
            *rows, record(END, "Q", len(rows) + 2)]


def snapshot(rows, **begin):
    return frame(SNAPSHOT_FRAME, *snapshot_records(rows, **begin))


def header(version=1, order=0x01020304):
    return b"\x89SFLOW\r\n" + struct.pack("=II", order, version)


def events(received=2, dropped=0, wait=0):
    return frame(
        EVENTS_FRAME, record(TALLY, "QQ", received, dropped),
        record(FLOW_EVENT, "3Q20I", 99, 60 * MS, 59 * MS, 0, 2, 1, TIMER,
               SOURCE, *[0] * 15),
        record(WAIT_EVENT, "3Q6I", 98, 59 * MS, 58 * MS, wait, SOURCE, HOG,
               123, 1, 1))


def opening(workload=b"demo"):
    return header() + frame(
        INFO_FRAME, pair(INFO, b"kernel", b"7.3.4"),
        pair(INFO, b"scheduler", b"EEVDF"), pair(INFO, b"route", b"bpf"),
        pair(INFO, b"workload", workload))


CLOSING = frame(CLOSE_FRAME, pair(INFO, b"exit_status", b"3"))


def recording(rows, workload=b"demo"):
    return opening(workload) + events() + snapshot(rows) + CLOSING


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def schedflow(self, *words, stdout=subprocess.PIPE):
        done = subprocess.run(
            [os.path.abspath(os.environ["SCHEDFLOW"]), *words],
            cwd=self.folder, stdout=stdout, stderr=subprocess.PIPE,
            encoding="utf-8", timeout=60)
        # A sanitizer's finding is status 99.
        self.assertIn(done.returncode, (0, 1, 2), done.stderr)
        return done

    def report(self, content, *flags):
        (self.folder / "schedflow.sf").write_bytes(content)
        return self.schedflow("report", *flags)

    def text(self, content, *flags):
        done = self.report(content, *flags or ["--section=all"])
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def json(self, content, *flags):
        return json.loads(self.text(content, "--json", *flags))

    def output(self, *words):
        done = self.schedflow(*words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def unpack(self, archive):
        with tarfile.open(SAMPLES / archive) as samples:
            samples.extractall(self.folder)

    def assert_refused(self, done, cause):
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn(cause, done.stderr)

    def assert_rows(self, text, *rows):
        lines = [" ".join(line.split()) for line in text.splitlines()]
        for row in rows:
            self.assertIn(row, lines, text)

    def assert_fits(self, text):
        self.assertLessEqual(max(map(len, text.splitlines())), 100, text)


class Figures(CommandTest):
    def test_json(self):
        report = self.json(recording(pipeline()))
        expected = {
            "format": 1, "complete": True, "route": "bpf", "intervals": 1,
            "start_ns": 5 * MS, "elapsed_ns": 10_000 * MS, "cpus": 2,
            "memory_bytes": 1 << 20, "options": {"group": "folded"},
            "lost": {"untracked_events": 0, "unnamed_files": 0,
                     "live_events": 0},
            "counters": {"untracked_events": 0, "live_events": 2},
            "edges": [{"waker": "timer", "wakee": "source", "count": 1000,
                       "handbacks": 4, "sleep_ns": 5 * MS,
                       "waking_ns": 1000 * MS, "queue_ns": 18_000 * MS,
                       "p50_ns": None, "p99_ns": None, "max_ns": None,
                       "decisions": None, "histogram": None,
                       "most_in_other": 0}],
            "channels": None, "links": [], "missing_links": [],
            "preemptions": None, "wasted": None}
        self.assertEqual({key: report[key] for key in expected}, expected)
        self.assertEqual(report["info"]["exit_status"], "3")
        self.assertEqual(report["culprits"][0], {
            "victim": "source", "culprit": "hog-*", "ns": 18_810 * MS,
            "by_wait": {"wakeup": 18_810 * MS, "preempt": 0, "yield": 0},
            "most_in_other": 0})
        flow, = report["flows"]
        self.assertEqual(flow["path"], ["timer", "source", "sink"])
        self.assertEqual([(h["run_ns"], h["delay_ns"]) for h in flow["hops"]],
                         [(0, 0), (100 * MS, 19_000 * MS), (900 * MS, 0)])
        self.assertEqual(sum(filter(None, flow["by_state"].values())),
                         flow["total_ns"])
        self.assertEqual(flow["tail"]["hops"][1]["culprits"], [
            {"culprit": "hog-*", "wait": "wakeup", "ns": 33 * MS},
            {"culprit": "sink", "wait": "wakeup", "ns": 66 * MS}])
        self.assertEqual(report["roles"][2]["traits"], {
            "tasks": 4, "nice": -5, "allowed_cpus": 2,
            "policies": {"other": 4}})
        slow_flow, long_wait = report["events"]
        self.assertEqual(slow_flow["path"], ["timer", "source"])
        self.assertEqual((long_wait["culprit"], long_wait["wait_ns"]),
                         ("hog-*", 59 * MS))

    def test_what_was_not_measured_is_null(self):
        report = self.json(recording(pipeline()))
        source = report["roles"][0]
        self.assertEqual(source["yield_ns"], 0)
        self.assertIsNone(source["throttle_ns"])
        self.assertIsNone(report["flows"][0]["hops"][1]["by_state"]["probe"])
        self.assertIsNone(source["histograms"]["run_length"]["p50_ns"])

    def test_percentiles(self):
        report = self.json(recording([
            name(HOG, b"x"), role(HOG, 1),
            hist(1, (10 * US, 50), (MS, 48), (70 * MS, 2))]))
        waits = report["roles"][0]["histograms"]["preempt_wait"]
        for key, ns in ("p50_ns", 10 * US), ("p90_ns", MS), ("p99_ns", 70 * MS):
            self.assertAlmostEqual(waits[key] / ns, 1, delta=0.07)
        self.assertEqual(waits["buckets"][0], [9216, 10240, 50])

    def test_text(self):
        text = self.text(recording(pipeline()), "--hist")
        self.assert_rows(
            text, "Linux 7.3.4 EEVDF 2 CPUs 10.0 s nothing lost",
            "Command: demo (exit status 3)",
            "timer > source > sink (ends there)",
            "1,000 flows median 19.9 ms p99 19.9 ms 95% scheduler delay",
            "taken 100% of the times that timer gave work to source",
            "source 100 us 19.0 ms queued behind hog-* (99%), "
            "which ran 8.00 ms at a time",
            "sink 900 us 0 running",
            "the slowest 1%: 10 flows mean 40.0 ms 25% scheduler delay",
            "source 100 us 9.90 ms queued behind sink (67%)",
            "source 19.0 s 1.00 s 18.0 s 0 0 100 ms 5.00 ms",
            "Unavailable in this recording: throttle, probe.",
            "timer source 1,000 4 5.00 us 1.00 ms 18.0 ms 19.0 s",
            "source hog-* 18.8 s 99% 18.8 s 0 0", "hog-* 2 14.0 ms",
            "(short waits): waits under --culprit-min, for which no culprit "
            "is sought.",
            "16.8 ms - 33.6 ms 1,000 " + "#" * 40)
        self.assertLess(text.index("Flows"), text.index("Edges"))
        self.assert_fits(text)

    def test_the_system_and_the_bottleneck(self):
        def report(known, waited):
            usage = record(USAGE, "II8Q", known, 0, *(
                seconds * 1000 * MS for seconds in (4, 8, 8, 0, 1, 7, 0, 0)))
            return opening() + frame(USAGE_FRAME, usage) + snapshot(
                [name(HOG, b"x"), role(HOG, 1, run=MS, queue=waited)]) + CLOSING

        text = self.text(report(0x7f, 400 * MS))
        self.assert_rows(text, "CPUs: 20% busy, 40% idle, 40% iowait, 0% steal "
                         "Pressure: 10% CPU, 70% I/O, 0% memory")
        self.assertRegex(" ".join(text.split()),
                         "not the bottleneck: .* 4% .* waited for I/O")
        text = self.text(report(0xf, 600 * MS))
        self.assertIn("Pressure: unavailable", text)
        self.assertNotIn("bottleneck", text)
        self.assertIsNone(self.json(report(0xf, 0))["system"]["io_pressure_ns"])

    def test_no_p99_from_few_samples(self):
        self.assertIn("p99 - ", self.text(recording(pipeline(99, 99))))
        self.assertNotIn("p99 - ", self.text(recording(pipeline(100, 100))))

    def test_edges_lead_where_no_path_dominates(self):
        convoy = [*pipeline()[:-13], record(FLOW, "II3Q", 0, 2, 99, MS, 99),
                  hop(HOG), hop(HOG, run=MS)]
        for rows, why in ((pipeline(19, 19), "only 19 samples"),
                          (convoy, "only repeats one role"),
                          (pipeline(400, 1000), "only 40% of the wakeups")):
            text = self.text(recording(rows))
            self.assertIn(why, text)
            self.assertLess(text.index("Edges: "), text.index("Flows, by"))

    def test_losses_come_with_their_cure(self):
        content = recording([pair(OPTION, b"max_tasks", b"8192"),
                             *pipeline(untracked=1234, emitted=9)])
        self.assertEqual(self.json(content)["lost"],
                         {"untracked_events": 1234, "unnamed_files": 0,
                          "live_events": 7})
        text = " ".join(self.text(content).split())
        self.assertNotIn("nothing lost", text)
        self.assertRegex(text,
                         "untracked_events: 1,234 .* --max-tasks from 8192")
        self.assertRegex(text, "live_events: 7 .* no total depends")

    def test_every_loss_is_told(self):
        """A recording of format 1 has these two counters as no loss."""
        for content, loss in [
                (recording([record(COUNTER, "IIQ24s", number, 0, 3, label)]),
                 label.decode())
                for number, label in [(18, b"crowded_flows"),
                                      (20, b"unpaired_migrations")]] + [
                (opening() + frame(INFO_FRAME,
                                   pair(INFO, b"unnamed_files", b"3"))
                 + snapshot([]) + CLOSING, "unnamed_files")]:
            self.assertEqual(self.json(content)["lost"][loss], 3)
            self.assertRegex(self.text(content), f"data lost:\n  {loss}: 3")

    def test_no_share_is_over_100_percent(self):
        text = self.text(recording(pipeline(1100, 1000)))
        self.assertIn("1.10 flows for each time that timer gave work to source",
                      text)
        self.assertNotIn("taken", text)

    def test_events_in_flight_are_not_lost(self):
        content = (opening() + events(dropped=3)
                   + snapshot(pipeline(emitted=9), final=False))
        self.assertEqual(self.json(content)["lost"]["live_events"], 3)

    def test_rows_left_out_are_counted(self):
        content = recording([row for n in range(20, 45) for row in
                             (name(n, b"task%d" % n), role(n, 1))])
        self.assertIn("and 15 more rows", self.text(content))
        self.assertIn("and 24 more rows", self.text(content, "--top", "1"))
        self.assertIn("task44", self.text(content, "--all"))
        self.assertEqual(len(self.json(content)["roles"]), 25)
        self.assertEqual(len(self.json(content, "--top=2")["roles"]), 2)

    def test_empty_snapshot(self):
        self.assertIn("No traced task", self.text(recording([])))
        self.assertEqual(self.json(recording([]))["flows"], [])

    def test_a_real_recording_of_format_1(self):
        """A guest's "source" slept for 5 ms and woke "sink", 200 times."""
        content = (SAMPLES / "v1.sf").read_bytes()
        report = self.json(content)
        self.assertTrue(report["complete"])
        self.assertFalse(any(report["lost"].values()))
        flow, = (flow for flow in report["flows"]
                 if flow["path"] == ["timer", "source", "sink"])
        self.assertEqual((flow["kind"], flow["count"]), ("end", 200))
        self.assertEqual(sum(h["run_ns"] + h["delay_ns"] for h in flow["hops"]),
                         flow["total_ns"])
        self.assert_rows(
            self.text(content),
            "Linux 7.3.4+deb13-amd64 EEVDF 2 CPUs 1.40 s nothing lost",
            "source sink 201 0 5.17 ms 89.3 us 34.9 us 25.0 ms",
            "sink 88.7 us 124 us being woken")


class HostileNames(CommandTest):
    def test_escapes(self):
        for raw, shown in (
                (b"\x1b[2J\n\x7f", r"\x1b[2J\x0a\x7f"),
                (b"\xc2\x9b\xe2\x80\xae", r"\xc2\x9b\xe2\x80\xae"),
                (b"\xff\xc0\xaf\xe2\x82", r"\xff\xc0\xaf\xe2\x82"),
                (b"\xed\xa0\x80", r"\xed\xa0\x80"),
                (b"\xf4\x90\x80\x80", r"\xf4\x90\x80\x80"),
                (rb"\xff", r"\x5cxff"),
                ('é"%s%n😀'.encode(), 'é"%s%n😀')):
            with self.subTest(raw):
                content = recording(pipeline(names=(raw, b"b", b"c")), raw)
                report = self.json(content)
                self.assertEqual(report["roles"][0]["role"], shown)
                self.assertEqual(report["info"]["workload"], shown)
                text = self.text(content, "--hist")
                self.assertIn(f"timer > {shown} > b", text)
                self.assertTrue(text.replace("\n", "").isprintable())

    def test_a_name_is_not_two_hops(self):
        content = recording(pipeline(names=(b"a > b", b"c", b"d")))
        self.assertEqual(self.json(content)["flows"][0]["path"],
                         ["timer", "a > b", "c"])
        for text in self.text(content), self.output(
                "export", "--format", "csv", "--table", "flows"):
            self.assertIn(r"timer > a \x3e b > c", text)

    def test_long_names_fit(self):
        names = b"\x01" * 63, b" " * 63, b"c" * 63
        self.assert_fits(self.text(
            recording(pipeline(names=names), b"x" * 500), "--hist"))

    def test_path_in_a_message(self):
        self.assert_refused(self.schedflow("report", "a\x1bb"), r"a\x1bb")


class BadFiles(CommandTest):
    def test_each_cause_has_its_message(self):
        good = recording(pipeline())
        for content, cause in (
                (b"", "is empty"),
                (b"PERFILE2" + bytes(99), "is not a schedflow recording"),
                (b"x", "is not a schedflow recording"),
                (header(version=2) + good[16:], "newer than this schedflow"),
                (header(order=0x04030201) + good[16:], "other byte order"),
                (good + good, "data after its end"),
                (opening() + snapshot([], abi=2), "has ABI 2")):
            with self.subTest(cause):
                self.assert_refused(self.report(content), cause)

    def test_what_is_no_file(self):
        os.mkfifo(self.folder / "fifo")
        for path, cause in ((".", "is a directory"), ("no", "No such file"),
                            ("fifo", "not a regular file")):
            self.assert_refused(self.schedflow("report", path), cause)

    def test_cut_anywhere(self):
        first = opening() + snapshot(pipeline(10), seconds=1, final=False)
        between = first + events()
        second = between + snapshot(pipeline(20), seconds=2)
        whole = second + CLOSING
        ends = len(first), len(between), len(second)
        near_ends = [end + step for end in (16, *ends) for step in (-1, 0, 1)]
        for size in *range(1, len(whole), 97), *near_ends:
            with self.subTest(size):
                done = self.report(whole[:size], "--json")
                if size < len(first):
                    self.assert_refused(done, "cut before its first whole")
                    continue
                self.assertIn("unfinished" if size in ends else "cut short",
                              done.stderr)
                report = json.loads(done.stdout)
                self.assertFalse(report["complete"])
                self.assertEqual(
                    (report["flows"][0]["count"], len(report["events"])),
                    (10, 0) if size < len(second) else (20, 2))

    def test_a_flipped_bit_is_damage(self):
        good = recording(pipeline())
        for at in range(16, len(good), 53):
            bad = good[:at] + bytes([good[at] ^ 4]) + good[at + 1:]
            self.assert_refused(self.report(bad), "is damaged at byte")

    def test_the_cure_for_damage_works(self):
        first = opening() + snapshot(pipeline(10))
        done = self.report(first + snapshot(pipeline())[:-1] + b"!")
        self.assert_refused(done, f"head -c {len(first)}")
        self.assertEqual(self.json(first)["flows"][0]["count"], 10)

    def test_impossible_records(self):
        known = [name(HOG, b"x"), role(HOG, 1)]
        flow = [record(FLOW, "II3Q", 0, 1, 1, 1, 1), hop(HOG)]
        for rows in (
                [role(99, 1)], [role(HOG, 1)], [name(HOG, b"y")],
                [name(99, b"y" * 64)], [hop(HOG)], [hist(4, (1, 1))],
                [hist(0, (9, 1), (1, 1))], [record(ROLE, "Q", HOG)],
                [record(HIST, "IIQQ", 0, 1 << 30, 1, 1)],
                [record(HIST, "IIQQQ", 0, 1, 1, 1, 1 << 10 | 1023)],
                [record(HIST, "IIQQ", 0, 0, 5, 1)],
                [record(FLOW, "II3Q", 3, 1, 1, 1, 1), hop(HOG)],
                [record(FLOW, "II3Q", 0, 2, 1, 1, 1), hop(HOG)],
                [record(FLOW, "II3Q", 0, 18, 1, 1, 1), *[hop(HOG)] * 18],
                [traits(0)], [record(TAIL, "QQ", 1, 1)], [hop(HOG, TAIL_HOP)],
                [*flow, record(TAIL, "QQ", 1, 1)], [*flow, hop(HOG, TAIL_HOP)],
                [*flow, hop_culprit(1, HOG, 1)], [*flow, hop_culprit(0, 99, 1)],
                [*flow, hop_culprit(0, HOG, 1, wait=3)],
                [record(OPTION, tail=b"no end!!")],
                [struct.pack("=II", 77, 0)], [struct.pack("=II", 77, 1 << 31)]):
            with self.subTest(rows[0].hex()):
                self.assert_refused(self.report(recording(known + rows)),
                                    "is damaged")
        self.assert_refused(
            self.report(opening() + events(wait=3) + snapshot([])),
            "is damaged")

    def test_random_changes_under_a_good_checksum(self):
        generator = random.Random(1)
        good = b"".join(snapshot_records(pipeline()))
        for attempt in range(100):
            bad = bytearray(good)
            for _ in range(3):
                at = generator.randrange(0, len(bad), 4)
                bad[at:at + 4] = struct.pack(
                    "=I", generator.choice((0, 1, 8, 17, 0xffffffff)))
            self.report(opening() + events() + frame(SNAPSHOT_FRAME, bad),
                        "--json" if attempt % 2 else "--hist")

    def test_later_additions_are_skipped(self):
        rows = [record(77, "Q", 1), hist(9, (1, 1))]
        for row in pipeline():
            kind, = struct.unpack_from("=I", row)
            # The rows are version 1's, and a flow has had one field added.
            added = bytes(8 if kind == FLOW else 0)
            rows.append(record(kind, tail=row[8:] + added + b"\xee" * 16))
        content = (opening() + frame(99, b"any") + events() + snapshot(rows)
                   + CLOSING)
        self.assertEqual(self.json(content), self.json(recording(pipeline())))


class Usage(CommandTest):
    def test_version_and_help(self):
        self.assertEqual(self.schedflow("--version").stdout,
                         "schedflow 0.1.0\n")
        for words in (["--help"], ["report", "--help"], ["--help", "record"],
                      ["help", "check"], ["export", "-h"], ["compare", "-h"],
                      ["bench", "-h"]):
            done = self.schedflow(*words)
            self.assertEqual(done.returncode, 0)
            self.assertIn("usage: schedflow", done.stdout)
            self.assert_fits(done.stdout)

    def offered(self, *words):
        return self.schedflow("--complete", *words).stdout.split()

    def test_what_completion_offers_is_taken_and_in_the_help(self):
        commands = self.offered("help")
        self.assertGreaterEqual(len(commands), 9)
        for command in commands:
            text = self.schedflow("help", command).stdout
            self.assert_fits(text)
            listed = re.findall(r"--[a-z-]+", " ".join(re.findall(
                r"^  (?:-., |    )--\S+|^  --.*", text.split("\nExample")[0],
                re.MULTILINE)))
            options = self.offered(command)
            self.assertCountEqual(options, [*listed, "--help"], command)
            for option in options:
                # A prefix such as "slice:" is no whole value.
                values = [value for value in self.offered(command, option)
                          if not value.endswith(":")]
                # With -h, the command itself does not run.
                for value in values[:10] or ["1"]:
                    done = self.schedflow(command, f"{option}={value}", "-h")
                    if not values and "takes no value" in done.stderr:
                        done = self.schedflow(command, option, "-h")
                    self.assertEqual((done.returncode, done.stderr), (0, ""),
                                     (command, option, value))

    def test_bad_options(self):
        for line, cause in (
                ("", "usage:"), ("frob", "unknown command 'frob'"),
                ("report --frob", "unknown option '--frob'"),
                ("report -x", "unknown option '-x'"),
                ("report --top", "--top needs a value"),
                ("report --top=", "--top needs a value"),
                ("report --json=1", "--json takes no value"),
                ("report --top 0", "'0' is not a number above 0"),
                ("report --top -1", "'-1' is not a number"),
                ("report --top 3x", "'3x' is not a number"),
                ("report --top 1 --all", "only one of --all and --top"),
                ("report a b", "only one recording"),
                ("compare a b", "both before and after --vs"),
                ("compare a --vs b --vs c", "--vs only once"),
                ("compare a --vs b", "cannot read a"),
                ("compare a --vs b --fail-above x", "not a percentage"),
                ("compare a --vs b --measure p99", "needs --fail-above"),
                ("compare a --vs b --better x", "neither higher nor lower"),
                # Each of these fails before anything is loaded or applied.
                ("bench --under default -- true", "at least two settings"),
                ("bench --under default --under default", "give the command"),
                ("bench --under fast", "give default, policy:NAME"),
                ("bench --under slice:10ms+", "give default, policy:NAME"),
                ("bench --under slice:10", "not a slice"),
                ("bench --under policy:fifo:100", "not a policy"),
                ("bench --under scx:absent.o", "cannot read absent.o"),
                ("bench --under commands:on", "ON ;; OFF"),
                ("bench --policy batch", "belongs in a setting"),
                ("bench -n 0", "not a number above 0")):
            with self.subTest(line):
                self.assert_refused(self.schedflow(*line.split()), cause)

    def test_output_that_cannot_be_written(self):
        with open("/dev/full", "w") as full:
            done = self.schedflow("--version", stdout=full)
        self.assertEqual(done.returncode, 2)
        self.assertIn("No space left", done.stderr)
