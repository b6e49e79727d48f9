// SPDX-License-Identifier: GPL-2.0
/* Writes down one sample and what its CPUs ran, and keeps the galleries of those. */
#include "task/engine.h"

#define MOST_CPUS 8

/* A moment begins so much of its flow's time before the flow does. */
#define LEAD_IN_PART 8

/*
 * While latency keeps rising, each sample is the slowest yet. So after a burst only one
 * moment is taken in each period, unless it beats the one that it replaces by a margin.
 */
#define BURST 64
#define PERIOD_NS 1000000
#define MARGIN_PART 16

#define for_each_detail(detail, token, at)                                  \
	for ((detail) = (token)->details;                                   \
	     (detail) < (token)->details + (token)->nr_details; (detail)++) \
		if ((detail)->hop == (at))

static u32 gallery_size(u32 max_tasks)
{
	return clamp(max_tasks / 128, 4U, 48U);
}

size_t sf_gallery_memory(u32 max_tasks)
{
	return gallery_size(max_tasks) * sizeof(struct sf_moment);
}

int sf_gallery_init(struct sf_gallery *gallery, u32 max_tasks)
{
	raw_spin_lock_init(&gallery->lock);
	gallery->size = gallery_size(max_tasks);
	gallery->moments = vzalloc(sf_gallery_memory(max_tasks));
	return gallery->moments ? 0 : -ENOMEM;
}

/* That of its hops, and of their receivers during a backlog. */
u64 sf_sample_delay(const struct sf_sample *sample)
{
	const struct sf_token *token = sample->token;
	const struct sf_hop_detail *detail = token->details;
	u64 ns = 0;
	u32 i;

	for (i = 0; i < sample->nr_hops; i++)
		ns += sf_usual_delay(&token->hops[sample->first + i]);
	for (; detail < token->details + token->nr_details; detail++)
		if (detail->hop - sample->first < sample->nr_hops &&
		    detail->kind == SF_DETAIL_TIME &&
		    detail->value == SF_PART_THROTTLE)
			ns += detail->ns;
	return ns;
}

/* Each timer is a little late, and each long run is interrupted. */
static bool names_culprit(const struct sf_hop_detail *detail, u64 least_ns)
{
	return detail->kind < SF_NR_BLAMES &&
	       (!sf_is_always_named(detail) || detail->ns >= least_ns);
}

/* A hop's details can name one role for several kinds of wait. */
static void read_details(struct sf_worst_hop *kept,
			 const struct sf_token *token, u32 hop, u64 least_ns)
{
	const struct sf_hop_detail *one, *other;

	for_each_detail(one, token, hop) {
		u64 ns = 0;

		if (one->kind == SF_DETAIL_TIME &&
		    one->value == SF_PART_OF(SF_CAUSE_INTERRUPT))
			kept->interrupted_ns = min_t(u64, one->ns, U32_MAX);
		if (!names_culprit(one, least_ns))
			continue;
		for_each_detail(other, token, hop)
			if (other->value == one->value &&
			    other->kind < SF_NR_BLAMES)
				ns += other->ns;
		if (ns > kept->culprit_ns) {
			kept->culprit = one->value;
			kept->culprit_ns = ns;
		}
	}
}

void sf_describe_sample(const struct sf_engine *engine,
			struct sf_worst_record *record,
			const struct sf_sample *sample)
{
	const struct sf_token *token = sample->token;
	u64 end = sample->now;
	u32 i, state;

	record->kind = sample->kind;
	record->nr_hops = sample->nr_hops;
	record->end_ns = end;
	for (i = sample->nr_hops; i--;) {
		const struct sf_hop *hop = &token->hops[sample->first + i];
		struct sf_worst_hop *kept = &record->hops[i];

		*kept = (struct sf_worst_hop){
			.role = hop->who.role,
			.tid = sf_serial_tid(hop->who.serial),
			.cpu = hop->cpu,
			.migrated = !!hop->migrated,
			.state_ns[SF_RUN] = end - hop->start,
		};
		sf_add_hop_states(token, sample->first + i, kept->state_ns);
		for (state = SF_RUN + 1; state < SF_NR_STATES; state++)
			kept->state_ns[SF_RUN] -= kept->state_ns[state];
		read_details(kept, token, sample->first + i,
			     min(engine->config.culprit_min,
				 (end - hop->start) / 4));
		end = hop->start;
	}
	record->total_ns = sample->now - end;
}

struct cpus {
	u32 count;
	u32 ids[MOST_CPUS];
};

static void involve(struct cpus *cpus, const struct sf_engine *engine, u32 id)
{
	u32 i;

	for (i = 0; i < cpus->count; i++)
		if (cpus->ids[i] == id)
			return;
	if (cpus->count < MOST_CPUS && sf_is_online(engine->cpus[id]))
		cpus->ids[cpus->count++] = id;
}

/* Where the hops ran and came from. Any CPU can empty a queue that is not local. */
static void find_cpus(struct cpus *cpus, const struct sf_engine *engine,
		      const struct sf_sample *sample)
{
	const struct sf_token *token = sample->token;
	const struct sf_hop *hops = &token->hops[sample->first];
	bool is_shared = false;
	u32 i;

	for (i = sample->kind != SF_FLOW_LOOP; i < sample->nr_hops; i++) {
		involve(cpus, engine, hops[i].cpu);
		if (hops[i].migrated)
			involve(cpus, engine, hops[i].migrated - 1);
	}
	for (i = 0; i < token->nr_details; i++)
		is_shared |= token->details[i].kind == SF_DETAIL_QUEUE &&
			     token->details[i].value !=
				     engine->queues.fixed[SF_QUEUE_LOCAL];
	for (i = 0; is_shared && i < engine->nr_cpus && cpus->count < MOST_CPUS;
	     i++)
		involve(cpus, engine, i);
}

