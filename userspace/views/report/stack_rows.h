/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks as text. Those that read the same make one row. */
#ifndef SCHEDFLOW_VIEWS_REPORT_STACK_ROWS_H
#define SCHEDFLOW_VIEWS_REPORT_STACK_ROWS_H

#include "reader/recording/stacks.h"

struct stack_row {
	char *text;
	__u64 count;
	__u64 weight_ns;
};

struct stack_rows {
	struct stack_row *items;
	size_t count;
	__u64 weight_ns; /* of all */
	__u64 samples;
};

/* Appends the text of @stack. */
typedef void stack_format(struct buffer *text, const struct stack *stack);

/* A few innermost frames, on one line, with the kernel's part condensed. */
stack_format format_brief_stack;
/* A line for each frame, innermost first, with its source. */
stack_format format_whole_stack;
/* The role and the frames, outermost first, for flame graphs. */
stack_format format_folded_stack;

void stack_rows_add(struct stack_rows *rows, const struct stack *stack,
		    stack_format *format);

/* Merges the rows, and puts the heaviest first. */
void stack_rows_rank(struct stack_rows *rows);
void stack_rows_free(struct stack_rows *rows);

#endif /* SCHEDFLOW_VIEWS_REPORT_STACK_ROWS_H */
