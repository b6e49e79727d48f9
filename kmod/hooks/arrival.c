// SPDX-License-Identifier: GPL-2.0
/*
 * Enters tasks in the engine's table, and removes them. A bystander is a task
 * that the filters leave out. It matters only as a waker or a culprit, for which
 * a stand-in will do, so it never takes the room that the workload needs.
 */
#include "compat/sched.h"
#include "compat/task.h"
#include "hooks/hooks.h"

struct arrival {
	struct sf_tracer *tracer;
	struct task_struct *p;
	struct sf_task *parent; /* of a task that was just forked */
	u64 since; /* of its present state; 0 if that is not known */
	bool in_tree;
	bool is_bystander;
	bool refused;
};

static enum sf_state guess_state(struct task_struct *p)
{
	if (sf_task_on_cpu(p))
		return SF_RUN;
	/* Whether it was woken or preempted is not known. */
	if (task_is_running(p))
		return SF_PREEMPT;
	/* It may have been preempted on its way to sleep. */
	return READ_ONCE(p->on_rq) && !sf_dequeue_is_delayed(p) ? SF_PREEMPT :
								  SF_SLEEP;
}

static void read_traits(struct sf_task *task, struct task_struct *p)
{
	WRITE_ONCE(task->traits.policy, READ_ONCE(p->policy));
	WRITE_ONCE(task->traits.nice, task_nice(p));
	WRITE_ONCE(task->traits.allowed_cpus,
		   cpumask_weight_and(&p->cpus_mask, cpu_online_mask));
}

/* Since when a task that is new to the table has been in its present state. */
static u64 unseen_since(const struct sf_tracer *tracer)
{
	/* It may have been turned away before, or have been in another cgroup. */
	if (READ_ONCE(tracer->engine.tasks.overflowed) ||
	    (tracer->filter.cgroup && READ_ONCE(tracer->is_seeded)))
		return sf_clock();
	return tracer->engine.start_ns;
}

static bool init_task_slot(struct sf_task *task, void *data)
{
	const struct arrival *arrival = data;
	struct sf_tracer *tracer = arrival->tracer;
	struct task_struct *p = arrival->p;

	sf_set_tid(task, p->pid);
	task->cpu = task_cpu(p);
	task->allowed = cpumask_bits(&p->cpus_mask);
	task->nr_allowed = p->nr_cpus_allowed;
	task->throttle.parked = sf_is_parked(p);
	read_traits(task, p); /* it may be past its exit's tracepoint */
	task->since = arrival->since ?: unseen_since(tracer);
	task->in_tree = arrival->in_tree;
	task->is_bystander = arrival->is_bystander;
	if (arrival->parent) {
		task->naming.birth[SF_BIRTH_DEPTH] =
			arrival->parent->naming.birth[SF_BIRTH_DEPTH] + 1;
		task->naming.birth[SF_BIRTH_CHILD] =
			arrival->parent->naming.nr_children++;
		task->state = SF_SLEEP;
		task->migration.last_cpu = SF_NO_CPU;
	} else {
		task->state = guess_state(p);
		task->migration.last_cpu = task->cpu;
	}
	sf_identify(tracer, task, p);
	return true;
}

static void apply_filters(struct arrival *arrival)
{
	const struct sf_filter *filter = &arrival->tracer->filter;
	struct task_struct *p = arrival->p;

	arrival->in_tree = (arrival->parent && arrival->parent->in_tree) ||
			   sf_filter_in_tree(filter, p);
	arrival->is_bystander =
		p->pid && !(arrival->in_tree && sf_filter_in_cgroup(filter, p));
}

static struct sf_task *add(struct arrival *arrival, sf_task_init_fn *init)
{
	struct sf_tasks *tasks = &arrival->tracer->engine.tasks;
	struct sf_task *task;

	if (arrival->is_bystander && !sf_tasks_admit_bystander(tasks))
		return NULL;
	task = sf_task_add(tasks, arrival->p, init, arrival);
	if (!task && !arrival->refused && !arrival->is_bystander)
		sf_count(&sf_this_cpu(arrival->tracer)->store,
			 SF_COUNT_UNTRACKED);
	return task;
}

/* The slow path of sf_task_of(). */
struct sf_task *sf_track(struct sf_tracer *tracer, struct task_struct *p)
{
	struct sf_task *task = sf_task_find(&tracer->engine.tasks, p);
	struct sf_cpu *cpu = sf_this_cpu(tracer);

	if (!task) {
		struct arrival arrival = { .tracer = tracer, .p = p };

		apply_filters(&arrival);
		task = add(&arrival, init_task_slot);
	}
	if (!task)
		return sf_stand_in(cpu, p, p == current);
	/* Room has come free in the middle of its slice. */
	if (p == current && cpu->running->stood_for == p)
		sf_history_push(&cpu->history, cpu->running->role,
				cpu->running->since);
	return task;
}

/* Returns NULL if the table has no room. */
struct sf_task *sf_track_child(struct sf_tracer *tracer, struct task_struct *p,
			       struct sf_task *parent, u64 now)
{
	struct arrival arrival = { tracer, p, parent, now };

	apply_filters(&arrival);
	/* Seeding may have met it already, and taken it for an old task. */
	sf_task_remove(&tracer->engine.tasks, p, &sf_this_cpu(tracer)->tokens);
	return add(&arrival, init_task_slot);
}

/*
 * Decided under the bucket's lock: if the task is not exiting yet, its last
 * switch is still to come, and will find it in the table and remove it.
 */
static bool init_seeded_slot(struct sf_task *task, void *data)
{
	struct arrival *arrival = data;
	struct task_struct *p = arrival->p;

	arrival->refused = READ_ONCE(p->flags) & PF_EXITING ||
			   READ_ONCE(p->__state) & TASK_NEW;
	return !arrival->refused && init_task_slot(task, data);
}

/*
 * Enters a task that may have no event at all, since it sleeps, starves or hogs.
 * @since is when it came to pass the filters, or 0 for the start.
 */
void sf_seed(struct sf_tracer *tracer, struct task_struct *p, u64 since)
{
	struct arrival arrival = { .tracer = tracer, .p = p, .since = since };

	apply_filters(&arrival);
	if (!arrival.is_bystander)
		add(&arrival, init_seeded_slot);
}

/* A dead task's address may be reused once switches are no longer followed. */
struct sf_task *sf_find_survivor(struct sf_tracer *tracer,
				 struct task_struct *p)
{
	struct sf_task *task = sf_task_find(&tracer->engine.tasks, p);

	return task && task->naming.identity.number == p->pid ? task : NULL;
}

void sf_keep_traits(struct sf_tracer *tracer, struct task_struct *p)
{
	struct sf_task *task = sf_find_survivor(tracer, p);

	if (task)
		read_traits(task, p);
}

/* @p has switched out for the last time. */
void sf_retire(struct sf_tracer *tracer, struct sf_task *task,
	       struct task_struct *p)
{
	read_traits(task, p);
	sf_add_traits(sf_this_cpu(tracer), task);
	sf_critical_end(sf_this_cpu(tracer), task, task->since);
	sf_task_remove(&tracer->engine.tasks, p, &sf_this_cpu(tracer)->tokens);
}
