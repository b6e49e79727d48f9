/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two sides of recordings, compared with the run as the unit. runs.c admits each
 * recording and collect.c adds it to the rows; then judge.c says what differs,
 * causes.c why, and notes.c what else the reader has to know.
 */
#ifndef SCHEDFLOW_COMPARE_COMPARISON_H
#define SCHEDFLOW_COMPARE_COMPARISON_H

#include "compare/rows.h"
#include "recording/reader.h"

/* The chance that a setting, compared with itself, shows any difference. */
#define ERROR_RATE 0.05

#define MAX_HEADLINE_FLOWS 3

struct run {
	const char *source; /* as in the request */
	char *path; /* escaped */
	struct pairs info;
	__u64 fingerprint;
};

struct time_range {
	__u64 least_ns, most_ns;
};

struct runs {
	struct run *items;
	size_t count;
	struct time_range since,
		until; /* where the runs' windows came to lie */
	size_t nr_dominated; /* by one path */
	char *undominated; /* why the last of the others was not */
	size_t nr_backlogged;
	struct buffer backlog; /* the evidence in the last of those */
	size_t nr_lossy;
	struct pairs losses; /* the names of the counters */
};

struct comparison {
	struct runs sides[NR_SIDES];
	struct pairs options; /* those of the first run, and so of all */
	struct window window;
	bool to_the_end; /* otherwise totals are per second */
	enum direction metric_direction;
	struct rows rows; /* heaviest first, once judged */

	/* Set by comparison_judge(). */
	char *why_not_flows; /* NULL if it rests on flows */
	const struct row *flows[MAX_HEADLINE_FLOWS];
	size_t nr_flows;
	struct level *headline_level, *detail_level, *plain_level;
	const char *verdict;
	struct lines changed;
	struct lines warnings;
};

struct comparison_request {
	char *const *paths[NR_SIDES];
	size_t nr_paths[NR_SIDES];
	const char *better; /* overrides the recordings' */
	struct window window; /* of each run */
	size_t nr_comparisons; /* that share the ERROR_RATE */
};

/* Free @comparison in any case. */
int comparison_make(struct comparison *comparison,
		    const struct comparison_request *request);
void comparison_free(struct comparison *comparison);

/* Returns why a run must not be averaged in, allocated; or NULL. */
char *why_run_failed(const struct recording *recording);

/* The steps of comparison_make(). */
void comparison_collect(struct comparison *comparison, enum side side,
			const struct recording *recording);
void comparison_judge(struct comparison *comparison, size_t nr_comparisons);
void comparison_annotate(struct comparison *comparison);

/* Noise cannot be told from one run. */
static inline bool is_conclusive(const struct comparison *comparison)
{
	return comparison->sides[BEFORE].count > 1 &&
	       comparison->sides[AFTER].count > 1;
}

static inline const char *side_info(const struct comparison *comparison,
				    enum side side, const char *name,
				    const char *fallback)
{
	return pairs_get(&comparison->sides[side].items[0].info, name,
			 fallback);
}

#endif /* SCHEDFLOW_COMPARE_COMPARISON_H */
