/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_UTIL_CLOCK_H
#define SCHEDFLOW_UTIL_CLOCK_H

#include <time.h>

#include "util/units.h"

static inline __u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline struct timespec time_until(__u64 deadline_ns)
{
	__u64 now_ns = monotonic_ns();
	__u64 ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;

	return (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
}

#endif /* SCHEDFLOW_UTIL_CLOCK_H */
