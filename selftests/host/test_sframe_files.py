# SPDX-License-Identifier: GPL-2.0
"""How `schedflow sframe` treats files: its cache, libraries, and bad input."""

import os
import random
import re
import shutil
import struct
import subprocess
import threading
import unittest
from pathlib import Path

from sframe_rows import (decode, differences, follow_stubs, readelf_rows,
                         sections)
from test_sframe import CHECKOUT, LIBC, LOADER, Case


class Cache(Case):
    def setUp(self):
        super().setUp()
        self.file = Path(shutil.copy("/bin/true", self.folder))

    def is_hit(self):
        return "from the cache" in self.show(self.file)

    def test_hit_gives_the_same(self):
        (text, table), (again, cached) = (self.dump(self.file) for _ in "12")
        self.assertNotEqual(again, text)
        self.assertEqual(again.replace("from the cache, once ", ""), text)
        self.assertEqual(cached, table)

    def test_change_that_keeps_size_mtime_and_build_id(self):
        old, status = self.dump(self.file)[1], self.file.stat()
        data = bytearray(self.file.read_bytes())
        push = data.index(b"\x0e\x10", sections(self.file)[".eh_frame"][0])
        data[push + 1] = 0x18
        self.file.write_bytes(data)
        os.utime(self.file, ns=(status.st_atime_ns, status.st_mtime_ns))
        new = self.dump(self.file)[1]
        self.assertNotEqual(new, old)
        self.assertEqual(differences(readelf_rows(self.file)[0], decode(new)),
                         ([], follow_stubs(self.file)))

    def test_corrupt_entry_is_replaced(self):
        table = self.dump(self.file)[1]
        entry, = self.cache.iterdir()
        good = entry.read_bytes()
        flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1:]
                   for at in (0, 40, 100, len(good) - 1)]
        for bad in [b"", good[:50], good[:-1], good + b"x", *flipped]:
            entry.write_bytes(bad)
            text, again = self.dump(self.file)
            self.assertNotIn("from the cache", text)
            self.assertEqual(again, table)
            self.assertTrue(self.is_hit())

    def test_what_others_can_write_is_not_used(self):
        self.show(self.file)
        entry, = self.cache.iterdir()
        entry.chmod(0o666)
        self.assertEqual([self.is_hit(), self.is_hit()], [False, True])
        for mode in 0o770, 0o707:
            self.cache.chmod(mode)
            self.assertFalse(self.is_hit())
        self.show("/bin/false")
        self.assertEqual(list(self.cache.iterdir()), [entry])

    @unittest.skipIf(os.geteuid(), "needs root, to give files away")
    def test_folders_of_another_user(self):
        self.show(self.file)
        os.chown(self.cache, 12345, -1)
        self.assertFalse(self.is_hit())
        self.env["XDG_CACHE_HOME"] = str(self.cache)
        self.show(self.file)
        self.assertFalse((self.cache / "schedflow").exists())

    def test_home_and_no_cache(self):
        self.env["XDG_CACHE_HOME"] = str(self.file)
        self.assertEqual([self.is_hit(), self.is_hit()], [False, False])
        del self.env["XDG_CACHE_HOME"]
        self.env["HOME"] = str(self.folder)
        self.assertEqual([self.is_hit(), self.is_hit()], [False, True])
        self.assertTrue((self.folder / ".cache/schedflow/sframe").is_dir())

    def test_oldest_entries_go(self):
        self.cache.mkdir(0o700, parents=True)
        (self.cache / "other").touch()
        for count, size, kept in (1100, 0, 1023), (5, 100 << 20, 2):
            for path in self.cache.glob("table-*"):
                path.unlink()
            for age in range(count):
                with open(self.cache / f"table-old{age}", "wb") as old:
                    old.truncate(size)
                os.utime(old.name, (0, 10000 - age))
            self.assertEqual([self.is_hit(), self.is_hit()], [False, True])
            self.assertEqual({path.name for path in self.cache.glob("*old*")},
                             {f"table-old{age}" for age in range(kept)})
        self.assertTrue((self.cache / "other").exists())


class Needs(Case):
    def needed(self, path):
        found = re.findall(r"^(.*) \(x86-64\)$", self.show("--needed", path),
                           re.M)
        return sorted(map(os.path.realpath, found))

    def loaded(self, *programs):
        listing = subprocess.check_output(["ldd", *programs], text=True)
        return sorted({*map(os.path.realpath, programs), *map(
            os.path.realpath, re.findall(r"(/\S+) \(0x", listing))})

    def test_as_the_loader_finds_them(self):
        (self.folder / "lib").mkdir()
        link = ["-Wl,--no-as-needed", f"-L{self.folder}/lib",
                f"-Wl,-rpath-link,{self.folder}/lib"]
        self.build("lib/libinner.so", "void g() {}", "-shared")
        self.build("lib/libouter.so", "int i;", "-shared", *link, "-linner")
        for tags, count in ("disable", 5), ("enable", 4):
            path = self.build("program", "int main() {}", *link, "-louter",
                              f"-Wl,--{tags}-new-dtags,-rpath,$ORIGIN/lib")
            self.assertEqual(self.needed(path), self.loaded(path))
            self.assertEqual(len(self.needed(path)), count)
        self.env["LD_LIBRARY_PATH"] = str(self.folder / "lib")
        self.assertEqual(len(self.needed(path)), 5)

    def test_script(self):
        self.env["PATH"] = "/nowhere:/usr/bin"
        script = self.write("script", b"#! /usr/bin/env -S A=1 python3 -u\n")
        self.assertEqual(self.needed(script),
                         self.loaded("/usr/bin/env", "/usr/bin/python3"))

    def test_script_that_names_itself(self):
        path = self.write("loop", f"#!{self.folder}/loop\n".encode())
        self.assertEqual(self.needed(path), [])


