# SPDX-License-Identifier: GPL-2.0
"""How the page reads: its first screen, its terms, narrow and in the dark."""

import re
import struct

import test_page
from test_command import (
    BEGIN, CLOSE_FRAME, END, HOG, INFO, INFO_FRAME, MS, SNAPSHOT_FRAME, SOURCE,
    frame, header, name, pair, record, role)
from test_page import SIDES, TIME, PageTest, tearDownModule  # noqa: F401

CPU, CPU_ROLE = 39, 40

OPEN_CARDS = """(() => {
    for (let depth = 0; depth < 2; depth++)
        for (const card of document.querySelectorAll("details")) {
            card.open = true;
            card.dispatchEvent(new Event("toggle"));
        }
})()"""

# The words that lie on more than one line.
BROKEN_WORDS = """(() => {
    const texts = document.createTreeWalker(
        document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const range = new Range(), broken = [];
    while (texts.nextNode())
        for (const word of texts.currentNode.data.matchAll(/\\S+/g)) {
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map(box => box.y)).size > 1)
                broken.push(word[0]);
        }
    return broken;
})()"""

# Each pair of a text's colour and the colour behind it.
COLOURS = """[...new Set([...document.querySelectorAll("nav *, main *")]
    .filter(one => [...one.childNodes].some(child => child instanceof Text)
        && !one.matches("title, .cell + text"))
    .map(one => {
        const style = getComputedStyle(one);
        let behind = one;
        while (getComputedStyle(behind).backgroundColor == "rgba(0, 0, 0, 0)")
            behind = behind.parentNode;
        return (one instanceof SVGElement ? style.fill : style.color) +
            getComputedStyle(behind).backgroundColor;
    }))]"""


def setUpModule():
    global browser
    test_page.setUpModule()
    browser = test_page.browser


def luminances(colours):
    """Of each rgb() in the text, from 0 to 1."""
    return [sum(weight * (int(part) / 255) ** 2.2
                for weight, part in zip((0.21, 0.72, 0.07), parts))
            for parts in re.findall(r"rgb\((\d+), (\d+), (\d+)\)", colours)]


def beside_a_neighbour(start, own, others, cpus=1):
    """A job that fills its CPUs, together with a task that is not traced."""
    records = [
        record(BEGIN, "II4QII", 1, 1, 1, start, start + own + others, 0,
               cpus, 0xbf, tail=struct.pack("4I", 8, CPU_ROLE, 0, 0)),
        name(SOURCE, b"job"), name(HOG, b"neighbour"),
        role(SOURCE, 100, run=cpus * own, preempt=cpus * others)]
    for cpu in range(cpus):
        records += [
            record(CPU, "II6Q", cpu, 0, own, others, 0, 0, others, own),
            record(CPU_ROLE, "4I2Q", SOURCE, cpu, 1, 0, 100, own),
            record(CPU_ROLE, "4I2Q", HOG, cpu, 0, 0, 100, others)]
    return b"".join([
        header(), frame(INFO_FRAME, pair(INFO, b"stopped_by", b"exit")),
        frame(SNAPSHOT_FRAME, *records, record(END, "Q", len(records) + 1)),
        frame(CLOSE_FRAME)])


