// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "reader/recording/stacks.h"
#include "util/message.h"
#include "util/sort.h"

const char *const stack_kind_names[] = { SF_STACK_KINDS(SF_AS_NAME) };
const char *const stack_end_names[] = { SF_STACK_ENDS(SF_AS_NAME) };

static void add_frame(struct stack_part *part, const struct place *place)
{
	size_t depth = part->depth + place->nr_inlined + 1;

	part->frames =
		must_have(reallocarray(part->frames, depth, sizeof(void *)));
	for (size_t i = place->nr_inlined; i--;)
		part->frames[part->depth++] = &place->inlined[i];
	part->frames[part->depth++] = place;
}

static int parse_parts(struct stacks *stacks, const struct buffer *snapshot)
{
	const struct sf_record *record = NULL;

	/* Id 0 stands for no frames. */
	ARRAY_PUSH(stacks->parts, stacks->nr_parts);
	while ((record = records_next(snapshot, record))) {
		const struct sf_frames_record *list = (const void *)record;
		struct stack_part *part;

		if (record->type != SF_RECORD_FRAMES)
			continue;
		part = ARRAY_PUSH(stacks->parts, stacks->nr_parts);
		part->id = list->id;
		for (size_t i = 0; i < list->nr_frames; i++)
			add_frame(part, places_find(&stacks->places,
						    list->frames[i]));
	}
	ARRAY_SORT(stacks->parts, stacks->nr_parts, compare_keys);
	for (size_t i = 1; i < stacks->nr_parts; i++)
		if (stacks->parts[i].id == stacks->parts[i - 1].id)
			return fail("a list of frames has an impossible id");
	return 0;
}

static int parse_stack(struct stacks *stacks, const struct snapshot *snapshot,
		       const struct sf_stack_record *record)
{
	struct stack stack = {
		.kind = record->kind,
		.end = record->end,
		.situation = record->situation,
		.role = snapshot_role(snapshot, record->role),
		.kernel = ARRAY_FIND(stacks->parts, stacks->nr_parts,
				     record->kernel),
		.user = ARRAY_FIND(stacks->parts, stacks->nr_parts,
				   record->user),
		.count = record->count,
		.weight_ns = record->weight_ns,
	};

	if (!stack.role)
		return -1;
	if (record->peer != SF_ROLE_NONE) {
		stack.peer = snapshot_role(snapshot, record->peer);
		if (!stack.peer)
			return -1;
	}
	if (record->kind >= SF_NR_STACK_KINDS ||
	    record->end >= SF_NR_STACK_ENDS ||
	    record->situation > SF_NR_SITUATIONS)
		return fail("a stack has an impossible kind or end");
	if (!stack.kernel || !stack.user)
		return fail("a stack's frames are missing");
	*ARRAY_PUSH(stacks->items, stacks->count) = stack;
	stacks->ends[stack.end] += stack.count;
	return 0;
}

static int compare_parts(const struct stack_part *a, const struct stack_part *b)
{
	int order = compare_numbers(a->depth, b->depth);

	for (size_t i = 0; !order && a != b && i < a->depth; i++)
		if (a->frames[i] != b->frames[i])
			order = strcmp(a->frames[i]->name, b->frames[i]->name);
	return order;
}

static __u32 peer_id(const struct stack *stack)
{
	return stack->peer ? stack->peer->id : SF_ROLE_NONE;
}

static int compare_identity(const struct stack *a, const struct stack *b)
{
	int order = compare_numbers(a->kind, b->kind);

	order = order ?: compare_numbers(a->role->id, b->role->id);
	order = order ?: compare_numbers(peer_id(a), peer_id(b));
	order = order ?: compare_numbers(a->situation, b->situation);
	order = order ?: compare_numbers(a->end, b->end);
	order = order ?: compare_parts(a->user, b->user);
	return order ?: compare_parts(a->kernel, b->kernel);
}

static int equals_together(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;

	return compare_identity(a, b) ?:
		       compare_numbers(b->weight_ns, a->weight_ns);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;

	return compare_numbers(b->weight_ns, a->weight_ns) ?:
		       compare_identity(a, b);
}

static void merge(struct stacks *stacks)
{
	struct stack *items = stacks->items;
	size_t kept = 0;

	ARRAY_SORT(items, stacks->count, equals_together);
	for (size_t i = 0; i < stacks->count; i++) {
		if (kept && !compare_identity(&items[kept - 1], &items[i])) {
			items[kept - 1].count += items[i].count;
			items[kept - 1].weight_ns += items[i].weight_ns;
		} else {
			items[kept++] = items[i];
		}
	}
	stacks->count = kept;
	ARRAY_SORT(items, stacks->count, heaviest_first);
}

int stacks_parse(struct stacks *stacks, const struct snapshot *snapshot,
		 const struct buffer *names)
{
	const struct sf_record *record = NULL;

	if (places_parse(&stacks->places, &snapshot->bytes, names) ||
	    parse_parts(stacks, &snapshot->bytes))
		return -1;
	while ((record = records_next(&snapshot->bytes, record)))
		if (record->type == SF_RECORD_STACK &&
		    parse_stack(stacks, snapshot, (const void *)record))
			return -1;
	merge(stacks);
	return 0;
}

void stacks_free(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->nr_parts; i++)
		free(stacks->parts[i].frames);
	free(stacks->parts);
	free(stacks->items);
	places_free(&stacks->places);
}

bool snapshot_has_profile(const struct snapshot *snapshot)
{
	return strcmp(pairs_get(&snapshot->options, "profile", "0"), "0") !=
		       0 &&
	       !snapshot_samples_event(snapshot);
}

bool snapshot_samples_event(const struct snapshot *snapshot)
{
	return *pairs_get(&snapshot->options, "sample", "");
}

bool snapshot_has_wait_stacks(const struct snapshot *snapshot)
{
	return strcmp(pairs_get(&snapshot->options, "stacks", "off"), "off") !=
	       0;
}
