# SPDX-License-Identifier: GPL-2.0
"""The walker on made-up stacks: arm64, guesses, and every way to end."""

import re
import struct
import unittest

from .tables import FLEXIBLE, FP, SIGNAL, SP, Function, register, row, table
from .tools import ARM64, X86, saved, script

# Functions, 0x100 bytes each, in a mapping at 0x1000.
(START, LEAF, PLAIN, FRAMED, ODD, TRAMPOLINE, HOLE) = range(0x1000, 0x1700,
                                                            0x100)
# In a mapping without a table, such as the vDSO.
BARE, BARE_TRAMPOLINE = 0x2100, 0x2200
STACK, OTHER_STACK, STACK_SIZE = 0x10000, 0x20000, 0x4000
RETURN, SWITCH_ROWS = 1 << 48, 2 << 40
CALL = 8  # how far into a function its return address lies

RULES = {
    X86: {LEAF: (SP, 8), PLAIN: (SP, 32), FRAMED: (FP, 16, -16)},
    ARM64: {LEAF: (SP, 0), PLAIN: (SP, 48, -24, -32),
            FRAMED: (FP, 32, -24, -32)},
}
SIGRETURN = {X86: bytes.fromhex("48c7c00f0000000f05"),
             ARM64: struct.pack("<II", 0xd2801168, 0xd4000001)}


class Process:
    def __init__(self, abi, odd=(), kind=0, switches=()):
        self.abi = abi
        self.table = table([
            Function(START, 0x100, []),
            *(Function(start, 0x100, [row(0, *rule)])
              for start, rule in RULES[abi].items()),
            Function(ODD, 0x100, [row(0, *odd or (SP, 8))], kind=kind),
            Function(TRAMPOLINE - 1, 0x100, [], SIGNAL),
            *(Function(SWITCH_ROWS + start, 0x100, []) for start in switches)],
            abi=abi)
        self.stacks = {start: bytearray(STACK_SIZE)
                       for start in (STACK, OTHER_STACK)}
        self.commands = [f"table 1 {saved(self.table)}"]
        self.codes = ["code 0x1000 0x2000 0x1000 0 1 0",
                      "code 0x2000 0x3000 0x2000 0 0 0"]
        self.searches = None

    def put(self, address, *words):
        start = address - address % STACK
        struct.pack_into(f"<{len(words)}Q", self.stacks[start],
                         address - start, *words)
        return self

    def put_context(self, at, pc, sp, fp=0, lr=0):
        """Write a signal frame, given the trampoline's stack pointer."""
        if self.abi == X86:
            return self.put(at + 120, fp).put(at + 160, sp, pc)
        return self.put(at + 544, fp, lr, sp, pc).put(at + 4688, fp, lr)

    def walk(self, pc, sp=STACK, fp=1, lr=0, pac_mask=0):
        """Return the end and the frames, which a second walk must repeat."""
        regs = {7: sp, 6: fp} if self.abi == X86 else {31: sp, 29: fp, 30: lr}
        *loads, cold, warm = script(self.abi, [
            *self.commands, *self.codes,
            *(f"area {at} {saved(data)}" for at, data in self.stacks.items()),
            f"area {BARE_TRAMPOLINE} {saved(SIGRETURN[self.abi])}",
            *(f"reg {number} {value}" for number, value in regs.items()),
            *[f"walk {pc} {pac_mask}"] * 2])
        end, searches, *frames = cold.split(",")
        assert set(loads) == {"ok"}, loads
        assert [end, *frames] == re.sub(r",\d+", "", warm, count=1).split(",")
        self.searches = int(searches)
        return [end, *map(int, frames)]


def calls(*functions):
    return [function + CALL | RETURN for function in functions]


