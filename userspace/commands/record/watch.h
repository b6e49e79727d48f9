/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeps until a deadline, or until there is a reason to stop recording. */
#ifndef SCHEDFLOW_COMMANDS_RECORD_WATCH_H
#define SCHEDFLOW_COMMANDS_RECORD_WATCH_H

#include <linux/types.h>
#include <poll.h>

#include "commands/record/workload.h"

enum stop_reason {
	STOP_NOT_YET,
	STOP_EXIT, /* of the workload, or of all the watched processes */
	STOP_SIGNAL,
	STOP_DURATION,
	STOP_SLOW_FLOW,
	STOP_FAILURE,
};

struct watch {
	sigset_t original_mask;
	/* The signalfd, then a pidfd for each process that is still there. */
	struct pollfd *fds;
	size_t nr_fds;
	bool follows_processes;
	/* What to end the workload with; 0 if the terminal has signalled it. */
	int workload_signal;
};

/* From here on, signals interrupt nothing and wait for watch_sleep(). */
int watch_open(struct watch *watch);
void watch_close(struct watch *watch);

/* Whether a signal to stop is waiting to be handled. */
bool stop_is_pending(void);

/* @pids is a list that the module has accepted. */
void watch_processes(struct watch *watch, const char *pids);

/* May return early with STOP_NOT_YET. */
enum stop_reason watch_sleep(struct watch *watch, struct workload *workload,
			     __u64 deadline_ns);

#endif /* SCHEDFLOW_COMMANDS_RECORD_WATCH_H */
