# SPDX-License-Identifier: GPL-2.0
"""Which of a guest's troubles scripts/vm lets the tests try again."""

import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
from guest import qemu, verdict  # noqa: E402
from guest.timeouts import Timeouts  # noqa: E402

STALL = "[ 35.7] rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:\n"
WARNING = "[ 9.1] WARNING: CPU: 0 PID: 1 at kernel/time/timer.c:1\n"
STARTS = "[ 20.0] vm: the command starts\n"


def status(log):
    return verdict.judge(qemu.Outcome(None, "0 0 on"), log,
                         Timeouts(60)).status


def hang(log, timeouts):
    """Boot a QEMU that writes this to the console, and then does nothing."""
    with tempfile.TemporaryDirectory() as folder:
        console = Path(folder, "console")
        emulator = ["sh", "-c", 'printf %s "$1" >"$0"; exec sleep 600',
                    console, log]
        with mock.patch.object(qemu, "_machine_options", lambda _: emulator):
            outcome = qemu.boot(None, b"", [], console, timeouts)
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
