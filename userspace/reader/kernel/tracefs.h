/* SPDX-License-Identifier: GPL-2.0 */
/*
 * reader/kernel/ talks to the running system. This header has the module's files,
 * module.h loads it, ring.h reads its events, and the rest describe the machine.
 *
 * A recorder opens control, sends its options and "start" with tracefs_command(),
 * and calls tracefs_read_snapshot() once in each interval. The session belongs to
 * that descriptor: if the recorder dies, tracing stops.
 */
#ifndef SCHEDFLOW_READER_KERNEL_TRACEFS_H
#define SCHEDFLOW_READER_KERNEL_TRACEFS_H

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

#endif /* SCHEDFLOW_READER_KERNEL_TRACEFS_H */
