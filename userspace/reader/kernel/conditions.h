/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what, beside the workload, can make two runs differ. */
#ifndef SCHEDFLOW_READER_KERNEL_CONDITIONS_H
#define SCHEDFLOW_READER_KERNEL_CONDITIONS_H

#include "reader/recording/conditions.h"
#include "reader/recording/records.h"

/* Fills an empty list with the SYSTEM_CONDITIONS, not escaped. */
void conditions_read(struct pairs *conditions);

/* Returns an allocated account of how they differ now, or NULL if not at all. */
char *conditions_changed(const struct pairs *before);

#endif /* SCHEDFLOW_READER_KERNEL_CONDITIONS_H */
