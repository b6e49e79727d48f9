# SPDX-License-Identifier: GPL-2.0
"""export's perfetto, dot and csv, each read back by another program."""

import collections
import csv
import io
import json
import re
import subprocess
from decimal import Decimal
from xml.etree import ElementTree

from made_up import HOSTILE, hostile
from test_command import CommandTest, pipeline, recording

SVG = "{http://www.w3.org/2000/svg}"


class ExportTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.unpack("intervals.tar.xz")
        (self.folder / "hostile.sf").write_bytes(hostile())

    def export(self, path, *flags):
        return self.output("export", path, "--format", self.FORMAT, *flags)

    def figures(self, path, *flags):
        return json.loads(self.output("report", "--json", path, *flags))


class Csv(ExportTest):
    FORMAT = "csv"

    def table(self, path, name, *flags):
        return list(csv.DictReader(
            io.StringIO(self.export(path, "--table", name, *flags)),
            strict=True))

    def test_cells_equal_the_json(self):
        report = self.figures("mixed.sf", "--since=2s")
        for name in ("roles", "edges", "culprits", "flows", "migrations",
                     "cpu_pairs", "preemptions", "wasted"):
            rows = self.table("mixed.sf", name, "--since=2s")
            self.assertEqual(len(rows), len(report[name]))
            self.assertTrue(rows, name)
            for row, figures in zip(rows, report[name]):
                for column, cell in row.items():
                    value = figures
                    for key in column.split("."):
                        value = value.get(key) if value else None
                    if column == "path":
                        value = " > ".join(value)
                    if isinstance(value, float):
                        cell = float(cell)
                    elif isinstance(value, int):
                        cell = int(cell)
                    self.assertEqual(cell, "" if value is None
                                     or isinstance(value, dict) else value)

    def test_hops_and_intervals_add_up(self):
        report = self.figures("fifo-1.sf")
        hops = [row for row in self.table("fifo-1.sf", "hops")
                if row["flow"] == "1"]
        self.assertEqual([row["role"] for row in hops],
                         report["flows"][0]["path"])
        self.assertEqual(sum(int(row["delay_ns"]) for row in hops),
                         report["flows"][0]["delay_ns"])
        intervals = self.table("fifo-1.sf", "intervals")
        self.assertEqual(len(intervals), report["intervals"] - 1)
        for key in "switches", "run_ns":
            self.assertEqual(sum(int(row[key]) for row in intervals),
                             sum(role[key] for role in report["roles"]))

    def test_names_are_no_formulas_and_split_no_cell(self):
        text = self.export("hostile.sf")
        self.assertEqual(len(text.splitlines()), 1 + len(HOSTILE))
        self.assertNotRegex(text, r'(?m);|(^|,)"?[=+@]')
        self.assertEqual(
            [re.sub(r"\\x3[bd]", lambda code: chr(int(code[0][2:], 16)),
                    row["role"]) for row in self.table("hostile.sf", "roles")],
            list(HOSTILE.values()))

    def test_what_is_missing_or_lost_is_said(self):
        (self.folder / "schedflow.sf").write_bytes(
            recording(pipeline(untracked=7)))
        self.assert_refused(
            self.schedflow("export", "--format=csv", "--table=wasted"),
            "record with --decisions")
        self.assert_refused(
            self.schedflow("export", "--format=csv", "--table=or"), "is not")
        self.assert_refused(
            self.schedflow("export", "--format=dot", "--table=roles"),
            "only for --format csv")
        self.assertIn("lost untracked_events: 7",
                      self.schedflow("export", "--format=csv").stderr)
        self.assertEqual(self.table("schedflow.sf", "roles")[0]["probe_ns"], "")