class Ends(unittest.TestCase):
    def test_depth(self):
        for nr_frames, end in (256, "complete"), (257, "too deep"):
            process = Process(X86).put(
                STACK, *[LEAF + CALL] * (nr_frames - 2), START + CALL)
            self.assertEqual(process.walk(LEAF), [
                end, LEAF, *calls(*[LEAF] * (nr_frames - 2), START)[:255]])
            self.assertEqual(process.searches, 1)

    def test_return_address_outside_code_is_not_recorded(self):
        for address in 0, 0x1000, 0x3001, STACK:
            self.assertEqual(Process(X86).put(STACK, address).walk(LEAF),
                             ["bad table", LEAF])

    def test_zero_at_the_top_of_the_stack(self):
        top = STACK + STACK_SIZE
        for sp, end in (top - 8, "complete"), (top - 40, "bad table"):
            self.assertEqual(Process(X86).walk(LEAF, sp), [end, LEAF])
        self.assertEqual(Process(X86).put(top - 8, 1).walk(LEAF, top - 8),
                         ["bad table", LEAF])

    def test_fiber_of_boost(self):
        for code, end in [("4831ffe849fefffff4", "complete"),
                          ("4831ffe849feffff90", "no table")]:
            process = Process(X86).put(STACK, BARE + CALL)
            process.commands.append(
                f"area {BARE + CALL} {saved(bytes.fromhex(code))}")
            self.assertEqual(process.walk(LEAF), [end, LEAF, *calls(BARE)])

    def test_call_at_the_end_of_a_function(self):
        self.assertEqual(Process(X86).put(STACK, START + 0x100).walk(LEAF),
                         ["complete", LEAF, START + 0x100 | RETURN])

    def test_unreadable(self):
        process = Process(X86)
        self.assertEqual(process.walk(0x5000), ["unreadable"])
        self.assertEqual(process.walk(LEAF, sp=8), ["unreadable", LEAF])
        process.put(OTHER_STACK + 8, START + CALL)
        self.assertEqual(process.walk(FRAMED, fp=OTHER_STACK),
                         ["unreadable", FRAMED])

    def test_only_marked_code_switches_stacks(self):
        for switches, stack in [
                ([HOLE], ["frame pointer", HOLE, *calls(START)]),
                ([], ["no table", HOLE])]:
            for sp, fp in (STACK, OTHER_STACK), (STACK + 64, STACK):
                process = Process(X86, switches=switches)
                process.put(fp + 8, START + CALL)
                self.assertEqual(process.walk(HOLE, sp, fp), stack)

    def test_looping_switches(self):
        process = Process(X86, switches=[HOLE]).put(STACK, STACK, HOLE + CALL)
        self.assertEqual(process.walk(HOLE, fp=STACK),
                         ["no table", HOLE, *calls(HOLE) * 5])

    def test_cfa_must_grow_and_be_aligned(self):
        for size in 0, -8, 12:
            process = Process(X86, (SP, size))
            process.put(STACK + 56 + size, START + CALL)
            self.assertEqual(process.walk(ODD, STACK + 64), ["bad table", ODD])

    def test_looping_frame_pointers(self):
        for function, end in (FRAMED, "bad table"), (BARE, "no table"):
            process = Process(X86).put(STACK, STACK, function + CALL)
            self.assertEqual(process.walk(function, fp=STACK),
                             [end, function, *calls(function)])

    def test_registers_are_known_only_at_the_top(self):
        process = Process(X86, (0, register(10), 0), FLEXIBLE)
        process.commands.append(f"reg 10 {STACK + 16}")
        process.put(STACK, ODD + CALL, START + CALL)
        self.assertEqual(process.walk(ODD), ["complete", ODD, *calls(START)])
        self.assertEqual(process.walk(LEAF), ["bad table", LEAF, *calls(ODD)])

    def test_unknown_register(self):
        for abi, number in (X86, 16), (ARM64, 32):
            process = Process(abi, (0, register(number), STACK + 8), FLEXIBLE)
            process.put(STACK, START + CALL)
            self.assertEqual(process.walk(ODD, lr=START + CALL),
                             ["bad table", ODD])

    def test_return_address_in_a_register(self):
        process = Process(X86, (0, register(7), 0, register(5), 0), FLEXIBLE)
        process.commands.append(f"reg 5 {START + CALL}")
        self.assertEqual(process.walk(ODD), ["complete", ODD, *calls(START)])

    def test_end_of_clone(self):
        clone = bytes.fromhex("0f05 4885c0 7c13 7401 c3")
        for offset in 2, 5, 7:
            for result, callers in (0, []), (1234, calls(START)):
                process = Process(X86).put(STACK, START + CALL)
                process.commands += [f"area {HOLE} {saved(clone)}",
                                     f"reg 0 {result}"]
                self.assertEqual(process.walk(HOLE + offset),
                                 ["complete", HOLE + offset, *callers])
        self.assertEqual(process.walk(HOLE + 3), ["no table", HOLE + 3])

    def test_registered_table_comes_before_the_files_own(self):
        own = table([Function(LEAF, 0x100, [row(0, SP, 800)]),
                     Function(HOLE, 0x100, [row(0, SP, 8)])])
        process = Process(X86).put(STACK, HOLE + CALL, START + CALL)
        process.commands.append(f"table 2 {saved(own)}")
        process.codes = ["code 0x1000 0x2000 0x1000 0 1 2"]
        self.assertEqual(process.walk(LEAF),
                         ["complete", LEAF, *calls(HOLE, START)])

    def test_more_files_than_are_kept(self):
        files = [*range(1, 21)] * 2
        process = Process(X86).put(
            STACK, *((file << 20) + LEAF + CALL for file in files),
            START + CALL)
        process.codes += [f"code {file << 20} {file + 1 << 20} 0 {file} 0 1"
                          for file in files[:20]]
        self.assertEqual(process.walk(LEAF), [
            "complete", LEAF, *calls(*(file << 49 | LEAF for file in files)),
            *calls(START)])


