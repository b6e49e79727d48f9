/* SPDX-License-Identifier: GPL-2.0 */
/* A flow's token, and the pool that tokens come from. chain.h has the model. */
#ifndef _SCHEDFLOW_FLOW_TOKEN_H
#define _SCHEDFLOW_FLOW_TOKEN_H

#include <schedflow/records.h>

#include "compat/base.h"

/* Who gives or takes a token. It is copied as one word. */
union sf_party {
	struct {
		u32 serial; /* of the task; 0 for an interrupt */
		u32 role;
	};
	u64 both;
};

/*
 * The states in which a hop does not run; the rest of its time is run. Those
 * after the usual ones are rare, and are touched only in flows that have them.
 */
#define SF_NR_OFF_STATES (SF_NR_STATES - SF_WAKING)
#define SF_NR_USUAL_STATES (SF_YIELD - SF_WAKING)

static __always_inline u32 sf_off_index(enum sf_state state)
{
	return state - SF_WAKING;
}

static inline enum sf_state sf_off_state(u32 index)
{
	return SF_WAKING + index;
}

/* One task's part in a flow: from getting the token to passing it on. */
struct sf_hop {
	u64 start;
	union sf_party who;
	u32 cpu; /* the last that it ran on */
	u32 migrated;
	u64 off_ns[SF_NR_OFF_STATES];
};

/* The first kinds of detail are those of enum sf_wait, and name a culprit. */
#define SF_DETAIL_MOVE SF_NR_WAITS /* distance << 16 | reason */
#define SF_DETAIL_PAIR (SF_NR_WAITS + 1) /* from CPU << 16 | to CPU */

/* What only some hops have, so that the others need not copy it. */
struct sf_hop_detail {
	u16 hop;
	u16 kind;
	u32 value;
	u64 ns;
};

/* A move and two culprits for each hop. */
#define SF_MAX_DETAILS (3 * SF_MAX_HOPS)

/* It belongs to whoever holds it. The last hop is that of the task that does. */
struct sf_token {
	struct sf_token *next; /* while it is free */
	u32 nr_hops;
	u32 implied; /* a bit for each hop whose link was inferred, not seen */
	u32 marks; /* what has been done with it; see chain.h */
	union {
		struct {
			u16 nr_details;
			bool crowded; /* a detail that matters found no room */
			bool has_rare; /* else the hops' rare states are stale */
		};
		u32 has_extras;
	};
	struct sf_hop hops[SF_MAX_PATH];
	struct sf_hop_detail details[SF_MAX_DETAILS]; /* in the order of hops */
} ____cacheline_aligned;

static __always_inline struct sf_hop *sf_last_hop(struct sf_token *token)
{
	return &token->hops[token->nr_hops - 1];
}

/* Tokens move between a CPU and the pool in batches of so many. */
#define SF_TOKEN_BATCH 8

struct sf_tokens {
	struct sf_token *all;
	struct sf_token **shelves; /* a batch or NULL; changed by cmpxchg() */
	u32 nr_shelves;
};

/* Written by its own CPU alone, with interrupts off. */
struct sf_token_cache {
	struct sf_token *free;
	u32 room; /* for more, until a batch goes back */
	u32 dice; /* for where to search the shelves */
	struct sf_tokens *pool;
};

size_t sf_tokens_memory(u32 max_tasks, u32 nr_cpus);
int sf_tokens_init(struct sf_tokens *pool, u32 max_tasks, u32 nr_cpus);
void sf_token_cache_init(struct sf_token_cache *cache, struct sf_tokens *pool,
			 u32 cpu);
void sf_tokens_free(struct sf_tokens *pool);
struct sf_token *sf_tokens_fetch(struct sf_token_cache *cache);
void sf_tokens_return(struct sf_token_cache *cache);

/* Returns NULL if the pool is empty. */
static __always_inline struct sf_token *
sf_token_get(struct sf_token_cache *cache)
{
	struct sf_token *token = cache->free;

	if (unlikely(!token))
		return sf_tokens_fetch(cache);
	cache->free = token->next;
	cache->room++;
	return token;
}

/* Gives back *@held, if there is one. Any CPU's cache will do. */
static __always_inline void sf_token_put(struct sf_token_cache *cache,
					 struct sf_token **held)
{
	struct sf_token *token = *held;

	if (!token)
		return;
	*held = NULL;
	token->next = cache->free;
	cache->free = token;
	if (unlikely(!--cache->room))
		sf_tokens_return(cache);
}

#endif /* _SCHEDFLOW_FLOW_TOKEN_H */
