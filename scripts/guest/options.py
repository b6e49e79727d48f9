# SPDX-License-Identifier: GPL-2.0
"""Read the command line of scripts/vm."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import build, kernels, schedulers
from .host import Failure
from .qemu import Topology

_EXIT_STATUS = """The exit status is the command's, or 122 after a fault of
QEMU or a stalled boot, 123 if the kernel reported a problem, 124 after a
timeout, 125 if the guest could not be built or run. See
Documentation/guests.rst."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(f"{message}; see scripts/vm --help")


def number(lowest: int, highest: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(
                f"'{text}' is not a whole number from {lowest} to {highest}")
        return int(text)
    return convert


def _topology(text: str) -> Topology:
    match = re.fullmatch(r"([1-9]\d?)x([1-9]\d?)x([1-9])", text)
    topology = Topology(*map(int, match.groups())) if match else None
    if not topology or topology.cpus > 64:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a topology of up to 64 CPUs, such as 2x2x2")
    return topology


def package_names(text: str) -> list[str]:
    for name in text.split(","):
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+(/[a-z-]+)?", name):
            raise argparse.ArgumentTypeError(f"'{name}' is no package name")
    return text.split(",")


def _parts(text: str) -> list[str]:
    for name in text.split(","):
        if name not in (*build.PARTS, "none"):
            raise argparse.ArgumentTypeError(
                f"'{name}' is not one of {', '.join(build.PARTS)}, none")
    return [part for part in build.PARTS if part in text.split(",")]


def scheduler_names(text: str) -> list[str]:
    names = list(schedulers.NAMES) if text == "all" else text.split(",")
    for name in names:
        if name not in schedulers.NAMES:
            raise argparse.ArgumentTypeError(
                f"'{name}' is not one of {', '.join(schedulers.NAMES)}, all")
    return names


def _parser() -> _Parser:
    parser = _Parser(
        usage="scripts/vm [OPTION...] -- COMMAND...", allow_abbrev=False,
        description="Build schedflow for a kernel, boot that kernel in QEMU "
        "and run COMMAND there as root.", epilog=_EXIT_STATUS)
    add = parser.add_argument
    add("--kernel", default="7.3", metavar="NAME",
        help=f"{', '.join(kernels.NAMES)} or a built tree (default: 7.3)")
    cpus = parser.add_mutually_exclusive_group()
    cpus.add_argument("--cpus", type=number(1, 64), default=2, metavar="N",
                      help="number of CPUs (default: 2)")
    cpus.add_argument("--topology", type=_topology, metavar="SxCxT",
                      help="sockets, cores in each, and threads in each")
    add("--cpu-model", metavar="NAME",
        help="QEMU's model of the CPU, such as neoverse-n1 (default: max)")
    add("--nodes", type=number(1, 8), default=1, metavar="N",
        help="share the sockets and memory among N nodes")
    add("--memory", type=number(256, 1 << 20), default=2048, metavar="MB",
        help="memory (default: 2048)")
    add("--timeout", type=number(1, 1 << 20), default=600, metavar="S",
        help="seconds for boot and command together (default: 600)")
    add("--boot-timeout", type=number(1, 1 << 20), metavar="S",
        help="seconds for the boot alone")
    add("--idle-timeout", type=number(1, 1 << 20), metavar="S",
        help="seconds for which the command may print nothing")
    clock = parser.add_mutually_exclusive_group()
    clock.add_argument(
        "--icount", type=number(0, 10), nargs="?", const=2, metavar="SHIFT",
        help="let each instruction take 2^SHIFT ns (SHIFT defaults to 2)")
    clock.add_argument("--kvm", action="store_true",
                       help="use KVM instead of emulation")
    add("--plugin", metavar="FILE[,ARG]", help="load a plugin into QEMU")
    add("--with", dest="packages", type=package_names, action="extend",
        default=[], metavar="PKG,...", help="add Debian packages to the guest")
    add("--scheduler", dest="schedulers", type=scheduler_names,
        action="extend", default=[], metavar="NAME,...",
        help="add sched_ext schedulers of the kernel's, or all of them")
    add("--append", action="append", default=[], metavar="ARGS",
        help="add to the kernel's command line")
    add("--only", dest="parts", type=_parts, default=build.PARTS,
        metavar="PART,...",
        help=f"build only {', '.join(build.PARTS)} or none")
    add("--console", type=Path, metavar="FILE",
        help="keep the kernel's console log in FILE")
    add("--prepare", action="store_true",
        help="download and build, but do not boot")
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    parser = _parser()
    split = words.index("--") if "--" in words else len(words)
    options, unknown = parser.parse_known_args(words[:split])
    options.command = words[split + 1:]
    if unknown:
        parser.error(f"'{unknown[0]}' is no option, and a command goes "
                     "after --")
    if not options.command and not options.prepare:
        parser.error("give a command after --")
    if options.topology:
        options.cpus = options.topology.cpus
    sockets = options.topology.sockets if options.topology else 1
    if sockets % options.nodes or options.memory % options.nodes:
        parser.error("--nodes has to divide the sockets of --topology, and "
                     "the memory")
    return options
