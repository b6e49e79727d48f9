/* SPDX-License-Identifier: GPL-2.0 */
/* Scheduling policies, by the names that chrt gives them. */
#ifndef SCHEDFLOW_READER_KERNEL_POLICY_H
#define SCHEDFLOW_READER_KERNEL_POLICY_H

#include <sys/types.h>

#include "reader/recording/conditions.h"

struct policy {
	int number;
	int priority;
};

/* Takes NAME, or NAME:PRIORITY for fifo and rr. */
int policy_parse(const char *text, struct policy *policy);

/* Sets the policy of @pid, and reads it back. */
int policy_apply(const struct policy *policy, pid_t pid);

/* Each takes a process, or 0 only to check @text. */
int nice_apply(const char *text, pid_t pid);

/* Takes "all", or a list such as 0-3,8. */
int cpus_apply(const char *text, pid_t pid);

#endif /* SCHEDFLOW_READER_KERNEL_POLICY_H */
