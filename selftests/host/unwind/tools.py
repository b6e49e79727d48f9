# SPDX-License-Identifier: GPL-2.0
"""Builds the host programs, and programs with each version of SFrame."""

import atexit
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[2] / "scripts"))
from guest import host, roots  # noqa: E402

ARM64, X86 = 2, 3
CROSS = "aarch64-linux-gnu-"
# Each release's binutils write this version.
VERSIONS = {"bookworm": 1, "trixie": 2, "forky": 3}
HOST_VERSION = VERSIONS.get(host.HOST_SUITE)  # None on other distributions


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], text=True,
                          capture_output=True, timeout=600, **options)
    if done.returncode:
        raise AssertionError(f"{command[0]} failed:\n{done.stderr[-4000:]}")
    return done


@functools.cache
def scratch():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


@functools.cache
def built(name):
    run("make", "-s", f"-j{os.cpu_count()}", "-C", HERE, f"OUT={scratch()}",
        scratch() / name)
    return scratch() / name


def saved(data):
    with tempfile.NamedTemporaryFile(dir=scratch(), delete=False) as file:
        file.write(data)
    return file.name


def script(abi, commands):
    """Return the lines that script.c answers with."""
    text = "".join(f"{line}\n" for line in [f"abi {abi}", *commands])
    return run(built("script"), input=text).stdout.splitlines()


@functools.cache
def prefix(suite):
    """Return what to put before 'readelf' to get that release's."""
    if suite == host.HOST_SUITE:
        return ""
    root = roots.binutils(suite)
    # Debian 12's packages still divide their libraries between the two.
    libraries = [root / top / "x86_64-linux-gnu" for top in ("lib", "usr/lib")]
    loader = next(path for place in libraries
                  for path in place.glob("ld-linux-x86-64.so.2"))
    folder = scratch() / suite
    folder.mkdir()
    for name in "as", "ld", "readelf":
        command = [loader, "--library-path", ":".join(map(str, libraries)),
                   root / f"usr/bin/x86_64-linux-gnu-{name}"]
        (folder / name).write_text(
            f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        (folder / name).chmod(0o755)
    return f"{folder}/"


@functools.cache
def subject(tools, *flags):
    """Build subject.c with the binutils that have this prefix."""
    path = Path(tempfile.mkdtemp(dir=scratch()), "subject")
    compiler = ([f"{CROSS}gcc"] if tools == CROSS else
                ["gcc", f"-B{tools}"] if tools else ["gcc"])
    run(*compiler, "-fno-use-linker-plugin", "-O2", "-Wl,-z,lazy", *flags,
        "-o", path, HERE / "subject.c")
    return path


def native(tools, *flags):
    return subject(tools, "-Wa,--gsframe", *flags)


def _row_text(text, abi):
    if text.startswith("RA undefined"):
        return "outermost"
    cfa, fp, ra = text.replace("[s]", "").split()
    if abi == X86 and ra in ("u", "f", "U"):
        ra = "c-8"
    return f"{cfa} {fp} {ra}"


@functools.cache
def readelf_rows(tools, path, abi):
    """Return the version, and the row at each covered offset of the file."""
    text = run(f"{tools}readelf", "--sframe", "-lW", path).stdout
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E ", text).groups()
    shift = int(offset, 16) - int(address, 16)
    rows = {}
    for function in text.split("func idx")[1:]:
        start, size = (int(number, 0) for number in re.search(
            r"pc = (\w+), size = (\d+)", function).groups())
        listed = [(int(at, 16), _row_text(row, abi)) for at, row in
                  re.findall(r"^ +([0-9a-f]{16}) +(.*)", function, re.M)]
        for pc in range(start, start + size):
            # readelf omits the size of a PLT entry.
            key = (pc - start) % 16 if "[m]" in function else pc
            rows[pc + shift] = [row for at, row in listed if at <= key][-1]
    return int(re.search(r"SFRAME_VERSION_(\d)", text)[1]), rows