class BadInput(Case):
    def survives(self, *args):
        done = self.run_sframe(*args)
        self.assertIn(done.returncode, (0, 2), done.stderr[-3000:])
        self.assertNotRegex(done.stderr, r"(?m)^(?!schedflow: ).")
        return done

    def test_each_says_why(self):
        good = Path("/bin/true").read_bytes()
        os.mkfifo(self.folder / "fifo")
        for path, reason in [
                (self.folder / "missing", "No such file"),
                (self.folder, "not a regular file"),
                (self.folder / "fifo", "not a regular file"),
                (self.write("empty", b""), "not an ELF file"),
                (self.write("a\x1b", b"text" * 99), r"a\x1b: not an ELF file"),
                (self.write("32", good[:4] + b"\1" + good[5:]), "only x86-64"),
                (self.write("cut", good[:5000]), "cut short"),
                (self.build("a.o", "int i;", "-c"), "not a linked file"),
                (self.assemble("ret\n"), "no .eh_frame")]:
            with self.subTest(reason):
                self.refused(reason, path)

    def test_usage(self):
        self.refused("give one of")
        self.refused("give one of", "-a", LIBC)
        self.refused("need --register", "-p", "1")
        self.refused("one FILE", "--dump", self.folder / "out", LIBC, LIBC)
        self.refused("cannot write", "--dump", self.folder, LIBC)

    def test_huge_section(self):
        data = bytearray(self.assemble(
            ".cfi_startproc; ret; .cfi_endproc\n").read_bytes())
        data[60:64] = bytes(4)
        for at in range(64, 64 + 56 * data[56], 56):
            if data[at:at + 8] == struct.pack("<II", 1, 4) and at > 64:
                struct.pack_into("<Q", data, at + 32, 1 << 32)
        os.truncate(self.write("huge", data), 1 << 33)
        self.refused("more than 64 MiB", self.folder / "huge")

    def test_mutations(self):
        good = Path("/bin/true").read_bytes()
        where = sections("/bin/true")
        areas = [(0, 64), (64, 800), (len(good) - 2000, 2000),
                 where[".dynamic"], (where[".eh_frame"][0], 100),
                 *[where[".eh_frame"]] * 3]
        rng, paths = random.Random(1), []
        for number in range(600):
            data = bytearray(good)
            start, size = rng.choice(areas)
            for _ in range(rng.choice([1, 4, 30])):
                data[start + rng.randrange(size)] = rng.choice(
                    [0, 127, 128, 255, rng.randrange(48), rng.randrange(256)])
            paths.append(self.write(f"m{number}", data))
        paths += [self.write(f"c{size}", good[:size])
                  for size in range(0, len(good), 499)]
        done = self.survives("--needed", *paths)
        self.assertIn("damaged or unknown instructions", done.stdout)
        self.assertIn("cut short", done.stderr)

        # One bad row would make the module refuse the whole table.
        for path in paths[:60]:
            if not self.survives("--dump", self.folder / "t", path).returncode:
                decode((self.folder / "t").read_bytes())

    def test_cut_while_it_is_read(self):
        good, stop = Path(LOADER).read_bytes(), threading.Event()
        path = self.write("moving", good)

        def rewrite():
            while not stop.is_set():
                path.write_bytes(good)

        writer = threading.Thread(target=rewrite)
        writer.start()
        try:
            done = self.survives(*[path] * 2000)
        finally:
            stop.set()
            writer.join()
        whole = re.search(r" bytes .*", self.show(LOADER))[0]
        shown = set(re.findall(r" bytes  .*", done.stdout))
        self.assertLessEqual(shown, {whole})


class WithoutConverter(Case):
    def test_build(self):
        subprocess.run(["make", "-s", "-j2", "-C", CHECKOUT / "userspace",
                        "NO_CONVERT=1", "CFLAGS=-O0", f"OBJ={self.folder}/o",
                        f"OUT={self.folder}"], check=True)
        self.assertFalse((self.folder / "o/symbols/sframe").exists())
        done = self.run_sframe(LIBC, binary=self.folder / "schedflow")
        self.assertEqual(done.returncode, 2)
        self.assertIn("rebuild without NO_CONVERT=1", done.stderr)
