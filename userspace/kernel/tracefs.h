/* SPDX-License-Identifier: GPL-2.0 */
/* The module's files. */
#ifndef SCHEDFLOW_KERNEL_TRACEFS_H
#define SCHEDFLOW_KERNEL_TRACEFS_H

#include <stdbool.h>

#include "util/memory.h"

#define TRACEFS "/sys/kernel/tracing"
#define TRACEFS_SCHEDFLOW TRACEFS "/schedflow"

/* Mounts tracefs unless it is there. */
int tracefs_mount(void);

/* Each returns a descriptor for reading and writing, or -1 with errno set. */
int tracefs_open_control(void);
int tracefs_open_snapshot(void);
int tracefs_open_tables(void);

/* Sends one command. If it is refused, the error is the module's own. */
int tracefs_command(int control, const char *command);

/* Whether a flow has passed stop_above. */
bool tracefs_has_tripped(void);

/* Replaces @bytes with the content of an open snapshot, and checks it. */
int tracefs_read_snapshot(int snapshot, struct buffer *bytes);

#endif /* SCHEDFLOW_KERNEL_TRACEFS_H */
