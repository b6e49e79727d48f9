// SPDX-License-Identifier: GPL-2.0
/* Makes the calls that kmod/hooks/ would, from events that were written down. */
#include "host.h"

/* What each task is given with a CPU. */
#define SLICE_NS 3000000

/* An event, and where it happens. */
struct scene {
	struct tracer *tracer;
	const struct event *event;
	struct sf_cpu *cpu;
};

struct arrival {
	const struct scene *scene;
	u32 tid;
	const char *name; /* NULL if the event does not tell */
	enum sf_state state;
	const struct sf_task *parent;
};

/* Every task may run on every CPU. */
static const unsigned long all_cpus[64] = { [0 ... 63] = ~0UL };

static bool is(const char *text, const char *word)
{
	return !strcmp(text, word);
}

static enum sf_state parse_state(const char *word)
{
	if (is(word, "asleep") || is(word, "dead") || is(word, "locked") ||
	    is(word, "io"))
		return SF_SLEEP;
	if (is(word, "runnable"))
		return SF_PREEMPT;
	if (is(word, "yield"))
		return SF_YIELD;
	if (!is(word, "running"))
		errx(1, "unknown state %s", word);
	return SF_RUN;
}

/* Every CPU has an idle task of its own. */
static const void *key_of(const struct scene *scene, u32 tid)
{
	return (void *)(tid ?: BIT(32) + scene->cpu->id);
}

static void set_name(const struct scene *scene, struct sf_task *task,
		     const char *name)
{
	bool fold = scene->tracer->options.group <= SF_GROUP_FOLDED;

	if (task->serial && task->role != SF_ROLE_IDLE)
		sf_set_role(task, sf_task_role(scene->cpu, name, fold, false));
}

static bool passes_filter(const struct sf_pid_list *list, u32 tid)
{
	u32 i;

	for (i = 0; i < list->count; i++)
		if (list->pids[i] == tid)
			return true;
	return !list->count;
}

static bool init_task(struct sf_task *task, void *data)
{
	const struct arrival *arrival = data;
	const struct scene *scene = arrival->scene;
	const struct sf_task *parent = arrival->parent;
	struct tracer *tracer = scene->tracer;

	sf_set_tid(task, arrival->tid);
	task->state = arrival->state;
	task->cpu = scene->cpu->id;
	task->migration.last_cpu = parent ? SF_NO_CPU : task->cpu;
	task->since = parent || tracer->engine.tasks.overflowed ?
			      scene->event->now :
			      tracer->engine.start_ns;
	task->in_tree = (parent && parent->in_tree) ||
			passes_filter(&tracer->options.pids, arrival->tid);
	task->traced = arrival->tid && task->in_tree;
	if (arrival->tid)
		set_name(scene, task, arrival->name ?: "?");
	else
		sf_set_role(task, SF_ROLE_IDLE);
	task->allowed = all_cpus;
	sf_critical_follow(scene->cpu, task, task->traced);
	return true;
}

static struct sf_task *track(struct arrival *arrival)
{
	const struct scene *scene = arrival->scene;
	const void *key = key_of(scene, arrival->tid);
	struct sf_task *task;

	task = sf_task_add(&scene->tracer->engine.tasks, key, init_task,
			   arrival);
	if (task)
		return task;
	sf_count(&scene->cpu->store, SF_COUNT_UNTRACKED);
	return sf_stand_in(scene->cpu, key, arrival->tid == scene->event->tid);
}

/* The task whose tid and name start at argument @at. If new, it is in @state. */
static struct sf_task *named(const struct scene *scene, u32 at,
			     enum sf_state state)
{
	const char *const *args = &scene->event->args[at];

	return track(&(struct arrival){ scene, atoi(args[0]), args[1], state });
}

static struct sf_task *running(const struct scene *scene)
{
	scene->cpu->running = track(
		&(struct arrival){ scene, scene->event->tid, NULL, SF_RUN });
	return scene->cpu->running;
}

