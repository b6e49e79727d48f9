/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The changes of state in every hop. A wakeup only leaves its times in the task;
 * sleep, waking and queue are all booked at the switch-in, in one visit to the row.
 * They are inline since a call of each would add a twentieth to a hop's cost.
 */
#ifndef _SCHEDFLOW_TASK_STATE_H
#define _SCHEDFLOW_TASK_STATE_H

#include "analysis/spread.h"
#include "flow/chain.h"
#include "task/calls.h"

void sf_count_missed(struct sf_cpu *cpu, const struct sf_task *task);
void sf_end_rare_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now);

static __always_inline void sf_enter_state(struct sf_task *task,
					   enum sf_state state, u64 now)
{
	WRITE_ONCE(task->since, now);
	/* Pairs with add_open_interval(). */
	smp_store_release(&task->state, state);
}

/**
 * sf_wakeup() - end what sf_waking() began: a task is on a runqueue
 * @cpu: this one, which need not be the task's
 * @task: its runqueue is locked
 * @now: when
 */
static __always_inline void sf_wakeup(struct sf_cpu *cpu, struct sf_task *task,
				      u64 now)
{
	struct sf_task_links *links = &task->links;
	union sf_party waker = links->pending_waker;
	u64 woken_at = links->woken_at;

	links->pending_waker.both = 0;
	if (unlikely(task->state != SF_SLEEP)) {
		task->critical.has_inherited = false;
		/* Its wait, if it has one, goes on; so does its own flow. */
		sf_token_put(&cpu->tokens, &links->pending_flow);
		if (READ_ONCE(task->traced) && task->state != SF_PROBE)
			sf_count(&cpu->store, SF_COUNT_EARLY_WAKEUPS);
		return;
	}

	if (unlikely(!waker.both)) {
		sf_count_missed(cpu, task);
		woken_at = now;
	}
	/* The waker need not wait for the switch-out. */
	woken_at = max(woken_at, task->since);
	links->waker = waker;
	if (unlikely(links->pause)) {
		sf_resume(cpu, task, woken_at);
	} else {
		links->activation++;
		task->token = links->pending_flow;
		links->pending_flow = NULL;
		if (!task->critical.has_inherited && task->critical.is_followed)
			sf_critical_add(task, SF_SLEEP, waker.role,
					woken_at - task->since);
	}
	task->critical.has_inherited = false;

	now = sf_not_before(cpu, now, woken_at);
	task->sleep_ns = woken_at - task->since;
	task->waking_ns = now - woken_at;
	WRITE_ONCE(task->totals.sleep_ns,
		   task->totals.sleep_ns + task->sleep_ns);
	sf_enter_state(task, SF_QUEUE, now);
}

/* By the CPU's own clock, since a task's start of a run can be a guess, or be moved. */
static __always_inline void sf_book_run(struct sf_cpu *cpu,
					const struct sf_task *task, u64 now)
{
	struct sf_ledger *ledger = &cpu->ledger;
	u64 ns = sf_less(now, cpu->engine->start_ns + ledger->booked_ns);
	bool is_own = task->traced;
	u64 before_ns = ledger->run_ns[is_own];

	WRITE_ONCE(ledger->booked_ns, ledger->booked_ns + ns);
	if (!is_own && !sf_uses_cpu(task))
		return;
	smp_wmb(); /* pairs with open_run_of() */
	WRITE_ONCE(ledger->run_ns[is_own], before_ns + ns);
	sf_add_wait(sf_row(&cpu->store, SF_TABLE_CPU_ROLES, task->role, cpu->id,
			   is_own),
		    ns);
	if (unlikely((before_ns ^ (before_ns + ns)) >> SF_ALLOWED_SHIFT) &&
	    is_own)
		sf_ledger_note_allowed(cpu, task, before_ns, before_ns + ns);
}

