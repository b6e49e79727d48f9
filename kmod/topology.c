// SPDX-License-Identifier: GPL-2.0
#include <linux/topology.h>

#include "compat/unexported.h"
#include "topology.h"

enum sf_distance sf_distance(u32 from, u32 to)
{
	if (cpumask_test_cpu(from, topology_sibling_cpumask(to)))
		return SF_DISTANCE_SMT;
	if (sf_cpus_share_cache(from, to))
		return SF_DISTANCE_CACHE;
	return cpu_to_node(from) == cpu_to_node(to) ? SF_DISTANCE_NODE :
						      SF_DISTANCE_REMOTE;
}

const unsigned long *sf_siblings(u32 cpu)
{
	return cpumask_bits(topology_sibling_cpumask(cpu));
}
