/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a figure changed by more than noise. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_JUDGE_H
#define SCHEDFLOW_ANALYSIS_COMPARE_JUDGE_H

#include "analysis/compare/comparison.h"

enum outcome {
	UNMEASURED, /* in some run, or not comparable */
	UNTESTED, /* a side has one run */
	NOISE,
	TINY, /* more than noise, but under 1% */
	/* From here on, it changed. */
	BETTER,
	WORSE,
	HIGHER,
	LOWER,
	NR_OUTCOMES
};

extern const char *const outcome_names[NR_OUTCOMES];

struct change {
	double before, after, delta;
	double margin; /* of the confidence interval around @delta, if tested */
	double resolution; /* the part of that which is no noise */
	enum outcome outcome;
};

static inline bool has_changed(struct change change)
{
	return change.outcome >= BETTER;
}

/* Whether each run of both sides gave the figure. */
bool is_measured(const struct comparison *comparison, const struct row *row,
		 enum measure measure);

/* The verdict rests on these figures alone. */
bool has_say(const struct comparison *comparison, const struct row *row,
	     enum measure measure);

/* Whether a flow took another share of its first edge's wakeups. */
bool share_moved(const struct comparison *comparison, const struct row *flow);

enum direction direction_of(const struct comparison *comparison,
			    enum measure measure);

/* Tests a series of @measure whose sides are complete. */
struct change change_between(const struct comparison *comparison,
			     const struct series *series, enum measure measure,
			     struct level *level);

/* Tests a figure at @level; with NULL, at its share of the ERROR_RATE. */
struct change change_of(const struct comparison *comparison,
			const struct row *row, enum measure measure,
			struct level *level);

/* Its interval stands alone, and decides nothing. */
struct change item_change(const struct comparison *comparison,
			  const struct item *item);

/* The furthest that any of the row's figures got. */
enum outcome outcome_of_row(const struct comparison *comparison,
			    const struct row *row);

/* For what only explains: whether it moved clearly, and by @least or more. */
bool differs_by(const struct comparison *comparison, const struct row *row,
		enum measure measure, double least);

/* The row whose causes are given first. */
const struct row *leading_row(const struct comparison *comparison);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_JUDGE_H */
