/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of a comparison, matched across runs by their roles' names. They
 * keep only moments, so memory does not grow with the number of runs.
 */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_ROWS_H
#define SCHEDFLOW_ANALYSIS_COMPARE_ROWS_H

#include "analysis/compare/measures.h"
#include "analysis/compare/stats.h"
#include "reader/recording/snapshot.h"
#include "util/map.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES
};

struct series {
	struct moments sides[NR_SIDES];
};

enum row_kind {
	ROW_WHOLE, /* all traced tasks */
	ROW_FLOW,
	ROW_EDGE,
	ROW_ROLE,
};

/* What a part of a row's time was spent on. Compared as bytes. */
struct cause_key {
	const struct row *row;
	const struct row *role;
	const struct row *culprit; /* NULL for a state that has none */
	__u32 hop;
	__u16 state; /* enum sf_state */
	__u16 cause; /* enum sf_cause, in one of SF_FLOW_STATES or for interrupts */
};

/* Which of a row's figures its causes add up to. */
enum cause_part {
	OF_MEAN = ALL_SAMPLES, /* M_MEAN or M_DELAY */
	OF_TAIL = TAIL,
	OF_TOTAL, /* M_TOTAL_DELAY */
	NR_CAUSE_PARTS
};

struct cause {
	struct cause_key key;
	struct series parts[NR_CAUSE_PARTS];
	struct cause *next;
};

/* The waits of a role or a hop that began in one queue, or else met one fate. */
struct rule {
	const struct row *queue; /* NULL for a fate */
	enum sf_fate fate;
	__u32 hop;
	struct rule_sums {
		__u64 count, ns, depths, depth_sum;
	} sides[NR_SIDES]; /* of all runs */
};

/* Compared as bytes. */
struct path {
	enum row_kind kind;
	enum sf_flow_kind flow_kind;
	size_t nr_roles;
	const struct row *roles[SF_MAX_PATH];
};

struct row {
	struct path path; /* a role's has only its kind */
	char *name; /* of a role */
	__u32 id; /* of a role; the same in all runs only for the fixed ones */
	size_t seen[NR_SIDES]; /* in how many runs */
	bool is_traced; /* of a role, in any run */
	bool is_frequent; /* of an edge, in any run */
	bool is_leading; /* of a flow */
	bool is_housekeeping; /* the kernel's, or schedflow's own */
	size_t backlogged[NR_SIDES]; /* of a flow: in how many runs */
	struct series series[NR_MEASURES];
	struct cause *causes;
	struct rule *rules;
	size_t nr_rules;
};

/* Starts zeroed. */
struct rows {
	struct row whole;
	bool leaves_out_housekeeping; /* from @whole */
	struct row **items; /* all the others */
	size_t count;
	struct map by_name, by_path, causes; /* they own what they hold */
};

void rows_free(struct rows *rows);

/* Each finds, or else adds. */
struct row *rows_role(struct rows *rows, const struct role *role);
struct row *rows_path(struct rows *rows, const struct path *path);
struct cause *rows_cause(struct rows *rows, struct row *row,
			 const struct cause_key *key);

/* Appends the row's name or path. */
void row_title(struct buffer *text, const struct row *row);

static inline double series_delta(const struct series *series)
{
	return series->sides[AFTER].mean - series->sides[BEFORE].mean;
}

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_ROWS_H */
