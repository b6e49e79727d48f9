# SPDX-License-Identifier: GPL-2.0
"""The folder that holds all that a replay needs."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from guest import qemu
from guest.host import Failure, run
from guest.kernels import Kernel


@dataclass(frozen=True)
class Settings:
    """What has to be the same in the recorded guest and in its replay."""

    kernel: str
    memory_mb: int
    icount_shift: int
    kernel_arguments: str
    emulator: str


def emulator_version() -> str:
    return run("qemu-system-x86_64", "--version").splitlines()[0]


class Recording:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.image = folder / "kernel"
        self.initramfs = folder / "initramfs"
        self.events = folder / "events"
        self.console = folder / "console.log"
        self.trace = folder / "schedflow.sf"
        self.report = folder / "report.json"
        self.module_symbols = folder / "module-symbols"
        self.vmlinux = folder / "vmlinux"
        self.types = folder / "types.o"
        self.booted = folder / "booted.qcow2"
        # Written last, so only a whole recording has it.
        self._settings = folder / "settings.json"

    @property
    def is_whole(self) -> bool:
        return self._settings.is_file()

    def finish(self, settings: Settings) -> None:
        self._settings.write_text(json.dumps(asdict(settings), indent=1))

    def settings(self) -> Settings:
        try:
            return Settings(**json.loads(self._settings.read_text()))
        except (ValueError, TypeError):
            raise Failure(f"{self._settings} is damaged; record again")

    def machine(self, settings: Settings, mode: str) -> qemu.Machine:
        """Describe the guest, for QEMU's mode "record" or "replay"."""
        kernel = Kernel(settings.kernel, "amd64", "", self.image, Path(), ())
        return qemu.Machine(
            kernel, cpus=1, memory_mb=settings.memory_mb,
            icount_shift=settings.icount_shift, kvm=False,
            kernel_arguments=f"nokaslr {settings.kernel_arguments}",
            topology=None, nodes=1, cpu_model=None, plugin=None,
            # An idle guest skips ahead, so the host cannot make a timer late.
            replay_options=f",sleep=off,rr={mode},"
            f"rrfile={qemu.escaped(self.events)}")


def _numbered() -> dict[int, Path]:
    return {int(match[1]): path for path in Path().glob("replay-*")
            if (match := re.fullmatch(r"replay-([0-9]+)", path.name))}


def place_for_new(folder: Path | None) -> Path:
    folder = folder or Path(f"replay-{max(_numbered(), default=0) + 1}")
    if folder.exists() or folder.is_symlink():
        raise Failure(f"{folder} exists; remove it, or give -o another name")
    if not folder.parent.is_dir():
        raise Failure(f"there is no folder {folder.parent}; create it, or "
                      "give -o another name")
    return folder


def find(folder: Path | None) -> Recording:
    """Return that recording, or else the current folder's latest."""
    if not folder:
        if not (numbered := _numbered()):
            raise Failure("there is no recording here; make one with "
                          "scripts/replay record, or name one with -i")
        folder = numbered[max(numbered)]
    recording = Recording(folder)
    if not recording.is_whole:
        raise Failure(f"{folder} is no whole recording; make one with "
                      "scripts/replay record, or name another with -i")
    recorded_by = recording.settings().emulator
    if recorded_by != emulator_version():
        raise Failure(f"{folder} needs the QEMU that made it "
                      f"({recorded_by}); record again")
    return recording
