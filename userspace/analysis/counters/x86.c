// SPDX-License-Identifier: GPL-2.0
/*
 * Intel and AMD. Codes are those of perf's event lists. From Ice Lake on, Intel's
 * level 1 is taken from general counters, as pmu-tools can: a kernel counter
 * cannot join the group that the metrics register needs.
 */
#include <stddef.h>

#include "analysis/counters/models.h"

/* clang-format off */

#define L3_MISS "MEM_LOAD_RETIRED.L3_MISS"
#define SLOW_FETCH "FRONTEND_RETIRED.LATENCY_GE_4"
#define MISPREDICT "BR_MISP_RETIRED.ALL_BRANCHES"

static const struct vendor_event core_events[] = {
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", 0x019c, 0 },
	{ L3_MISS, 0x20d1, 0 },
	{},
};

static const struct metric_def core_basics[] = {
	MPKI("branch", "basic", "branch-misses"),
	MPKI("llc", "basic", "cache-misses"),
	{},
};

static const struct vendor_event skylake_events[] = {
	{ "UOPS_RETIRED.RETIRE_SLOTS", 0x02c2, 0 },
	{ "UOPS_ISSUED.ANY", 0x010e, 0 },
	{ "INT_MISC.RECOVERY_CYCLES", 0x010d, 0 },
	{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x140014a3, 0 },
	{ "CYCLE_ACTIVITY.STALLS_L3_MISS", 0x060006a3, 0 },
	{ "EXE_ACTIVITY.BOUND_ON_STORES", 0x40a6, 0 },
	{ SLOW_FETCH, 0x01c6, 0x400406 },
	{ MISPREDICT "_PEBS", 0x04c5, 0 },
	{},
};

static const struct metric_def skylake[] = {
	TERM("slots", "4 * cycles"),
	{ "frontend", "topdown", METRIC_SLOTS, "IDQ_UOPS_NOT_DELIVERED.CORE / slots",
	  true, 0.15, SLOW_FETCH },
	{ "bad_speculation", "topdown", METRIC_SLOTS,
	  "(UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * INT_MISC.RECOVERY_CYCLES) / slots",
	  true, 0.15, MISPREDICT "_PEBS" },
	{ "backend", "topdown", METRIC_SLOTS, "1 - frontend - bad_speculation - retiring",
	  true, 0.2, L3_MISS },
	{ "retiring", "topdown", METRIC_SLOTS, "UOPS_RETIRED.RETIRE_SLOTS / slots",
	  true, 0, NULL },
	{},
};

/* The share of slots that are memory bound takes more counters than there are. */
static const struct metric_def stalls_on_memory[] = {
	{ "memory_stalls", "memory", METRIC_CYCLES,
	  "(CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES) / cycles",
	  false, 0.2, L3_MISS },
	{ "l3_miss_stalls", "memory", METRIC_CYCLES, "CYCLE_ACTIVITY.STALLS_L3_MISS / cycles",
	  true, 0.1, L3_MISS },
	{},
};

static const struct vendor_event icelake_events[] = {
	{ "TOPDOWN.SLOTS", 0x0400, 0 },
	{ "TOPDOWN.SLOTS_P", 0x01a4, 0 },
	{ "UOPS_RETIRED.SLOTS", 0x02c2, 0 },
	{ "INT_MISC.UOP_DROPPING", 0x100d, 0 },
	{ "INT_MISC.CLEARS_COUNT", 0x0104010d, 0 },
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", 0x02a4, 0 },
	{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x140014a3, 0 },
	{ "CYCLE_ACTIVITY.STALLS_L3_MISS", 0x060006a3, 0 },
	{ "EXE_ACTIVITY.BOUND_ON_STORES", 0x020040a6, 0 },
	{ SLOW_FETCH, 0x01c6, 0x500406 },
	{ MISPREDICT, 0x00c5, 0 },
	{},
};

static const struct metric_def icelake[] = {
	{ "frontend", "topdown", METRIC_SLOTS,
	  "(IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING) / TOPDOWN.SLOTS",
	  false, 0.15, SLOW_FETCH },
	{ "bad_speculation", "topdown", METRIC_SLOTS, "1 - frontend - backend - retiring",
	  false, 0.15, MISPREDICT },
	{ "backend", "topdown", METRIC_SLOTS,
	  "(TOPDOWN.BACKEND_BOUND_SLOTS + 5 * INT_MISC.CLEARS_COUNT) / TOPDOWN.SLOTS",
	  false, 0.2, L3_MISS },
	{ "retiring", "topdown", METRIC_SLOTS, "UOPS_RETIRED.SLOTS / TOPDOWN.SLOTS",
	  false, 0, NULL },
	{},
};

