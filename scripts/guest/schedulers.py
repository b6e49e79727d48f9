# SPDX-License-Identifier: GPL-2.0
"""Build the sched_ext schedulers that come with a kernel's source."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from . import cache, source
from .archive import Archive
from .host import JOBS, Failure, run
from .kernels import Kernel

NAMES = ("scx_simple", "scx_central", "scx_cpu0", "scx_flatcg", "scx_pair",
         "scx_qmap", "scx_sdt", "scx_userland")
_KERNEL = "7.3"
_SOURCE = Archive("trixie", "amd64"), f"linux-source-{_KERNEL}"
_NEEDED = ("Makefile", "scripts", "kernel/bpf", "include/linux", "include/uapi",
           *(f"tools/{name}" for name in ("sched_ext", "lib", "bpf", "build",
                                          "include", "scripts", "arch")))
# Clang 19 merges two of its stores into a BPF arena and loses their cast, for
# which the verifier refuses it.
_COMPILERS = {"scx_qmap": "clang-22"}
_ZSTD_FRAME = b"\x28\xb5\x2f\xfd"


def _unpack(kernel: Kernel, tree: Path) -> None:
    source.unpack_source(tree, _NEEDED, *_SOURCE)
    image = kernel.image.read_bytes()
    packed = tree / "vmlinux.zst"
    packed.write_bytes(image[image.index(_ZSTD_FRAME):])
    # With -c and -f, zstd passes over the rest of the image after the frame.
    run("sh", "-c", 'zstd -dcf "$0" >"$1"', packed, tree / "vmlinux")


def _build(tree: Path, name: str, home: Path) -> None:
    compiler = _COMPILERS.get(name, "clang-19")
    if not shutil.which(compiler):
        raise Failure(f"{name} needs {compiler}; run scripts/setup schedulers")
    with cache.locked(f"build-{cache.digest(tree)}"):
        # Stripping only makes bpftool smaller, and would need all of LLVM.
        run("make", "-s", JOBS, f"CLANG={compiler}", "LLVM_STRIP=true", name,
            cwd=tree / "tools/sched_ext", merge_stderr=True)
    shutil.copy(tree / "tools/sched_ext/build/bin" / name, home)


def build(kernel: Kernel, names: Sequence[str]) -> dict[str, bytes]:
    """Return the programs' contents. Each is built when it is first wanted."""
    if not names:
        return {}
    if kernel.name != _KERNEL:
        raise Failure(f"--scheduler needs --kernel {_KERNEL}")
    recipe = kernel.headers, _NEEDED
    tree = cache.entry("schedulers", "source", recipe,
                       lambda tree: _unpack(kernel, tree))

    def program(name: str) -> Path:
        return cache.entry("schedulers", name, recipe,
                           lambda home: _build(tree, name, home)) / name

    return {name: program(name).read_bytes() for name in names}