/* SF_ROLE_NONE if the event is the running task's doing. */
static u32 origin_of(const struct scene *scene)
{
	const char *context = scene->event->context;
	struct sf_task *task = running(scene);
	struct sf_cpu *cpu = scene->cpu;

	if (is(context, "softirq") && task->softirq_role)
		return task->softirq_role;
	if (is(context, "softirq") || is(context, "task"))
		return task->role == SF_ROLE_IDLE ? SF_ROLE_IRQ_OTHER :
						    SF_ROLE_NONE;

	cpu->origin.in_hrtimer = is(context, "hrtimer");
	cpu->origin.irq_name = strstarts(context, "hardirq:") ?
				       context + strlen("hardirq:") :
				       NULL;
	return sf_hardirq_origin(cpu);
}

static bool wakes_itself(const struct scene *scene)
{
	return atoi(scene->event->args[0]) == scene->event->tid;
}

static void on_waking(const struct scene *scene)
{
	struct sf_task *wakee;
	u32 origin;

	if (wakes_itself(scene))
		return;
	wakee = named(scene, 0, SF_SLEEP);
	if (!wakee->key)
		return;
	origin = origin_of(scene);
	if (!origin)
		sf_critical_hand_over(scene->cpu, running(scene), wakee,
				      scene->event->now);
	if (origin)
		sf_waking_afresh(scene->cpu, (union sf_party){ .role = origin },
				 wakee, scene->event->now);
	else if (running(scene)->links.call || wakee->links.pause)
		sf_waking_quietly(scene->cpu, running(scene), wakee,
				  scene->event->now);
	else
		sf_waking(scene->cpu, running(scene), wakee, scene->event->now);
}

static void on_wakeup(const struct scene *scene)
{
	struct sf_task *task;

	if (wakes_itself(scene))
		return;
	task = named(scene, 0, SF_SLEEP);
	if (task->key)
		sf_wakeup(scene->cpu, task, scene->event->now);
}

static void on_wakeup_new(const struct scene *scene)
{
	const struct event *event = scene->event;
	struct sf_task *parent = running(scene), *child;
	struct arrival arrival = { scene, atoi(event->args[0]), event->args[1],
				   SF_SLEEP, parent };

	sf_task_remove(&scene->tracer->engine.tasks, key_of(scene, arrival.tid),
		       &scene->cpu->tokens);
	child = track(&arrival);
	if (!child->key)
		return;
	sf_forked(scene->cpu, parent, child, event->now);
	sf_wakeup(scene->cpu, child, event->now);
}

static const void *queue_of(u32 group, u32 cpu)
{
	return (void *)((u64)group << 32 | cpu);
}

static struct sf_limits limits_of(const struct tracer *tracer,
				  const struct sf_task *task, u32 cpu)
{
	struct sf_limits limits = {};
	u32 i;

	for (i = 0; i < tracer->nr_members; i++)
		if (tracer->members[i].task == task)
			sf_limits_add(&limits, &tracer->engine,
				      queue_of(tracer->members[i].group, cpu));
	return limits;
}

static void on_member(const struct scene *scene)
{
	struct tracer *tracer = scene->tracer;

	tracer->members[tracer->nr_members].task = named(scene, 0, SF_SLEEP);
	tracer->members[tracer->nr_members++].group =
		atoi(scene->event->args[2]);
}

static void on_throttle(const struct scene *scene)
{
	sf_throttle_begin(scene->cpu,
			  queue_of(atoi(scene->event->args[0]), scene->cpu->id),
			  scene->event->now);
}

static void on_release(const struct scene *scene)
{
	sf_throttle_end(scene->cpu,
			queue_of(atoi(scene->event->args[0]), scene->cpu->id),
			scene->event->now);
}

static void decide(const struct scene *scene, struct sf_task *prev,
		   enum sf_state state, struct sf_task *next)
{
	u64 now = scene->event->now;

	if (next->traced && sf_is_waiting(next))
		sf_find_waste(scene->cpu, next, now);
	sf_time_slices(scene->cpu, prev, state, false, SLICE_NS, now);
	sf_judge_wakeup(scene->cpu, prev, next, now);
	sf_time_preemptions(scene->cpu, prev, state == SF_PREEMPT, next, now);
}

