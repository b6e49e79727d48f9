/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps perf events on every online CPU, as CPUs come and go. */
#ifndef _SCHEDFLOW_PMU_HOTPLUG_H
#define _SCHEDFLOW_PMU_HOTPLUG_H

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

/* These may sleep, run on any CPU, and never run two at a time. */
struct sf_cpu_ops {
	/* Leaves nothing open if it fails. */
	int (*open)(unsigned int cpu);
	/* Also comes for a CPU that has nothing open. */
	void (*close)(unsigned int cpu);
	/* @cpu came online. It may still have the dead events of its last stay. */
	void (*renew)(unsigned int cpu);
};

struct sf_cpu_follower {
	const struct sf_cpu_ops *ops;
	struct mutex lock; /* held over @ops while @work can run */
	struct cpumask arrived; /* atomic: the CPUs that @work has to renew */
	struct work_struct work;
	struct hlist_node node;
	int state;
	unsigned int failed_cpu; /* where sf_follow_cpus() could not open */
};

/* Opens on every online CPU, or on none. */
int sf_follow_cpus(struct sf_cpu_follower *follower,
		   const struct sf_cpu_ops *ops);

/* Closes on every CPU. */
void sf_unfollow_cpus(struct sf_cpu_follower *follower);

#endif /* _SCHEDFLOW_PMU_HOTPLUG_H */
