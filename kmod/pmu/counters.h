/* SPDX-License-Identifier: GPL-2.0 */
/* Performance counters, read at each switch. The session's mutex serialises the calls. */
#ifndef _SCHEDFLOW_PMU_COUNTERS_H
#define _SCHEDFLOW_PMU_COUNTERS_H

#include "flow/engine.h"
#include "error.h"

struct sf_tracer;

#ifdef CONFIG_PERF_EVENTS

int sf_counters_open(struct sf_tracer *tracer, const char *text,
		     struct sf_error *error);

/* After the probes have gone. Does nothing unless they were opened. */
void sf_counters_close(void);

/* Ends the slice of @task, which runs here, and starts the next. Interrupts are off. */
void sf_counters_read(struct sf_cpu *cpu, const struct sf_task *task, u64 now);

#else

static inline int sf_counters_open(struct sf_tracer *tracer, const char *text,
				   struct sf_error *error)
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
