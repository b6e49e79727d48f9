/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SCHEDFLOW_COMPAT_TIMER_H
#define _SCHEDFLOW_COMPAT_TIMER_H

#include <trace/events/timer.h>

#include "sf_trials.h"

/* Newer kernels declare a timer's clock apart. */
#ifndef SF_HAS_TIMER_BASE
#include <linux/hrtimer_bases.h>
#endif

/*
 * hrtimer_expire_entry passes the time by pointer in 6.12 and by value in 7.3.
 * The tracepoint's own declaration tells which, so a backport cannot mislead.
 */
typedef void (*sf_expire_by_value_t)(void *, struct hrtimer *, ktime_t);

#define SF_HRTIMER_NOW_TYPE                                              \
	typeof(_Generic(&check_trace_callback_type_hrtimer_expire_entry, \
			void (*)(sf_expire_by_value_t)                   \
			: (ktime_t)0, default                            \
			: (ktime_t *)NULL))

/* Newer kernels hide the field from sparse. */
static __always_inline unsigned long sf_hrtimer_function(struct hrtimer *timer)
{
	return (unsigned long)ACCESS_PRIVATE(timer, function);
}

#endif /* _SCHEDFLOW_COMPAT_TIMER_H */
