# SPDX-License-Identifier: GPL-2.0
"""Stacks in `schedflow report` and `export`, on recordings that are built here.

test_names.py covers how the recorder finds the names.
"""

import random
import struct

from test_command import (
    CLOSING, COUNTER, EDGE, FLOW, HOG, HOP, MS, OPTION, ROLE, SAMPLES, SINK,
    SNAPSHOT_FRAME, SOURCE, TIMER, US, CommandTest, events, frame, hop, name,
    opening, pair, pipeline, record, recording, role, snapshot,
    snapshot_records)

FILE, SYMBOL, FRAMES, STACK = range(14, 18)
PLACE, INLINED, PLACES_FRAME = 0x1002, 0x1004, 5
CPU, SLEEP, WAKEUP, PREEMPT, YIELD, WAKER = range(6)
COMPLETE, NO_TABLE, NR_ENDS = 0, 3, 12
REQUESTS, LIMITED = 11, 12
APP, LIBC, KERNEL = 1, 2, 0x7fff


def at(file, offset, returns=False):
    return file << 49 | returns << 48 | offset


def label(kind, label_id, text):
    return record(kind, "II", label_id, 0, tail=text + b"\0")


def frames(part_id, *items):
    return record(FRAMES, f"II{len(items)}Q", part_id, len(items), *items)


def stack(kind, role_id, user, ms, kernel=0, peer=0, end=COMPLETE, count=1):
    return record(STACK, "6I2Q", kind, end, role_id, peer, kernel, user, count,
                  ms * MS)


def place(where, function, source=b"", line=0, kind=PLACE):
    return record(kind, "QII", where, line, 0,
                  tail=function + b"\0" + source + b"\0")


def with_names(rows, names):
    return (opening() + frame(PLACES_FRAME, *names) + events() + snapshot(rows)
            + CLOSING)


MAIN, MAIN_LATER = at(APP, 0x10, True), at(APP, 0x18, True)
READ, WRITE, SPIN = at(LIBC, 0x100), at(LIBC, 0x200), at(APP, 0x40)
NAMES = [place(MAIN, b"main", b"/src/app.c", 7),
         place(MAIN_LATER, b"main", b"/src/app.c", 9),
         place(READ, b"read"), place(WRITE, b"write"), place(SPIN, b"spin")]
PARTS = [
    label(FILE, APP, b"/bin/app"), label(FILE, LIBC, b"/lib/libc.so.6"),
    label(SYMBOL, 1, b"schedule"), label(SYMBOL, 2, b"pipe_read"),
    label(SYMBOL, 3, b"do_syscall_64"),
    frames(70, *(at(KERNEL, symbol) for symbol in (1, 2, 3))),
    frames(1, READ, MAIN), frames(2, READ, MAIN_LATER), frames(3, WRITE, MAIN),
    frames(4, SPIN, MAIN), frames(5, at(LIBC, 0xabc), at(0, 0x7f00, True))]
WAITS = [
    pair(OPTION, b"stacks", b"100us"),
    record(EDGE, "II5Q", SOURCE, SINK, 10, 0, 50 * MS, MS, MS),
    stack(SLEEP, SINK, 2, 30, kernel=70, peer=SOURCE, count=600),
    stack(SLEEP, SINK, 1, 20, kernel=70, peer=SOURCE, count=390),
    stack(SLEEP, SINK, 1, 10, kernel=70, peer=TIMER),
    stack(SLEEP, SINK, 5, 55, peer=HOG, end=NO_TABLE),
    stack(WAKEUP, SINK, 1, 2, kernel=70, peer=SOURCE),
    stack(WAKER, SOURCE, 3, 50, peer=SINK),
    stack(WAKER, SOURCE, 4, 90, peer=HOG),
    stack(PREEMPT, HOG, 4, 14), stack(YIELD, HOG, 3, 3)]
PROFILE = [pair(OPTION, b"profile", b"997"),
           pair(OPTION, b"profile_event", b"cpu-clock"),
           stack(CPU, HOG, 4, 4000, count=4000)]
ROWS = pipeline() + PARTS + WAITS + PROFILE
DEMO = with_names(ROWS, NAMES)


class StacksTest(CommandTest):
    def export(self, content, *flags):
        (self.folder / "schedflow.sf").write_bytes(content)
        return self.schedflow("export", "--format", "folded", *flags)


