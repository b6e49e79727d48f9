# SPDX-License-Identifier: GPL-2.0
"""The text answers first, and cuts nothing that has room."""

import json
import os
import re
import subprocess

from made_up import write_hour
from test_command import CommandTest
from test_top import terminal


class Text(CommandTest):
    def setUp(self):
        super().setUp()
        for archive in "intervals", "format-1", "sched_ext":
            self.unpack(f"{archive}.tar.xz")

    def first_lines(self, *words):
        return " ".join(" ".join(self.output(*words).splitlines()[:25]).split())

    def test_the_first_25_lines_answer(self):
        self.assertIn("behind hog-*", self.first_lines("report", "fifo-1.sf"))
        self.assertIn("dsq:0 behind hog-*",
                      self.first_lines("report", "simple.sf"))
        self.assertIn("hackbench hackbench 2184 s",
                      self.first_lines("report", "mixed.sf"))
        self.assertRegex(
            self.first_lines("compare", "eevdf-1.sf", "eevdf-2.sf", "--vs",
                             "fifo-1.sf", "fifo-2.sf"),
            r"fifo is worse.*queued behind hog-\*.*Changed: scheduler.*Warning")

    def test_the_sections_together_are_the_whole(self):
        for path in "everything.sf", "simple.sf":
            summary = self.output("report", path)
            self.assertLess(len(summary.splitlines()), 50)
            *names, last = re.split(r",\s+", re.search(
                r"any of: (.*?)\.\s", summary, re.S)[1])
            whole = self.output("report", path, "--section", last)
            parts = [self.output("report", path, "--section", name.upper())
                     for name in names]
            self.assertEqual(len(set(parts)), len(parts))
            self.assertEqual(set("".join(parts).splitlines()),
                             set(whole.splitlines()))
            self.assertEqual(whole, self.output("report", path, "--section",
                                                ", ".join(names)))
            self.assertIn("\nRoles: ", self.output("report", path, "--top=2"))

    def test_a_missing_section_names_its_cure(self):
        for name, cure in (("stacks", "record with --stacks"),
                           ("slices", "record with --decisions"),
                           ("stack", "'stack' is not")):
            done = self.schedflow("report", "ejection.sf", "--section", name)
            self.assert_refused(done, cure)

    def test_a_wide_table_goes_on_below(self):
        text = self.output("report", "simple.sf", "--section", "all")
        self.assert_fits(text)
        self.assertNotRegex(text, r"\w\.\.\.\w")
        edges = self.output("report", "simple.sf", "--section", "edges")
        self.assertEqual(edges.count(" workload:thread_main "), 2)
        window = terminal.Terminal(
            f"stty cols 130; {os.environ['SCHEDFLOW']} report simple.sf "
            "--section edges --top 5", self.folder)
        self.addCleanup(window.close)
        self.assertEqual(window.wait("status 0").count("wakee"), 1)

    def test_few_samples_show_their_count(self):
        text = self.output("report", "everything.sf",
                           "--section=wakeups,stacks")
        self.assertRegex(text, r"mover +blocker-\* +11 of 12 +1 of 12")
        self.assertRegex(text, r"CPU: 69.5 ms in 7 samples\n.*\n.* 89% +6x")
        self.assertRegex(text, r"filter +sink +76%")

    def test_a_preempted_stack_leads_with_the_program(self):
        text = self.output("report", "everything.sf", "--section=stacks")
        self.assertRegex(text, r"preempted: 137 ms.*\n.* 96% +29x  spin < ")
        self.assertIn("asm_sysvec_apic_timer_interrupt",
                      self.output("report", "everything.sf", "--all"))


class Batch(CommandTest):
    def test_a_finished_recording_is_printed_once(self):
        self.unpack("intervals.tar.xz")
        text = self.output("top", "-b", "fifo-1.sf", "--table=roles",
                           "--top=all")
        report = json.loads(self.output("report", "--json", "fifo-1.sf"))
        self.assertEqual(
            [re.split("  +", line.strip())[0:4:3]
             for line in text.strip().splitlines()[4:]],
            [[role["role"], f"{role['switches']:,}"]
             for role in report["roles"]])
        self.assertEqual(
            re.findall(r"^\w+$", self.output("top", "-b", "fifo-1.sf"), re.M),
            ["Roles", "Flows", "Culprits"])
        self.assert_refused(self.schedflow("top", "-n", "1"), "need --batch")


class Streaming(CommandTest):
    def test_the_perfetto_export_holds_little(self):
        def peak_bytes(*words):
            with open(self.folder / "out", "w") as out:
                process = subprocess.Popen(
                    [os.environ["SCHEDFLOW"], *words, self.folder / "hour.sf"],
                    stdout=out, env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = status
            self.assertEqual(status, 0)
            return usage.ru_maxrss * 1024

        write_hour(self.folder / "hour.sf", 3600, roles=3)
        usual = peak_bytes("report")
        self.assertLess(peak_bytes("export", "--format=perfetto") - usual,
                        (self.folder / "out").stat().st_size)