/* @state is what follows; SF_RUN if tracing stops. */
static __always_inline void sf_end_run(struct sf_cpu *cpu, struct sf_task *task,
				       enum sf_state state, u64 now)
{
	struct sf_role_row *row;
	u64 ns = now - task->since;

	sf_history_push(&cpu->history, task->role, task->since);
	if (cpu->ledger.is_kept)
		sf_book_run(cpu, task, now);
	if (!task->traced) {
		if (task->role == SF_ROLE_IDLE)
			WRITE_ONCE(cpu->idle_ns, cpu->idle_ns + ns);
		return;
	}
	if (unlikely(task->state != SF_RUN))
		sf_count_missed(cpu, task);

	row = sf_role_row(cpu, task->role);
	WRITE_ONCE(task->totals.run_ns, task->totals.run_ns + ns);
	row->record.state_ns[SF_RUN] += ns;
	sf_hist_add(&row->hists[SF_HIST_RUN], ns);
	if (likely(state != SF_RUN))
		row->record.switches++;
	if (state == SF_PREEMPT)
		row->record.preemptions++;
	else if (unlikely(state == SF_YIELD))
		row->record.yields++;
	sf_row_done(row);
}

/* Finishes with @row, and then finds the culprits of a long wait. */
static __always_inline void sf_book_wait(struct sf_cpu *cpu,
					 struct sf_task *task,
					 struct sf_role_row *row,
					 enum sf_wait wait, u64 ns, u64 now)
{
	WRITE_ONCE(cpu->ledger.waited_ns, cpu->ledger.waited_ns + ns);
	task->critical.saved_ns += ns;
	if (likely(ns < cpu->engine->config.culprit_min)) {
		sf_row_done(row);
	} else {
		row->charged_ns[wait] += ns;
		sf_row_done(row);
		sf_charge_wait(cpu, task, sf_head_of(row)->key->words[0], wait,
			       ns, now);
	}
	if (unlikely(task->migration.last_cpu != cpu->id))
		sf_book_migration(cpu, task, ns);
	if (unlikely(task->queue.name))
		sf_book_queue(cpu, task, ns);
}

static __always_inline void sf_mark_if_long(struct sf_cpu *cpu,
					    enum sf_stack_kind kind, u64 ns,
					    u32 waker)
{
	if (likely(ns < cpu->engine->config.stack_min))
		return;
	cpu->long_waits.kinds |= BIT(kind);
	cpu->long_waits.ns[kind] = ns;
	cpu->long_waits.waker = waker;
}

static __always_inline void sf_end_queue(struct sf_cpu *cpu,
					 struct sf_task *task, u64 now)
{
	u64 sleep_ns = task->sleep_ns, waking_ns = task->waking_ns;
	u64 queue_ns = now - task->since;
	u32 bucket = sf_hist_bucket(waking_ns + queue_ns);
	u32 waker = task->links.waker.role;
	struct sf_role_row *row;

	if (likely(task->token)) {
		struct sf_hop *hop = sf_last_hop(task->token);

		/* It may have been renamed since its waker looked. */
		hop->who.role = task->role;
		hop->off_ns[SF_PART_WAKING] += waking_ns;
		hop->off_ns[SF_PART_QUEUE] += queue_ns;
		hop->cpu = cpu->id;
	}
	if (likely(waker)) {
		struct sf_edge_row *edge = sf_edge_row(cpu, waker, task->role);

		edge->record.count++;
		edge->record.sleep_ns += sleep_ns;
		edge->record.waking_ns += waking_ns;
		edge->record.queue_ns += queue_ns;
		sf_edge_done(cpu, edge, bucket);
	}

	*sf_critical_wait(&task->critical, SF_WAKING) += waking_ns;
	*sf_critical_wait(&task->critical, SF_QUEUE) += queue_ns;

	/* A new task has had no sleep. */
	if (sleep_ns)
		sf_mark_if_long(cpu, SF_STACK_SLEEP, sleep_ns, waker);
	sf_mark_if_long(cpu, SF_STACK_WAKEUP, waking_ns + queue_ns, waker);

