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
#ifndef _SCHEDFLOW_UNWIND_MAPPINGS_H
#define _SCHEDFLOW_UNWIND_MAPPINGS_H

#include "unwind/walk.h"

struct sf_file;
struct sf_unwinder;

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

	u32 nr_codes;
	struct sf_stack_mapping stack; /* all zeros if there is none */
	struct sf_code_mapping codes[SF_KEPT_MAPPINGS];
};

/* Before each walk, drops what may be stale. @serial is current's. */
void sf_mappings_begin(struct sf_mappings *mappings, u32 serial);

/* False if @pc is in no executable mapping. */
bool sf_mappings_find_code(struct sf_mappings *mappings,
			   struct sf_unwinder *unwinder, u64 pc,
			   struct sf_code *code);

/* Sets @mappings->stack to the one that holds @sp. False if there is none. */
bool sf_mappings_find_stack(struct sf_mappings *mappings, u64 sp);

#endif /* _SCHEDFLOW_UNWIND_MAPPINGS_H */
