/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_RECORD_OPTIONS_H
#define SCHEDFLOW_COMMANDS_RECORD_OPTIONS_H

#include <linux/types.h>
#include <stdbool.h>

#include "commands/options.h"
#include "commands/record/metric.h"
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
	const char *setting; /* of bench */
	const char *policy, *nice, *cpus;
	struct metric_request metrics[MAX_METRICS];
	size_t nr_metrics;
	const char *benchmark; /* whose those are, if none were asked for */
	char **workload; /* NULL without a command */
	struct module_setting *settings;
	size_t nr_settings;
	struct buffer pids; /* the lists of every -p, joined */
	struct buffer rules; /* likewise of --role */
	char *cgroup; /* the folder of -G */
	bool all_tasks;
	bool stops_above;
	bool decisions, no_callback_times;
	bool stacks;
	bool profile;
	bool no_convert;
	bool no_metric;
	bool force;
	bool no_bpf;
	bool quiet;
	__u64 interval_ns; /* 0: follow the size of the snapshots */
	__u64 duration_ns; /* 0: no limit */
	__u64 ring_size;
};

extern const struct option_row record_rows[];

/* Checks what the rows have taken. Touches nothing. Returns NULL with an error. */
struct record_options *record_options_finish(char **workload);

void record_options_set(struct record_options *options, const char *flag,
			const char *name, const char *value);

static inline bool has_target(const struct record_options *options)
{
	return options->all_tasks || options->pids.size || options->cgroup;
}

#endif /* SCHEDFLOW_COMMANDS_RECORD_OPTIONS_H */
