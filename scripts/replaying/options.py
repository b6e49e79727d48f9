# SPDX-License-Identifier: GPL-2.0
"""Read the command line of scripts/replay."""

import argparse
import shlex
from pathlib import Path
from typing import NoReturn

from guest import kernels
from guest.host import Failure
from guest.options import number, package_names, scheduler_names


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(f"{message}; see {self.prog} --help")


def _add_record_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FOLDER",
        help="a new folder for the recording (default: the next replay-N)")
    names = ", ".join(name for name in kernels.NAMES if name != "arm64")
    add("--kernel", default="7.3", metavar="NAME",
        help=f"{names} or a built tree (default: 7.3)")
    add("--add", dest="additions", action="append", default=[],
        metavar="NAME", help="add a program of the guest's or, given with a "
        "slash, a file or folder of the host's")
    add("--with", dest="packages", type=package_names, action="extend",
        default=[], metavar="PKG,...",
        help="Debian packages to take programs and libraries from")
    add("--scheduler", dest="schedulers", type=scheduler_names,
        action="extend", default=[], metavar="NAME,...",
        help="add sched_ext schedulers of the kernel's")
    add("--trace", type=shlex.split, action="extend", default=[],
        metavar="OPTIONS",
        help="options for schedflow record, as in --trace=--decisions")
    add("--append", action="append", default=[], metavar="ARGS",
        help="add to the kernel's command line")
    add("--icount", type=number(0, 10), default=2, metavar="SHIFT",
        help="let each instruction take 2^SHIFT ns (default: 2)")
    add("--memory", type=number(256, 1 << 20), default=1024, metavar="MB",
        help="memory (default: 1024)")
    add("--timeout", type=number(1, 1 << 20), default=600, metavar="S",
        help="seconds for boot and command together (default: 600)")


def _add_worst_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rank", type=number(1, 1 << 20), nargs="?", default=1, metavar="N",
        help="the flow's place in schedflow report --worst (default: 1)")
    add("-i", "--input", type=Path, metavar="FOLDER",
        help="the recording (default: the latest replay-N)")
    add("--vmlinux", type=Path, metavar="FILE",
        help="the recorded kernel with debug information, for source lines")
    add("--ex", dest="gdb_commands", action="append", default=[],
        metavar="COMMAND", help="run this in gdb once it is there")
    add("--batch", action="store_true", help="leave gdb after those commands")
    add("--timeout", type=number(1, 1 << 20), default=4 * 3600, metavar="S",
        help="seconds after which the guest is ended (default: 14400)")


def parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="scripts/replay", allow_abbrev=False,
        description="Record a guest while schedflow traces it, and stop gdb "
        "where a slow flow began to wait. See Documentation/replay.rst.")
    actions = parser.add_subparsers(dest="action", required=True)
    record = actions.add_parser(
        "record", prog="scripts/replay record", allow_abbrev=False,
        usage="%(prog)s [OPTION...] -- COMMAND...",
        help="trace COMMAND in a guest that can be replayed")
    _add_record_options(record)
    worst = actions.add_parser(
        "worst", prog="scripts/replay worst", allow_abbrev=False,
        help="replay up to the longest wait of the Nth slowest flow")
    _add_worst_options(worst)

    split = words.index("--") if "--" in words else len(words)
    options, unknown = parser.parse_known_args(words[:split])
    options.command = words[split + 1:]
    if options.action == "worst":
        if unknown or options.command:
            worst.error(f"'{[*unknown, *options.command][0]}' is no option")
    elif unknown:
        record.error(f"'{unknown[0]}' is no option, and a command goes "
                     "after --")
    elif not options.command:
        record.error("give a command after --")
    return options