class Json(StacksTest):
    def test_stacks_with_equal_names_are_merged(self):
        sleeps = [s for s in self.json(DEMO)["stacks"] if s["kind"] == "sleep"]
        self.assertEqual(
            [(s["peer"], s["end"], s["count"], s["weight_ns"]) for s in sleeps],
            [("hog-*", "no table", 1, 55 * MS),
             ("source", "complete", 990, 50 * MS),
             ("timer", "complete", 1, 10 * MS)])
        self.assertEqual(sleeps[1]["frames"][2:], [
            {"name": "do_syscall_64", "kernel": True, "file": None,
             "offset": None, "source": None, "line": None, "inlined": False},
            {"name": "read", "kernel": False, "file": "/lib/libc.so.6",
             "offset": 0x100, "source": None, "line": None, "inlined": False},
            {"name": "main", "kernel": False, "file": "/bin/app",
             "offset": 0x18, "source": "/src/app.c", "line": 9,
             "inlined": False}])
        self.assertEqual([f["name"] for f in sleeps[0]["frames"]],
                         ["libc.so.6+0xabc", "0x7f00"])

    def test_ends_count_every_stack(self):
        report = self.json(DEMO, "--top", "1")
        self.assertEqual([s["peer"] for s in report["stacks"]], [None])
        ends = report["stack_ends"]
        self.assertEqual({end: n for end, n in ends.items() if n},
                         {"complete": 4996, "no table": 1})

    def test_names_come_from_every_interval_of_a_killed_recorder(self):
        content = (opening() + frame(PLACES_FRAME, *NAMES[:2]) + snapshot([])
                   + frame(PLACES_FRAME, *NAMES[2:]) + snapshot(ROWS)
                   + frame(PLACES_FRAME, place(at(APP, 1), b"late"))[:-3])
        self.assertEqual(self.json(content)["stacks"],
                         self.json(DEMO)["stacks"])


class Inlined(StacksTest):
    CALLS = [place(SPIN, b"spin", b"/src/app.c", 3),
             place(SPIN, b"step", b"/src/app.h", 20, INLINED),
             place(SPIN, b"add", b"/src/app.h", 11, INLINED)]
    CONTENT = with_names(ROWS, NAMES + CALLS)

    def test_they_are_frames_in_every_view(self):
        report = self.json(self.CONTENT)
        self.assertEqual(
            [(f["name"], f["file"], f["line"], f["inlined"])
             for f in report["stacks"][0]["frames"]],
            [("add", "/bin/app", 11, True), ("step", "/bin/app", 20, True),
             ("spin", "/bin/app", 3, False), ("main", "/bin/app", 7, False)])
        self.assertEqual([(row["function"], row["self_ns"])
                          for row in report["functions"]],
                         [("spin", 4000 * MS), ("main", 0)])
        self.assertIn("add < step < spin < main", self.text(self.CONTENT))
        self.assert_rows(self.text(self.CONTENT, "--all"),
                         "step [inlined] app.h:20", "spin app.c:3")
        self.assertEqual(self.export(self.CONTENT).stdout,
                         f"hog-*;main;spin;step;add {4000 * MS}\n")
        self.assertIn("main;spin;step;add", self.schedflow(
            "query", "select stack from stacks").stdout)

    def test_a_later_place_replaces_them(self):
        content = with_names(ROWS, NAMES + self.CALLS + [place(SPIN, b"new")])
        self.assertIn("100% new < main", " ".join(self.text(content).split()))


