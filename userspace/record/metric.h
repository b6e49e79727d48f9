/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the benchmark's own figure in its output. That goes to files in memory
 * and is passed on from there: through a pipe, each write would wake the
 * recorder and add a flow to the recording.
 */
#ifndef SCHEDFLOW_RECORD_METRIC_H
#define SCHEDFLOW_RECORD_METRIC_H

#include <regex.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/memory.h"

struct metric_stream {
	int fd; /* 0 until it is open */
	off_t passed_on;
	struct buffer line; /* the one that has not ended yet */
};

struct metric {
	regex_t pattern;
	bool compiled;
	struct metric_stream streams[2]; /* stdout and stderr */
	bool found;
	double value; /* of the last match */
};

/* @metric has to be zero. Free it in any case. */
int metric_compile(struct metric *metric, const char *pattern);
int metric_open(struct metric *metric);

/* Searches what is new, and passes it on. */
void metric_drain(struct metric *metric, bool is_last);
void metric_free(struct metric *metric);

#endif /* SCHEDFLOW_RECORD_METRIC_H */
