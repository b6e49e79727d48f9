# SPDX-License-Identifier: GPL-2.0
"""Boot a guest and relay its command's output."""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import cache, roots
from .console import has_booted, stalled_at_boot
from .host import GUEST_FILES, HOST_SUITE, Failure, program, run
from .kernels import Kernel
from .nudge import Nudger
from .shares import Share
from .timeouts import Timeout, Timeouts

_POLL_SECONDS = 0.02

_KERNEL_ARGUMENTS = (
    "panic=-1", "oops=panic",  # with -no-reboot, a crash ends the run
    "loglevel=5",  # warnings and worse
    "mitigations=off",
    "cryptomgr.notests",  # their threads would compete with the command
    # Clearing or gathering a huge page takes an emulated CPU several ms.
    "transparent_hugepage=madvise",
)
_X86_KERNEL_ARGUMENTS = (
    "console=ttyS0",
    # A busy host makes sound timers look broken.
    "no_timer_check", "tsc=reliable",
)


@dataclass(frozen=True)
class Topology:
    sockets: int
    cores: int
    threads: int

    @property
    def cpus(self) -> int:
        return self.sockets * self.cores * self.threads


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    cpus: int
    memory_mb: int
    icount_shift: int | None
    kvm: bool
    kernel_arguments: str
    topology: Topology | None
    nodes: int
    cpu_model: str | None
    plugin: str | None
    replay_options: str = ""  # of -icount, to record or to replay


@dataclass(frozen=True)
class Outcome:
    timed_out: Timeout | None
    last_words: str  # what init reported; empty if it never got that far
    crash: str = ""  # what QEMU said as it aborted


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _path_of(file: IO[bytes]) -> str:
    return f"/dev/fd/{file.fileno()}"


def _emulator_suite(machine: Machine) -> str:
    """Pick a QEMU on which the kernel can patch its own code.

    Where each x86 CPU has a host thread, Debian 12's QEMU can go on running an
    instruction that another CPU has replaced. Switching any tracepoint then
    ends in "Oops: int3". Debian 13's is used in its place.
    """
    is_parallel = machine.cpus > 1 and machine.icount_shift is None
    return ("trixie" if is_parallel and machine.kernel.architecture == "amd64"
            else roots.BASE_SUITE)


def _punctual() -> Path:
    """Return the folder of punctual.so."""
    source = GUEST_FILES / "punctual.c"

    def build(folder: Path) -> None:
        run("gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC",
            "-o", folder / "punctual.so", source)

    return cache.entry("tools", "punctual", source.read_text(), build)


def _emulator(machine: Machine, name: str, package: str) -> list[str]:
    """Every host runs the same QEMU, since the guests' times depend on it."""
    suite = _emulator_suite(machine)
    variables, folders = [], []
    # A replayed guest skips its idle time, and so needs no such help.
    if machine.icount_shift is not None and not machine.replay_options:
        # LD_PRELOAD is split at spaces, which the cache's path may have.
        variables.append("LD_PRELOAD=punctual.so")
        folders.append(str(_punctual()))
    if machine.kvm or suite == HOST_SUITE:
        command = [program(name)]
    else:
        root = roots.emulator(suite, package)
        libraries = f"{root}/usr/lib/x86_64-linux-gnu"
        variables.append(f"QEMU_MODULE_DIR={libraries}/qemu")
        folders.append(libraries)
        command = [f"{libraries}/ld-linux-x86-64.so.2",
                   f"{root}/usr/bin/{name}", "-L", f"{root}/usr/share/qemu",
                   "-L", f"{root}/usr/share/seabios"]
    return [program("env"), *variables, f"LD_LIBRARY_PATH={':'.join(folders)}",
            *command]


def _x86_cpu(machine: Machine) -> str:
    if machine.kvm:
        return machine.cpu_model or "host"
    # An emulated AMD CPU cannot tell the kernel of its threads.
    model = machine.cpu_model or "max,la57=off" + (
        ",vendor=GenuineIntel" if machine.topology else "")
    # QEMU 7.2's cmpxchg16b can leave an earlier operand in EFLAGS. An interrupt
    # just after one, as in kmem_cache_alloc(), then ends in a double fault.
    is_old = _emulator_suite(machine) == "bookworm"
    return model + (",cx16=off" if is_old else "")


def _topology_options(machine: Machine) -> list[str]:
    shape = machine.topology
    if not shape:
        return ["-smp", str(machine.cpus)]
    options = ["-smp", f"sockets={shape.sockets},cores={shape.cores},"
               f"threads={shape.threads}"]
    cpus = shape.cpus // machine.nodes
    for node in range(machine.nodes if machine.nodes > 1 else 0):
        options += [
            "-object", f"memory-backend-ram,id=node{node},"
            f"size={machine.memory_mb // machine.nodes}M",
            "-numa", f"node,memdev=node{node},"
            f"cpus={node * cpus}-{(node + 1) * cpus - 1}"]
    return options


