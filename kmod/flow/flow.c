// SPDX-License-Identifier: GPL-2.0
/*
 * Flows. An activation is a task's time from a wakeup to its next sleep.
 *
 * Start	A wakeup by an interrupt, a fork, or a task that carries no
 *		flow starts one.
 * Carry	The wakee carries the flow until it sleeps, and copies it to
 *		all that it wakes. Having woken one task twice, it drops it.
 * Hand back	A task that preempted its waker, and returns the CPU to it
 *		without waking anybody, counts as waking it. The reply to a
 *		task that never got to sleep leaves no other trace. A waker
 *		that has since been woken with a flow of its own keeps that.
 * Loop		A task that wakes a role for the second time on a path closes a
 *		lap, which is sampled. That wakeup starts a new flow.
 * End		A task that sleeps without having passed the flow on ends it.
 * Cut		A path that cannot grow is sampled, and a new flow starts.
 * From		Every wakeup by the chosen role starts a flow, in which only
 *		the task at its origin closes a lap.
 *
 * A hop lasts from its start to that of the next, and its waits lie within it,
 * so the splits by hop and by state both add up to the sample exactly.
 */
#include "flow/engine.h"

/* The bit of sf_flow.sampled for what is no lap. */
#define SAMPLED_WHOLE BIT(SF_MAX_HOPS)

#define USUAL_HOP_SIZE offsetof(struct sf_hop, off_ns[SF_NR_USUAL_STATES])

/* A hand-back that led nowhere was no reply, so it is left off. */
static void sample_end(struct sf_cpu *cpu, const struct sf_flow *flow, u64 now)
{
	u32 nr_hops = flow->nr_hops;

	while (flow->handbacks & BIT(nr_hops - 1))
		now = flow->hops[--nr_hops].start;
	sf_sample(cpu, SF_FLOW_END, flow, 0, nr_hops, now);
}

/* True once for each activation and position. */
static __always_inline bool first_sample(struct sf_flow *flow, u32 bit)
{
	bool first = !(flow->sampled & bit);

	flow->sampled |= bit;
	return first;
}

/* @flow's task woke the wakee's role from hop @at, and does so again. */
static __always_inline void close_lap(struct sf_cpu *cpu, struct sf_flow *flow,
				      u32 at, const struct sf_task *wakee,
				      u64 now)
{
	const struct sf_hop *lap = &flow->hops[at + 1];
	u32 nr_hops = flow->nr_hops - at - 1;
	bool first = first_sample(flow, BIT(at));

	/* One wakeup, its hand-back, and now another task: that is fan-out. */
	if (nr_hops == 2 && flow->handbacks & BIT(at + 2) &&
	    lap->task != wakee->serial)
		sample_end(cpu, flow, now);
	else if (first)
		sf_sample(cpu, SF_FLOW_LOOP, flow, at + 1, nr_hops, now);
}

static __always_inline bool closes_lap(const struct sf_hop *hop,
				       const struct sf_task *waker,
				       const struct sf_task *wakee)
{
	return hop[0].task == waker->serial &&
	       hop[1].role == READ_ONCE(wakee->role);
}

static __always_inline bool can_grow(struct sf_cpu *cpu, struct sf_flow *flow,
				     u64 now)
{
	if (likely(flow->nr_hops < SF_MAX_PATH))
		return true;
	if (first_sample(flow, SAMPLED_WHOLE))
		sf_sample(cpu, SF_FLOW_CUT, flow, 0, flow->nr_hops, now);
	return false;
}

/* The chosen role is the waker, or is at the origin of its flow. */
static noinline bool goes_on_from(struct sf_cpu *cpu, struct sf_task *waker,
				  const struct sf_task *wakee, u64 now)
{
	struct sf_flow *flow = waker->flow;

	if (waker->role != cpu->engine->from)
		return can_grow(cpu, flow, now);

	/* What merely led up to the chosen role is a prefix. */
	if (flow->hops[0].role != waker->role)
		return false;
	if (closes_lap(flow->hops, waker, wakee))
		close_lap(cpu, flow, 0, wakee, now);
	else if (!flow->sampled && first_sample(flow, SAMPLED_WHOLE))
		sample_end(cpu, flow, now);
	return false;
}

/* Does the waker's flow go on in the wakee? Samples it where it does not. */
static __always_inline bool goes_on(struct sf_cpu *cpu, struct sf_task *waker,
				    const struct sf_task *wakee, u64 now)
{
	struct sf_flow *flow = waker->flow;
	u32 at, from = cpu->engine->from;

	flow->passed_on = true;
	if (unlikely(from) &&
	    (waker->role == from || flow->hops[0].role == from))
		return goes_on_from(cpu, waker, wakee, now);

	for (at = 0; at + 2 < flow->nr_hops; at++) {
		if (closes_lap(&flow->hops[at], waker, wakee)) {
			close_lap(cpu, flow, at, wakee, now);
			return false;
		}
	}
	return can_grow(cpu, flow, now);
}

static __always_inline void start_hop(struct sf_hop *hop, u32 task, u32 role,
				      u64 now)
{
	hop->start = now;
	hop->task = task;
	hop->role = role;
	hop->cpu = 0;
	hop->migrated = false;
	memset(hop->off_ns, 0, SF_NR_USUAL_STATES * sizeof(u64));
}

/* Gives @flow, which has @nr_hops so far, a last hop for @task. */
static __always_inline void extend(struct sf_flow *flow, u32 nr_hops,
				   u32 handbacks, const struct sf_task *task,
				   u64 now)
{
	start_hop(&flow->hops[nr_hops], task->serial, READ_ONCE(task->role),
		  now);
	flow->nr_hops = nr_hops + 1;
	flow->handbacks = handbacks;
	flow->sampled = 0;
	flow->passed_on = false;
	flow->has_extras = 0;
}

