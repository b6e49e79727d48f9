// SPDX-License-Identifier: GPL-2.0
/*
 * The states of a task. A wakeup only leaves its times in the task; sleep,
 * waking and queue are all booked at the switch-in, in one visit to the row.
 */
#include "flow/engine.h"

static __always_inline void enter_state(struct sf_task *task,
					enum sf_state state, u64 now)
{
	WRITE_ONCE(task->since, now);
	/* Pairs with add_open_interval(). */
	smp_store_release(&task->state, state);
}

/* A task's first state is a guess, which its first event may well refute. */
static bool state_is_guess(const struct sf_cpu *cpu, const struct sf_task *task)
{
	return task->since == cpu->engine->start_ns;
}

static noinline void count_missed(struct sf_cpu *cpu,
				  const struct sf_task *task)
{
	if (task->traced && !state_is_guess(cpu, task))
		sf_count(&cpu->agg, SF_COUNT_MISSED);
}

/* Ends what sf_waking() began. Holds the task's runqueue lock, on any CPU. */
void sf_wakeup(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	struct sf_flow *offer = task->offer;
	u64 woken_at = READ_ONCE(task->since);

	if (unlikely(task->state != SF_SLEEP)) {
		/* Its wait, if it has one, goes on; so does its own flow. */
		offer->nr_hops = 0;
		if (READ_ONCE(task->traced) && task->state != SF_PROBE)
			sf_count(&cpu->agg, SF_COUNT_EARLY_WAKEUPS);
		return;
	}

	if (likely(offer->nr_hops)) {
		struct sf_hop *hop = sf_last_hop(offer);

		/* The waker need not wait for the switch-out. */
		woken_at = max(woken_at, hop->start);
		hop->role = task->role;
		task->waker = hop[-1].task;
		task->offer = task->flow;
		task->flow = offer;
		task->activation++;
	} else {
		count_missed(cpu, task);
		woken_at = max(woken_at, now);
	}

	now = sf_not_before(cpu, now, woken_at);
	task->sleep_ns = woken_at - task->since;
	task->waking_ns = now - woken_at;
	enter_state(task, SF_QUEUE, now);
}

/* @state is what follows; SF_RUN if tracing stops. */
static __always_inline void end_run(struct sf_cpu *cpu, struct sf_task *task,
				    enum sf_state state, u64 now)
{
	struct sf_role_row *row;
	u64 ns = now - task->since;

	sf_push_slice(cpu, task);
	if (!task->traced) {
		if (task->role == SF_ROLE_IDLE)
			WRITE_ONCE(cpu->idle_ns, cpu->idle_ns + ns);
		return;
	}
	if (unlikely(task->state != SF_RUN))
		count_missed(cpu, task);

	row = sf_role_row(&cpu->agg, task->role);
	row->sums.state_ns[SF_RUN] += ns;
	sf_hist_add(&row->hists[SF_HIST_RUN], ns);
	if (likely(state != SF_RUN))
		row->sums.switches++;
	if (state == SF_PREEMPT)
		row->sums.preemptions++;
	else if (unlikely(state == SF_YIELD))
		row->sums.yields++;
	sf_row_done(&row->head);
}

static noinline void book_migrated_wait(struct sf_cpu *cpu,
					struct sf_task *task, u64 ns)
{
	struct sf_role_row *row;

	if (task->last_cpu == SF_NO_CPU)
		return;
	row = sf_role_row(&cpu->agg, task->role);
	row->sums.migrated_ns += ns;
	sf_hist_add(&row->hists[SF_HIST_MIGRATED], ns);
	sf_row_done(&row->head);
	sf_book_migration(cpu, task, ns);
}

/* Finishes with @row, and then finds the culprits of a long wait. */
static __always_inline void book_wait(struct sf_cpu *cpu, struct sf_task *task,
				      struct sf_role_row *row,
				      enum sf_wait wait, u64 ns, u64 now)
{
	if (likely(ns < cpu->engine->config.culprit_min)) {
		sf_row_done(&row->head);
	} else {
		row->sums.charged_ns[wait] += ns;
		sf_row_done(&row->head);
		sf_charge_wait(cpu, task, sf_key_first(row->head.key), wait, ns,
			       now);
	}
	if (unlikely(task->last_cpu != cpu->id))
		book_migrated_wait(cpu, task, ns);
}

