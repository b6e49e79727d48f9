/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A snapshot turns the store's rows into one list of records. The text files
 * format that list, the file "snapshot" returns it, the BPF ring carries it, and
 * a recording is a series of them.
 *
 * It stops no CPU. It first counts the rows, then lists the names,
 * and then adds up each row's per-CPU rows. A role that ran for 3 ms on CPU 0 and
 * 2 ms on CPU 1, and has now been running for 1 ms more, becomes
 *
 *	NAME	role 17, "server"
 *	ROLE	role 17, 6 ms of run
 *	HIST	run_length: the two runs that have ended
 *
 * All of this runs in task context, may sleep, and excludes sweeps.
 */
#ifndef _SCHEDFLOW_SNAPSHOT_SNAPSHOT_H
#define _SCHEDFLOW_SNAPSHOT_SNAPSHOT_H

#include "snapshot/records.h"

void sf_snapshot_begin(struct sf_records *list, const struct sf_engine *engine,
		       struct sf_begin_record *begin);
void sf_snapshot_results(struct sf_records *list, struct sf_engine *engine,
			 u64 now);

#endif /* _SCHEDFLOW_SNAPSHOT_SNAPSHOT_H */
