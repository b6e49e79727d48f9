// SPDX-License-Identifier: GPL-2.0
/*
 * The probe state: time that schedflow spends in a task, on its stack.
 *
 * That time is cut out of the task's run by moving the run's start forward. A
 * sleep inside it is probe time too, and does not end the activation. Being
 * preempted inside it is the scheduler's doing, and stays a preemption.
 */
#include "flow/sample.h"
#include "task/calls.h"

/* @task is running here, or is being switched in. */
void sf_probe_begin(struct sf_task *task, u64 now)
{
	task->probe_since = max(now, task->since);
	WRITE_ONCE(task->probing, true);
}

/* Books the probe time up to @now. */
void sf_probe_book(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	u64 ns = sf_less(now, task->probe_since);

	/* While its start is still the true one. */
	sf_history_push(&cpu->history, task->role, task->since);
	WRITE_ONCE(task->since, task->since + ns);
	if (task->traced)
		sf_add_probe_time(cpu, task, ns);
}

void sf_probe_end(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	sf_probe_book(cpu, task, now);
	WRITE_ONCE(task->probing, false);
}

void sf_add_probe_time(struct sf_cpu *cpu, struct sf_task *task, u64 ns)
{
	sf_add_role_time(cpu, task->role, SF_PROBE, ns);
	sf_critical_probed(task, ns);
	sf_add_time(cpu, task->token, SF_PART_PROBE, ns);
}
