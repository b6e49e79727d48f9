// SPDX-License-Identifier: GPL-2.0
#include "agg/names.h"

static const char *const fixed_names[SF_NR_FIXED_ROLES] = {
	[SF_ROLE_OTHER] = "(other)",	     [SF_ROLE_IDLE] = "(idle)",
	[SF_ROLE_SHORT] = "(short waits)",   [SF_ROLE_EARLIER] = "(earlier)",
	[SF_ROLE_ELSEWHERE] = "(elsewhere)", [SF_ROLE_TIMER] = "timer",
	[SF_ROLE_IRQ_OTHER] = "irq:other",
};

/* @capacity is a power of two. */
int sf_names_init(struct sf_names *names, u32 capacity)
{
	u32 id;

	names->mask = 2 * capacity - 1;
	names->index = vzalloc(2 * capacity * sizeof(u32));
	names->bearers = vzalloc(capacity * sizeof(*names->bearers));
	if (!names->index || !names->bearers ||
	    sf_arena_init(&names->text, (size_t)capacity * SF_NAME_SIZE,
			  NUMA_NO_NODE))
		return -ENOMEM;

	sf_arena_take(&names->text, SF_NAME_SIZE); /* SF_ROLE_NONE */
	for (id = SF_ROLE_NONE + 1; id < SF_NR_FIXED_ROLES; id++)
		sf_names_add(names, fixed_names[id]);
	return 0;
}

void sf_names_free(struct sf_names *names)
{
	sf_arena_free(&names->text);
	vfree(names->bearers);
	vfree(names->index);
}

static u32 hash_name(const char *name)
{
	u64 hash = 0;

	while (*name)
		hash = (hash + (u8)*name++) * GOLDEN_RATIO_64;
	return hash >> 32;
}

/* Without an id, *@free is the slot where it belongs, or NULL if none is near. */
static u32 probe(const struct sf_names *names, const char *name, u32 **free)
{
	u32 slot = hash_name(name), i, id;

	for (i = 0; i < SF_MAX_PROBES; i++) {
		*free = &names->index[(slot + i) & names->mask];
		/* Pairs with the cmpxchg() that published the text. */
		id = smp_load_acquire(*free);
		if (!id || !strcmp(sf_name(names, id), name))
			return id;
	}
	*free = NULL;
	return SF_ROLE_NONE;
}

u32 sf_names_find(const struct sf_names *names, const char *name)
{
	u32 *free;

	return probe(names, name, &free);
}

/* @name fits in SF_NAME_SIZE. Returns SF_ROLE_NONE if there is no room. */
u32 sf_names_add(struct sf_names *names, const char *name)
{
	char *text = NULL;
	u32 id, *free;

	do {
		id = probe(names, name, &free);
		if (id || !free)
			return id;
		text = text ?: sf_arena_take(&names->text, SF_NAME_SIZE);
		if (!text)
			return SF_ROLE_NONE;
		memcpy(text, name, strnlen(name, SF_NAME_SIZE - 1));
		id = ((void *)text - names->text.base) / SF_NAME_SIZE;
	} while (cmpxchg(free, 0, id));
	return id;
}
