# SPDX-License-Identifier: GPL-2.0
"""What follows from a table's declaration, and what old recordings keep."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from engine.eviction import DEFAULTS, Crowd, word
from test_command import (
    BEGIN, CLOSING, CULPRIT, HOG, MS, SINK, SNAPSHOT_FRAME, SOURCE, CommandTest,
    frame, opening, pipeline, record, recording)
from test_top import rows, terminal

CHECKOUT = Path(__file__).resolve().parents[2]
UAPI = "kmod/include/uapi/schedflow"

# As in Documentation/development.rst: (file, before which line, what).
NEW_TABLE = [
    (f"{UAPI}/records.h", "\tSF_NR_RECORD_TYPES,", "SF_RECORD_NAP,"),
    (f"{UAPI}/tables.h", "enum sf_table_id {", """
     struct sf_nap_record {
        struct sf_record head;
        __u32 role, waker;
        __u64 count, ns;
     };"""),
    (f"{UAPI}/tables.h", "\tSF_NR_TABLES\n", "SF_TABLE_NAPS,"),
    (f"{UAPI}/tables.h", "[SF_TABLE_COUNTS] = {", """
     [SF_TABLE_NAPS] = {
        .name = "naps", .title = "Naps", .about = "sleeps under 1 us",
        SF_RECORD_OF(SF_RECORD_NAP, nap),
        .order = SF_SUM(nap, ns), .samples = SF_SUM(nap, count),
        SF_COLUMNS(
        { SF_ROLE("role") },
        { SF_ROLE("waker") },
        { SF_COUNT("count", SF_SUM(nap, count)), .measure = "naps" },
        { SF_TIME("slept_ns", SF_SUM(nap, ns)) },
        { SF_MEAN("mean_ns", SF_SUM(nap, ns), SF_SUM(nap, count)) })
     },"""),
    ("kmod/task/state.h", "\t/* A new task has had no sleep. */", """
     if (sleep_ns && sleep_ns < 1000 && waker) {
        struct sf_nap_record *nap =
            sf_row(&cpu->store, SF_TABLE_NAPS, task->role, waker);

        if (nap) {
            nap->count++;
            nap->ns += sleep_ns;
            sf_row_done(nap);
        }
     }"""),
]
NEW_FIELD_AND_STATE = [
    (f"{UAPI}/records.h", "\n\n/* How a wait for", ' X(SF_NINTH, "ninth")'),
    (f"{UAPI}/records.h", "};\n\n/* Ordered by total time. */", "__u64 added;"),
    (f"{UAPI}/tables.h", '\t{ SF_TIME("latency_ns"',
     '{ SF_COUNT("added", SF_SUM(edge, added)) },'),
]


def contains(new, old, where="report"):
    """Every value of @old is in @new, which may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{where} lacks {key}"
            contains(new[key], value, f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for place, pair in enumerate(zip(new, old)):
            contains(*pair, f"{where}[{place}]")
    else:
        assert new == old, f"{where} is {new}, and was {old}"


class Recorded(CommandTest):
    def record(self, crowd, name="schedflow.sf", *args):
        """Make a recording of the snapshots that the engine takes."""
        raw = self.folder / "snapshots"
        subprocess.run(
            [Path(os.environ["SCHEDFLOW_ENGINE"], "replay"), "-c1", "-o", raw,
             *args], text=True, check=True, stdout=subprocess.DEVNULL,
            input="".join(crowd.lines) + f"{crowd.now}\t0\ttask\t0\tstop")
        data, starts, at = raw.read_bytes(), [], 0
        raw.unlink()
        while at < len(data):
            kind, size = struct.unpack_from("=II", data, at)
            starts += [at] * (kind == BEGIN)
            at += size
        (self.folder / name).write_bytes(opening() + b"".join(
            frame(SNAPSHOT_FRAME, data[start:end])
            for start, end in zip(starts, [*starts[1:], at])) + frame(4))

    def report_json(self, *words):
        return json.loads(self.output("report", "--json", *words))

    def check_samples(self):
        """The JSON beside each is what the release that recorded it printed."""
        self.unpack("format-1.tar.xz")
        reports = {}
        for path in sorted(self.folder.glob("*.json")):
            name, _, since = path.stem.partition("@")
            reports[path.stem] = self.report_json(
                f"{name}.sf", *["--since", since] * bool(since))
            old = json.loads(path.read_text())
            if since:
                # Rows of equal weight may come in any order.
                for report in old, reports[path.stem]:
                    for table in "culprits", "edges", "roles":
                        report[table].sort(key=lambda row: [
                            value for value in row.values()
                            if isinstance(value, str)])
            contains(reports[path.stem], old)
        self.assertEqual(len(reports), 4)
        return reports["everything"]


class Released(Recorded):
    def test_format_1_opens_whole(self):
        report = self.check_samples()
        for key in ("flows roles edges culprits migrations cpu_pairs "
                    "preemptions wasted backlogs worst trigger stacks events "
                    "pmu").split():
            self.assertTrue(report[key], key)


class Sweeps(Recorded):
    def test_a_window_across_sweeps_adds_up(self):
        crowd = Crowd()
        crowd.short_lives(300)
        crowd.requests(200)
        crowd.send("rare")
        crowd.snapshot()
        since, flows, hops = crowd.now, crowd.flows, crowd.hops
        crowd.short_lives(15_000)
        crowd.requests(100)
        for _ in range(400):
            crowd.send("rare")
        self.record(crowd, "schedflow.sf", *DEFAULTS, "culprit_min=0")
        report = self.report_json("--since", f"{since}ns")

        self.assertGreater(report["counters"]["sweeps"], 0)
        self.assertEqual(
            [sum(flow[key] for flow in report["flows"])
             for key in ("count", "total_ns")],
            [crowd.flows - flows, crowd.now - since])
        for flow in report["flows"]:
            self.assertEqual(flow["histogram"]["count"], flow["count"])
            self.assertEqual(sum(filter(None, flow["by_state"].values())),
                             flow["total_ns"])
        for table, key, each in (
                ("roles", "switches", 1), ("edges", "count", 1),
                ("roles", "queue_ns", 10), ("culprits", "ns", 10)):
            self.assertEqual(sum(row[key] for row in report[table]),
                             each * (crowd.hops - hops), table)
        by_path = {flow["path"][-1]: flow for flow in report["flows"]}
        self.assertEqual(
            (by_path["server"]["count"], by_path["server"]["most_in_other"]),
            (100, 0))
        self.assertIn(400 - by_path["rare"]["count"],
                      range(by_path["rare"]["most_in_other"] + 1))
        self.assertRegex(self.output("report", "--section=flows"),
                         r"timer > rare .*\n(  .*\n)+  Up to \d+ more can be")

    def test_a_window_holds_only_its_own_part_of_a_long_sleep(self):
        """Sleepers are evicted, or never had a row, and half of them wake."""
        for sweeps in "-s0", "-s-1":
            crowd = Crowd()
            sleepers = [f"a{word(number)}" for number in range(600)]
            for name in sleepers:
                crowd.send(name)
            crowd.now += 10**9
            crowd.snapshot()
            since = crowd.now
            for name in sleepers[::2]:
                crowd.send(name)
            for name in sleepers[-70:] * 100:
                crowd.send(name)
            self.record(crowd, "schedflow.sf", *DEFAULTS, sweeps)
            report = self.report_json("--since", f"{since}ns")
            self.assertEqual(report["counters"]["sweeps"] > 0, sweeps == "-s0")
            for role in report["roles"]:
                self.assertLessEqual(
                    role["sleep_ns"], (crowd.now - since)
                    * (600 if role["role"] == "(other)" else 1), role["role"])

    def test_a_warm_up_hides_no_regression(self):
        for name, gap in zip("abcdef", (100, 101, 102, 180, 181, 182)):
            crowd = Crowd()
            crowd.short_lives(3000)
            for _ in range(1000):
                crowd.hop(crowd.now, "client", 0, "hrtimer")
                crowd.now += gap
                crowd.send("server")
            self.record(crowd, f"{name}.sf", *DEFAULTS)
        answer = json.loads(self.output(
            "compare", "--json", "a.sf", "b.sf", "c.sf", "--vs", "d.sf", "e.sf",
            "f.sf"))
        self.assertEqual(answer["verdict"], "worse", answer["summary"])


class Choices(CommandTest):
    CONTENT = recording([*pipeline(),
                         record(CULPRIT, "II3Q", SINK, HOG, 0, 190 * MS, 0),
                         record(CULPRIT, "II3Q", HOG, SOURCE, 0, 0, MS)])

    def test_keys_group_the_rows(self):
        self.assertEqual(
            self.json(self.CONTENT, "--sort", "culprit", "--fields",
                      "waited,preempt")["culprits"],
            [{"culprit": name, "ns": ns, "by_wait": {"preempt": preempt},
              "most_in_other": 0} for name, ns, preempt in [
                  ("hog-*", 19_000 * MS, 190 * MS),
                  ("(short waits)", 190 * MS, 0), ("source", MS, 0)]])

    def test_figures_order_them_however_they_are_typed(self):
        for words in (["--sort", "run", "--fields", "mean_run"],
                      ["-s", " RUN_ns,", "-F", "Mean-Run\r"]):
            text = self.text(self.CONTENT, *words)
            self.assertEqual(
                [line.split() for line in text.splitlines()[-4:]],
                [["role", "mean_run", "run"],
                 ["hog-*", "8.00", "ms", "4.00", "s"],
                 ["sink", "-", "900", "ms"], ["source", "-", "100", "ms"]])
            self.assertNotIn("Edges", text)

    def test_what_cannot_be_shown_is_refused(self):
        for words, cause in [
                (["--sort", "waker,victim"], "edges has waker,wakee,count"),
                (["--table", "roles", "-F", "waited"], "roles has role,"),
                (["--sort", "holder"], "record with --decisions"),
                (["--table", "naps"], "is not roles, culprits"),
                (["--sort", "run", "--html", "-"], "not for --html")]:
            self.assert_refused(self.report(self.CONTENT, *words), cause)

    def test_a_later_release_may_have_more_states(self):
        begin = record(BEGIN, "II4Q4I", 1, 1, 1, MS, 2 * MS, 0, 1, 0x3ff, 10,
                       99)
        report = self.json(opening() + frame(
            SNAPSHOT_FRAME, begin, record(4, "II64s", HOG, 0, b"hog"),
            record(5, "II5Q11Q", HOG, 0, 0, 1, 0, 0, 0, *range(1, 12)),
            record(2, "Q", 4)) + CLOSING)
        self.assertEqual((report["roles"][0]["run_ns"],
                          report["roles"][0]["probe_ns"]), (1, 8))


class Growth(Recorded):
    """Of a copy of the source, with a table, a field and a state added."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        top = Path(folder.name)
        for part in "kmod", "userspace", "bpf", "selftests/host/engine":
            shutil.copytree(CHECKOUT / part, top / part)
        for name, line, text in NEW_TABLE + NEW_FIELD_AND_STATE:
            before, after = (top / name).read_text().split(line)
            (top / name).write_text(before + text + line + after)
        for part, *flags in (
                ("userspace", "CFLAGS=-O0", f"OBJ={top}/o"),
                ("selftests/host/engine", "SANITIZE=", f"{top}/replay")):
            subprocess.run(["make", "-s", "-C", top / part, f"OUT={top}",
                            *flags], check=True)
        cls.enterClassContext(mock.patch.dict(
            os.environ, SCHEDFLOW=f"{top}/schedflow",
            SCHEDFLOW_ENGINE=str(top)))

    def naps(self, name, count):
        """Client and server each sleep for 90 or 100 ns between requests."""
        crowd = Crowd()
        crowd.requests(11)
        crowd.snapshot()
        crowd.requests(count)
        self.record(crowd, name, "memory=4M", "max_tasks=64")

    def test_old_recordings_lack_only_what_is_new(self):
        report = self.check_samples()
        self.assertIsNone(report["naps"])
        self.assertIsNone(report["edges"][0]["added"])
        self.assertIsNone(report["roles"][0]["ninth_ns"])
        self.assertIsNone(report["worst"][0]["hops"][1]["by_state"]["ninth"])
        self.assertIn("Unavailable in this recording: added, p99, max.",
                      self.output("report", "everything.sf", "--section=edges"))

    def test_the_table_is_in_every_view(self):
        self.assertLessEqual(len({name for name, _, _ in NEW_TABLE}), 6)
        self.naps("schedflow.sf", 50)
        self.assertEqual(
            self.report_json("--since", "2200ns")["naps"],
            [{"role": role, "waker": waker, "count": 50, "slept_ns": ns,
              "most_in_other": 0} for role, waker, ns in
             [("server", "client", 5000), ("client", "timer", 4500)]])
        self.assert_rows(self.output("report", "--section=naps"),
                         "Naps: sleeps under 1 us",
                         "server client 61 6.10 us 100 ns")
        self.assertEqual(
            self.output("export", "--format=csv", "--table=naps").split()[:2],
            ["role,waker,count,slept_ns,most_in_other",
             '"server","client",61,6100,0'])
        self.assertIn('"Naps"', self.output("report", "--html=-"))
        self.assertEqual(
            self.output("query", "SELECT sum(slept_ns) AS ns FROM naps "
                        "WHERE role = 'server'").split(), ["ns", "6100"])

        window = terminal.Terminal(
            f"{os.environ['SCHEDFLOW']} top schedflow.sf", self.folder)
        self.addCleanup(window.close)
        window.wait("q quit")
        window.press("9", "Dispatch queues]")
        window.press("Tab", "Interrupts]")
        self.assertEqual(rows(window.press("Tab", "Naps]"))[0][:3],
                         ["server", "client", "61"])

    def test_the_table_is_compared(self):
        for name, count in zip("abcd", (50, 51, 150, 151)):
            self.naps(f"{name}.sf", count)
        naps = json.loads(self.output("compare", "--json", "a.sf", "b.sf",
                                      "--vs", "c.sf", "d.sf"))["whole"]["naps"]
        self.assertEqual((naps["delta"], naps["outcome"]), (200, "higher"))
