# SPDX-License-Identifier: GPL-2.0
"""The page of `report --html` and `compare --html`, in headless Chromium."""

import collections
import json
import re

from browser import Browser
from made_up import HOSTILE, as_another_run, hostile, write_hour
from test_command import SAMPLES, CommandTest, pipeline, recording
from test_counters import SKYLAKE, counted

SCALES = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
TIME = r"[-+]?[\d.]+ [num]?s\b"
SIDES = ["eevdf-1.sf", "eevdf-2.sf", "--vs", "fifo-1.sf", "fifo-2.sf"]

# Opens every card, and visits every entry of every menu.
TRY_EVERYTHING = """(async () => {
    const tick = () => new Promise(done => setTimeout(done));
    const tried = new Set(), texts = [];
    for (;;) {
        const control = [...document.querySelectorAll("details, select")]
            .find(one => !tried.has(one));
        if (!control)
            return texts.concat(document.querySelector("main").textContent);
        tried.add(control);
        control.open = true;
        control.dispatchEvent(new Event("toggle"));
        for (const option of control.options || []) {
            option.selected = true;
            control.dispatchEvent(new Event("change"));
            texts.push(control.closest("section").textContent);
        }
        await tick();
    }
})()"""


def setUpModule():
    global browser
    browser = Browser()


def tearDownModule():
    browser.close()


def number(text):
    return int(text.replace(",", ""))


class PageTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.unpack("intervals.tar.xz")

    def tearDown(self):
        self.assertEqual(browser.complaints(), [])

    def show(self, *words):
        self.output(*words, "--html", "page.html")
        browser.open(self.folder / "page.html")

    def open(self, *words):
        """Return what --json gives for the same words."""
        self.show(*words)
        return json.loads(self.output(*words, "--json"))

    def open_content(self, content):
        (self.folder / "schedflow.sf").write_bytes(content)
        return self.open("report")

    def try_everything(self):
        text = " ".join(browser.evaluate(TRY_EVERYTHING))
        self.assertNotRegex(text, r"NaN|undefined|Infinity|\[object")
        self.assertNotRegex(browser.first("main", "one.outerHTML"),
                            "NaN|Infinity")
        return text

    def assert_time(self, text, ns):
        """Three digits are shown."""
        value, _, unit = text.partition(" ")
        self.assertAlmostEqual(float(value) * SCALES.get(unit, 0), ns,
                               delta=max(abs(ns) * 0.005, 1), msg=text)

    def widths(self, selector):
        return browser.each(selector, "one.getBoundingClientRect().width")


