/* SPDX-License-Identifier: GPL-2.0 */
/* The command that record runs. SIGCHLD has to be blocked throughout. */
#ifndef SCHEDFLOW_COMMANDS_RECORD_WORKLOAD_H
#define SCHEDFLOW_COMMANDS_RECORD_WORKLOAD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct workload {
	int outputs[2]; /* its stdout and stderr, unless they are 0 */
	int orphan_signal; /* what it gets if we die, or 0 */
	pid_t pid; /* 0 until it is forked */
	int gate; /* the pipe on which it is held; -1 once released */
	bool ended;
	int status; /* as a shell would report it */
	/* Children that we had before it, from a shell that exec'd us. */
	pid_t *strangers;
	size_t nr_strangers;
};

/* Returns 0, or else sets the error and returns 126 or 127. */
int workload_check(const char *program);

/* Forks the workload and holds it. It will run with the signal mask @mask. */
int workload_fork(struct workload *workload, char **argv, const sigset_t *mask);
void workload_release(struct workload *workload);

/* Collects the children that have ended. Returns whether the workload has. */
bool workload_reap(struct workload *workload);

/*
 * Ends the workload and its descendants: first with @signal, unless that is 0
 * because they have had one, and soon after with SIGKILL.
 */
void workload_end(struct workload *workload, int signal);
void workload_free(struct workload *workload);

#endif /* SCHEDFLOW_COMMANDS_RECORD_WORKLOAD_H */
