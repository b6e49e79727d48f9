# SPDX-License-Identifier: GPL-2.0
"""`schedflow query` and the sqlite export."""

import contextlib
import csv
import json
import re
import sqlite3
import textwrap

import pytest
from engine.machine import IDLE, Machine
from made_up import HOSTILE, hostile
from test_command import SAMPLES, CommandTest
from test_tables import CHECKOUT, Recorded

MS = 1_000_000


class Service(Machine):
    """Ten requests a second, for 5 s. From 3 s on, backup delays ten."""

    def __init__(self, behind_hog_ms):
        super().__init__("hog", IDLE)
        self.event(0, "snapshot")
        for request in range(50):
            at = (100 * request + 10) * MS
            is_backed_up = request // 10 == 3
            wait = MS * (60 if request == 35 else
                         30 if is_backed_up else behind_hog_ms)
            self.wake(at, "client", context="hrtimer")
            self.switch(at + MS, "client", "runnable")
            self.wake(at + 2 * MS, "server")
            if is_backed_up:
                self.wake(at + 2 * MS, "backup", context="hardirq:disk")
            self.switch(at + 2 * MS, "backup" if is_backed_up else "hog")
            self.switch(at + 2 * MS + wait, "server",
                        "asleep" if is_backed_up else "runnable")
            self.switch(at + 5 * MS + wait, "hog")
            if request % 10 == 9 and request < 49:
                self.event((request + 1) * 100 * MS, "snapshot")
        self.now = 5000 * MS


class Asking(CommandTest):
    def ask(self, sql, *words):
        return [tuple(row.values()) for row in json.loads(
            self.output("query", *words, sql, "--json"))]


class Manual(Asking, Recorded):
    ANSWERS = [
        [("backup", 330)],
        [(3.5, 33)],
        [("server", 2.73), ("client", 1), ("hog", 0.12)],
        [("server", 80), ("client", 50)],
        [("client", 1, 1), ("server", 8.2, 3)],
        [("server", 3.5, "backup", 60)],
        [("client",), ("timer",)],
        [(1, pytest.approx(0.975 * 660, rel=0.025))],  # a lower bound
        [("server", "hog", 140)],
        [("before", 13.2, 14), ("after", 16.4, 16.4)],
    ]

    def test_each_question_has_its_known_answer(self):
        for name, ms in ("schedflow.sf", 2), ("again.sf", 3), ("new.sf", 6):
            self.record(Service(ms), name, "-c2", "memory=8M", "max_tasks=64")
        page = (CHECKOUT / "Documentation/questions.rst").read_text()
        queries = re.findall(r"::\n\n(  (?:SELECT|WITH).*\n(?:  .*\n)*)", page)
        self.assertEqual(len(queries), len(self.ANSWERS))
        for sql, answer in zip(queries, self.ANSWERS):
            files = "schedflow.sf again.sf --vs new.sf" if "side" in sql else ""
            self.assertEqual(self.ask(textwrap.dedent(sql), *files.split()),
                             answer, sql)


