// SPDX-License-Identifier: GPL-2.0
/* Enters tasks in the engine's table, and gives them their role. */
#include <linux/sched/signal.h>

#include "compat/cgroup.h"
#include "compat/sched.h"
#include "compat/task.h"
#include "hooks/hooks.h"

/*
 * Writes the path backwards from the end of @buf, and returns its start. One
 * that does not fit keeps its tail, behind the id that tells it from others.
 */
static const char *cgroup_role_name(struct cgroup *cgroup,
				    char buf[SF_NAME_SIZE])
{
	char *start = buf + SF_NAME_SIZE - 1;
	struct cgroup *level;

	*start = '\0';
	for (level = cgroup; sf_cgroup_parent(level);
	     level = sf_cgroup_parent(level)) {
		const char *name = sf_cgroup_name(level);
		size_t len = strlen(name), room = start - buf;

		if (len >= room) {
			memcpy(buf, name + len - room, room);
			len = sprintf(buf, "#%llu..", sf_cgroup_id(cgroup));
			buf[len] = '.';
			return buf;
		}
		start -= len;
		memcpy(start, name, len);
		*--start = '/';
	}
	return *start ? start : "/";
}

/* An exec starts a new family. Returns whether there has been one. */
static bool notice_exec(struct sf_task *task, const struct task_struct *p)
{
	if (task->exec_id == p->self_exec_id)
		return false;
	task->exec_id = p->self_exec_id;
	task->birth[SF_BIRTH_DEPTH] = 0;
	task->birth[SF_BIRTH_CHILD] = SF_BIRTH_UNKNOWN;
	task->nr_children = 0;
	return true;
}

static const char *role_by_rule(struct sf_tracer *tracer, struct sf_task *task,
				struct task_struct *p, const char *comm)
{
	if (!tracer->rules.count)
		return NULL;
	notice_exec(task, p);
	task->birth[SF_BIRTH_TID] = task_pid_nr_ns(p, tracer->filter.pid_ns);
	return sf_rules_apply(&tracer->rules, comm, task->birth);
}

static u32 role_of(struct sf_tracer *tracer, struct sf_task *task,
		   struct task_struct *p, const char *comm)
{
	struct pid_namespace *ns = tracer->filter.pid_ns;
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	char buf[SF_NAME_SIZE];
	const char *name;

	/* PF_IDLE would also match the threads that inject idle time. */
	if (!p->pid)
		return SF_ROLE_IDLE;
	name = role_by_rule(tracer, task, p, comm);
	if (name)
		return sf_task_role(cpu, name, false);

	name = buf;
	switch (tracer->group) {
	case SF_GROUP_PROCESS:
		snprintf(buf, sizeof(buf), "%s[%d]", comm,
			 task_tgid_nr_ns(p, ns));
		break;
	case SF_GROUP_THREAD:
		snprintf(buf, sizeof(buf), "%s[%d]", comm,
			 task_pid_nr_ns(p, ns));
		break;
	case SF_GROUP_CGROUP:
		name = cgroup_role_name(sf_cgroup_of(p), buf);
		break;
	default:
		name = comm;
	}
	return sf_task_role(cpu, name, tracer->group == SF_GROUP_FOLDED);
}

static void read_identity(const struct sf_tracer *tracer, struct task_struct *p,
			  struct sf_identity *identity)
{
	struct task_struct *named = p;

	static_assert(sizeof(p->comm) >= sizeof(identity->comm));
	if (tracer->group == SF_GROUP_PROCESS && pid_alive(p))
		named = READ_ONCE(p->group_leader);
	/* A name torn by a rename is replaced at the next event. */
	data_race(memcpy(identity->comm, named->comm, sizeof(identity->comm)));
	((char *)identity->comm)[sizeof(identity->comm) - 1] = '\0';

	/* An exec from a thread changes its pid. */
	identity->number = p->pid;
	identity->cgroup = sf_cgroup_id(sf_cgroup_of(p));
}

static enum sf_softirq_thread softirq_thread(const struct task_struct *p)
{
	if (p->flags & PF_KTHREAD && strstarts(p->comm, "ksoftirqd/"))
		return SF_KSOFTIRQD;
	if (p->flags & PF_KTHREAD && strstarts(p->comm, "ktimers/"))
		return SF_KTIMERS;
	return SF_NO_SOFTIRQ_THREAD;
}

static void take_identity(struct sf_tracer *tracer, struct sf_task *task,
			  struct task_struct *p,
			  const struct sf_identity *identity)
{
	struct cgroup *cgroup = tracer->filter.cgroup;
	bool traced = p->pid && task->in_tree &&
		      (!cgroup || sf_cgroup_is_under(sf_cgroup_of(p), cgroup));

	task->identity = *identity;
	WRITE_ONCE(task->softirq_thread, softirq_thread(p));
	sf_set_role(task,
		    role_of(tracer, task, p, (const char *)identity->comm));
	WRITE_ONCE(task->traced, traced);

	/* No name is all ones, so the probes then call here at every event. */
	if (sf_name_is_identity(tracer))
		memcpy(task->quick_comm, identity->comm,
		       sizeof(identity->comm));
	else
		memset(task->quick_comm, 0xff, sizeof(task->quick_comm));
}

