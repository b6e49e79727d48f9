// SPDX-License-Identifier: GPL-2.0
/* From names to roles. */
#include "task/calls.h"

#define TASK_PREFIX "task:"

static_assert(SF_ROLE_OTHER == SF_OTHER);

static const char *const fixed_names[SF_NR_FIXED_ROLES] = {
	[SF_ROLE_OTHER] = "(other)",	     [SF_ROLE_IDLE] = "(idle)",
	[SF_ROLE_SHORT] = "(short waits)",   [SF_ROLE_EARLIER] = "(earlier)",
	[SF_ROLE_ELSEWHERE] = "(elsewhere)", [SF_ROLE_TIMER] = "timer",
	[SF_ROLE_IRQ_OTHER] = "irq:other",
};

/* Before tracing starts: a role that keeps its id for the whole session. */
u32 sf_fixed_role(struct sf_engine *engine, const char *name)
{
	struct sf_names *names = &engine->store.names;

	return sf_name_pin(names, sf_names_add(names, name, true));
}

void sf_roles_init(struct sf_engine *engine)
{
	u32 id;

	for (id = SF_ROLE_OTHER; id < SF_NR_FIXED_ROLES; id++)
		sf_fixed_role(engine, fixed_names[id]);
	if (engine->config.from[0])
		engine->from = sf_fixed_role(engine, engine->config.from);
}

/* Only a party that @is_busy gets one of the dictionary's last slots. */
u32 sf_role(struct sf_cpu *cpu, const char *name, bool is_busy)
{
	u32 role = sf_store_name(&cpu->engine->store, name, is_busy);

	if (role)
		return role;
	sf_count(&cpu->store, SF_COUNT_OTHER_NAMES);
	return SF_ROLE_OTHER;
}

/* A task may call itself anything, but must not pass for a timer or (idle). */
static bool is_reserved(const char *name)
{
	u32 id;

	for (id = SF_ROLE_OTHER; id < SF_NR_FIXED_ROLES; id++)
		if (!strcmp(name, fixed_names[id]))
			return true;
	return !name[0] || strstarts(name, "irq:") ||
	       strstarts(name, "softirq:") || strstarts(name, "disk:") ||
	       strstarts(name, "fence:") || strstarts(name, "workqueue:") ||
	       strstarts(name, TASK_PREFIX);
}

u32 sf_task_role(struct sf_cpu *cpu, const char *name, bool fold, bool is_busy)
{
	char buf[SF_NAME_SIZE + sizeof(TASK_PREFIX)] = TASK_PREFIX;
	char *bare = buf + strlen(TASK_PREFIX);

	memcpy(bare, name, strnlen(name, SF_NAME_SIZE - 1));
	if (fold)
		sf_fold_name(bare);
	if (!is_reserved(bare))
		return sf_role(cpu, bare, is_busy);
	buf[SF_NAME_SIZE - 1] = '\0';
	return sf_role(cpu, buf, is_busy);
}

/* The task has exited, or tracing has stopped. Any CPU will do. */
void sf_add_traits(struct sf_cpu *cpu, const struct sf_task *task)
{
	struct sf_role_row *row;

	if (!task->traced)
		return;
	row = sf_role_row(cpu, task->role);
	row->traits.tasks++;
	row->traits.nice_sum += task->traits.nice;
	row->traits.allowed_cpus_sum += task->traits.allowed_cpus;
	if (task->traits.policy < SF_NR_POLICIES)
		row->traits.by_policy[task->traits.policy]++;
	sf_row_done(row);
}

/* Threads name themselves after they start, so the open hop follows suit. */
void sf_set_role(struct sf_task *task, u32 role)
{
	if (role != task->role)
		sf_critical_settle(task);
	WRITE_ONCE(task->role, role);
	if (task->token)
		sf_last_hop(task->token)->who.role = role;
}
