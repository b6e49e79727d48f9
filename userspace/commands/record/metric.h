/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the benchmark's own figures in its output. */
#ifndef SCHEDFLOW_COMMANDS_RECORD_METRIC_H
#define SCHEDFLOW_COMMANDS_RECORD_METRIC_H

#include <regex.h>
#include <stdbool.h>

#include "commands/record/reading.h"
#include "reader/recording/metrics.h"

#define NR_STREAMS 2 /* stdout and stderr */

/* What to make of several lines that match, as of several threads or tests. */
enum combine {
	COMBINE_LAST,
	COMBINE_MOST,
	COMBINE_MEAN,
	COMBINE_HARMONIC,
	COMBINE_GEOMETRIC,
};

/* What --metric and the options after it say. All but @pattern may be NULL. */
struct metric_request {
	const char *pattern;
	const char *heading;
	const char *name;
	const char *unit;
	const char *better;
	/* Only a known benchmark has these. */
	enum combine combine;
	const char *restart; /* matches the first of the lines to combine */
};

/* The lines under a heading, up to the first that matches. */
struct section {
	bool is_open;
	size_t indent; /* of the heading */
	bool is_indented; /* so it ends where that does */
	char unit[UNIT_SIZE]; /* that the heading names */
};

struct metric {
	const struct metric_request *request;
	regex_t pattern, heading, restart;
	struct section sections[NR_STREAMS];
	struct reading reading; /* of the last line that matched */
	double combined; /* of the lines so far */
	size_t nr_combined;
	char *fault; /* why there is no reading, or NULL */
};

struct metrics {
	struct metric items[MAX_METRICS];
	size_t count;
	struct buffer lines[NR_STREAMS]; /* those that have not ended yet */
};

/* Adds what a recording keeps of them to @info. */
void metrics_describe(const struct metric_request *requests, size_t count,
		      struct pairs *info);

/* @metrics has to be zero. Free it in any case. */
int metrics_compile(struct metrics *metrics,
		    const struct metric_request *requests, size_t count);
void metrics_free(struct metrics *metrics);

/* A relay_look_fn whose context is a struct metrics. */
void metrics_search(void *context, int stream, const char *text, size_t size);

/* The output has ended. Adds the values and units, or the faults, to @info. */
void metrics_finish(struct metrics *metrics, struct pairs *info);

#endif /* SCHEDFLOW_COMMANDS_RECORD_METRIC_H */