static void on_switch(const struct scene *scene)
{
	const struct event *event = scene->event;
	struct sf_task *prev = running(scene);
	struct sf_task *next = named(scene, 2, SF_PREEMPT);
	struct sf_limits limits =
		limits_of(scene->tracer, next, scene->cpu->id);
	enum sf_state state = parse_state(event->args[1]);

	set_name(scene, prev, event->args[0]);
	set_name(scene, next, event->args[3]);
	if (is(event->args[1], "locked"))
		sf_pause(prev, SF_FOR_LOCK, 0, event->now);
	else if (is(event->args[1], "io"))
		sf_pause(prev, SF_FOR_DEVICE, 0, event->now);
	else if (state == SF_SLEEP)
		sf_await_work(prev);
	sf_throttle_settle(scene->cpu, next, &limits, false, event->now);
	sf_limits_refute(&limits, event->now);
	if (scene->tracer->engine.config.decisions)
		decide(scene, prev, state, next);
	sf_switch(scene->cpu, prev, state, next, event->now);
	scene->cpu->held_back.ns = 0;
	if (!is(event->args[1], "dead"))
		return;
	sf_critical_exits(prev, false, event->now);
	sf_critical_end(scene->cpu, prev, event->now);
	sf_task_remove(&scene->tracer->engine.tasks, key_of(scene, event->tid),
		       &scene->cpu->tokens);
}

/* A task that is not being woken is pulled by an idle CPU. */
static void on_migrate(const struct scene *scene)
{
	struct sf_task *task = named(scene, 0, SF_SLEEP);
	struct sf_limits limits = limits_of(scene->tracer, task, task->cpu);
	u64 now = scene->event->now;

	sf_throttle_migrate(scene->cpu, task, &limits, now);
	sf_migrate(scene->cpu, task, atoi(scene->event->args[2]),
		   task->links.pending_waker.both ? SF_REASON_WAKE :
						    SF_REASON_IDLE,
		   now);
}

/* The task, which waits, is in a queue of sched_ext's. 0 is the local one. */
static void on_enqueue(const struct scene *scene)
{
	u64 id = strtoull(scene->event->args[2], NULL, 0);

	named(scene, 0, SF_PREEMPT)->queue = (struct sf_task_queue){
		.name = id ? sf_own_queue(scene->cpu, id) :
			     scene->cpu->engine->queues.fixed[SF_QUEUE_LOCAL],
		.depth = atoi(scene->event->args[3]),
		.is_shared = !!id,
	};
}

/* One begins, or with the name "-" ends. */
static void on_interrupt(const struct scene *scene)
{
	const char *const *args = scene->event->args;

	running(scene);
	sf_interrupt(scene->cpu, is(args[0], "hard") ? SF_HARD : SF_SOFT,
		     is(args[1], "-") ? SF_ROLE_NONE :
					sf_irq_role(scene->cpu, args[1]),
		     scene->event->now);
}

/* The timer that has just begun to wake the task was set for these times. */
static void on_expiry(const struct scene *scene)
{
	const char *const *args = scene->event->args;

	sf_add_lateness(scene->cpu, named(scene, 0, SF_SLEEP),
			(struct sf_span){ EPOCH + atoll(args[2]),
					  EPOCH + atoll(args[3]) },
			scene->event->now);
}

static void on_cookie(const struct scene *scene)
{
	scene->tracer->engine.has_core_cookies = true;
}

static void on_exists(const struct scene *scene)
{
	struct sf_task *task =
		named(scene, 0, parse_state(scene->event->args[2]));

	if (task->state != SF_RUN)
		return;
	scene->cpu->running = task;
	sf_ledger_begin(scene->cpu, task);
}

static u32 vector_of(const struct scene *scene)
{
	static const char *const names[SF_NR_SOFTIRQS] = {
		"HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
		"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU",
	};
	u32 vector;

	for (vector = 0; vector < SF_NR_SOFTIRQS; vector++)
		if (is(scene->event->args[0], names[vector]))
			return vector;
	errx(1, "unknown softirq %s", scene->event->args[0]);
}

static void on_softirq_raise(const struct scene *scene)
{
	sf_softirq_raise(scene->cpu, vector_of(scene),
			 origin_of(scene) ? NULL : running(scene));
}

