/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CLOCK_MONOTONIC, from any context. It can step back by a little.
 *
 * A hop reads it five times. So where it comes from the TSC, we keep a copy of the
 * kernel's factors, as KVM does, and work out the very same value without a call.
 */
#ifndef _SCHEDFLOW_COMPAT_CLOCK_H
#define _SCHEDFLOW_COMPAT_CLOCK_H

#include <linux/ktime.h>

#ifdef CONFIG_X86_64
#include <linux/seqlock.h>
#include <asm/tsc.h>

/* Written at each tick, by one CPU, under the timekeeper's lock. */
struct sf_tsc_factors {
	seqcount_t sequence;
	u32 shift;
	u64 most_cycles; /* for which the rest holds; 0 if it does not */
	u64 last_cycles;
	u64 mult;
	u64 shifted_ns;
	u64 base_ns;
} ____cacheline_aligned;

extern struct sf_tsc_factors sf_tsc;

/* Task context; the caller serialises them. The clock also works without these. */
void sf_clock_start(void);
void sf_clock_stop(void);

static __always_inline u64 sf_clock(void)
{
	/* It never waits for the writer, which an NMI may have interrupted. */
	unsigned int sequence = raw_seqcount_begin(&sf_tsc.sequence);
	u64 cycles, ns, most_cycles = sf_tsc.most_cycles;

	if (unlikely(!most_cycles))
		return ktime_get_mono_fast_ns();
	/* If this CPU's counter is a little behind, the difference is huge. */
	cycles = rdtsc_ordered() - sf_tsc.last_cycles;
	ns = sf_tsc.base_ns +
	     ((cycles * sf_tsc.mult + sf_tsc.shifted_ns) >> sf_tsc.shift);
	if (unlikely(read_seqcount_retry(&sf_tsc.sequence, sequence) ||
		     cycles > most_cycles))
		return ktime_get_mono_fast_ns();
	return ns;
}
#else
static inline void sf_clock_start(void)
{
}

static inline void sf_clock_stop(void)
{
}

static __always_inline u64 sf_clock(void)
{
	return ktime_get_mono_fast_ns();
}
#endif

#endif /* _SCHEDFLOW_COMPAT_CLOCK_H */
