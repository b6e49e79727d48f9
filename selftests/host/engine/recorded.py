# SPDX-License-Identifier: GPL-2.0
"""Real workloads, whose dominant path is known from how they are built."""

import lzma
import unittest
from pathlib import Path

from .results import snapshots

TRACES = Path(__file__).resolve().parent.parent / "traces"
# Where the evident path does not rank first, and the path that does.
MISSES = {
    "rpc-sockets-paced.a": "end irq>client-*>server>client-*",
    "rpc-sockets-paced.b": "end irq>client-*>server>client-*",
    "rpc-pipes-3-clients.a": "end server>db>server>client-*",
    "rpc-sockets-3-clients.a": "end db>server>client-*",
}


def replay(trace):
    text = lzma.decompress(trace.read_bytes()).decode()
    return snapshots("replay", "memory=32M", "max_tasks=512", text=text)[-1]


class Traces(unittest.TestCase):
    def test_top_path_is_the_expected_one(self):
        total, misses = 0, {}
        for line in (TRACES / "expected.tsv").read_text().splitlines():
            workload, *accepted = line.split("\t")
            for trace in sorted(TRACES.glob(f"{workload}.?.xz")):
                total += 1
                top = next(iter(replay(trace).flows))
                top = top.replace("irq:other", "irq")
                if top not in accepted:
                    misses[trace.stem] = top
        self.assertEqual(total, 40)
        self.assertEqual(misses, MISSES)
