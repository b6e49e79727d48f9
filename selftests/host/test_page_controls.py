# SPDX-License-Identifier: GPL-2.0
"""The page under a mouse and a finger."""

import itertools
import os
import re
import subprocess

import test_page
from made_up import CLOSING
from test_command import (
    HOG, OPTION, SINK, SOURCE, frame, opening, pair, pipeline, snapshot)
from test_page import SIDES, PageTest, tearDownModule  # noqa: F401
from test_stacks import (
    APP, FILE, PLACES_FRAME, SLEEP, WAKEUP, at, frames, label, place, stack)


def setUpModule():
    global browser
    test_page.setUpModule()
    browser = test_page.browser


def overlap(a, b):
    return (a["left"] < b["right"] and b["left"] < a["right"]
            and a["top"] < b["bottom"] and b["top"] < a["bottom"])


def needle_in_a_haystack():
    """needle has 4 ms and 1 ms of 10 s asleep, and 7 ms of wakeup latency."""
    hay, needle = at(APP, 1), at(APP, 2)
    return b"".join([
        opening(),
        frame(PLACES_FRAME, place(hay, b"hay"), place(needle, b"needle")),
        snapshot([*pipeline(), pair(OPTION, b"stacks", b"0"),
                  label(FILE, APP, b"/bin/app"),
                  frames(1, hay), frames(2, needle, hay),
                  stack(SLEEP, SOURCE, 1, 9986), stack(SLEEP, SOURCE, 2, 4),
                  stack(SLEEP, SINK, 1, 9), stack(SLEEP, SINK, 2, 1),
                  stack(WAKEUP, HOG, 2, 7)]),
        CLOSING])


class Charts(PageTest):
    def test_a_click_holds_the_command_until_it_is_copied(self):
        for words in ["report", "fifo-1.sf"], ["compare", *SIDES]:
            self.show(*words)
            browser.point("#time .cell:nth-of-type(2)")
            first = browser.first("#time code")
            browser.click("#time .cell:nth-of-type(9)")
            held = browser.first("#time code")
            self.assertNotEqual(held, first)
            self.assertRegex(held, r"^schedflow report fifo-\d.sf "
                                   r"--since [\d.]+s --until [\d.]+s$")
            browser.point("#time .cell:nth-of-type(2)")
            browser.click("#time .command button")
            browser.focus("#stacks input")
            browser.paste()
            self.assertEqual(browser.first("#stacks input", "one.value"), held)

            browser.click("#time .cell:nth-of-type(9)")
            browser.point("#time .cell:nth-of-type(2)")
            self.assertEqual(browser.first("#time code"), first)

    def test_a_shell_reads_the_file_name_back(self):
        for name in b"-a  b'$(echo c)\"*.sf", b"a\n\xff\\'`echo c`.sf":
            (self.folder / os.fsdecode(name)).write_bytes(
                needle_in_a_haystack())
            self.output("report", "--html=page.html", "--", os.fsdecode(name))
            browser.open(self.folder / "page.html")
            path = subprocess.check_output(
                ["bash", "-c", 'schedflow() { printf %s "$2"; }; '
                 + browser.first("#time code")], cwd=self.folder)
            self.assertEqual(path, b"./" * name.startswith(b"-") + name)

    def test_a_tap_describes_a_cell(self):
        self.show("report", "mixed.sf")
        self.addCleanup(browser.resize, 1240, 900)
        browser.resize(390, 800)
        for section, target in [("#time", ".cell:nth-of-type(2)"),
                                ("#latency", ".rule"),
                                ("#migrations", ".cell:nth-of-type(3)")]:
            before = browser.first(f"{section} .readout")
            browser.tap(f"{section} {target}")
            self.assertNotEqual(browser.first(f"{section} .readout"), before)
            (cursor,), place = (browser.boxes(f"{section} .cursor"),
                                browser.middle(f"{section} {target}"))
            self.assertAlmostEqual(cursor["x"] + cursor["width"] / 2,
                                   place["x"], delta=cursor["width"] / 2 + 1)
        browser.tap("#flows .track .queue")
        self.assertRegex(browser.first(".tip:not([hidden])"), r"^queued: \d")


