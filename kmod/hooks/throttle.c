// SPDX-License-Identifier: GPL-2.0
/*
 * No tracepoint tells of throttling, so four functions are hooked with ftrace.
 * One of each pair is given the queue, but can decline; the other runs only if
 * it has not, and is called through a pointer, so it cannot be inlined away.
 *
 * Unhooking waits, with ftrace locked, until every preempted task has run again.
 * Beside a starved task that is never, and those are what users come to trace. So
 * the hooks stay from the first start until the module goes, inert in between.
 */
#include <linux/percpu.h>

#include "compat/ftrace.h"
#include "compat/unexported.h"
#include "hooks/hooks.h"

#if defined(CONFIG_CFS_BANDWIDTH) && defined(SF_HAS_FUNCTION_HOOKS)

enum hook {
	WILL_THROTTLE,
	WILL_RELEASE,
	THROTTLES,
	RELEASES,
	NR_HOOKS
};

static const char *const names[NR_HOOKS] = {
	[WILL_THROTTLE] = "throttle_cfs_rq",
	[WILL_RELEASE] = "unthrottle_cfs_rq",
	[THROTTLES] = "tg_throttle_down",
	[RELEASES] = "tg_unthrottle_up",
};

/* Set when the module loads. */
static unsigned long addresses[NR_HOOKS] __ro_after_init;
static const char *why_never __ro_after_init;

/* The hooks run under a runqueue lock, so with interrupts off. */
static struct sf_tracer __rcu *listener;
static DEFINE_PER_CPU(const void *, queue_to_throttle);
static DEFINE_PER_CPU(const void *, queue_to_release);

/* Written under the session's mutex. */
static bool attached;
static bool refused; /* at the last try */

/* ftrace's call is a few bytes into the function. */
static enum hook hook_at(unsigned long ip)
{
	enum hook hook, nearest = 0;

	for (hook = 1; hook < NR_HOOKS; hook++)
		if (ip - addresses[hook] < ip - addresses[nearest])
			nearest = hook;
	return nearest;
}

static void on_call(unsigned long ip, unsigned long parent_ip,
		    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct sf_tracer *tracer = rcu_dereference_sched(listener);
	enum hook hook = hook_at(ip);
	u64 now = sf_clock();
	const void *queue;

	if (hook == WILL_THROTTLE) {
		__this_cpu_write(queue_to_throttle,
				 (void *)sf_argument(fregs, 0));
		return;
	}
	if (hook == WILL_RELEASE) {
		__this_cpu_write(queue_to_release,
				 (void *)sf_argument(fregs, 0));
		return;
	}

	/* The calls after the first are for the groups below. */
	queue = hook == THROTTLES ? this_cpu_xchg(queue_to_throttle, NULL) :
				    this_cpu_xchg(queue_to_release, NULL);
	if (!queue || !tracer || !sf_is_live(tracer))
		return;
	if (hook == THROTTLES)
		sf_throttle_begin(sf_this_cpu(tracer), queue, now);
	else
		sf_throttle_end(sf_this_cpu(tracer), queue, now);
}

/* Permanent, or kernel.ftrace_enabled=0 would silence it. */
static struct ftrace_ops ops = {
	.func = on_call,
	.flags = SF_FTRACE_ARGUMENTS | FTRACE_OPS_FL_PERMANENT,
};

/* With a filter that is empty, ftrace would hook every function. */
static int attach(void)
{
	int hook, err = 0;

	for (hook = 0; hook < NR_HOOKS && !err; hook++)
		err = ftrace_set_filter_ip(&ops, addresses[hook], 0, !hook);
	return err ?: register_ftrace_function(&ops);
}

void __init sf_throttle_hooks_init(void)
{
	int hook;

	for (hook = 0; hook < NR_HOOKS; hook++) {
		addresses[hook] = sf_function_address(names[hook]);
		if (!addresses[hook])
			why_never =
				"this kernel has inlined or renamed throttle_cfs_rq() or its kin";
	}
}

void sf_throttle_hooks_exit(void)
{
	if (attached)
		unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
}

bool sf_throttle_hooks_start(struct sf_tracer *tracer)
{
	if (why_never)
		return false;
	attached = attached || !attach();
	WRITE_ONCE(refused, !attached);
	if (attached)
		rcu_assign_pointer(listener, tracer);
	return attached;
}

void sf_throttle_hooks_stop(void)
{
	if (!rcu_access_pointer(listener))
		return;
	RCU_INIT_POINTER(listener, NULL);
	synchronize_rcu();
}

const char *sf_why_no_throttle(void)
{
	if (READ_ONCE(refused))
		return "ftrace refused the hooks at the last start; is kernel.ftrace_enabled 0?";
	return why_never;
}

#else

void __init sf_throttle_hooks_init(void)
{
}

void sf_throttle_hooks_exit(void)
{
}

/* Without bandwidth control, no time is throttled. */
bool sf_throttle_hooks_start(struct sf_tracer *tracer)
{
	return !sf_why_no_throttle();
}

void sf_throttle_hooks_stop(void)
{
}

const char *sf_why_no_throttle(void)
{
	return IS_ENABLED(CONFIG_CFS_BANDWIDTH) ?
		       "needs CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE" :
		       NULL;
}

#endif
