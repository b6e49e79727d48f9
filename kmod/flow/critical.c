// SPDX-License-Identifier: GPL-2.0
/* Keeps each task's trail, and the best of those that have ended. */
#include "task/engine.h"

#define FIRST_SHARED_HINT (SF_YIELD + 1)

/* Of a path of work that may still grow, a CPU keeps a copy for each such part. */
#define GROWTH_PART 64

static __always_inline u8 *hint_for(struct sf_task *task, enum sf_state state,
				    u32 culprit)
{
	return &task->critical.hints[FIRST_SHARED_HINT +
				     (3 * culprit + state) %
					     (SF_NR_HINTS - FIRST_SHARED_HINT)];
}

static __always_inline void add(struct sf_task *task, enum sf_state state,
				u32 culprit, u64 ns)
{
	if (!task->critical.is_followed)
		return;
	task->trail.until += ns;
	if (state == SF_SLEEP)
		task->trail.asleep_ns += ns;
	if (state == SF_THROTTLE)
		task->critical.saved_ns += ns;
	sf_trail_add(&task->trail, sf_trail_key(task->role, state, culprit),
		     hint_for(task, state, culprit), ns);
}

/* For time that is neither run nor a wait that its task has noted. */
void sf_critical_add(struct sf_task *task, enum sf_state state, u32 culprit,
		     u64 ns)
{
	add(task, state, culprit, ns);
}

/* The same for probe time, of which each stack has some. */
void sf_critical_probed(struct sf_task *task, u64 ns)
{
	add(task, SF_PROBE, SF_ROLE_NONE, ns);
}

/* @task is on a runqueue again. @state is sleep, device or blocked. */
void sf_critical_slept(struct sf_task *task, enum sf_state state, u32 waker,
		       u64 ns)
{
	if (!task->critical.has_inherited)
		sf_critical_add(task, state, waker, ns);
}

/* Gives a culprit to @ns of the wait that has just been noted. */
void sf_critical_blame(struct sf_task *task, enum sf_state state, u32 culprit,
		       u64 ns)
{
	*sf_critical_wait(&task->critical, state) -= ns;
	sf_critical_add(task, state, culprit, ns);
}

static __always_inline u64 add_wait(struct sf_task *task, enum sf_state state)
{
	u64 *noted = sf_critical_wait(&task->critical, state), ns = *noted;

	/* A task that is being woken is on no runqueue, so nobody holds it up. */
	sf_trail_add(&task->trail,
		     sf_trail_key(task->role, state,
				  state == SF_WAKING ? SF_ROLE_NONE :
						       SF_ROLE_SHORT),
		     &task->critical.hints[state], ns);
	*noted = 0;
	return ns;
}

/* Brings the trail up to @now, before which all but a run has been noted. */
static __always_inline void catch_up(struct sf_task *task, u64 now)
{
	struct sf_trail *trail = &task->trail;
	u64 until = trail->until + add_wait(task, SF_WAKING) +
		    add_wait(task, SF_QUEUE) + add_wait(task, SF_PREEMPT) +
		    add_wait(task, SF_YIELD);

	trail->until = max(now, until);
	sf_trail_add(trail, sf_trail_key(task->role, SF_RUN, SF_ROLE_NONE),
		     &task->critical.hints[SF_RUN], trail->until - until);
}

static noinline void catch_up_slow(struct sf_task *task, u64 now)
{
	catch_up(task, now);
}

/* @task is about to change its role. */
void sf_critical_settle(struct sf_task *task)
{
	if (task->critical.is_followed)
		catch_up_slow(task, sf_open_since(task));
}

/* What a task did before it was followed is not known, and counts as sleep. */
void sf_critical_follow(const struct sf_cpu *cpu, struct sf_task *task,
			bool is_followed)
{
	const struct sf_engine *engine = cpu->engine;

	is_followed &= !engine->config.wakeups_only;
	if (is_followed == task->critical.is_followed)
		return;
	if (is_followed) {
		task->critical.saved_ns = 0;
		memset(task->critical.wait_ns, 0,
		       sizeof(task->critical.wait_ns));
		sf_trail_clear(&task->trail, engine->start_ns);
	}
	WRITE_ONCE(task->critical.is_followed, is_followed);
	sf_critical_add(task, SF_SLEEP, SF_ROLE_NONE,
			sf_less(sf_open_since(task), engine->start_ns));
}

static void keep(struct sf_finished_trail *best, const struct sf_task *task,
		 u64 rank)
{
	if (rank <= best->rank)
		return;
	best->rank = rank;
	best->saved_ns = task->critical.saved_ns;
	sf_trail_copy(&best->trail, &task->trail);
}

/* As when the main thread's timer ends the run, and it wakes those that worked. */
static noinline void keep_work(struct sf_cpu *cpu, struct sf_task *task)
{
	struct sf_finished_trail *best = &cpu->finished[SF_CRITICAL_WORK];
	u64 awake;

	catch_up_slow(task, task->since);
	awake = sf_trail_awake(&task->trail);
	if (awake - (awake - cpu->engine->start_ns) / GROWTH_PART > best->rank)
		keep(best, task, awake);
}

/**
 * sf_critical_hand_over() - a task begins to wake another, or has forked it
 * @cpu: this one
 * @waker: runs here
 * @wakee: its pi_lock is held
 * @now: when
 */
void sf_critical_hand_over(struct sf_cpu *cpu, struct sf_task *waker,
			   struct sf_task *wakee, u64 now)
{
	struct sf_task_critical *own = &wakee->critical;
	u64 slept_at;

	/*
	 * Pairs with sf_enter_state(). One that has yet to fall asleep was busy until
	 * now, so its own path is as long.
	 */
	if (smp_load_acquire(&wakee->state) != SF_SLEEP ||
	    !waker->critical.is_followed || !own->is_followed ||
	    wakee->links.pause == SF_FOR_DEVICE)
		return;
	slept_at = wakee->since;
	now = max(now, slept_at);
	catch_up(waker, now);
	if (unlikely(waker->trail.asleep_ns >
		     wakee->trail.asleep_ns + (now - slept_at)))
		keep_work(cpu, wakee);

	sf_trail_copy(&wakee->trail, &waker->trail);
	memset(own->wait_ns, 0, sizeof(own->wait_ns));
	own->saved_ns =
		min(own->saved_ns + (now - slept_at), waker->critical.saved_ns);
	own->has_inherited = true;
}

/* @task, which is running, has begun to exit. */
void sf_critical_exits(struct sf_task *task, bool is_command, u64 now)
{
	task->critical.exit_rank = (u64)is_command << 63 | now;
}

/* @task has gone, or tracing has stopped. All but a run has been booked up to @now. */
void sf_critical_end(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	if (!task->critical.is_followed)
		return;
	catch_up_slow(task, now);
	keep(&cpu->finished[SF_CRITICAL_COMMAND], task,
	     task->critical.exit_rank);
	keep(&cpu->finished[SF_CRITICAL_WORK], task,
	     sf_trail_awake(&task->trail));
}
