// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/sort.h"
#include "util/text.h"
#include "views/page/flames.h"
#include "views/page/parts.h"

#define MAX_FRAMES 20000 /* of each kind */
#define MOST_FOR_FLAMES (2 << 20)

struct frame_name {
	char origin; /* 'r' for a role, 'u' user, 'k' kernel, 'e' an early end */
	char text[];
};

static struct flame *descend(struct flames *flames, struct flame *parent,
			     char origin, const char *text)
{
	size_t size = 1 + strlen(text) + 1;
	struct frame_name *wanted = must_have(malloc(size)), *name;
	const void *key[2] = { parent };
	struct flame *child;

	wanted->origin = origin;
	memcpy(wanted->text, text, size - 1);
	name = map_find_or_add(&flames->names, wanted, size, size);
	key[1] = memcpy(name, wanted, size);
	free(wanted);

	child = map_find_or_add(&flames->frames, key, sizeof(key),
				sizeof(*child));
	if (!child->name) {
		child->name = name;
		child->sibling = parent->children;
		parent->children = child;
	}
	return child;
}

static void add_stack(struct flames *flames, const struct stack *stack,
		      enum side side, double weight)
{
	struct flame *flame = &flames->roots[stack->kind];

	flame->weights[side] += weight;
	flame = descend(flames, flame, 'r', stack->role->name);
	flame->weights[side] += weight;
	if (stack->end != SF_END_COMPLETE) {
		flame = descend(flames, flame, 'e',
				stack_end_names[stack->end]);
		flame->weights[side] += weight;
	}
	for (size_t i = stack_depth(stack); i--;) {
		const struct place *place = stack_frame(stack, i);

		flame = descend(flames, flame,
				place_in_kernel(place) ? 'k' : 'u',
				place->name);
		flame->weights[side] += weight;
	}
}

void flames_add(struct flames *flames, const struct recording *recording,
		enum side side, double scale)
{
	const struct stacks *stacks = &recording->stacks;

	flames->were_asked_for |= recording_has_stacks(recording);
	for (size_t i = 0; i < stacks->count; i++)
		add_stack(flames, &stacks->items[i], side,
			  (double)stacks->items[i].weight_ns * scale);
	for (int end = 0; end < SF_NR_STACK_ENDS; end++)
		flames->ends[end] += stacks->ends[end];
}

static __u64 width_of(const struct flame *flame)
{
	double width = flame->weights[BEFORE] + flame->weights[AFTER];

	return width < 0x1p63 ? (__u64)ceil(width) : 1ULL << 63;
}

struct widths {
	__u64 *items;
	size_t count;
};

static void list_widths(struct widths *widths, const struct flame *parent)
{
	for (const struct flame *flame = parent->children; flame;
	     flame = flame->sibling) {
		if (width_of(flame))
			*ARRAY_PUSH(widths->items, widths->count) =
				width_of(flame);
		list_widths(widths, flame);
	}
}

struct listing {
	json_object *frames, *names;
	struct map places; /* of the names in their list, plus one */
	__u64 too_narrow;
};

static size_t place_of_name(struct listing *listing,
			    const struct frame_name *name)
{
	size_t *place = map_find_or_add(&listing->places, &name, sizeof(void *),
					sizeof(*place));

	if (!*place) {
		char *brief = text_shorten(name->text, MAX_TEXT_SIZE);
		char *marked = xasprintf("%c%s", name->origin, brief);

		append(listing->names, string(marked));
		*place = length_of(listing->names);
		free(marked);
		free(brief);
	}
	return *place - 1;
}

/* [depth, name, weight, weight] for each, before its children. */
static void list_frames(struct listing *listing, const struct flame *parent,
			size_t depth)
{
	for (const struct flame *flame = parent->children; flame;
	     flame = flame->sibling) {
		json_object *row;

		if (width_of(flame) <= listing->too_narrow)
			continue;
		row = append(listing->frames, new_array());
		append(row, number(depth));
		append(row, number(place_of_name(listing, flame->name)));
		for (int side = 0; side < NR_SIDES; side++)
			append(row, real(flame->weights[side]));
		list_frames(listing, flame, depth + 1);
	}
}

/* A child is never wider than its parent, so the widest frames make a tree. */
static json_object *tree_json(const struct flame *root, int kind,
			      size_t max_frames)
{
	json_object *tree = new_object(), *weights;
	struct listing listing = { put(tree, "frames", new_array()),
				   put(tree, "names", new_array()),
				   {},
				   0 };
	struct widths widths = {};

	list_widths(&widths, root);
	ARRAY_SORT(widths.items, widths.count, compare_keys);
	if (widths.count > max_frames)
		listing.too_narrow =
			widths.items[widths.count - max_frames - 1];
	list_frames(&listing, root, 1);

	put(tree, "kind", string(stack_kind_names[kind]));
	weights = put(tree, "weights", new_array());
	for (int side = 0; side < NR_SIDES; side++)
		append(weights, real(root->weights[side]));
	put(tree, "all_frames", number(widths.count));
	map_free(&listing.places);
	free(widths.items);
	return tree;
}

static json_object *flames_json(const struct flames *flames)
{
	json_object *object = new_object();
	json_object *ends = put(object, "ends", new_object());
	size_t max_frames = MAX_FRAMES;

	for (int end = 0; end < SF_NR_STACK_ENDS; end++)
		put(ends, stack_end_names[end], number(flames->ends[end]));
	do {
		json_object *trees = put(object, "trees", new_array());

		for (int kind = 0; kind < SF_NR_STACK_KINDS; kind++)
			if (width_of(&flames->roots[kind]))
				append(trees, tree_json(&flames->roots[kind],
							kind, max_frames));
		max_frames /= 2;
	} while (page_size_of(object) > MOST_FOR_FLAMES);
	return object;
}

json_object *flames_finish(struct flames *flames)
{
	json_object *object = flames->were_asked_for ? flames_json(flames) :
						       NULL;

	map_free(&flames->frames);
	map_free(&flames->names);
	return object;
}
