# SPDX-License-Identifier: GPL-2.0
"""The module's build, against Debian's headers. Nothing is loaded."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(CHECKOUT / "scripts"))
from guest import kernels  # noqa: E402


class Build(unittest.TestCase):
    def test_wrong_probe_prototype_fails(self):
        headers = kernels.find("6.12").headers
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(CHECKOUT / "kmod", f"{copy}/kmod")
            shutil.copy(CHECKOUT / "Kbuild", copy)
            make = ["make", "-C", headers, f"M={copy}", "kmod/hooks/sched.o"]
            subprocess.run(make, check=True, capture_output=True)

            source = Path(copy, "kmod/hooks/sched.c")
            source.write_text(source.read_text().replace(
                "unsigned int prev_state", "long prev_state"))
            done = subprocess.run(make, capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("check_trace_callback_type_sched_switch", done.stderr)

    def test_trials_find_what_each_kernel_has(self):
        for kernel, has_eevdf in ("6.1", False), ("6.12", True):
            headers = kernels.find(kernel).headers
            with tempfile.TemporaryDirectory() as copy:
                shutil.copytree(CHECKOUT / "kmod", f"{copy}/kmod")
                shutil.copy(CHECKOUT / "Kbuild", copy)
                subprocess.run(["make", "-C", headers, f"M={copy}",
                                "kmod/error.o"], check=True,
                               capture_output=True)
                found = Path(copy, "sf_trials.h").read_text().split()
            self.assertEqual(
                ["SF_HAS_EEVDF" in found, "SF_HAS_FTRACE_ARGUMENTS" in found,
                 "SF_HAS_ALLOCATING_KASAN" in found, "SF_HAS_H_LOAD" in found],
                [has_eevdf, has_eevdf, True, False])
