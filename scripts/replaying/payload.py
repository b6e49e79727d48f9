# SPDX-License-Identifier: GPL-2.0
"""Choose the files of a guest that cannot reach the host's folders."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from guest.host import Failure, run

_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
_LOADER = "ld-linux-x86-64.so.2"
_PROGRAM_FOLDERS = (Path("/usr/bin"), Path("/usr/sbin"))
# in-guest copies these to the paths that they have on the host.
_HOST_FILES = Path("/vm/files")
# init starts the command with env. glibc opens libgcc to end a thread.
_ALWAYS = ("env", "schedflow", "workload")
_ALWAYS_AT = (Path("/etc/passwd"), Path("/etc/group"), Path("/etc/hosts"),
              _LIBRARIES / "libgcc_s.so.1")
_LOCALE = "usr/lib/locale/C.utf8"  # the guest's LANG


def _inside(root: Path, path: Path) -> Path:
    """Follow links as the guest would, and not out to the host."""
    found = root / path.relative_to("/")
    while found.is_symlink():
        target = found.readlink()
        found = (root / target.relative_to("/") if target.is_absolute()
                 else found.parent / target)
    return found


def _needed_libraries(contents: bytes) -> list[str]:
    if not contents.startswith(b"\x7fELF"):
        return []
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(contents)
        return re.findall(r"\(NEEDED\).*\[(.*)\]",
                          run("readelf", "--dynamic", file.name))


def _host_files(name: str) -> Iterator[tuple[Path, bytes]]:
    top = Path(os.path.abspath(name))
    if not top.exists():
        raise Failure(f"{name} does not exist on the host; a program of the "
                      "guest's is named without a slash")
    for path in top, *top.rglob("*"):
        if path.is_file():
            yield _HOST_FILES / path.relative_to("/"), path.read_bytes()


def _guest_program(name: str, root: Path) -> dict[Path, bytes]:
    for folder in _PROGRAM_FOLDERS:
        if (path := _inside(root, folder / name)).is_file():
            return {folder / name: path.read_bytes()}
    if name in run(root / "usr/bin/busybox", "--list").split():
        return {}
    raise Failure(f"the guest has no program {name}; name its package with "
                  f"--with, or a file of the host with a slash: ./{name}")


def collect(names: Sequence[str], root: Path,
            built: Mapping[str, bytes]) -> dict[Path, bytes]:
    """Return those programs and host files, with the libraries they link."""
    files = {path: _inside(root, path).read_bytes() for path in _ALWAYS_AT}
    files |= {"/" / path.relative_to(root): path.read_bytes()
              for path in (root / _LOCALE).rglob("*") if path.is_file()}
    files[Path("/usr/lib64", _LOADER)] = _inside(
        root, _LIBRARIES / _LOADER).read_bytes()
    unread = []
    for name in *_ALWAYS, *names:
        if name in built:
            unread.append((name, built[name]))
            continue
        found = (dict(_host_files(name)) if "/" in name
                 else _guest_program(name, root))
        files |= found
        unread += [(path.name, contents) for path, contents in found.items()]

    while unread:
        user, contents = unread.pop()
        for library in _needed_libraries(contents):
            if any(path.name == library for path in files):
                continue
            source = _inside(root, _LIBRARIES / library)
            if not source.is_file():
                raise Failure(f"{user} needs {library}, which the guest "
                              "lacks; name its package with --with, or its "
                              "file with --add")
            files[_LIBRARIES / library] = source.read_bytes()
            unread.append((library, files[_LIBRARIES / library]))
    return files
