/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_RECORD_OPTIONS_H
#define SCHEDFLOW_RECORD_OPTIONS_H

#include <getopt.h>
#include <linux/types.h>
#include <stdbool.h>

#include "record/metric.h"
#include "util/memory.h"

/* An option whose value only the module parses. */
struct module_setting {
	const char *flag;
	char *command; /* NAME=VALUE */
};

struct record_options {
	const char *output;
	const char *module;
	const char *counters;
	const char *sample; /* the event */
	const char *label;
	const char *policy;
	struct metric_request metrics[MAX_METRICS];
	size_t nr_metrics;
	char **workload; /* NULL without a command */
	struct module_setting *settings;
	size_t nr_settings;
	struct buffer pids; /* the lists of every -p, joined */
	struct buffer rules; /* likewise of --role */
	char *cgroup; /* the folder of -G */
	bool all_tasks;
	bool has_period;
	bool stops_above;
	bool stacks;
	bool profile;
	bool no_convert;
	bool force;
	bool no_bpf;
	bool quiet;
	bool help;
	__u64 interval_ns; /* 0: follow the size of the snapshots */
	__u64 duration_ns; /* 0: no limit */
	__u64 ring_size;
};

#define RECORD_LETTERS "ap:G:d:o:fqh"

extern const char record_help[];
extern const struct option record_long_options[];

/* An optional value may also be the next word, if that is no command's name. */
const char *optional_value(char **argv, const char *by_default);

/* Touches nothing. Free @options in any case. */
int record_options_parse(struct record_options *options, int argc, char **argv);
void record_options_free(struct record_options *options);

void record_options_set(struct record_options *options, const char *flag,
			const char *name, const char *value);

static inline bool has_target(const struct record_options *options)
{
	return options->all_tasks || options->pids.size || options->cgroup;
}

#endif /* SCHEDFLOW_RECORD_OPTIONS_H */
