/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where stacks are summed: two sets of word arrays that only grow. They take no
 * lock, so any context but NMI may add to them, with interrupts off for the
 * per-CPU rows' sake. All CPUs share them, since stacks are too many for a copy on
 * each. Only those that recur get one.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_STACKS_H
#define _SCHEDFLOW_UNWIND_CAPTURE_STACKS_H

#include <linux/hash.h>
#include <schedflow/stacks.h>

#include "store/arena.h"

struct sf_words {
	u32 hash;
	u32 count;
	u64 words[];
};

struct sf_word_set {
	struct sf_arena arena;
	u32 *index; /* of ids; each is published by cmpxchg() */
	u32 mask;
};

struct sf_stack_key {
	u16 kind;
	u16 situation; /* as in the record */
	u32 end;
	u32 role;
	u32 peer;
	u32 kernel; /* the id of its addresses in sf_stacks.frames, or 0 */
	u32 user; /* likewise, of its frames */
} __aligned(sizeof(u64));

/* The words of an entry in sf_stacks.stacks, and what follows them. */
struct sf_stack {
	struct sf_stack_key key;
	atomic64_t count;
	atomic64_t weight_ns;
};

/* A CPU's own sums of a stack, to be added to the shared ones. */
struct sf_percpu_stack {
	u64 key[sizeof(struct sf_stack_key) / sizeof(u64)];
	u32 id; /* set once, with release order; 0 in a free per-CPU row */
	u64 count;
	u64 weight_ns;
};

#define SF_PERCPU_STACK_BITS 8
#define SF_PERCPU_STACK_WAYS 4

/* Written by its own CPU alone, with interrupts off. Any CPU may read it. */
struct sf_percpu_stacks {
	struct sf_percpu_stack slots[1 << SF_PERCPU_STACK_BITS];
};

struct sf_stacks {
	struct sf_word_set frames;
	struct sf_word_set stacks;
};

/* The id of frames that found no room. */
#define SF_NO_ROOM U32_MAX

int sf_stacks_init(struct sf_stacks *store, size_t memory);
void sf_stacks_free(struct sf_stacks *store);
u32 sf_stacks_add_frames(struct sf_stacks *store, const u64 *frames, u32 count);
bool sf_stacks_add(struct sf_stacks *store,
		   struct sf_percpu_stacks *percpu_rows,
		   const struct sf_stack_key *key, u64 count, u64 weight_ns);

/* The key's per-CPU row, or a free one that it may take, or NULL. */
static __always_inline struct sf_percpu_stack *sf_percpu_stack_of(
	struct sf_percpu_stacks *percpu_rows, const struct sf_stack_key *key)
{
	const u64 *words = (const u64 *)key;
	u64 first =
		hash_64(words[0] + rol64(words[1], 21) + rol64(words[2], 42),
			SF_PERCPU_STACK_BITS);
	u32 i;

	static_assert(sizeof(*key) == 3 * sizeof(u64));
	for (i = 0; i < SF_PERCPU_STACK_WAYS; i++) {
		struct sf_percpu_stack *own = &percpu_rows->slots[first ^ i];

		if (!own->id ||
		    (own->key[2] == words[2] && own->key[1] == words[1] &&
		     own->key[0] == words[0]))
			return own;
	}
	return NULL;
}

/* False, with nothing added, unless the stack has a row on this CPU. */
static __always_inline bool sf_stacks_add_recurring(
	struct sf_percpu_stacks *percpu_rows, const struct sf_stack_key *key,
	u64 count, u64 weight_ns)
{
	struct sf_percpu_stack *own = sf_percpu_stack_of(percpu_rows, key);

	if (unlikely(!own || !own->id))
		return false;
	WRITE_ONCE(own->count, own->count + count);
	WRITE_ONCE(own->weight_ns, own->weight_ns + weight_ns);
	return true;
}

/* An id is one more than the entry's place in the arena, in words. */
static inline struct sf_words *sf_words_of(const struct sf_word_set *set,
					   u32 id)
{
	return set->arena.base + (size_t)(id - 1) * sizeof(u64);
}

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_STACKS_H */
