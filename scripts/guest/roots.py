# SPDX-License-Identifier: GPL-2.0
"""Make Debian root folders by unpacking packages, and run programs there.

No maintainer script runs, so this takes neither root nor an emulator.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from . import cache
from .archive import Archive, unpack
from .host import GUEST_FILES, HOST_SUITE, Word, run

# The guests' programs are built for this release, and by its compilers.
BASE_SUITE = "bookworm"

_SHELL_TOOLS = ("bash", "coreutils", "dash", "diffutils", "findutils", "grep",
                "gzip", "mawk", "sed", "tar", "xz-utils")
_GUEST = (*_SHELL_TOOLS, "busybox-static", "kmod", "libc-bin", "mount",
          "procps", "util-linux", "python3", "rt-tests", "redis-server",
          "redis-tools", "libbpf1", "libdw1", "libelf1", "libjson-c5",
          "libncursesw6", "libsqlite3-0", "ncurses-base")
_SYSROOT = ("libbpf-dev", "libc6-dev", "libdw-dev", "libelf-dev",
            "libiberty-dev", "libjson-c-dev", "liblzma-dev", "libncurses-dev",
            "libsqlite3-dev", "zlib1g-dev")
_COMPILER = (*_SHELL_TOOLS, "gcc", "make", "kmod", "libdw1", "libelf1")
_CROSS_COMPILER = ("gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross")

# What the maintainer scripts would have left behind.
_FILES = {
    "etc/passwd": "root:x:0:0:root:/root:/bin/bash\n"
                  "nobody:x:65534:65534:nobody:/nonexistent:/bin/sh\n",
    "etc/group": "root:x:0:\ntty:x:5:\nnogroup:x:65534:\n",
    "etc/hosts": "127.0.0.1 localhost guest\n",
}
_LINKS = {"usr/bin/awk": "mawk", "etc/mtab": "/proc/self/mounts"}


def run_inside(root: Path, shared: Sequence[Path], *command: Word) -> str:
    """Run a command in a root, with some host folders at their own paths."""
    become_root = ["--map-root-user"] if os.geteuid() else []
    return run("unshare", "--mount", *become_root, "sh",
               GUEST_FILES / "enter-root", root, "/proc", "/dev", *shared,
               "--", *command, merge_stderr=True)


def _make_library_links_relative(root: Path) -> None:
    """Keep a cross linker from following them to the host's libraries."""
    for link in root.glob("usr/lib/*-linux-gnu/*.so"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            link.unlink()
            link.symlink_to(os.path.relpath(target.resolve(), link.parent))


def _compile_python(archive: Archive, root: Path) -> None:
    """A guest cannot save bytecode, and takes seconds to make it."""
    compile_all = ("/usr/bin/python3", "-m", "compileall", "-q", "-j0")
    for library in root.glob("usr/lib/python3.*"):
        if archive.suite == HOST_SUITE:
            run(*compile_all, library)
        elif archive.architecture != "amd64":
            run_inside(guest(archive.suite, "amd64"), [library], *compile_all,
                       library)
        else:
            run_inside(root, [], *compile_all,
                       "/" / library.relative_to(root))


def _populate(archive: Archive, packages: Sequence[str], root: Path) -> None:
    files = archive.fetch(packages, with_dependencies=True)
    for name in "bin", "sbin", "lib", "lib64":
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for name in "etc", "tmp", "usr/lib/modules", "usr/local", "usr/src":
        (root / name).mkdir()
    unpack(files, root, [f"--exclude=./usr/share/{unused}"
                         for unused in ("doc", "info", "locale", "man")])
    for name, text in _FILES.items():
        (root / name).write_text(text)
    for name, target in _LINKS.items():
        (root / name).symlink_to(target)
    if (root / "usr/bin/gcc").exists():
        (root / "usr/bin/cc").symlink_to("gcc")
    _make_library_links_relative(root)
    _compile_python(archive, root)


def _root(name: str, archive: Archive, packages: Sequence[str]) -> Path:
    wanted = sorted(set(packages))
    return cache.entry("roots", name, (archive, wanted, _FILES, _LINKS),
                       lambda root: _populate(archive, wanted, root))


def guest(suite: str, architecture: str, extra: Sequence[str] = ()) -> Path:
    """Return a guest's root. A foreign one is also a cross sysroot."""
    packages = [*_GUEST, *extra]
    if architecture != "amd64":
        packages += _SYSROOT
    if suite == "bookworm":
        packages.append("usr-is-merged")  # or apt picks usrmerge and Perl
    elif "linux-perf" in packages:
        # perf should be as new as the kernel.
        packages = [name for name in packages if name != "linux-perf"]
        packages.append(f"linux-perf/{suite}-backports")
    return _root(f"{suite}-{architecture}", Archive(suite, architecture),
                 packages)


def compiler(suite: str) -> Path:
    """Return a root that can build modules for that release's kernels."""
    return _root(f"{suite}-compiler", Archive(suite, "amd64"), _COMPILER)


def builder(architecture: str) -> Path:
    """Return a root that builds for the guests as a host of BASE_SUITE does."""
    packages = [*_COMPILER, *_SYSROOT, "bpftool", "clang-19", "usr-is-merged"]
    if architecture != "amd64":
        packages += _CROSS_COMPILER
    return _root(f"{BASE_SUITE}-builder-{architecture}",
                 Archive(BASE_SUITE, "amd64"), packages)


def toolchain(suite: str, kernel_packages: Sequence[str]) -> Path:
    """Return a root with a release's compilers, libraries and kernel headers.

    The kernel's packages have its version in their names, so each new kernel
    brings the tools of its day.
    """
    return _root(f"{suite}-toolchain", Archive(suite, "amd64"),
                 [*_SHELL_TOOLS, *_SYSROOT, "bpftool", "clang", "gcc", "kmod",
                  "make", *kernel_packages])


def emulator(suite: str, package: str) -> Path:
    """Return a root with one of that release's packages of QEMU."""
    return _root(f"{suite}-qemu", Archive(suite, "amd64"), [package])


def binutils(suite: str) -> Path:
    """Return a folder with that release's binutils and their libraries."""
    archive = Archive(suite, "amd64")
    packages = ["binutils-x86-64-linux-gnu"]
    return cache.entry(
        "roots", f"{suite}-binutils", (archive, packages),
        lambda root: unpack(archive.fetch(packages, with_dependencies=True),
                            root, ["--exclude=./usr/share"]))
