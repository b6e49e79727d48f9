/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cgroup2 hierarchy, or stand-ins for a kernel without cgroups. Callers
 * hold a reference or rcu_read_lock().
 */
#ifndef _SCHEDFLOW_COMPAT_CGROUP_H
#define _SCHEDFLOW_COMPAT_CGROUP_H

#include <linux/cgroup.h>
#include <linux/err.h>

#ifdef CONFIG_CGROUPS

#define sf_cgroup_get_from_path cgroup_get_from_path
#define sf_cgroup_put cgroup_put
#define sf_cgroup_of task_dfl_cgroup
#define sf_cgroup_id cgroup_id
#define sf_cgroup_parent cgroup_parent
#define sf_cgroup_level(cgroup) ((cgroup)->level)

/*
 * cgroup_name() takes a lock that a probe must not. cgroup2 refuses renames,
 * so the name is stable; the cast drops the __rcu that it has since 6.15.
 */
static inline const char *sf_cgroup_name(struct cgroup *cgroup)
{
	return (__force const char *)cgroup->kn->name;
}

#else

struct cgroup;

#define sf_cgroup_get_from_path(path) ((void)(path), ERR_PTR(-EOPNOTSUPP))
#define sf_cgroup_put(cgroup) ((void)(cgroup))
#define sf_cgroup_of(task) ((void)(task), NULL)
#define sf_cgroup_id(cgroup) ((void)(cgroup), 0ULL)
#define sf_cgroup_parent(cgroup) ((void)(cgroup), NULL)
#define sf_cgroup_level(cgroup) ((void)(cgroup), 0)
#define sf_cgroup_name(cgroup) ((void)(cgroup), "")

#endif /* CONFIG_CGROUPS */

#endif /* _SCHEDFLOW_COMPAT_CGROUP_H */