class Text(StacksTest):
    def test_by_role(self):
        text = self.text(DEMO)
        self.assert_fits(text)
        self.assert_rows(
            text, "Profile: cpu-clock, 997 samples a second on each CPU.",
            "Waits: those of 100us or more.",
            "Complete: 99.9% of 4,997 stacks.")
        self.assertRegex(text, "no table +1 +code without .sframe")
        self.assertIn(
            "sink asleep: 115 ms 60.0 ms 52% pipe_read [k] < read < main "
            "55.0 ms 48% libc.so.6+0xabc < 0x7f00 (no table) "
            "wakeup latency: 2.00 ms in 1 wait "
            "2.00 ms 100% 1x pipe_read [k] < read < main "
            "hog-* on a CPU: 4.00 s 4.00 s 100% spin < main "
            "preempted: 14.0 ms in 1 wait 14.0 ms 100% 1x spin < main "
            "yielding: 3.00 ms in 1 wait 3.00 ms 100% 1x write < main",
            " ".join(text.split()))
        self.assertNotIn("Sampled", text)

    def test_an_edge_has_only_its_own_stacks(self):
        self.assertIn("source > sink waker 50.0 ms 100% 1x write < main "
                      "sleeper 50.0 ms 100% pipe_read [k] < read < main",
                      " ".join(self.text(DEMO).split()))

    def test_a_run_of_offsets_is_condensed(self):
        rows = [frames(9, *(at(LIBC, n) for n in (1, 2, 3)), READ, at(LIBC, 4),
                       at(APP, 5), SPIN, MAIN, MAIN),
                stack(YIELD, SINK, 9, 1), stack(CPU, SINK, 9, 1)]
        text = " ".join(self.text(with_names(ROWS + rows, NAMES)).split())
        self.assertIn("libc.so.6+0x1 (+2) < read < libc.so.6+0x4 < app+0x5 "
                      "< spin < main < ...", text)
        self.assertIn("[libc.so.6] < read < [libc.so.6] < [app] < spin", text)

    def test_all_shows_every_frame(self):
        self.assert_rows(self.text(DEMO, "--all"), "do_syscall_64 [k]",
                         "main app.c:9", "(no table)")

    def test_sampled_share(self):
        rows = [record(COUNTER, "IIQ24s", REQUESTS, 0, 800, b"stack_requests"),
                record(COUNTER, "IIQ24s", LIMITED, 1, 600, b"limited_stacks")]
        self.assertIn("Sampled: 25.0% of",
                      self.text(with_names(ROWS + rows, NAMES)))

    def test_no_section_without_stacks(self):
        off = [pair(OPTION, b"stacks", b"off"), pair(OPTION, b"profile", b"0")]
        self.assertNotIn("Stacks", self.text(recording(pipeline() + off)))
        self.assertIn("No stack was taken",
                      self.text(recording(pipeline() + WAITS[:1])))

    def test_probe_time_shows_unless_it_is_zero(self):
        def text(ns):
            times = 10 * MS, 0, 0, 0, 0, 0, 0, ns
            return self.text(opening() + snapshot([
                name(TIMER, b"timer"), name(SINK, b"sink"),
                record(ROLE, "II5Q8Q", SINK, *[0] * 6, *times),
                record(FLOW, "II3Q", 0, 2, 100, 10 * MS + ns, 100), hop(TIMER),
                record(HOP, "II8Q", SINK, 0, *times)], measured=0xff) + CLOSING)

        self.assertNotIn("probe", text(0))
        self.assert_rows(text(700 * US), "sink 100 us 0 7.00 us running",
                         "sink 0 0 0 0 0 0 700 us 10.0 ms 0")


class Export(StacksTest):
    def test_one_kind_merged_over_peers(self):
        done = self.export(DEMO, "--kind", "sleep")
        self.assertEqual((done.stderr, done.stdout.splitlines()), ("", [
            "sink;main;read;do_syscall_64_[k];pipe_read_[k];schedule_[k] "
            "60000000", "sink;[no table];0x7f00;libc.so.6+0xabc 55000000"]))

    def test_the_default_kind_is_said(self):
        done = self.export(DEMO)
        self.assertEqual(done.stdout, "hog-*;main;spin 4000000000\n")
        self.assertIn("the cpu stacks", done.stderr)
        done = self.export(with_names(pipeline() + PARTS + WAITS, NAMES))
        self.assertIn("pipe_read", done.stdout)
        self.assertIn("the sleep stacks", done.stderr)

    def test_nothing_to_export(self):
        self.assert_refused(self.export((SAMPLES / "v1.sf").read_bytes()),
                            "has no stacks; record with --stacks")
        self.assert_refused(
            self.export(recording(pipeline() + PARTS + WAITS), "--kind=cpu"),
            "has no cpu stacks; record with --profile")

    def test_bad_options(self):
        for line, cause in (("", "give --format folded"),
                            ("--format svg", "'svg' is not folded"),
                            ("--format folded --kind run", "'run' is not cpu"),
                            ("--format folded a b", "only one recording")):
            self.assert_refused(self.schedflow("export", *line.split()), cause)


