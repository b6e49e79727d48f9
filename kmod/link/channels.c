// SPDX-License-Identifier: GPL-2.0
/* A set-associative table, with two channels for each of max_tasks. */
#include "link/channels.h"

static u32 nr_sets(u32 max_tasks)
{
	return rounddown_pow_of_two(max(2 * max_tasks / SF_CHANNEL_WAYS, 32U));
}

size_t sf_channels_memory(u32 max_tasks)
{
	return nr_sets(max_tasks) * sizeof(struct sf_channel_set);
}

int sf_channels_init(struct sf_channels *channels, u32 max_tasks)
{
	u32 i;

	channels->sets = vzalloc(sf_channels_memory(max_tasks));
	if (!channels->sets)
		return -ENOMEM;
	channels->nr_sets = nr_sets(max_tasks);
	channels->shift = 64 - ilog2(channels->nr_sets * SF_CHANNEL_WAYS);
	for (i = 0; i < channels->nr_sets; i++)
		raw_spin_lock_init(&channels->sets[i].lock);
	return 0;
}

void sf_channels_free(struct sf_channels *channels)
{
	vfree(channels->sets);
}

static __always_inline int find(const struct sf_channel_set *set, u64 key,
				u32 home)
{
	u32 attempt;

	for (attempt = 0; attempt < SF_CHANNEL_WAYS; attempt++)
		if (READ_ONCE(set->keys[home ^ attempt]) == key)
			return home ^ attempt;
	return -1;
}

/* What would be lost with a way: at most a packet's trace, a channel's, or work. */
static u32 worth(const struct sf_channel_set *set, u32 way)
{
	if (set->ways[way].first || set->ways[way].parked)
		return U32_MAX;
	return set->keys[way] &&
	       set->keys[way] % SF_NR_KEY_KINDS != SF_KEY_OF_PACKET;
}

static void count_stray(struct sf_channel_set *set, u32 way, int change)
{
	u32 home = set->ways[way].home;

	if (set->keys[way] && home != way)
		WRITE_ONCE(set->strays[home], set->strays[home] + change);
}

static noinline int add(struct sf_channel_set *set, u64 key, u32 home)
{
	u32 attempt, way = home;

	for (attempt = 1; attempt < SF_CHANNEL_WAYS && worth(set, way);
	     attempt++)
		if (worth(set, home ^ attempt) < worth(set, way))
			way = home ^ attempt;
	if (worth(set, way) == U32_MAX)
		return -1;
	count_stray(set, way, -1);
	set->ways[way] =
		(struct sf_channel){ .lock = &set->lock, .home = home };
	WRITE_ONCE(set->keys[way], key);
	count_stray(set, way, 1);
	return way;
}

struct sf_channel *sf_channel_lock_slow(struct sf_channel_set *set, u64 key,
					u32 home, bool creates)
{
	int way = READ_ONCE(set->strays[home]) ? find(set, key, home) : -1;

	if (way < 0 && !creates)
		return NULL;
	raw_spin_lock(&set->lock);
	if (unlikely(way < 0 || set->keys[way] != key)) {
		way = set->keys[home] == key || set->strays[home] ?
			      find(set, key, home) :
			      -1;
		if (way < 0 && creates)
			way = add(set, key, home);
		if (way < 0) {
			raw_spin_unlock(&set->lock);
			return NULL;
		}
	}
	/* sparse cannot follow it to sf_channel_unlock(). */
	__release(&set->lock);
	return &set->ways[way];
}

void sf_channel_forget(struct sf_channel *channel)
{
	struct sf_channel_set *set =
		container_of(channel->lock, struct sf_channel_set, lock);

	count_stray(set, channel - set->ways, -1);
	WRITE_ONCE(set->keys[channel - set->ways], 0);
}
