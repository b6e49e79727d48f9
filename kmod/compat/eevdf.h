/* SPDX-License-Identifier: GPL-2.0 */
/* What a module can read of EEVDF. The runqueue is locked, and the tasks are fair. */
#ifndef _SCHEDFLOW_COMPAT_EEVDF_H
#define _SCHEDFLOW_COMPAT_EEVDF_H

#include "compat/sched.h"
#include "compat/unexported.h"

#if defined(SF_HAS_EEVDF) && defined(CONFIG_FAIR_GROUP_SCHED)

/* Makes the two those that the scheduler compares, and returns their queue, or NULL. */
static inline struct cfs_rq *sf_match_entities(struct sched_entity **one,
					       struct sched_entity **other)
{
#ifdef SF_HAS_H_LOAD
	/* All of a CPU's tasks are in its topmost queue, whatever their group. */
	const struct sched_entity *top = *one;

	while (top->parent)
		top = top->parent;
	return top->cfs_rq;
#else
	while (*one && *other && (*one)->cfs_rq != (*other)->cfs_rq) {
		if ((*one)->depth > (*other)->depth)
			*one = (*one)->parent;
		else
			*other = (*other)->parent;
	}
	return *one && *other ? (*one)->cfs_rq : NULL;
#endif
}

static inline bool sf_is_due_before(const struct sched_entity *one,
				    const struct sched_entity *other)
{
	return (s64)(one->deadline - other->deadline) < 0;
}

/* @se is running. */
static inline bool sf_is_protected(const struct sched_entity *se)
{
#ifdef SF_HAS_VPROT
	return (s64)(se->vruntime - se->vprot) < 0;
#else
	return se->vlag == se->deadline;
#endif
}

#else

static inline struct cfs_rq *sf_match_entities(struct sched_entity **one,
					       struct sched_entity **other)
{
	return NULL;
}

static inline bool sf_is_due_before(const struct sched_entity *one,
				    const struct sched_entity *other)
{
	return false;
}

static inline bool sf_is_protected(const struct sched_entity *se)
{
	return false;
}

#endif

#endif /* _SCHEDFLOW_COMPAT_EEVDF_H */
