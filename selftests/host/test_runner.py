# SPDX-License-Identifier: GPL-2.0
"""What selftests/run starts, and how its output ends."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(CHECKOUT / "scripts"))
from guest import source  # noqa: E402

TRACEBACK = """\
# Traceback (most recent call last):
#   File "/guest/test_a.py", line 7, in second
#     near(1, 2)
#   File "/guest/harness.py", line 9, in near
#     assert value == truth
#            ^^^^^^^^^^^^^^
# AssertionError: it is off
"""
HOST_TESTS = """\
import os, unittest
class Some(unittest.TestCase):
    def test_good(self):
        pass
    def test_skipped(self):
        self.skipTest("no PMU")
"""


class RunnerTest(unittest.TestCase):
    """Runs a copy, beside a scripts/vm and host tests that are made up."""

    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(
            os.environ, SCHEDFLOW_CACHE=str(self.top / "cache")))
        for name in "selftests/runner", "scripts/guest":
            shutil.copytree(CHECKOUT / name, self.top / name)
        shutil.copy(CHECKOUT / "selftests/run", self.top / "selftests")
        self.write("userspace/Makefile", "all:\n")
        self.write("selftests/host/engine/Makefile", "all:\n")
        self.write("selftests/host/test_some.py", HOST_TESTS)
        for suite in "replay", "newest", "dkms":
            self.write(f"selftests/{suite}/test_some.py", HOST_TESTS)

    def write(self, name, text):
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def vm(self, said, status=0, first=""):
        self.write("scripts/vm", f"#!/bin/sh\n{first}\ncat <<'END'\n{said}END\n"
                   f"exit {status}\n").chmod(0o755)

    def ending(self, *words):
        """Return the status and the last lines; keep the table's rows."""
        done = subprocess.run([self.top / "selftests/run", *words],
                              stdout=subprocess.PIPE, text=True)
        table, last = done.stdout.split("\n\n")[-2:]
        self.rows = {line[:18].strip(): line[18:].replace(" s", "").split()
                     for line in table.splitlines()}
        return done.returncode, [re.sub(r", \d+ s$", "", line.strip())
                                 for line in last.splitlines()]


class Guests(RunnerTest):
    def guest(self, said, status, first="", names=()):
        self.vm(said, status, first)
        return self.ending("--kernel", "6.1", "--kind", "counted", *names)

    def test_all_is_well(self):
        self.assertEqual(
            self.guest("1..2\nok 1 a\nok 2 b # SKIP no PMU\n", 0),
            (0, ["SKIPPED [6.1 counted] b: no PMU", "1 guest, 0 restarted",
                 "1 passed, 0 failed, 1 skipped"]))

    def test_a_failed_test(self):
        said = f"1..3\nok 1 a\n{TRACEBACK}not ok 2 b\nok 3 c\n"
        self.assertEqual(self.guest(said, 1), (1, [
            "FAILED [6.1 counted] not ok 2 b",
            'File "/guest/test_a.py", line 7, in second',
            "assert value == truth", "AssertionError: it is off",
            "1 guest, 0 restarted", "2 passed, 1 failed, 0 skipped"]))

    def test_a_failed_guest(self):
        said = "1..1\nok 1 a\nWARNING: at x.c\n"
        self.assertEqual(self.guest(said, 123), (1, [
            "FAILED [6.1 counted] status 123 after 1 of 1 tests; "
            "the last was: ok 1 a", "WARNING: at x.c",
            "1 guest, 0 restarted", "1 passed, 1 failed, 0 skipped"]))

    def test_a_guest_that_ends_early(self):
        self.assertEqual(self.guest("1..2\nok 1 a\n", 0), (1, [
            "FAILED [6.1 counted] status 0 after 1 of 2 tests; "
            "the last was: ok 1 a",
            "1 guest, 0 restarted", "1 passed, 1 failed, 0 skipped"]))

    def test_a_guest_without_tests(self):
        self.assertEqual(self.guest("1..0\n", 0)[1][0],
                         "FAILED [6.1 counted] no test is meant for this guest")
        self.assertEqual(self.guest("1..0\n", 0, names=["absent"]), (1, [
            "1 guest, 0 restarted", "0 passed, 0 failed, 0 skipped"]))

    def test_a_boot_that_hangs_once(self):
        first = ("case $* in *--boot-timeout=*) ;; *) exit 124; esac\n"
                 "[ -e hung ] || { touch hung; sleep 2; exit 122; }")
        self.assertEqual(self.guest("1..1\nok 1 a\n", 0, first), (0, [
            "1 guest, 1 restarted", "1 passed, 0 failed, 0 skipped"]))
        tests, seconds, _, restarts = map(int, self.rows["6.1 counted"])
        self.assertEqual((tests, restarts), (1, 1))
        self.assertGreaterEqual(seconds, 2)

    def test_a_boot_that_always_hangs(self):
        self.assertEqual(self.guest("", 122), (1, [
            "FAILED [6.1 counted] status 122 after 0 of None tests",
            "1 guest, 1 restarted", "0 passed, 1 failed, 0 skipped"]))
        self.assertEqual(self.rows["6.1 counted"][-1], "2")

    def test_a_restart_hides_no_failure(self):
        status, lines = self.guest("1..2\nnot ok 1 a\n", 122)
        self.assertEqual((status, lines[0], lines[-2]), (
            1, "FAILED [6.1 counted] not ok 1 a", "1 guest, 0 restarted"))


