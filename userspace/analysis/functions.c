// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <stdlib.h>

#include "analysis/functions.h"
#include "util/map.h"
#include "util/sort.h"

struct known_function {
	size_t place; /* plus 1 */
	const struct stack *last; /* so that recursion counts once */
};

size_t next_real_frame(const struct stack *stack, size_t frame)
{
	while (frame < stack_depth(stack) &&
	       stack_frame(stack, frame)->is_inlined)
		frame++;
	return frame;
}

char *function_name(const struct stack *stack, size_t frame)
{
	const struct place *place;

	if (frame >= stack_depth(stack))
		return xstrdup("(no frames)");
	place = stack_frame(stack, frame);
	if (place->is_offset && place->file)
		return xasprintf("[%s]", basename(place->file));
	return xasprintf("%s%s", place->name,
			 place_in_kernel(place) ? " [k]" : "");
}

static void add_frame(struct functions *functions, struct map *by_name,
		      const struct stack *stack, size_t frame)
{
	char *name = function_name(stack, frame);
	struct known_function *known =
		map_find_or_add(by_name, name, strlen(name), sizeof(*known));
	struct function *function;

	if (known->place) {
		free(name);
	} else {
		ARRAY_PUSH(functions->items, functions->count)->name = name;
		known->place = functions->count;
	}
	assert(functions->items);
	function = &functions->items[known->place - 1];
	if (frame == next_real_frame(stack, 0))
		function->self_ns += stack->weight_ns;
	if (known->last != stack)
		function->total_ns += stack->weight_ns;
	known->last = stack;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return compare_numbers(b->self_ns, a->self_ns)		 ?:
		       compare_numbers(b->total_ns, a->total_ns) ?:
		       strcmp(a->name, b->name);
}

struct functions functions_of(const struct stacks *stacks)
{
	struct functions functions = {};
	struct map by_name = {};

	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack *stack = &stacks->items[i];

		if (stack->kind != SF_STACK_CPU)
			continue;
		functions.ns += stack->weight_ns;
		for (size_t frame = next_real_frame(stack, 0);
		     frame < (stack_depth(stack) ?: 1);
		     frame = next_real_frame(stack, frame + 1))
			add_frame(&functions, &by_name, stack, frame);
	}
	ARRAY_SORT(functions.items, functions.count, compare_functions);
	map_free(&by_name);
	return functions;
}

void functions_free(struct functions *functions)
{
	for (size_t i = 0; i < functions->count; i++)
		free(functions->items[i].name);
	free(functions->items);
}
