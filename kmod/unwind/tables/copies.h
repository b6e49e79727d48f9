/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Text that a program has moved out of its file, as some do to get huge pages.
 *
 * Such a copy stays at its address, so the file's data still follows it. That
 * mapping names the file, and the file's program headers say which text belongs
 * before it. But a JIT's code can lie there too. So a worker takes a fingerprint
 * of that text from the file, and each lookup holds the memory against it.
 *
 * All of this runs in task context.
 */
#ifndef _SCHEDFLOW_UNWIND_TABLES_COPIES_H
#define _SCHEDFLOW_UNWIND_TABLES_COPIES_H

#include "unwind/tables/files.h"

/* One of current's mappings that may be a copy. */
struct sf_suspect {
	u64 start;
	bool may_fault;
	struct sf_copy_place place;
	/* Of the next mapping. */
	struct file *mapped;
	struct sf_file_key key;
};

/* The caller holds mmap_lock, and after a success has to call the next. */
bool sf_suspect_copy(struct vm_area_struct *vma, struct sf_suspect *suspect);

/* Returns the file and sets @text, if the mapping holds a copy. May sleep. */
struct sf_file *sf_confirm_copy(struct sf_files *files,
				struct sf_suspect *suspect,
				struct sf_text_part *text);

#endif /* _SCHEDFLOW_UNWIND_TABLES_COPIES_H */