class Graph(PageTest):
    def test_a_role_tells_of_all_its_edges(self):
        edges = self.open("report", "mixed.sf")["edges"]
        for choice in 0, 1:
            browser.choose("#graph select", choice)
            for index, name in enumerate(browser.each(".node title")):
                browser.evaluate(
                    f"document.querySelectorAll('.node')[{index}].focus()")
                said = browser.first("#graph .readout")
                own = [edge for edge in edges
                       if name in (edge["waker"], edge["wakee"])]
                hidden = len(own) - len(browser.each(".edge:not(.dimmed)"))
                self.assertRegex(
                    said, f"^{re.escape(name)}: {len(own)} edges?, "
                    + (f"{hidden} not drawn" if hidden else "all drawn"))
                self.assertEqual("Wakes" in said,
                                 any(edge["waker"] == name for edge in own))
                for pair_of_boxes in itertools.combinations(
                        browser.boxes(".edge .label, .node rect"), 2):
                    self.assertFalse(overlap(*pair_of_boxes), name)

    def test_a_click_holds_a_role_and_its_line_is_on_the_screen(self):
        self.show("report", "mixed.sf")
        browser.choose("#graph select", 1)
        names, boxes = browser.each(".node title"), browser.boxes(".node")
        highest = min(range(len(boxes)), key=lambda index: boxes[index]["y"])
        self.assertGreater(highest, 0)
        browser.click(f":nth-child({highest + 1} of .node)")
        self.assertGreater(browser.boxes("#graph svg")[0]["bottom"], 900)
        self.assertLess(browser.boxes("#graph .readout")[0]["bottom"], 901)
        browser.point(".node")
        self.assertEqual(browser.each(".chosen title"), [names[highest]])
        browser.click(".chosen")
        browser.point(".node")
        self.assertEqual(browser.each(".chosen title"), names[:1])


class Flames(PageTest):
    def test_a_search_reaches_narrow_frames_and_follows_the_zoom(self):
        self.open_content(needle_in_a_haystack())
        browser.focus("#stacks input")
        browser.press(*"needle")
        browser.choose("#stacks select", 1)
        self.assertEqual(browser.first("#stacks input", "one.value"), "needle")
        self.assertRegex(browser.first(".found"), "^Found: 5.00 ms, <1% of all")
        self.assertEqual(browser.each(".flames .match"), [])

        browser.focus("#stacks input")
        for role in "source", "sink":
            browser.press("Enter")
            self.assertCountEqual(browser.each(".flames div"),
                                  ["all", role, "hay", "needle"])
        browser.click(".flames .r")
        self.assertRegex(browser.first(".found"),
                         "^Found in this zoom: 1.00 ms, 10% of sink. "
                         "Without the zoom: 5.00 ms")
        browser.focus("#stacks input")
        browser.press("x", "Enter")
        self.assertIn("No frame", browser.first(".found"))


class Choices(PageTest):
    def test_gaps_come_last_in_either_order(self):
        self.show("report", "mixed.sf")
        browser.each("#graph .controls button, #roles .controls button",
                     "one.click()")
        for table, column in [("#graph .rows", 5),
                              ("#roles > .scroll:nth-of-type(1)", 12)]:
            for _ in range(2):
                browser.click(f"{table} th:nth-child({column}) button")
                gaps = [row[column - 1] == "-" for row in browser.rows(table)]
                self.assertEqual(set(gaps), {False, True})
                self.assertEqual(gaps, sorted(gaps))

    def test_one_side_is_chosen_for_the_whole_page(self):
        self.show("compare", *SIDES)
        menus = "section:not(#latency, #stacks) > .controls select"
        browser.focus("#slowest select")
        before, = browser.boxes("#slowest > .controls select")
        browser.press("ArrowDown")
        self.assertEqual(browser.each(menus, "one.selectedIndex"), [1] * 7)
        self.assertIn("report eevdf-", browser.first("#time code"))
        self.assertAlmostEqual(
            browser.boxes("#slowest > .controls select")[0]["top"],
            before["top"], delta=1)
