// SPDX-License-Identifier: GPL-2.0
/* Reads a task's dispatch queue, and explains why the kernel ejected a scheduler. */
#include <linux/sched/signal.h>

#include "compat/sched.h"
#include "hooks/hooks.h"

#ifdef CONFIG_SCHED_CLASS_EXT
#include <trace/events/sched_ext.h>

#define HEADLINE "] triggered exit kind "

static enum sf_fixed_queue kind_of_builtin(u64 id)
{
	if (id == SCX_DSQ_LOCAL || id & SCX_DSQ_FLAG_LOCAL_ON)
		return SF_QUEUE_LOCAL;
	if (id == SCX_DSQ_GLOBAL)
		return SF_QUEUE_GLOBAL;
	return sf_is_bypass_queue(id) ? SF_QUEUE_BYPASS : SF_QUEUE_CORE;
}

/*
 * @p is runnable under sched_ext. Another CPU can take it from a shared queue at any
 * moment. Interrupts are off, which keeps the queue from being freed.
 */
struct sf_task_queue sf_queue_of(struct sf_cpu *cpu,
				 const struct task_struct *p)
{
	/* Pairs with no write of the kernel's, but the next read has to come later. */
	const struct scx_dispatch_q *dsq = smp_load_acquire(&p->scx.dsq);
	u64 id = dsq ? READ_ONCE(dsq->id) : READ_ONCE(p->scx.ddsp_dsq_id);
	struct sf_task_queue queue = { .is_shared = true };
	enum sf_fixed_queue kind;

	if (dsq)
		queue.depth = max(READ_ONCE(dsq->nr), 1U);
	if (!(id & SCX_DSQ_FLAG_BUILTIN)) {
		queue.name = sf_own_queue(cpu, id);
		return queue;
	}
	if (id != SCX_DSQ_INVALID)
		kind = kind_of_builtin(id);
	else if (dsq || READ_ONCE(p->scx.holding_cpu) >= 0)
		kind = SF_QUEUE_TAKEN;
	else
		kind = SF_QUEUE_HELD;
	queue.name = cpu->engine->queues.fixed[kind];
	queue.is_shared = kind != SF_QUEUE_LOCAL && kind != SF_QUEUE_BYPASS;
	return queue;
}

struct waiter {
	struct task_struct *p;
	u32 role;
	u64 since;
};

/* Returns how many of @longest it has filled in. Other CPUs go on meanwhile. */
static u32 find_longest(struct sf_tracer *tracer, struct waiter *longest)
{
	struct task_struct *process, *p;
	u32 at, count = 0;

	for_each_process_thread(process, p) {
		const struct sf_task *task = NULL;
		struct waiter one = { p };

		if (sf_is_on_sched_ext_queue(p))
			task = sf_task_find(&tracer->engine.tasks, p);
		/* Its own CPU may be changing it. */
		if (!task || !data_race(sf_is_waiting(task)))
			continue;
		one.since = data_race(sf_open_since(task)); /* likewise */
		one.role = READ_ONCE(task->role);
		/* It can have run and died by now, and its slot be another's. */
		if (!one.role || READ_ONCE(task->key) != p)
			continue;
		for (at = count; at && one.since < longest[at - 1].since; at--)
			longest[at] = longest[at - 1];
		longest[at] = one;
		count += count < SF_EJECTION_WAITS;
	}
	return count;
}

static void describe_wait(struct sf_cpu *cpu, struct sf_stalled_wait *wait,
			  const struct waiter *waiter, u64 now)
{
	struct sf_task_queue queue = sf_queue_of(cpu, waiter->p);
	struct sf_names *names = &cpu->engine->store.names;
	struct sf_span span = {
		clamp(waiter->since, cpu->engine->start_ns, now), now
	};
	struct sf_holder *top;
	u32 i;

	*wait = (struct sf_stalled_wait){
		.role = sf_name_pin(names, waiter->role),
		.tid = waiter->p->pid,
		.queue = queue.name,
		.depth = queue.depth,
		.ns = span.to - span.from,
	};
	sf_holders_of_wait(
		cpu,
		&(struct sf_waited){
			.span = span,
			.last = cpu->engine->cpus[task_cpu(waiter->p)],
			.allowed = queue.is_shared ?
					   cpumask_bits(&waiter->p->cpus_mask) :
					   NULL,
		});
	for (i = 0; i < SF_STALL_CULPRITS; i++) {
		top = sf_top_holder(&cpu->holders);
		if (!top)
			break;
		wait->culprits[i] = sf_name_pin(names, top->role);
		wait->culprit_ns[i] = top->ns;
		top->ns = 0;
	}
}

static void note_waits(struct sf_tracer *tracer,
		       struct sf_ejection_record *record)
{
	struct waiter longest[SF_EJECTION_WAITS + 1];
	u32 i;

	rcu_read_lock();
	record->nr_waits = find_longest(tracer, longest);
	for (i = 0; i < record->nr_waits; i++)
		describe_wait(sf_this_cpu(tracer), &record->waits[i],
			      &longest[i], record->at_ns);
	rcu_read_unlock();
}

/*
 * The kernel dumps its state before it takes the scheduler down, so the waits are still
 * open. The line after the headline gives the reason. Each dump holds one lock of the
 * kernel's, with interrupts off.
 */
static void on_sched_ext_dump(void *data, const char *line)
{
	struct sf_tracer *tracer = data;
	struct sf_ejection *ejection = &tracer->engine.ejection;
	struct sf_ejection_record *record = &ejection->record;
	unsigned long flags;

	if (in_nmi())
		return;
	local_irq_save(flags);
	if (sf_is_live(tracer) && ejection->state == SF_ONCE_TAKEN) {
		strscpy(record->reason, skip_spaces(line),
			sizeof(record->reason));
		record->at_ns = sf_clock();
		note_waits(tracer, record);
		/* Pairs with sf_snapshot_results(). */
		smp_store_release(&ejection->state, SF_ONCE_KEPT);
	} else if (sf_is_live(tracer) && !ejection->state &&
		   strstr(line, HEADLINE)) {
		WRITE_ONCE(ejection->state, SF_ONCE_TAKEN);
	}
	local_irq_restore(flags);
}
#endif

struct sf_probe sf_sched_ext_probes[] = {
#ifdef CONFIG_SCHED_CLASS_EXT
	SF_PROBE(sched_ext_dump),
#endif
	{},
};
