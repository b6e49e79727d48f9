// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each path's slowest samples whole, in its shared row, and offers them to the
 * galleries. A bucket remembers the times that a sample has to beat, so few samples get
 * as far as a lock.
 */
#include "events/events.h"
#include "task/engine.h"

u64 sf_path_hash(const struct sf_key *key)
{
	u64 hash = 0;
	u32 i;

	for (i = 0; i < key->count; i++)
		hash = (hash + (hash >> 29) + key->words[i] + 1) *
		       GOLDEN_RATIO_64;
	return hash;
}

static struct sf_worst_record *least_slow(struct sf_path_row *row, u32 nr_hops)
{
	struct sf_worst_record *least = sf_slowest_slot(row, nr_hops, 0),
			       *other;
	u32 i;

	for (i = 1; i < SF_SLOWEST_PER_PATH; i++) {
		other = sf_slowest_slot(row, nr_hops, i);
		if (other->path_count < least->path_count)
			least = other;
	}
	return least;
}

/* Returns whether it is among the path's slowest. */
static bool keep(const struct sf_engine *engine, struct sf_row *path,
		 const struct sf_sample *sample, u64 rank)
{
	struct sf_path_row *row = (void *)path->sums;
	struct sf_worst_record *slot;
	bool is_kept;

	if (rank <= READ_ONCE(row->floors[SF_BY_TIME]))
		return false;
	raw_spin_lock(path->lock);
	slot = least_slow(row, sample->nr_hops);
	is_kept = rank > slot->path_count;
	if (is_kept) {
		sf_describe_sample(engine, slot, sample);
		slot->path_count = rank;
	}
	WRITE_ONCE(row->floors[SF_BY_TIME],
		   least_slow(row, sample->nr_hops)->path_count);
	raw_spin_unlock(path->lock);
	return is_kept;
}

/* Counts a sample. Returns whether the path is still rare. */
static bool is_rare(struct sf_engine *engine, struct sf_row *path)
{
	struct sf_path_row *row = (void *)path->sums;
	u64 count;
	int by;

	if (READ_ONCE(row->count) >= SF_MIN_SAMPLES)
		return false;
	raw_spin_lock(path->lock);
	count = row->count + 1;
	WRITE_ONCE(row->count, count);
	raw_spin_unlock(path->lock);
	for (by = 0; count == SF_MIN_SAMPLES && by < SF_NR_RANKINGS; by++)
		sf_gallery_promote(&engine->galleries[by],
				   sf_path_hash(path->key));
	return count < SF_MIN_SAMPLES;
}

/* @ns has the sample's times by each ranking, and gets those to beat. */
static void rank_sample(struct sf_engine *engine, struct sf_row *path,
			const struct sf_sample *sample, u64 *ns)
{
	bool is_passing = sample->token->traits & SF_AT_START_OR_EXIT;
	u64 class = is_rare(engine, path) ? SF_RANK_RARE : SF_RANK_USUAL;
	u64 own_class = is_passing ? 0 : class;
	struct sf_path_row *row = (void *)path->sums;
	u64 *floors = row->floors;
	int by;

	/* Within a path, how rare it is makes no difference. */
	if (keep(engine, path, sample,
		 (is_passing ? 0 : SF_RANK_USUAL) + ns[SF_BY_TIME]))
		sf_gallery_offer(engine, &engine->galleries[SF_BY_TIME],
				 sf_path_hash(path->key),
				 own_class + ns[SF_BY_TIME], sample);
	if (ns[SF_BY_DELAY] &&
	    own_class + ns[SF_BY_DELAY] > READ_ONCE(floors[SF_BY_DELAY]))
		WRITE_ONCE(floors[SF_BY_DELAY],
			   sf_gallery_offer(
				   engine, &engine->galleries[SF_BY_DELAY],
				   sf_path_hash(path->key),
				   own_class + ns[SF_BY_DELAY], sample));
	/* Each sample of a rare path has to come here, to be counted. */
	for (by = 0; by < SF_NR_RANKINGS; by++)
		ns[by] = class == SF_RANK_RARE ?
				 0 :
				 sf_less(READ_ONCE(floors[by]), SF_RANK_USUAL);
}

