/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one session. All functions run in task context, and may sleep.
 *
 * An owner is any address that the caller holds until sf_session_release().
 * Only it may stop its session, and until that release nobody else may start
 * one, so it can read its results in peace. NULL is the owner of a session
 * that anybody may stop.
 */
#ifndef _SCHEDFLOW_SESSION_H
#define _SCHEDFLOW_SESSION_H

#include <linux/sched.h>

#include "options.h"
#include "snapshot/records.h"

struct sf_session_status {
	bool running;
	bool tripped; /* by a flow over stop_above */
	bool owned;
	pid_t owner_pid; /* in the caller's namespace; 0 if it is not in it */
	char owner_comm[TASK_COMM_LEN];
};

int sf_session_start(const struct sf_options *options, const void *owner,
		     struct sf_error *error);
int sf_session_stop(const void *owner, struct sf_error *error);
void sf_session_release(const void *owner);
struct sf_session_status sf_session_status(void);
int sf_session_snapshot(struct sf_records *list);
void sf_session_exit(void);

#endif /* _SCHEDFLOW_SESSION_H */