class FirstScreen(PageTest):
    def assert_on_the_first_screen(self, *selectors):
        self.addCleanup(browser.resize, 1240, 900)
        for size in (390, 800), (1280, 720):
            browser.resize(*size)
            for selector in selectors:
                self.assertLess(browser.boxes(selector)[0]["bottom"], size[1])

    def share(self, side, pieces):
        """How much of the picture's width some pieces of one bar have."""
        bar = f".strip:nth-child({side}) .bar"
        return sum(self.widths(f"{bar} {pieces}")) / self.widths(bar)[0]

    def test_a_report_pictures_the_request(self):
        flow = self.open("report", "eevdf-1.sf")["flows"][0]
        self.assert_on_the_first_screen("h1", "figure")
        self.assertEqual(browser.each(".labels span"), flow["path"][1:])
        for state in "queue", "run":
            self.assertAlmostEqual(
                self.share(1, f".{state}"),
                flow["by_state"][state] / flow["total_ns"], delta=0.002)

    def test_a_comparison_pictures_the_request_on_both_sides(self):
        mean = self.open("compare", *SIDES)["flows"][0]["mean"]
        self.assert_on_the_first_screen("h1", "figure", ".causes tbody tr")
        self.assertRegex(browser.each(".strip p")[1], r"^fifo \(worse\): ")
        for title, side in zip(browser.each(".strip p"), ("before", "after")):
            self.assert_time(re.search(TIME, title)[0], mean[side])
        self.assertAlmostEqual(self.share(1, "span"),
                               mean["before"] / mean["after"], delta=0.002)

    def test_a_longer_job_is_pictured_by_what_its_cpu_did(self):
        names = [f"{side}{run}.sf" for side in "ab" for run in range(3)]
        for run, path in enumerate(names):
            (self.folder / path).write_bytes(beside_a_neighbour(
                run + 1, (400 + run) * MS, (100 if run < 3 else 596) * MS))
        self.show("compare", *names[:3], "--vs", *names[3:])
        self.assert_on_the_first_screen("h1", "figure", ".causes tbody tr")
        self.assertRegex(browser.rows("#finding")[0][2], "^neighbour, which")
        self.assertEqual(browser.each("figure .legend > span"),
                         ["the workload ran", "other tasks ran"])
        for side, state, part in [(1, ".run", 0.401), (1, ".preempt", 0.1),
                                  (2, ".run", 0.404), (2, ".preempt", 0.596)]:
            self.assertAlmostEqual(self.share(side, state), part, delta=0.002)

        self.show("report", "b1.sf")
        self.assert_on_the_first_screen("h1", "figure", ".causes")
        self.assertAlmostEqual(self.share(1, ".preempt"), 0.596, delta=0.002)

    def test_a_bar_is_the_elapsed_time_whatever_the_number_of_cpus(self):
        names = [f"{side}{run}.sf" for side in "ab" for run in range(3)]
        for run, path in enumerate(names):
            cpus = 1 if run < 3 else 2
            (self.folder / path).write_bytes(beside_a_neighbour(
                run + 1, (800 + run) * MS // cpus, 100 * MS, cpus))
        self.show("compare", *names[:3], "--vs", *names[3:])
        self.assertEqual(browser.each(".strip p > b:last-child"),
                         ["901 ms", "502 ms"])


class Terms(PageTest):
    def test_a_term_explains_itself_where_it_stands(self):
        self.show("report", "eevdf-1.sf")
        self.addCleanup(browser.resize, 1240, 900)
        browser.resize(390, 800)
        for reach, selector, meaning in [
                (browser.point, "h1 .term", "had work but no CPU"),
                (browser.tap, "#flows summary .term", "went to sleep"),
                (browser.focus, "#roles th:nth-child(5) button", "Taken off")]:
            reach(selector)
            self.assertIn(meaning, browser.first(".tip"))
            tip, term = browser.boxes(".tip")[0], browser.boxes(selector)[0]
            self.assertLess(min(abs(tip["top"] - term["bottom"]),
                                abs(tip["bottom"] - term["top"])), 10)
            self.assertTrue(0 <= tip["left"] < tip["right"] <= 390, tip)
        self.assertTrue(browser.first("#flows details", "one.open"))
        browser.press("Escape")
        self.assertEqual(browser.boxes(".tip"), [])

    def test_every_column_and_state_has_its_meaning(self):
        self.unpack("sched_ext.tar.xz")
        self.show("report", "simple.sf")
        browser.evaluate(OPEN_CARDS)
        bare = browser.each(
            ":is(th:not(.lane), .legend > span:has(> i[class]))"
            ":not(:has([aria-description]))")
        self.assertEqual(set(bare), {"", "time", "what", "name", "value"})


class Narrow(PageTest):
    def test_nothing_is_cut_off_and_no_word_is_broken(self):
        self.addCleanup(browser.resize, 1240, 900)
        for words in ["report", "fifo-1.sf"], ["compare", *SIDES]:
            self.show(*words)
            browser.evaluate(OPEN_CARDS)
            self.assertIn("behind hog-*", browser.rows(".waterfall")[0][4])
            for width in 390, 700, 768, 1000:
                browser.resize(width, 800)
                self.assertEqual(browser.evaluate(BROKEN_WORDS), [], width)
                whole = ("html, .chart:has(> svg), .scroll:has("
                         ".waterfall, .figures, .causes, .percentiles)")
                self.assertEqual(set(browser.each(
                    whole, "one.scrollWidth - one.clientWidth")), {0}, width)
                self.assertGreater(min(self.widths(".waterfall .track")), 250)
                for axis in "#time", "#latency":
                    labels = browser.boxes(f"{axis} [text-anchor=middle]")
                    self.assertGreater(len(labels), 1)
                    for left, right in zip(labels, labels[1:]):
                        self.assertLess(left["right"], right["left"])


class Dark(PageTest):
    def test_the_page_follows_the_scheme_and_stays_legible(self):
        self.addCleanup(browser.prefer, "light")
        for words in ["report", "mixed.sf"], ["compare", *SIDES]:
            self.show(*words)
            for scheme in "light", "dark":
                browser.prefer(scheme)
                grounds = luminances("".join(browser.each(
                    "body, nav, select, .track, .ground",
                    "getComputedStyle(one)[one.matches('rect') ? 'fill' : "
                    "'backgroundColor']")))
                self.assertEqual({ground < 0.5 for ground in grounds},
                                 {scheme == "dark"})
                for colours in browser.evaluate(COLOURS):
                    low, high = sorted(luminances(colours))
                    self.assertGreater((high + 0.05) / (low + 0.05), 4.5,
                                       colours)
