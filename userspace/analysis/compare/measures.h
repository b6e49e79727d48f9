/* SPDX-License-Identifier: GPL-2.0 */
/* The figures that are taken from each run, for each row. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_MEASURES_H
#define SCHEDFLOW_ANALYSIS_COMPARE_MEASURES_H

#include <schedflow/tables.h>
#include <stdbool.h>

#include "reader/recording/metrics.h"

enum measure {
	M_ELAPSED,
	M_METRIC, /* the first of the benchmark's own figures */
	M_MEAN = M_METRIC + MAX_METRICS,
	M_P99,
	M_TAIL,
	M_TOTAL_DELAY,
	M_DELAY,
	M_WAKEUP,
	M_WAKEUP_P99,
	M_SWITCHES,
	M_WAKEUPS,
	M_ACTIVATION,
	M_RUN_TIME,
	M_ENERGY,

	/* The scheduler's decisions. Each is left out where it is zero throughout. */
	FIRST_DECISION,
	M_THROTTLED = FIRST_DECISION,
	M_WASTED_SHARE,
	M_MIGRATIONS,
	M_MIGRATED,
	M_BY_DISTANCE,
	M_BY_REASON = M_BY_DISTANCE + SF_NR_DISTANCES,
	M_BY_OUTCOME = M_BY_REASON + SF_NR_REASONS,
	M_BY_LANDING = M_BY_OUTCOME + SF_NR_OUTCOMES,
	M_DELAYED = M_BY_LANDING + SF_NR_LANDINGS,
	M_COLUMNS, /* those that tables.h names; some places are unused */

	/* Performance counters, which are likewise left out where they are zero. */
	FIRST_COUNTER = M_COLUMNS + 2 * SF_NR_TABLES,
	M_IPC_WARM = FIRST_COUNTER,
	M_IPC_COLD,
	M_IPC, /* up to M_LOST, they are named as the metrics are */
	M_LOST = M_IPC + 19, /* by enum loss_cause */
	M_EVENTS = M_LOST + 2, /* each warm, and then cold */
	NR_TESTED_MEASURES = M_EVENTS + 2 * SF_MAX_EVENTS,

	/* These only order the rows, explain a change, or lead to a warning. */
	M_WEIGHT = NR_TESTED_MEASURES,
	M_EDGE_SHARE,
	M_BYTES, /* of the messages along a path */
	M_SLICE,
	M_TASKS,
	M_NICE,
	M_ALLOWED_CPUS,
	M_CPUS, /* of the machine */
	M_POLICY,
	M_FOREIGN_SHARE,
	M_PROBE_SHARE,
	NR_MEASURES
};

enum direction {
	NEUTRAL,
	LOWER_IS_BETTER,
	HIGHER_IS_BETTER,
};

struct measure_kind {
	const char
		*name; /* in JSON, and for --measure; NULL in an unused place */
	const char *title;
	enum unit unit;
	enum direction direction;
	bool is_total; /* is taken per second, unless the runs went to their end */
	enum sf_table_id table; /* these two are for M_COLUMNS */
	const struct sf_column *column;
};

/* Constant once main() runs. */
extern struct measure_kind measure_kinds[NR_TESTED_MEASURES];

static inline bool is_own_figure(enum measure measure)
{
	return measure >= M_METRIC && measure < M_MEAN;
}

/* It rests on the slowest samples alone. */
static inline bool is_tail(enum measure measure)
{
	return measure == M_TAIL ||
	       measure_kinds[measure].unit == UNIT_PERCENTILE;
}

int measure_parse(const char *name, enum measure *measure);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_MEASURES_H */