static void on_softirq_entry(const struct scene *scene)
{
	sf_softirq_enter(scene->cpu, vector_of(scene), running(scene));
}

/* Connection N has the ends 2N, which is the client's, and 2N + 1. */
static struct sf_transfer transfer_at(const struct scene *scene, u32 end)
{
	return (struct sf_transfer){
		.cpu = scene->cpu,
		.task = running(scene),
		.call = 1,
		.kind = SF_TCP,
		.port = sf_channel_key(end << 3, SF_KEY_OF_STREAM),
		.route = sf_channel_key(end << 3, SF_KEY_OF_STREAM),
		.side = end % 2 ? SF_SERVER : SF_CLIENT,
	};
}

static void on_send(const struct scene *scene)
{
	u32 end = atoi(scene->event->args[0]);
	struct sf_transfer send = transfer_at(scene, end);

	send.route = transfer_at(scene, end ^ 1).route;
	sf_stream_send(&send, atoi(scene->event->args[1]), true);
}

static void on_receive(const struct scene *scene)
{
	const char *const *args = scene->event->args;
	struct sf_transfer receive = transfer_at(scene, atoi(args[0]));

	sf_stream_receive(&receive, atoi(args[1]), atoi(args[2]),
			  atoi(args[3]));
}

static void on_pipe(const struct scene *scene)
{
	struct sf_transfer transfer = { scene->cpu, running(scene), 1,
					.kind = SF_PIPE };
	int before = atoi(scene->event->args[1]),
	    after = atoi(scene->event->args[2]);
	struct sf_channel *pipe;

	transfer.route = sf_channel_key(atoi(scene->event->args[0]) << 3,
					SF_KEY_OF_PIPE);
	pipe = sf_lock(&transfer, transfer.route, true);
	pipe->queued = before;
	if (after > before)
		sf_pipe_filled(&transfer, pipe, after);
	else
		sf_pipe_drained(&transfer, pipe, after);
}

static const struct handler {
	const char *kind;
	u32 nr_args;
	void (*play)(const struct scene *scene);
} handlers[] = {
	{ "switch", 4, on_switch },
	{ "waking", 2, on_waking },
	{ "wakeup", 2, on_wakeup },
	{ "wakeup_new", 2, on_wakeup_new },
	{ "softirq_raise", 1, on_softirq_raise },
	{ "softirq_entry", 1, on_softirq_entry },
	{ "migrate", 3, on_migrate },
	{ "exists", 3, on_exists },
	{ "enqueue", 4, on_enqueue },
	{ "interrupt", 2, on_interrupt },
	{ "expiry", 4, on_expiry },
	{ "cookie", 0, on_cookie },
	{ "member", 3, on_member },
	{ "throttle", 1, on_throttle },
	{ "release", 1, on_release },
	{ "send", 2, on_send },
	{ "receive", 4, on_receive },
	{ "pipe", 3, on_pipe },
	{},
};

void play_event(struct tracer *tracer, const struct event *event)
{
	const struct handler *handler = handlers;

	while (handler->kind && !is(handler->kind, event->kind))
		handler++;
	if (!handler->kind || handler->nr_args != event->nr_args ||
	    event->cpu >= tracer->engine.nr_cpus)
		errx(1, "bad %s event at %llu", event->kind,
		     event->now - EPOCH);
	event_time = event->now;
	local_irq_disable();
	handler->play(&(struct scene){ tracer, event,
				       tracer->engine.cpus[event->cpu] });
	local_irq_enable();
}

void stop_tracer(struct tracer *tracer, u64 now)
{
	struct sf_engine *engine = &tracer->engine;
	struct sf_task *task;

	sf_engine_stop_runs(engine, now);
	sf_for_each_task(task, &engine->tasks) {
		struct sf_limits limits = limits_of(tracer, task, task->cpu);
		struct sf_cpu *cpu = engine->cpus[task->cpu];

		if (!limits.count || !sf_is_waiting(task))
			continue;
		local_irq_disable();
		sf_throttle_settle(cpu, task, &limits, true, now);
		sf_close_wait(cpu, task, now);
		cpu->held_back.ns = 0;
		local_irq_enable();
	}
	sf_engine_stop_waits(engine);
}
