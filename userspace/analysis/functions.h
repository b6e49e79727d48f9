/* SPDX-License-Identifier: GPL-2.0 */
/* A profile without its call chains: time by function. */
#ifndef SCHEDFLOW_ANALYSIS_FUNCTIONS_H
#define SCHEDFLOW_ANALYSIS_FUNCTIONS_H

#include "reader/recording/stacks.h"

struct function {
	char *name;
	__u64 self_ns; /* it was the innermost frame */
	__u64 total_ns; /* it was any frame */
};

struct functions {
	struct function *items; /* the most time of its own first */
	size_t count;
	__u64 ns; /* of all samples */
};

/*
 * The first from @frame on that was not inlined. Inlined code counts for the function
 * that has it, so that a run compares with one that had no debug information.
 */
size_t next_real_frame(const struct stack *stack, size_t frame);

/*
 * Allocated: "name", "name [k]" in the kernel, or "[file]" where frames have no
 * names. @frame may lie beyond a stack that has none.
 */
char *function_name(const struct stack *stack, size_t frame);

struct functions functions_of(const struct stacks *stacks);
void functions_free(struct functions *functions);

#endif /* SCHEDFLOW_ANALYSIS_FUNCTIONS_H */
