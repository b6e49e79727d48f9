# SPDX-License-Identifier: GPL-2.0
"""Made-up recordings that the tests of several outputs share."""

import struct

from test_command import (
    BEGIN, CLOSE_FRAME, CULPRIT, EDGE, END, FLOW, HOG, MS, OPTION, SINK,
    SNAPSHOT_FRAME, SOURCE, TIMER, US, frame, hist, hop, hop_culprit, name,
    opening, pair, pipeline, record, role, states)
from test_stacks import (
    APP, FILE, PLACES_FRAME, SLEEP, at, frames, label, place, stack)

MOVE, PAIR, WORST = 22, 24, 31
START = 5 * MS
SECOND = 1000 * MS
CLOSING = frame(CLOSE_FRAME)

# Each with what every output has to show for it.
HOSTILE = {
    b"</script><img src=x onerror=alert(1)>":
        "</script><img src=x onerror=alert(1)>",
    b"=1+1\";'a;b,c&lt;<!--": "=1+1\";'a;b,c&lt;<!--",
    b"a\nb\r\x1b[2J\xff\xc3\\N\xe2\x80\xae\xe6\xbc\xa2":
        r"a\x0ab\x0d\x1b[2J\xff\xc3\x5cN\xe2\x80\xae" "\u6f22",
}


def snapshot_at(ns, rows, final=False):
    records = [record(BEGIN, "II4QII", 1, final, 1, START, START + ns, 0, 2,
                      0xff), *rows]
    return frame(SNAPSHOT_FRAME, *records, record(END, "Q", len(records) + 1))


def worst(end_ns, *hops):
    """Each hop is (role, culprit, times)."""
    return record(
        WORST, "II4Q", 0, len(hops), START + end_ns,
        sum(sum(times.values()) for _, _, times in hops), 1000, 20 * MS,
        tail=b"".join(
            struct.pack("=6I9Q", role_id, 100 + role_id, 1, 0, culprit, 0,
                        times.get("queue", 0), *states(**times))
            for role_id, culprit, times in hops))


def hostile(count=1000):
    """Every role, function and file has one of the HOSTILE names."""
    names = list(HOSTILE)
    where = [at(APP, offset) for offset in range(len(names))]
    rows = [
        *pipeline(count, count, names=names), pair(OPTION, b"stacks", b"0"),
        record(EDGE, "II5Q", SOURCE, SINK, count, 0, 0, 0, count * MS),
        record(EDGE, "II5Q", SINK, HOG, count, 0, 0, 0, count * MS),
        record(MOVE, "4I2Q", SINK, 0, 0, 0, 5, MS),
        worst(SECOND, (TIMER, 0, {}), (SOURCE, HOG, {"queue": 9 * MS}),
              (SINK, 0, {"run": MS})),
        label(FILE, APP, names[0]), frames(1, *where),
        stack(SLEEP, SOURCE, 1, count)]
    return b"".join([
        opening(b"".join(names)),
        frame(PLACES_FRAME, *map(place, where, names, names)),
        snapshot_at(0, []), snapshot_at(2 * SECOND, rows, True), CLOSING])


def as_another_run(content):
    """The same recording, but for the number of its session."""
    parts, at = [content[:16]], 16
    while at < len(content):
        kind, size = struct.unpack_from("=II", content, at)
        payload = bytearray(content[at + 16:at + 16 + size])
        if kind == SNAPSHOT_FRAME:
            payload[16] ^= 0x80
        parts.append(frame(kind, payload))
        at += 16 + size
    return b"".join(parts)


def big_rows(scale, roles=2500):
    """Four rows for each role: itself, an edge, a culprit and a flow."""
    def spread(hist_id):
        return hist(hist_id, *((US << power, scale) for power in range(12)))

    ids = range(100, 100 + roles)
    pairs = list(zip(ids, [*ids[1:], ids[0]]))
    count, ns = 12 * scale, 4095 * US * scale
    rows = [pair(OPTION, b"stacks", b"0"), label(FILE, APP, b"/bin/app"),
            *(name(one, b"worker-with-a-long-name/%d" % one) for one in ids)]
    for one in ids:
        rows += [role(one, count, run=ns, queue=ns), spread(0), spread(3)]
    for one, other in pairs:
        rows += [record(EDGE, "II5Q", one, other, count, 0, ns, 0, ns),
                 record(CULPRIT, "II3Q", one, other, ns, 0, 0),
                 record(PAIR, "4I2Q", one, one % 512, other % 509, 0, scale,
                        ns)]
    for one, other in pairs:
        rows += [record(FLOW, "II3Q", 0, 2, count, ns, count), hop(one),
                 hop(other, queue=ns), spread(4), hop_culprit(1, one, ns)]
    for one in ids:
        rows += [frames(one, *(at(APP, one * 64 + i) for i in range(20))),
                 stack(SLEEP, one, one, scale * one)]
    return rows


def write_hour(path, snapshots, roles=2500):
    with open(path, "wb") as file:
        file.write(opening() + snapshot_at(0, []))
        for step in range(1, snapshots + 1):
            file.write(snapshot_at(3600 * SECOND * step // snapshots,
                                   big_rows(step, roles), step == snapshots))
        file.write(CLOSING)
