/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about the running kernel and about this process. */
#ifndef SCHEDFLOW_READER_KERNEL_SYSTEM_H
#define SCHEDFLOW_READER_KERNEL_SYSTEM_H

#include <linux/types.h>
#include <stdbool.h>

/* Fails unless this process may use the module's files. */
int system_check_privilege(void);

/* Fails unless it may also use the tables file. */
int system_check_admin(void);

bool system_may_raise_priority(void);

/* Fails if lockdown forbids all tracing. */
int system_check_lockdown(void);

/* How often a sched_ext scheduler has been loaded since the boot. */
__u64 system_sched_ext_loads(void);

/* The strings below are allocated. */

/* The path of this command; or NULL, with the error set. */
char *own_program(void);

/* "none", "integrity" or "confidentiality". */
char *system_lockdown(void);

/* "CFS", "EEVDF" or "sched_ext:NAME". */
char *system_scheduler(void);

/* NULL if it cannot be told. */
char *system_clocksource(void);

/* Where cgroup2 is mounted, or NULL. */
char *system_cgroup_root(void);

#endif /* SCHEDFLOW_READER_KERNEL_SYSTEM_H */
