# SPDX-License-Identifier: GPL-2.0
"""Queues, moments and an ejection in each view, from recordings of a guest.

simple.sf is a pipeline beside three hogs under "scx_simple -f". In
ejection.sf, "scx_qmap -t 400" drops a hog.
"""

import json
import re

from test_command import CommandTest


def squeeze(text):
    return " ".join(text.split())


class Rules(CommandTest):
    def setUp(self):
        super().setUp()
        self.unpack("sched_ext.tar.xz")

    def figures(self, *flags, path="simple.sf"):
        return json.loads(self.output("report", "--json", path, *flags))

    def test_a_hop_names_its_queue(self):
        text = self.output("report", "simple.sf", "--section=flows,sched_ext")
        self.assert_fits(text)
        self.assertIn("queued in the scheduler's queue dsq:0 behind hog-*",
                      squeeze(text))
        self.assertRegex(squeeze(text),
                         r"simple_enqueue [\d.]+ [mu]s \(\d+ calls")

    def test_windows_add_up(self):
        def sums(report, table, key):
            return sum(row[key] for row in report[table])

        whole = self.figures()
        first = self.figures("--until=800ms")
        second = self.figures("--since=800ms")
        for table, key in (("queues", "ns"), ("slices", "used_ns"),
                           ("wakeup_outcomes", "count"), ("interrupts", "ns")):
            parts = [sums(part, table, key) for part in (first, second)]
            self.assertTrue(all(parts))
            self.assertEqual(sum(parts), sums(whole, table, key))
        self.assertEqual(whole["flows"][0]["max_ns"],
                         whole["worst"][0]["total_ns"])
        self.assertIsNone(second["flows"][0]["max_ns"])
        self.assertIsNone(second["sched_ext"]["callbacks"])

    def test_each_cpu_is_drawn_to_scale(self):
        sample = self.figures()["most_delayed"][0]
        text = self.output("report", "simple.sf", "--worst", "--sort", "Delay")
        self.assert_fits(text)
        letter = re.search(r"(\w) hog-\*", text.split("Each column")[1])[1]
        self.assertEqual(len(sample["cpus"]), 2)
        for cpu in sample["cpus"]:
            row = re.search(rf"^  CPU {cpu['cpu']} +(\S+)$", text, re.M)[1]
            self.assertAlmostEqual(
                row.count(letter) / len(row),
                sum(one["ns"] for one in cpu["slices"]
                    if one["role"] == "hog-*")
                / sum(one["ns"] for one in cpu["slices"]), delta=0.1)
        self.assert_refused(self.schedflow("report", "simple.sf", "--worst",
                                           "--sort", "name"), "or by delay")

    def test_the_export_has_each_slice(self):
        events = json.loads(self.output("export", "--format=perfetto",
                                        "simple.sf"))["traceEvents"]
        drawn = {(event["name"], round(event["ts"] * 1000),
                  round(event["dur"] * 1000))
                 for event in events if event["ph"] == "X"}
        slices = {(one["role"], one["start_ns"], one["ns"])
                  for cpu in self.figures()["worst"][0]["cpus"]
                  for one in cpu["slices"]
                  if one["role"] != "(idle)" and one["held_ns"] == one["ns"]}
        self.assertTrue(slices)
        self.assertLessEqual(slices, drawn)

    def test_an_ejection_comes_first(self):
        text = squeeze(self.output("report", "ejection.sf"))
        self.assertLess(text.index("hog (thread 167) had waited 5.58 s in the "
                                   "BPF scheduler's own keeping"),
                        text.index("Where the"))
        ejection = self.figures(path="ejection.sf")["sched_ext"]["ejection"]
        self.assertEqual(ejection["reason"], "runnable task stall "
                         "(hog[167] failed to run for 5.580s)")