static __always_inline void note_if_long(struct sf_cpu *cpu,
					 enum sf_stack_kind kind, u64 ns,
					 u32 waker)
{
	if (likely(ns < cpu->engine->config.stack_min))
		return;
	cpu->long_waits.kinds |= BIT(kind);
	cpu->long_waits.ns[kind] = ns;
	cpu->long_waits.waker = waker;
}

static __always_inline void end_queue(struct sf_cpu *cpu, struct sf_task *task,
				      u64 now)
{
	u64 sleep_ns = task->sleep_ns, waking_ns = task->waking_ns;
	u64 queue_ns = now - task->since;
	u32 waker = SF_ROLE_NONE;
	struct sf_role_row *row;

	if (likely(task->flow->nr_hops)) {
		struct sf_hop *hop = sf_last_hop(task->flow);
		struct sf_edge_row *edge;

		hop->off_ns[sf_off_index(SF_WAKING)] = waking_ns;
		hop->off_ns[sf_off_index(SF_QUEUE)] = queue_ns;
		hop->cpu = cpu->id;

		waker = hop[-1].role;
		edge = sf_edge_row(&cpu->agg, waker, task->role);
		edge->sums.count++;
		edge->sums.sleep_ns += sleep_ns;
		edge->sums.waking_ns += waking_ns;
		edge->sums.queue_ns += queue_ns;
		sf_row_done(&edge->head);
	}

	/* A new task has had no sleep. */
	if (sleep_ns)
		note_if_long(cpu, SF_STACK_SLEEP, sleep_ns, waker);
	note_if_long(cpu, SF_STACK_WAKEUP, waking_ns + queue_ns, waker);

	row = sf_role_row(&cpu->agg, task->role);
	row->sums.state_ns[SF_SLEEP] += sleep_ns;
	row->sums.state_ns[SF_WAKING] += waking_ns;
	row->sums.state_ns[SF_QUEUE] += queue_ns;
	sf_hist_add(&row->hists[SF_HIST_WAKEUP], waking_ns + queue_ns);
	book_wait(cpu, task, row, SF_WAIT_WAKEUP, waking_ns + queue_ns, now);
}

/* @state is preempt or yield. */
static __always_inline void end_displacement(struct sf_cpu *cpu,
					     struct sf_task *task,
					     enum sf_state state, u64 now)
{
	struct sf_role_row *row = sf_role_row(&cpu->agg, task->role);
	u64 ns = now - task->since;

	if (state == SF_YIELD)
		sf_add_rare_time(task->flow, state, ns);
	else if (task->flow->nr_hops)
		sf_last_hop(task->flow)->off_ns[sf_off_index(state)] += ns;

	note_if_long(cpu,
		     state == SF_PREEMPT ? SF_STACK_PREEMPT : SF_STACK_YIELD,
		     ns, SF_ROLE_NONE);

	row->sums.state_ns[state] += ns;
	if (state == SF_PREEMPT)
		sf_hist_add(&row->hists[SF_HIST_PREEMPT], ns);
	book_wait(cpu, task, row,
		  state == SF_PREEMPT ? SF_WAIT_PREEMPT : SF_WAIT_YIELD, ns,
		  now);
}

static void end_sleep(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	struct sf_role_row *row = sf_role_row(&cpu->agg, task->role);

	row->sums.state_ns[SF_SLEEP] += now - task->since;
	sf_row_done(&row->head);
}

