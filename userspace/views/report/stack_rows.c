// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "util/sort.h"
#include "util/text.h"
#include "views/report/stack_rows.h"

#define BRIEF_FRAMES 6
#define BRIEF_NAME_WIDTH 68 /* what is left of a line */

/* Kernel functions that switch or wake, but do not tell what for. */
static const char *const machinery[] = { "*schedule",
					 "schedule_*",
					 "preempt_schedule*",
					 "*cond_resched*",
					 "finish_task_switch*",
					 "*wake_up*",
					 "*wake_*function",
					 "*pollwake",
					 "ttwu_*",
					 "__traceiter_*",
					 "*exit_to_user_mode*",
					 "irqentry_exit*",
					 NULL };

/* Nor does the interrupt or the call on whose way out a task was preempted. */
static const char *const doorways[] = { "asm_*",
					"*sysvec_*",
					"common_interrupt",
					"do_syscall_64",
					"entry_SYSCALL*",
					"task_work_run",
					"el[01]*",
					"do_notify_resume",
					"arm64_preempt_schedule_irq",
					NULL };

static bool is_among(const struct place *place, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, place->name, 0))
		patterns++;
	return *patterns;
}

static size_t first_telling_frame(const struct stack *stack)
{
	bool is_preempted = stack->kind == SF_STACK_PREEMPT;
	/* Any other wait keeps a frame of the kernel's. */
	size_t kept = !is_preempted || !stack->user->depth, index = 0;

	while (!stack_is_sample(stack) && index + kept < stack->kernel->depth &&
	       (is_among(stack_frame(stack, index), machinery) ||
		(is_preempted && is_among(stack_frame(stack, index), doorways))))
		index++;
	return index;
}

static void append_end(struct buffer *text, const struct stack *stack,
		       const char *separator)
{
	if (stack->end != SF_END_COMPLETE)
		buffer_printf(text, "%s(%s)", text->size ? separator : "",
			      stack_end_names[stack->end]);
	else if (!text->size)
		buffer_printf(text, "(no frames)");
}

/* In a stripped library, they would crowd out the frames that have names. */
static size_t count_offsets_after(const struct stack *stack, size_t index)
{
	const struct place *first = stack_frame(stack, index);
	size_t count = 0;

	while (first->is_offset && ++index < stack_depth(stack) &&
	       stack_frame(stack, index)->is_offset &&
	       stack_frame(stack, index)->file == first->file)
		count++;
	return count;
}

/* Returns how many frames it has dealt with. */
static size_t append_brief_frame(struct buffer *text, const struct stack *stack,
				 size_t index)
{
	const struct place *place = stack_frame(stack, index);
	size_t skipped = count_offsets_after(stack, index);
	/* Samples fall anywhere, so offsets would scatter them over many rows. */
	bool only_file = place->is_offset && stack_is_sample(stack);
	char *name = text_elide(only_file ? basename(place->file) : place->name,
				BRIEF_NAME_WIDTH);

	if (only_file)
		buffer_printf(text, "[%s]", name);
	else if (skipped)
		buffer_printf(text, "%s (+%zu)", name, skipped);
	else
		buffer_printf(text, "%s%s", name,
			      place_in_kernel(place) ? " [k]" : "");
	free(name);
	return 1 + skipped;
}

void format_brief_stack(struct buffer *text, const struct stack *stack)
{
	size_t index = first_telling_frame(stack);

	for (int shown = 0; shown < BRIEF_FRAMES && index < stack_depth(stack);
	     shown++) {
		if (shown)
			buffer_printf(text, " < ");
		index += append_brief_frame(text, stack, index);
		if (stack->user->depth && index < stack->kernel->depth)
			index = stack->kernel->depth;
	}
	if (index < stack_depth(stack))
		buffer_printf(text, " < ...");
	append_end(text, stack, " ");
}

void format_whole_stack(struct buffer *text, const struct stack *stack)
{
	for (size_t i = 0; i < stack_depth(stack); i++) {
		const struct place *place = stack_frame(stack, i);

		buffer_printf(text, "%s%s%s", i ? "\n" : "", place->name,
			      place_in_kernel(place) ? " [k]" : "");
		if (place->is_inlined)
			buffer_printf(text, " [inlined]");
		if (place->source)
			buffer_printf(text, "  %s:%u", basename(place->source),
				      place->line);
	}
	append_end(text, stack, "\n");
}

/* @name is escaped already, but for the separator. */
static void append_folded(struct buffer *text, const char *name)
{
	for (const char *end; *name; name = end + !!*end) {
		end = strchrnul(name, ';');
		buffer_append(text, name, end - name);
		if (*end)
			buffer_printf(text, "\\x3b");
	}
}

void format_folded_stack(struct buffer *text, const struct stack *stack)
{
	append_folded(text, stack->role->name);
	if (stack->end != SF_END_COMPLETE)
		buffer_printf(text, ";[%s]", stack_end_names[stack->end]);
	for (size_t i = stack_depth(stack); i--;) {
		const struct place *place = stack_frame(stack, i);

		buffer_append(text, ";", 1);
		append_folded(text, place->name);
		if (place_in_kernel(place))
			buffer_printf(text, "_[k]");
	}
}

void stack_rows_add(struct stack_rows *rows, const struct stack *stack,
		    stack_format *format)
{
	struct buffer text = {};

	buffer_extend(&text, 0);
	format(&text, stack);
	*ARRAY_PUSH(rows->items, rows->count) =
		(struct stack_row){ text.data, stack->count, stack->weight_ns };
	rows->weight_ns += stack->weight_ns;
	rows->samples += stack->count;
}

static int by_text(const void *left, const void *right)
{
	const struct stack_row *a = left, *b = right;

	return strcmp(a->text, b->text);
}

static int by_weight(const void *left, const void *right)
{
	const struct stack_row *a = left, *b = right;

	return compare_numbers(b->weight_ns, a->weight_ns) ?: by_text(a, b);
}

void stack_rows_rank(struct stack_rows *rows)
{
	struct stack_row *items = rows->items;
	size_t kept = 0;

	ARRAY_SORT(items, rows->count, by_text);
	for (size_t i = 0; i < rows->count; i++) {
		if (kept && !by_text(&items[kept - 1], &items[i])) {
			items[kept - 1].count += items[i].count;
			items[kept - 1].weight_ns += items[i].weight_ns;
			free(items[i].text);
		} else {
			items[kept++] = items[i];
		}
	}
	rows->count = kept;
	ARRAY_SORT(items, rows->count, by_weight);
}

void stack_rows_free(struct stack_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->items[i].text);
	free(rows->items);
}
