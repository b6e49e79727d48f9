# SPDX-License-Identifier: GPL-2.0
"""A user's FUSE mount, which answers only what it takes to run its files.

Any number is a file there. Other reads, and others' opens, are never answered.
"""

import ctypes
import errno
import os
import select
import struct
import threading

from intruder import CODE, CODE_OFFSET

NOBODY = 65534
LOOKUP, FORGET, GETATTR, OPEN, READ, INIT = 1, 2, 3, 14, 15, 26
WITHOUT_REPLY = FORGET, 36, 42
KEEP_CACHE = 2
FOR_EVER = 1 << 20
MNT_DETACH = 2


def attributes(node):
    return struct.pack("6Q10I", node, CODE_OFFSET + 4096, *[0] * 7,
                       0o40755 if node == 1 else 0o100755, 1, NOBODY, NOBODY,
                       0, 0, 0)


class SilentMount:
    def __init__(self, folder):
        os.mkdir(folder)
        self.folder = os.fsencode(os.path.abspath(folder))
        self.unanswered = []
        self.device = os.open("/dev/fuse", os.O_RDWR | os.O_NONBLOCK)
        self.libc = ctypes.CDLL(None)
        assert not self.libc.mount(
            b"silent", self.folder, b"fuse", 0,
            f"fd={self.device},rootmode=40000,user_id={NOBODY},"
            f"group_id={NOBODY}".encode())
        self.stop = os.eventfd(0)
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def close(self):
        """Fails all that is unanswered."""
        if self.thread.is_alive():
            os.eventfd_write(self.stop, 1)
            self.thread.join()
            os.close(self.stop)
            os.close(self.device)
            self.libc.umount2(self.folder, MNT_DETACH)

    def answer(self, opcode, node, uid, body):
        if opcode == INIT:
            return struct.pack("4I2HI40x", 7, 31, 0, 0, 0, 0, 4096)
        if opcode == LOOKUP:
            node = int(body.rstrip(b"\0"))
            return (struct.pack("4Q8x", node, 0, FOR_EVER, FOR_EVER)
                    + attributes(node))
        if opcode == GETATTR:
            return struct.pack("Q8x", FOR_EVER) + attributes(node)
        if opcode == OPEN and uid == NOBODY:
            return struct.pack("QI4x", 0, KEEP_CACHE)
        if opcode == READ and struct.unpack_from("8xQ", body)[0] == CODE_OFFSET:
            return CODE.ljust(4096)
        if opcode in (OPEN, READ):
            self.unanswered.append(opcode)
        return None

    def serve(self):
        watched = [self.device, self.stop]
        while self.stop not in select.select(watched, [], [])[0]:
            request = os.read(self.device, 65536)
            opcode, unique, node, uid = struct.unpack_from("=4xIQQI", request)
            if opcode in WITHOUT_REPLY:
                continue
            reply = self.answer(opcode, node, uid, request[40:])
            if reply or opcode not in (OPEN, READ):
                os.write(self.device, struct.pack(
                    "IiQ", 16 + len(reply or b""),
                    0 if reply else -errno.ENOSYS, unique) + (reply or b""))
