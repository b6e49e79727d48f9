// SPDX-License-Identifier: GPL-2.0
/*
 * Why EEVDF did not let a woken task preempt. The runqueue is locked, and nothing here
 * writes to it.
 *
 * Several reasons can hold at once. Protection is tested last, since lifting it helps
 * only a task that nothing else holds back.
 */
#include "compat/eevdf.h"
#include "hooks/hooks.h"

/* Of those that have an earlier deadline. */
#define MOST_ENTITIES_VISITED 32

/* The queue is ordered by deadline, but for the task that runs. */
static bool is_behind_another(struct cfs_rq *queue, struct sched_entity *wakee)
{
	struct sched_entity *other = sf_first_entity(queue);
	u32 visits;

	for (visits = 0; other && other != wakee; visits++) {
		if (visits == MOST_ENTITIES_VISITED ||
		    sf_entity_is_eligible(queue, other))
			return true;
		other = rb_entry_safe(rb_next(&other->run_node),
				      struct sched_entity, run_node);
	}
	return false;
}

/* Both are fair tasks of one CPU. Returns SF_FATE_SLICE if there is no telling. */
enum sf_fate sf_eevdf_holdup(struct task_struct *p, struct task_struct *holder)
{
	struct sched_entity *wakee = &p->se, *running = &holder->se;
	struct cfs_rq *queue;
	bool may_stay;

	if (sf_why_no_eevdf() || task_cpu(p) != task_cpu(holder))
		return SF_FATE_SLICE;
	queue = sf_match_entities(&wakee, &running);
	if (!queue || wakee == running || !wakee->on_rq || !running->on_rq)
		return SF_FATE_SLICE;

	if (!sf_entity_is_eligible(queue, wakee))
		return SF_FATE_INELIGIBLE;
	may_stay = sf_entity_is_eligible(queue, running);
	if (may_stay && sf_is_due_before(running, wakee))
		return SF_FATE_LATER_DEADLINE;
	if (is_behind_another(queue, wakee))
		return SF_FATE_NOT_FIRST;
	return may_stay && sf_is_protected(running) ? SF_FATE_PROTECTED :
						      SF_FATE_NOT_TRIED;
}
