# SPDX-License-Identifier: GPL-2.0
"""The end of selftests/run's output says what failed, and why."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TRACEBACK = """\
# Traceback (most recent call last):
#   File "/guest/test_a.py", line 7, in second
#     near(1, 2)
#   File "/guest/harness.py", line 9, in near
#     assert value == truth
#            ^^^^^^^^^^^^^^
# AssertionError: it is off
"""


def ending(said, status, first=""):
    """Run it beside a scripts/vm that only says this."""
    with tempfile.TemporaryDirectory() as folder:
        vm, runner = Path(folder, "scripts/vm"), Path(folder, "selftests/run")
        for path in vm, runner:
            path.parent.mkdir()
        shutil.copy(Path(__file__).parents[1] / "run", runner)
        vm.write_text(f"#!/bin/sh\n{first}\ncat <<'END'\n{said}END\n"
                      f"exit {status}\n")
        vm.chmod(0o755)
        done = subprocess.run([runner, "--kernel", "6.1", "--kind", "counted"],
                              capture_output=True, text=True)
    return done.returncode, [line.strip() for line in done.stdout.splitlines()
                             if not line.startswith("[")]


class Ending(unittest.TestCase):
    def test_all_is_well(self):
        self.assertEqual(ending("1..2\nok 1 a\nok 2 b # SKIP no PMU\n", 0),
                         (0, ["1 passed, 0 failed, 1 skipped"]))

    def test_a_failed_test(self):
        said = f"1..3\nok 1 a\n{TRACEBACK}not ok 2 b\nok 3 c\n"
        self.assertEqual(ending(said, 1), (1, [
            "FAILED [6.1 counted] not ok 2 b",
            'File "/guest/test_a.py", line 7, in second',
            "assert value == truth", "AssertionError: it is off",
            "2 passed, 1 failed, 0 skipped"]))

    def test_a_failed_guest(self):
        self.assertEqual(ending("1..1\nok 1 a\nWARNING: at x.c\n", 123), (1, [
            "FAILED [6.1 counted] status 123 after 1 of 1 tests; "
            "the last was: ok 1 a",
            "WARNING: at x.c", "1 passed, 1 failed, 0 skipped"]))

    def test_a_guest_that_ends_early(self):
        self.assertEqual(ending("1..2\nok 1 a\n", 0), (1, [
            "FAILED [6.1 counted] status 0 after 1 of 2 tests; "
            "the last was: ok 1 a",
            "1 passed, 1 failed, 0 skipped"]))

    def test_a_boot_that_hangs_once(self):
        first = ("case $* in *--boot-timeout=*) ;; *) exit 124; esac\n"
                 "[ -e hung ] || { touch hung; exit 122; }")
        self.assertEqual(ending("1..1\nok 1 a\n", 0, first),
                         (0, ["1 passed, 0 failed, 0 skipped"]))

    def test_a_boot_that_always_hangs(self):
        self.assertEqual(ending("", 122), (1, [
            "FAILED [6.1 counted] status 122 after 0 of None tests",
            "0 passed, 1 failed, 0 skipped"]))
