# SPDX-License-Identifier: GPL-2.0
"""Only QEMU's own fault may give a guest a second try."""

import importlib.util
import unittest
from pathlib import Path

# By its path, since the selftests have a folder "guest" too.
spec = importlib.util.spec_from_file_location(
    "console", Path(__file__).parents[2] / "scripts/guest/console.py")
console = importlib.util.module_from_spec(spec)
spec.loader.exec_module(console)


def oops(kind, before_ip):
    return (f"[  4.1] {kind}: 0000 [#1] PREEMPT SMP\n"
            f"[  4.2] Code: cc 00 00 {before_ip} <1f> 44 00\n"
            "[  4.3] Call Trace:\n"
            "[  4.4] Code: 0f 05 <48> 3d\n")


class StaleBreakpoint(unittest.TestCase):
    def test_trap_on_a_byte_that_is_no_int3(self):
        for kind in "Oops: int3", "int3":
            self.assertTrue(console.is_stale_breakpoint(oops(kind, "0f")))

    def test_anything_else_is_the_kernels(self):
        for log in (oops("Oops: int3", "cc"), oops("Oops", "0f"), "",
                    "[  1.0] BUG: KASAN\n" + oops("Oops: int3", "0f")):
            self.assertFalse(console.is_stale_breakpoint(log), log)
