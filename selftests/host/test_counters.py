# SPDX-License-Identifier: GPL-2.0
"""Counter tables and formulas, against perf's lists and published results."""

import json
import sys
from pathlib import Path

from test_command import MS, SINK, US, name, record, role
from test_compare import CompareTest, run_file

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
from guest import cache, source  # noqa: E402

COUNTS = 33
WARM, WAKEUP, PREEMPTION, MIGRATION_SMT, MIGRATION_CACHE = range(5)
ZEN_FRONTEND = "de_no_dispatch_per_slot.no_ops_from_frontend"
ZEN_BACKEND = "de_no_dispatch_per_slot.backend_stalls"
SINK_ROWS = [name(SINK, b"sink"), role(SINK, 1000, run=500 * MS)]

# From a mail by J. Zhang to linux-kernel. It has no count of mispredictions.
N2_WITH_ERRATUM = {
    "cycles": 4310905590, "STALL_SLOT": 25009763735, "OP_SPEC": 855659327,
    "OP_RETIRED": 854335288, "STALL_SLOT_FRONTEND": 10207186460,
    "STALL_SLOT_BACKEND": 14979136808, "BR_MIS_PRED": 0}
# By A. Kleen, in "Improvements to Intel perf metrics", linux-kernel, 2022.
SKYLAKE = {
    "cycles": 5364230382, "IDQ_UOPS_NOT_DELIVERED.CORE": 2928793077,
    "UOPS_ISSUED.ANY": 14613100390, "UOPS_RETIRED.RETIRE_SLOTS": 10194062626,
    "INT_MISC.RECOVERY_CYCLES": 608066701}


def zen(cycles, frontend, backend, dispatched, retired):
    return {"cycles": cycles, ZEN_FRONTEND: frontend, ZEN_BACKEND: backend,
            "de_src_op_disp.all": dispatched, "ex_ret_ops": retired}


def level_1(frontend, bad_speculation, retiring, backend, **others):
    return {"frontend": frontend, "bad_speculation": bad_speculation,
            "retiring": retiring, "backend": backend, **others}


# Model, set, counts, the published percentages, and the points allowed.
PUBLISHED = [
    ("skylake", "topdown", SKYLAKE, level_1(14, 32, 48, 7), 0.5),
    # From a mail by I. Rogers to linux-kernel.
    ("gracemont", "topdown",
     {"cycles": 419576513, "TOPDOWN_FE_BOUND.ALL": 797132597,
      "TOPDOWN_BE_BOUND.ALL": 671014164, "TOPDOWN_RETIRING.ALL": 260936456},
     level_1(38.0, 17.6, 12.4, 32.0), 0.15),
    # From the blog post "Thinking in SIMD: copy_if".
    ("zen4", "topdown",
     zen(30857165236, 120535278946, 2266091111, 62366721033, 62341441785),
     level_1(65.1, 0.0, 33.7, 1.2), 0.15),
    # The next three are perf's own output, as its users have published it.
    ("zen4", "topdown",
     zen(29557874567, 99571510280, 2964589640, 74722674738, 64382628404),
     level_1(56.2, 5.8, 36.3, 1.7, smt_contention=0.0), 0.15),
    ("zen4", "memory",
     {"cycles": 4894584247, ZEN_BACKEND: 3602363546,
      "ex_no_retire.load_not_complete": 681847357,
      "ex_no_retire.not_complete": 1068036530},
     {"memory_bound": 7.8, "core_bound": 4.4}, 0.15),
    ("zen5", "topdown",
     zen(16835340004, 299934689, 134229711115, 152510727, 145556518),
     level_1(0.2, 0.0, 0.1, 99.6), 0.15),
    # Its events were counted in three runs, whose cycles differ a little.
    ("neoverse-n2-early", "topdown", N2_WITH_ERRATUM,
     level_1(27.1, 0.0, 4.0, 69.4), 0.3),
    # By D. Bakhvalov, in "Top-Down performance analysis methodology", which
    # gives it as about 60%.
    ("skylake", "memory",
     {"cycles": 32226253316, "CYCLE_ACTIVITY.STALLS_L3_MISS": 19764641315},
     {"l3_miss_stalls": 60}, 1.5),
]

# The folders of perf's lists that each model has to agree with.
LISTS = {
    "skylake": ["x86/skylake", "x86/skylakex", "x86/cascadelakex"],
    "icelake": ["x86/icelake", "x86/icelakex", "x86/tigerlake",
                "x86/rocketlake"],
    "goldencove": ["x86/sapphirerapids", "x86/emeraldrapids", "x86/alderlake"],
    "gracemont": ["x86/alderlake", "x86/alderlaken"],
    **{f"zen{n}": [f"x86/amdzen{n}"] for n in range(2, 6)},
    "ampereone": ["arm64/ampere/ampereone"],
    "ampereonex": ["arm64/ampere/ampereonex"],
    "cortex-a53": ["arm64/arm/cortex-a53"],
}


