// SPDX-License-Identifier: GPL-2.0
/*
 * Names the wakers that are no task.
 *
 * A softirq counts as the task that it runs in if that task alone raised it.
 * That is how loopback TCP delivers, and its chains would be cut otherwise.
 * It counts as ksoftirqd if the task that woke that thread alone raised it.
 * So sf_cpu_origin.raised_by holds, for each pending vector, that one task's serial.
 */
#include "task/calls.h"

#define RAISED_BY_NOBODY 0
#define RAISED_BY_OTHERS U32_MAX

#define IRQ_PREFIX "irq:"

static const char *const softirq_names[SF_NR_SOFTIRQS] = {
	"softirq:HI",	   "timer",	    "softirq:NET_TX",
	"softirq:NET_RX",  "softirq:BLOCK", "softirq:IRQ_POLL",
	"softirq:TASKLET", "softirq:SCHED", "timer",
	"softirq:RCU",
};

#define AS_VECTOR_NAME(name) IRQ_PREFIX #name,

static const char *const vector_names[] = { SF_VECTORS(AS_VECTOR_NAME) };

void sf_origins_init(struct sf_engine *engine)
{
	int vector;

	/* Longer than any task's name. */
	engine->probe_role = sf_fixed_role(engine, "(schedflow probe)");
	engine->throttle_role = sf_fixed_role(engine, "(bandwidth limit)");
	engine->marker_role = sf_fixed_role(engine, "(schedflow_begin)");
	engine->slack_role = sf_fixed_role(engine, SF_SLACK_ROLE_NAME);
	engine->end_role = sf_fixed_role(engine, SF_END_ROLE_NAME);
	for (vector = 0; vector < SF_NR_SOFTIRQS; vector++)
		engine->softirq_roles[vector] =
			sf_fixed_role(engine, softirq_names[vector]);
	for (vector = 0; vector < SF_NR_VECTORS; vector++)
		engine->vector_roles[vector] =
			sf_fixed_role(engine, vector_names[vector]);
}

u32 sf_irq_role(struct sf_cpu *cpu, const char *handler)
{
	char name[SF_NAME_SIZE] = IRQ_PREFIX;

	memcpy(name + strlen(IRQ_PREFIX), handler,
	       strnlen(handler, sizeof(name) - sizeof(IRQ_PREFIX)));
	return sf_role(cpu, name, true);
}

/* The innermost wins: on arm64, timers expire inside an ordinary handler. */
u32 sf_hardirq_origin(struct sf_cpu *cpu)
{
	if (cpu->origin.in_hrtimer)
		return SF_ROLE_TIMER;
	if (cpu->origin.irq_name)
		return sf_irq_role(cpu, cpu->origin.irq_name);
	return SF_ROLE_IRQ_OTHER;
}

/* @by is NULL for an interrupt, or for a softirq that is no task's own. */
void sf_softirq_raise(struct sf_cpu *cpu, u32 vector, const struct sf_task *by)
{
	u32 *raised_by = &cpu->origin.raised_by[vector];

	if (by && by->serial &&
	    (*raised_by == RAISED_BY_NOBODY || *raised_by == by->serial))
		*raised_by = by->serial;
	else
		*raised_by = RAISED_BY_OTHERS;
}

/* Whether @task alone has raised one of the vectors in the mask @pending. */
bool sf_softirq_was_raised_by(const struct sf_cpu *cpu, u32 pending,
			      const struct sf_task *task)
{
	u32 vector;

	for (vector = 0; task->serial && vector < SF_NR_SOFTIRQS; vector++)
		if (pending & BIT(vector) &&
		    cpu->origin.raised_by[vector] == task->serial)
			return true;
	return false;
}

/* The answer is kept in the task, since PREEMPT_RT can preempt a softirq. */
void sf_softirq_enter(struct sf_cpu *cpu, u32 vector, struct sf_task *task)
{
	u32 raised_by = cpu->origin.raised_by[vector];

	cpu->origin.raised_by[vector] = RAISED_BY_NOBODY;
	if (raised_by != RAISED_BY_NOBODY &&
	    (raised_by == task->serial ||
	     (task->softirq_thread == SF_KSOFTIRQD &&
	      raised_by == task->links.waker.serial)))
		task->softirq_role = SF_ROLE_NONE;
	else
		task->softirq_role = cpu->engine->softirq_roles[vector];
}
