# SPDX-License-Identifier: GPL-2.0
"""Pack what one run needs into the archive that becomes the guest's /."""

import shlex
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .host import GUEST_FILES
from .kernels import Kernel
from .shares import Share

BIN = "/vm/bin"

_Member = tuple[str, int, bytes]  # name, mode, contents


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _encode(name: str, mode: int, contents: bytes) -> bytes:
    """Write one member in cpio's "newc" format."""
    path = name.lstrip("/").encode() + b"\0"
    inode = owner = group = time = checksum = 0
    links, devices = 1, (0, 0, 0, 0)
    fields = (inode, mode, owner, group, links, time, len(contents),
              *devices, len(path), checksum)
    header = b"070701" + b"".join(b"%08x" % field for field in fields)
    return _padded(header + path) + _padded(contents)


def _job(shares: Sequence[Share], environment: Mapping[str, str],
         command: Sequence[str]) -> bytes:
    """Write the shell functions through which init learns of this run."""
    mounts = [shlex.join(["mount_share", share.tag, str(share.guest_path),
                          share.mount_options]) for share in shares]
    settings = [f"{name}={value}" for name, value in environment.items()]
    folder = Path.cwd() if shares else Path("/")
    start = shlex.join(["/usr/bin/env", "-i", "-C", str(folder),
                        *settings, *command])
    lines = ["mount_shares() {", *(mounts or [":"]), "}",
             "exec_command() {", f"exec setsid {start}", "}", ""]
    return "\n".join(lines).encode(errors="surrogateescape")


def _members(kernel: Kernel, root: Path, programs: Mapping[str, bytes],
             job: bytes, files: Mapping[Path, bytes]) -> Iterator[_Member]:
    plain, executable = stat.S_IFREG | 0o644, stat.S_IFREG | 0o755
    for name in "/boot", "/vm", "/vm/modules", BIN:
        yield name, stat.S_IFDIR | 0o755, b""
    for name in "bin", "sbin", "lib", "lib64":
        yield name, stat.S_IFLNK | 0o777, f"usr/{name}".encode()
    yield "/init", executable, (GUEST_FILES / "init").read_bytes()
    yield "/vm/busybox", executable, (root / "usr/bin/busybox").read_bytes()
    yield "/vm/job", plain, job
    yield "/vm/config", plain, (kernel.headers / ".config").read_bytes()
    for position, module in enumerate(kernel.boot_modules):
        yield f"/vm/modules/{position:02}.ko", plain, module.read_bytes()
    for name, contents in programs.items():
        yield f"{BIN}/{name}", executable, contents
    for folder in sorted({up for path in files for up in path.parents[:-1]}):
        yield str(folder), stat.S_IFDIR | 0o755, b""
    for path, contents in files.items():
        yield str(path), executable, contents
    yield "TRAILER!!!", 0, b""


def pack(kernel: Kernel, root: Path, programs: Mapping[str, bytes],
         shares: Sequence[Share], environment: Mapping[str, str],
         command: Sequence[str], files: Mapping[Path, bytes] = {}) -> bytes:
    """A guest without shares gets all else that it needs as files."""
    job = _job(shares, environment, command)
    return b"".join(_encode(*member) for member in
                    _members(kernel, root, programs, job, files))
