# SPDX-License-Identifier: GPL-2.0
"""How --metric reads a benchmark's output."""

import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
ANY, PLAIN = "took (.*)", "took ([0-9.]+)"

# Pattern, output, and the value with its unit.
READINGS = [
    ("Time: ([0-9.]+)", "Time: 1.5\r\nTime: 2.25 in 7", 2.25, ""),
    (PLAIN, "took 951.00us", 951, "us"),
    (PLAIN, "took 2.51 ms", 2.51, "ms"),
    (ANY, "took 5\u00b5s", 5, "\u00b5s"),
    *((pattern, f"took {text}", 62.5, "s") for pattern in (ANY, PLAIN)
      for text in ("1m2.5s", "1 min 2.5 s", "1:02.50", "0:01:02.5")),
    ("([0-9.]+)s", "real\t1m2.500s", 62.5, "s"),
    (ANY, "took \x1b[1;32m7.5\x1b[0m s", 7.5, "s"),
    (PLAIN, "took \x1b[32m7.5\x1b[0m", 7.5, ""),
    (ANY, "took -.5e1", -5, ""),
    (ANY, "took 1.2M ops/s", 1.2e6, "ops/s"),
    ("[0-9,]+ ops", "3 runs\r1,234,567 ops", 1234567, "ops"),
    (ANY, "took 1'234.5", 1234.5, ""),
    (".*([0-9]+) ms", "took 125 ms", 125, "ms"),
    ('"mean_ns": ([0-9]+)', '{"count": 3, "mean_ns": 70}', 70, "ns"),
    ("avg=([0-9.]+)", "  lat (usec): min=1, max=9, avg=3.5", 3.5, "usec"),
    ("max ([0-9]+)", "max 7 min 2", 7, ""),
    ("^GET,([0-9]+),", "GET,17,250", 17, ""),
    (PLAIN, "took nan\ntook 3", 3, ""),
]

# Pattern, output, and the cause that the message has to name.
REFUSALS = [
    (ANY, "took 0,123", "decimal comma"),
    (ANY, "took 1,5", "decimal comma"),
    (PLAIN, "took 0,123", "one number or two"),
    (PLAIN, "took 1,234", "one number or two"),
    ("([0-9]+) ops", "1,234 ops", "follows a comma"),
    (PLAIN, "took 1.234.567", "several points"),
    (ANY, "took 1:02", "minutes or hours"),
    (ANY, "took 1e999", "too large"),
    *((pattern, f"took 3\ntook {word}", "is no number")
      for pattern in (ANY, PLAIN) for word in ("nan", "-nan", "inf", "N/A")),
    (PLAIN, "nothing", "matched no number"),
]

# Laid out as schbench does, which repeats its tables while it runs.
TABLES = "".join(f"""\
Wakeup Latencies percentiles (usec) runtime {seconds} (s) (900 total samples)
\t  50.0th: 7          (300 samples)
\t* 99.0th: {wakeup}       (80 samples)
\t  min=1, max=3000
Request Latencies percentiles (usec) runtime {seconds} (s) (900 total samples)
\t  50.0th: 4000       (300 samples)
\t* 99.0th: {request}       (80 samples)
\t  99.9th: 9999       (8 samples)
average rps: 181.50
""" for seconds, wakeup, request in [(5, 1, 2), (10, 1680, 8100)])

THREADS = "".join(
    f"T: {thread} (  21{thread}) P: 0 I:1000 C: 20 Min: 8 Act: 9 Avg: {mean} "
    f"Max: {most}\n" + "\x1b[4A" * thread
    for thread, mean, most in [(0, 900, 999), (1, 900, 999),
                               (0, 10, 70), (1, 30, 50)])
STRESSORS = "".join(f"stress-ng: metrc: [270] {name}  4727  1.00  0.02  0.79  "
                    f"{rate}  5892.86\n"
                    for name, rate in [("switch", "400.0"), ("pipe", "100.0")])