/* The role that had most of the stretch. */
static struct sf_moment_slice slice_of(const struct sf_rewind *rewind)
{
	u64 ns = rewind->to - rewind->from;
	struct sf_moment_slice slice = { rewind->from, ns, ns, rewind->name };
	const struct sf_era *era = &rewind->era;
	u32 i, most = 0;

	if (rewind->name || !era->names[0]) {
		slice.role = rewind->name ?: SF_ROLE_EARLIER;
		return slice;
	}
	for (i = 1; i < SF_ERA_NAMES && era->names[i]; i++)
		if (era->parts[i].ns > era->parts[most].ns)
			most = i;
	slice.role = era->names[most];
	slice.held_ns = min(era->parts[most].ns, ns);
	return slice;
}

static void join(struct sf_moment_slice *slice,
		 const struct sf_moment_slice *earlier)
{
	slice->start_ns = earlier->start_ns;
	slice->ns += earlier->ns;
	if (earlier->role == slice->role) {
		slice->held_ns += earlier->held_ns;
	} else if (earlier->held_ns > slice->held_ns) {
		slice->role = earlier->role;
		slice->held_ns = earlier->held_ns;
	}
}

/* Slices are joined until they take @grain_ns. Returns false if @room was too little. */
static bool add_cpu(struct sf_moment *moment, const struct sf_cpu *cpu,
		    struct sf_span span, u32 room, u64 grain_ns)
{
	struct sf_moment_slice *slices = &moment->slices[moment->nr_slices];
	struct sf_rewind rewind;
	u32 count = 0;

	sf_rewind_cpu(&rewind, cpu, span.from, span.to);
	while (sf_rewind_next(&rewind)) {
		struct sf_moment_slice slice = slice_of(&rewind);

		slice.cpu = cpu->id;
		if (count && slices[count - 1].ns < grain_ns)
			join(&slices[count - 1], &slice);
		else if (count < room)
			slices[count++] = slice;
		else
			return false;
	}
	moment->nr_slices += count;
	return true;
}

void sf_take_moment(const struct sf_engine *engine, struct sf_moment *moment,
		    const struct sf_sample *sample)
{
	u64 start = sample->token->hops[sample->first].start;
	struct sf_span span = { max(sf_less(start, (sample->now - start) /
							   LEAD_IN_PART),
				    engine->start_ns),
				sample->now };
	struct cpus cpus = {};
	u32 i;

	sf_describe_sample(engine, (void *)moment->record, sample);
	moment->delay_ns = sf_sample_delay(sample);
	moment->nr_slices = 0;
	find_cpus(&cpus, engine, sample);
	for (i = 0; i < cpus.count; i++) {
		const struct sf_cpu *cpu = engine->cpus[cpus.ids[i]];
		u32 room = (SF_MOMENT_SLICES - moment->nr_slices) /
			   (cpus.count - i);

		if (!add_cpu(moment, cpu, span, room, 0))
			add_cpu(moment, cpu, span, room,
				(span.to - span.from) / room + 1);
	}
}

/* The least of @path's own if it has all that it may, and otherwise the least of all. */
static struct sf_moment *place_for(struct sf_gallery *gallery, u64 path)
{
	struct sf_moment *moment, *least = gallery->moments, *own = NULL;
	u32 count = 0;

	sf_for_each_moment(moment, gallery) {
		if (moment->rank < least->rank)
			least = moment;
		if (moment->rank && moment->path == path &&
		    (!count++ || moment->rank < own->rank))
			own = moment;
	}
	return count < SF_SLOWEST_PER_PATH ? least : own;
}

static bool is_worth_taking(struct sf_gallery *gallery, u64 rank, u64 beaten,
			    u64 now)
{
	if (rank <= beaten)
		return false;
	if (gallery->spent_until > now + BURST * PERIOD_NS)
		return rank - beaten > beaten % SF_RANK_RARE / MARGIN_PART;
	gallery->spent_until = max(gallery->spent_until, now) + PERIOD_NS;
	return true;
}

/* Returns the rank that the next sample of @path has to beat. */
u64 sf_gallery_offer(const struct sf_engine *engine, struct sf_gallery *gallery,
		     u64 path, u64 rank, const struct sf_sample *sample)
{
	struct sf_moment *moment;

	raw_spin_lock(&gallery->lock);
	moment = place_for(gallery, path);
	if (is_worth_taking(gallery, rank, moment->rank, sample->now)) {
		moment->rank = rank;
		moment->path = path;
		sf_take_moment(engine, moment, sample);
		moment = place_for(gallery, path);
	}
	rank = moment->rank;
	raw_spin_unlock(&gallery->lock);
	return rank;
}

/* @path is no longer rare. */
void sf_gallery_promote(struct sf_gallery *gallery, u64 path)
{
	struct sf_moment *moment;

	raw_spin_lock(&gallery->lock);
	sf_for_each_moment(moment, gallery)
		if (moment->path == path && moment->rank & SF_RANK_RARE)
			moment->rank += SF_RANK_USUAL - SF_RANK_RARE;
	raw_spin_unlock(&gallery->lock);
}

/* @path has been evicted. */
void sf_gallery_forget(struct sf_gallery *gallery, u64 path)
{
	struct sf_moment *moment;

	raw_spin_lock(&gallery->lock);
	sf_for_each_moment(moment, gallery)
		if (moment->path == path)
			moment->rank = 0;
	raw_spin_unlock(&gallery->lock);
}
