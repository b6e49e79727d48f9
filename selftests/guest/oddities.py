# SPDX-License-Identifier: GPL-2.0
"""Programs that move work in unusual ways. Each prints its own clock's mean."""

import contextlib
import fcntl
import json
import mmap
import os
import select
import socket
import struct
import sys
import time
from pathlib import Path

TIMES = 40
LAG_S = 0.004
STAMP = struct.Struct("q")
DRM_CREATE_DUMB, DRM_HANDLE_TO_FD = 0xc02064b2, 0xc00c642d
VGEM_ATTACH, VGEM_SIGNAL, DMA_BUF_SYNC = 0xc0106441, 0x40086442, 0x40086200


@contextlib.contextmanager
def child(name, body):
    pid = os.fork()
    if not pid:
        Path("/proc/self/comm").write_text(name)
        time.sleep(0.02)
        body()
        os._exit(0)
    yield
    assert os.waitpid(pid, 0)[1] == 0


def say(times):
    print(json.dumps({"mean_ns": sum(times) / len(times)}), flush=True)


def late_reader(send, receive):
    """Each message waits for about LAG_S, while its reader sleeps."""
    start = time.monotonic() + 0.2

    def at(turn, lag):
        time.sleep(max(0, start + 2 * turn * LAG_S + lag - time.monotonic()))

    def writer():
        for turn in range(TIMES):
            at(turn, 0)
            send(STAMP.pack(time.monotonic_ns()))

    def reader():
        times = []
        for turn in range(TIMES):
            at(turn, LAG_S)
            sent, = STAMP.unpack(receive())
            times.append(time.monotonic_ns() - sent)
        say(times)

    with child("writer", writer), child("reader", reader):
        pass


def tcp_pair(host="127.0.0.1", family=socket.AF_INET):
    listener = socket.create_server((host, 0), family=family)
    client = socket.create_connection(listener.getsockname()[:2])
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return client, listener.accept()[0]


def peek(ends):
    def receive():
        ends[1].recv(4, socket.MSG_PEEK)
        ends[1].recv(8, socket.MSG_PEEK)
        return ends[1].recv(8)
    late_reader(ends[0].send, receive)


def peek_unix():
    peek(socket.socketpair())


def peek_tcp():
    peek(tcp_pair())


def ipv6():
    ends = tcp_pair("::1", socket.AF_INET6)
    late_reader(ends[0].send, lambda: ends[1].recv(8))


def splice():
    """Every second message leaves the socket by splice()."""
    ends, pipe = tcp_pair(), os.pipe()

    def send(data):
        ends[0].send(data)
        ends[0].send(data)

    def receive():
        os.splice(ends[1].fileno(), pipe[1], 8)
        os.read(pipe[0], 8)
        return ends[1].recv(8)
    late_reader(send, receive)


def fifo():
    os.mkfifo("fifo")
    fd = os.open("fifo", os.O_RDWR)
    os.unlink("fifo")
    fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 8192)
    late_reader(lambda data: os.write(fd, data), lambda: os.read(fd, 8))


def passed_and_closed():
    """Each message has a new pipe, after one that was closed unread."""
    ends = socket.socketpair(type=socket.SOCK_DGRAM)

    def send(data):
        for is_read in False, True:
            out, into = os.pipe()
            os.write(into, STAMP.pack(time.monotonic_ns()))
            os.close(into)
            if is_read:
                socket.send_fds(ends[0], [b"."], [out])
            os.close(out)

    def receive():
        fd, = socket.recv_fds(ends[1], 1, 1)[1]
        data = os.read(fd, 8)
        os.close(fd)
        return data
    late_reader(send, receive)


def from_afar():
    """A tun device turns each packet round, so that it comes from outside."""
    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, 0x400454ca, struct.pack("16sH22x", b"afar", 0x1001))
    control = socket.socket()
    for request, address in (0x8916, "10.9.0.1"), (0x891c, "255.255.255.0"):
        fcntl.ioctl(control, request, struct.pack(
            "16sH2x4s16x", b"afar", socket.AF_INET, socket.inet_aton(address)))
    fcntl.ioctl(control, 0x8914, struct.pack("16sH22x", b"afar", 1))

    def mirror():
        while select.select([tun], [], [], 1)[0]:
            packet = os.read(tun, 2000)
            os.write(tun, packet[:12] + packet[16:20] + packet[12:16]
                     + packet[20:])

    with child("mirror", mirror):
        listener = socket.create_server(("10.9.0.1", 0))
        client = socket.create_connection(
            ("10.9.0.2", listener.getsockname()[1]))
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = listener.accept()[0]
        late_reader(client.send, lambda: server.recv(8))


def serve(work):
    """Each request makes the server do @work."""
    ends = tcp_pair()

    def server():
        while ends[1].recv(1) == b".":
            work()
            ends[1].send(b".")

    def client():
        times = []
        for _ in range(TIMES):
            began = time.monotonic_ns()
            ends[0].send(b".")
            ends[0].recv(1)
            times.append(time.monotonic_ns() - began)
        ends[0].send(b"!")
        say(times)

    with child("server", server), child("client", client):
        pass


def two_reads(path):
    fd, page = os.open(path, os.O_RDONLY | os.O_DIRECT), mmap.mmap(-1, 4096)
    serve(lambda: [os.preadv(fd, [page], place) for place in (0, 8192)])


def major_fault(path):
    fd = os.open(path, os.O_RDONLY)

    def work():
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        with mmap.mmap(fd, 4096, prot=mmap.PROT_READ) as page:
            page.madvise(mmap.MADV_RANDOM)
            assert page[0] >= 0
    serve(work)


def vfork():
    serve(lambda: os.posix_spawn("/bin/true", ["true"], {}))


def abandon():
    """Leave tokens where nobody reads them, and then send as usual."""
    for _ in range(300):
        os.write(os.pipe()[1], b".")
    time.sleep(10.1)
    pipe = os.pipe()
    for _ in range(3000):
        os.write(pipe[1], b".")
        os.read(pipe[0], 1)
    fifo()


def fence(path):
    """Another process plays the GPU, and signals the fence every 3 ms."""
    card = os.open(path, os.O_RDWR)

    def ask(request, layout, *fields):
        return struct.unpack(
            layout, fcntl.ioctl(card, request, struct.pack(layout, *fields)))

    handle = ask(DRM_CREATE_DUMB, "6IQ", 8, 8, 32, 0, 0, 0, 0)[4]
    buffer = ask(DRM_HANDLE_TO_FD, "IIi", handle, os.O_RDWR, 0)[2]

    def gpu():
        number = 1
        for _ in range(3 * TIMES):
            time.sleep(0.003)
            with contextlib.suppress(FileNotFoundError):
                ask(VGEM_SIGNAL, "II", number, 0)
                number += 1

    def work():
        ask(VGEM_ATTACH, "4I", handle, 1, 0, 0)
        fcntl.ioctl(buffer, DMA_BUF_SYNC, struct.pack("Q", 1))

    with child("gpu", gpu):
        serve(work)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
