/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_UTIL_CLOCK_H
#define SCHEDFLOW_UTIL_CLOCK_H

#include <time.h>

#include "util/units.h"

static inline __u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline __u64 monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(__u64 ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_S),
				  (long)(ns % NS_PER_S) };
}

static inline struct timespec time_until(__u64 deadline_ns)
{
	__u64 now_ns = monotonic_ns();

	return timespec_of(deadline_ns > now_ns ? deadline_ns - now_ns : 0);
}

#endif /* SCHEDFLOW_UTIL_CLOCK_H */