class Report(PageTest):
    def test_the_finding_comes_first(self):
        flow = self.open("report", "fifo-1.sf")["flows"][0]
        headline = browser.first("main > :first-child h1")
        self.assertIn("timer > source > decode > filter > sink", headline)
        self.assert_time(re.search(TIME, headline)[0],
                         flow["total_ns"] / flow["count"])
        self.assertIn("queued behind hog-*", browser.first(".lead"))

    def test_waterfalls_equal_the_json(self):
        report = self.open("report", "eevdf-1.sf")
        for table, flow, count in [
                ("#flows details[open] .scroll:nth-of-type(1)",
                 report["flows"][0], report["flows"][0]["count"]),
                ("#slowest details[open]", report["worst"][0], 1)]:
            rows = browser.rows(table)
            self.assertEqual([row[0] for row in rows], flow["path"][1:])
            for row, hop in zip(rows, flow["hops"][1:]):
                self.assert_time(row[2], hop["delay_ns"] / count)
                self.assert_time(row[3], hop["run_ns"] / count)
            self.assertAlmostEqual(
                sum(self.widths(f"{table} .track .queue"))
                / self.widths(f"{table} .track")[0],
                sum(hop["by_state"]["queue"] for hop in flow["hops"])
                / flow["total_ns"], delta=0.01)

    def test_tables_equal_the_json(self):
        report = self.open("report", "mixed.sf", "--since=1s")
        for section in "#graph", "#roles":
            browser.each(f"{section} .controls button", "one.click()")
        roles = browser.rows("#roles > .scroll:nth-of-type(1)")
        self.assertEqual(len(roles), len(report["roles"]))
        for row, role in zip(roles, report["roles"]):
            self.assertEqual((row[0], number(row[-3])),
                             (role["role"], role["switches"]))
            self.assert_time(row[1], role["delay_ns"])
        self.assertEqual(
            [(*row[:2], number(row[2])) for row in browser.rows("#graph")],
            [(edge["waker"], edge["wakee"], edge["count"])
             for edge in report["edges"]])
        row, = browser.rows("#latency")
        self.assertEqual(number(row[1]), report["flows"][0]["count"])
        self.assert_time(row[3], report["flows"][0]["p50_ns"])

    def test_the_matrix_by_keyboard(self):
        pairs = collections.Counter()
        for row in self.open("report", "mixed.sf")["cpu_pairs"]:
            pairs[row["from"], row["to"]] += row["count"]
        browser.focus("#migrations svg")
        browser.press("Home", *["ArrowUp"] * 3, "ArrowDown", "End")
        self.assertRegex(browser.first("#migrations .readout"),
                         f"^CPU 1 to CPU 3: {pairs[1, 3]:,} migrations")
        self.assertEqual(len(browser.each("#migrations .cell")), len(pairs))

    def test_the_heat_map_leads_to_a_window(self):
        whole = self.open("report", "fifo-1.sf")["flows"][0]["count"]
        browser.focus("#time svg")
        browser.press("Home")
        counts = {}
        for _ in range(12):
            said = browser.first("#time .readout")
            counts[browser.first("#time code")] = number(
                re.search(r" of ([\d,]+) took", said)[1])
            browser.press("ArrowRight")
        self.assertEqual(sum(counts.values()), whole)
        command = list(counts)[3]
        part = json.loads(self.output(*command.split()[1:], "--json"))
        self.assertEqual(counts[command], sum(
            flow["count"] for flow in part["flows"] if len(flow["path"]) == 5))

    def test_a_column_sorts_by_keyboard(self):
        roles = self.open("report", "mixed.sf")["roles"]
        browser.focus("#roles th:nth-child(8) button")
        for pick in max, min:
            browser.press("Enter")
            self.assertEqual(browser.rows("#roles")[0][0],
                             pick(roles, key=lambda one: one["run_ns"])["role"])

    def test_tab_reaches_every_section(self):
        self.open("report", "fifo-1.sf")
        browser.evaluate("window.reached = new Set(), onkeyup = event => "
                         "reached.add(event.target.closest('section'))")
        browser.press(*["Tab"] * len(browser.each("a, button, [tabindex]")))
        reached = set(browser.evaluate(
            "[...reached].filter(Boolean).map(one => one.id)"))
        self.assertLessEqual({"flows", "graph", "latency", "time", "slowest",
                              "stacks", "roles"}, reached)
        browser.focus("#graph .node:not(.foreign)")
        self.assertIn("Woken by", browser.first("#graph .readout"))
        browser.focus("#flows details:nth-of-type(2) summary")
        browser.press("Enter")
        self.assertTrue(browser.rows("#flows details:nth-of-type(2)"))

    def test_flames_zoom_and_search(self):
        stacks = [stack for stack in self.open("report", "fifo-1.sf")["stacks"]
                  if stack["kind"] == "wakeup"]
        by_role = collections.Counter()
        for stack in stacks:
            by_role[stack["role"]] += stack["weight_ns"]
        (role, ns), = by_role.most_common(1)
        whole, = self.widths(".flames .current")

        browser.focus(".flames")
        browser.press("ArrowDown")
        name, said = browser.first("#stacks .readout").split(": ")
        self.assertEqual(name, role)
        self.assert_time(said.split(",")[0], ns)
        self.assertAlmostEqual(self.widths(".flames .current")[0] / whole,
                               ns / by_role.total(), delta=0.002)
        browser.press("Enter")
        self.assertEqual(self.widths(".flames .current"), [whole])
        browser.press("Escape")
        browser.click(".flames .r:not(.current)")
        self.assertEqual(browser.each(".flames .r"), ["all", role])
        browser.click("#stacks button")
        self.assertGreater(len(browser.each(".flames .r")), 4)

        browser.focus("#stacks input")
        browser.press(*"PIPE_r")
        self.assertTrue(browser.each(".flames .match"))
        self.assert_time(re.search(TIME, browser.first(".found"))[0], sum(
            stack["weight_ns"] for stack in stacks
            if any("pipe_r" in frame["name"] for frame in stack["frames"])))

    def test_the_sunburst_has_the_published_shares(self):
        self.open_content(counted("skylake", "topdown", SKYLAKE))
        self.assertEqual(
            {title.split()[0]: round(float(title.split()[1][:-1]))
             for title in browser.each(".slice", "one.ariaDescription")},
            {"frontend": 14, "bad_speculation": 32, "retiring": 48,
             "backend": 7})

    def test_states_differ_without_colour(self):
        self.open("report", "mixed.sf")
        patterns = browser.evaluate("""Object.keys(STATES).map(state => {
            const style = getComputedStyle(document.body.appendChild(
                html("i", { class: state })));
            return style.backgroundImage.replace(/rgba?\\(.*?\\)/g, "");
        })""")
        # Running is dark and sleep is light; only those two are plain.
        self.assertEqual(len(set(patterns)), len(patterns) - 1)

    def test_every_control_of_every_sample(self):
        for path in "mixed.sf", SAMPLES / "v1.sf", SAMPLES / "stacks.sf":
            self.open("report", path)
            self.try_everything()
        self.open_content(recording([]))
        self.assertIn("No traced task was seen", self.try_everything())

    def test_a_moment_shows_what_its_cpus_ran(self):
        self.unpack("sched_ext.tar.xz")
        sample = self.open("report", "simple.sf")["worst"][0]
        slices = [one for cpu in sample["cpus"] for one in cpu["slices"]]
        table = "#slowest details[open] .moment"
        self.assertAlmostEqual(
            sum(self.widths(f"{table} .foreign"))
            / self.widths(f"{table} .track")[0] / len(sample["cpus"]),
            sum(one["ns"] for one in slices
                if one["role"] not in ["(idle)", *sample["path"]])
            / sum(one["ns"] for one in slices), delta=0.03)
        self.assertIn("dsq:0", browser.first("#decisions"))
        self.assertIn("simple_enqueue", self.try_everything())
        self.open("report", "ejection.sf")
        self.assertIn("runnable task stall",
                      browser.first("main > :first-child"))

    def test_losses_are_shown_beside_the_finding(self):
        self.open_content(recording(pipeline(untracked=7)))
        self.assertIn("untracked_events: 7", browser.first("#finding .warning"))
        self.assertIn("unavailable", browser.rows("#roles")[0])

    def test_names_stay_text(self):
        self.open_content(hostile())
        self.try_everything()
        self.assertEqual(browser.each("img, script", "one.tagName"),
                         ["SCRIPT"] * 2)
        for place in "#roles td:first-child", ".node title", ".flames .u":
            self.assertLessEqual(set(HOSTILE.values()),
                                 set(browser.each(place)), place)

    def test_a_large_page_says_what_it_left_out(self):
        write_hour(self.folder / "hour.sf", 2)
        for flags in ["--all"], []:
            self.output("report", "hour.sf", "--html=page.html", *flags)
            self.assertLess((self.folder / "page.html").stat().st_size, 10**7)
        browser.open(self.folder / "page.html")
        said = browser.first("#left-out")
        for part in ("2,300 of 2,500 paths", "2,300 of 2,500 rows of roles",
                     "of 52,500 sleep frames", "matrix, whose cells have 8"):
            self.assertIn(part, said)
        # The roles form a ring, and the edge into the first is left out.
        browser.focus("#graph .node")
        self.assertRegex(browser.first("#graph .readout"),
                         r": 2 edges, 1 not drawn\. Wakes ")

    def test_no_recording_is_overwritten(self):
        self.assert_refused(self.schedflow("report", "--html", "mixed.sf"),
                            "is a recording")
        self.assert_refused(
            self.schedflow("report", "mixed.sf", "--html", "no/such"),
            "cannot write no/such")
        self.assertRegex(self.output("report", "mixed.sf", "--html=-"),
                         "^<!DOCTYPE html>")


