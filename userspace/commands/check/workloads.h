/* SPDX-License-Identifier: GPL-2.0 */
/* The workloads of check --full. Each times and counts what it does itself. */
#ifndef SCHEDFLOW_COMMANDS_CHECK_WORKLOADS_H
#define SCHEDFLOW_COMMANDS_CHECK_WORKLOADS_H

#include <schedflow/records.h>

#define MOST_ACTORS 3

enum plot {
	PLOT_RIVALS, /* two spin on one CPU */
	PLOT_SLEEPER, /* counts and times its sleeps */
	PLOT_MOVER, /* counts its moves between two CPUs */
	PLOT_RING, /* three work in turn; counts and times the laps */
	PLOT_HOPS, /* two pass a byte over pipes on one CPU; likewise the hops */
	PLOT_MESSAGES, /* the second reads late; likewise the waits. It stays last. */
};

struct script {
	enum plot plot;
	enum sf_channel_kind kind; /* of the messages */
	int cpus[2]; /* the same, if there is only one */
};

/* What a workload knows without schedflow. */
struct truth {
	struct {
		__u64 wall_ns, cpu_ns, switches;
	} actors[MOST_ACTORS];
	__u64 count, ns; /* see enum plot */
	int error; /* the errno that ended it */
};

/* The threads' names, and so their roles. */
extern const char *const actor_names[MOST_ACTORS];

/* Takes over a child process, and ends it. */
void perform(const struct script *script, struct truth *truth)
	__attribute__((noreturn));

#endif /* SCHEDFLOW_COMMANDS_CHECK_WORKLOADS_H */
