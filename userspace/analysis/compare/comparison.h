/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two sides of recordings, compared with the run as the unit. runs.c admits each
 * recording and collect.c adds it to the rows; then judge.c says what differs,
 * verdict.c what that comes to, causes.c and accounts.c why, and notes.c what else the reader
 * has to know.
 *
 * For example, a flow's mean is 10, 11 and 12 us in three runs, and 20, 21 and
 * 22 us in three others. That is one row with three values a side, however many
 * samples each run had. The difference of 10 us is judged against their spread.
 */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_COMPARISON_H
#define SCHEDFLOW_ANALYSIS_COMPARE_COMPARISON_H

#include "analysis/compare/accounts.h"
#include "analysis/compare/figures.h"
#include "analysis/compare/rows.h"
#include "reader/recording/reader.h"

/* The chance that a setting, compared with itself, shows any difference. */
#define ERROR_RATE 0.05

#define MAX_HEADLINE_FLOWS 3
#define LEAST_HEADLINE_WEIGHT 0.1 /* of the top flow's */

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
	char *name; /* of the side */
	struct run *items;
	size_t count;
	size_t nr_failed; /* and so not among those */
	struct time_range since,
		until; /* where the runs' windows came to lie */
	size_t nr_dominated; /* by one path */
	char *undominated; /* why the last of the others was not */
	size_t nr_backlogged;
	struct buffer backlog; /* the evidence in the last of those */
	size_t nr_deciding; /* made with --decisions */
	size_t nr_lossy;
	size_t nr_gappy; /* so lossy that a leading flow could be missing */
	struct pairs losses; /* the names of the counters */
};

/* What the verdict rests on: the first of these that was measured. */
enum basis {
	BY_OWN_FIGURES,
	BY_WORKLOAD, /* its elapsed time and its flows */
	BY_WAITS,
};

enum verdict {
	VERDICT_INCONCLUSIVE,
	VERDICT_SAME,
	VERDICT_BETTER,
	VERDICT_WORSE,
	VERDICT_MIXED,
	NR_VERDICTS
};

struct comparison {
	struct runs sides[NR_SIDES];
	struct pairs options; /* those of the first run, and so of all */
	struct window window;
	bool to_the_end; /* otherwise totals are per second */
	struct own_figures figures;
	struct rows rows; /* heaviest first, once judged */
	struct accounts accounts;

	/* Set by comparison_judge(). */
	char *why_not_flows; /* NULL if it rests on flows */
	const struct row *flows[MAX_HEADLINE_FLOWS];
	size_t nr_flows;
	enum basis basis;
	bool elapsed_is_set; /* by the command, which only marks time */
	struct level *verdict_level, *major_level, *minor_level, *plain_level;

	enum measure explained; /* from explained_measure() */

	/* Set by comparison_decide(). Of the last two, an inconclusive one has one. */
	enum verdict verdict;
	bool is_flawed; /* the recordings are at fault for that */
	const char *doubt; /* which no further run would lift */
	size_t runs_needed; /* of each side */

	/* Set by comparison_annotate(). */
	bool knows_all_conditions;
	struct lines changed;
	struct lines warnings;
};

struct comparison_request {
	char *const *paths[NR_SIDES];
	size_t nr_paths[NR_SIDES];
	size_t nr_failed[NR_SIDES]; /* runs that are not among the paths */
	struct lines better; /* see own_figures_direct() */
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
			const struct recording *recording,
			const double own_figures[MAX_METRICS]);
void comparison_name_sides(struct comparison *comparison);
void comparison_judge(struct comparison *comparison, size_t nr_comparisons);
void comparison_decide(struct comparison *comparison);
void comparison_annotate(struct comparison *comparison);

/* Noise cannot be told from one run. */
static inline bool can_be_tested(const struct comparison *comparison)
{
	return comparison->sides[BEFORE].count > 1 &&
	       comparison->sides[AFTER].count > 1;
}

/* Whether @count of a side's runs are half of them or more. */
static inline bool is_usual(const struct runs *runs, size_t count)
{
	return 2 * count >= runs->count;
}

/* A backlog hides a part of the flow's time on that side. */
static inline bool is_understated(const struct comparison *comparison,
				  const struct row *row, enum side side)
{
	return is_usual(&comparison->sides[side], row->backlogged[side]);
}

static inline const char *side_info(const struct comparison *comparison,
				    enum side side, const char *name,
				    const char *fallback)
{
	return pairs_get(&comparison->sides[side].items[0].info, name,
			 fallback);
}

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_COMPARISON_H */
