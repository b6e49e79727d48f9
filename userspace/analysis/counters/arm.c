// SPDX-License-Identifier: GPL-2.0
/* Arm and Ampere. Codes are those of perf's event lists, and no event is precise. */
#include <stddef.h>

#include "analysis/counters/models.h"

/* clang-format off */

static const struct vendor_event common_events[] = {
	{ "L1D_CACHE_REFILL", 0x03, 0 },
	{ "BR_MIS_PRED", 0x10, 0 },
	{ "L2D_CACHE_REFILL", 0x17, 0 },
	{ "STALL_FRONTEND", 0x23, 0 },
	{ "STALL_BACKEND", 0x24, 0 },
	{ "LL_CACHE_MISS_RD", 0x37, 0 },
	{ "OP_RETIRED", 0x3a, 0 },
	{ "OP_SPEC", 0x3b, 0 },
	{ "STALL_SLOT_BACKEND", 0x3d, 0 },
	{ "STALL_SLOT_FRONTEND", 0x3e, 0 },
	{ "STALL_SLOT", 0x3f, 0 },
	{ "STALL_BACKEND_MEM", 0x4005, 0 },
	{},
};

static const struct metric_def basics[] = {
	/* The kernel refuses the generic event where a PMU lacks it. */
	MPKI("branch", "basic", "BR_MIS_PRED"),
	MPKI("l1d", "basic", "L1D_CACHE_REFILL"),
	MPKI("l2", "basic", "L2D_CACHE_REFILL"),
	{},
};

/*
 * Each core gives its slots, those that an erratum adds to the stalls, and the
 * shares that mispredictions take from the front end and the back end.
 */
static const struct metric_def by_slots[] = {
	TERM("issued", "1 - (STALL_SLOT - erratum) / slots"),
	{ "frontend", "topdown", METRIC_SLOTS,
	  "(STALL_SLOT_FRONTEND - erratum) / slots - frontend_flush",
	  false, 0.15, "STALL_SLOT_FRONTEND" },
	{ "bad_speculation", "topdown", METRIC_SLOTS,
	  "(1 - OP_RETIRED / OP_SPEC) * issued + frontend_flush + backend_flush",
	  false, 0.15, "BR_MIS_PRED" },
	{ "backend", "topdown", METRIC_SLOTS, "STALL_SLOT_BACKEND / slots - backend_flush",
	  false, 0.2, "STALL_SLOT_BACKEND" },
	{ "retiring", "topdown", METRIC_SLOTS, "OP_RETIRED / OP_SPEC * issued", false, 0, NULL },
	{ "l2_miss_stalls", "memory", METRIC_CYCLES, "STALL_BACKEND_MEM / cycles",
	  false, 0.1, "L2D_CACHE_REFILL" },
	MPKI("llc", "memory", "LL_CACHE_MISS_RD"),
	{},
};

static const struct metric_def pmuv3[] = {
	TERM("slots", "width * cycles"), TERM("erratum", "0"),
	TERM("frontend_flush", "0"), TERM("backend_flush", "0"),
	{},
};

static const struct metric_def n2_before_r0p3[] = {
	TERM("slots", "5 * cycles"), TERM("erratum", "cycles"),
	TERM("frontend_flush", "BR_MIS_PRED / cycles"),
	TERM("backend_flush", "3 * BR_MIS_PRED / cycles"),
	{},
};

static const struct metric_def n2[] = {
	TERM("slots", "5 * cycles"), TERM("erratum", "0"),
	TERM("frontend_flush", "BR_MIS_PRED / cycles"),
	TERM("backend_flush", "3 * BR_MIS_PRED / cycles"),
	{},
};

static const struct metric_def v1[] = {
	TERM("slots", "8 * cycles"), TERM("erratum", "0"),
	TERM("frontend_flush", "4 * BR_MIS_PRED / cycles"), TERM("backend_flush", "0"),
	{},
};

static const struct metric_def v2[] = {
	TERM("slots", "8 * cycles"), TERM("erratum", "0"),
	TERM("frontend_flush", "BR_MIS_PRED / cycles"),
	TERM("backend_flush", "3 * BR_MIS_PRED / cycles"),
	{},
};