class Guesses(unittest.TestCase):
    def test_guess_is_never_complete(self):
        process = Process(X86).put(STACK + 64, 1, LEAF + CALL, START + CALL)
        self.assertEqual(process.walk(HOLE, fp=STACK + 64),
                         ["frame pointer", HOLE, *calls(LEAF, START)])

    def test_chain_ends_in_null(self):
        for abi in X86, ARM64:
            for last in 0, STACK + 32:
                process = Process(abi).put(STACK, last, BARE + CALL)
                self.assertEqual(process.walk(BARE, fp=STACK),
                                 ["frame pointer", BARE, *calls(BARE)])

    def test_failed_guess(self):
        process = Process(X86).put(STACK, 0, START + CALL)
        process.put(STACK + 65, 0, START + CALL).put(STACK + 128, 0, 0x5000)
        for fp in 0, STACK, STACK + 65, STACK + 128, STACK + 256, OTHER_STACK:
            self.assertEqual(process.walk(BARE, STACK + 16, fp),
                             ["no table", BARE])


class Arm64(unittest.TestCase):
    def setUp(self):
        # PLAIN's frame is at STACK + 64, with its record 16 bytes into it.
        self.sp, self.fp = STACK + 64, STACK + 80
        self.process = Process(ARM64, (SP, 16, -16))
        self.process.put(self.fp, 1, ODD + CALL).put(STACK + 112, START + CALL)
        self.callers = calls(PLAIN, ODD, START)

    def test_link_register_and_signed_addresses(self):
        signature = 0x35 << 48
        self.process.put(self.fp + 8, signature | ODD + CALL)
        self.assertEqual(
            self.process.walk(LEAF, self.sp, lr=signature | PLAIN + CALL,
                              pac_mask=0x7f << 48),
            ["complete", LEAF, *self.callers])

    def test_new_thread_has_no_caller(self):
        clone = struct.pack("<III", 0xd4000001, 0xf100001f, 0x54000060)
        for call, result, callers in [(220, 0, []), (220, 7, self.callers),
                                      (63, 0, self.callers)]:
            self.process.commands[1:] = [f"area {LEAF} {saved(clone)}",
                                         f"reg 8 {call}", f"reg 0 {result}"]
            self.assertEqual(
                self.process.walk(LEAF + 4, self.sp, lr=PLAIN + CALL),
                ["complete", LEAF + 4, *callers])

    def test_link_register_serves_once(self):
        self.assertEqual(self.process.walk(LEAF, lr=LEAF + CALL),
                         ["bad table", LEAF, *calls(LEAF)])

    def test_stack_pointer_is_recovered_after_a_guess(self):
        self.process.put(STACK, self.fp, PLAIN + CALL)
        # Before its own first call, and after it.
        for lr in PLAIN + CALL, BARE + CALL:
            self.assertEqual(self.process.walk(BARE, STACK, STACK, lr),
                             ["frame pointer", BARE, *self.callers])

    def test_leaf_without_a_table_keeps_its_caller(self):
        for leaf in BARE, HOLE:
            for sp in self.sp, self.sp - 32:
                self.assertEqual(
                    self.process.walk(leaf, sp, self.fp, PLAIN + CALL),
                    ["frame pointer", leaf, *self.callers])

    def test_lost_stack_pointer_is_not_used(self):
        self.process.put(STACK, 1, ODD + CALL, START + CALL)
        self.assertEqual(self.process.walk(BARE, STACK, STACK),
                         ["no table", BARE, *calls(ODD)])

    def test_handler_without_a_table(self):
        frame = OTHER_STACK + 64
        self.process.put(OTHER_STACK, frame + 4688, BARE_TRAMPOLINE)
        self.process.put_context(frame, LEAF, self.sp, self.fp, PLAIN + CALL)
        self.assertEqual(
            self.process.walk(BARE, OTHER_STACK, OTHER_STACK),
            ["frame pointer", BARE, BARE_TRAMPOLINE, LEAF, *self.callers])


