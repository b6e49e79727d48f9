/* SPDX-License-Identifier: GPL-2.0 */
/* Samples where traced tasks run. The session's mutex serialises the calls. */
#ifndef _SCHEDFLOW_PMU_PROFILE_H
#define _SCHEDFLOW_PMU_PROFILE_H

#include "options.h"

struct sf_tracer;

#ifdef CONFIG_PERF_EVENTS

/* Sets @how to the clock that is sampled, or to whether an event is precise. */
int sf_profile_open(const struct sf_options *options, const char **how,
		    struct sf_error *error);

/* From now on, samples go to @tracer's unwinder. */
void sf_profile_begin(struct sf_tracer *tracer);

/* Does nothing unless it was opened. */
void sf_profile_close(void);

#else

static inline int sf_profile_open(const struct sf_options *options,
				  const char **how, struct sf_error *error)
{
	return sf_fail(error, -EOPNOTSUPP,
		       "this kernel cannot sample: set CONFIG_PERF_EVENTS");
}

static inline void sf_profile_begin(struct sf_tracer *tracer)
{
}

static inline void sf_profile_close(void)
{
}

#endif

#endif /* _SCHEDFLOW_PMU_PROFILE_H */
