# SPDX-License-Identifier: GPL-2.0
"""DKMS builds for an LTO kernel, and skips one that cannot load the module.

It works in a folder of its own, and installs nothing.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(CHECKOUT / "scripts"))
from guest import kernels  # noqa: E402
from guest.archive import Archive, unpack  # noqa: E402

EXCLUDED = 77
IN_GUEST = """insmod schedflow.ko && dmesg | grep schedflow: &&
    cat /sys/kernel/tracing/schedflow/features && rmmod schedflow &&
    schedflow check --full --rounds 3 --module schedflow.ko"""


class Dkms(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.top = Path(scratch.name)
        (self.top / "tree").mkdir()
        unpack(Archive("trixie", "amd64").fetch(["dkms"]), self.top)
        subprocess.run(["make", "-s", "-C", CHECKOUT, "install-dkms",
                        f"DESTDIR={self.top}"], check=True)

    def build(self, kernel, **variables):
        source, = self.top.glob("usr/src/schedflow-*")
        # As where clang 19 is the distribution's default.
        path = f"/usr/lib/llvm-19/bin:{os.environ['PATH']}:/usr/sbin"
        return subprocess.run(
            [self.top / "usr/sbin/dkms", "build",
             source.name.replace("-", "/"), "-k", "6.12.0",
             "--dkmstree", self.top / "tree", "--sourcetree", source.parent,
             "--installtree", self.top / "tree", "--kernelsourcedir", kernel],
            env=os.environ | variables | {"PATH": path}, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def test_a_kernel_without_kprobes_is_skipped(self):
        kernel = self.top / "kernel"
        (kernel / "include").mkdir(parents=True)
        (kernel / ".config").write_text(
            "CONFIG_KALLSYMS=y\nCONFIG_EVENT_TRACING=y\n")
        done = self.build(kernel)
        self.assertEqual(done.returncode, EXCLUDED, done.stdout)

    def test_lto_with_a_profile(self):
        """There is no profile to build a kernel with, so the module is told."""
        done = self.build(kernels.find("lto").headers,
                          KCFLAGS="-DCONFIG_AUTOFDO_CLANG")
        self.assertEqual(done.returncode, 0, done.stdout)
        module, = self.top.glob("tree/schedflow/*/6.12.0/*/module/*.ko")
        said = subprocess.run(
            [CHECKOUT / "scripts/vm", "--kernel", "lto", "--only", "command",
             "--cpus", "1", "--icount=3", "--timeout", "1800", "--", "sh",
             "-c", IN_GUEST], cwd=module.parent, text=True, check=True,
            stdout=subprocess.PIPE).stdout
        self.assertRegex(said, "unavailable: with full LTO, AutoFDO")
        self.assertEqual(
            re.findall(r"^(\w+) +no ", said, re.M),
            "pipe unix tcp udp eventfd throttle sched_ext".split())
