// SPDX-License-Identifier: GPL-2.0
/* Keeps our copy of the factors that turn x86's TSC into CLOCK_MONOTONIC. */
#include <linux/moduleparam.h>
#include <linux/pvclock_gtod.h>
#include <linux/suspend.h>
#include <linux/timekeeper_internal.h>

#include "compat/clock.h"

static bool read_tsc = true;
module_param(read_tsc, bool, 0444);
MODULE_PARM_DESC(read_tsc,
		 "0 asks the kernel for each time, as a replay needs");

struct sf_tsc_factors sf_tsc = { .sequence = SEQCNT_ZERO(sf_tsc.sequence) };

/* The kernel's clock then stands still, though the TSC may run on. */
static bool is_suspending;

static int note_suspend(struct notifier_block *block, unsigned long event,
			void *data)
{
	WRITE_ONCE(is_suspending, event == PM_SUSPEND_PREPARE ||
					  event == PM_HIBERNATION_PREPARE ||
					  event == PM_RESTORE_PREPARE);
	return NOTIFY_OK;
}

/* The kernel calls this at each change, also of the clock source. */
static int copy_factors(struct notifier_block *block, unsigned long was_set,
			void *data)
{
	const struct tk_read_base *mono =
		&((struct timekeeper *)data)->tkr_mono;
	bool is_tsc = mono->clock->vdso_clock_mode == VDSO_CLOCKMODE_TSC &&
		      read_tsc && !READ_ONCE(is_suspending);

	raw_write_seqcount_begin(&sf_tsc.sequence);
	sf_tsc.most_cycles = is_tsc ? mono->clock->max_cycles : 0;
	sf_tsc.last_cycles = mono->cycle_last;
	sf_tsc.mult = mono->mult;
	sf_tsc.shift = mono->shift;
	sf_tsc.shifted_ns = mono->xtime_nsec;
	sf_tsc.base_ns = ktime_to_ns(mono->base);
	raw_write_seqcount_end(&sf_tsc.sequence);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = copy_factors };
static struct notifier_block pm_notifier = { .notifier_call = note_suspend };

void sf_clock_start(void)
{
	is_suspending = false;
	register_pm_notifier(&pm_notifier);
	pvclock_gtod_register_notifier(&notifier);
}

void sf_clock_stop(void)
{
	pvclock_gtod_unregister_notifier(&notifier);
	unregister_pm_notifier(&pm_notifier);
	WRITE_ONCE(sf_tsc.most_cycles, 0);
}
