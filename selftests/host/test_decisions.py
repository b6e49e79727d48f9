# SPDX-License-Identifier: GPL-2.0
"""How report and compare show the scheduler's decisions, on made-up runs."""

import random
import struct

from test_command import (EDGE, HOG, MS, OPTION, SINK, SNAPSHOT_FRAME, SOURCE,
                          TIMER, US, frame, name, opening, pair, pipeline,
                          record, recording, role, snapshot_records, states)
from test_compare import CompareTest, chain, run_file

(MOVE, HOP_MOVE, PAIR, HOP_PAIR, WASTE, MIGRATED, WAKEUPS, PREEMPTION, BACKLOG,
 WORST, TRIGGER) = range(22, 33)


def waits(kind, owner, first, second, count, ns):
    return record(kind, "4I2Q", owner, first, second, 0, count, ns)


def wakeups(idle, queued):
    return record(WAKEUPS, "18Q", idle, 0, queued, 0, 0, 0, 0, 0, idle, queued,
                  0, 0, 0, queued, 0, 10, queued, queued * 700 * US)


def sample(kind=WORST, nr_hops=3, culprit=HOG):
    hops = [(TIMER, 0, 0, 0, states()),
            (SOURCE, 71, 1, culprit, states(run=MS, queue=45 * MS)),
            (SINK, 72, 0, 0, states(run=4 * MS))]
    return record(kind, "II4Q", 0, nr_hops, 105 * MS, 50 * MS, 1000, 20 * MS,
                  tail=b"".join(
                      struct.pack("=6I9Q", role, tid, cpu, cpu, by, 0,
                                  44 * MS * bool(by), *times)
                      for role, tid, cpu, by, times in hops))


def decided():
    return [
        pair(OPTION, b"decisions", b"1"), *pipeline(),
        record(MIGRATED, "QQ", 250, 8000 * MS),
        waits(HOP_MOVE, 2, 1, 1, 250, 500 * MS),
        waits(HOP_PAIR, 2, 0, 3, 250, 500 * MS),
        record(EDGE, "II5Q", SOURCE, SINK, 100, 0, 0, 0, 0), wakeups(30, 70),
        waits(MOVE, SINK, 3, 2, 40, 80 * MS), waits(PAIR, SINK, 0, 7, 40, MS),
        waits(WASTE, SOURCE, 5, 0, 9, 1900 * MS),
        record(PREEMPTION, "II6Q", HOG, SINK, 4, 4 * MS, 2, 6 * MS, 4, 8 * MS),
        record(BACKLOG, "4I4Q", 0, SINK, SOURCE, 0, 75, 100, MS, 50 * MS),
        sample()]


class Report(CompareTest):
    def test_a_maximum_that_is_all_waiting_is_the_schedulers(self):
        rows = [*map(name, (TIMER, SOURCE, SINK, HOG),
                     (b"timer", b"source", b"sink", b"hog")),
                role(SOURCE, 1000, run=9 * MS, queue=50 * MS)]
        self.assertIn("not the bottleneck", self.text(recording(rows)))
        text = " ".join(self.text(recording([*rows, sample()])).split())
        self.assertNotIn("not the bottleneck", text)
        self.assertIn("are 90% of a slow flow of 50.0 ms, in timer > source",
                      text)

    def test_text(self):
        text = self.text(recording(decided()), "--all")
        self.assert_rows(
            text, "250 migrated, with a mean of 32.0 ms; "
            "750 did not, with a mean of 16.0 ms",
            "sink cache wake 250 2.00 ms 500 ms", "sink 0 3 250 2.00 ms 500 ms",
            "sink remote periodic 40 2.00 ms 80.0 ms",
            "source sink 30% 0% 70% the holder kept its slice (100%), "
            "700 us left", "source sink 0% 0% 30% 70% 10%",
            "hog-* sink 4 1.00 ms 3.00 ms 2.00 ms", "source 5 9 1.90 s 10%")
        self.assertIn("Backlog: sink was still busy when source finished, "
                      "75 of 100 times, and slept for 2%", text)
        self.assert_fits(text)

    def test_a_timeline(self):
        text = self.text(recording(decided()), "--worst")
        self.assert_rows(
            text, "source 71 to 1 0 45.0 ms 1.00 ms " + "." * 21 + "#",
            "sink 72 0 46.0 ms 0 4.00 ms ##",
            "source spent 45.0 ms (90%) queued behind hog-* (44.0 ms).")
        hops = self.json(recording(decided()))["worst"][0]["hops"]
        self.assertEqual([(hop["start_ns"], hop["cpu"]) for hop in hops],
                         [(55 * MS, None), (55 * MS, 1), (101 * MS, 0)])

    def test_impossible_records(self):
        for row in (waits(MOVE, SINK, 4, 0, 1, 1),
                    waits(MOVE, SINK, 0, 9, 1, 1),
                    waits(HOP_MOVE, 3, 0, 0, 1, 1), waits(PAIR, 99, 0, 0, 1, 1),
                    sample(nr_hops=4), sample(TRIGGER, culprit=99),
                    record(WORST, "Q", 1)):
            self.assert_refused(self.report(recording([*pipeline(), row])),
                                "is damaged")

    def test_random_changes_under_a_good_checksum(self):
        generator = random.Random(1)
        good = b"".join(snapshot_records([*decided(), sample(TRIGGER)]))
        start = len(b"".join(pipeline()))
        for attempt in range(90):
            bad = bytearray(good)
            for _ in range(3):
                at = generator.randrange(start, len(bad), 4)
                bad[at:at + 4] = struct.pack(
                    "=I", generator.choice((0, 1, 8, 0xffffffff)))
            self.report(opening() + frame(SNAPSHOT_FRAME, bad),
                        ("--json", "--all", "--worst")[attempt % 3])


class Compare(CompareTest):
    def test_only_decisions_that_changed_are_shown(self):
        def runs(idle, far, *more):
            return [run_file([*chain(), wakeups(idle + n, 1000 - idle - n),
                              waits(MOVE, SOURCE, 3, 2, far + n, MS),
                              waits(MOVE, SOURCE, 0, 1, 9, MS), *more],
                             options={"decisions": "1"}) for n in range(5)]

        result, text = self.both(runs(900, 0), runs(100, 500, record(
            BACKLOG, "4I4Q", 0, SINK, SOURCE, 0, 75, 100, MS, 50 * MS)))
        for words in ("woken: idle 90.2% -> 10.2% -80%",
                      "moves: remote 2 -> 502", "moves by periodic 2 -> 502",
                      "share migrated 1.1% -> 51.1%",
                      "in 5 runs of the second side: sink was still busy"):
            self.assertIn(words, text)
        self.assertNotIn("smt", text)
        self.assertEqual(result["whole"]["moves_smt"]["outcome"],
                         "within noise")
        self.assertNotIn("moves_node", result["whole"])
