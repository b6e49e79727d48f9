// SPDX-License-Identifier: GPL-2.0
/*
 * The probe state: time that schedflow spends in a task, on its stack.
 *
 * That time is cut out of the task's run by moving the run's start forward. A
 * sleep inside it is probe time too, and does not end the activation. Being
 * preempted inside it is the scheduler's doing, and stays a preemption.
 */
#include "flow/engine.h"

/* @task is running here, or is being switched in. */
void sf_probe_begin(struct sf_task *task, u64 now)
{
	task->probe_since = max(now, task->since);
	WRITE_ONCE(task->probing, true);
}

static void book(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	u64 ns = sf_less(now, task->probe_since);

	/* While its start is still the true one. */
	sf_push_slice(cpu, task);
	WRITE_ONCE(task->since, task->since + ns);
	if (task->traced)
		sf_add_probe_time(cpu, task, ns);
}

void sf_probe_end(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	book(cpu, task, now);
	WRITE_ONCE(task->probing, false);
}

void sf_add_probe_time(struct sf_cpu *cpu, struct sf_task *task, u64 ns)
{
	struct sf_role_row *row = sf_role_row(&cpu->agg, task->role);

	row->sums.state_ns[SF_PROBE] += ns;
	sf_row_done(&row->head);
	sf_add_rare_time(task->flow, SF_PROBE, ns);
}

/* sf_switch(), where either task is probing. */
void sf_switch_probing(struct sf_cpu *cpu, struct sf_task *prev,
		       enum sf_state state, struct sf_task *next, u64 now)
{
	if (prev->probing) {
		book(cpu, prev, now);
		if (state == SF_SLEEP)
			state = SF_PROBE;
	}
	sf_switch(cpu, prev, state, next, now);
	if (next->probing) {
		next->probe_since = next->since;
		cpu->long_waits.kinds = 0;
	}
}
