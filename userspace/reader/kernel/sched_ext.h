/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the loaded sched_ext scheduler: its event counters, and its callbacks' time. */
#ifndef SCHEDFLOW_READER_KERNEL_SCHED_EXT_H
#define SCHEDFLOW_READER_KERNEL_SCHED_EXT_H

#include "reader/recording/records.h"

struct ext_program;

/* Starts zeroed. */
struct ext_meter {
	struct pairs events; /* at the start */
	__u64 loads; /* likewise */
	struct ext_program *programs;
	size_t nr_programs;
	int statistics; /* the kernel times all BPF programs while this is open */
};

/* Does nothing unless a scheduler is loaded. What cannot be read is left out. */
void ext_meter_open(struct ext_meter *meter, bool times_callbacks);
void ext_meter_start(struct ext_meter *meter);

/* Adds what has changed to @info, and frees all that @meter holds. */
void ext_meter_finish(struct ext_meter *meter, struct pairs *info);

#endif /* SCHEDFLOW_READER_KERNEL_SCHED_EXT_H */
