/* SPDX-License-Identifier: GPL-2.0 */
/* Follows what the whole system does: CPU time, pressure and energy. */
#ifndef SCHEDFLOW_READER_KERNEL_USAGE_H
#define SCHEDFLOW_READER_KERNEL_USAGE_H

#include "reader/recording/format.h"

struct energy_zone;

struct usage_meter {
	struct usage_record since_start;
	__u64 at_start[NR_USAGES];
	struct energy_zone *zones;
	size_t nr_zones;
};

/* @meter has to be zero. */
void usage_start(struct usage_meter *meter);

/* An energy counter wraps within minutes, so call this every few seconds. */
void usage_poll_energy(struct usage_meter *meter);

/* Brings all of @meter->since_start up to date. */
void usage_update(struct usage_meter *meter);
void usage_free(struct usage_meter *meter);

#endif /* SCHEDFLOW_READER_KERNEL_USAGE_H */
