# SPDX-License-Identifier: GPL-2.0
"""A short, repeatable run of each fuzzer. $SCHEDFLOW_FUZZ_RUNS lengthens it."""

import os
import struct
import unittest

from . import stacks, tools
from .reader import VECTORS
from .tables import FLEXIBLE, REPEATS, SP, Function, elf, register, row, table
from .tools import ARM64, X86

RUNS = int(os.environ.get("SCHEDFLOW_FUZZ_RUNS", 20000))


def processes():
    for abi, sp, fp in (X86, 7, 6), (ARM64, 31, 29):
        yield stacks.Process(abi)
        yield stacks.Process(abi, (0, register(fp, True), 8, register(sp), 0,
                                   register(3), 0), FLEXIBLE)


def table_seeds():
    plt = Function(0x1000, 64, [row(0, SP, 8), row(11, SP, 16)], REPEATS,
                   repeat=16)
    return [*(table([plt], version) for version in (1, 2, 3)),
            *(data for _, data in VECTORS),
            *(process.table for process in processes())]


def elf_seeds():
    return [*(elf(data, address) for address, data in VECTORS),
            *(elf(process.table, 0, abi=process.abi)
              for process in processes())]


def walk_seeds():
    """See struct walk_input."""
    stack = stacks.STACK
    for process in processes():
        for pc in range(stacks.LEAF, stacks.BARE + 1, 0x100):
            for n in range(48):
                # Records that lead to every function, in every mapping.
                process.put(stack + 16 * n, stack + 16 * n + 32,
                            (n % 10 << 12) + 0x1008 + (pc + (n << 8)) % 0x700)
            process.put_context(stack, stacks.PLAIN, stack + 32, stack + 64)
            memory = process.stacks[stack][:768]
            memory[0x100:0x109] = stacks.SIGRETURN[process.abi].ljust(9)
            yield struct.pack("<5H", len(process.table), pc, 0, 16,
                              stacks.PLAIN + 8) + process.table + memory


def fuzz(program, target, seeds, runs):
    """Return what the program printed."""
    corpus = tools.scratch() / f"corpus-{target}"
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    # A failure prints its input, so the saved copy can go. Without a home,
    # the converter has no cache.
    done = tools.run(program, "-seed=1", f"-runs={runs}", "-reload=0",
                     "-timeout=60", corpus, cwd=corpus, errors="replace",
                     env={"PATH": os.environ["PATH"], "FUZZ_TARGET": target})
    assert f"Done {runs} runs" in done.stderr, done.stderr[-1000:]
    return done.stdout


class Fuzz(unittest.TestCase):
    def fuzz(self, target, seeds, must_reach):
        said = fuzz(tools.built("fuzz"), target, seeds, RUNS)
        self.assertLessEqual(must_reach, set(said.splitlines()))

    def test_elf_reader(self):
        self.fuzz("elf", elf_seeds(), {"rules"})

    def test_sframe_reader(self):
        self.fuzz("sframe", table_seeds(), {"rules"})

    def test_walker(self):
        self.fuzz("walk", walk_seeds(), {"complete", "frame pointer",
                                         "no table", "bad table",
                                         "unreadable"})
