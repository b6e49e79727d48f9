# SPDX-License-Identifier: GPL-2.0
"""How scripts/vm copes with a guest that stalls or hangs."""

import os
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import closing
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
from guest import qemu, verdict  # noqa: E402
from guest.nudge import Nudger  # noqa: E402
from guest.timeouts import Timeouts  # noqa: E402

STALL = "[ 35.7] rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:\n"
WARNING = "[ 9.1] WARNING: CPU: 0 PID: 1 at kernel/time/timer.c:1\n"
STARTS = "[ 20.0] vm: the command starts\n"
# An emulator that gets to its end only if it is woken again and again.
DOZING = """
import os, re, sys
words = " ".join(sys.argv)
for _ in range(10):
    os.read(int(re.search(r"id=nudges,fd=(\\d+)", words)[1]), 1)
with open(re.search(r"id=port3,path=(\\S+)", words)[1], "w") as last_words:
    last_words.write("0 0 on")
"""


def status(log):
    return verdict.judge(qemu.Outcome(None, "0 0 on"), log,
                         Timeouts(60)).status


def boot(emulator, console, timeouts):
    with mock.patch.object(qemu, "_machine_options", lambda _: emulator):
        return qemu.boot(None, b"", [], console, timeouts)


def hang(log, timeouts):
    """Boot a QEMU that writes this to the console, and then does nothing."""
    with tempfile.TemporaryDirectory() as folder:
        console = Path(folder, "console")
        outcome = boot(["sh", "-c", 'printf %s "$1" >"$0"; exec sleep 600',
                        console, log], console, timeouts)
    result = verdict.judge(outcome, log, timeouts)
    return result.status, result.problem


class Stalls(unittest.TestCase):
    def test_one_during_the_boot_is_worth_another_try(self):
        self.assertEqual(status(STALL), verdict.EMULATOR_FAILED)
        self.assertEqual(status(STALL + STARTS), verdict.EMULATOR_FAILED)

    def test_any_other_is_a_failure(self):
        self.assertEqual(status(STARTS), 0)
        self.assertEqual(status(STARTS + STALL), verdict.KERNEL_COMPLAINED)
        self.assertEqual(status(WARNING + STALL), verdict.KERNEL_COMPLAINED)


class Hangs(unittest.TestCase):
    def test_one_during_the_boot_is_worth_another_try(self):
        self.assertEqual(hang("", Timeouts(60, boot=2, idle=1)), (
            verdict.EMULATOR_FAILED,
            "the guest had not booted after 2 s; run it again"))

    def test_but_not_after_a_warning(self):
        self.assertEqual(hang(WARNING, Timeouts(60, boot=1))[0],
                         verdict.KERNEL_COMPLAINED)

    def test_a_later_one_is_a_failure(self):
        self.assertEqual(hang(STARTS, Timeouts(60, boot=30, idle=1)), (
            verdict.TIMED_OUT, "stopped the guest after 1 s without output; "
            "--idle-timeout allows more"))

    def test_the_total_alone_ends_either(self):
        for log in "", STARTS:
            self.assertEqual(hang(log, Timeouts(1)), (
                verdict.TIMED_OUT,
                "stopped the guest after 1 s; --timeout allows more"))


class Nudges(unittest.TestCase):
    def test_a_silent_emulator_keeps_getting_them(self):
        outcome = boot([sys.executable, "-c", DOZING], Path(os.devnull),
                       Timeouts(60))
        self.assertEqual(outcome, qemu.Outcome(None, "0 0 on"))

    def test_each_wakes_the_main_loop_of_qemu(self):
        def sleeps():
            """Those of the first thread, which runs that loop."""
            status = Path(f"/proc/{emulator.pid}/status").read_text()
            return int(status.partition("\nvoluntary_ctxt_switches:")[2]
                       .split()[0])

        nudger = self.enterContext(closing(Nudger()))
        emulator = self.enterContext(subprocess.Popen(
            ["qemu-system-x86_64", "-machine", "none", "-accel", "tcg",
             "-nodefaults", "-display", "none", *nudger.options()],
            pass_fds=[nudger.fileno()]))
        self.addCleanup(emulator.kill)
        deadline = time.monotonic() + 60
        for _ in range(1000):
            before = sleeps()
            nudger.nudge()
            while sleeps() == before:
                self.assertLess(time.monotonic(), deadline, "it sleeps on")
                time.sleep(0.001)
