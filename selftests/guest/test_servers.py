# SPDX-License-Identifier: GPL-2.0
"""Debian's servers, started before the recording, by their clients' clocks."""

import csv
import re
import socket
import statistics
from pathlib import Path

from harness import (MS, US, Report, near, note, one_cpu, run, server_test,
                     spawn, test, wait_for)

AS_NOBODY = "setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"
NGINX = """daemon off; user root; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:8080; root .; keepalive_requests 1000000; }
}"""


def start_server(port, *command):
    def answers():
        assert server.poll() is None
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    server = spawn(*command)
    wait_for(answers, "the server")
    return server


def measure(server, *client):
    """Return the leading flow, and what the client printed."""
    said = run("schedflow", "record", "-f", "-p", server.pid, "--",
               *client).stdout
    flow = Report()["flows"][0]
    note(f"{flow['kind']} {' > '.join(flow['path'])}: {flow['count']}")
    return flow, said


def check_request(flow, client, server, own_ns, what, tolerance=0.15):
    assert [name.split(":")[0] for name in flow["path"]] == [
        client, server, client]
    near(flow["p50_ns"], own_ns, f"{what}: median", tolerance)


@test
def redis():
    one_cpu()
    server = start_server(6379, "redis-server", "--save", "", "--logfile",
                          "redis.log")
    for clients, depth in (1, 1), (50, 1), (50, 16):
        flow, said = measure(server, "redis-benchmark", "--csv", "-t", "get",
                             "-c", clients, "-P", depth, "-n", 2000 * depth)
        own, = csv.DictReader(said.splitlines())
        check_request(flow, "redis-benchmark", "redis-server",
                      float(own["p50_latency_ms"]) * MS,
                      f"{clients} clients, {depth} at a time")
        near(flow["count"], 2000, "requests", 0.05)


@server_test
def nginx():
    one_cpu()
    Path("nginx.conf").write_text(NGINX)
    server = start_server(8080, "nginx", "-e", "stderr", "-p", Path.cwd(), "-c",
                          "nginx.conf")
    # A lone request is so short that wrk's own parsing is a seventh of it.
    for clients, size, tolerance in ((10, 600, 0.15), (50, 600, 0.15),
                                     (10, 200_000, 0.15), (1, 600, 0.2)):
        Path("page").write_text("." * size)
        flow, said = measure(server, "wrk", "--latency", "-t1", f"-c{clients}",
                             "-d2s", "http://127.0.0.1:8080/page")
        value, unit = re.search(r"50% +([\d.]+)(us|ms)", said).groups()
        check_request(flow, "wrk", "nginx",
                      float(value) * (US if unit == "us" else MS),
                      f"{clients} clients, {size} bytes", tolerance)


@server_test
def postgresql():
    one_cpu()
    programs, = Path("/usr/lib/postgresql").glob("*/bin")
    Path.cwd().chmod(0o777)
    run(*AS_NOBODY, programs / "initdb", "--no-sync", "-A", "trust", "data")
    server = start_server(5432, *AS_NOBODY, programs / "postgres", "-D", "data",
                          "-k", "/tmp", "-c", "log_min_messages=fatal")
    ready = programs / "pg_isready", "-h/tmp", "-Unobody", "-dpostgres"
    wait_for(lambda: not run(*ready, status=None).returncode, "the database")
    pgbench = programs / "pgbench", "-U", "nobody", "postgres"
    run(*pgbench, "-h", "/tmp", "-i")
    for clients, host in (1, "127.0.0.1"), (10, "127.0.0.1"), (10, "/tmp"):
        flow, _ = measure(server, *pgbench, "-h", host, "-n", "-S", "-l", "-c",
                          clients, "-t", 1000 // clients)
        log, = Path().glob("pgbench_log.*")
        own_us = statistics.median(
            int(line.split()[2]) for line in log.read_text().splitlines())
        log.unlink()
        check_request(flow, "pgbench", "postgres", own_us * US,
                      f"{clients} clients at {host}")
