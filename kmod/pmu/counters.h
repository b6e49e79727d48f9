/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pmu/ owns the module's perf events. events.c parses and opens them, hotplug.c
 * follows the CPUs, profile.c takes a stack at each overflow, and counters.c
 * reads them at each switch.
 *
 * The counters run on a CPU, not with a task. A slice is the time from one switch
 * to the next, and its counts are the difference of the two readings. They go to
 * the row of the task's role and of its situation: how it came to this CPU.
 *
 *	switch to server, woken on its last CPU		cycles read 1,000
 *	switch to idle					cycles read 9,000
 *
 * adds one slice and 8,000 cycles to that row of "server".
 *
 * The session's mutex serialises opening and closing.
 */
#ifndef _SCHEDFLOW_PMU_COUNTERS_H
#define _SCHEDFLOW_PMU_COUNTERS_H

#include "error.h"
#include "task/engine.h"

#ifdef CONFIG_PERF_EVENTS

/**
 * sf_counters_open() - start counting on every CPU
 * @text: the events, as the option counters has them
 * @error: gets the cause of a failure
 *
 * Return: 0 or a negative error number.
 */
int sf_counters_open(const char *text, struct sf_error *error);

/**
 * sf_counters_close() - release the counters, if they were opened
 *
 * Context: after the probes have gone.
 */
void sf_counters_close(void);

/**
 * sf_counters_read() - end a slice, and start the next
 * @cpu: the caller's
 * @task: has run here since the last reading
 * @now: the time
 *
 * Context: interrupts are off.
 */
void sf_counters_read(struct sf_cpu *cpu, const struct sf_task *task, u64 now);

#else

static inline int sf_counters_open(const char *text, struct sf_error *error)
{
	return sf_fail(error, -EOPNOTSUPP,
		       "this kernel cannot count: set CONFIG_PERF_EVENTS");
}

static inline void sf_counters_close(void)
{
}

static inline void sf_counters_read(struct sf_cpu *cpu,
				    const struct sf_task *task, u64 now)
{
}

#endif

#endif /* _SCHEDFLOW_PMU_COUNTERS_H */
