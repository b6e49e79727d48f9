/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SCHEDFLOW_COMPAT_CLOCK_H
#define _SCHEDFLOW_COMPAT_CLOCK_H

#include <linux/ktime.h>

/* CLOCK_MONOTONIC, from any context. It can step back by a little. */
static __always_inline u64 sf_clock(void)
{
	return ktime_get_mono_fast_ns();
}

#endif /* _SCHEDFLOW_COMPAT_CLOCK_H */
