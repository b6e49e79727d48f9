# SPDX-License-Identifier: GPL-2.0
"""--since and --until, against recordings of only the part that they choose."""

import collections
import json
import random
import struct

from made_up import CLOSING, SECOND, snapshot_at, worst
from test_command import (
    CULPRIT, EDGE, FLOW, HOG, MS, ROLE, SINK, SNAPSHOT_FRAME, SOURCE, TIMER,
    US, CommandTest, frame, hist, hop, hop_culprit, name, opening, record, role)

NAMES = list(map(name, (TIMER, SOURCE, SINK, HOG),
                 (b"timer", b"source", b"sink", b"hog")))
# For each second: the role that timer wakes, how often, and its latency.
PHASES = [(SOURCE, 900, 9 * MS), (SINK, 200, 100 * US), (SOURCE, 300, MS),
          (SINK, 400, 5 * MS)]


def rows_of(phases):
    by_role = collections.defaultdict(list)
    for wakee, count, ns in phases:
        by_role[wakee].append((ns, count))
    totals = sorted(((sum(ns * count for ns, count in samples),
                      sum(count for _, count in samples), wakee)
                     for wakee, samples in by_role.items()), reverse=True)
    rows = list(NAMES)
    for ns, count, wakee in totals:
        samples = sorted(by_role[wakee])
        rows += [
            record(ROLE, "II5Q8Q", wakee, 0, 0, count, 0, 0, 0, 0, 0, 0, ns,
                   0, 0, 0, 0),
            hist(0, *samples),
            record(EDGE, "II5Q", TIMER, wakee, count, 0, 0, 0, ns),
            record(CULPRIT, "II3Q", wakee, HOG, ns, 0, 0),
            record(FLOW, "II3Q", 0, 2, count, ns, count), hop(TIMER),
            hop(wakee, queue=ns), hist(4, *samples), hop_culprit(1, HOG, ns)]
    return rows


def in_phases(phases, extra=()):
    return b"".join([
        opening(), snapshot_at(MS, NAMES),
        *(snapshot_at(end * SECOND, [*rows_of(phases[:end]), *extra],
                      end == len(phases))
          for end in range(1, len(phases) + 1)), CLOSING])


def sums_in(value, key=()):
    """Every additive figure of a report, by a key that names its row."""
    names = ("role", "waker", "wakee", "victim", "culprit", "holder", "kind",
             "path", "wait", "distance", "reason", "from", "to", "cpu", "hop")
    found = collections.Counter()
    if isinstance(value, dict):
        names = () if key[-1:] == ("landings",) else names
        key += tuple(str(value[name]) for name in names if name in value)
        for label, part in value.items():
            if label not in ("tail", "traits", "backlogs", "metrics", *names) \
                    and not label.startswith(
                        ("p50", "p9", "still_", "mean_", "max_", "lost_to")):
                found += sums_in(part, (*key, label))
    elif key[-1] == "buckets":
        found.update({(*key, low): count for low, _, count in value})
    elif isinstance(value, list):
        for place, part in enumerate(value):
            found += sums_in(part, (*key, place) if key[-1] == "hops" else key)
    elif isinstance(value, int):
        found[key] = value
    return found


