/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a comparison, and --fail-above if it is given, into an exit status. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_GATE_H
#define SCHEDFLOW_ANALYSIS_COMPARE_GATE_H

#include "analysis/compare/comparison.h"

#define EXIT_REGRESSION 1

struct gate {
	bool is_set;
	double percent;
	const char *measure_name; /* NULL: all that the verdict rests on */
	enum measure measure; /* set by gate_find_measure() */
};

int gate_find_measure(struct gate *gate, const struct own_figures *figures);

/* Whether it is only for their noise that the runs neither pass nor fail. */
bool gate_needs_runs(const struct gate *gate,
		     const struct comparison *comparison);

/* Returns 0, EXIT_REGRESSION or EXIT_ERROR, and says why on stderr. */
int gate_check(const struct gate *gate, const struct comparison *comparison);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_GATE_H */
