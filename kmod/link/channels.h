/* SPDX-License-Identifier: GPL-2.0 */
/* The table in which tokens wait for their readers. message.h has the model. */
#ifndef _SCHEDFLOW_LINK_CHANNELS_H
#define _SCHEDFLOW_LINK_CHANNELS_H

#include "flow/token.h"

/* The low bits of a key, so that no two kinds of thing can have the same. */
enum sf_key_kind {
	SF_KEY_OF_PIPE,
	SF_KEY_OF_PACKET,
	SF_KEY_OF_SOCKET,
	SF_KEY_OF_EVENTFD,
	SF_KEY_OF_STREAM,
	SF_KEY_OF_ROUTE,
	SF_KEY_OF_ITEM,
	SF_NR_KEY_KINDS = 8
};

static __always_inline u64 sf_channel_key(u64 id, enum sf_key_kind kind)
{
	return (id & ~(SF_NR_KEY_KINDS - 1ULL)) | kind;
}

/* Guarded by its set's lock. One that holds no token can be forgotten. */
struct sf_channel {
	raw_spinlock_t *lock;

	/* As a queue, oldest first. */
	struct sf_token *first, *last;
	struct sf_token *before_last; /* at the last push */
	u32 length; /* unless it is empty */
	u32 taken_end; /* of the message that was last taken from a stream */
	u32 written; /* a pipe's bytes so far; or the items of a process */
	u32 queued; /* in a pipe; of TCP, the place up to which it has been read */

	/* As a route. */
	const struct sf_task
		*reader; /* the last; its slot may have been reused */
	u32 reader_serial;

	u8 home; /* the way that its key hashes to */

	/* As a port. */
	u8 unanswered; /* messages since the last send */
	bool answers : 1; /* something has been sent from here */
	bool owes : 1; /* for a message that had no token */
	bool holds_reply : 1; /* @parked is a finished request */

	bool has_taken : 1; /* else @taken_end means nothing */
	bool is_counted : 1; /* likewise for @queued */
	bool has_sender : 1; /* on this machine */
	bool is_awaited : 1; /* by a reader that blocks; of TCP, more segments are */
	struct sf_token *parked;
};

/* With fewer, the packets of a long queue would now and then fill a set. */
#define SF_CHANNEL_WAYS 16

struct sf_channel_set {
	/* These two may be read without the lock. */
	u64 keys[SF_CHANNEL_WAYS]; /* 0 where free */
	u8 strays[SF_CHANNEL_WAYS]; /* the keys that hash to a way, and lie in another */
	/*
	 * Taken with interrupts off, one at a time. It lies inside the scheduler's
	 * locks, and outside the store's.
	 */
	raw_spinlock_t lock;
	struct sf_channel ways[SF_CHANNEL_WAYS];
} ____cacheline_aligned;

struct sf_channels {
	struct sf_channel_set *sets;
	u32 nr_sets;
	u32 shift;
};

/* Written by its own CPU alone. See the odds in message.h. */
struct sf_cpu_odds {
	u64 paid_at; /* when the messages followed so far will have been afforded */
	u64 seen_at; /* the last time that one of them read the clock */
	u32 dice;
	u32 turn; /* in the search for tokens that nobody will read */
};

size_t sf_channels_memory(u32 max_tasks);
int sf_channels_init(struct sf_channels *channels, u32 max_tasks);
void sf_channels_free(struct sf_channels *channels);
struct sf_channel *sf_channel_lock_slow(struct sf_channel_set *set, u64 key,
					u32 home, bool creates);

/* Forgets a channel that is locked, and holds no token. */
void sf_channel_forget(struct sf_channel *channel);

/**
 * sf_channel_lock() - find a channel, and lock it
 * @channels: the table
 * @key: from sf_channel_key()
 * @creates: whether to add it, empty, if it is not there
 *
 * Return: the channel, for sf_channel_unlock(); or NULL.
 */
static __always_inline struct sf_channel *
sf_channel_lock(const struct sf_channels *channels, u64 key, bool creates)
{
	u64 hash = key * GOLDEN_RATIO_64 >> channels->shift;
	struct sf_channel_set *set = &channels->sets[hash / SF_CHANNEL_WAYS];
	u32 home = hash % SF_CHANNEL_WAYS;

	if (likely(READ_ONCE(set->keys[home]) == key)) {
		raw_spin_lock(&set->lock);
		if (likely(set->keys[home] == key)) {
			/* sparse cannot follow it to sf_channel_unlock(). */
			__release(&set->lock);
			return &set->ways[home];
		}
		raw_spin_unlock(&set->lock);
	} else if (!creates && !READ_ONCE(set->strays[home])) {
		return NULL;
	}
	return sf_channel_lock_slow(set, key, home, creates);
}

static __always_inline void sf_channel_unlock(struct sf_channel *channel)
{
	__acquire(channel->lock);
	raw_spin_unlock(channel->lock);
}

static inline void sf_channel_push(struct sf_channel *channel,
				   struct sf_token *token)
{
	token->next = NULL;
	channel->before_last = channel->last;
	if (channel->first) {
		channel->last->next = token;
		channel->length++;
	} else {
		channel->first = token;
		channel->length = 1;
	}
	channel->last = token;
}

static inline struct sf_token *sf_channel_pop(struct sf_channel *channel)
{
	struct sf_token *token = channel->first;

	if (token) {
		channel->first = token->next;
		channel->length--;
		token->next = NULL;
	}
	return token;
}

/* Takes back what was pushed last. Returns NULL if that has been done already. */
static inline struct sf_token *sf_channel_unpush(struct sf_channel *channel)
{
	struct sf_token *token = channel->last;

	if (token == channel->first)
		return sf_channel_pop(channel);
	if (!channel->before_last)
		return NULL;
	channel->last = channel->before_last;
	channel->last->next = NULL;
	channel->before_last = NULL;
	channel->length--;
	return token;
}

/* So that no one queue takes all the tokens, or makes a probe walk them all. */
static inline u32 sf_channel_shift(const struct sf_channel *channel)
{
	return channel->first ? channel->length / 256 : 0;
}

#endif /* _SCHEDFLOW_LINK_CHANNELS_H */
