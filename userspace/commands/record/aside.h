/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps a thread of the recorder out of the workload's way. Between
 * aside_begin() and aside_end() it has SCHED_IDLE, so any task that wakes takes
 * the CPU from it. On a busy machine it would starve there, so a guard thread
 * gives it its policy back when it stops getting on.
 */
#ifndef SCHEDFLOW_COMMANDS_RECORD_ASIDE_H
#define SCHEDFLOW_COMMANDS_RECORD_ASIDE_H

#include <linux/types.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

struct aside;

/*
 * For the calling thread. Returns NULL, which the others accept, if that could
 * not leave SCHED_IDLE again. Once all @processes have ended, if there are any, and
 * until aside_close(), no ordinary task can keep the thread waiting. They are
 * pidfds, which stay the caller's.
 */
struct aside *aside_open(const struct pollfd *processes, size_t nr_processes);
void aside_close(struct aside *aside);

/* Likewise from @end_ns on. */
void aside_set_end(struct aside *aside, __u64 end_ns);

/*
 * If either end comes while the thread has delegated, the guard calls @stop in
 * its place, once. Taking that back waits for a call that is under way.
 */
void aside_set_stop(struct aside *aside, void (*stop)(void *), void *argument);
void aside_delegate(struct aside *aside, bool is_delegated);

void aside_begin(struct aside *aside);
void aside_end(struct aside *aside);

#endif /* SCHEDFLOW_COMMANDS_RECORD_ASIDE_H */