/* What is seldom switched in: a task that yielded, or was not waiting. */
static noinline void end_rare_wait(struct sf_cpu *cpu, struct sf_task *task,
				   u64 now)
{
	if (task->state == SF_YIELD) {
		end_displacement(cpu, task, SF_YIELD, now);
		return;
	}
	if (task->state == SF_PROBE) {
		sf_add_probe_time(cpu, task, now - task->since);
		return;
	}
	count_missed(cpu, task);
	/* Its hop would take the whole gap for running. */
	task->flow->nr_hops = 0;
	/* Time that nothing explains must not pass for a delay. */
	if (state_is_guess(cpu, task))
		end_displacement(cpu, task, SF_PREEMPT, now);
	else
		end_sleep(cpu, task, now);
}

static __always_inline void end_wait(struct sf_cpu *cpu, struct sf_task *task,
				     u64 now)
{
	if (task->state == SF_QUEUE)
		end_queue(cpu, task, now);
	else if (likely(task->state == SF_PREEMPT))
		end_displacement(cpu, task, SF_PREEMPT, now);
	else
		end_rare_wait(cpu, task, now);
}

/* @prev leaves the CPU for @state: sleep, preempt, yield or probe. */
void sf_switch(struct sf_cpu *cpu, struct sf_task *prev, enum sf_state state,
	       struct sf_task *next, u64 now)
{
	now = sf_not_before(cpu, now, max(prev->since, next->since));

	/* A snapshot that sees the new sums must not add the intervals again. */
	WRITE_ONCE(prev->booking, true);
	WRITE_ONCE(next->booking, true);
	smp_wmb(); /* pairs with add_open_time() */

	end_run(cpu, prev, state, now);
	if (next->traced)
		end_wait(cpu, next, now);

	if (state != SF_SLEEP) {
		prev->displaced_by = next->serial;
	} else {
		if (prev->flow->nr_hops && !prev->flow->passed_on)
			sf_flow_sleep(cpu, prev, next, now);
		prev->flow->nr_hops = 0;
	}

	enter_state(prev, state, now);
	enter_state(next, SF_RUN, now);
	smp_wmb(); /* pairs with add_open_interval() */
	WRITE_ONCE(prev->booking, false);
	WRITE_ONCE(next->booking, false);
	next->last_cpu = cpu->id;
	WRITE_ONCE(cpu->running, next);
}

static void book_sleep_until(struct sf_cpu *cpu, struct sf_task *task, u64 time)
{
	u64 began = task->since - task->waking_ns - task->sleep_ns;
	u64 ns = min(sf_less(time, began), task->sleep_ns);
	struct sf_role_row *row;

	WRITE_ONCE(task->sleep_ns, task->sleep_ns - ns);
	if (!task->traced)
		return;
	row = sf_role_row(&cpu->agg, task->role);
	row->sums.state_ns[SF_SLEEP] += ns;
	sf_row_done(&row->head);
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
		end_run(cpu, task, SF_RUN, time);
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
	cpu->running->flow->nr_hops = 0;
	sf_set_role(nobody, SF_ROLE_OTHER);
	sf_switch(cpu, cpu->running, SF_SLEEP, nobody, now);
}

/* Tracing has stopped while @task ran on @cpu. */
void sf_close_run(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	if (task->probing)
		sf_probe_end(cpu, task, now);
	end_run(cpu, task, SF_RUN, max(now, task->since));
}

static void close_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	struct sf_role_row *row;

	if (task->state == SF_SLEEP && task->offer->nr_hops)
		sf_wakeup(cpu, task, now);
	now = max(now, task->since);
	if (task->state == SF_SLEEP) {
		end_sleep(cpu, task, now);
		return;
	}
	if (task->state == SF_PROBE) {
		end_rare_wait(cpu, task, now);
		return;
	}

	row = sf_role_row(&cpu->agg, task->role);
	row->sums.still_waiting++;
	row->sums.still_waiting_ns += now - task->since;
	if (task->state == SF_QUEUE)
		row->sums.still_waiting_ns += task->waking_ns;
	sf_row_done(&row->head);
	end_wait(cpu, task, now);
}

/* Tracing has stopped while @task slept, or waited for @cpu. */
void sf_close_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	if (task->traced)
		close_wait(cpu, task, now);
	/* So that it is closed only once. */
	task->traced = false;
}
