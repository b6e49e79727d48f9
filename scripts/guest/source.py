# SPDX-License-Identifier: GPL-2.0
"""Build kernels from Debian's source and the fragments in configs/."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .archive import Archive, unpack
from .host import GUEST_FILES, JOBS, Failure, run, say

SOURCE_PACKAGE = "linux-source-6.12"
CLANG = "LLVM=-19"
# Debian adds this line. Users' own kernels lack it, and so do ours.
_DEBIAN_EXPORT = "EXPORT_SYMBOL_GPL(task_work_add);\n"


@dataclass(frozen=True)
class _Flavour:
    fragments: tuple[str, ...]
    cpu_minutes: int
    variables: tuple[str, ...] = ()

    def files(self) -> list[Path]:
        return [GUEST_FILES / f"configs/{name}.config"
                for name in self.fragments]

    def options(self) -> dict[str, str]:
        return {option: value for path in self.files()
                for option, value in read_config(path).items()}


FLAVOURS = {
    "debug": _Flavour(("base", "features", "debug"), 30),
    "kcsan": _Flavour(("base", "features", "kcsan"), 15, ("CFLAGS_KCSAN=",)),
    "minimal": _Flavour(("base", "minimal"), 15, (CLANG,)),
    "lto": _Flavour(("base", "lto"), 15, (CLANG,)),
}


def read_config(path: Path) -> dict[str, str]:
    lines = path.read_text().splitlines()
    return dict(line.split("=", 1) for line in lines
                if line.startswith("CONFIG_"))


def unpack_source(tree: Path, only: Sequence[str] = (),
                  archive: Archive = Archive("bookworm", "amd64"),
                  package: str = SOURCE_PACKAGE) -> None:
    """Put the kernel's source, or only some of its files, into a folder."""
    unpack(archive.fetch([package]), tree,
           ["--strip-components=3", f"./usr/src/{package}.tar.xz"])
    tarball = tree / f"{package}.tar.xz"
    run("tar", "-xf", tarball, "-C", tree, "--strip-components=1",
        "--no-same-owner", *(f"{package}/{name}" for name in only))
    tarball.unlink()


def _configure(flavour: _Flavour, tree: Path) -> None:
    run("make", JOBS, *flavour.variables, "tinyconfig", cwd=tree)
    run(tree / "scripts/kconfig/merge_config.sh", "-m", ".config",
        *flavour.files(), cwd=tree)
    run("make", *flavour.variables, "olddefconfig", cwd=tree)
    # Kconfig silently drops an option whose dependencies are unmet.
    actual = read_config(tree / ".config")
    lost = [name for name, value in flavour.options().items()
            if actual.get(name, "n") != value]
    if lost:
        raise Failure(f"Kconfig did not accept {', '.join(lost)}; add what "
                      f"they depend on to {flavour.files()[-1]}")


def _build(name: str, tree: Path) -> None:
    flavour = FLAVOURS[name]
    if not (tree / ".config").exists():
        unpack_source(tree)
    exporter = tree / "kernel/task_work.c"
    exporter.write_text(exporter.read_text().replace(_DEBIAN_EXPORT, ""))
    _configure(flavour, tree)
    say(f"building the {name} kernel, which takes about "
        f"{flavour.cpu_minutes} CPU-minutes")
    run("nice", "-n", "19", "make", "-s", JOBS, *flavour.variables, "bzImage",
        "modules", cwd=tree)
    if "\ttask_work_add\t" in (tree / "Module.symvers").read_text():
        raise Failure(f"{tree} still exports task_work_add; correct "
                      f"_DEBIAN_EXPORT in {__file__}")


def _recipe(name: str) -> object:
    flavour = FLAVOURS[name]
    return (SOURCE_PACKAGE, sorted(flavour.options().items()),
            flavour.variables, _DEBIAN_EXPORT)


def is_built(name: str) -> bool:
    return cache.place("kernels", name, _recipe(name)).exists()


def built_tree(name: str) -> Path:
    return cache.entry("kernels", name, _recipe(name),
                       lambda tree: _build(name, tree), resume=True)
