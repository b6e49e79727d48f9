// SPDX-License-Identifier: GPL-2.0
/*
 * The cost of a hop. Each round runs every way of tracing, and what tracing adds
 * is taken within the round, so that a CPU that warms up or slows down cancels out.
 */
#include <stdio.h>

#include "commands/check/cost.h"
#include "commands/check/trial.h"
#include "util/message.h"
#include "util/sort.h"
#include "views/report/table.h"

static int time_hop(int cpu, enum tracing tracing, double *ns)
{
	const struct script script = { PLOT_HOPS, SF_PIPE, { cpu, cpu } };
	struct trial trial = {};
	int result = trial_run(&trial, &script, tracing);

	snapshot_free(&trial.snapshot);
	if (result)
		return -1;
	if (trial.truth.error)
		return fail("cannot time a hop: %s",
			    strerror(trial.truth.error));
	*ns = (double)trial.truth.ns / (double)trial.truth.count;
	return 0;
}

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Adds the median, and the range of the middle half. Sorts @values. */
static void add_spread(struct table *table, double *values, size_t count)
{
	char text[64];

	ARRAY_SORT(values, count, compare_doubles);
	snprintf(text, sizeof(text), "%.0f",
		 (values[(count - 1) / 2] + values[count / 2]) / 2);
	table_text(table, text);
	snprintf(text, sizeof(text), "%.0f to %.0f", values[count / 4],
		 values[count - 1 - count / 4]);
	table_text(table, text);
}

int check_cost(int cpu, size_t rounds)
{
	static const char *const names[NR_TRACINGS] = { "none", "default",
							"--wakeups-only" };
	static const struct column columns[] = {
		{ "tracing", COLUMN_NAME },	  { "hop_ns", COLUMN_FIGURE },
		{ "middle half", COLUMN_FIGURE }, { "added_ns", COLUMN_FIGURE },
		{ "middle half", COLUMN_FIGURE }, {},
	};
	double hop_ns[NR_TRACINGS][MOST_ROUNDS] = {};
	double added_ns[NR_TRACINGS][MOST_ROUNDS] = {};
	struct table table;

	for (size_t round = 0; round < rounds; round++) {
		/* Each way comes first in turn. */
		for (size_t i = 0; i < NR_TRACINGS; i++) {
			enum tracing way = (round + i) % NR_TRACINGS;

			if (time_hop(cpu, way, &hop_ns[way][round]))
				return -1;
		}
		for (size_t way = 0; way < NR_TRACINGS; way++)
			added_ns[way][round] =
				hop_ns[way][round] - hop_ns[TRACING_OFF][round];
	}

	printf("\nCost of a hop: a byte over a pipe and a switch, on CPU %d; medians of %zu rounds\n",
	       cpu, rounds);
	table_start(&table, columns);
	for (size_t way = 0; way < NR_TRACINGS; way++) {
		table_text(&table, names[way]);
		add_spread(&table, hop_ns[way], rounds);
		if (way == TRACING_OFF) {
			table_text(&table, "-");
			table_text(&table, "-");
		} else {
			add_spread(&table, added_ns[way], rounds);
		}
	}
	table_finish(&table);
	return 0;
}
