/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that threads were started in, and the programs that have them. */
#ifndef _SCHEDFLOW_HOOKS_STARTS_H
#define _SCHEDFLOW_HOOKS_STARTS_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "snapshot/records.h"

/* Further roles still have their offsets, but get no function's name. */
#define SF_MOST_STARTS 256

struct sf_start {
	char role[SF_NAME_SIZE];
	u32 offset;
	/* These two soon take the place of @program. */
	char *path;
	u64 ctime_ns;
	struct file *program;
};

struct sf_starts {
	/* Serialises additions. Taken with interrupts off, and nothing inside it. */
	raw_spinlock_t lock;
	u32 count;
	struct mutex mutex; /* guards the items before @count */
	struct irq_work kick;
	struct delayed_work letting_go;
	struct sf_start items[SF_MOST_STARTS];
};

/* These two are of the current task, and interrupts are off. */
u32 sf_find_start(void);
void sf_note_start(struct sf_starts *starts, const char *role, u32 offset);

/* Task context. */
void sf_starts_init(struct sf_starts *starts);
void sf_starts_stop(struct sf_starts *starts);
void sf_starts_list(struct sf_starts *starts, struct sf_records *list);
void sf_starts_free(struct sf_starts *starts);

#endif /* _SCHEDFLOW_HOOKS_STARTS_H */
