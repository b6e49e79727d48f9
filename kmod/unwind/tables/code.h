/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SCHEDFLOW_UNWIND_TABLES_CODE_H
#define _SCHEDFLOW_UNWIND_TABLES_CODE_H

#include <schedflow/stacks.h>

#include "unwind/sframe/sframe.h"

/* An executable mapping. */
struct sf_code {
	u64 start;
	u64 end;
	u64 offset; /* of @start in the file; @start itself without a file */
	u32 file; /* its id, or SF_FILE_NONE */
	/* Why a walk ends here if no table covers it: no table, pending, bad. */
	enum sf_stack_end why_uncovered;
	/* The registered table, then the file's own. Either can be NULL. */
	const struct sf_sframe *tables[2];
	bool is_vdso;
};

#endif /* _SCHEDFLOW_UNWIND_TABLES_CODE_H */
