/* SPDX-License-Identifier: GPL-2.0 */
/* A thread for the sweeps that the store asks for. While all fits, it sleeps. */
#ifndef _SCHEDFLOW_SWEEPER_H
#define _SCHEDFLOW_SWEEPER_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "task/engine.h"

struct sf_sweeper {
	/* Held for a sweep, and to read the store. Inside the session's mutex. */
	struct mutex lock;
	struct sf_engine *engine;
	struct task_struct *thread;
	struct irq_work request; /* a probe cannot wake the thread */
	struct delayed_work guard; /* against its starving */
	u64 ran_ns; /* the thread, when the guard was last queued */
};

/* Both run in task context. Stop it once no probe can ask any more. */
int sf_sweeper_start(struct sf_sweeper *sweeper, struct sf_engine *engine);
void sf_sweeper_stop(struct sf_sweeper *sweeper);

#endif /* _SCHEDFLOW_SWEEPER_H */