/* @p is running here, or is switching in or out, or cannot run yet. */
void sf_identify(struct sf_tracer *tracer, struct sf_task *task,
		 struct task_struct *p)
{
	struct sf_identity identity;

	if (task == &sf_this_cpu(tracer)->untracked)
		return;

	rcu_read_lock();
	/* A reaped task has lost its numbers and its leader: it stays as it is. */
	if (!task->role || sf_name_is_identity(tracer) || pid_alive(p)) {
		read_identity(tracer, p, &identity);
		if (!task->role ||
		    memcmp(&identity, &task->identity, sizeof(identity)))
			take_identity(tracer, task, p, &identity);
	}
	rcu_read_unlock();
}

struct arrival {
	struct sf_tracer *tracer;
	struct task_struct *p;
	struct sf_task *parent; /* of a task that was just forked */
	u64 forked_at;
	bool refused;
};

static enum sf_state guess_state(struct task_struct *p)
{
	if (sf_task_on_cpu(p))
		return SF_RUN;
	/* Whether it was woken or preempted is not known. */
	return task_is_running(p) ? SF_PREEMPT : SF_SLEEP;
}

static void read_traits(struct sf_task *task, struct task_struct *p)
{
	WRITE_ONCE(task->traits.policy, READ_ONCE(p->policy));
	WRITE_ONCE(task->traits.nice, task_nice(p));
	WRITE_ONCE(task->traits.allowed_cpus,
		   cpumask_weight_and(&p->cpus_mask, cpu_online_mask));
}

static bool init_task_slot(struct sf_task *task, void *data)
{
	const struct arrival *arrival = data;
	struct sf_tracer *tracer = arrival->tracer;
	struct task_struct *p = arrival->p;

	sf_set_tid(task, p->pid);
	task->cpu = task_cpu(p);
	task->nr_allowed = p->nr_cpus_allowed;
	task->parked = sf_is_parked(p);
	read_traits(task, p); /* it may be past its exit's tracepoint */
	task->exec_id = p->self_exec_id;
	task->birth[SF_BIRTH_CHILD] = SF_BIRTH_UNKNOWN;
	if (arrival->parent) {
		task->birth[SF_BIRTH_DEPTH] =
			arrival->parent->birth[SF_BIRTH_DEPTH] + 1;
		task->birth[SF_BIRTH_CHILD] = arrival->parent->nr_children++;
		task->state = SF_SLEEP;
		task->since = arrival->forked_at;
		task->last_cpu = SF_NO_CPU;
		task->in_tree = arrival->parent->in_tree;
	} else {
		/* It has had no event yet, unless it was turned away before. */
		task->state = guess_state(p);
		task->since = READ_ONCE(tracer->engine.tasks.overflowed) ?
				      sf_clock() :
				      tracer->engine.start_ns;
		task->last_cpu = task->cpu;
	}
	task->in_tree = task->in_tree || sf_filter_in_tree(&tracer->filter, p);
	sf_identify(tracer, task, p);
	return true;
}

static struct sf_task *add(struct arrival *arrival, sf_task_init_fn *init)
{
	struct sf_tracer *tracer = arrival->tracer;
	struct sf_task *task;

	task = sf_task_add(&tracer->engine.tasks, arrival->p, init, arrival);
	if (!task && !arrival->refused)
		sf_count(&sf_this_cpu(tracer)->agg, SF_COUNT_UNTRACKED);
	return task;
}

/* The slow path of sf_task_of(). */
struct sf_task *sf_track(struct sf_tracer *tracer, struct task_struct *p)
{
	struct sf_task *task = sf_task_find(&tracer->engine.tasks, p);

	if (!task) {
		struct arrival arrival = { .tracer = tracer, .p = p };

		task = add(&arrival, init_task_slot);
	}
	return task ?: &sf_this_cpu(tracer)->untracked;
}

/* Returns NULL if the table has no room. */
struct sf_task *sf_track_child(struct sf_tracer *tracer, struct task_struct *p,
			       struct sf_task *parent, u64 now)
{
	struct arrival arrival = { tracer, p, parent, now };

	/* An exec can leave the name as it was. */
	if (tracer->rules.count && parent->key &&
	    notice_exec(parent, current)) {
		parent->identity.number = 0;
		sf_identify(tracer, parent, current);
	}
	/* Seeding may have met it already, and taken it for an old task. */
	sf_task_remove(&tracer->engine.tasks, p);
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

/* Enters a task that may have no event at all, since it starves or hogs. */
void sf_seed(struct sf_tracer *tracer, struct task_struct *p)
{
	struct arrival arrival = { .tracer = tracer, .p = p };

	add(&arrival, init_seeded_slot);
}

/* A dead task's address may be reused once switches are no longer followed. */
struct sf_task *sf_find_survivor(struct sf_tracer *tracer,
				 struct task_struct *p)
{
	struct sf_task *task = sf_task_find(&tracer->engine.tasks, p);

	return task && task->identity.number == p->pid ? task : NULL;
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
	sf_task_remove(&tracer->engine.tasks, p);
}
