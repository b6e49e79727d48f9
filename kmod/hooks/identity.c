// SPDX-License-Identifier: GPL-2.0
/* Gives tasks their role. */
#include "compat/cgroup.h"
#include "hooks/hooks.h"

/* Without a name for so many events, a task earns one from the reserve. */
#define BUSY_EVENTS 16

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

static const char *role_by_rule(struct sf_tracer *tracer, struct sf_task *task,
				struct task_struct *p, const char *comm)
{
	if (!tracer->rules.count)
		return NULL;
	task->naming.birth[SF_BIRTH_TID] =
		task_pid_nr_ns(p, tracer->filter.pid_ns);
	return sf_rules_apply(&tracer->rules, comm, task->naming.birth);
}

/* The option "from" goes on naming all the threads that it did under folded. */
static u32 role_by_start(struct sf_tracer *tracer, const struct task_struct *p,
			 const struct sf_identity *identity, bool is_busy)
{
	char name[SF_NAME_SIZE];

	strscpy(name, (const char *)identity->comm, sizeof(name));
	sf_fold_name(name);
	if (strcmp(name, tracer->engine.config.from)) {
		sprintf(name + strlen(name), ":0x%llx", identity->start);
		if (p == current)
			sf_note_start(&tracer->starts, name, identity->start);
	}
	return sf_task_role(sf_this_cpu(tracer), name, false, is_busy);
}

static u32 role_of(struct sf_tracer *tracer, struct sf_task *task,
		   struct task_struct *p, const struct sf_identity *identity)
{
	const char *comm = (const char *)identity->comm;
	struct pid_namespace *ns = tracer->filter.pid_ns;
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	bool is_busy = task->naming.nameless >= BUSY_EVENTS;
	char buf[SF_NAME_SIZE];
	const char *name;

	/* PF_IDLE would also match the threads that inject idle time. */
	if (!p->pid)
		return SF_ROLE_IDLE;
	name = role_by_rule(tracer, task, p, comm);
	if (name)
		return sf_task_role(cpu, name, false, is_busy);
	if (identity->start > SF_START_NONE)
		return role_by_start(tracer, p, identity, is_busy);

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
	return sf_task_role(cpu, name, tracer->group <= SF_GROUP_FOLDED,
			    is_busy);
}

/* @new_name is what @p is about to be called, or NULL. */
static void read_identity(const struct sf_tracer *tracer, struct task_struct *p,
			  const char *new_name, struct sf_identity *identity)
{
	char *comm = (char *)identity->comm;
	struct task_struct *named = p;

	static_assert(sizeof(p->comm) >= sizeof(identity->comm));
	if (tracer->group == SF_GROUP_PROCESS && pid_alive(p))
		named = READ_ONCE(p->group_leader);
	if (new_name && named == p)
		strscpy_pad(comm, new_name, sizeof(identity->comm));
	else /* A name torn by a rename is replaced at the next event. */
		data_race(memcpy(comm, named->comm, sizeof(identity->comm)));
	comm[sizeof(identity->comm) - 1] = '\0';

	/* An exec from a thread changes its pid. */
	identity->number = p->pid;
	identity->cgroup = sf_cgroup_id(sf_cgroup_of(p));
}

/*
 * A thread that still has its process's name is told apart by its function. Only the
 * thread itself can look for that, and by then most that rename themselves have.
 */
static u32 start_of(const struct sf_tracer *tracer, struct sf_task *task,
		    struct task_struct *p, const char *comm)
{
	if (tracer->group != SF_GROUP_FUNCTION || thread_group_leader(p) ||
	    task->is_bystander || !task->serial || !pid_alive(p))
		return 0;
	/* While the process is being renamed, either answer is right. */
	if (data_race(strncmp(comm, READ_ONCE(p->group_leader)->comm,
			      TASK_COMM_LEN)))
		return 0;
	if (!task->naming.start && p == current && in_task())
		task->naming.start = sf_find_start();
	return task->naming.start ?: SF_START_UNSEEN;
}

