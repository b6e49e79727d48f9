// SPDX-License-Identifier: GPL-2.0
/* From names to roles. */
#include "flow/engine.h"

#define TASK_PREFIX "task:"

u32 sf_role(struct sf_cpu *cpu, const char *name)
{
	u32 role = sf_names_add(&cpu->engine->agg.names, name);

	if (role)
		return role;
	sf_count(&cpu->agg, SF_COUNT_OTHER_NAMES);
	return SF_ROLE_OTHER;
}

/* A task may call itself anything, but must not pass for a timer or (idle). */
static bool is_reserved(const struct sf_names *names, const char *name)
{
	u32 role = sf_names_find(names, name);

	return (role && role < SF_NR_FIXED_ROLES) || !name[0] ||
	       strstarts(name, "irq:") || strstarts(name, "softirq:") ||
	       strstarts(name, TASK_PREFIX);
}

u32 sf_task_role(struct sf_cpu *cpu, const char *name, bool fold)
{
	char buf[SF_NAME_SIZE + sizeof(TASK_PREFIX)] = TASK_PREFIX;
	char *bare = buf + strlen(TASK_PREFIX);

	memcpy(bare, name, strnlen(name, SF_NAME_SIZE - 1));
	if (fold)
		sf_fold_name(bare);
	if (!is_reserved(&cpu->engine->agg.names, bare))
		return sf_role(cpu, bare);
	buf[SF_NAME_SIZE - 1] = '\0';
	return sf_role(cpu, buf);
}

/* The task has exited, or tracing has stopped. Any CPU will do. */
void sf_add_traits(struct sf_cpu *cpu, const struct sf_task *task)
{
	struct sf_role_row *row;

	if (!task->traced)
		return;
	row = sf_role_row(&cpu->agg, task->role);
	row->traits.tasks++;
	row->traits.nice_sum += task->traits.nice;
	row->traits.allowed_cpus_sum += task->traits.allowed_cpus;
	if (task->traits.policy < SF_NR_POLICIES)
		row->traits.by_policy[task->traits.policy]++;
	sf_row_done(&row->head);
}

/* Threads name themselves after they start, so the open hop follows suit. */
void sf_set_role(struct sf_task *task, u32 role)
{
	WRITE_ONCE(task->role, role);
	if (task->flow->nr_hops)
		sf_last_hop(task->flow)->role = role;
}
