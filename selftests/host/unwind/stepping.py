# SPDX-License-Identifier: GPL-2.0
"""The walker against libdw, at every instruction of a running program."""

import collections
import os
import re
import tempfile
import unittest
from itertools import dropwhile, takewhile
from pathlib import Path

from . import tools

Frame = collections.namedtuple("Frame", "file offset is_return")
Step = collections.namedtuple("Step", "end ours theirs names")

LOADER = "ld-linux-x86-64.so.2"
FUNCTIONS = set(re.findall(r"^static SEPARATE .*?(\w+)\([\w *,]*\)$",
                           (tools.HERE / "subject.c").read_text(), re.M))
HANDLERS = {"inner_handler", "outer_handler"}


def trace(program, tables):
    def frames(words):
        return [Frame(file, int(offset), is_return == "1")
                for file, offset, is_return, _ in words]

    for line in tools.run(tools.built("trace"), tables,
                          program).stdout.splitlines():
        end, *stacks = line.split("|")
        ours, theirs = ([word.split(":") for word in stack.split()]
                        for stack in stacks)
        yield Step(end, frames(ours), frames(theirs),
                   [word[3] for word in theirs])


class AgainstLibdw(unittest.TestCase):
    def check_all_was_seen(self, steps, functions):
        self.assertGreater(len(functions), 10)
        self.assertLessEqual(functions, {step.names[0] for step in steps})
        self.assertTrue(any(step.ours[0].file == "subject"
                            and not step.names[0] for step in steps), "no PLT")

    def check_native(self, suite, *flags):
        """Stacks must agree up to the first frame that has no row."""
        prefix = tools.prefix(suite)
        program = tools.native(prefix, *flags)
        version, rows = tools.readelf_rows(prefix, program, tools.X86)
        steps = list(trace(program, "/nonexistent"))
        trampoline = next(step.theirs[1] for step in steps
                          if step.names[0] in HANDLERS)

        def has_row(frame):
            if frame.file == "subject":
                return frame.offset - frame.is_return in rows
            return (frame.file == trampoline.file
                    and frame.offset - trampoline.offset in (0, 7))

        past_main = []
        for step in steps:
            known = 1 + len(list(takewhile(has_row, step.theirs)))
            self.assertEqual(step.ours[:known], step.theirs[:known], step)
            self.assertNotEqual(step.end, "complete", step)
            if "main" in step.names[:known - 1]:
                past_main.append(step)
        # libc calls the one, and only version 3 can describe the other.
        self.check_all_was_seen(past_main, FUNCTIONS - {"compare"} - (
            {"realigned_frame"} if version < 3 else set()))

    def test_native_tables(self):
        for suite in tools.VERSIONS:
            for flags in [], ["-no-pie", "-fno-omit-frame-pointer"]:
                with self.subTest(suite=suite, flags=flags):
                    self.check_native(suite, *flags)

    def check_converted(self, *flags):
        program = tools.subject("", *flags)
        tables = Path(tempfile.mkdtemp(dir=tools.scratch()))
        libraries = re.findall(r"/\S+", tools.run("ldd", program).stdout)
        for file in program, *map(Path, libraries):
            tools.run(os.environ["SCHEDFLOW"], "sframe", "--dump",
                      tables / file.name, file)
        complete = []
        for step in trace(program, tables):
            # libdw loses rbx in a callee of the lazy binder that has not saved
            # it. The program's frames are then still those of the step before.
            if step.theirs[-1].file == LOADER:
                step.theirs.extend(dropwhile(
                    lambda frame: frame.file != "subject", complete[-1].theirs))
                step.names.append(complete[-1].names[-1])
            self.assertEqual(step.ours, step.theirs, step)
            # gcc misplaces rbp in this epilogue, which stops libdw too.
            if step.names != ["realigned_frame", "main"]:
                self.assertEqual((step.end, step.names[-1]),
                                 ("complete", "_start"), step)
                complete.append(step)
        self.assertTrue(any(frame.file == LOADER for step in complete
                            for frame in step.ours[1:]), "no lazy binding")
        self.check_all_was_seen(complete, FUNCTIONS)

    def test_converted_tables(self):
        for flags in ([], ["-no-pie", "-fno-omit-frame-pointer"],
                      ["-fcf-protection", "-Wl,-z,ibtplt",
                       "-fstack-clash-protection"]):
            with self.subTest(flags=flags):
                self.check_converted(*flags)
