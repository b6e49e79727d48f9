# SPDX-License-Identifier: GPL-2.0
"""Which of a guest's troubles scripts/vm lets the tests try again."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
from guest import qemu, verdict  # noqa: E402

STALL = "[ 35.7] rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:\n"
WARNING = "[ 9.1] WARNING: CPU: 0 PID: 1 at kernel/time/timer.c:1\n"
STARTS = "[ 20.0] vm: the command starts\n"


def status(log):
    return verdict.judge(qemu.Outcome(False, "0 0 on"), log, 60).status


class Stalls(unittest.TestCase):
    def test_one_during_the_boot_is_worth_another_try(self):
        self.assertEqual(status(STALL), verdict.EMULATOR_FAILED)
        self.assertEqual(status(STALL + STARTS), verdict.EMULATOR_FAILED)

    def test_any_other_is_a_failure(self):
        self.assertEqual(status(STARTS), 0)
        self.assertEqual(status(STARTS + STALL), verdict.KERNEL_COMPLAINED)
        self.assertEqual(status(WARNING + STALL), verdict.KERNEL_COMPLAINED)
