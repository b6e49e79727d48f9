/* SPDX-License-Identifier: GPL-2.0 */
/* --fail-above: turns a comparison into an exit status. */
#ifndef SCHEDFLOW_COMPARE_GATE_H
#define SCHEDFLOW_COMPARE_GATE_H

#include "compare/comparison.h"

#define EXIT_REGRESSION 1

struct gate {
	bool is_set;
	double percent;
	bool has_measure; /* otherwise it watches all that the verdict rests on */
	enum measure measure;
};

int gate_parse_percent(struct gate *gate, const char *text);
int gate_parse_measure(struct gate *gate, const char *text);

/* Returns 0, EXIT_REGRESSION or EXIT_ERROR, and says why on stderr. */
int gate_check(const struct gate *gate, const struct comparison *comparison);

#endif /* SCHEDFLOW_COMPARE_GATE_H */