def counts(values, situation=WARM, length=3, slices=100, ns=50 * MS, kind=0):
    return record(COUNTS, "4I10Q", SINK, kind, situation, length, slices, ns,
                  *values, *[0] * (8 - len(values)))


def cores(model, events, index=0, cpus="all", width=0):
    return {f"counter_model.{index}": model, f"counter_cpus.{index}": cpus,
            f"counter_events.{index}": ",".join(events),
            f"counter_width.{index}": width}


def counted(model, sets, events, **shape):
    return run_file([*SINK_ROWS, counts(events.values())], counters=sets,
                    workload="demo 1", **cores(model, events, **shape))


def timed(*rows, elapsed=1000 * MS):
    """Each row is (situation, length, slices, ns, instructions)."""
    return run_file(
        [*SINK_ROWS, *(counts([instructions, 2 * ns], situation, length,
                              slices, ns)
                       for situation, length, slices, ns, instructions
                       in rows)],
        elapsed, counters="basic",
        **cores("unknown", ["instructions", "cycles"]))


class CountersTest(CompareTest):
    def results(self, content):
        """Return the first kind of core, and the text on one line."""
        text = self.text(content)
        self.assert_fits(text)
        return self.json(content)["pmu"]["cores"][0], " ".join(text.split())

    def models(self):
        return json.loads(self.schedflow("counters", "--all", "--json").stdout)


class Formulas(CountersTest):
    def test_published_results(self):
        for model, sets, events, expected, points in PUBLISHED:
            found, _ = self.results(counted(model, sets, events))
            for metric, percent in expected.items():
                with self.subTest(model=model, metric=metric):
                    self.assertAlmostEqual(
                        100 * found["all"]["metrics"][metric], percent,
                        delta=points)

    def test_only_what_is_published_is_called_confirmed(self):
        shown = {(model, metric) for model, _, _, expected, _ in PUBLISHED
                 for metric in expected}
        # These share their formulas, but for the width.
        twins = {"zen5": "zen4", "icelake": "skylake"}
        for model in self.models():
            for metric in model["metrics"]:
                if metric["confirmed"] and metric["name"] != "ipc":
                    self.assertTrue(
                        {(known, metric["name"]) for known in
                         (model["model"], twins.get(model["model"]))} & shown,
                        (model["model"], metric))
        found, text = self.results(
            counted("neoverse-n2-early", "topdown", N2_WITH_ERRATUM))
        self.assertIn("backend", found["unconfirmed"])
        self.assertIn("has confirmed the formulas of frontend, bad_", text)

    def test_counts_that_do_not_add_up_are_refused(self):
        found, text = self.results(
            counted("neoverse-n2", "topdown", N2_WITH_ERRATUM))
        self.assertEqual(set(found["all"]["metrics"].values()), {None})
        self.assertIsNone(found["bottleneck"])
        self.assertIn("retiring is unavailable: its events do not add", text)

    def test_zero_stalls_and_unknown_cpus_are_unavailable(self):
        for model, events, reason in [
                ("neoverse-n1",
                 {"STALL_FRONTEND": 0, "cycles": 10**9, "STALL_BACKEND": 0},
                 "backend_stalls is unavailable: its events read zero"),
                ("pmuv3-slots", N2_WITH_ERRATUM, "backend is unavailable"),
                ("unknown", {"instructions": 5, "cycles": 9},
                 "topdown is unavailable: there are no such formulas")]:
            found, text = self.results(counted(model, "topdown", events))
            self.assertFalse(set(found["all"]["metrics"].values()) - {None})
            self.assertIn(reason, text)
            self.assertNotIn(" 0.0%", text)

    def test_the_bottleneck_leads_to_a_command(self):
        found, text = self.results(counted("skylake", "topdown", SKYLAKE))
        self.assertEqual(found["bottleneck"], "bad_speculation")
        self.assertIn("bad_speculation, at 31.9%: it comes from "
                      "UOPS_ISSUED.ANY",
                      text)
        self.assertIn("--sample BR_MISP_RETIRED.ALL_BRANCHES_PEBS \\ "
                      "-- demo 1", text)

    def test_the_period_gives_a_thousand_samples_a_second(self):
        # The slices took 50 ms, so the event came 3e9 times a second.
        _, text = self.results(counted("neoverse-n1", "topdown", {
            "STALL_FRONTEND": 10**6, "cycles": 2 * 10**8,
            "STALL_BACKEND": 15 * 10**7}))
        self.assertIn("--sample STALL_BACKEND \\ --sample-period 3000001 --",
                      text)

    def test_kinds_of_core_are_never_added(self):
        events = ["instructions", "cycles"]
        content = run_file(
            [*SINK_ROWS, counts([300, 100]), counts([50, 100], kind=1)],
            counters="basic", **cores("goldencove", events, 0, "0-7"),
            **cores("gracemont", events, 1, "8-11"))
        self.assertEqual(
            [(kind["cpus"], kind["all"]["metrics"]["ipc"])
             for kind in self.json(content)["pmu"]["cores"]],
            [("0-7", 3), ("8-11", 0.5)])

    def test_impossible_records_are_refused(self):
        for wrong in ({"situation": 7}, {"length": 8}, {"kind": 4}):
            done = self.report(run_file([*SINK_ROWS, counts([1], **wrong)]))
            self.assertEqual(done.returncode, 2, wrong)