class Comparison(PageTest):
    def test_the_verdict_and_its_causes_come_first(self):
        result = self.open("compare", *SIDES)
        self.assertRegex(browser.first("h1"),
                         "^fifo is worse than eevdf: workload's mean_ns rose")
        rows = browser.rows("#finding")
        for row, cause in zip(rows[:-1], result["causes"]):
            self.assertEqual(row[2], cause["sentence"])
            self.assert_time(row[0], cause["delta_ns"])
        self.assertEqual(rows[-1][2], "everything else")
        self.assert_time(rows[-1][0], sum(
            cause["delta_ns"] for cause in result["causes"][len(rows) - 1:]))
        self.assertEqual(browser.each("#finding .warning"), result["warnings"])

    def test_waterfalls_and_distributions_are_of_all_runs(self):
        mean = self.open("compare", *SIDES)["flows"][0]["mean"]
        for title, row, side in zip(browser.each("#flows h3"),
                                    browser.rows("#latency"),
                                    ("before", "after")):
            self.assert_time(title.split(": ")[1], mean[side])
            self.assertEqual(row[1], "220")
        self.assertEqual(browser.each("#latency path", "one.classList[0]"),
                         ["before", "after"])
        row = browser.rows("#flows .figures")[0]
        for cell, key in zip(row[1:], ("before", "after", "delta")):
            self.assert_time(cell, mean[key])

    def test_flames_show_the_difference(self):
        means = [sum(stack["weight_ns"] / 2 for path in paths
                     for stack in json.loads(
                         self.output("report", "--json", path))["stacks"]
                     if stack["kind"] == "wakeup")
                 for paths in (SIDES[:2], SIDES[3:])]
        self.open("compare", *SIDES)
        for text, ns in zip(re.findall(TIME, browser.first("#stacks .readout")),
                            (*means, means[1] - means[0]), strict=True):
            self.assert_time(text, ns)
        self.assertEqual(browser.first(".flames .current"), "\u25b2 all")

    def test_every_control(self):
        (self.folder / "twin.sf").write_bytes(
            as_another_run((self.folder / "mixed.sf").read_bytes()))
        for words in (SIDES, [*SIDES, "--since=2s"],
                      ["mixed.sf", "--vs", "twin.sf"]):
            self.open("compare", *words)
            self.try_everything()

    def test_names_stay_text(self):
        names = ["<b>\x1b.sf", "after.sf"]
        for name, count in zip(names, (1000, 2000)):
            (self.folder / name).write_bytes(hostile(count))
        self.open("compare", names[0], "--vs", names[1])
        text = self.try_everything()
        for name in *HOSTILE.values(), r"<b>\x1b.sf":
            self.assertIn(name, text)
        self.assertEqual(browser.each("img"), [])
