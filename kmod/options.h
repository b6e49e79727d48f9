/* SPDX-License-Identifier: GPL-2.0 */
/* A session's options, and their text form. */
#ifndef _SCHEDFLOW_OPTIONS_H
#define _SCHEDFLOW_OPTIONS_H

#include "error.h"
#include "task/engine.h"

enum sf_group {
	SF_GROUP_FUNCTION,
	SF_GROUP_FOLDED,
	SF_GROUP_NAME,
	SF_GROUP_PROCESS,
	SF_GROUP_THREAD,
	SF_GROUP_CGROUP,
};

#define SF_MAX_PIDS 32
#define SF_MOST_TASKS 1048576

/* For memory and max_tasks: each start chooses one for the machine. */
#define SF_AUTO 0

/* Any option's value fits, with its terminator. */
#define SF_VALUE_SIZE 512

struct sf_pid_list {
	u32 count;
	u32 pids[SF_MAX_PIDS];
};

struct sf_options {
	struct sf_engine_config engine;
	enum sf_group group;
	u64 profile; /* samples per second and CPU; 0: none */
	u64 stack_rate; /* other stacks per second and CPU; 0: any number */
	u64 table_wait;
	/* These two are resolved at the start, in the starter's namespaces. */
	struct sf_pid_list pids;
	char cgroup[SF_VALUE_SIZE];
	/* These two are parsed at the start, by sf_events_parse(). */
	char counters[SF_VALUE_SIZE];
	char sample[SF_VALUE_SIZE];
	u64 sample_period; /* 0: @profile samples a second */
	char roles[SF_VALUE_SIZE]; /* rules that sf_rules_parse() takes */
};

enum sf_option_id {
	SF_OPTION_GROUP,
	SF_OPTION_PIDS,
	SF_OPTION_CGROUP,
	SF_OPTION_FROM,
	SF_OPTION_CULPRIT_MIN,
	SF_OPTION_SLOW_FLOW,
	SF_OPTION_LONG_WAIT,
	SF_OPTION_MEMORY,
	SF_OPTION_MAX_TASKS,
	SF_OPTION_STACKS,
	SF_OPTION_PROFILE,
	SF_OPTION_STACK_RATE,
	SF_OPTION_TABLE_WAIT,
	SF_OPTION_DECISIONS,
	SF_OPTION_STOP_ABOVE,
	SF_OPTION_ROLES,
	SF_OPTION_COUNTERS,
	SF_OPTION_SAMPLE,
	SF_OPTION_SAMPLE_PERIOD,
	SF_OPTION_WAKEUPS_ONLY,
	SF_NR_OPTIONS
};

static inline bool sf_takes_samples(const struct sf_options *options)
{
	return options->profile || options->sample[0];
}

void sf_options_init(struct sf_options *options);
const char *sf_option_name(enum sf_option_id id);
int sf_option_set(struct sf_options *options, enum sf_option_id id, char *value,
		  struct sf_error *error);
int sf_option_assign(struct sf_options *options, char *assignment,
		     struct sf_error *error);
void sf_option_show(const struct sf_options *options, enum sf_option_id id,
		    char value[SF_VALUE_SIZE]);

#endif /* _SCHEDFLOW_OPTIONS_H */
