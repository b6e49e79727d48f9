// SPDX-License-Identifier: GPL-2.0
/*
 * The time that interrupts take from tasks, and how late a timer wakes its task.
 *
 * Say a softirq runs from 10 to 50, and a hard interrupt from 20 to 25. Those are three
 * stretches, and the softirq has 35. A long stretch also goes into the CPU's history,
 * and so becomes a culprit of the waits that it falls in.
 */
#include "flow/sample.h"
#include "task/engine.h"

static u32 innermost(const struct sf_interrupts *interrupts)
{
	return interrupts->roles[SF_HARD] ?: interrupts->roles[SF_SOFT];
}

static void book(struct sf_cpu *cpu, struct sf_task *task, u32 interrupt,
		 u64 ns)
{
	struct sf_role_row *row = sf_role_row(cpu, task->role);

	row->record.interrupted_ns += ns;
	sf_row_done(row);
	sf_add_wait(sf_row(&cpu->store, SF_TABLE_INTERRUPTS, task->role,
			   interrupt),
		    ns);
	sf_add_named_cause(cpu, task->token, SF_CAUSE_INTERRUPT, interrupt, ns);
}

/**
 * sf_interrupt() - an interrupt begins or ends
 * @cpu: this one, whose running task is up to date
 * @level: hard or soft
 * @role: that of the one which begins; SF_ROLE_NONE if one ends
 * @now: when
 */
void sf_interrupt(struct sf_cpu *cpu, enum sf_level level, u32 role, u64 now)
{
	struct sf_interrupts *interrupts = &cpu->interrupts;
	u32 ended = innermost(interrupts);
	struct sf_task *task = cpu->running;
	u64 from = max(interrupts->since, task->since);

	interrupts->roles[level] = role;
	interrupts->since = now;
	if (!ended || now <= from)
		return;
	interrupts->recent[interrupts->count++ % SF_NR_RECENT] =
		(struct sf_interruption){ { from, now }, ended };
	if (now - from >= cpu->engine->config.culprit_min) {
		sf_history_push(&cpu->history, task->role, task->since);
		sf_history_push(&cpu->history, ended, from);
		sf_history_push(&cpu->history, task->role, now);
	}
	if (task->traced && !task->probing)
		book(cpu, task, ended, now - from);
}

/* Takes the end of @left, from @one on: first who ran after it, then @one itself. */
static void add_back_to(struct sf_cpu *cpu, struct sf_span *left,
			struct sf_interruption one)
{
	u64 to = clamp(one.span.to, left->from, left->to);
	u64 from = clamp(one.span.from, left->from, to);

	if (to < left->to)
		sf_holders_add_cpu(&cpu->holders, cpu,
				   (struct sf_span){ to, left->to }, NULL);
	sf_holders_add(&cpu->holders, one.role, to - from);
	left->to = from;
}

/* Unlike a wait, a late timer is worth the search for even a short interrupt. */
static void add_holders(struct sf_cpu *cpu, struct sf_span left)
{
	const struct sf_interrupts *interrupts = &cpu->interrupts;
	u32 i;

	if (innermost(interrupts))
		add_back_to(cpu, &left,
			    (struct sf_interruption){
				    { interrupts->since, left.to },
				    innermost(interrupts) });
	/* One that was never written ends at 0, and so takes all the rest. */
	for (i = 1; i <= SF_NR_RECENT && left.from < left.to; i++)
		add_back_to(cpu, &left,
			    interrupts->recent[(interrupts->count - i) %
					       SF_NR_RECENT]);
	add_back_to(cpu, &left, (struct sf_interruption){});
}

/**
 * sf_add_lateness() - start a timer's flow at its expiry
 * @cpu: this one, on which the timer has fired
 * @wakee: has just been given a new flow; its pi_lock is held
 * @expiry: from when the timer may fire, to when it should have, with its slack
 * @now: when it wakes the task
 */
void sf_add_lateness(struct sf_cpu *cpu, struct sf_task *wakee,
		     struct sf_span expiry, u64 now)
{
	struct sf_token *token = wakee->links.pending_flow;
	const struct sf_holder *holder;
	u64 due;

	/* Pairs with sf_enter_state(). A task is not late while it is still awake. */
	if (!token || smp_load_acquire(&wakee->state) != SF_SLEEP ||
	    !READ_ONCE(wakee->traced))
		return;
	expiry.from = max(expiry.from, READ_ONCE(wakee->since));
	if (expiry.from >= now)
		return;
	due = clamp(expiry.to, expiry.from, now);
	token->hops[0].start = expiry.from;
	token->hops[1].start = expiry.from;

	sf_holders_begin(&cpu->holders, 0);
	add_holders(cpu, (struct sf_span){ due, now });
	sf_holders_add(&cpu->holders, cpu->engine->slack_role,
		       due - expiry.from);
	sf_for_each_holder(holder, &cpu->holders)
		sf_add_named_cause(cpu, token, SF_CAUSE_LATE, holder->role,
				   holder->ns);
}
