// SPDX-License-Identifier: GPL-2.0
/*
 * Creating or releasing a software event flips a static key, which takes the
 * hotplug lock. So neither may happen in a hotplug callback, and ours only
 * queues a work. perf itself stops the events of a CPU that goes.
 */
#include <linux/cpuhotplug.h>

#include "pmu/hotplug.h"

static void renew_arrived(struct work_struct *work)
{
	struct sf_cpu_follower *follower =
		container_of(work, struct sf_cpu_follower, work);
	unsigned int cpu;

	mutex_lock(&follower->lock);
	for_each_possible_cpu(cpu)
		if (cpumask_test_and_clear_cpu(cpu, &follower->arrived))
			follower->ops->renew(cpu);
	mutex_unlock(&follower->lock);
}

static int cpu_came(unsigned int cpu, struct hlist_node *node)
{
	struct sf_cpu_follower *follower =
		container_of(node, struct sf_cpu_follower, node);

	cpumask_set_cpu(cpu, &follower->arrived);
	schedule_work(&follower->work);
	return 0;
}

static int open_online(struct sf_cpu_follower *follower)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		int err = follower->ops->open(cpu);

		/* perf answers so for a CPU that is on its way in or out. */
		if (err == -ENODEV && !cpu_active(cpu))
			continue;
		if (err) {
			follower->failed_cpu = cpu;
			return err;
		}
	}
	return 0;
}

int sf_follow_cpus(struct sf_cpu_follower *follower,
		   const struct sf_cpu_ops *ops)
{
	int err;

	memset(follower, 0, sizeof(*follower));
	follower->ops = ops;
	mutex_init(&follower->lock);
	INIT_WORK(&follower->work, renew_arrived);
	follower->state = cpuhp_setup_state_multi(
		CPUHP_AP_ONLINE_DYN, "schedflow:online", cpu_came, NULL);
	if (follower->state < 0)
		return follower->state;

	mutex_lock(&follower->lock);
	/* This fails only for a state that takes no instances. */
	cpuhp_state_add_instance_nocalls(follower->state, &follower->node);
	err = open_online(follower);
	mutex_unlock(&follower->lock);
	if (err)
		sf_unfollow_cpus(follower);
	return err;
}

void sf_unfollow_cpus(struct sf_cpu_follower *follower)
{
	unsigned int cpu;

	cpuhp_state_remove_instance_nocalls(follower->state, &follower->node);
	cpuhp_remove_multi_state(follower->state);
	cancel_work_sync(&follower->work);
	for_each_possible_cpu(cpu)
		follower->ops->close(cpu);
}
