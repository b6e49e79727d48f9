# SPDX-License-Identifier: GPL-2.0
"""The steps of scripts/replay record."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path

from guest import build, initramfs, kernels, qemu, roots, schedulers, verdict
from guest.host import Failure, run
from guest.main import environment_of
from guest.timeouts import Timeouts

from . import OWN_FILES, payload, say, symbols
from .recording import Recording, Settings, emulator_version, place_for_new

# The archive, its unpacked files, and in-guest's copy of the host's.
_COPIES_IN_MEMORY = 3


def _pack(wanted: Namespace, kernel: kernels.Kernel,
          machine: qemu.Machine) -> bytes:
    root = roots.guest(kernel.suite, kernel.architecture, wanted.packages)
    programs = build.build(kernel, build.PARTS)
    programs |= schedulers.build(kernel, wanted.schedulers)
    files = payload.collect(
        [wanted.command[0], *wanted.additions, *wanted.schedulers], root,
        programs)
    programs["in-guest"] = (OWN_FILES / "in-guest").read_bytes()
    return initramfs.pack(
        kernel, root, programs, [], environment_of(machine),
        ["in-guest", str(Path.cwd()), *wanted.trace, "--", *wanted.command],
        files)


def _create(recording: Recording, kernel: kernels.Kernel,
            archive: bytes) -> None:
    recording.folder.mkdir()
    try:
        # It is large, and often lands in a checkout or a kernel tree.
        (recording.folder / ".gitignore").write_text("*\n")
        # With copies, the recording outlives a rebuild of the tree.
        recording.initramfs.write_bytes(archive)
        shutil.copyfile(kernel.image, recording.image)
        symbols.keep(kernel, recording)
    except BaseException:
        shutil.rmtree(recording.folder)
        raise


def _run_guest(recording: Recording, machine: qemu.Machine,
               timeouts: Timeouts) -> verdict.Verdict:
    results = recording.folder / "results.tar"
    outcome = qemu.boot(machine, recording.initramfs.read_bytes(), [],
                        recording.console, timeouts, results)
    result = verdict.judge(
        outcome, recording.console.read_text(errors="replace"), timeouts)
    if outcome.last_words and results.stat().st_size:
        run("tar", "-xf", results, "--no-same-owner", "--no-overwrite-dir",
            "--touch", "-C", recording.folder)
    results.unlink(missing_ok=True)
    return result


def record(wanted: Namespace) -> int:
    recording = Recording(place_for_new(wanted.output))
    kernel = kernels.find(wanted.kernel)
    if kernel.architecture != "amd64":
        raise Failure("only x86-64 guests can be replayed; choose another "
                      "--kernel")
    settings = Settings(kernel.name, wanted.memory, wanted.icount,
                        " ".join(wanted.append), emulator_version())
    machine = recording.machine(settings, "record")
    archive = _pack(wanted, kernel, machine)
    needed_mb = _COPIES_IN_MEMORY * len(archive) >> 20
    if needed_mb > wanted.memory:
        raise Failure(f"the guest's files need at least {needed_mb} MB of "
                      "memory; raise --memory, or --add less")
    _create(recording, kernel, archive)

    result = _run_guest(recording, machine, Timeouts(wanted.timeout))
    if result.problem:
        sys.stderr.writelines(f"{line}\n" for line in result.evidence)
        say(result.problem)
    if not recording.trace.exists():
        say(f"nothing was traced; the console log is {recording.console}")
        return result.status or verdict.COULD_NOT_RUN
    recording.report.write_text(
        run(build.host_command(), "report", "--json", recording.trace))
    recording.finish(settings)
    say(f"recorded; next: scripts/replay worst -i {recording.folder}")
    return result.status
