# SPDX-License-Identifier: GPL-2.0
"""The steps of scripts/replay worst."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from guest.host import Failure, program

from . import OWN_FILES, emulator, recording, say, symbols, target


def _gdb(step: str, scratch: Path, options: list[str]) -> int:
    """Run a function of in_gdb/session.py, and then the options."""
    start = (f"python import sys; sys.path.insert(0, {str(OWN_FILES.parent)!r})"
             "; sys.dont_write_bytecode = True"
             "; from replaying.in_gdb import session"
             f"; session.run(session.{step}, {str(scratch)!r})")
    with subprocess.Popen([program("setpriv"), "--pdeathsig", "KILL", "gdb",
                           "--quiet", "-ex", start, *options]) as gdb:
        # Ctrl-C interrupts the guest, and must not end us under gdb.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            return gdb.wait()
        finally:
            signal.signal(signal.SIGINT, handler)
            gdb.kill()


def _replay_boot(recorded: recording.Recording, scratch: Path,
                 seconds: int) -> None:
    say("replaying the boot (first use only)")
    with emulator.replaying(recorded, scratch, seconds):
        if _gdb("save_boot", scratch, ["--batch"]):
            raise Failure("the boot could not be replayed; record again")
    partial = recorded.booted.with_suffix(f".{os.getpid()}")
    shutil.move(scratch / emulator.SNAPSHOTS, partial)
    partial.rename(recorded.booted)


def worst(wanted: Namespace) -> int:
    recorded = recording.find(wanted.input)
    chosen = target.choose(json.loads(recorded.report.read_text()), wanted.rank)
    program("gdb")
    # Only its owner can enter it, and so reach QEMU's socket.
    with tempfile.TemporaryDirectory(prefix="replay-") as folder:
        scratch = Path(folder)
        files = symbols.files_for_gdb(recorded, wanted.vmlinux, scratch)
        (scratch / "job.json").write_text(json.dumps({
            "symbol_files": [str(path) for path in files],
            "icount_shift": recorded.settings().icount_shift,
            "target": asdict(chosen)}))
        if not recorded.booted.exists():
            _replay_boot(recorded, scratch, wanted.timeout)
        options = [word for command in wanted.gdb_commands
                   for word in ("-ex", command)]
        with emulator.replaying(recorded, scratch, wanted.timeout):
            return _gdb("go_to_wait", scratch,
                        options + ["--batch"] * wanted.batch)