static const struct vendor_event goldencove_events[] = {
	{ "TOPDOWN.SLOTS", 0x0400, 0 },
	{ "TOPDOWN.SLOTS_P", 0x01a4, 0 },
	{ "UOPS_RETIRED.SLOTS", 0x02c2, 0 },
	{ "INT_MISC.UOP_DROPPING", 0x10ad, 0 },
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", 0x02a4, 0 },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4, 0 },
	{ "MEMORY_ACTIVITY.STALLS_L3_MISS", 0x09000947, 0 },
	{ SLOW_FETCH, 0x01c6, 0x600406 },
	{ MISPREDICT, 0x00c5, 0 },
	{},
};

static const struct metric_def goldencove[] = {
	{ "frontend", "topdown", METRIC_SLOTS,
	  "(IDQ_UOPS_NOT_DELIVERED.CORE - INT_MISC.UOP_DROPPING) / TOPDOWN.SLOTS",
	  false, 0.15, SLOW_FETCH },
	{ "bad_speculation", "topdown", METRIC_SLOTS, "1 - frontend - backend - retiring",
	  false, 0.15, MISPREDICT },
	{ "backend", "topdown", METRIC_SLOTS, "TOPDOWN.BACKEND_BOUND_SLOTS / TOPDOWN.SLOTS",
	  false, 0.2, L3_MISS },
	{ "retiring", "topdown", METRIC_SLOTS, "UOPS_RETIRED.SLOTS / TOPDOWN.SLOTS",
	  false, 0, NULL },
	{ "memory_bound", "memory", METRIC_SLOTS, "TOPDOWN.MEMORY_BOUND_SLOTS / TOPDOWN.SLOTS",
	  false, 0.2, L3_MISS },
	{ "core_bound", "memory", METRIC_SLOTS, "backend - memory_bound", false, 0, NULL },
	{ "dram_stalls", "memory", METRIC_CYCLES, "MEMORY_ACTIVITY.STALLS_L3_MISS / cycles",
	  false, 0.1, L3_MISS },
	{},
};

static const struct vendor_event gracemont_events[] = {
	{ "TOPDOWN_FE_BOUND.ALL", 0x0071, 0 },
	{ "TOPDOWN_BE_BOUND.ALL", 0x0074, 0 },
	{ "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS", 0x0174, 0 },
	{ "TOPDOWN_RETIRING.ALL", 0x00c2, 0 },
	{ "MEM_BOUND_STALLS.LOAD_DRAM_HIT", 0x0434, 0 },
	{ "MEM_LOAD_UOPS_RETIRED.DRAM_HIT", 0x80d1, 0 },
	{ MISPREDICT, 0x00c5, 0 },
	{},
};

static const struct metric_def gracemont[] = {
	TERM("slots", "5 * cycles"),
	{ "frontend", "topdown", METRIC_SLOTS, "TOPDOWN_FE_BOUND.ALL / slots",
	  true, 0.2, "TOPDOWN_FE_BOUND.ALL" },
	{ "bad_speculation", "topdown", METRIC_SLOTS, "1 - frontend - backend - retiring",
	  true, 0.15, MISPREDICT },
	{ "backend", "topdown", METRIC_SLOTS, "TOPDOWN_BE_BOUND.ALL / slots",
	  true, 0.1, "MEM_LOAD_UOPS_RETIRED.DRAM_HIT" },
	{ "retiring", "topdown", METRIC_SLOTS, "TOPDOWN_RETIRING.ALL / slots", true, 0, NULL },
	{ "core_bound", "memory", METRIC_SLOTS, "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS / slots",
	  false, 0, NULL },
	{ "dram_stalls", "memory", METRIC_CYCLES, "MEM_BOUND_STALLS.LOAD_DRAM_HIT / cycles",
	  false, 0.1, "MEM_LOAD_UOPS_RETIRED.DRAM_HIT" },
	{},
};

