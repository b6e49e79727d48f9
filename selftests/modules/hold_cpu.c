// SPDX-License-Identifier: GPL-2.0
/*
 * For the selftests only. A write of N to one of its parameters keeps the writer's CPU
 * busy for N microseconds, in the way that the parameter is named after.
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/timer.h>

/* The parameters' lock serialises the writers. */
static unsigned int hold_us;
static struct task_struct *writer;
static DECLARE_COMPLETION(has_held);

static void hold(void)
{
	u64 end = ktime_get_ns() + hold_us * NSEC_PER_USEC;

	while (ktime_get_ns() < end)
		;
}

static void with_interrupts_off(void)
{
	local_irq_disable();
	hold();
	local_irq_enable();
}

static void with_preemption_off(void)
{
	preempt_disable();
	hold();
	preempt_enable();
}

static void on_irq_work(struct irq_work *work)
{
	hold();
}

static struct irq_work irq_work = IRQ_WORK_INIT_HARD(on_irq_work);

static void in_hardirq_context(void)
{
	irq_work_queue(&irq_work);
	irq_work_sync(&irq_work);
}

static void on_timer(struct timer_list *timer)
{
	if (current != writer) {
		mod_timer(timer, jiffies + 1);
		return;
	}
	hold();
	complete(&has_held);
}

static DEFINE_TIMER(timer, on_timer);

/* The writer spins, until the softirq has found it on the CPU. */
static void in_softirq_context(void)
{
	writer = current;
	mod_timer(&timer, jiffies + 1);
	while (!try_wait_for_completion(&has_held))
		cond_resched();
}

static int set_hold(const char *text, const struct kernel_param *param)
{
	void (*way)(void) = param->arg;
	int error = kstrtouint(text, 0, &hold_us);

	if (!error)
		way();
	return error;
}

static const struct kernel_param_ops hold_ops = { .set = set_hold };

module_param_cb(interrupts_off, &hold_ops, with_interrupts_off, 0200);
module_param_cb(preemption_off, &hold_ops, with_preemption_off, 0200);
module_param_cb(hardirq, &hold_ops, in_hardirq_context, 0200);
module_param_cb(softirq, &hold_ops, in_softirq_context, 0200);

MODULE_DESCRIPTION("Plants delays for schedflow's selftests");
MODULE_LICENSE("GPL");
