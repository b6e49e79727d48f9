// SPDX-License-Identifier: GPL-2.0
/* Reads the CPUs' histories, to find who ran while a task waited. */
#include "task/engine.h"

/* For one wait in a shared queue. Each is memory that another CPU writes. */
#define MOST_CPUS_READ 8
#define MOST_CPUS_VISITED 64

static struct sf_holder *find_or_add(struct sf_holders *holders, u32 role)
{
	struct sf_holder *holder;

	sf_for_each_holder(holder, holders)
		if (holder->role == role)
			return holder;
	if (holders->count >= SF_MOST_HOLDERS && role != SF_ROLE_EARLIER)
		return NULL;
	*holder = (struct sf_holder){ role };
	holders->count++;
	return holder;
}

static __always_inline void add(struct sf_holders *holders, u32 role, u64 ns)
{
	u8 *place = &holders->places[role % ARRAY_SIZE(holders->places)];
	struct sf_holder *holder = &holders->items[*place];
	u64 recent_ns = min(ns, holders->recent_ns);

	if (!ns)
		return;
	if (*place >= holders->count || holder->role != role) {
		holder = find_or_add(holders, role) ?:
				 find_or_add(holders, SF_ROLE_EARLIER);
		*place = holder - holders->items;
	}
	holder->ns += ns;
	holder->recent_ns += recent_ns;
	holders->recent_ns -= recent_ns;
}

void sf_holders_add(struct sf_holders *holders, u32 role, u64 ns)
{
	add(holders, role, ns);
}

/* @ns is the stretch's length, less what was throttled. */
static noinline void add_era(struct sf_holders *holders,
			     const struct sf_rewind *rewind, u64 ns)
{
	const struct sf_era *era = &rewind->era;
	u64 left_ns = ns, all_ns = rewind->to - rewind->from;
	u32 i, most = 0;

	for (i = 0; i < SF_ERA_NAMES && era->names[i]; i++) {
		u64 share_ns = min(era->parts[i].ns, all_ns);

		if (ns != all_ns)
			share_ns = mul_u64_u64_div_u64(share_ns, ns, all_ns);
		share_ns = min(share_ns, left_ns);
		sf_holders_add(holders, era->names[i], share_ns);
		left_ns -= share_ns;
		most = era->parts[i].ns > era->parts[most].ns ? i : most;
	}
	/* So little is an error of the division. */
	sf_holders_add(holders,
		       i && left_ns <= ns / 1024 + i ? era->names[most] :
						       SF_ROLE_EARLIER,
		       left_ns);
}

/* Adds who ran on @cpu. What @held has of @span is left out, unless that is NULL. */
void sf_holders_add_cpu(struct sf_holders *holders, const struct sf_cpu *cpu,
			struct sf_span span, const struct sf_held_back *held)
{
	struct sf_rewind rewind;

	sf_rewind_cpu(&rewind, cpu, span.from, span.to);
	while (sf_rewind_next(&rewind)) {
		u64 ns = rewind.to - rewind.from;

		if (unlikely(held))
			ns -= sf_held_back_ns(held, rewind.from, rewind.to);
		if (likely(rewind.name))
			add(holders, rewind.name, ns);
		else
			add_era(holders, &rewind, ns);
	}
}

/* Returns NULL if none has any time. */
struct sf_holder *sf_top_holder(struct sf_holders *holders)
{
	struct sf_holder *holder, *top = NULL;

	sf_for_each_holder(holder, holders)
		if (holder->ns > (top ? top->ns : 0))
			top = holder;
	return top;
}

/* The sums are those of @nr_cpus CPUs, and are to add up to @ns. */
static void take_mean(struct sf_holders *holders, u32 nr_cpus, u64 ns)
{
	struct sf_holder *holder, *top = sf_top_holder(holders);

	sf_for_each_holder(holder, holders) {
		holder->ns /= nr_cpus;
		holder->recent_ns /= nr_cpus;
		ns -= holder->ns;
	}
	if (top)
		top->ns += ns;
}

/*
 * Each CPU that the task may use could have taken it, and so has an equal share. Of
 * many, a few are read, and the next wait goes on with the next. Returns whether any was.
 */
static noinline bool add_allowed_cpus(struct sf_cpu *cpu,
				      const unsigned long *allowed,
				      struct sf_span wait)
{
	const struct sf_engine *engine = cpu->engine;
	struct sf_holders *holders = &cpu->holders;
	u32 id = holders->cursor, first = SF_NO_CPU, count = 0, visits;
	u64 recent_ns = holders->recent_ns;

	for (visits = 0; visits < MOST_CPUS_VISITED && count < MOST_CPUS_READ;
	     visits++, id++) {
		id = sf_next_allowed(engine, allowed, id);
		if (id >= engine->nr_cpus || id == first)
			break;
		if (!visits)
			first = id;
		if (!sf_is_online(engine->cpus[id]))
			continue;
		holders->recent_ns = recent_ns;
		sf_holders_add_cpu(holders, engine->cpus[id], wait, NULL);
		count++;
	}
	holders->cursor = id;
	if (count)
		take_mean(holders, count, wait.to - wait.from);
	return count;
}

/* @span is the part of the wait before its last move. */
static noinline void add_earlier_cpus(struct sf_cpu *cpu,
				      const struct sf_move *moves,
				      struct sf_span span)
{
	u64 throttled_ns = cpu->held_back.elsewhere_ns;
	u32 i;

	/* When it was throttled there is no longer known. */
	for (i = 0; !throttled_ns && i + 1 < SF_NR_MOVES && span.from < span.to;
	     i++) {
		u64 arrival = clamp(moves[i + 1].at, span.from, span.to);

		sf_holders_add_cpu(&cpu->holders,
				   cpu->engine->cpus[moves[i].from],
				   (struct sf_span){ arrival, span.to }, NULL);
		span.to = arrival;
	}
	sf_holders_add(&cpu->holders, SF_ROLE_ELSEWHERE,
		       sf_less(span.to - span.from, throttled_ns));
}

/* Fills in the holders of @cpu, which is this one. What was throttled is left out. */
void sf_holders_of_wait(struct sf_cpu *cpu, const struct sf_waited *wait)
{
	const struct sf_held_back *held = &cpu->held_back;
	struct sf_span span = wait->span;
	u64 arrival = wait->moves ? clamp(wait->moves->at, span.from, span.to) :
				    span.from;

	sf_holders_begin(&cpu->holders, wait->recent_ns);
	if (unlikely(wait->allowed) && !held->ns &&
	    add_allowed_cpus(cpu, wait->allowed, span))
		return;
	sf_holders_add_cpu(&cpu->holders, wait->last,
			   (struct sf_span){ arrival, span.to },
			   held->ns ? held : NULL);
	if (unlikely(arrival > span.from))
		add_earlier_cpus(cpu, wait->moves,
				 (struct sf_span){ span.from, arrival });
}
