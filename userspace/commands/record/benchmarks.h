/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmarks whose figures are found without --metric. */
#ifndef SCHEDFLOW_COMMANDS_RECORD_BENCHMARKS_H
#define SCHEDFLOW_COMMANDS_RECORD_BENCHMARKS_H

#include "commands/record/metric.h"

#define MAX_KNOWN_FIGURES 3

struct benchmark {
	const char *name; /* runs of the same name have the same figures */
	const char *command; /* matches it, without its folder */
	struct metric_request figures[MAX_KNOWN_FIGURES + 1];
};

/* Also behind a program such as taskset. May return NULL. */
const struct benchmark *benchmark_of(char *const *command);

#endif /* SCHEDFLOW_COMMANDS_RECORD_BENCHMARKS_H */
