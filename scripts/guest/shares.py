# SPDX-License-Identifier: GPL-2.0
"""Decide which host folders a guest sees, and where."""

from dataclasses import dataclass
from pathlib import Path

from .host import CHECKOUT, Failure
from .kernels import Kernel

_GUESTS_OWN = ("/dev", "/etc", "/proc", "/sys", "/usr", "/vm")
# Beneath /usr, but init makes room for mount points in them.
_OPEN_TO_SHARES = ("/usr/local", "/usr/src")


@dataclass(frozen=True)
class Share:
    tag: str
    host_path: Path
    guest_path: Path
    writable: bool = False

    @property
    def mount_options(self) -> str:
        # Uncached writes are on the host even if the guest then crashes.
        return "rw" if self.writable else "ro,cache=loose"


def check_visible(folder: Path) -> None:
    """Refuse a folder that would hide a part of the guest's system."""
    if any(map(folder.is_relative_to, _OPEN_TO_SHARES)):
        return
    if folder == Path("/") or any(map(folder.is_relative_to, _GUESTS_OWN)):
        raise Failure(f"{folder} cannot be shared, as the guest needs that "
                      "path for itself; work from another folder")


def plan(kernel: Kernel, root: Path) -> list[Share]:
    """List the shares in the order of mounting."""
    shares = [Share(name, root / name, Path("/", name))
              for name in ("usr", "etc")]
    if kernel.installed_modules:
        shares.append(Share("modules", kernel.installed_modules,
                            Path("/usr/lib/modules")))
    current = Path.cwd()
    if not CHECKOUT.is_relative_to(current):
        shares.append(Share("checkout", CHECKOUT, CHECKOUT))
    return [*shares, Share("current", current, current, writable=True)]
