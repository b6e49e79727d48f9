# SPDX-License-Identifier: GPL-2.0
"""What scripts/setup says on other distributions. It installs nothing there."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SETUP = Path(__file__).resolve().parents[2] / "scripts/setup"
BASICS = "cat", "echo", "grep", "sort", "tr", "uname", "xargs"


def advice(os_release, *groups, programs=()):
    with tempfile.TemporaryDirectory() as folder:
        for name in BASICS:
            Path(folder, name).symlink_to(shutil.which(name))
        for name in programs:
            Path(folder, name).touch(0o755)
        Path(folder, "os-release").write_text(os_release)
        return subprocess.run(
            [SETUP, *groups], text=True, capture_output=True,
            env={"PATH": folder, "OS_RELEASE": f"{folder}/os-release"})


class Setup(unittest.TestCase):
    def test_each_family_gets_its_own_command(self):
        tools = f"linux-tools-{os.uname().release}"
        for os_release, start, packages in (
                ("ID=linuxmint\nID_LIKE='ubuntu debian'", "apt-get install",
                 {tools, "libdw-dev"}),
                ("ID=ubuntu\nID_LIKE=debian", "apt-get install", {tools}),
                ("ID=debian", "apt-get install", {"bpftool", "libdw-dev"}),
                ("ID=fedora\nVERSION_ID=13", "dnf install",
                 {"bpftool", "elfutils-devel"}),
                ("ID=cachyos\nID_LIKE=arch", "pacman -S --needed",
                 {"bpf", "libelf"})):
            done = advice(os_release, "arm64", "debug", "lint")
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stdout, rf"\Asudo {start}( \w[\w.+-]*)+\n\Z")
            self.assertLessEqual(packages, set(done.stdout.split()))
            self.assertEqual("libc6-dev" in done.stdout, "apt" in start)

    def test_what_has_no_package_is_named(self):
        self.assertRegex(advice("ID=arch").stderr, "no package .* gcc-12")
        self.assertRegex(advice("ID=gentoo", "build").stderr,
                         "equivalents of .* gcc")

    def test_it_is_silent_once_all_is_there(self):
        done = advice("ID=fedora", "build", programs=(
            "bpftool", "clang", "depmod", "dpkg-shlibdeps", "gcc", "make",
            "objcopy", "rst2man"))
        self.assertEqual((done.returncode, done.stdout, done.stderr),
                         (0, "", ""))

    def test_every_package_has_a_name_in_each_family(self):
        table = SETUP.read_text().split("EOF")[1].strip().splitlines()
        self.assertEqual([row for row in table if len(row.split()) != 5], [])
