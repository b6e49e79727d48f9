# SPDX-License-Identifier: GPL-2.0
"""`schedflow top` in tmux, on recordings. A guest test covers the module."""

import importlib.util
import json
import os
import re
from pathlib import Path

from made_up import HOSTILE, SECOND, hostile, snapshot_at
from test_command import CommandTest, opening
from test_window import PHASES, rows_of

_spec = importlib.util.spec_from_file_location(
    "terminal", Path(__file__).parents[1] / "guest/terminal.py")
terminal = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(terminal)

COLOUR = r"\x1b\[(\d+;)*3[0-8]"


def rows(screen):
    return [re.split(r"  +", line[2:].strip())
            for line in screen.splitlines()[4:-1] if line]


class Top(CommandTest):
    def top(self, path, environment="NO_COLOR="):
        program = os.path.abspath(os.environ["SCHEDFLOW"])
        window = terminal.Terminal(
            f"{environment} {program} top --interval 100ms {path}", self.folder)
        self.addCleanup(window.close)
        window.wait("q quit")
        return window

    def sample(self, path):
        self.unpack("intervals.tar.xz")
        return (self.top(path),
                json.loads(self.output("report", "--json", path)))

    def test_lists_equal_the_report_and_sort(self):
        window, report = self.sample("mixed.sf")
        roles = report["roles"]
        self.assertEqual(
            [(row[0], row[3]) for row in rows(window.screen())],
            [(role["role"], f"{role['switches']:,}") for role in roles[:19]])
        roles.sort(key=lambda role: -role["switches"])
        screen = window.press("> >", "switches\u25be")
        self.assertEqual([row[0] for row in rows(screen)[:5]],
                         [role["role"] for role in roles[:5]])
        screen = window.press("r End", f"{len(roles)}/{len(roles)}")
        self.assertEqual(rows(screen)[-1][0], roles[0]["role"])
        for key, name in ("2", "flows"), ("3", "culprits"), ("Tab", "edges"):
            window.press(key, f"{name.title()}]")
            window.wait(f"1/{len(report[name])} ")
        window.press("q", "status 0")

    def test_drill_down_from_a_flow_to_a_culprit(self):
        window, _ = self.sample("fifo-1.sf")
        screen = window.press("2 Enter", "Flow timer > source > decode")
        self.assertRegex(screen, r"source .* 12\.1 ms  queued behind hog-\* "
                                 r"\(\d+%\) \.\.\.")
        screen = window.press("Down Enter", "Role source")
        steps = [row[0] for row in rows(screen)].index("hog-*")
        screen = window.press("Down " * steps + "Enter", "Role hog-*")
        self.assertIn("Held up", screen)
        window.press("Escape", "Role source")
        window.press("Left Left", "[2 Flows]")

    def test_resizing(self):
        window, _ = self.sample("mixed.sf")
        self.assertNotIn("preempt", window.screen().splitlines()[3])
        window.resize(140, 40)
        screen = window.wait(lambda text: "quit" in text.splitlines()[-1]
                             and len(rows(text)) == 35)
        self.assertIn("preempt", screen.splitlines()[3])
        window.resize(40, 10)
        screen = window.wait(lambda text: "quit" in text.splitlines()[-1]
                             and "wake" not in text)
        self.assertEqual(rows(screen)[0][:2], ["hackbench", "2455 s"])
        window.resize(12, 3)
        window.press("> 2 Enter End", "too small")
        window.resize(80, 24)
        window.wait("Flow hackbench")

    def test_it_follows_a_growing_recording(self):
        path = self.folder / "live.sf"

        def grow(end):
            with open(path, "ab") as file:
                file.write(snapshot_at(end * SECOND, rows_of(PHASES[:end]),
                                       end == 4))

        path.write_bytes(opening())
        grow(1)
        window = self.top("live.sf")
        grow(2)
        screen = window.wait("tracing for 2.00 s  2 CPUs  the last 1.00 s")
        self.assertEqual([row[:2] for row in rows(screen)],
                         [["sink", "20.0 ms"]])
        self.assertEqual(rows(window.press("t", "in total"))[0][:2],
                         ["source", "8.10 s"])
        window.press("t p", "PAUSED")
        grow(3)
        self.assertIn("for 2.00 s", window.press("2", "[2 Flows]"))
        window.press("p", "for 3.00 s")
        grow(4)
        window.wait("stopped after 4.00 s  2 CPUs  in total")

    def test_names_stay_text(self):
        (self.folder / "hostile.sf").write_bytes(hostile())
        window = self.top("hostile.sf")
        window.resize(160, 24)
        window.wait(lambda text: [row[0] for row in rows(text)]
                    == list(HOSTILE.values()))

    def test_no_color(self):
        (self.folder / "hostile.sf").write_bytes(hostile())
        self.assertRegex(self.top("hostile.sf").screen("-e"), COLOUR)
        self.assertNotRegex(self.top("hostile.sf", "NO_COLOR=1").screen("-e"),
                            COLOUR)

    def test_refusals(self):
        self.assert_refused(self.schedflow("top", "x.sf"), "needs a terminal")
        self.assert_refused(self.schedflow("top", "x.sf", "y.sf"),
                            "one recording")
