# SPDX-License-Identifier: GPL-2.0
"""Run the host's programs, and tell the user when that fails."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
GUEST_FILES = Path(__file__).resolve().parent
CPUS = len(os.sched_getaffinity(0))
JOBS = f"-j{CPUS}"
# Such as "bookworm". Another distribution's matches no release of Debian's.
HOST_SUITE = platform.freedesktop_os_release().get("VERSION_CODENAME")

# What a calling make would otherwise pass down into our own builds.
_MAKE_VARIABLES = {
    "MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "KBUILD_OUTPUT",
    "KDIR", "O", "W", "C", "ARCH", "CROSS_COMPILE", "LLVM", "CC", "SYSROOT",
}

Word = str | Path


class Failure(Exception):
    """An error whose message tells the user all there is to know."""


def say(message: str) -> None:
    print(f"vm: {message}", file=sys.stderr, flush=True)


def program(name: str) -> str:
    """Find a program, also where only root's PATH would look."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    if not path:
        raise Failure(f"{name} is not installed; run scripts/setup "
                      "(with lint, arm64, debug or clang for those parts)")
    return path


def run(*command: Word, cwd: Path | None = None, merge_stderr: bool = False,
        good_statuses: tuple[int, ...] = (0,)) -> str:
    """Return a command's output. If it fails, raise what it said."""
    words = [str(word) for word in command]
    environment = {name: value for name, value in os.environ.items()
                   if name not in _MAKE_VARIABLES}
    result = subprocess.run(
        # A build must not go on once our lock on its folder is gone.
        [program("setpriv"), "--pdeathsig", "TERM", program(words[0]),
         *words[1:]], cwd=cwd, errors="replace",
        env=environment | {"LC_ALL": "C"}, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE)
    if result.returncode not in good_statuses:
        said = (result.stdout + (result.stderr or "")).rstrip()
        brief = textwrap.shorten(shlex.join(words), 200)
        raise Failure(f"{brief} failed:\n{said}")
    return result.stdout
