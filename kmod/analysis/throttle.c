// SPDX-License-Identifier: GPL-2.0
/*
 * The throttle state. Nothing is done when a wait begins. When it ends, the
 * times at which an enclosing queue was throttled are cut out of it by moving
 * its start forward, so that the rest is booked like any other wait.
 */
#include "flow/sample.h"
#include "task/engine.h"

#define MAX_PROBES 16
#define LONGEST_SWITCH_NS 1000000

static struct sf_throttle *find(const struct sf_throttles *throttles,
				const void *key, bool add)
{
	u64 slot = sf_hash_pointer(key, throttles->shift);
	int probes;

	for (probes = 0; probes < MAX_PROBES; probes++) {
		struct sf_throttle *throttle = &throttles->slots[slot];
		const void *found = READ_ONCE(throttle->key);

		if (!found && !add)
			return NULL;
		if (!found)
			found = cmpxchg(&throttle->key, NULL, key) ?: key;
		if (found == key)
			return throttle;
		slot = (slot + 1) & (U64_MAX >> throttles->shift);
	}
	return NULL;
}

static struct sf_throttle *find_or_add(struct sf_cpu *cpu, const void *key)
{
	struct sf_throttles *throttles = &cpu->engine->throttles;
	struct sf_throttle *throttle = find(throttles, key, true);

	if (!throttle)
		sf_count(&cpu->store, SF_COUNT_UNSEEN_THROTTLES);
	if (!READ_ONCE(throttles->seen)) {
		WRITE_ONCE(throttles->seen, true);
		WRITE_ONCE(cpu->engine->needs_slow_path, true);
	}
	return throttle;
}

/* These two run on any CPU, under the lock of the queue's runqueue. */
void sf_throttle_begin(struct sf_cpu *cpu, const void *key, u64 now)
{
	struct sf_throttle *throttle = find_or_add(cpu, key);

	if (throttle)
		throttle->since = now;
}

static void add_span(struct sf_throttle *throttle, u64 from, u64 to)
{
	throttle->spans[throttle->nr_spans++ % SF_NR_SPANS] =
		(struct sf_span){ from, to };
}

void sf_throttle_end(struct sf_cpu *cpu, const void *key, u64 now)
{
	bool is_new = !find(&cpu->engine->throttles, key, false);
	struct sf_throttle *throttle = find_or_add(cpu, key);

	if (!throttle)
		return;
	if (is_new)
		throttle->since = cpu->engine->start_ns;
	if (throttle->since && throttle->since < now)
		add_span(throttle, throttle->since, now);
	throttle->since = 0;
}

/* Takes in what the timer has found since a real-time task last ran. */
void sf_rt_throttle_update(struct sf_rt_throttle *rt)
{
	u64 passed_over_at = READ_ONCE(rt->passed_over_at);

	if (passed_over_at <= rt->known_until)
		return;
	add_span(&rt->spans, rt->known_until, passed_over_at);
	rt->known_until = passed_over_at;
}

void sf_limits_add(struct sf_limits *limits, const struct sf_engine *engine,
		   const void *key)
{
	struct sf_throttle *throttle = find(&engine->throttles, key, false);

	if (throttle && limits->count < SF_MAX_LIMITS)
		limits->items[limits->count++] = throttle;
}

bool sf_limits_hold(const struct sf_limits *limits)
{
	u32 i;

	for (i = 0; i < limits->count; i++)
		if (limits->items[i]->since)
			return true;
	return false;
}

/*
 * A task of theirs is about to run. So one that seems throttled was removed in
 * that state, and its key has been reused; unless this very switch throttled it.
 */
void sf_limits_refute(const struct sf_limits *limits, u64 now)
{
	u32 i;

	for (i = 0; i < limits->count; i++)
		if (sf_less(now, limits->items[i]->since) > LONGEST_SWITCH_NS)
			limits->items[i]->since = 0;
}

/* The span of @age, where the open one has age 0; or an empty one. */
static struct sf_span span_of(const struct sf_throttle *throttle, u32 age,
			      u64 now)
{
	if (!age)
		return (struct sf_span){ throttle->since, now };
	if (age > throttle->nr_spans || age > SF_NR_SPANS)
		return (struct sf_span){};
	return throttle->spans[(throttle->nr_spans - age) % SF_NR_SPANS];
}

