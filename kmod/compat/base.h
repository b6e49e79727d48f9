/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All of the kernel that flow/, agg/ and the option parser may use. The host
 * tests put a header of the same name in front of this one.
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
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/tracepoint-defs.h>
#include <linux/types.h>
#include <linux/vmalloc.h>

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
