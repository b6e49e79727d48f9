# SPDX-License-Identifier: GPL-2.0
"""Build the checkout for a guest, in folders of the cache."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache, roots, source
from .host import CHECKOUT, HOST_SUITE, JOBS, Failure, Word, run
from .kernels import Kernel

PARTS = ("module", "command", "helpers")
_CROSS_PREFIX = "aarch64-linux-gnu-"


@dataclass(frozen=True)
class _Module:
    target: str
    files: tuple[str, ...]
    sources: tuple[str, ...]


_PRODUCT = _Module("module", ("schedflow.ko",), ("Kbuild", "kmod"))
_HELPERS = _Module("test-modules", ("hold_cpu.ko", "sample_nmi.ko"),
                   ("selftests/modules",))


def _folder(name: str) -> Path:
    return cache.folder(f"build/{cache.digest(CHECKOUT)}/{name}")


def _make(target: str, output: Path) -> list[Word]:
    return ["make", "-s", JOBS, "-C", CHECKOUT, f"O={output}", "WERROR=1",
            target]


def _make_in_builder(architecture: str, shared: Sequence[Path],
                     make: Sequence[Word]) -> str:
    """A newer host's programs would need a newer libc than the guests have."""
    if HOST_SUITE == roots.BASE_SUITE:
        return run(*make, merge_stderr=True)
    return roots.run_inside(roots.builder(architecture), [CHECKOUT, *shared],
                            *make)


def make_module(kernel: Kernel, output: Path, *variables: str,
                module: _Module = _PRODUCT) -> str:
    """Build a module in output, and return what the build said."""
    def name_real_sources(text: str) -> str:
        return re.sub(rf"{re.escape(str(output))}/module-\d+/", "", text)

    make = [*_make(module.target, output), f"KDIR={kernel.headers}",
            *variables]
    if kernel.architecture == "arm64":
        make += ["ARCH=arm64", f"CROSS_COMPILE={_CROSS_PREFIX}"]
    if "CONFIG_CC_IS_CLANG" in source.read_config(kernel.headers / ".config"):
        make.append(source.CLANG)
    shared = [cache.folder("kernels"), output]
    try:
        # A module needs the compiler that built its kernel.
        if not kernel.is_packaged:
            said = run(*make, merge_stderr=True)
        elif kernel.suite == roots.BASE_SUITE:
            said = _make_in_builder(kernel.architecture, shared, make)
        else:
            said = roots.run_inside(roots.compiler(kernel.suite),
                                    [CHECKOUT, *shared], *make)
        return name_real_sources(said)
    except Failure as failure:
        raise Failure(name_real_sources(str(failure))) from None


def _module_inputs(kernel: Kernel, module: _Module) -> str:
    inputs = [CHECKOUT / "Makefile", kernel.image]
    for name in module.sources:
        inputs += [CHECKOUT / name, *sorted((CHECKOUT / name).rglob("*"))]
    return cache.digest([(path, path.stat().st_ctime_ns)
                         for path in inputs if path.exists()])


def _module(kernel: Kernel, module: _Module) -> dict[str, bytes]:
    output = _folder(f"kernel-{cache.digest(kernel.headers)}")
    stamp = output / f"{module.target}.inputs"
    with cache.locked(f"build-{cache.digest(output)}"):
        # kbuild takes seconds to find that it has nothing to do.
        inputs = _module_inputs(kernel, module)
        if not stamp.exists() or stamp.read_text() != inputs:
            stamp.unlink(missing_ok=True)
            make_module(kernel, output, module=module)
            stamp.write_text(inputs)
        return {name: (output / name).read_bytes() for name in module.files}


def _programs(part: str, architecture: str) -> dict[str, bytes]:
    """Build the command or the helpers, which suit every kernel."""
    output = _folder(architecture)
    make = _make(part, output)
    shared = [output]
    if architecture == "arm64":
        sysroot = roots.guest(roots.BASE_SUITE, architecture)
        make += [f"CC={_CROSS_PREFIX}gcc", f"SYSROOT={sysroot}"]
        shared.append(sysroot)
    with cache.locked(f"build-{cache.digest(output)}"):
        _make_in_builder(architecture, shared, make)
        files = ([output / "schedflow", output / "fifo.bpf.o"]
                 if part == "command"
                 else list((output / "helpers").iterdir()))
        return {path.name: path.read_bytes()
                for path in files if path.is_file()}


def host_command() -> Path:
    """Build the command, which also runs outside the guests."""
    _programs("command", "amd64")
    return _folder("amd64") / "schedflow"


def build(kernel: Kernel, parts: Collection[str]) -> dict[str, bytes]:
    """Return the built files' contents, which no later build can disturb."""
    files: dict[str, bytes] = {}
    for part in parts:
        files |= (_module(kernel, _PRODUCT) if part == "module"
                  else _programs(part, kernel.architecture))
    if "helpers" in parts and kernel.architecture == "amd64":
        files |= _module(kernel, _HELPERS)
    return files