static enum sf_softirq_thread softirq_thread(const struct task_struct *p)
{
	if (p->flags & PF_KTHREAD && strstarts(p->comm, "ksoftirqd/"))
		return SF_KSOFTIRQD;
	if (p->flags & PF_KTHREAD && strstarts(p->comm, "ktimers/"))
		return SF_KTIMERS;
	return SF_NO_SOFTIRQ_THREAD;
}

static void take_identity(struct sf_tracer *tracer, struct sf_cpu *cpu,
			  struct sf_task *task, struct task_struct *p,
			  const struct sf_identity *identity)
{
	bool traced = p->pid && task->in_tree &&
		      sf_filter_in_cgroup(&tracer->filter, p);
	u32 role = role_of(tracer, task, p, identity);
	u64 changed_at = READ_ONCE(task->naming.changed_at);

	WRITE_ONCE(task->naming.changed_at, 0);
	/* A move between cgroups can cause a switch before its own event fires. */
	if (!changed_at && task->role && task->serial &&
	    identity->cgroup != task->naming.identity.cgroup)
		changed_at = sf_clock();
	if (changed_at && (role != task->role || traced != task->traced))
		sf_book_until(cpu, task, changed_at);

	task->naming.identity = *identity;
	WRITE_ONCE(task->softirq_thread, softirq_thread(p));
	sf_name_flag(&tracer->engine.store.names, role, p->flags & PF_KTHREAD);
	sf_set_role(task, role);
	WRITE_ONCE(task->traced, traced);
	/* As a waker, a kernel thread would replace the work with its own idle past. */
	sf_critical_follow(cpu, task, traced && !(p->flags & PF_KTHREAD));

	/* No name is all ones, so the probes then call here at every event. */
	if (sf_name_is_identity(tracer) && task->serial &&
	    role != SF_ROLE_OTHER && identity->start != SF_START_UNSEEN)
		memcpy(task->quick_comm, identity->comm,
		       sizeof(identity->comm));
	else
		memset(task->quick_comm, 0xff, sizeof(task->quick_comm));
}

static bool needs_role(struct sf_task *task, const struct sf_identity *identity)
{
	if (!task->role ||
	    memcmp(identity, &task->naming.identity, sizeof(*identity))) {
		task->naming.nameless = 0;
		return true;
	}
	/* The dictionary was full. A busy task asks again now and then. */
	return task->role == SF_ROLE_OTHER &&
	       !(++task->naming.nameless % BUSY_EVENTS);
}

/* @cpu is the one that @task belongs to. */
static void identify(struct sf_tracer *tracer, struct sf_cpu *cpu,
		     struct sf_task *task, struct task_struct *p,
		     const char *new_name)
{
	struct sf_identity identity;

	rcu_read_lock();
	/* A reaped task has lost its numbers and its leader: it stays as it is. */
	if (!task->role || sf_name_is_identity(tracer) || pid_alive(p)) {
		read_identity(tracer, p, new_name, &identity);
		identity.start =
			start_of(tracer, task, p, (const char *)identity.comm);
		if (needs_role(task, &identity))
			take_identity(tracer, cpu, task, p, &identity);
	}
	rcu_read_unlock();
}

/* @p is running here, or is switching in or out, or cannot run yet. */
void sf_identify(struct sf_tracer *tracer, struct sf_task *task,
		 struct task_struct *p)
{
	identify(tracer, sf_this_cpu(tracer), task, p, NULL);
}

/* Tracing has stopped, and @task may have changed since its last event. */
void sf_identify_last(struct sf_tracer *tracer, struct sf_task *task,
		      struct task_struct *p)
{
	if (task->naming.changed_at)
		identify(tracer, tracer->engine.cpus[task->cpu], task, p, NULL);
}

/* @task is the current one, and is about to be called @name. */
void sf_identify_as(struct sf_tracer *tracer, struct sf_task *task,
		    const char *name)
{
	identify(tracer, sf_this_cpu(tracer), task, current, name);
}
