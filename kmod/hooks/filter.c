// SPDX-License-Identifier: GPL-2.0
/* Resolves the pid and cgroup options, and tests tasks against them. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "compat/cgroup.h"
#include "hooks/hooks.h"

/* Bounds the walk, which runs inside probes. */
#define MAX_ANCESTORS 64

static int resolve_pids(struct sf_filter *filter,
			const struct sf_pid_list *list, struct sf_error *error)
{
	while (filter->nr_pids < list->count) {
		u32 nr = list->pids[filter->nr_pids];
		struct pid *pid = find_get_pid(nr);

		if (!pid || !pid_has_task(pid, PIDTYPE_PID)) {
			put_pid(pid);
			return sf_fail(
				error, -ESRCH,
				"no task has pid %u: give pids as your own pid namespace shows them",
				nr);
		}
		filter->pids[filter->nr_pids++] = pid;
	}
	return 0;
}

/* @filter is zeroed. The caller calls sf_filter_free() even on failure. */
int sf_filter_init(struct sf_filter *filter, const struct sf_options *options,
		   struct sf_error *error)
{
	struct cgroup *cgroup;

	filter->pid_ns = get_pid_ns(task_active_pid_ns(current));

	if (!IS_ENABLED(CONFIG_CGROUPS) &&
	    (options->cgroup[0] || options->group == SF_GROUP_CGROUP))
		return sf_fail(
			error, -EOPNOTSUPP,
			"this kernel has no cgroups: set CONFIG_CGROUPS");
	if (options->cgroup[0]) {
		cgroup = sf_cgroup_get_from_path(options->cgroup);
		if (IS_ERR(cgroup))
			return sf_fail(
				error, PTR_ERR(cgroup),
				"no cgroup \"%.128s\": give its path from the cgroup2 root, as in /proc/PID/cgroup",
				options->cgroup);
		filter->cgroup = cgroup;
	}
	return resolve_pids(filter, &options->pids, error);
}

void sf_filter_free(struct sf_filter *filter)
{
	while (filter->nr_pids)
		put_pid(filter->pids[--filter->nr_pids]);
	if (filter->cgroup)
		sf_cgroup_put(filter->cgroup);
	if (filter->pid_ns)
		put_pid_ns(filter->pid_ns);
	memset(filter, 0, sizeof(*filter));
}

static bool is_named(const struct sf_filter *filter, struct task_struct *p)
{
	u32 i;

	for (i = 0; i < filter->nr_pids; i++)
		if (filter->pids[i] == task_pid(p) ||
		    filter->pids[i] == task_tgid(p))
			return true;
	return false;
}

/* Does the pid filter name @p, its process or an ancestor? Any context. */
bool sf_filter_in_tree(const struct sf_filter *filter, struct task_struct *p)
{
	bool found = !filter->nr_pids;
	int depth;

	rcu_read_lock();
	for (depth = 0; !found && depth < MAX_ANCESTORS; depth++) {
		/* A reaped task's parent may be gone. */
		if (!p->pid || !pid_alive(p))
			break;
		found = is_named(filter, p);
		p = rcu_dereference(p->real_parent);
	}
	rcu_read_unlock();
	return found;
}

/*
 * By names, since a cgroup that is removed and made again is another object.
 * Our reference keeps the old one's names. Any context.
 */
bool sf_filter_in_cgroup(const struct sf_filter *filter, struct task_struct *p)
{
	struct cgroup *own, *wanted = filter->cgroup;
	bool is_alike;

	if (!wanted)
		return true;
	rcu_read_lock();
	own = sf_cgroup_of(p);
	while (sf_cgroup_level(own) > sf_cgroup_level(wanted))
		own = sf_cgroup_parent(own);
	is_alike = sf_cgroup_level(own) == sf_cgroup_level(wanted);
	while (is_alike && own != wanted) {
		is_alike = !strcmp(sf_cgroup_name(own), sf_cgroup_name(wanted));
		own = sf_cgroup_parent(own);
		wanted = sf_cgroup_parent(wanted);
	}
	rcu_read_unlock();
	return is_alike;
}

/* How many tasks pass at this moment. */
u32 sf_filter_count(const struct sf_filter *filter)
{
	struct task_struct *process, *p;
	u32 count = 0;

	rcu_read_lock();
	for_each_process_thread(process, p)
		count += sf_filter_in_tree(filter, p) &&
			 sf_filter_in_cgroup(filter, p);
	rcu_read_unlock();
	return count;
}