/* Takes the span that ends last, of all that @ages has not passed. */
static struct sf_span take_latest(const struct sf_limits *limits, u32 *ages,
				  u64 now)
{
	struct sf_span latest = {};
	u32 i, taken = 0;

	for (i = 0; i < limits->count; i++) {
		struct sf_span span = span_of(limits->items[i], ages[i], now);

		if (span.to > latest.to) {
			latest = span;
			taken = i;
		}
	}
	ages[taken]++;
	return latest;
}

static bool has_forgotten(const struct sf_throttle *throttle, u64 start)
{
	return throttle->nr_spans > SF_NR_SPANS &&
	       span_of(throttle, SF_NR_SPANS, 0).from > start;
}

/* Fills in cpu->held_back for the part of @task's wait on its present CPU. */
static void gather(struct sf_cpu *cpu, const struct sf_task *task,
		   const struct sf_limits *limits, bool goes_on, u64 now)
{
	struct sf_held_back *held = &cpu->held_back;
	u64 start = max(task->since, task->migration.moves[0].at), end = now;
	bool incomplete = false;
	u32 i, ages[SF_MAX_LIMITS] = {};

	held->elsewhere_ns = task->throttle.elsewhere_ns;
	held->ns = task->throttle.elsewhere_ns;
	held->nr_spans = 0;
	if (min(limits->own_until, now) > start) {
		end = min(limits->own_until, now);
		held->spans[held->nr_spans++] = (struct sf_span){ start, end };
		held->ns += end - start;
		return;
	}
	for (i = 0; i < limits->count; i++) {
		ages[i] = !(goes_on && limits->items[i]->since);
		incomplete |= has_forgotten(limits->items[i], start);
	}
	while (end > start) {
		struct sf_span span = take_latest(limits, ages, now);

		if (span.to <= start)
			break;
		/* Nested groups can be throttled at the same time. */
		span.from = max(span.from, start);
		span.to = min(span.to, end);
		if (span.from >= span.to)
			continue;
		if (held->nr_spans == SF_NR_SPANS) {
			incomplete = true;
			break;
		}
		held->spans[held->nr_spans++] = span;
		held->ns += span.to - span.from;
		end = span.from;
	}
	if (incomplete)
		sf_count(&cpu->store, SF_COUNT_UNSEEN_THROTTLES);
}

/* Comes before sf_migrate(), while @limits are still those of the old CPU. */
void sf_throttle_migrate(struct sf_cpu *cpu, struct sf_task *task,
			 const struct sf_limits *limits, u64 now)
{
	if (!task->traced || !sf_is_waiting(task))
		return;
	gather(cpu, task, limits, true, now);
	task->throttle.elsewhere_ns = cpu->held_back.ns;
	cpu->held_back.ns = 0;
}

/*
 * Comes before the switch that ends @task's wait, or before sf_close_wait() if
 * the wait @goes_on. The caller clears cpu->held_back.ns after either.
 */
void sf_throttle_settle(struct sf_cpu *cpu, struct sf_task *task,
			const struct sf_limits *limits, bool goes_on, u64 now)
{
	u64 ns;

	if (!task->traced || !sf_is_waiting(task)) {
		task->throttle.elsewhere_ns = 0;
		return;
	}
	gather(cpu, task, limits, goes_on, now);
	task->throttle.elsewhere_ns = 0;
	ns = cpu->held_back.ns;
	if (!ns)
		return;

	WRITE_ONCE(task->since, task->since + ns);
	sf_add_role_time(cpu, task->role, SF_THROTTLE, ns);
	sf_add_time(cpu, task->token, SF_PART_THROTTLE, ns);
	sf_critical_add(task, SF_THROTTLE, SF_ROLE_NONE, ns);
	sf_totals_charge(&task->totals, cpu->engine->throttle_role, ns);
}

/* How much of the time from @from to @to on this CPU the task was throttled. */
u64 sf_held_back_ns(const struct sf_held_back *held, u64 from, u64 to)
{
	u64 ns = 0;
	u32 i;

	for (i = 0; i < held->nr_spans && held->spans[i].to > from; i++)
		ns += sf_less(min(held->spans[i].to, to),
			      max(held->spans[i].from, from));
	return ns;
}
