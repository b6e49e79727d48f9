/* SPDX-License-Identifier: GPL-2.0 */
/* A flow's token, and the pool that tokens come from. chain.h has the model. */
#ifndef _SCHEDFLOW_FLOW_TOKEN_H
#define _SCHEDFLOW_FLOW_TOKEN_H

#include <schedflow/records.h>

#include "compat/base.h"

struct sf_task;

/* Who gives or takes a token. It is copied as one word. */
union sf_party {
	struct {
		u32 serial; /* of the task; 0 for an interrupt */
		u32 role;
	};
	u64 both;
};

/*
 * The parts of a hop in which its work does not run; the rest is run, and so to a user
 * are interrupts. Each hop has room for the usual ones. The others are details, so
 * that few flows copy them.
 */
enum sf_part {
	SF_PART_WAKING,
	SF_PART_QUEUE,
	SF_PART_PREEMPT,
	SF_PART_CAUSES, /* plus an enum sf_cause */
	SF_PART_YIELD = SF_PART_CAUSES + SF_NR_CAUSES,
	SF_PART_THROTTLE,
	SF_PART_PROBE,
	SF_NR_PARTS
};

#define SF_PART_OF(cause) (SF_PART_CAUSES + (cause))
#define SF_NR_USUAL_PARTS SF_PART_OF(SF_CAUSE_SLEEP)

static inline enum sf_state sf_state_of_part(u32 part)
{
	if (part < SF_PART_CAUSES)
		return SF_WAKING + part;
	if (part < SF_PART_YIELD)
		return sf_state_of_cause(part - SF_PART_CAUSES);
	return SF_YIELD + part - SF_PART_YIELD;
}

/* One task's part in a flow: from being given the token to passing it on. */
struct sf_hop {
	u64 start;
	union sf_party who;
	u32 cpu; /* the last that it ran on */
	u32 migrated; /* 1 + the CPU that it last came from; or 0 */
	u64 off_ns[SF_NR_USUAL_PARTS];
};

/* Its scheduler delay, but for any throttle. */
static __always_inline u64 sf_usual_delay(const struct sf_hop *hop)
{
	return hop->off_ns[SF_PART_WAKING] + hop->off_ns[SF_PART_QUEUE] +
	       hop->off_ns[SF_PART_PREEMPT] +
	       hop->off_ns[SF_PART_OF(SF_CAUSE_DELAY)];
}

/* The first kinds of detail name a culprit: of an enum sf_wait, then of a cause. */
#define SF_DETAIL_OF(cause) (SF_NR_WAITS + (cause))
#define SF_NR_BLAMES SF_DETAIL_OF(SF_NR_CAUSES)
#define SF_DETAIL_MOVE SF_NR_BLAMES /* distance << 16 | reason */
#define SF_DETAIL_PAIR (SF_NR_BLAMES + 1) /* from CPU << 16 | to CPU */
#define SF_DETAIL_TIME \
	(SF_NR_BLAMES + 2) /* an enum sf_part that is not usual */
#define SF_DETAIL_QUEUE (SF_NR_BLAMES + 3) /* its name */
#define SF_DETAIL_DEPTH \
	(SF_NR_BLAMES + 4) /* likewise, with a depth for a time */

/* What only some hops have, so that the others need not copy it. */
struct sf_hop_detail {
	u8 hop;
	u8 kind;
	u64 ns : 48; /* three days */
	u32 value;
} __packed __aligned(4);

/* These name their culprits however short they are, for the slowest samples' sake. */
static inline bool sf_is_always_named(const struct sf_hop_detail *detail)
{
	return detail->kind == SF_DETAIL_OF(SF_CAUSE_LATE) ||
	       detail->kind == SF_DETAIL_OF(SF_CAUSE_INTERRUPT);
}

/* For each hop a move, a rare part and two culprits. */
#define SF_MAX_DETAILS (4 * SF_MAX_HOPS)

#define SF_TOTALS_CULPRITS 4

/* What a task has done so far. Two readings give what it did in between. */
struct sf_totals {
	u64 run_ns;
	u64 sleep_ns;
	u64 charged_ns; /* of the rest, the waits that had culprits */
	u32 culprits[SF_TOTALS_CULPRITS]; /* the largest of those */
	u64 culprit_ns[SF_TOTALS_CULPRITS];
};

/*
 * Of a token that is in a channel, or parked. In one that has been received, @since
 * is when, and @route is the port that it came by.
 */
struct sf_stamp {
	u64 since;
	u32 start, end; /* its bytes' places in a stream */
	u64 route; /* the channel that is to learn who reads it */
	u64 undelayed; /* when it would have been sent; see critical.h */
	const struct sf_task *reader; /* whose totals these are; may be NULL */
	u32 reader_serial;
	struct sf_totals totals;
};

/* The sockets that a flow has yet to return over. See link/message.h. */
struct sf_returns {
	u64 asked_at;
	struct sf_debt {
		u64 port; /* or 0 */
		u32 serial; /* of the task that read from it */
	} owed, owed_before;
};

/* In sf_token.traits, which a copy inherits. */
#define SF_ORIGIN_UNKNOWN BIT(0) /* so only its laps are sampled */
#define SF_HAS_RETURNS BIT(1) /* else sf_token.returns is stale */
#define SF_AT_START_OR_EXIT BIT(2) /* of a process or a thread */

/* In sf_token.crowded: a detail found no room, and its time is that of (other). */
#define SF_LOST_TINY BIT(0)
#define SF_LOST_MUCH BIT(1)

#define SF_MOST_SHIFT 16

/* It belongs to whoever holds it. The last hop is that of the task that does. */
struct sf_token {
	struct sf_token *next; /* while it is free or queued */
	u32 implied; /* a bit for each hop whose link was inferred, not seen */
	u32 traits;
	u32 nr_hops;
	u32 marks; /* what has been done with it; see chain.h */
	union {
		struct {
			u16 nr_details;
			u8 crowded;
			u8 shift; /* it stands for 1 << shift flows */
		};
		u32 has_extras;
	};
	struct sf_hop hops[SF_MAX_PATH];
	struct sf_stamp stamp;
	struct sf_returns returns;
	struct sf_hop_detail details[SF_MAX_DETAILS]; /* in the order of hops */
} ____cacheline_aligned;

static __always_inline struct sf_hop *sf_last_hop(struct sf_token *token)
{
	return &token->hops[token->nr_hops - 1];
}

/* Such a flow is slow by nature, and so ranks behind all others. @token may be NULL. */
static inline void sf_mark_start_or_exit(struct sf_token *token)
{
	if (token)
		token->traits |= SF_AT_START_OR_EXIT;
}

/* Adds the times of hop @at to an array by state. Run is left out. */
void sf_add_hop_states(const struct sf_token *token, u32 at, u64 *state_ns);

/* Tokens move between a CPU and the pool in batches of so many. */
#define SF_TOKEN_BATCH 8

struct sf_tokens {
	struct sf_token *all;
	struct sf_token **shelves; /* a batch or NULL; changed by cmpxchg() */
	u32 nr_shelves;
	u32 shortage; /* 0 while half of the batches are there; then it grows */
	atomic_t nr_stocked ____cacheline_aligned;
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

/* Gives back each of a list. */
static inline void sf_tokens_put(struct sf_token_cache *cache,
				 struct sf_token **list)
{
	while (*list) {
		struct sf_token *token = *list;

		*list = token->next;
		sf_token_put(cache, &token);
	}
}

#endif /* _SCHEDFLOW_FLOW_TOKEN_H */
