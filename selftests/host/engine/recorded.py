# SPDX-License-Identifier: GPL-2.0
"""Real workloads, whose dominant path is known from how they are built."""

import lzma
import unittest
from pathlib import Path

from .results import snapshots

TRACES = Path(__file__).resolve().parent.parent / "traces"


def replay(trace):
    text = lzma.decompress(trace.read_bytes()).decode()
    return snapshots("replay", "memory=32M", "max_tasks=512", text=text)[-1]


class Traces(unittest.TestCase):
    def test_top_path_is_the_expected_one(self):
        total, misses = 0, []
        for line in (TRACES / "expected.tsv").read_text().splitlines():
            workload, *accepted = line.split("\t")
            for trace in sorted(TRACES.glob(f"{workload}.?.xz")):
                total += 1
                top = next(iter(replay(trace).flows))
                if top.replace("irq:other", "irq") not in accepted:
                    misses.append(f"{trace.name}: {top}")
        print(f"# top path right in {total - len(misses)} of {total} traces")
        self.assertEqual(total, 40)
        self.assertGreaterEqual(total - len(misses), 36, misses)