class Signals(unittest.TestCase):
    def test_from_another_stack_to_a_first_instruction(self):
        for abi, pushed in (X86, 8), (ARM64, 0):
            for trampoline in TRAMPOLINE, BARE_TRAMPOLINE:
                process = Process(abi).put(STACK, START + CALL)
                process.put(OTHER_STACK, trampoline).put_context(
                    OTHER_STACK + pushed, LEAF, STACK, lr=START + CALL)
                self.assertEqual(
                    process.walk(LEAF, OTHER_STACK, lr=trampoline),
                    ["complete", LEAF, trampoline, LEAF, *calls(START)])

    def test_inside_the_trampoline(self):
        for abi, second in (X86, 7), (ARM64, 4):
            process = Process(abi).put_context(STACK, START, STACK)
            for pc in BARE_TRAMPOLINE, BARE_TRAMPOLINE + second:
                self.assertEqual(process.walk(pc), ["complete", pc, START])

    def test_trampoline_right_behind_a_function(self):
        process = Process(X86).put(STACK, ODD)
        process.put_context(STACK + 8, START, STACK)
        process.table = table([Function(START, 1, []),
                               Function(LEAF, ODD - LEAF, [row(0, SP, 8)])])
        process.commands = [f"table 1 {saved(process.table)}",
                            f"area {ODD} {saved(SIGRETURN[X86])}"]
        self.assertEqual(process.walk(LEAF), ["complete", LEAF, ODD, START])

    def test_loop(self):
        for abi in X86, ARM64:
            process = Process(abi).put_context(STACK, TRAMPOLINE, STACK)
            self.assertEqual(process.walk(TRAMPOLINE),
                             ["too deep", *[TRAMPOLINE] * 17])

    def test_broken_frame(self):
        process = Process(X86).put_context(STACK, 0, STACK)
        for sp in STACK, STACK + STACK_SIZE - 168:
            self.assertEqual(process.walk(TRAMPOLINE, sp),
                             ["unreadable", TRAMPOLINE])
