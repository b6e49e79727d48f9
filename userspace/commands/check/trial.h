/* SPDX-License-Identifier: GPL-2.0 */
/* One run of one workload, in a session of its own. */
#ifndef SCHEDFLOW_COMMANDS_CHECK_TRIAL_H
#define SCHEDFLOW_COMMANDS_CHECK_TRIAL_H

#include "commands/check/workloads.h"
#include "reader/recording/snapshot.h"

enum tracing {
	TRACING_OFF,
	TRACING_DEFAULT,
	TRACING_WAKEUPS_ONLY,
	NR_TRACINGS
};

struct trial {
	struct truth truth;
	struct snapshot snapshot; /* empty without tracing */
};

/* From now on, a signal that would end the command fails the trials instead. */
void trials_catch_signals(void);

/**
 * trial_run() - run a workload to its end
 * @trial: is zero, and is filled in. Free its snapshot in any case.
 * @script: the workload
 * @tracing: how to trace it
 *
 * Return: 0, also if the workload gave up with @trial->truth.error; or -1, with
 * the error set.
 */
int trial_run(struct trial *trial, const struct script *script,
	      enum tracing tracing);

/* All zero if the module has not seen that actor. */
const struct sf_role_record *trial_actor(const struct trial *trial, int actor);

#endif /* SCHEDFLOW_COMMANDS_CHECK_TRIAL_H */