class Dot(ExportTest):
    FORMAT = "dot"

    def drawn(self, path, *flags):
        """Return the texts of the nodes, by id, and those of the edges."""
        done = subprocess.run(["dot", "-Tsvg"], input=self.export(path, *flags),
                              capture_output=True, check=True, encoding="utf-8")
        self.assertEqual(done.stderr, "")
        found = collections.defaultdict(dict)
        for group in ElementTree.fromstring(done.stdout).iter(SVG + "g"):
            found[group.get("class")][group.findtext(SVG + "title")] = [
                text.text for text in group.findall(SVG + "text")]
        return found["node"], found["edge"]

    def test_graphviz_draws_every_edge(self):
        nodes, edges = self.drawn("fifo-1.sf")
        self.assertEqual(
            {tuple(nodes[end][0] for end in ends.split("->")):
             int(texts[0].split()[0]) for ends, texts in edges.items()},
            {(edge["waker"], edge["wakee"]): edge["count"] or edge["handbacks"]
             for edge in self.figures("fifo-1.sf")["edges"]})

    def test_a_large_graph_says_what_it_leaves_out(self):
        count = len(self.figures("mixed.sf")["edges"])
        self.assertIn(f"The 50 of {count} edges", self.export("mixed.sf"))
        self.assertEqual(len(self.drawn("mixed.sf", "--all")[1]), count)

    def test_names_stay_text(self):
        nodes, _ = self.drawn("hostile.sf")
        self.assertEqual({texts[0] for texts in nodes.values()},
                         {"timer", *HOSTILE.values()})


class Perfetto(ExportTest):
    FORMAT = "perfetto"

    def events(self, path, *flags):
        by_phase = collections.defaultdict(list)
        for event in json.loads(self.export(path, *flags),
                                parse_float=Decimal)["traceEvents"]:
            event["start"] = int(event["ts"] * 1000)
            event["end"] = event["start"] + int(event.get("dur", 0) * 1000)
            by_phase[event["ph"]].append(event)
        return by_phase

    def test_hops_lie_on_the_monotonic_clock(self):
        hops = [event for event in self.events("fifo-1.sf")["X"]
                if "args" in event]
        for flow in self.figures("fifo-1.sf")["worst"]:
            own, hops = hops[:len(flow["path"])], hops[len(flow["path"]):]
            self.assertEqual([hop["name"] for hop in own], flow["path"])
            self.assertEqual([hop["start"] for hop in own] + [own[-1]["end"]],
                             [hop["start_ns"] for hop in flow["hops"]]
                             + [flow["end_ns"]])
        self.assertEqual(hops, [])

    def test_slices_nest_and_arrows_join_hops(self):
        events = self.events("mixed.sf")
        hops = {event["tid"]: event for event in events["X"] if "args" in event}
        for event in events["X"] + events["s"] + events["f"]:
            hop = hops[event["tid"]]
            self.assertTrue(hop["start"] <= event["start"] <= event["end"]
                            <= hop["end"], event)
        self.assertEqual([(arrow["id"], arrow["tid"] + 1)
                          for arrow in events["s"]],
                         [(arrow["id"], arrow["tid"]) for arrow in events["f"]])
        report = self.figures("mixed.sf")
        self.assertEqual(len(events["s"]),
                         sum(len(flow["path"]) - 1 for flow in report["worst"]))
        self.assertEqual([event["start"] for event in events["e"]],
                         [event["end_ns"] for event in report["events"]])

    def test_counters_integrate_to_the_totals(self):
        report = self.figures("fifo-1.sf", "--since=2s")
        rates = [event for event in self.events("fifo-1.sf", "--since=2s")["C"]
                 if event["name"] == "switches/s"]
        ends = [*(rate["start"] for rate in rates[1:]),
                report["start_ns"] + report["elapsed_ns"]]
        self.assertEqual(rates[0]["start"], report["start_ns"])
        self.assertEqual(
            round(sum(rate["args"]["value"] * (end - rate["start"])
                      for rate, end in zip(rates, ends)) / 10**9),
            sum(role["switches"] for role in report["roles"]))

    def test_names_stay_text(self):
        names = {event["name"] for event in self.events("hostile.sf")["X"]}
        self.assertLess(set(list(HOSTILE.values())[:2]), names)