class ColdAndWarm(CountersTest):
    def test_only_slices_of_like_length_are_compared(self):
        found, text = self.results(timed(
            (WARM, 1, 100, 4 * MS, MS), (WARM, 3, 100, 50 * MS, 100 * MS),
            (MIGRATION_CACHE, 1, 50, 3 * MS, MS // 2),
            (MIGRATION_SMT, 3, 20, 10 * MS, 14 * MS),
            (MIGRATION_CACHE, 5, 30, 300 * MS, MS),
            (PREEMPTION, 6, 40, 900 * MS, MS)))
        sink, = found["roles"]
        self.assertEqual(
            sink["lost_to_migration"],
            {"estimate_ns": 1 * MS + 3 * MS, "slices": 100, "compared": 70})
        self.assertIsNone(sink["lost_to_preemption"]["estimate_ns"])
        self.assertIn("An estimate of the run time lost", text)
        self.assertIn("sink 4.00 ms 70% unavailable", text)

    def test_compare_shows_cold_beside_warm(self):
        def runs(cold):
            return [timed((WARM, 3, 200, 100 * MS, 200 * MS + noise * US),
                          (PREEMPTION, 3, 200, 100 * MS, cold + noise * US),
                          elapsed=1000 * MS + noise)
                    for noise in (0, 2, 1, 4, 3)]

        result, text = self.both(runs(160 * MS), runs(100 * MS))
        sink, = (row for row in result["roles"] if row["role"] == "sink")
        for measure, before, after in [
                ("ipc_warm", 1, 1), ("ipc_cold", 0.8, 0.5),
                ("lost_to_preemption", 20 * MS, 50 * MS)]:
            for side, value in (("before", before), ("after", after)):
                self.assertAlmostEqual(sink[measure][side] / value, 1, 3)
        self.assertRegex(text, "ipc, warm .* ipc, cold .* est. lost: preempt")


def listed_events(folders, unit):
    """Return the code of each of perf's events, by its name in capitals."""
    found = {}
    for folder in folders:
        for file in sorted(folder.glob("*.json")):
            for event in json.loads(file.read_text()):
                if ("EventCode" in event or "UMask" in event) and (
                        "EventName" in event
                        and event.get("Unit", unit) == unit):
                    found[event["EventName"].upper()] = encode(event)
    return found


def encode(event):
    def field(key):
        return int(event.get(key, "0").split(",")[0], 0)

    code = field("EventCode")
    if "UMask" in event:
        code = code & 0xff | code >> 8 << 32
    return (code | field("UMask") << 8 | field("EdgeDetect") << 18 |
            field("Invert") << 23 | field("CounterMask") << 24,
            field("MSRValue"))


class Tables(CountersTest):
    def test_codes_are_those_of_perf(self):
        member = "tools/perf/pmu-events/arch"
        top = cache.entry(
            "tests", "pmu-events", [source.SOURCE_PACKAGE, member],
            lambda home: source.unpack_source(home, [member])) / member
        for model in self.models():
            unit = "cpu_atom" if model["model"] == "gracemont" else "cpu_core"
            for folder in LISTS.get(model["model"], ["arm64"]):
                folders = [top / "arm64"] if "arm64" in folder else []
                listed = listed_events([*folders, top / folder], unit)
                for event in model["events"]:
                    with self.subTest(folder=folder, event=event["name"]):
                        self.assertEqual((event["config"], event["config1"]),
                                         self.code(listed, event["name"]))

    def code(self, listed, text):
        first, *masks = text.upper().split("+")
        self.assertTrue(first in listed, "perf has no such event")
        config, config1 = listed[first]
        for mask in masks:
            config |= listed[f"{first.split('.')[0]}.{mask}"][0]
        return config, config1

    def test_every_locator_is_an_event(self):
        for model in self.models():
            known = {None, "cycles", *(e["name"] for e in model["events"])}
            self.assertLessEqual(
                {metric["locator"] for metric in model["metrics"]}, known)
