// SPDX-License-Identifier: GPL-2.0
/* The rarer changes of state. state.h has the usual ones. */
#include "task/state.h"

/* A task's first state is a guess, which its first event may well refute. */
static bool state_is_guess(const struct sf_cpu *cpu, const struct sf_task *task)
{
	return task->since == cpu->engine->start_ns;
}

void sf_count_missed(struct sf_cpu *cpu, const struct sf_task *task)
{
	if (task->traced && !state_is_guess(cpu, task))
		sf_count(&cpu->store, SF_COUNT_MISSED);
}

static void end_sleep(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	WRITE_ONCE(task->totals.sleep_ns,
		   task->totals.sleep_ns + now - task->since);
	sf_add_role_time(cpu, task->role, SF_SLEEP, now - task->since);
	sf_critical_slept(task, SF_SLEEP, SF_ROLE_NONE, now - task->since);
}

/* What is seldom switched in: a task that yielded, or was not waiting. */
void sf_end_rare_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	if (task->state == SF_YIELD) {
		sf_end_displacement(cpu, task, SF_YIELD, now);
		return;
	}
	if (task->state == SF_PROBE) {
		sf_add_probe_time(cpu, task, now - task->since);
		return;
	}
	sf_count_missed(cpu, task);
	/* Its hop would take the whole gap for running. */
	sf_token_put(&cpu->tokens, &task->token);
	WRITE_ONCE(task->links.pause, SF_NO_PAUSE);
	/* Time that nothing explains must not pass for a delay. */
	if (state_is_guess(cpu, task))
		sf_end_displacement(cpu, task, SF_PREEMPT, now);
	else
		end_sleep(cpu, task, now);
}

/* sf_switch(), where either task may be probing. */
void sf_switch_slow(struct sf_cpu *cpu, struct sf_task *prev,
		    enum sf_state state, struct sf_task *next, u64 now)
{
	if (prev->probing) {
		sf_probe_book(cpu, prev, now);
		if (state == SF_SLEEP)
			state = SF_PROBE;
	}
	sf_switch(cpu, prev, state, next, now);
	if (next->probing) {
		next->probe_since = next->since;
		cpu->long_waits.kinds = 0;
	}
}

static void book_sleep_until(struct sf_cpu *cpu, struct sf_task *task, u64 time)
{
	u64 began = task->since - task->waking_ns - task->sleep_ns;
	u64 ns = min(sf_less(time, began), task->sleep_ns);

	WRITE_ONCE(task->sleep_ns, task->sleep_ns - ns);
	if (task->traced)
		sf_add_role_time(cpu, task->role, SF_SLEEP, ns);
}

/*
 * @task changed its role at @time, and has yet to be given the new one. A run or
 * a sleep is divided there. A wait is one sample, and goes whole to the new role.
 */
void sf_book_until(struct sf_cpu *cpu, struct sf_task *task, u64 time)
{
	WRITE_ONCE(task->booking, true);
	smp_wmb(); /* as in sf_switch() */
	if (task->state == SF_QUEUE) {
		book_sleep_until(cpu, task, time);
	} else if (task->state == SF_SLEEP && time > task->since) {
		if (task->traced)
			end_sleep(cpu, task, time);
		WRITE_ONCE(task->since, time);
	} else if (task->state == SF_RUN && time > task->since &&
		   !task->probing) {
		sf_end_run(cpu, task, SF_RUN, time);
		WRITE_ONCE(task->since, time);
	}
	smp_wmb(); /* likewise */
	WRITE_ONCE(task->booking, false);
}

/*
 * No tracepoint fires on a CPU that is offline, so this stands for the switch
 * that its last task made there. It runs on another CPU.
 */
void sf_cpu_has_gone(struct sf_cpu *cpu, u64 now)
{
	struct sf_task *nobody = sf_stand_in(cpu, NULL, false);

	/* When it really slept is not known. */
	sf_token_put(&cpu->tokens, &cpu->running->token);
	sf_set_role(nobody, SF_ROLE_OTHER);
	sf_switch(cpu, cpu->running, SF_SLEEP, nobody, now);
}

/* A task that hogs or starves has too few samples to have earned a row. */
static void make_row_for(struct sf_cpu *cpu, const struct sf_task *task)
{
	const struct sf_key key = { SF_TABLE_ROLES, 1, { task->role } };

	if (task->traced)
		sf_row_add(cpu->store.store, cpu->store.space, &key, true);
}

/* Tracing has stopped while @task ran on @cpu. */
void sf_close_run(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	make_row_for(cpu, task);
	if (task->probing)
		sf_probe_end(cpu, task, now);
	sf_end_run(cpu, task, SF_RUN, max(now, task->since));
}

static void close_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	struct sf_role_row *row;

	if (task->state == SF_SLEEP && task->links.pending_waker.both)
		sf_wakeup(cpu, task, now);
	now = max(now, task->since);
	if (task->state == SF_SLEEP) {
		end_sleep(cpu, task, now);
		return;
	}
	if (task->state == SF_PROBE) {
		sf_end_rare_wait(cpu, task, now);
		return;
	}

	make_row_for(cpu, task);
	row = sf_role_row(cpu, task->role);
	row->record.still_waiting++;
	row->record.still_waiting_ns += now - task->since;
	if (task->state == SF_QUEUE)
		row->record.still_waiting_ns += task->waking_ns;
	sf_row_done(row);
	sf_end_wait(cpu, task, now);
}

/* Tracing has stopped while @task slept, or waited for @cpu. */
void sf_close_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	if (task->traced)
		close_wait(cpu, task, now);
	/* So that it is closed only once. */
	task->traced = false;
}
