/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps a thread of the recorder out of the workload's way. Between
 * aside_begin() and aside_end() it has SCHED_IDLE, so any task that wakes takes
 * the CPU from it. On a busy machine it would starve there, so a guard thread
 * gives it its policy back when it stops getting on.
 */
#ifndef SCHEDFLOW_COMMANDS_RECORD_ASIDE_H
#define SCHEDFLOW_COMMANDS_RECORD_ASIDE_H

#include <sys/types.h>

struct aside;

/*
 * For the calling thread. Returns NULL, which the others accept, if that could
 * not leave SCHED_IDLE again. From the end of the process @command, unless that is
 * 0, until aside_close(), no ordinary task can keep the thread waiting.
 */
struct aside *aside_open(pid_t command);
void aside_close(struct aside *aside);

void aside_begin(struct aside *aside);
void aside_end(struct aside *aside);

#endif /* SCHEDFLOW_COMMANDS_RECORD_ASIDE_H */