# A command line, its output, and each figure's value, unit and better way.
KNOWN = [
    ("/usr/bin/hackbench -p", "Time: 0.211\n", [(0.211, "s", "lower")]),
    ("taskset -c 1 chrt 5 hackbench", "Time: 2.5\n", [(2.5, "s", "lower")]),
    ("schbench -m2", TABLES, [(1680, "usec", "lower"), (8100, "usec", "lower"),
                              (181.5, "requests/s", "higher")]),
    ("perf bench sched pipe", "     Total time: 0.071 [sec]\n",
     [(0.071, "sec", "lower")]),
    ("cyclictest -t2", THREADS, [(70, "us", "lower"), (20, "us", "lower")]),
    ("cyclictest -N", THREADS, [(70, "ns", "lower"), (20, "ns", "lower")]),
    ("redis-benchmark -q", "SET: 100.00 requests per second, p50=0.1 msec\n"
     "GET: 300.00 requests per second\n", [(150, "requests/s", "higher")]),
    ("redis-benchmark --csv", '"test","rps"\n"GET","2739.73","0.2"\n',
     [(2739.73, "requests/s", "higher")]),
    ("wrk --latency URL", "     99%    2.51ms\nRequests/sec:   812.20\n",
     [(812.2, "requests/s", "higher"), (2.51, "ms", "lower")]),
    ("pgbench -S", "latency average = 1.5 ms\ntps = 666.6 (without initial)\n",
     [(666.6, "tps", "higher"), (1.5, "ms", "lower")]),
    ("sysbench cpu run", " events per second: 91.5\n 95th percentile: 11.2\n",
     [(91.5, "events/s", "higher"), (11.2, "ms", "lower")]),
    ("stress-ng --metrics", STRESSORS, [(200, "ops/s", "higher")]),
    ("echo hackbench", "Time: 1\n", []),
    ("perf stat true", "Total time: 1\n", []),
]


def setUpModule():
    global DRIVER, SCRATCH
    SCRATCH = tempfile.TemporaryDirectory()
    DRIVER = f"{SCRATCH.name}/driver"
    source = CHECKOUT / "userspace"
    subprocess.run(
        ["gcc", "-g", "-D_GNU_SOURCE", "-fsanitize=address,undefined",
         "-fno-sanitize-recover=all", f"-I{source}",
         f"-I{CHECKOUT}/kmod/include/uapi", "-o", DRIVER,
         HERE / "figures/driver.c", *source.glob("util/*.c"),
         *(source / f"{part}.c" for part in (
             "commands/record/benchmarks",
             "commands/record/metric", "commands/record/reading",
             "reader/recording/metrics", "reader/recording/conditions",
             "reader/recording/records")),
         "-ljson-c", "-lm", "-lz"], check=True)


def tearDownModule():
    SCRATCH.cleanup()


def find(output, *patterns_and_headings):
    said = subprocess.run([DRIVER, *patterns_and_headings], check=True,
                          input=output.encode(),
                          stdout=subprocess.PIPE).stdout.decode()
    return dict(line.split("\t", 1) for line in said.splitlines())


class Figures(unittest.TestCase):
    def test_values_and_units(self):
        for pattern, output, value, unit in READINGS:
            with self.subTest(pattern=pattern, output=output):
                found = find(output, pattern, "")
                self.assertNotIn("metric_fault", found)
                self.assertEqual((float(found["metric"]), found["metric_unit"]),
                                 (value, unit))

    def test_what_is_ambiguous_gives_no_value(self):
        for pattern, output, cause in REFUSALS:
            with self.subTest(pattern=pattern, output=output):
                found = find(output, pattern, "")
                self.assertNotIn("metric", found)
                self.assertIn(cause, found["metric_fault"])

    def test_several_figures_under_headings(self):
        found = find(TABLES, "99.0th: ([0-9]+)", "Wakeup",
                     "99.0th: ([0-9]+)", "Request", "rps: (.*)", "",
                     "99.9th: ([0-9]+)", "Wakeup", "99.0th: ([0-9]+)", "Absent")
        self.assertEqual(
            [(found[key], found[f"{key}_unit"])
             for key in ("metric", "metric2", "metric3")],
            [("1680", "usec"), ("8100", "usec"), ("181.5", "")])
        self.assertIn("no number under its heading", found["metric4_fault"])
        self.assertIn("no line has its heading", found["metric5_fault"])

    def test_known_benchmarks(self):
        for command, output, expected in KNOWN:
            with self.subTest(command=command):
                found = find(output, "--", *command.split())
                self.assertEqual(
                    [(round(float(found[key]), 6), found[f"{key}_unit"],
                      found[f"{key}_better"])
                     for key in ("metric", "metric2", "metric3")
                     if key in found], expected)
