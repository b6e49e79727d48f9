/* SPDX-License-Identifier: GPL-2.0 */
/* What a module can read of the scheduler's state, kernel by kernel. */
#ifndef _SCHEDFLOW_COMPAT_SCHED_H
#define _SCHEDFLOW_COMPAT_SCHED_H

#include <linux/sched.h>

/* A nice-0 task's weight, at the resolution of a 64-bit kernel. */
#define SF_NICE_0_SHIFT (2 * SCHED_FIXEDPOINT_SHIFT)

static inline bool sf_dequeue_is_delayed(const struct task_struct *p)
{
#ifdef SF_HAS_DELAYED_DEQUEUE
	return READ_ONCE(p->se.sched_delayed);
#else
	return false;
#endif
}

/* Under the runqueue lock of @p, which is in the fair class. CFS has none. */
static inline bool sf_slice_left(const struct task_struct *p, u64 *ns)
{
#ifdef SF_HAS_EEVDF
	s64 virtual_ns = p->se.deadline - p->se.vruntime;
#ifdef SF_HAS_H_LOAD
	unsigned long weight = p->se.h_load.weight;
#else
	unsigned long weight = p->se.load.weight;
#endif

	*ns = min_t(u64, p->se.slice,
		    max_t(s64, virtual_ns, 0) * weight >> SF_NICE_0_SHIFT);
	return true;
#else
	return false;
#endif
}

static inline bool sf_resched_is_due(struct task_struct *p)
{
#ifdef _TIF_NEED_RESCHED_LAZY
	return read_task_thread_flags(p) &
	       (_TIF_NEED_RESCHED | _TIF_NEED_RESCHED_LAZY);
#else
	return test_tsk_need_resched(p);
#endif
}

/* @p is runnable, and its runqueue is locked. */
static inline bool sf_runs_under_sched_ext(const struct task_struct *p)
{
#ifdef CONFIG_SCHED_CLASS_EXT
	return p->scx.flags & SCX_TASK_QUEUED;
#else
	return false;
#endif
}

/* sched_ext is moving @p to the CPU that has taken it from a queue. */
static inline bool sf_is_being_dispatched(const struct task_struct *p)
{
#ifdef CONFIG_SCHED_CLASS_EXT
	return p->scx.sticky_cpu >= 0;
#else
	return false;
#endif
}

/*
 * Up to 6.17 a throttled group is taken off its CPU with all its tasks. Since
 * then they run on, until each parks itself on its way to user space.
 */
#if defined(CONFIG_CFS_BANDWIDTH) && defined(SF_HAS_TASK_THROTTLE)
#define SF_THROTTLED_TASKS_PARK true

static inline bool sf_is_parked(const struct task_struct *p)
{
	return READ_ONCE(p->throttled);
}
#else
#define SF_THROTTLED_TASKS_PARK false

static inline bool sf_is_parked(const struct task_struct *p)
{
	return false;
}
#endif

/* Steps to the next enclosing group, and returns its runqueue as a mere key. */
static inline const void *sf_next_group_queue(const struct sched_entity **se)
{
#ifdef CONFIG_FAIR_GROUP_SCHED
	*se = READ_ONCE((*se)->parent);
	return *se ? (*se)->my_q : NULL;
#else
	return NULL;
#endif
}

#endif /* _SCHEDFLOW_COMPAT_SCHED_H */
