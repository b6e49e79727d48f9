# SPDX-License-Identifier: GPL-2.0
"""The fuzzers in fuzz/, and recordings that are cut at every byte."""

import functools
import os
import shutil
import tarfile
import unittest
from pathlib import Path

from engine.options import BAD, GOOD
from test_command import (CLOSING, SAMPLES, events, opening, pipeline,
                          snapshot)
from unwind import tools
from unwind.fuzzing import RUNS, fuzz


@functools.cache
def built():
    out = tools.scratch() / "fuzzers"
    tools.run("make", "-s", f"-j{os.cpu_count()}", "-C",
              Path(__file__).parent / "fuzz", f"OUT={out}")
    return out


def two_intervals():
    return (opening() + snapshot(pipeline(10), seconds=1, final=False)
            + events() + snapshot(pipeline(20), seconds=2) + CLOSING)


def real_recordings():
    yield from (path.read_bytes() for path in sorted(SAMPLES.glob("*.sf")))
    with tarfile.open(SAMPLES / "intervals.tar.xz") as archive:
        yield archive.extractfile("fifo-2.sf").read(60000)
    with tarfile.open(SAMPLES / "sched_ext.tar.xz") as archive:
        yield archive.extractfile("ejection.sf").read()


def small_library(compiler):
    path = tools.scratch() / f"{compiler}.so"
    tools.run(compiler, "-O2", "-s", "-shared", "-fPIC", "-o", path,
              "-Wl,-z,noseparate-code,-z,max-page-size=4096,-z,norelro",
              tools.HERE / "subject.c")
    return path.read_bytes()


def i386_with_debug_frame():
    path = tools.scratch() / "narrow"
    tools.run("gcc", "-m32", "-O2", "-g1", "-static", "-nostdlib", "-o", path,
              "-fno-asynchronous-unwind-tables", "-Wl,-z,noseparate-code",
              tools.HERE.parents[1] / "stacks/narrow.c")
    return path.read_bytes()


class Fuzz(unittest.TestCase):
    def test_recording_reader(self):
        said = fuzz(built() / "recording", "recording",
                    [two_intervals(), *real_recordings()], RUNS // 40)
        self.assertIn("digraph", said)

    def test_converter(self):
        compilers = filter(shutil.which, ["gcc", f"{tools.CROSS}gcc"])
        seeds = [*map(small_library, compilers), i386_with_debug_frame()]
        said = fuzz(built() / "converter", "converter", seeds, RUNS)
        self.assertIn("covered", said)

    def test_control_parser(self):
        seeds = [f"{name}={value}".encode() for values in (GOOD, BAD)
                 for name in values for value in values[name]]
        said = fuzz(built() / "control", "control", seeds, RUNS)
        self.assertEqual(set(said.split()), {"accepted", "refused"})

    def cut_at_every_byte(self, data):
        said = tools.run(built() / "cuts", tools.saved(data)).stdout
        self.assertGreaterEqual(int(said.split()[0]), 2)

    def test_cut_at_every_byte(self):
        self.cut_at_every_byte(two_intervals())

    def test_a_real_recording_cut_at_every_byte(self):
        self.cut_at_every_byte((SAMPLES / "v1.sf").read_bytes())
