/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF program and its two rings. */
#ifndef SCHEDFLOW_READER_KERNEL_RING_H
#define SCHEDFLOW_READER_KERNEL_RING_H

#include <schedflow/records.h>

#include "util/memory.h"

struct ring;

typedef void ring_event_fn(void *context, const struct sf_record *event);

/*
 * Loads and attaches the program. Each ring gets at least @size bytes: a power
 * of two, and a page or more. Live events are left alone if @on_event is NULL.
 */
struct ring *ring_open(__u64 size, ring_event_fn *on_event, void *context);
void ring_close(struct ring *ring);

/* Replaces @bytes with the content of an open snapshot, and checks it. */
int ring_pull_snapshot(struct ring *ring, int snapshot, struct buffer *bytes);

/* Passes each waiting live event to the callback. */
void ring_drain_events(struct ring *ring);
__u64 ring_dropped_events(const struct ring *ring);

#endif /* SCHEDFLOW_READER_KERNEL_RING_H */
