// SPDX-License-Identifier: GPL-2.0
/* Follows tasks' changes of name and cgroup. */
#include <linux/sched/signal.h>
#include <trace/events/task.h>

#include "hooks/hooks.h"
#include "pmu/counters.h"

#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif

/* An exec starts a new family. */
static void forget_family(struct sf_task *task)
{
	task->naming.birth[SF_BIRTH_DEPTH] = 0;
	task->naming.birth[SF_BIRTH_CHILD] = SF_BIRTH_UNKNOWN;
	task->naming.nr_children = 0;
}

/* Only the task's own CPU may act on it, which it does at the next event. */
static bool note_change(struct sf_tracer *tracer, struct task_struct *p,
			u64 now)
{
	struct sf_task *task = sf_task_find(&tracer->engine.tasks, p);

	if (task)
		WRITE_ONCE(task->naming.changed_at, now);
	return task;
}

static void rename_current(struct sf_tracer *tracer, const char *name, u64 now)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_task *task = sf_running(tracer, cpu, current);

	task->naming.start = task->naming.start ?: SF_START_NONE;
	sf_identify(tracer, task, current);
	if (tracer->counts) {
		sf_counters_read(cpu, task, now);
		WRITE_ONCE(cpu->counts.situation, SF_WARM);
	}
	if (current->in_execve) {
		forget_family(task);
		sf_mark_start_or_exit(task->token);
		/* So that the rules apply again, even if the name stays. */
		task->naming.identity.number = 0;
	}
	WRITE_ONCE(task->naming.changed_at, now);
	sf_identify_as(tracer, task, name);
}

/* Fires before the name changes, also at an exec. Interrupts may be on. */
static void on_task_rename(void *data, struct task_struct *p, const char *name)
{
	unsigned long flags;
	u64 now;

	local_irq_save(flags);
	now = sf_clock();
	if (sf_is_live(data)) {
		if (p == current)
			rename_current(data, name, now);
		else
			note_change(data, p, now);
	}
	local_irq_restore(flags);
}

#ifdef CONFIG_CGROUPS
static void note_move(struct sf_tracer *tracer, struct task_struct *p)
{
	unsigned long flags;
	u64 now;

	local_irq_save(flags);
	now = sf_clock();
	if (sf_is_live(tracer) && !note_change(tracer, p, now))
		sf_seed(tracer, p, now);
	local_irq_restore(flags);
}

/* Fires after the move. */
static void on_cgroup_attach_task(void *data, struct cgroup *to,
				  const char *path, struct task_struct *leader,
				  bool with_threads)
{
	struct sf_tracer *tracer = data;
	struct task_struct *p;

	if (!tracer->filter.cgroup && tracer->group != SF_GROUP_CGROUP)
		return;
	if (!with_threads) {
		note_move(tracer, leader);
		return;
	}
	rcu_read_lock();
	for_each_thread(leader, p)
		note_move(tracer, p);
	rcu_read_unlock();
}
#endif

struct sf_probe sf_identity_probes[] = {
	SF_PROBE(task_rename),
#ifdef CONFIG_CGROUPS
	SF_PROBE(cgroup_attach_task),
#endif
	{},
};