class Host(RunnerTest):
    def with_test(self, body):
        self.write("selftests/host/test_some.py",
                   f"{HOST_TESTS}    def test_bad(self):\n        {body}\n")
        return self.ending("--host")

    def test_all_is_well(self):
        self.assertEqual(self.ending("--host"), (0, [
            "SKIPPED [host] test_some.Some.test_skipped: no PMU",
            "0 guests, 0 restarted", "1 passed, 0 failed, 1 skipped"]))
        self.assertEqual(self.ending("--host", "good", "absent")[1][-1],
                         "1 passed, 0 failed, 0 skipped")

    def test_each_way_to_fail_counts_once(self):
        for body, reason in [
                ("with self.subTest(1): self.fail('it is off')", "it is off"),
                ("self.addCleanup(int, 'x'); self.fail('twice')", "twice"),
                ("os._exit(0)", "crashed")]:
            status, lines = self.with_test(body)
            self.assertEqual((status, lines[-1].split(", ")[1]),
                             (1, "1 failed"), lines)
            self.assertIn("FAILED [host] test_some.Some.test_bad", lines)
            self.assertIn(reason, " ".join(lines))

    def test_a_file_that_does_not_load(self):
        self.write("selftests/host/test_other.py", "import absent\n")
        status, lines = self.ending("--host")
        self.assertEqual(status, 1)
        self.assertIn("FAILED [host] test_other", lines)

    def test_a_failed_build(self):
        self.write("selftests/host/engine/Makefile", "all:\n\tfalse\n")
        self.assertEqual(self.ending("--host"), (1, [
            "FAILED [host] the build ended with status 2",
            "0 guests, 0 restarted", "0 passed, 1 failed, 0 skipped"]))


class Plans(RunnerTest):
    def boots(self, *words):
        """Tell of each guest whether it got only version-sensitive tests."""
        log = self.write("boots", "")
        self.vm("1..1\nok 1 a\n", first=f'echo "$*" >>{log}')
        status, self.last = self.ending(*words)
        self.assertEqual(status, 0, self.last)
        return {re.search(r"--kernel (\S+) .*--guest (\w+)", line).groups():
                line.endswith("--version-sensitive")
                for line in log.read_text().splitlines()}

    def build_debug_kernel(self, build):
        with mock.patch.object(source, "_build", build):
            source.built_tree("debug")

    def test_only_the_default_leaves_out_the_hosts_longest(self):
        self.write("selftests/host/test_long.py",
                   HOST_TESTS.replace("Some", "Growth"))
        for words, ran in ([], "2"), (["--all"], "4"), (["--host"], "4"):
            self.boots(*words)
            self.assertEqual(self.rows["host"][0], ran, words)

    def test_the_default_is_part_of_all(self):
        every = self.boots("--all")
        self.assertIn("host", self.rows)
        self.assertLessEqual({"replay", "newest"}, set(self.rows))
        self.assertNotIn("dkms", self.rows)
        default = self.boots()
        self.assertNotIn("replay", self.rows)
        self.assertIn("host", self.rows)
        self.assertLess(set(default), set(every))
        self.assertEqual({guest for guest in default if not default[guest]},
                         {guest for guest in every if guest[0] == "7.3"}
                         - {("7.3", kind) for kind in (
                             "slow", "timed", "schedulers", "names", "tools",
                             "nodes")})
        self.assertEqual({guest[0] for guest in default if default[guest]},
                         {"6.1", "6.12", "arm64"})
        self.assertFalse(any(some for (_, kind), some in every.items()
                             if kind != "coarse"))

    def test_the_debug_kernel_only_once_it_is_built(self):
        with self.assertRaises(KeyboardInterrupt):
            self.build_debug_kernel(mock.Mock(side_effect=KeyboardInterrupt))
        self.assertNotIn(("debug", "parallel"), self.boots())
        self.assertIn("SKIPPED [debug kernel]", " ".join(self.last))

        self.build_debug_kernel(mock.Mock())
        self.assertIn(("debug", "parallel"), self.boots())
        self.assertNotIn("SKIPPED [debug kernel]", " ".join(self.last))
