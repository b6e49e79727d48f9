// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints that tell who a waker is, when it is no task. They cost a
 * store per interrupt, and read no clock.
 */
#include <linux/interrupt.h>
#include <trace/events/irq.h>

#include "compat/timer.h"
#include "hooks/hooks.h"

static_assert(NR_SOFTIRQS == SF_NR_SOFTIRQS);
static_assert(TIMER_SOFTIRQ + 2 == NET_RX_SOFTIRQ);
static_assert(HRTIMER_SOFTIRQ + 1 == RCU_SOFTIRQ);

/*
 * The name stays valid until the handler returns. The exit probe always clears
 * it: tracing is only live while every probe is registered.
 */
static void on_irq_handler_entry(void *data, int irq, struct irqaction *action)
{
	if (sf_is_live(data))
		sf_this_cpu(data)->origin.irq_name = action->name;
}

static void on_irq_handler_exit(void *data, int irq, struct irqaction *action,
				int ret)
{
	sf_this_cpu(data)->origin.irq_name = NULL;
}

static void on_hrtimer_expire_entry(void *data, struct hrtimer *timer,
				    SF_HRTIMER_NOW_TYPE now)
{
	struct sf_tracer *tracer = data;

	/* In a softirq, the vector already says that it is a timer. */
	if (!sf_is_live(tracer) || !in_hardirq())
		return;
	sf_this_cpu(tracer)->origin.in_hrtimer = true;
	if (unlikely(sf_hrtimer_function(timer) == tracer->rt_period_timer))
		sf_see_rt_period(tracer, sf_clock());
}

static void on_hrtimer_expire_exit(void *data, struct hrtimer *timer)
{
	if (in_hardirq())
		sf_this_cpu(data)->origin.in_hrtimer = false;
}

/* Fires in the raiser's context, with interrupts off. */
static void on_softirq_raise(void *data, unsigned int vector)
{
	struct sf_task *by = NULL;
	struct sf_cpu *cpu;

	if (!sf_is_live(data))
		return;
	cpu = sf_this_cpu(data);
	if (!in_hardirq() && !in_nmi()) {
		by = sf_running(data, cpu, current);
		if (by->role == SF_ROLE_IDLE ||
		    (in_serving_softirq() && by->softirq_role))
			by = NULL;
	}
	sf_softirq_raise(cpu, vector, by);
}

static void on_softirq_entry(void *data, unsigned int vector)
{
	unsigned long flags;
	struct sf_cpu *cpu;

	if (!sf_is_live(data))
		return;
	local_irq_save(flags);
	cpu = sf_this_cpu(data);
	sf_softirq_enter(cpu, vector, sf_running(data, cpu, current));
	local_irq_restore(flags);
}

struct sf_probe sf_irq_probes[] = {
	SF_PROBE(irq_handler_entry),
	SF_PROBE(irq_handler_exit),
	SF_PROBE(hrtimer_expire_entry),
	SF_PROBE(hrtimer_expire_exit),
	SF_PROBE(softirq_raise),
	SF_PROBE(softirq_entry),
	{},
};