/* For cores without events for slots. */
static const struct metric_def by_cycles[] = {
	{ "frontend_stalls", "topdown", METRIC_CYCLES, "STALL_FRONTEND / cycles",
	  false, 0.2, "STALL_FRONTEND" },
	{ "backend_stalls", "topdown", METRIC_CYCLES, "STALL_BACKEND / cycles",
	  false, 0.2, "STALL_BACKEND" },
	MPKI("llc", "memory", "LL_CACHE_MISS_RD"),
	{},
};

static const struct vendor_event ampereone_events[] = {
	{ "STALL_BACKEND_CACHE", 0xd20d, 0 },
	{ "STALL_BACKEND_TLB", 0xd20e, 0 },
	{},
};

static const struct vendor_event ampereonex_events[] = {
	{ "STALL_BACKEND_CACHE", 0xd20d, 0 },
	{ "STALL_BACKEND_TLB", 0x8167, 0 },
	{},
};

/* An erratum spoils the front end's own events. */
static const struct metric_def ampereone[] = {
	TERM("slots", "4 * cycles"),
	{ "frontend", "topdown", METRIC_SLOTS, "1 - bad_speculation - backend - retiring",
	  false, 0.15, "cycles" },
	{ "bad_speculation", "topdown", METRIC_SLOTS, "(OP_SPEC - OP_RETIRED) / slots",
	  false, 0.15, "BR_MIS_PRED" },
	{ "backend", "topdown", METRIC_SLOTS, "STALL_SLOT_BACKEND / slots",
	  false, 0.2, "STALL_SLOT_BACKEND" },
	{ "retiring", "topdown", METRIC_SLOTS, "OP_RETIRED / slots", false, 0, NULL },
	{ "memory_stalls", "memory", METRIC_CYCLES,
	  "(STALL_BACKEND_CACHE + STALL_BACKEND_TLB) / cycles", false, 0.2, "L1D_CACHE_REFILL" },
	{ "l2_miss_stalls", "memory", METRIC_CYCLES, "STALL_BACKEND_MEM / cycles",
	  false, 0.1, "L2D_CACHE_REFILL" },
	{},
};

static const struct vendor_event a53_events[] = {
	{ "OTHER_IQ_DEP_STALL", 0xe0, 0 },
	{ "IC_DEP_STALL", 0xe1, 0 },
	{ "IUTLB_DEP_STALL", 0xe2, 0 },
	{ "LD_DEP_STALL", 0xe7, 0 },
	{ "ST_DEP_STALL", 0xe8, 0 },
	{},
};

/* Estimates from its own stall events; Arm has no method for this core. */
static const struct metric_def a53[] = {
	{ "frontend_stalls", "topdown", METRIC_CYCLES,
	  "(IC_DEP_STALL + IUTLB_DEP_STALL + OTHER_IQ_DEP_STALL) / cycles",
	  false, 0.2, "IC_DEP_STALL" },
	{ "memory_stalls", "memory", METRIC_CYCLES, "(LD_DEP_STALL + ST_DEP_STALL) / cycles",
	  false, 0.2, "L2D_CACHE_REFILL" },
	{},
};

const struct model arm_models[] = {
	{ "neoverse-n1", { common_events }, { basics, by_cycles }, false },
	{ "neoverse-n2-early", { common_events }, { basics, n2_before_r0p3, by_slots }, false },
	{ "neoverse-n2", { common_events }, { basics, n2, by_slots }, false },
	{ "neoverse-v1", { common_events }, { basics, v1, by_slots }, false },
	{ "neoverse-v2", { common_events }, { basics, v2, by_slots }, false },
	{ "ampereone", { common_events, ampereone_events }, { basics, ampereone }, false },
	{ "ampereonex", { common_events, ampereonex_events }, { basics, ampereone }, false },
	{ "cortex-a53", { common_events, a53_events }, { basics, a53 }, false },
	{ "cortex-a72", { common_events }, { basics }, false },
	{ "pmuv3-slots", { common_events }, { basics, pmuv3, by_slots }, false },
	{ "pmuv3", { common_events }, { basics, by_cycles }, false },
	{},
};

/* clang-format on */
