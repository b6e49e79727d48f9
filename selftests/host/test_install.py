# SPDX-License-Identifier: GPL-2.0
"""What "make install" and "make deb" write. Nothing is loaded or run as root.

"make test-install" uses both in guests.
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
from guest import build  # noqa: E402


def run(*command, **options):
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if not path.is_dir()}


class Install(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.scratch = Path(scratch.name)
        # With its times, so that only what is new gets built.
        run("cp", "-a", build.host_command().parent, cls.scratch / "built")
        cls.make("install-command", "root")
        cls.prefix = cls.scratch / "root/opt/sf"
        cls.program = cls.prefix / "bin/schedflow"
        cls.commands = re.findall(r"^  ([a-z]+) +[a-z]",
                                  run(cls.program, "--help").split("\n\n")[2],
                                  re.MULTILINE)

    @classmethod
    def make(cls, target, root):
        run("make", "-s", f"-j{os.cpu_count()}", "-C", CHECKOUT,
            *target.split(), f"O={cls.scratch}/built", "PREFIX=/opt/sf",
            f"DESTDIR={cls.scratch}/{root}")

    def complete(self, *words):
        script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($#-1))
            _schedflow "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}" """
        return run("bash", "-c", script, "bash",
                   self.prefix / "share/bash-completion/completions/schedflow",
                   self.program, *words).split()

    def test_uninstall_removes_all_that_was_installed(self):
        self.make("install-command install-dkms", "other")
        root = self.scratch / "other"
        version = run(self.program, "--version").split()[1]
        self.assertLessEqual(
            {"opt/sf/bin/schedflow", "opt/sf/lib/schedflow/fifo.bpf.o",
             "opt/sf/include/schedflow/records.h",
             f"usr/src/schedflow-{version}/dkms.conf",
             f"usr/src/schedflow-{version}/kmod/compat/Makefile"},
            files_in(root))
        self.make("uninstall", "other")
        self.assertEqual(files_in(root), set())

    def test_every_option_has_help_a_man_page_and_completion(self):
        self.assertGreaterEqual(len(self.commands), 9)
        self.assertLessEqual(set(self.commands), set(self.complete("")))
        for command in self.commands:
            text = run(self.program, command, "--help")
            self.assertRegex(text, r"\nExamples?:\n  schedflow ")
            page = self.prefix / f"share/man/man1/schedflow-{command}.1"
            manual = page.read_text().replace("\\-", "-")
            options = re.findall(r"^  (?:-., |    )(--[a-z-]+)", text,
                                 re.MULTILINE)
            self.assertTrue(options)
            for option in options:
                self.assertIn(option, manual, command)
            self.assertLessEqual(set(options),
                                 set(self.complete(command, "--")))
        self.assertEqual(self.complete("export", "--format", "p"), ["perfetto"])
        self.assertEqual(self.complete("export", "--table", "h"), ["hops"])
        self.assertEqual(self.complete("bench", "--group", "t"), ["thread"])
        self.assertEqual(self.complete("help", "re"), ["record", "report"])
        self.assertEqual(self.complete("report", "--html", ""), [])
        self.assertEqual(self.complete("record", "--", "ls", "--"), [])

    def test_the_package(self):
        self.make("deb", "unused")
        package, = (self.scratch / "built").glob("schedflow_*.deb")
        self.assertRegex(run("dpkg-deb", "-f", package, "Depends"),
                         "dkms.*libbpf1")
        listing = run("dpkg-deb", "-c", package)
        for part in ("usr/bin/schedflow\n", "man1/schedflow.1.gz",
                     "/dkms.conf", "/Kbuild"):
            self.assertIn(part, listing)