	row = sf_role_row(cpu, task->role);
	row->record.state_ns[SF_SLEEP] += sleep_ns;
	row->record.state_ns[SF_WAKING] += waking_ns;
	row->record.state_ns[SF_QUEUE] += queue_ns;
	row->hists[SF_HIST_WAKEUP].buckets[bucket]++;
	sf_book_wait(cpu, task, row, SF_WAIT_WAKEUP, waking_ns + queue_ns, now);
}

/* @state is preempt or yield. */
static __always_inline void sf_end_displacement(struct sf_cpu *cpu,
						struct sf_task *task,
						enum sf_state state, u64 now)
{
	struct sf_role_row *row = sf_role_row(cpu, task->role);
	u64 ns = now - task->since;

	sf_add_time(cpu, task->token,
		    state == SF_YIELD ? SF_PART_YIELD : SF_PART_PREEMPT, ns);

	sf_mark_if_long(cpu,
			state == SF_PREEMPT ? SF_STACK_PREEMPT : SF_STACK_YIELD,
			ns, SF_ROLE_NONE);

	*sf_critical_wait(&task->critical, state) += ns;
	row->record.state_ns[state] += ns;
	if (state == SF_PREEMPT)
		sf_hist_add(&row->hists[SF_HIST_PREEMPT], ns);
	sf_book_wait(cpu, task, row,
		     state == SF_PREEMPT ? SF_WAIT_PREEMPT : SF_WAIT_YIELD, ns,
		     now);
}

static __always_inline void sf_end_wait(struct sf_cpu *cpu,
					struct sf_task *task, u64 now)
{
	if (task->state == SF_QUEUE)
		sf_end_queue(cpu, task, now);
	else if (likely(task->state == SF_PREEMPT))
		sf_end_displacement(cpu, task, SF_PREEMPT, now);
	else
		sf_end_rare_wait(cpu, task, now);
}

/**
 * sf_switch() - book a run and a wait
 * @cpu: this one
 * @prev: leaves it
 * @state: what @prev does next: sleep, preempt, yield or probe
 * @next: gets it
 * @now: when
 */
static __always_inline void sf_switch(struct sf_cpu *cpu, struct sf_task *prev,
				      enum sf_state state, struct sf_task *next,
				      u64 now)
{
	now = sf_not_before(cpu, now, max(prev->since, next->since));

	/* A snapshot that sees the new sums must not add the intervals again. */
	WRITE_ONCE(prev->booking, true);
	WRITE_ONCE(next->booking, true);
	smp_wmb(); /* pairs with add_open_time() */

	sf_end_run(cpu, prev, state, now);
	if (prev->role == SF_ROLE_IDLE)
		sf_idle_ends(cpu, next, now);
	if (next->traced)
		sf_end_wait(cpu, next, now);
	else if (next->role == SF_ROLE_IDLE)
		sf_idle_begins(cpu, now);

	if (state != SF_SLEEP) {
		prev->links.displaced_by = next->serial;
	} else if (prev->token && likely(!prev->links.pause)) {
		u32 marks = prev->token->marks;

		if (!(marks & (SF_RECEIVED | SF_PASSED_ON)))
			sf_sleep_with_token(cpu, prev, next, now);
		else if (!(marks & SF_PASSED_ON) || unlikely(prev->links.batch))
			sf_put_down(cpu, prev, now);
		sf_token_put(&cpu->tokens, &prev->token);
	}

	sf_enter_state(prev, state, now);
	sf_enter_state(next, SF_RUN, now);
	smp_wmb(); /* pairs with add_open_interval() */
	WRITE_ONCE(prev->booking, false);
	WRITE_ONCE(next->booking, false);
	next->migration.last_cpu = cpu->id;
	WRITE_ONCE(cpu->running, next);
}

#endif /* _SCHEDFLOW_TASK_STATE_H */
