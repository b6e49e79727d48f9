/* SPDX-License-Identifier: GPL-2.0 */
/* Knows code that tables cannot describe by its bytes. Only for the walker. */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_WALK_CODE_H
#define _SCHEDFLOW_UNWIND_CAPTURE_WALK_CODE_H

#include "unwind/capture/walk.h"

/* Each mask has a bit for each byte. */
struct sf_pattern {
	u8 bytes[12];
	u8 size;
	u16 instructions; /* where one starts */
	u16 varying;
};

static inline bool sf_pattern_starts_at(struct sf_walk *walk,
					const struct sf_code *code, u64 pc,
					const struct sf_pattern *pattern)
{
	u8 bytes[sizeof(pattern->bytes)];
	u32 i;

	if (pc < code->start || pc + pattern->size > code->end ||
	    !sf_walk_read_code(walk, code, pc, bytes, pattern->size))
		return false;
	for (i = 0; i < pattern->size; i++)
		if (bytes[i] != pattern->bytes[i] &&
		    !(pattern->varying & BIT(i)))
			return false;
	return true;
}

/* Whether @pc is at any of the pattern's instructions. */
static inline bool sf_pattern_holds(struct sf_walk *walk,
				    const struct sf_code *code, u64 pc,
				    const struct sf_pattern *pattern)
{
	u32 i;

	for (i = 0; i < pattern->size && i <= pc; i++)
		if (pattern->instructions & BIT(i) &&
		    sf_pattern_starts_at(walk, code, pc - i, pattern))
			return true;
	return false;
}

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_WALK_CODE_H */
