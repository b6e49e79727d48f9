# SPDX-License-Identifier: GPL-2.0
"""Give gdb the names and the types of the recorded kernel."""

import re
import shutil
import tempfile
from pathlib import Path

from guest import cache, source
from guest.host import CHECKOUT, Failure, run
from guest.kernels import Kernel

from . import elf
from .recording import Recording

_ALL_TYPES = ("-g", "-fno-eliminate-unused-debug-types")
# The private header relies on its users to have included the first.
_SCHEDULERS_TYPES = """\
#include <linux/mmu_context.h>
#include "kernel/sched/sched.h"
"""


def _has_dwarf(vmlinux: Path) -> bool:
    return " .debug_info " in run("readelf", "--wide", "--sections", vmlinux)


def _keep_from_tree(kernel: Kernel, recording: Recording) -> None:
    """Copy vmlinux. If it has no types, compile the scheduler's header."""
    vmlinux = kernel.headers / "vmlinux"
    if not vmlinux.is_file():
        raise Failure(f"{kernel.headers} has no vmlinux; run make there")
    shutil.copyfile(vmlinux, recording.vmlinux)
    if _has_dwarf(vmlinux):
        return
    config = source.read_config(kernel.headers / ".config")
    compiler = [source.CLANG] if "CONFIG_CC_IS_CLANG" in config else []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "types.c").write_text(_SCHEDULERS_TYPES)
        Path(folder, "Kbuild").write_text(
            "obj-m := types.o\n"
            f"ccflags-y := -I$(srctree) {' '.join(_ALL_TYPES)}\n")
        run("make", "-s", "-C", kernel.headers, f"M={folder}", *compiler,
            "types.o")
        shutil.copyfile(Path(folder, "types.o"), recording.types)


def _read_kallsyms(path: Path) -> list[elf.Symbol]:
    return [elf.Symbol(name, int(address, 16), kind in "tTwW")
            for address, kind, name, *_ in
            map(str.split, path.read_text().splitlines())
            # Padding before each function, which would clutter completion.
            if not name.startswith("__pfx_")]


def _ask_guest(kernel: Kernel, folder: Path) -> None:
    """An ordinary guest, as a recorded one's UART is too slow for these."""
    run(CHECKOUT / "scripts/vm", "--kernel", kernel.name, "--only=none",
        "--cpus=1", "--append=nokaslr", "--", "sh", "-ec",
        "grep -vF [ /proc/kallsyms | dd bs=1M iflag=fullblock of=kallsyms; "
        "cat /sys/kernel/btf/vmlinux | dd bs=1M iflag=fullblock of=btf",
        cwd=folder)
    (folder / "vmlinux").write_bytes(
        elf.symbol_file(_read_kallsyms(folder / "kallsyms")))
    # gdb cannot read BTF, so it goes through C to DWARF.
    (folder / "types.c").write_text(
        run("bpftool", "btf", "dump", "file", folder / "btf", "format", "c"))
    run("gcc", "-c", "-w", "-fms-extensions", *_ALL_TYPES,
        "-DBPF_NO_PRESERVE_ACCESS_INDEX", "types.c", cwd=folder)
    for name in "kallsyms", "btf", "types.c":
        (folder / name).unlink()


def keep(kernel: Kernel, recording: Recording) -> None:
    if not kernel.installed_modules:
        _keep_from_tree(kernel, recording)
        return
    home = cache.entry("symbols", kernel.name,
                       (kernel.image.resolve(), _ALL_TYPES),
                       lambda folder: _ask_guest(kernel, folder))
    shutil.copyfile(home / "vmlinux", recording.vmlinux)
    shutil.copyfile(home / "types.o", recording.types)


def _landmarks(vmlinux: Path) -> set[tuple[str, str]]:
    """Return some symbols' addresses, which two builds will hardly share."""
    return set(re.findall(r"^(schedule|ktime_get|_etext) . (\w+)", run(
        "nm", "--portability", "--no-sort", vmlinux, good_statuses=(0, 1)),
        re.MULTILINE))


def files_for_gdb(recording: Recording, vmlinux: Path | None,
                  scratch: Path) -> list[Path]:
    """List the files to take symbols from, the kernel's own first."""
    if vmlinux and _landmarks(vmlinux) != _landmarks(recording.vmlinux):
        raise Failure(f"{vmlinux} is not the recorded kernel; give --vmlinux "
                      "the uncompressed file of the very same build")
    vmlinux = vmlinux or recording.vmlinux
    modules = scratch / "modules.elf"
    modules.write_bytes(
        elf.symbol_file(_read_kallsyms(recording.module_symbols)))
    files = [vmlinux, modules]
    if not _has_dwarf(vmlinux):
        files.append(recording.types)
    return [path.resolve() for path in files]
