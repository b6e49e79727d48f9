/* SPDX-License-Identifier: GPL-2.0 */
/* Orders the causes of a change, and puts them in words. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_CAUSES_H
#define SCHEDFLOW_ANALYSIS_COMPARE_CAUSES_H

#include "analysis/compare/comparison.h"

struct ranked_cause {
	const struct cause_key *key;
	const struct series *series;
	double delta;
};

struct ranked_causes {
	struct ranked_cause *items; /* allocated; the largest change first */
	size_t count;
};

static inline bool has_causes(enum measure measure)
{
	return measure == M_MEAN || measure == M_TAIL || measure == M_DELAY ||
	       measure == M_TOTAL_DELAY;
}

/* Empty for a measure that has none. */
struct ranked_causes causes_of(const struct row *row, enum measure measure);

/* Whose time that is: "scheduler", "program", "kernel" or "tracing". */
const char *cause_owner(const struct cause_key *key);

/* What lay behind a backlog, a pause, a late timer or an interrupted run; or NULL. */
const char *cause_name(const struct cause_key *key);

/*
 * Appends what the time went to, and what the recordings show to have changed
 * about the waiting role and its culprit. The names of those factors go to
 * @factors, unless it is NULL.
 */
void describe_cause(struct buffer *text, const struct comparison *comparison,
		    const struct cause_key *key, struct lines *factors);

/* The ways in which a role's tasks can be set up differently. */
struct trait {
	enum measure measure;
	const char *name;
	const char *title;
};

#define NR_TRAITS 4
extern const struct trait traits[NR_TRAITS];

/* Returns whether the trait changed, and then fills in its two values. */
bool trait_changed(const struct comparison *comparison, const struct row *role,
		   const struct trait *trait, struct figure values[NR_SIDES]);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_CAUSES_H */