class Window(CommandTest):
    def test_it_equals_a_recording_of_only_that_part(self):
        for since in range(4):
            for until in range(since + 1, 5):
                part = self.json(in_phases(PHASES), "--since", f"{since}s",
                                 "--until", f"{until}s")
                alone = self.json(in_phases(PHASES[since:until]))
                for key in "roles", "edges", "culprits", "flows", "elapsed_ns":
                    self.assertEqual(part[key], alone[key], (since, until))

    def test_its_ends_go_to_the_nearest_snapshots(self):
        for flags, since, until in [
                (["--since=0.9s"], 1, 4), (["--since=1.4s"], 1, 4),
                (["--until=2.6s"], 0, 3), (["--since=3.9"], 3, 4),
                (["--since=2.1s", "--until=2.2s"], 2, 3),
                (["--since=1s", "--until=1h"], 1, 4)]:
            self.assertEqual(
                self.json(in_phases(PHASES), *flags)["window"],
                {"since_ns": since * SECOND, "until_ns": until * SECOND})
        self.assertIsNone(self.json(in_phases(PHASES), "--since=0")["window"])
        self.assertIn("Window: from 1.00 s to 4.00 s, of 4.00 s.",
                      self.text(in_phases(PHASES), "--since=1s"))

    def test_times_are_taken_as_people_type_them(self):
        for text in ["2s", "2", "2000ms", "2000000us", "2000000 \u00b5s", "2 s",
                     "2.0S", " 2sec ", "2s\n", "2s\r\n", "0.0333min"]:
            window = self.json(in_phases(PHASES), "--since", text)["window"]
            self.assertEqual(window["since_ns"], 2 * SECOND, repr(text))
        for text in "2x", "-1s", "1,5s", "s", "1e3", "2 s s", "\r\n":
            self.assert_refused(self.report(b"", "--since", text), "--since")

    def test_impossible_windows(self):
        content = in_phases(PHASES)
        self.assert_refused(self.report(content, "--since=4s"),
                            "is only 4.00 s long")
        self.assert_refused(self.report(content, "--until=1s", "--since=2s"),
                            "later than --since")

    def test_slow_flows_are_those_that_ended_in_it(self):
        content = in_phases(PHASES, [
            worst(end * MS, (TIMER, 0, {}), (SINK, 0, {"run": MS}))
            for end in (900, 2500)])
        self.assertEqual([flow["end_ns"] for flow in
                          self.json(content, "--since=2s")["worst"]],
                         [2505 * MS])
        self.assertIn("until 2.50 s into the run",
                      self.text(content, "--since=2s", "--worst"))

    def test_windows_of_real_recordings_add_up_to_the_whole(self):
        self.unpack("intervals.tar.xz")

        def sums(path, *flags):
            report = json.loads(self.output("report", "--json", path, *flags))
            weights = collections.Counter()
            for stack in report["stacks"]:
                weights[stack["kind"], stack["role"]] += stack["weight_ns"]
            return weights + sums_in({key: report[key] for key in (
                "elapsed_ns", "system", "counters", "flows", "edges", "pmu",
                "migrations", "cpu_pairs", "preemptions", "wasted",
                "stack_ends")})

        for path, first, second in ("eevdf-1.sf", 3, 6), ("mixed.sf", 2, 20):
            whole = sums(path)
            parts = (sums(path, f"--until={first}")
                     + sums(path, f"--since={first}", f"--until={second}")
                     + sums(path, f"--since={second}"))
            self.assertGreater(len(whole), 500)
            # A live snapshot reads a path and its first edge a moment apart.
            self.assertEqual(
                {key: (parts[key], whole[key]) for key in whole | parts
                 if parts[key] != whole[key]
                 and key[-1] != "first_edge_count"}, {})

    def test_a_tail_is_unavailable_unless_it_starts_at_the_start(self):
        self.unpack("intervals.tar.xz")
        for flag, has_tail in ("--until=9s", True), ("--since=1s", False):
            flow = json.loads(self.output(
                "report", "--json", "fifo-1.sf", flag))["flows"][0]
            self.assertEqual(bool(flow["tail"]), has_tail)

    def test_compare_skips_a_warm_up(self):
        for side, warm_up in ("a", MS), ("b", 9 * MS):
            for run in range(3):
                (self.folder / f"{side}{run}").write_bytes(in_phases([
                    (SOURCE, 500, warm_up + 300 * US),
                    (SOURCE, 500 + run, 200 * US + run)]))
        words = "compare --json a0 a1 a2 --vs b0 b1 b2".split()
        self.assertEqual(json.loads(self.output(*words))["verdict"], "worse")
        later = json.loads(self.output(*words, "--since=1s"))
        self.assertEqual((later["verdict"], later["per_second"]),
                         ("same", True))
        self.assertAlmostEqual(later["flows"][0]["mean"]["after"], 200 * US + 1)
        self.assertIn("runs from 1.00 s to 2.00 s", " ".join(later["warnings"]))

    def test_damaged_snapshots_crash_nothing(self):
        generator = random.Random(7)
        rows = [*rows_of(PHASES), role(HOG, 1)]
        for _ in range(40):
            parts = [bytearray(snapshot_at(end * SECOND, rows)[16:])
                     for end in (1, 2)]
            for part in parts:
                at = generator.randrange(len(part) // 4)
                struct.pack_into("=I", part, 4 * at,
                                 generator.choice([0, 1, 9, 10, 2**32 - 1]))
            content = opening() + b"".join(
                frame(SNAPSHOT_FRAME, bytes(part)) for part in parts)
            self.report(content, "--since=1s", "--html=page.html")