static __always_inline void start_flow(struct sf_task *wakee, u32 task,
				       u32 role, u64 now)
{
	start_hop(&wakee->offer->hops[0], task, role, now);
	extend(wakee->offer, 1, 0, wakee, now);
}

/* @to has one hop more. */
static noinline void copy_extras(struct sf_flow *to, const struct sf_flow *from)
{
	u32 i;

	for (i = 0; i < from->nr_notes; i++) {
		to->notes[i] = from->notes[i];
		to->noted_ns[i] = from->noted_ns[i];
	}
	to->has_extras = from->has_extras;
	if (!from->has_rare)
		return;
	memcpy(to->hops, from->hops, from->nr_hops * sizeof(*to->hops));
	memset(sf_last_hop(to)->off_ns, 0, sizeof(to->hops->off_ns));
}

static __always_inline void copy_flow(struct sf_flow *to,
				      const struct sf_flow *from, u32 handbacks,
				      const struct sf_task *task, u64 now)
{
	u32 i = 0, nr_hops = from->nr_hops;

	do {
		__builtin_memcpy(&to->hops[i], &from->hops[i], USUAL_HOP_SIZE);
	} while (++i < nr_hops);
	extend(to, nr_hops, handbacks, task, now);
	if (unlikely(from->has_extras))
		copy_extras(to, from);
}

/* @waker has gone on to other work, for which nothing woke it. */
static noinline void drop_flow(struct sf_cpu *cpu, struct sf_task *waker,
			       const struct sf_task *wakee)
{
	struct sf_edge_row *edge;

	waker->flow->nr_hops = 0;
	if (!waker->traced)
		return;
	edge = sf_edge_row(&cpu->agg, waker->role, READ_ONCE(wakee->role));
	edge->sums.repeats++;
	sf_row_done(&edge->head);
}

/* @waker is running on @cpu. The wakee takes the offer in sf_wakeup(). */
void sf_waking(struct sf_cpu *cpu, struct sf_task *waker, struct sf_task *wakee,
	       u64 now)
{
	struct sf_flow *flow = waker->flow;

	now = sf_not_before(cpu, now, waker->since);

	/* A flow does not pass through a task that the filters leave out. */
	if (flow->nr_hops && waker->traced && READ_ONCE(wakee->traced) &&
	    goes_on(cpu, waker, wakee, now))
		copy_flow(wakee->offer, flow, flow->handbacks, wakee, now);
	else
		start_flow(wakee, waker->serial, waker->role, now);

	if (unlikely(wakee->woken_in == waker->activation) &&
	    READ_ONCE(wakee->traced))
		drop_flow(cpu, waker, wakee);
	wakee->woken_in = waker->activation;
	waker->wakee = wakee;
	waker->wakee_serial = wakee->serial;
}

/* The waker is an interrupt, a softirq or a timer. */
void sf_waking_by_origin(struct sf_task *wakee, u32 origin, u64 now)
{
	start_flow(wakee, 0, origin, now);
	wakee->woken_in = 0;
}

void sf_forked(struct sf_task *parent, struct sf_task *child, u64 now)
{
	start_flow(child, parent->serial, parent->role, now);
	child->woken_in = parent->activation;
}

/* Did a wakeup bring @flow to its task after @time? */
static __always_inline bool came_after(struct sf_flow *flow, u64 time)
{
	return flow->nr_hops && sf_last_hop(flow)->start > time &&
	       !(flow->handbacks & BIT(flow->nr_hops - 1));
}

static __always_inline bool hands_back(const struct sf_task *task,
				       const struct sf_task *next)
{
	struct sf_flow *flow = task->flow;

	return (next->state == SF_PREEMPT || next->state == SF_YIELD) &&
	       next->displaced_by == task->serial &&
	       task->waker == next->serial && next->traced &&
	       flow->nr_hops < SF_MAX_PATH &&
	       !came_after(next->flow, sf_last_hop(flow)->start);
}

/* If @task had work for its usual wakee, that needed no wakeup to take it. */
static void count_if_busy(struct sf_cpu *cpu, const struct sf_task *task)
{
	const struct sf_task *wakee = task->wakee;
	struct sf_edge_row *edge;
	u32 role;

	/* A hand-back resumes a task that has already passed its work on. */
	if (!wakee || task->flow->handbacks & BIT(task->flow->nr_hops - 1))
		return;
	/* It may be running elsewhere, or have exited. Any answer will do then. */
	role = READ_ONCE(wakee->role);
	if (READ_ONCE(wakee->state) == SF_SLEEP || !READ_ONCE(wakee->traced) ||
	    READ_ONCE(wakee->serial) != task->wakee_serial || !role)
		return;
	edge = sf_edge_row(&cpu->agg, task->role, role);
	edge->sums.busy++;
	sf_row_done(&edge->head);
}

/* @task sleeps with a flow that it has not passed on. @next is yet to run. */
void sf_flow_sleep(struct sf_cpu *cpu, struct sf_task *task,
		   struct sf_task *next, u64 now)
{
	struct sf_flow *flow = task->flow;
	struct sf_edge_row *edge;

	if (!task->traced)
		return;
	if (!hands_back(task, next)) {
		sample_end(cpu, flow, now);
		count_if_busy(cpu, task);
		return;
	}

	copy_flow(next->flow, flow, flow->handbacks | BIT(flow->nr_hops), next,
		  now);
	sf_last_hop(next->flow)->cpu = cpu->id;
	next->activation++;

	edge = sf_edge_row(&cpu->agg, task->role, next->role);
	edge->sums.handbacks++;
	sf_row_done(&edge->head);
}
