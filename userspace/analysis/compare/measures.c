// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <string.h>

#include "analysis/compare/measures.h"
#include "util/message.h"

#define AS_DISTANCE(id, name)                                                 \
	[M_BY_DISTANCE + (id)] = { "moves_" name, "moves: " name, UNIT_COUNT, \
				   NEUTRAL, true },
#define AS_REASON(id, name)                                          \
	[M_BY_REASON + (id)] = { "moves_by_" name, "moves by " name, \
				 UNIT_COUNT, NEUTRAL, true },
#define AS_OUTCOME(id, name) \
	[M_BY_OUTCOME + (id)] = { "woken_" name, "woken: " name, UNIT_SHARE },
#define AS_LANDING(id, name) \
	[M_BY_LANDING + (id)] = { "landed_" name, "landed: " name, UNIT_SHARE },

#define METRIC(name, unit)                       \
	{                                        \
		name, name, unit, NEUTRAL, false \
	}
#define EVENT_WHEN(n, how)                                                     \
	{                                                                      \
		"event" #n "_" how, "event " #n ", " how, UNIT_COUNT, NEUTRAL, \
			true                                                   \
	}
#define OWN(n) METRIC("metric" #n, UNIT_PLAIN)
#define EVENT(n) EVENT_WHEN(n, "warm"), EVENT_WHEN(n, "cold")

struct measure_kind measure_kinds[] = {
	[M_ELAPSED] = { "elapsed", "elapsed", UNIT_TIME, LOWER_IS_BETTER },
	[M_MEAN] = { "mean", "mean", UNIT_TIME, LOWER_IS_BETTER },
	[M_P99] = { "p99", "p99", UNIT_PERCENTILE, LOWER_IS_BETTER },
	[M_TAIL] = { "tail", "slowest 1%", UNIT_TIME, LOWER_IS_BETTER },
	[M_TOTAL_DELAY] = { "total_delay", "total delay", UNIT_TIME,
			    LOWER_IS_BETTER, true },
	[M_DELAY] = { "delay", "mean wait", UNIT_TIME, LOWER_IS_BETTER },
	[M_WAKEUP] = { "wakeup", "wakeup latency", UNIT_TIME, LOWER_IS_BETTER },
	[M_WAKEUP_P99] = { "wakeup_p99", "wakeup p99", UNIT_PERCENTILE,
			   LOWER_IS_BETTER },
	[M_SWITCHES] = { "switches", "switches", UNIT_COUNT, NEUTRAL, true },
	[M_WAKEUPS] = { "wakeups", "wakeups", UNIT_COUNT, NEUTRAL, true },
	[M_MIGRATIONS] = { "migrations", "migrations", UNIT_COUNT, NEUTRAL,
			   true },
	[M_ACTIVATION] = { "activation", "run per wakeup", UNIT_TIME },
	[M_RUN_TIME] = { "run_time", "run time", UNIT_TIME, NEUTRAL, true },
	[M_ENERGY] = { "energy", "energy", UNIT_JOULES, LOWER_IS_BETTER, true },
	[M_THROTTLED] = { "throttled", "throttled", UNIT_TIME, LOWER_IS_BETTER,
			  true },
	[M_WASTED_SHARE] = { "wasted_share", "waits by idle CPU", UNIT_SHARE,
			     LOWER_IS_BETTER },
	[M_MIGRATED] = { "migrated", "share migrated", UNIT_SHARE },
	[M_DELAYED] = { "delayed_dequeue", "delayed dequeue", UNIT_SHARE },
	[M_IPC_WARM] = { "ipc_warm", "ipc, warm", UNIT_PLAIN },
	[M_IPC_COLD] = { "ipc_cold", "ipc, cold", UNIT_PLAIN },
	/* clang-format off */
	[M_METRIC] = OWN(), OWN(2), OWN(3), OWN(4), OWN(5), OWN(6), OWN(7), OWN(8),
	[M_IPC] = METRIC("ipc", UNIT_PLAIN),
	METRIC("branch_mpki", UNIT_PLAIN),
	METRIC("l1d_mpki", UNIT_PLAIN),
	METRIC("l2_mpki", UNIT_PLAIN),
	METRIC("llc_mpki", UNIT_PLAIN),
	METRIC("dram_mpki", UNIT_PLAIN),
	METRIC("frontend", UNIT_SHARE),
	METRIC("bad_speculation", UNIT_SHARE),
	METRIC("backend", UNIT_SHARE),
	METRIC("retiring", UNIT_SHARE),
	METRIC("smt_contention", UNIT_SHARE),
	METRIC("memory_bound", UNIT_SHARE),
	METRIC("core_bound", UNIT_SHARE),
	METRIC("frontend_stalls", UNIT_SHARE),
	METRIC("backend_stalls", UNIT_SHARE),
	METRIC("memory_stalls", UNIT_SHARE),
	METRIC("l2_miss_stalls", UNIT_SHARE),
	METRIC("l3_miss_stalls", UNIT_SHARE),
	METRIC("dram_stalls", UNIT_SHARE),
	[M_LOST] = { "lost_to_migration", "est. lost: moves", UNIT_TIME, LOWER_IS_BETTER, true },
	{ "lost_to_preemption", "est. lost: preempt", UNIT_TIME, LOWER_IS_BETTER, true },
	[M_EVENTS] = EVENT(1), EVENT(2), EVENT(3), EVENT(4), EVENT(5), EVENT(6), EVENT(7), EVENT(8),
	SF_DISTANCES(AS_DISTANCE)
	SF_REASONS(AS_REASON)
	SF_OUTCOMES(AS_OUTCOME)
	SF_LANDINGS(AS_LANDING)
	/* clang-format on */
};

__attribute__((constructor)) static void add_columns(void)
{
	int measure = M_COLUMNS;

	for (int id = 0; id < SF_NR_TABLES; id++) {
		const struct sf_column *column = sf_tables[id].columns;

		for (; column->name; column++) {
			if (!column->measure)
				continue;
			assert(measure < FIRST_COUNTER);
			measure_kinds[measure++] = (struct measure_kind){
				column->measure,
				column->measure_title ?: column->measure,
				column->kind == SF_COLUMN_COUNT ? UNIT_COUNT :
								  UNIT_TIME,
				column->lower_is_better ? LOWER_IS_BETTER :
							  NEUTRAL,
				!column->per,
				id,
				column,
			};
		}
	}
}

int measure_parse(const char *name, enum measure *measure)
{
	struct buffer known = {};

	for (*measure = 0; *measure < NR_TESTED_MEASURES; ++*measure)
		if (!strcmp(measure_kinds[*measure].name ?: "", name))
			return 0;
	for (int i = 0; i < NR_TESTED_MEASURES; i++)
		if (measure_kinds[i].name)
			buffer_printf(&known, "%s%s", i ? ", " : "",
				      measure_kinds[i].name);
	set_error("--measure: '%s' is not one of %s, or a figure's name", name,
		  known.data);
	buffer_free(&known);
	return -1;
}