def _machine_options(machine: Machine) -> list[str]:
    arguments = list(_KERNEL_ARGUMENTS)
    if machine.kernel.architecture == "arm64":
        options = [*_emulator(machine, "qemu-system-aarch64",
                              "qemu-system-arm"),
                   "-machine", "virt,gic-version=3", "-cpu",
                   machine.cpu_model or "max,pauth-impdef=on"]
        arguments.append("console=ttyAMA0")
    else:
        options = [*_emulator(machine, "qemu-system-x86_64", "qemu-system-x86"),
                   "-machine", "q35,sata=off,smbus=off,i8042=off", "-cpu",
                   _x86_cpu(machine)]
        arguments += _X86_KERNEL_ARGUMENTS
        # Counted CPUs take turns only when a timer is due. 6.1 has none yet
        # when it starts its second CPU, and would spin for ever.
        if machine.icount_shift is not None and machine.cpus > 1:
            arguments += ["maxcpus=1", "late_cpus=yes"]
    if machine.icount_shift is not None:
        options += ["-icount",
                    f"shift={machine.icount_shift}{machine.replay_options}"]
        # A PMU interrupt that spans another CPU's turn seems to take
        # milliseconds, and perf would cut sampling down to one a tick.
        arguments.append("sysctl.kernel.perf_cpu_time_max_percent=0")
    if machine.replay_options:
        arguments.append("uart_ports=yes")
        # Loading this helper for Windows from a snapshot deadlocks a replay.
        options += ["-global", "apic-common.vapic=off"]
    if machine.plugin:
        options += ["-plugin", machine.plugin]
    return [*options, "-accel", "kvm" if machine.kvm else "tcg",
            *_topology_options(machine), "-m", str(machine.memory_mb),
            "-nodefaults", "-no-user-config", "-display", "none",
            "-nic", "none", "-no-reboot",
            "-kernel", str(machine.kernel.image),
            "-append", " ".join([*arguments, machine.kernel_arguments])]


def _share_options(share: Share) -> list[str]:
    access = "" if share.writable else ",readonly=on"
    return ["-virtfs", f"local,path={escaped(share.host_path)},mount_tag="
            f"{share.tag},security_model=none,multidevs=remap{access}"]


def _port_options(ports: Sequence[str]) -> list[str]:
    # Without ioeventfd, a write is on the host before the guest goes on,
    # so powering off cannot lose output.
    options = ["-device", "virtio-serial-pci,ioeventfd=off,max_ports=4"]
    for number, port in enumerate(ports, start=1):
        options += [
            "-chardev", f"file,id=port{number},path={port}",
            "-device", f"virtserialport,chardev=port{number},nr={number}"]
    return options


def uart_options(ports: Sequence[str]) -> list[str]:
    """Do without virtio-serial, which stalls a replay after each snapshot.

    Loading one sets a timer in that device, for which the recording has no
    event. A PC has only three UARTs to spare, so stderr joins stdout.
    """
    stdout, _, *others = ports
    options = []
    for number, port in enumerate([stdout, *others], start=1):
        options += ["-chardev", f"file,id=port{number},path={port}",
                    "-serial", f"chardev:port{number}"]
    return options


def command_line(machine: Machine, initramfs: str, console: Path,
                 seconds: int) -> list[str]:
    """Return a command that ends with its parent, or after those seconds."""
    return [program("setpriv"), "--pdeathsig", "KILL",
            # Its own timer stops QEMU even while our reader blocks us.
            program("timeout"), "--foreground", "--signal=KILL", str(seconds),
            program("setpriv"), "--pdeathsig", "KILL",
            *_machine_options(machine), "-initrd", initramfs,
            "-chardev", f"file,id=console,path={escaped(console)}",
            "-serial", "chardev:console"]


def _relay(source: IO[bytes], target: IO[bytes]) -> int:
    length = target.write(source.read())
    target.flush()
    return length


def boot(machine: Machine, initramfs: bytes, shares: Sequence[Share],
         console: Path, timeouts: Timeouts,
         results: Path | None = None) -> Outcome:
    """A recorded guest has a fourth port, which fills the file results."""
    with ExitStack() as stack:
        # Nameless files: nothing is left over, however this process ends.
        files = [stack.enter_context(tempfile.TemporaryFile(buffering=0))
                 for _ in range(5)]
        archive, stdout, stderr, last_words, qemu_messages = files
        archive.write(initramfs)
        nudger = stack.enter_context(closing(Nudger()))
        ports = [_path_of(port) for port in (stdout, stderr, last_words)]
        command = [
            *command_line(machine, _path_of(archive), console, timeouts.total),
            *nudger.options(),
            *(uart_options([*ports, escaped(results)]) if results
              else _port_options(ports))]
        for share in shares:
            command += _share_options(share)

        if console.is_file():
            console.write_bytes(b"")  # it is read before QEMU has emptied it
        started = silent_since = time.monotonic()
        qemu = stack.enter_context(subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=qemu_messages,
            stderr=qemu_messages,
            pass_fds=[nudger.fileno(), *(file.fileno() for file in files)]))
        stack.callback(qemu.kill)
        running = booting = True
        while running:
            time.sleep(_POLL_SECONDS)
            nudger.nudge()
            running = qemu.poll() is None
            progress = (_relay(stdout, sys.stdout.buffer)
                        + _relay(stderr, sys.stderr.buffer)) > 0
            if booting and console.is_file():
                log = console.read_text(errors="replace")
                if stalled_at_boot(log):
                    return Outcome(None, "")
                progress = progress or has_booted(log)
            if progress:
                booting, silent_since = False, time.monotonic()
            elif running and (timed_out := timeouts.after_silence(
                    time.monotonic() - silent_since, booting)):
                return Outcome(timed_out, "")

        if qemu.returncode:
            if time.monotonic() - started >= timeouts.total:
                return Outcome(Timeout.TOTAL, "")
            qemu_messages.seek(0)
            said = qemu_messages.read().decode(errors="replace").strip()
            if qemu.returncode == -signal.SIGABRT:
                return Outcome(None, "", crash=said or "it aborted")
            raise Failure(f"QEMU failed with status {qemu.returncode}: {said}")
        outcome = Outcome(None, last_words.read().decode())
    return outcome