u32 sf_slowest_size(const struct sf_key *key)
{
	return sizeof(struct sf_path_row) +
	       SF_SLOWEST_PER_PATH * SF_WORST_SIZE(key->count - 1);
}

/* A path's time is in its buckets, so only its places in the galleries have to go. */
void sf_slowest_evict(struct sf_store_cpu *cpu, const struct sf_row *row,
		      const void *sums, bool keeps_parent)
{
	struct sf_engine *engine =
		container_of(cpu->store, struct sf_engine, store);
	int by;

	for (by = 0; by < SF_NR_RANKINGS; by++)
		sf_gallery_forget(&engine->galleries[by],
				  sf_path_hash(row->key));
}

void sf_slowest_merge(void *to, const void *sums, const struct sf_key *key)
{
	const struct sf_path_row *from = sums;
	u32 i, nr_hops = key->count - 1;
	struct sf_path_row *row = to;

	WRITE_ONCE(row->count, max(row->count, from->count));
	for (i = 0; i < SF_SLOWEST_PER_PATH; i++) {
		struct sf_worst_record *old = sf_slowest_slot(sums, nr_hops, i);
		struct sf_worst_record *slot = least_slow(to, nr_hops);

		if (old->path_count > slot->path_count)
			memcpy(slot, old, SF_WORST_SIZE(nr_hops));
	}
}

static bool starts_from(const struct sf_sample *sample, u32 role)
{
	const struct sf_hop *hops = sample->token->hops;

	/* A lap leaves out its origin. */
	return hops[sample->first - !!sample->first].who.role == role;
}

/* Returns the time that the next sample has to beat. */
static u64 check_trigger(struct sf_engine *engine,
			 const struct sf_sample *sample, u64 ns)
{
	struct sf_trigger *trigger = &engine->trigger;
	struct sf_worst_record *record = (void *)trigger->moment.record;
	u32 i;

	if (READ_ONCE(trigger->state))
		return U64_MAX;
	if (ns <= engine->config.stop_above ||
	    (engine->from && !starts_from(sample, engine->from)))
		return engine->config.stop_above;
	if (cmpxchg(&trigger->state, SF_ONCE_ARMED, SF_ONCE_TAKEN) !=
	    SF_ONCE_ARMED)
		return U64_MAX;
	sf_freeze_trace();
	sf_take_moment(engine, &trigger->moment, sample);
	for (i = 0; i < record->nr_hops; i++) {
		sf_name_pin(&engine->store.names, record->hops[i].role);
		sf_name_pin(&engine->store.names, record->hops[i].culprit);
	}
	for (i = 0; i < trigger->moment.nr_slices; i++)
		sf_name_pin(&engine->store.names,
			    trigger->moment.slices[i].role);
	/* Pairs with sf_has_tripped(). */
	smp_store_release(&trigger->state, SF_ONCE_KEPT);
	return U64_MAX;
}

/**
 * sf_keep_if_slow() - keep a sample whole, if it is among the slowest
 * @engine: the engine
 * @path: the shared row of the sample's path, or NULL; no row may be held
 * @sample: the sample
 * @floors: by ranking, gets the times up to which a sample of @path need not come here
 */
void sf_keep_if_slow(struct sf_engine *engine, struct sf_row *path,
		     const struct sf_sample *sample, u64 *floors)
{
	u64 ns[SF_NR_RANKINGS] = {
		sample->now - sample->token->hops[sample->first].start,
		sf_sample_delay(sample)
	};
	u64 trigger_ns = check_trigger(engine, sample, ns[SF_BY_TIME]);

	if (!path)
		return;
	rank_sample(engine, path, sample, ns);
	WRITE_ONCE(floors[SF_BY_TIME], min(ns[SF_BY_TIME], trigger_ns));
	WRITE_ONCE(floors[SF_BY_DELAY], ns[SF_BY_DELAY]);
}