class Real(StacksTest):
    def test_a_recording_with_stacks(self):
        """In a guest, main() called rest() and give() 100 times. Each time,
        sink() returned from take() and called digest()."""
        content = (SAMPLES / "stacks.sf").read_bytes()
        stacks = self.json(content)["stacks"]
        for kind, who, peer, calls in (
                ("sleep", "source", "timer", ["rest", "main"]),
                ("waker", "source", "sink", ["give", "main"]),
                ("sleep", "sink", "source", ["take", "sink"]),
                ("cpu", "sink", None, ["digest", "sink"])):
            top = next(s for s in stacks if
                       (s["kind"], s["role"], s["peer"]) == (kind, who, peer))
            self.assertEqual(top["end"], "complete")
            self.assertEqual([f["name"] for f in top["frames"]
                              if f["source"] == "/src/relay.c"], calls)
        self.assert_fits(self.text(content))
        weights = (int(line.split()[-1]) for line in
                   self.export(content).stdout.splitlines())
        self.assertEqual(sum(weights), sum(
            s["weight_ns"] for s in stacks if s["kind"] == "cpu"))


class Hostile(StacksTest):
    def test_names_are_escaped(self):
        raw, shown = b"a;b\n\x1b\xff;", r"a;b\x0a\x1b\xff;"
        content = with_names(
            [name(HOG, raw), role(HOG, 1), label(FILE, APP, b"/" + raw),
             label(SYMBOL, 1, raw), frames(1, at(KERNEL, 1)),
             frames(2, SPIN, MAIN), stack(CPU, HOG, 2, 1, kernel=1)],
            [place(SPIN, raw, raw, 1)])
        folded = shown.replace(";", r"\x3b")
        self.assertEqual(
            self.export(content, "--kind=cpu").stdout,
            f"{folded};{folded}+0x10;{folded};{folded}_[k] 1000000\n")
        spin = self.json(content)["stacks"][0]["frames"][1]
        self.assertEqual((spin["name"], spin["file"], spin["source"]),
                         (shown, "/" + shown, shown))
        for flags in [], ["--all"]:
            self.assertTrue(
                self.text(content, *flags).replace("\n", "").isprintable())

    def test_long_names_and_every_end_fit(self):
        rows = [frames(9, *[SPIN] * 256),
                *(stack(SLEEP, SINK, 9, 1 << 40, peer=SOURCE, end=end)
                  for end in range(NR_ENDS))]
        content = with_names(ROWS + rows, [place(SPIN, b"x" * 300, b"y" * 200)])
        for flags in [], ["--all"]:
            text = self.text(content, *flags)
            self.assert_fits(text)
            self.assertIn("kernel only", text)

    def test_impossible_records(self):
        for row in (
                stack(7, HOG, 1, 1), stack(CPU, HOG, 1, 1, end=NR_ENDS),
                stack(CPU | 8 << 16, HOG, 1, 1),  # past the last situation
                stack(CPU, 99, 1, 1), stack(CPU, HOG, 1, 1, peer=99),
                stack(CPU, HOG, 99, 1), stack(CPU, HOG, 1, 1, kernel=99),
                record(STACK, "Q", 0), record(FILE), record(FRAMES),
                frames(0, MAIN), frames(1, MAIN), frames(9, at(9, 1)),
                frames(9, at(KERNEL, 9)), frames(9, at(KERNEL, 1 << 32 | 1)),
                frames(9, *[MAIN] * 257), record(FRAMES, "IIQ", 9, 2, MAIN),
                label(FILE, APP, b"again"), label(SYMBOL, 9, b"x" * 5000),
                record(FILE, "II", 9, 0, tail=b"no end!!")):
            with self.subTest(row[:48].hex()):
                self.assert_refused(
                    self.report(with_names(ROWS + [row], NAMES)), "is damaged")
        for row in (record(PLACE, "Q", MAIN),
                    record(PLACE, "QII", MAIN, 0, 0, tail=b"one\0text")):
            self.assert_refused(self.report(with_names(ROWS, [row])),
                                "is damaged at byte %d" % len(opening()))

    def test_random_changes_under_a_good_checksum(self):
        generator = random.Random(1)
        names, rows = b"".join(NAMES), b"".join(snapshot_records(ROWS))
        first = len(names) + rows.index(PARTS[0])
        accepted = 0
        for attempt in range(150):
            bad = bytearray(names + rows)
            for start, end in (0, len(names)), (first, len(bad)):
                struct.pack_into(
                    "=I", bad, generator.randrange(start, end, 4),
                    generator.choice((0, 1, 8, 17, 0xffffffff)))
            content = (opening() + frame(PLACES_FRAME, bad[:len(names)])
                       + frame(SNAPSHOT_FRAME, bad[len(names):]))
            done = (self.export(content) if attempt % 3 == 0 else
                    self.report(content, ("--json", "--all")[attempt % 3 - 1]))
            accepted += not done.returncode
        self.assertGreater(accepted, 15)
