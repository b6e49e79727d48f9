// SPDX-License-Identifier: GPL-2.0
/* A sleep in the middle of the work, through which a task keeps its token. */
#include "flow/chain.h"

/* @task is about to sleep in the system call @call. @pause is not SF_NO_PAUSE. */
void sf_pause(struct sf_task *task, enum sf_pause pause, u64 call, u64 now)
{
	struct sf_task_links *links = &task->links;

	links->waking_queue = 0;
	WRITE_ONCE(links->pause, pause);
	if (pause == SF_FOR_ROOM && links->held_in != call) {
		links->held_in = call;
		links->held_since = now;
	}
}

static bool is_interrupt(const struct sf_cpu *cpu, union sf_party waker)
{
	const char *name = sf_name_text(&cpu->engine->store.names, waker.role);

	return waker.serial ? strstarts(name, "irq/") :
			      waker.role != SF_ROLE_TIMER;
}

/**
 * sf_resume() - give a task that paused the right token, as it is woken
 * @cpu: this one, which need not be the task's
 * @task: its runqueue is locked, and its waker is known
 * @now: when its sleep ended
 */
void sf_resume(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	struct sf_task_links *links = &task->links;
	enum sf_pause pause = links->pause;
	enum sf_cause cause = pause >= SF_FOR_DEVICE ? SF_CAUSE_DEVICE :
						       SF_CAUSE_BLOCKED;
	u32 culprit = links->waking_queue ?: links->waker.role;
	bool is_new_work = pause == SF_FOR_DRIVER &&
			   !is_interrupt(cpu, links->waker);

	WRITE_ONCE(links->pause, SF_NO_PAUSE);
	if (pause == SF_FOR_DEVICE && links->device)
		culprit = links->device;
	sf_critical_slept(task,
			  is_new_work ? SF_SLEEP : sf_state_of_cause(cause),
			  culprit, now - task->since);
	if (is_new_work)
		sf_put_down(cpu, task, task->since);
	if (is_new_work || (!task->token && pause >= SF_FOR_DEVICE &&
			    !links->has_lost_track)) {
		links->activation++;
		task->token = links->pending_flow;
		links->pending_flow = NULL;
		return;
	}
	sf_token_put(&cpu->tokens, &links->pending_flow);
	sf_add_cause(cpu, task->token, cause, culprit, now - task->since);
}
