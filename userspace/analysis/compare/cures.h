/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a cause to the knob that may remove it. A cure is only worth a try: nothing is
 * known of it until bench has run it.
 */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_CURES_H
#define SCHEDFLOW_ANALYSIS_COMPARE_CURES_H

#include "analysis/compare/comparison.h"

/* All text is escaped and allocated. */
struct cure {
	char *knob; /* as in "slice:700us" */
	char *setting; /* for --under: the side's own, with the knob */
	char *why;
};

struct cures {
	enum side side; /* that they are for */
	struct cure *items; /* those of the largest cause first */
	size_t count;
};

/* For what one side waits longer than the other. None if the two are alike. */
struct cures cures_of_change(const struct comparison *comparison);

/* For all that the first side waits, whose setting is @base. */
struct cures cures_of_waits(const struct comparison *comparison,
			    const char *base);
void cures_free(struct cures *cures);

/* recipes.c. Each result is allocated. */

/* What follows --under to get the conditions of that side again. */
char *setting_of(const struct comparison *comparison, enum side side);

/* @base with the part @knob, in place of any part that would contradict it. */
char *setting_with(const char *base, const char *knob);

/* The command that runs @count settings against that side's own. */
char *bench_command_for(const struct comparison *comparison, enum side side,
			const struct cure *cures, size_t count);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_CURES_H */
