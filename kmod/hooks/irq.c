// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints of interrupts and timers. They tell who a waker is, when it is no task.
 * Unless only wakeups are followed, they also time each interrupt.
 */
#include <linux/interrupt.h>
#include <trace/events/irq.h>

#include "compat/timer.h"
#include "hooks/hooks.h"

#if defined(CONFIG_X86_LOCAL_APIC) && defined(CONFIG_SMP) && \
	defined(CONFIG_IRQ_WORK)
#include <asm/trace/irq_vectors.h>
#define TIMED_VECTORS SF_VECTORS
#else
#define TIMED_VECTORS(...)
#endif

static_assert(NR_SOFTIRQS == SF_NR_SOFTIRQS);
static_assert(TIMER_SOFTIRQ + 2 == NET_RX_SOFTIRQ);
static_assert(HRTIMER_SOFTIRQ + 1 == RCU_SOFTIRQ);

/* An NMI can come in the middle of any probe. */
static __always_inline bool is_timed(const struct sf_tracer *tracer)
{
	return sf_is_live(tracer) && tracer->follows_work && !in_nmi();
}

static void enter_hard(struct sf_tracer *tracer, u32 role)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);

	if (cpu->interrupts.depth++)
		return;
	/* A stand-in is not looked up again. */
	if (unlikely(sf_running_key(cpu) != current))
		sf_running(tracer, cpu, current);
	sf_interrupt(cpu, SF_HARD, role, sf_clock());
}

static void leave_hard(struct sf_tracer *tracer)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	u64 now;

	if (in_nmi() || !cpu->interrupts.depth || --cpu->interrupts.depth)
		return;
	now = sf_clock();
	if (sf_is_live(tracer))
		sf_interrupt(cpu, SF_HARD, SF_ROLE_NONE, now);
}

static u32 role_of_handler(struct sf_cpu *cpu, int irq, const char *name)
{
	struct sf_known_irq *known =
		&cpu->interrupts.known[irq % SF_NR_KNOWN_IRQS];

	if (!name)
		return SF_ROLE_IRQ_OTHER;
	if (known->irq != irq || known->name != name ||
	    known->role == SF_ROLE_OTHER ||
	    !sf_name_use(&cpu->engine->store.names, known->role))
		*known = (struct sf_known_irq){ name, irq,
						sf_irq_role(cpu, name) };
	return known->role;
}

/*
 * The name stays valid until the handler returns. The exit probe always clears
 * it: tracing is only live while every probe is registered.
 */
static void on_irq_handler_entry(void *data, int irq, struct irqaction *action)
{
	struct sf_cpu *cpu = sf_this_cpu(data);

	if (sf_is_live(data))
		cpu->origin.irq_name = action->name;
	if (is_timed(data))
		enter_hard(data, role_of_handler(cpu, irq, action->name));
}

static void on_irq_handler_exit(void *data, int irq, struct irqaction *action,
				int ret)
{
	sf_this_cpu(data)->origin.irq_name = NULL;
	leave_hard(data);
}

static void __maybe_unused on_vector_exit(void *data, int vector)
{
	leave_hard(data);
}

static void __maybe_unused enter_vector(struct sf_tracer *tracer,
					enum sf_vector vector)
{
	if (is_timed(tracer))
		enter_hard(tracer, tracer->engine.vector_roles[vector]);
}

#define AS_ENTRY_PROBE(name)                                  \
	static void on_##name##_entry(void *data, int vector) \
	{                                                     \
		enter_vector(data, SF_VECTOR_##name);         \
	}

TIMED_VECTORS(AS_ENTRY_PROBE)

/* When the wall clock was last seen to have jumped, as it also does after a suspend. */
static noinline u64 last_jump(struct sf_tracer *tracer)
{
	ktime_t offset = ktime_mono_to_real(0);

	/* Pairs with the write below. */
	if (smp_load_acquire(&tracer->wall_offset) != offset) {
		WRITE_ONCE(tracer->wall_jumped_at, sf_clock());
		/* Pairs with the read above. */
		smp_store_release(&tracer->wall_offset, offset);
	}
	return READ_ONCE(tracer->wall_jumped_at);
}

/* On our clock: from when it may fire, to when it should have. A jump is no lateness. */
static struct sf_span expiry_of(struct sf_tracer *tracer,
				const struct hrtimer *timer)
{
	ktime_t offset = READ_ONCE(timer->base)->offset;
	s64 earliest = offset ? last_jump(tracer) : 0;
	/* Another CPU may be starting the timer again. */
	ktime_t soft = data_race(hrtimer_get_softexpires(timer));
	ktime_t hard = data_race(hrtimer_get_expires(timer)); /* likewise */

	return (struct sf_span){ max(soft - offset, earliest),
				 max(hard - offset, earliest + 1) };
}

/* It is kept in the task, since PREEMPT_RT can preempt a softirq. */
static void set_soft_expiry(struct sf_tracer *tracer, struct sf_span expiry)
{
	unsigned long flags;

	local_irq_save(flags);
	if (sf_is_live(tracer))
		sf_running(tracer, sf_this_cpu(tracer), current)->expiry =
			expiry;
	local_irq_restore(flags);
}

static void on_hrtimer_expire_entry(void *data, struct hrtimer *timer,
				    SF_HRTIMER_NOW_TYPE now)
{
	struct sf_tracer *tracer = data;
	struct sf_cpu *cpu;

	if (!sf_is_live(tracer))
		return;
	/* There the vector already says that it is a timer. */
	if (!in_hardirq()) {
		set_soft_expiry(tracer, expiry_of(tracer, timer));
		return;
	}
	cpu = sf_this_cpu(tracer);
	cpu->origin.in_hrtimer = true;
	cpu->origin.expiry = expiry_of(tracer, timer);
	if (unlikely(sf_hrtimer_function(timer) == tracer->rt_period_timer))
		sf_see_rt_period(tracer, sf_clock());
}

static void on_hrtimer_expire_exit(void *data, struct hrtimer *timer)
{
	if (in_hardirq())
		sf_this_cpu(data)->origin.in_hrtimer = false;
	else
		set_soft_expiry(data, (struct sf_span){});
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

/* What a task alone has raised is its own work. PREEMPT_RT runs the rest in threads. */
static bool is_interrupted_by_softirq(const struct sf_task *task)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT) && task->softirq_role &&
	       !task->softirq_thread;
}

static void on_softirq_entry(void *data, unsigned int vector)
{
	struct sf_task *task;
	unsigned long flags;
	struct sf_cpu *cpu;

	if (!sf_is_live(data))
		return;
	local_irq_save(flags);
	cpu = sf_this_cpu(data);
	task = sf_running(data, cpu, current);
	sf_softirq_enter(cpu, vector, task);
	if (is_interrupted_by_softirq(task) && is_timed(data))
		sf_interrupt(cpu, SF_SOFT, task->softirq_role, sf_clock());
	local_irq_restore(flags);
}

static void on_softirq_exit(void *data, unsigned int vector)
{
	struct sf_cpu *cpu = sf_this_cpu(data);
	unsigned long flags;
	u64 now;

	if (!cpu->interrupts.roles[SF_SOFT])
		return;
	local_irq_save(flags);
	now = sf_clock();
	if (sf_is_live(data))
		sf_interrupt(cpu, SF_SOFT, SF_ROLE_NONE, now);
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

#define AS_PROBES(name) \
	SF_PROBE(name##_entry), SF_PROBE_AS(name##_exit, on_vector_exit),

struct sf_probe sf_timing_probes[] = {
	TIMED_VECTORS(AS_PROBES) SF_PROBE(softirq_exit),
	{},
};
