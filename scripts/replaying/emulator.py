# SPDX-License-Identifier: GPL-2.0
"""Start QEMU on a recording, stopped and waiting for gdb."""

import shutil
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from guest import qemu

from . import say
from .recording import Recording

BOOTED = "booted"  # the snapshot from which a search starts
SOCKET = "gdb.socket"
SNAPSHOTS = "snapshots.qcow2"
_PORTS = 4  # as many as the recorded guest had


def _empty_qcow2() -> bytes:
    """QEMU keeps snapshots only in a disk image, so make one of no size."""
    cluster_bits = 16
    cluster = 1 << cluster_bits
    version, refcount_order, header_length = 3, 4, 104
    header = struct.pack(
        ">4sI12xI24xQI36xII", b"QFI\xfb", version, cluster_bits, cluster, 1,
        refcount_order, header_length)
    refcount_table = struct.pack(">Q", 2 * cluster)
    refcounts = struct.pack(">3H", 1, 1, 1)  # of these three clusters
    return b"".join(part.ljust(cluster, b"\0")
                    for part in (header, refcount_table, refcounts))


@contextmanager
def replaying(recording: Recording, scratch: Path,
              seconds: int) -> Iterator[None]:
    """All that QEMU writes goes to scratch, and none to the recording."""
    machine = recording.machine(recording.settings(), "replay")
    snapshots = scratch / SNAPSHOTS
    if recording.booted.exists():
        shutil.copyfile(recording.booted, snapshots)
        machine = replace(machine, replay_options=machine.replay_options
                          + f",rrsnapshot={BOOTED}")
    else:
        snapshots.write_bytes(_empty_qcow2())
    messages = scratch / "qemu.log"
    (scratch / SOCKET).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, messages.open("w") as log:
        # It listens before QEMU starts, so gdb cannot come too early.
        listener.bind(str(scratch / SOCKET))
        listener.listen()
        process = subprocess.Popen(
            [*qemu.command_line(machine, str(recording.initramfs),
                                scratch / "console.log", seconds),
             *qemu.uart_options(["/dev/null"] * _PORTS),
             "-drive", "if=none,format=qcow2,cache=unsafe,"
             f"file={qemu.escaped(snapshots)}",
             "-chardev",
             f"socket,id=gdb,fd={listener.fileno()},server=on,wait=off",
             "-gdb", "chardev:gdb", "-S"],
            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True)  # Ctrl-C is meant for gdb
    try:
        yield
    finally:
        if status := process.poll():
            said = messages.read_text(errors="replace").strip()
            say(f"QEMU ended with status {status}: "
                f"{said or 'if its time was up, --timeout allows more'}")
        process.kill()
        process.wait()
