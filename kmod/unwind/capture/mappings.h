/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mappings that a task's walks have met, by value.
 *
 * Looking one up takes mmap_lock, whose cache line all threads then write, and
 * costs as much as four frames. So a task keeps what it found until its address
 * space changes, or until the next tick: nothing tells of a file that is
 * rewritten while it is mapped.
 *
 * Only that task uses them, in its task work. The functions may sleep.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_MAPPINGS_H
#define _SCHEDFLOW_UNWIND_CAPTURE_MAPPINGS_H

#include <linux/jiffies.h>

#include "compat/user.h"
#include "unwind/capture/user_memo.h"
#include "unwind/capture/walk.h"
#include "unwind/tables/files.h"

#define SF_KEPT_MAPPINGS 4

struct sf_code_mapping {
	u64 start;
	u64 end;
	u64 offset; /* as in struct sf_code */
	struct sf_file *file; /* or NULL; lives as long as the unwinder */
	bool is_vdso;
};

struct sf_stack_mapping {
	u64 start;
	u64 last; /* the last word's offset */
	bool may_fault;
};

struct sf_mappings {
	/* Whose they are, and from when. */
	u32 serial;
	u32 mm_version;
	u64 exec_id;
	unsigned long tick;
	u64 epoch; /* grows whenever they are dropped */

	u32 nr_codes;
	struct sf_stack_mapping stack; /* all zeros if there is none */
	struct sf_code_mapping codes[SF_KEPT_MAPPINGS];
};

/* Before each walk, drops what may be stale. @serial is current's. */
static inline void sf_mappings_begin(struct sf_mappings *mappings, u32 serial)
{
	u32 mm_version = sf_mm_version(current->mm);
	unsigned long tick = jiffies;

	if (!(mm_version & SF_MM_CHANGING) &&
	    mappings->mm_version == mm_version && mappings->tick == tick &&
	    mappings->serial == serial &&
	    mappings->exec_id == current->self_exec_id)
		return;

	mappings->serial = serial;
	mappings->mm_version = mm_version;
	mappings->exec_id = current->self_exec_id;
	mappings->tick = tick;
	mappings->epoch++;
	mappings->nr_codes = 0;
	mappings->stack = (struct sf_stack_mapping){};
}

/* A walk of current's own stack. mappings.c gives the walker its memory. */
struct sf_user_walk {
	struct sf_files *files;
	struct sf_mappings *mappings;
	u64 top_sp;
	struct sf_reads reads;
	struct sf_walk walk;
};

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_MAPPINGS_H */
