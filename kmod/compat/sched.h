/* SPDX-License-Identifier: GPL-2.0 */
/* What a module can read of the scheduler's state, kernel by kernel. */
#ifndef _SCHEDFLOW_COMPAT_SCHED_H
#define _SCHEDFLOW_COMPAT_SCHED_H

#include <linux/sched.h>

#include "sf_trials.h"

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

#ifdef SF_HAS_EEVDF
static inline s64 sf_real_time(const struct task_struct *p, s64 virtual_ns)
{
#ifdef SF_HAS_H_LOAD
	s64 weight = p->se.h_load.weight;
#else
	s64 weight = p->se.load.weight;
#endif

	return virtual_ns * weight >> SF_NICE_0_SHIFT;
}
#endif

/* These two need the runqueue lock of @p, which is in the fair class. CFS has neither. */
static inline bool sf_slice_left(const struct task_struct *p, u64 *ns)
{
#ifdef SF_HAS_EEVDF
	s64 virtual_ns = p->se.deadline - p->se.vruntime;

	*ns = min_t(u64, p->se.slice,
		    sf_real_time(p, max_t(s64, virtual_ns, 0)));
	return true;
#else
	return false;
#endif
}

/* As it was when @p, which has just been woken, went to sleep. */
static inline bool sf_lag(const struct task_struct *p, s64 *ns)
{
#ifdef SF_HAS_EEVDF
#ifndef SF_HAS_VPROT
	/* A task that was never dequeued still has the mark of its protection there. */
	if (p->se.vlag - p->se.deadline <= 1)
		return false;
#endif
	*ns = sf_real_time(p, p->se.vlag);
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

/*
 * Whether @p is in the class of sched_ext. That also holds while it is moved,
 * unlike being queued; and sticky_cpu is set too late for us before 7.1.
 */
static inline bool sf_belongs_to_sched_ext(const struct task_struct *p)
{
#ifdef CONFIG_SCHED_CLASS_EXT
	/* Newer kernels define the states as they lie in the flags. */
	u32 enabled = (u32)SCX_TASK_ENABLED & SCX_TASK_STATE_MASK ?:
			      (u32)SCX_TASK_ENABLED << SCX_TASK_STATE_SHIFT;

	return (p->scx.flags & SCX_TASK_STATE_MASK) == enabled;
#else
	return false;
#endif
}

/* Whether @p is runnable under sched_ext. */
static __always_inline bool sf_is_on_sched_ext_queue(const struct task_struct *p)
{
#ifdef CONFIG_SCHED_CLASS_EXT
	return READ_ONCE(p->scx.flags) & SCX_TASK_QUEUED;
#else
	return false;
#endif
}

/* Of a task that is getting a CPU under sched_ext; U64_MAX if it has no end. */
static inline u64 sf_sched_ext_slice(const struct task_struct *p)
{
#ifdef CONFIG_SCHED_CLASS_EXT
	return READ_ONCE(p->scx.slice);
#else
	return U64_MAX;
#endif
}

static inline bool sf_is_bypass_queue(u64 id)
{
#ifdef SF_HAS_BYPASS_QUEUE
	return id == SCX_DSQ_BYPASS;
#else
	return false;
#endif
}

/* Core scheduling keeps @p from sharing a core with tasks of another cookie. */
static inline bool sf_has_core_cookie(const struct task_struct *p)
{
#ifdef CONFIG_SCHED_CORE
	return READ_ONCE(p->core_cookie);
#else
	return false;
#endif
}

/* @p is of a low class, but was picked ahead of real-time tasks. */
static inline bool sf_runs_on_dl_server(const struct task_struct *p)
{
#ifdef SF_HAS_DL_SERVER
	return READ_ONCE(p->dl_server);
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
	/* In 6.18 the flag can stay set in a task that leaves the fair class. */
	return READ_ONCE(p->throttled) && !sf_belongs_to_sched_ext(p);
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
