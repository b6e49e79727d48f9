# SPDX-License-Identifier: GPL-2.0
"""What test_privilege.py runs without privilege: it sleeps inside many files.

usage: intruder.py FOLDER|memory FILES
"""

import ctypes
import mmap
import os
import platform
import struct
import sys
import threading

CODE_OFFSET = 65536
# nanosleep(), and return.
CODE = bytes.fromhex({"aarch64": "a80c80d2 010000d4 c0035fd6",
                      "x86_64": "b823000000 0f05 c3"}[platform.machine()])

libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_ssize_t


def sleep_in(fd, ns):
    address = libc.mmap(None, 4096, mmap.PROT_READ | mmap.PROT_EXEC,
                        mmap.MAP_PRIVATE, fd, ctypes.c_long(CODE_OFFSET))
    assert address != -1, os.strerror(ctypes.get_errno())
    os.close(fd)
    ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)(address)(
        struct.pack("qq", 0, ns), None)


def main(where, count):
    for number in range(int(count)):
        if where == "memory":
            fd = os.memfd_create("code")
            os.pwrite(fd, CODE, CODE_OFFSET)
            sleep_in(fd, 2000000)
        else:
            fd = os.open(f"{where}/{number + 2}", os.O_RDONLY)
            threading.Thread(target=sleep_in, args=(fd, 20000000)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