class Tables(Asking):
    def setUp(self):
        super().setUp()
        for archive in "intervals", "format-1", "sched_ext":
            self.unpack(f"{archive}.tar.xz")

    def export(self, *words):
        with open(self.folder / "out.db", "w") as out:
            done = self.schedflow("export", "--format=sqlite", *words,
                                  stdout=out)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.enterContext(
            contextlib.closing(sqlite3.connect(self.folder / "out.db")))

    @staticmethod
    def columns(database):
        return {name: [row[1] for row in
                       database.execute(f"PRAGMA table_info({name})")]
                for name, in database.execute(
                    "SELECT name FROM sqlite_schema").fetchall()}

    def test_each_list_equals_the_json(self):
        files = "simple.sf", "everything.sf", SAMPLES / "v1.sf"
        database = self.export(*files)
        tables = self.columns(database)
        for run, file in enumerate(files, 1):
            report = json.loads(self.output("report", "--json", file))
            for name, rows in report.items():
                rows = rows.get("parts") if isinstance(rows, dict) else rows
                if not (rows and isinstance(rows, list)
                        and isinstance(rows[0], dict)):
                    continue
                keys = [key for key in tables[name] if key in rows[0]
                        and not isinstance(rows[0][key], (list, dict))]
                self.assertGreaterEqual(len(keys), 2, name)
                found = database.execute(
                    f"""SELECT "{'", "'.join(keys)}" FROM {name} WHERE run = ?
                        ORDER BY rowid""", [run]).fetchall()
                self.assertEqual(
                    [tuple(map(self.rounded, row)) for row in found],
                    [tuple(self.rounded(row.get(key)) for key in keys)
                     for row in rows], name)

    @staticmethod
    def rounded(value):
        return round(value, 6) if isinstance(value, float) else value

    def test_intervals_add_up_to_the_whole(self):
        database = self.export("simple.sf", "fifo-1.sf")
        for table, column in (
                ("roles", "run_ns"), ("culprits", "ns"), ("edges", "count"),
                ("flows", "total_ns"), ("hops", "queue_ns"), ("queues", "ns"),
                ("hop_culprits", "ns"), ("stacks", "weight_ns"),
                ("by_cpu", "own_ns"), ("system", "value")):
            whole, parts = (database.execute(
                f"SELECT run, sum({column}) FROM {name} GROUP BY 1").fetchall()
                for name in (table, f"{table}_by_interval"))
            self.assertTrue(whole and whole[0][1], table)
            self.assertEqual(parts, whole, table)

    def test_every_column_has_values_and_a_description(self):
        database = self.export("simple.sf", "everything.sf", "mixed.sf",
                               "sampled.sf", "fifo-1.sf")
        schema = self.output("query", "--schema")
        self.assertNotIn("not described", schema)
        empty = set()
        for table, columns in self.columns(database).items():
            if table.endswith("_by_interval"):
                self.assertIn(table, schema)
                continue
            text = schema.split(f"CREATE TABLE {table} (")[1].split("\n);")[0]
            for column in columns[2:]:
                self.assertRegex(text, rf'\n  "?{column}"? [A-Z]+,? +-- \S+')
                if not database.execute(
                        f'SELECT count("{column}") FROM {table}').fetchone()[0]:
                    empty.add(f"{table}.{column}")
        # No sample has a benchmark's rate, or a new edge of 100 wakeups.
        self.assertEqual(empty, {
            "runs.metric_name", "runs.metric_unit", "edges.p99_ns",
            "channels.p99_ns", "critical_path.ns_per_operation"})

    def test_sides_and_windows(self):
        sql = "SELECT run, side, file FROM runs"
        self.assertEqual(self.ask(sql, "fifo-1.sf", "simple.sf"), [
            (1, "fifo", "fifo-1.sf"), (2, "sched_ext:simple", "simple.sf")])
        self.assertEqual(self.ask(sql, "fifo-1.sf", "--vs", "simple.sf"), [
            (1, "before", "fifo-1.sf"), (2, "after", "simple.sf")])
        self.assertEqual(
            self.ask("SELECT sum(ns) FROM culprits", "fifo-1.sf", "--since=3s",
                     "--until=5s"),
            self.ask("select sum(ns)\r\nfrom CULPRITS_BY_INTERVAL\r\n"
                     "where mid_s between 3 and 5; -- two\r\n", "fifo-1.sf"))

    def test_what_was_not_recorded_is_said(self):
        done = self.schedflow("query", "ejection.sf",
                              "SELECT count(*) FROM preemptions")
        self.assertIn("preemptions is unavailable in ejection.sf; record with "
                      "--decisions", done.stderr)
        self.assertEqual(self.ask("SELECT DISTINCT backlog_ns FROM hops",
                                  SAMPLES / "v1.sf"), [(None,)])

    def test_queries_only_read(self):
        for sql in ("DELETE FROM roles", "PRAGMA writable_schema = 1",
                    "ATTACH 'new.db' AS new", "VACUUM INTO 'new.db'",
                    "CREATE TEMP TABLE mine (one)",
                    "SELECT 1; DROP TABLE roles",
                    "WITH one AS (SELECT 1) UPDATE roles SET run = 2"):
            self.assert_refused(self.schedflow("query", "simple.sf", sql),
                                "can only read")
        self.assertFalse((self.folder / "new.db").exists())

    def test_mistakes_name_their_cure(self):
        for words, cause in [
                (["simple.sf", 'SELECT "nosuch" FROM roles'], "--schema"),
                (["simple.sf", "SELECT 1; SELECT 2"], "exactly one statement"),
                (["simple.sf", " "], "exactly one statement"),
                (["simple.sf"], "give the query last"),
                (["simple.sf", "--vs", "SELECT 1"], "before and after --vs"),
                (["missing.sf", "SELECT 1"], "cannot read missing.sf"),
                (["simple.sf", "SELECT abs(-1 << 63)"], "overflow")]:
            self.assert_refused(self.schedflow("query", *words), cause)

    def test_names_stay_text(self):
        (self.folder / "schedflow.sf").write_bytes(hostile())
        names = {role["role"] for role in json.loads(
            self.output("report", "--json"))["roles"]}
        self.assertGreaterEqual(len(names), len(HOSTILE))
        self.assertEqual({name for name, in self.ask("SELECT role FROM roles")},
                         names)
        sql = "SELECT role, char(27) || '[2J' AS [a,\"b], '=1', 1, 1 FROM roles"
        self.assertNotRegex(self.output("query", sql), "[\0-\t\x0b-\x1f]")
        titles, *rows = csv.reader(
            self.output("query", sql, "--csv").splitlines())
        self.assertEqual(titles, ["role", 'a,"b', "'=1'", "1", "1:2"])
        self.assertEqual({tuple(row[1:]) for row in rows},
                         {("\\x1b[2J", "\\x3d1", "1", "1")})
        self.assertFalse(any(re.match(r" *[=+@-]", row[0]) for row in rows))
