// SPDX-License-Identifier: GPL-2.0
/*
 * The pool of tokens. One is often taken on the waker's CPU and given back on
 * the wakee's, so each CPU keeps up to two batches, and trades whole ones with
 * the shelves. There are twice as many shelves as batches.
 */
#include "flow/token.h"
#include "store/util.h"

/* This takes a few microseconds, and only when the pool is nearly empty. */
#define SF_MOST_SHELVES_SEARCHED 4096

/*
 * A task holds a token only while it is awake. Up to so many tasks, all may be; of
 * the next so many, none. Beyond those, each has one again.
 */
#define ALL_AWAKE 5120U
#define NONE_AWAKE 3072U

static u32 nr_batches(u32 max_tasks, u32 nr_cpus)
{
	u32 asleep = min_t(u32, sf_less(max_tasks, ALL_AWAKE), NONE_AWAKE);

	/* Each CPU keeps up to two. */
	return DIV_ROUND_UP(max_tasks - asleep, SF_TOKEN_BATCH) + 2 * nr_cpus;
}

size_t sf_tokens_memory(u32 max_tasks, u32 nr_cpus)
{
	return nr_batches(max_tasks, nr_cpus) *
	       (SF_TOKEN_BATCH * sizeof(struct sf_token) + 2 * sizeof(void *));
}

/* @pool is zeroed. The caller calls sf_tokens_free() even on failure. */
int sf_tokens_init(struct sf_tokens *pool, u32 max_tasks, u32 nr_cpus)
{
	size_t i, count = nr_batches(max_tasks, nr_cpus) * SF_TOKEN_BATCH;

	pool->nr_shelves = 2 * nr_batches(max_tasks, nr_cpus);
	atomic_set(&pool->nr_stocked, pool->nr_shelves / 2);
	pool->shelves = vzalloc(pool->nr_shelves * sizeof(*pool->shelves));
	pool->all = vzalloc(count * sizeof(*pool->all));
	if (!pool->shelves || !pool->all)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		struct sf_token **shelf =
			&pool->shelves[i / SF_TOKEN_BATCH * 2];

		pool->all[i].next = *shelf;
		*shelf = &pool->all[i];
	}
	return 0;
}

void sf_token_cache_init(struct sf_token_cache *cache, struct sf_tokens *pool,
			 u32 cpu)
{
	cache->pool = pool;
	cache->room = 2 * SF_TOKEN_BATCH;
	cache->dice = cpu;
}

void sf_tokens_free(struct sf_tokens *pool)
{
	vfree(pool->all);
	vfree(pool->shelves);
}

/* Each search starts at random, or full shelves would pile up in long runs. */
static u32 first_shelf(struct sf_token_cache *cache)
{
	cache->dice = cache->dice * 1664525 + 1013904223;
	return (u64)cache->dice * cache->pool->nr_shelves >> 32;
}

static struct sf_token **next_shelf(const struct sf_tokens *pool, u32 *place)
{
	if (++*place == pool->nr_shelves)
		*place = 0;
	return &pool->shelves[*place];
}

/* Each halving of the stock makes messages a quarter as likely to get a token. */
static void restock(struct sf_tokens *pool, int batches)
{
	int stocked = atomic_add_return(batches, &pool->nr_stocked);
	u32 halvings =
		ilog2(pool->nr_shelves / 2 / (stocked > 1 ? stocked : 1) | 1);
	u32 shortage = min_t(u32, 2 * halvings, SF_MOST_SHIFT);

	if (shortage != READ_ONCE(pool->shortage))
		WRITE_ONCE(pool->shortage, shortage);
}

/* The slow path of sf_token_get(). */
struct sf_token *sf_tokens_fetch(struct sf_token_cache *cache)
{
	u32 left =
		min_t(u32, cache->pool->nr_shelves, SF_MOST_SHELVES_SEARCHED);
	u32 place = first_shelf(cache);

	while (left--) {
		struct sf_token **shelf = next_shelf(cache->pool, &place);
		struct sf_token *batch = READ_ONCE(*shelf);

		if (batch && cmpxchg(shelf, batch, NULL) == batch) {
			cache->free = batch->next;
			cache->room = SF_TOKEN_BATCH + 1;
			restock(cache->pool, -1);
			return batch;
		}
	}
	return NULL;
}

/* The slow path of sf_token_put(): keeps the batch that was used last. */
void sf_tokens_return(struct sf_token_cache *cache)
{
	struct sf_token *last = cache->free, *batch, **shelf;
	u32 place = first_shelf(cache);

	for (cache->room = 1; cache->room < SF_TOKEN_BATCH; cache->room++)
		last = last->next;
	batch = last->next;
	last->next = NULL;
	do {
		shelf = next_shelf(cache->pool, &place);
	} while (READ_ONCE(*shelf) || cmpxchg(shelf, NULL, batch));
	restock(cache->pool, 1);
}

void sf_add_hop_states(const struct sf_token *token, u32 at, u64 *state_ns)
{
	const struct sf_hop_detail *detail = token->details;
	u32 part;

	for (part = 0; part < SF_NR_USUAL_PARTS; part++)
		state_ns[sf_state_of_part(part)] +=
			token->hops[at].off_ns[part];
	for (; detail < token->details + token->nr_details; detail++)
		if (detail->hop == at && detail->kind == SF_DETAIL_TIME &&
		    detail->value != SF_PART_OF(SF_CAUSE_INTERRUPT))
			state_ns[sf_state_of_part(detail->value)] += detail->ns;
}
