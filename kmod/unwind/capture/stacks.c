// SPDX-License-Identifier: GPL-2.0
#include "unwind/capture/stacks.h"

/* A slot for this many bytes, so that the arena is full long before the index. */
#define BYTES_PER_SLOT 32

/* A stack that has been seen this often gets a per-CPU row, if one is free. */
#define RECURRING 32

static int init_set(struct sf_word_set *set, size_t memory)
{
	size_t slots = roundup_pow_of_two(memory / BYTES_PER_SLOT);

	set->mask = slots - 1;
	set->index = vzalloc(slots * sizeof(u32));
	if (!set->index)
		return -ENOMEM;
	return sf_arena_init(&set->arena, memory - slots * sizeof(u32),
			     NUMA_NO_NODE);
}

/* @store is zeroed. The caller calls sf_stacks_free() even on failure. */
int sf_stacks_init(struct sf_stacks *store, size_t memory)
{
	size_t quarter = round_down(memory / 4, PAGE_SIZE);

	return init_set(&store->frames, 3 * quarter) ?:
		       init_set(&store->stacks, quarter);
}

void sf_stacks_free(struct sf_stacks *store)
{
	vfree(store->frames.arena.base);
	vfree(store->frames.index);
	vfree(store->stacks.arena.base);
	vfree(store->stacks.index);
}

static __always_inline bool holds(const struct sf_words *entry, u32 hash,
				  const u64 *words, u32 count)
{
	if (entry->hash != hash || entry->count != count)
		return false;
	while (count--)
		if (entry->words[count] != words[count])
			return false;
	return true;
}

static u32 make_entry(struct sf_word_set *set, u32 hash, const u64 *words,
		      u32 count, size_t tail)
{
	struct sf_words *entry;

	entry = sf_arena_take(&set->arena,
			      struct_size(entry, words, count) + tail);
	if (!entry)
		return 0;
	entry->hash = hash;
	entry->count = count;
	memcpy(entry->words, words, count * sizeof(u64));
	return ((void *)entry - set->arena.base) / sizeof(u64) + 1;
}

/* A new entry has @tail zeroed bytes behind its words. */
static u32 intern(struct sf_word_set *set, const u64 *words, u32 count,
		  size_t tail)
{
	u32 i, id, hash, fresh = 0;
	u64 mix = 0;

	for (i = 0; i < count; i++)
		mix = (rol64(mix, 29) + words[i]) * GOLDEN_RATIO_64;
	/* The last frame's file is in bits that the product leaves on top. */
	hash = hash_64(mix ^ mix >> 32, 32);

	for (i = 0; i < SF_MAX_PROBES; i++) {
		u32 *slot = &set->index[(hash + i) & set->mask];

		/* Pairs with the cmpxchg() below. */
		id = smp_load_acquire(slot);
		if (!id) {
			fresh = fresh ?:
					make_entry(set, hash, words, count,
						   tail);
			if (!fresh)
				break;
			id = cmpxchg(slot, 0, fresh);
			if (!id)
				return fresh;
		}
		if (holds(sf_words_of(set, id), hash, words, count))
			return id;
	}
	return SF_NO_ROOM;
}

/* Returns their id: 0 for no frames, or SF_NO_ROOM. */
u32 sf_stacks_add_frames(struct sf_stacks *store, const u64 *frames, u32 count)
{
	return count ? intern(&store->frames, frames, count, 0) : 0;
}

/* False if the stack, or a part of it, found no room. */
bool sf_stacks_add(struct sf_stacks *store,
		   struct sf_percpu_stacks *percpu_rows,
		   const struct sf_stack_key *key, u64 count, u64 weight_ns)
{
	struct sf_percpu_stack *own = sf_percpu_stack_of(percpu_rows, key);
	const u64 *words = (const u64 *)key;
	struct sf_stack *stack;
	u32 id;

	if (sf_stacks_add_recurring(percpu_rows, key, count, weight_ns))
		return true;
	if (key->kernel == SF_NO_ROOM || key->user == SF_NO_ROOM)
		return false;
	id = intern(&store->stacks, words, sizeof(*key) / sizeof(u64),
		    sizeof(*stack) - sizeof(*key));
	if (id == SF_NO_ROOM)
		return false;

	stack = (void *)sf_words_of(&store->stacks, id)->words;
	atomic64_add(weight_ns, &stack->weight_ns);
	if (atomic64_add_return(count, &stack->count) >= RECURRING && own) {
		memcpy(own->key, key, sizeof(*key));
		/* Pairs with add_percpu_rows(). */
		smp_store_release(&own->id, id);
	}
	return true;
}