#define ZEN2_DRAM "ls_refills_from_sys.ls_mabresp_lcl_dram+ls_mabresp_rmt_dram"
#define ZEN3_DRAM "ls_dmnd_fills_from_sys.mem_io_local+mem_io_remote"
#define ZEN4_DRAM "ls_dmnd_fills_from_sys.dram_io_near+dram_io_far"
#define ZEN_FRONTEND "de_no_dispatch_per_slot.no_ops_from_frontend"

static const struct vendor_event early_zen_events[] = {
	{ "de_dis_uop_queue_empty_di0", 0xa9, 0 },
	{ "ex_ret_brn_misp", 0xc3, 0 },
	{},
};

/* They have no events for slots. On Zen, "cache-misses" is of the L2. */
static const struct metric_def early_zen[] = {
	MPKI("branch", "basic", "branch-misses"),
	MPKI("l2", "basic", "cache-misses"),
	{ "frontend_stalls", "topdown", METRIC_CYCLES, "de_dis_uop_queue_empty_di0 / cycles",
	  false, 0.2, "de_dis_uop_queue_empty_di0" },
	{},
};

static const struct vendor_event zen2_events[] = { { ZEN2_DRAM, 0x4843, 0 }, {} };
static const struct metric_def zen2[] = { MPKI("dram", "memory", ZEN2_DRAM), {} };
static const struct vendor_event zen3_events[] = { { ZEN3_DRAM, 0x4843, 0 }, {} };
static const struct metric_def zen3[] = { MPKI("dram", "memory", ZEN3_DRAM), {} };

static const struct vendor_event zen_events[] = {
	{ ZEN_FRONTEND, 0x1000001a0, 0 },
	{ "de_no_dispatch_per_slot.backend_stalls", 0x100001ea0, 0 },
	{ "de_src_op_disp.all", 0x07aa, 0 },
	{ "ex_ret_ops", 0xc1, 0 },
	{ "ex_ret_brn_misp", 0xc3, 0 },
	{ "ex_no_retire.load_not_complete", 0xa2d6, 0 },
	{ "ex_no_retire.not_complete", 0x02d6, 0 },
	{ ZEN4_DRAM, 0x4843, 0 },
	{},
};

static const struct metric_def zen[] = {
	MPKI("branch", "basic", "branch-misses"),
	MPKI("l2", "basic", "cache-misses"),
	MPKI("dram", "basic", ZEN4_DRAM),
	{ "frontend", "topdown", METRIC_SLOTS, ZEN_FRONTEND " / slots", true, 0.15, ZEN_FRONTEND },
	{ "bad_speculation", "topdown", METRIC_SLOTS, "(de_src_op_disp.all - ex_ret_ops) / slots",
	  true, 0.15, "ex_ret_brn_misp" },
	{ "backend", "topdown", METRIC_SLOTS, "de_no_dispatch_per_slot.backend_stalls / slots",
	  true, 0.2, ZEN4_DRAM },
	{ "retiring", "topdown", METRIC_SLOTS, "ex_ret_ops / slots", true, 0, NULL },
	/* As the remainder, it leaves a counter to the NMI watchdog. */
	{ "smt_contention", "topdown", METRIC_SLOTS,
	  "1 - frontend - bad_speculation - backend - retiring", true, 0, NULL },
	{ "memory_bound", "memory", METRIC_SLOTS,
	  "backend * ex_no_retire.load_not_complete / ex_no_retire.not_complete",
	  true, 0.2, ZEN4_DRAM },
	{ "core_bound", "memory", METRIC_SLOTS, "backend - memory_bound", true, 0, NULL },
	{},
};

static const struct metric_def zen4[] = { TERM("slots", "6 * cycles"), {} };
static const struct metric_def zen5[] = { TERM("slots", "8 * cycles"), {} };

const struct model x86_models[] = {
	{ "skylake", { core_events, skylake_events },
	  { core_basics, skylake, stalls_on_memory }, true },
	{ "icelake", { core_events, icelake_events },
	  { core_basics, icelake, stalls_on_memory }, true },
	{ "goldencove", { core_events, goldencove_events }, { core_basics, goldencove }, true },
	{ "gracemont", { gracemont_events }, { core_basics, gracemont }, true },
	{ "zen2", { early_zen_events, zen2_events }, { early_zen, zen2 }, false },
	{ "zen3", { early_zen_events, zen3_events }, { early_zen, zen3 }, false },
	{ "zen4", { zen_events }, { zen4, zen }, false },
	{ "zen5", { zen_events }, { zen5, zen }, false },
	{},
};

/* clang-format on */
