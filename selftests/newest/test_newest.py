# SPDX-License-Identifier: GPL-2.0
"""Debian testing's kernel, compilers and libraries find nothing to warn of."""

import re
import sys
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(CHECKOUT / "scripts"))
from guest import kernels, roots  # noqa: E402
from guest.archive import Archive  # noqa: E402
from guest.host import JOBS  # noqa: E402

SUITE = "forky"


class Newest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = roots.toolchain(SUITE, sorted(kernels.versioned_packages(
            Archive(SUITE, "amd64"), "linux-headers-amd64")))

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.out = Path(scratch.name)

    def inside(self, *command):
        return roots.run_inside(self.root, [CHECKOUT, self.out], *command)

    def make(self, *words):
        said = self.inside("make", "-s", JOBS, "-C", CHECKOUT, f"O={self.out}",
                           "WERROR=1", *words)
        # modpost, objtool and the linker do not heed -Werror.
        self.assertNotRegex(said, re.compile("warning", re.I))

    def test_the_module(self):
        headers, = self.root.glob("usr/src/linux-headers-*-amd64")
        # Without pahole, the module cannot have BTF.
        self.make("module", f"KDIR=/usr/src/{headers.name}", "KCFLAGS=-Werror",
                  "CONFIG_DEBUG_INFO_BTF_MODULES=")
        magic = self.inside("modinfo", "-F", "vermagic",
                            self.out / "schedflow.ko")
        self.assertEqual(f"linux-headers-{magic.split()[0]}", headers.name)

    def test_the_command(self):
        self.make("command")
        self.assertRegex(self.inside(self.out / "schedflow", "--version"),
                         r"^schedflow \d")
