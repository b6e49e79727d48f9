/* SPDX-License-Identifier: GPL-2.0 */
/*
 * compat/ has all that differs between kernels. It never tests a version, because
 * distributions backport. The build compiles each trial in trials.c, and defines
 * its name if that works. For example, a trial that reads se.deadline defines
 * SF_HAS_EEVDF, and sched.h then reads the slice; otherwise it is unavailable.
 *
 * This header is all of the kernel that the engine, the store and the option parser
 * may use. The host tests put one of the same name in front of it.
 */
#ifndef _SCHEDFLOW_COMPAT_BASE_H
#define _SCHEDFLOW_COMPAT_BASE_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/ctype.h>
#include <linux/elf.h>
#include <linux/errno.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/lockdep.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/tracepoint-defs.h>
#include <linux/types.h>
#include <linux/vmalloc.h>

#include "compat/clock.h"

#ifndef CONFIG_64BIT
#error "schedflow needs a 64-bit kernel: it reads 64-bit sums without a lock"
#endif

#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_EVENT_TRACING)
#error "schedflow needs trace events: set CONFIG_FTRACE and CONFIG_KPROBE_EVENTS"
#endif

/*
 * For long work beside a running workload. Under lazy preemption cond_resched()
 * does nothing, and a task that has been woken would wait for the next tick.
 */
static inline void sf_give_way(void)
{
#ifdef _TIF_NEED_RESCHED_LAZY
	if (read_thread_flags() & _TIF_NEED_RESCHED_LAZY)
		schedule();
#endif
	cond_resched();
}

#endif /* _SCHEDFLOW_COMPAT_BASE_H */
