// SPDX-License-Identifier: GPL-2.0
/* schedflow: which chains of wakeups the scheduler delays, and behind whom. */
#include <linux/module.h>

#include "compat/unexported.h"
#include "hooks/work.h"
#include "session.h"
#include "tracefs/files.h"
#include "unwind/tables/files.h"

/* The files come last: once they work, loading must not fail any more. */
static int __init sf_init(void)
{
	int err = sf_unexported_init() ?: sf_hooks_init();

	if (err)
		return err;
	err = sf_loader_init();
	if (err)
		goto free_hooks;
	err = sf_tracefs_init();
	if (!err)
		return 0;
	sf_loader_exit();
free_hooks:
	sf_function_hooks_exit();
	return err;
}

static void __exit sf_exit(void)
{
	sf_tracefs_exit();
	sf_session_exit();
	sf_throttle_hooks_exit();
	sf_function_hooks_exit();
	sf_loader_exit();
	sf_registry_forget();
	/*
	 * For an open() that had already loaded its operations, and for the last
	 * instructions of a task work.
	 */
	synchronize_rcu_tasks();
}

module_init(sf_init);
module_exit(sf_exit);

MODULE_DESCRIPTION("Scheduling flow analysis");
MODULE_LICENSE("GPL");
