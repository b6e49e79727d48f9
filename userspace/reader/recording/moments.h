/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_READER_RECORDING_MOMENTS_H
#define SCHEDFLOW_READER_RECORDING_MOMENTS_H

#include "reader/recording/snapshot.h"

/* For parse.c: a sample, its moment, or an ejection. *@last is the last sample. */
int parse_moment_record(struct snapshot *snapshot, struct sample **last,
			const void *record);

#endif /* SCHEDFLOW_READER_RECORDING_MOMENTS_H */
